/* Streams and events. Work is done as late as CUDA allows: when the host waits for it, or for
 * something that must follow it. Each stream has a clock, by which its work begins as early as CUDA
 * allows, and takes as long as it took here. */
#include <stdlib.h>

#include "stand_in.h"

enum { LEGACY_STREAM = 1, MAX_STREAMS = 256 };

struct CUstream_st {
    object base;
    bool is_blocking;
    double clock; /* when its last work ended */
};

struct CUevent_st {
    object base;
    bool was_recorded, is_timed;
    work *record; /* the latest, while it is queued */
    double seconds;
};

static work *first, *last; /* of all streams, in the order of the calls */

static bool is_legacy(CUstream stream) {
    return (uintptr_t)stream <= LEGACY_STREAM;
}

bool is_blocking(CUstream stream) {
    return is_legacy(stream) || stream->is_blocking;
}

bool is_valid_stream(CUstream stream) {
    return is_legacy(stream) || is_valid(STREAM, stream);
}

void *enqueue(CUstream stream, uint32_t (*run)(const work *self), size_t bytes) {
    work *self = calloc(1, bytes);
    if (!self)
        abort();
    *self = (work){.previous = last,
                   .earliest = seconds_now(),
                   .context = current_context(),
                   .stream = stream,
                   .run = run};
    *(last ? &last->next : &first) = self;
    return last = self;
}

static bool uses(const work *self, const void *handle) {
    for (size_t i = 0; i < sizeof self->uses / sizeof *self->uses; i++)
        if (self->uses[i] == handle)
            return true;
    return false;
}

bool is_in_use(const void *handle) {
    for (const work *each = first; each; each = each->next)
        if (uses(each, handle))
            return true;
    return false;
}

/* The order of work */

/* The legacy stream and the blocking ones wait for each other. */
static bool waits_for(CUstream stream, CUstream other) {
    if (is_legacy(stream))
        return is_blocking(other);
    return other == stream || (is_legacy(other) && stream->is_blocking);
}

/* Sets `is_needed` in all that must end before the needed work can, and clears it nowhere. */
static void spread_need(void) {
    CUstream streams[MAX_STREAMS]; /* that have later work which is needed */
    int count = 0;
    for (work *each = last; each; each = each->previous) {
        bool is_listed = false;
        for (int i = 0; i < count && each->context == current_context(); i++) {
            each->is_needed |= waits_for(streams[i], each->stream);
            is_listed |= streams[i] == each->stream;
        }
        if (each->is_needed && !is_listed && count < MAX_STREAMS)
            streams[count++] = each->stream;
        if (each->is_needed && each->awaited)
            each->awaited->is_needed = true;
    }
}

static void find_needs_of(const work *goal) {
    for (work *each = first; each; each = each->next)
        each->is_needed = each == goal;
    spread_need();
}

/* What has left the queue was waited for by the host, so only queued work can be out of order. */
void check_order(const allocation *shared) {
    bool knows_needs = false;
    for (const work *each = first; each != last; each = each->next) {
        if (each->stream == last->stream || !uses(each, shared))
            continue;
        if (!knows_needs)
            find_needs_of(last);
        knows_needs = true;
        if (!each->is_needed) {
            complain("another stream's work uses the same allocation, and nothing orders the two");
            return;
        }
    }
}

static double later_of(double a, double b) {
    return a > b ? a : b;
}

/* Returns when it ended. */
static double perform(const work *self) {
    const double start = seconds_now();
    if (self->run && !self->context->sticky)
        self->context->sticky = self->run(self);
    if (is_legacy(self->stream))
        return seconds_now();
    const double taken = !self->run ? 0 : is_dry() ? 1e-3 : seconds_now() - start;
    return self->stream->clock = later_of(self->stream->clock, self->earliest) + taken;
}

static void announce(const work *record, double end) {
    CUevent event = (CUevent)record->uses[0];
    if (event && event->record == record) {
        event->record = NULL;
        event->seconds = end;
    }
    for (work *each = record->next; each; each = each->next)
        if (each->awaited == record) {
            each->awaited = NULL;
            each->earliest = later_of(each->earliest, end);
        }
}

static uint32_t run_until(const work *goal) {
    find_needs_of(goal);
    for (work *each = first, *next; each; each = next) {
        next = each->next;
        if (!each->is_needed)
            continue;
        const double end = perform(each);
        if (!each->run)
            announce(each, end);
        *(each->previous ? &each->previous->next : &first) = next;
        *(next ? &next->previous : &last) = each->previous;
        free(each);
    }
    return current_context()->sticky ? current_context()->sticky : late_failure;
}

/* Streams. Work that runs nothing records an event, or waits for one, or only holds a place. */

static uint32_t create_stream(CUstream *stream, unsigned flags) {
    *stream = create_object(STREAM, sizeof **stream);
    (*stream)->is_blocking = !(flags & HP_CU_STREAM_NON_BLOCKING);
    return 0;
}

uint32_t cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    return create_stream(stream, flags);
}

uint32_t cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
    ENTER(NEEDS_CONTEXT);
    if (priority > 0)
        return REFUSE(INVALID_VALUE, "a higher priority is a lower number");
    return create_stream(stream, flags);
}

uint32_t cuStreamSynchronize(CUstream stream) {
    ENTER(NEEDS_CONTEXT | FAILS_LATE);
    if (!is_valid_stream(stream))
        return INVALID_HANDLE;
    return run_until(enqueue(stream, NULL, sizeof(work)));
}

uint32_t cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (!is_valid(EVENT, event) || !is_valid_stream(stream))
        return INVALID_HANDLE;
    if (flags || !event->was_recorded)
        return REFUSE(INVALID_VALUE, "the flags are not 0, or the event was never recorded");
    work *self = enqueue(stream, NULL, sizeof *self);
    self->awaited = event->record;
    return 0;
}

uint32_t cuStreamDestroy_v2(CUstream stream) {
    ENTER(NEEDS_CONTEXT | FAILS_LATE);
    if (!is_valid(STREAM, stream))
        return INVALID_HANDLE;
    for (const work *each = first; each; each = each->next)
        if (each->stream == stream)
            return REFUSE(INVALID_VALUE, "the stream still has work");
    destroy_object(STREAM, stream);
    return late_failure;
}

/* Events */

uint32_t cuEventCreate(CUevent *event, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (flags != HP_CU_EVENT_DEFAULT && flags != HP_CU_EVENT_DISABLE_TIMING)
        return REFUSE(INVALID_VALUE, "the stand-in lacks this kind of event");
    *event = create_object(EVENT, sizeof **event);
    (*event)->is_timed = flags == HP_CU_EVENT_DEFAULT;
    return 0;
}

uint32_t cuEventRecord(CUevent event, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    if (!is_valid(EVENT, event) || !is_valid_stream(stream))
        return INVALID_HANDLE;
    event->record = enqueue(stream, NULL, sizeof(work));
    event->record->uses[0] = event;
    event->was_recorded = true;
    return 0;
}

uint32_t cuEventSynchronize(CUevent event) {
    ENTER(NEEDS_CONTEXT);
    if (!is_valid(EVENT, event))
        return INVALID_HANDLE;
    if (!event->was_recorded)
        return REFUSE(INVALID_VALUE, "the event was never recorded");
    return run_until(event->record);
}

uint32_t cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    ENTER(NEEDS_CONTEXT);
    if (!is_valid(EVENT, start) || !is_valid(EVENT, end))
        return INVALID_HANDLE;
    if (!start->was_recorded || !end->was_recorded || !start->is_timed || !end->is_timed)
        return REFUSE(INVALID_HANDLE, "an event was never recorded, or has no timing");
    if (start->record || end->record)
        return NOT_READY;
    *milliseconds = (float)(1e3 * (end->seconds - start->seconds));
    return 0;
}

/* Unlike memory, an event may go while it is queued. */
uint32_t cuEventDestroy_v2(CUevent event) {
    ENTER(NEEDS_CONTEXT | FAILS_LATE);
    if (!is_valid(EVENT, event))
        return INVALID_HANDLE;
    for (work *each = first; each; each = each->next)
        if (each->uses[0] == event)
            each->uses[0] = NULL;
    destroy_object(EVENT, event);
    return late_failure;
}
