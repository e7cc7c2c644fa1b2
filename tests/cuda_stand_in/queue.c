/* Streams and events. Work is done as late as CUDA allows: when the host waits for it. */
#include <stdlib.h>
#include <time.h>

#include "stand_in.h"

enum { LEGACY_STREAM = 1, NON_BLOCKING = 1 };

struct CUstream_st {
    object base;
    bool is_blocking;
};

struct CUevent_st {
    object base;
    bool was_recorded;
    double seconds;
};

static work *queue, **queue_end = &queue; /* of all streams, in the order of the calls */

static bool is_legacy(CUstream stream) {
    return (uintptr_t)stream <= LEGACY_STREAM;
}

bool is_valid_stream(CUstream stream) {
    return is_legacy(stream) || is_valid(STREAM, stream);
}

void *enqueue(CUstream stream, uint32_t (*run)(const work *self), size_t bytes) {
    work *self = calloc(1, bytes);
    if (!self)
        abort();
    *self = (work){.context = current_context(), .stream = stream, .run = run};
    *queue_end = self;
    queue_end = &self->next;
    return self;
}

static bool uses(const work *self, const void *handle) {
    for (size_t i = 0; i < sizeof self->uses / sizeof *self->uses; i++)
        if (self->uses[i] == handle)
            return true;
    return false;
}

bool is_in_use(const void *handle) {
    for (const work *each = queue; each; each = each->next)
        if (uses(each, handle))
            return true;
    return false;
}

/* The legacy stream and the blocking ones wait for each other. */
static bool waits_for(CUstream stream, CUstream other) {
    if (is_legacy(stream))
        return is_legacy(other) || other->is_blocking;
    return other == stream || (is_legacy(other) && stream->is_blocking);
}

uint32_t cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    *stream = create_object(STREAM, sizeof **stream);
    (*stream)->is_blocking = !(flags & NON_BLOCKING);
    return 0;
}

uint32_t cuStreamSynchronize(CUstream stream) {
    ENTER(NEEDS_CONTEXT | FAILS_LATE);
    if (!is_valid_stream(stream))
        return INVALID_HANDLE;
    CUcontext context = current_context();
    for (queue_end = &queue; *queue_end;) {
        work *each = *queue_end;
        if (each->context != context || !waits_for(stream, each->stream)) {
            queue_end = &each->next;
            continue;
        }
        if (!context->sticky)
            context->sticky = each->run(each);
        *queue_end = each->next;
        free(each);
    }
    return context->sticky ? context->sticky : late_failure;
}

uint32_t cuEventCreate(CUevent *event, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    if (flags != HP_CU_EVENT_DEFAULT)
        return REFUSE(INVALID_VALUE, "the stand-in has only plain events");
    *event = create_object(EVENT, sizeof **event);
    return 0;
}

static uint32_t read_clock(const work *self) {
    CUevent event = (CUevent)self->uses[0];
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (event)
        event->seconds = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
    return 0;
}

uint32_t cuEventRecord(CUevent event, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    if (!is_valid(EVENT, event) || !is_valid_stream(stream))
        return INVALID_HANDLE;
    work *record = enqueue(stream, read_clock, sizeof *record);
    record->uses[0] = event;
    event->was_recorded = true;
    return 0;
}

uint32_t cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    ENTER(NEEDS_CONTEXT);
    if (!is_valid(EVENT, start) || !is_valid(EVENT, end))
        return INVALID_HANDLE;
    if (!start->was_recorded || !end->was_recorded)
        return REFUSE(INVALID_HANDLE, "an event was never recorded");
    if (is_in_use(start) || is_in_use(end))
        return NOT_READY;
    *milliseconds = (float)(1e3 * (end->seconds - start->seconds));
    return 0;
}

/* Unlike memory, an event may go while it is queued. */
uint32_t cuEventDestroy_v2(CUevent event) {
    ENTER(NEEDS_CONTEXT | FAILS_LATE);
    if (!is_valid(EVENT, event))
        return INVALID_HANDLE;
    for (work *each = queue; each; each = each->next)
        if (each->uses[0] == event)
            each->uses[0] = NULL;
    destroy_object(EVENT, event);
    return late_failure;
}
