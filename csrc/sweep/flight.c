#include "sweep/flight.h"

#include <math.h>

#include "base/os.h"
#include "sweep/studies.h"

/* Records can exchange lanes only while they keep in step. So on a device with vectors, a launch
 * leaves room for its blocks to cost this many times the plain effort. */
enum { SPARE_EFFORT = 3 };
/* A lane idles from its point's end until that of the launch, which therefore lasts only this share
 * of the points' age. But it must repay the loading of each record, the host's look at each point,
 * and itself. */
static const double share_of_age = 0.125;
static const double seconds_per_record = 8e-6, seconds_per_point = 2e-8;
static const double least_on_host = 1e-4, least_on_device = 2e-3;
enum { RECORDS_AT_ONCE_IN_GPU_UNIT = 64 };

hp_status hp_flight_create(const hp_task *task, const hp_code *code,
                           const hp_sweep_kernels *kernels, hp_flight *flight, hp_error *error) {
    const hp_sweep_workspace *workspace = &kernels->workspace;
    *flight = (hp_flight){
        .task = task, .code = code, .kernels = kernels, .schedule = hp_task_schedule(task)};
    hp_sweep_workspace_describe(workspace, &flight->schedule.arguments);
    HP_TRY(hp_outbox_create(task, kernels, &flight->outbox, error));
    HP_TRY(hp_inbox_create(task, code, kernels, flight->outbox.queue, &flight->inbox, error));
    return hp_roster_create(workspace->points, workspace->width, workspace->order, &flight->roster,
                            error);
}

void hp_flight_free(const hp_flight *flight) {
    hp_inbox_free(&flight->inbox);
    hp_outbox_free(&flight->outbox);
    hp_roster_free(&flight->roster);
}

/* Launches a kernel on the records from this place in the roster's order on. */
static hp_status launch(hp_flight *self, const char *kernel, int64_t first, int64_t items,
                        hp_buffer exchange, hp_error *error) {
    self->schedule.arguments.first = first;
    self->schedule.arguments.items = items;
    return hp_sweep_launch(self->kernels, kernel, items, &self->schedule.arguments, exchange,
                           error);
}

static hp_status send(const hp_flight *self, size_t bytes, hp_error *error) {
    return hp_mirror_upload(&self->kernels->device, &self->kernels->workspace.exchange, bytes,
                            error);
}

static hp_status fetch(const hp_flight *self, size_t bytes, hp_error *error) {
    return hp_mirror_download(&self->kernels->device, &self->kernels->workspace.exchange, bytes,
                              error);
}

static void set_blocks(hp_flight *self, double blocks) {
    const double most = 0x1p40;
    self->schedule.arguments.blocks = (hp_long)fmax(1, fmin(blocks, most));
    self->schedule.arguments.effort =
        self->schedule.arguments.blocks * (self->roster.width > 1 ? SPARE_EFFORT : 1);
}

/* How many points could start. A link of a chain waits until the one before it has been stored. */
static int64_t count_waiting(const hp_flight *self) {
    const hp_turn next = hp_task_turn(self->task, self->admitted);
    const bool may_begin_link = self->roster.running == 0 && self->admitted < self->task->points;
    return next.before > 0 || may_begin_link ? next.chains - next.before : 0;
}

static hp_status admit(hp_flight *self, hp_error *error) {
    hp_roster *roster = &self->roster;
    const int64_t before = roster->running;
    self->admitted += hp_roster_admit(roster, self->admitted, count_waiting(self));
    self->newcomers = roster->running - before;
    self->packed = 0;
    /* Nothing is known of these points' cost, so their launches start short. */
    self->age = self->expected = 0;
    set_blocks(self, 1);
    return hp_sweep_send_order(self->kernels, roster->running, error);
}

/* Starts the records of the next newcomers, whose inputs are on the device. */
static hp_status start(hp_flight *self, int64_t items, hp_buffer inputs, hp_input_layout layout,
                       hp_error *error) {
    const int64_t first = self->roster.running - self->newcomers;
    self->newcomers -= items;
    const bool has_saddles = self->task->leaves_saddles;
    if (has_saddles)
        HP_TRY(hp_launch_saddles(self->task, self->kernels, inputs, layout, items, error));
    self->schedule.arguments.inputs = has_saddles ? (hp_input_layout){0} : layout;
    return launch(self, "hp_init", first, items,
                  has_saddles ? self->kernels->workspace.starts : inputs, error);
}

static hp_status start_from_inbox(hp_flight *self, hp_error *error) {
    int64_t items = 0;
    HP_TRY(hp_inbox_open(&self->inbox, &self->schedule, &items, error));
    if (items == 0)
        return HP_OK;
    items = hp_min(items, self->newcomers);
    HP_TRY(start(self, items, self->inbox.trays[0].buffer, self->inbox.trays[0].layout, error));
    return hp_inbox_take(&self->inbox, items, error);
}

/* Packs some more of the new points, and after the last starts their records. */
static hp_status pack_and_start(hp_flight *self, hp_error *error) {
    const hp_mirror *exchange = &self->kernels->workspace.exchange;
    const hp_wave wave =
        hp_roster_wave(&self->roster, self->roster.running - self->newcomers, self->newcomers);
    HP_TRY(hp_task_pack_more(self->task, self->code, &self->schedule, &wave, &self->packed,
                             exchange->host, error));
    if (self->packed < wave.items)
        return HP_OK;
    const hp_input_layout layout =
        hp_device_is_host(&self->kernels->device)
            ? (hp_input_layout){0}
            : hp_task_compact(self->task, self->code, &wave, exchange->host);
    HP_TRY(send(self, hp_task_input_bytes(self->task, self->code, &wave, layout), error));
    return start(self, wave.items, exchange->buffer, layout, error);
}

/* The results are left in the outbox only if later launches can run beside their unpacking. */
static hp_status finish(hp_flight *self, hp_error *error) {
    hp_outbox *outbox = &self->outbox;
    const hp_wave wave = hp_roster_wave(&self->roster, self->roster.running, self->roster.ended);
    HP_TRY(hp_outbox_empty(outbox, &self->schedule, error));
    HP_TRY(launch(self, "hp_finish", self->roster.running, wave.items, outbox->outputs, error));
    if (outbox->stores.handle)
        HP_TRY(launch(self, "hp_copy_stores", self->roster.running, wave.items, outbox->stores,
                      error));
    HP_TRY(hp_outbox_post(outbox, &wave, error));
    self->roster.ended = 0;
    return outbox->queue && !hp_flight_is_over(self)
               ? HP_OK
               : hp_outbox_empty(outbox, &self->schedule, error);
}

/* How long the next launch should last, if the running records are to stay full. */
static double seconds_between_looks(const hp_flight *self) {
    const hp_device_info info = hp_device_describe(&self->kernels->device);
    const double at_once = (double)info.units * (info.is_gpu ? RECORDS_AT_ONCE_IN_GPU_UNIT : 1);
    const double least_each =
        fmax(seconds_per_record / at_once, seconds_per_point * self->roster.width);
    const double least =
        hp_device_is_host(&self->kernels->device) ? least_on_host : least_on_device;
    return fmax((double)self->roster.running * fmax(share_of_age * self->age, least_each), least);
}

/* Sizes the next launch to last the wanted seconds. Records get no dearer as their points end, so
 * the last launch bounds the cost of the next. But a few blocks say little, as those at the end of
 * a segment may be nearly empty, and so the first launches grow slowly. */
static void resize_launch(hp_flight *self, double taken, double wanted) {
    const double most_growth = 16, blocks = (double)self->schedule.arguments.blocks;
    self->age += taken / (double)self->roster.running;
    const double growth = fmin(wanted, seconds_between_looks(self)) / taken;
    set_blocks(self, blocks * fmin(fmin(most_growth, 2 * blocks), growth));
    self->expected = taken * (double)self->schedule.arguments.blocks / blocks;
}

/* A tape belongs to its whole record, whose lanes must then stay. */
static hp_status gather(hp_flight *self, hp_error *error) {
    if (self->roster.width == 1 || self->task->analysis.tape_length > 0)
        return HP_OK;
    void *reports = self->kernels->workspace.exchange.host;
    const hp_long *blocks =
        (hp_long *)((float *)reports + self->roster.running * self->roster.width);
    const int64_t pairs = hp_roster_gather(&self->roster, blocks, reports);
    if (pairs == 0)
        return HP_OK;
    HP_TRY(send(self, 2 * pairs * sizeof(int32_t), error));
    return launch(self, "hp_exchange", 0, pairs, self->kernels->workspace.exchange.buffer, error);
}

/* The launch is timed by the host, which must therefore be back before it ends. */
static hp_status work_meanwhile(hp_flight *self, double begun, hp_error *error) {
    const double spare = 0.75 * self->expected;
    if (spare < least_on_device / 2)
        return HP_OK;
    if (self->outbox.queue)
        HP_TRY(hp_overlap_begin(&self->kernels->device, error));
    HP_TRY(hp_outbox_unpack(&self->outbox, &self->schedule, begun + spare, error));
    return hp_inbox_fill(&self->inbox, &self->schedule, begun + spare, error);
}

static hp_status advance(hp_flight *self, double seconds, hp_error *error) {
    hp_roster *roster = &self->roster;
    const size_t report = roster->width * sizeof(float) + (roster->width > 1) * sizeof(hp_long);
    HP_TRY(hp_outbox_ask(&self->outbox, error));
    const double begun = hp_os_seconds();
    HP_TRY(launch(self, "hp_advance", 0, roster->running, self->kernels->workspace.exchange.buffer,
                  error));
    HP_TRY(work_meanwhile(self, begun, error));
    HP_TRY(fetch(self, roster->running * report, error));
    resize_launch(self, fmax(hp_os_seconds() - begun, 1e-9), seconds);
    hp_roster_note(roster, self->kernels->workspace.exchange.host);
    HP_TRY(gather(self, error));
    const int64_t before = roster->running;
    return hp_roster_retire(roster) ? hp_sweep_send_order(self->kernels, before, error) : HP_OK;
}

hp_status hp_flight_go_on(hp_flight *flight, double seconds, hp_error *error) {
    const hp_roster *roster = &flight->roster;
    if (flight->newcomers > 0)
        return flight->inbox.queue ? start_from_inbox(flight, error)
                                   : pack_and_start(flight, error);
    if (roster->running > 0)
        HP_TRY(advance(flight, seconds, error));
    /* New points come in large groups, whose records can later fill each other's lanes. */
    if (roster->running > 0 && (roster->ended < 3 * roster->running || count_waiting(flight) == 0))
        return HP_OK;
    if (roster->ended > 0)
        HP_TRY(finish(flight, error));
    return count_waiting(flight) > 0 ? admit(flight, error) : HP_OK;
}
