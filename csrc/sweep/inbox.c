#include "sweep/inbox.h"

#include "base/os.h"
#include "base/threads.h"

enum { ITEMS_PER_THREAD = 4096 }; /* between two looks at the clock */

static void assign(const hp_inbox *self, hp_tray *tray, int64_t turn) {
    const int64_t items = hp_min(self->kernels->workspace.points, self->task->points - turn);
    tray->wave = (hp_wave){.turn = turn, .items = items, .width = 1};
    tray->packed = 0;
}

/* In a vector, a point's inputs name its store, which is not known before it has a seat. But a
 * device with vectors is a CPU, and has no copies to hide. */
hp_status hp_inbox_create(const hp_task *task, const hp_code *code, const hp_sweep_kernels *kernels,
                          void *queue, hp_inbox *inbox, hp_error *error) {
    const hp_sweep_workspace *workspace = &kernels->workspace;
    *inbox = (hp_inbox){task, code, kernels, .queue = workspace->width == 1 ? queue : NULL};
    for (int k = 0; k < 2 && inbox->queue; k++) {
        hp_tray *tray = &inbox->trays[k];
        assign(inbox, tray, k * workspace->points);
        const size_t bytes = hp_task_input_bytes(task, code, &tray->wave, (hp_input_layout){0});
        HP_TRY(hp_device_allocate(&kernels->device, bytes, &tray->buffer, error));
        HP_TRY(hp_overlap_pin(&kernels->device, queue, bytes, &tray->image, error));
        HP_TRY(hp_overlap_mark(&kernels->device, NULL, &tray->mark, error));
    }
    return HP_OK;
}

void hp_inbox_free(const hp_inbox *inbox) {
    for (int k = 0; k < 2 && inbox->queue; k++) {
        const hp_device *device = &inbox->kernels->device;
        hp_overlap_unpin(device, inbox->queue, inbox->trays[k].image);
        hp_overlap_free_mark(device, inbox->trays[k].mark);
        hp_device_release(device, inbox->trays[k].buffer);
    }
}

static bool is_sent(const hp_tray *tray) {
    return tray->packed == tray->wave.items;
}

/* The buffer may come from the pool, with work of its last owner still in the device's own queue.
 * The host waits for that, or for the launches that read the tray, and not for any later one. */
static hp_status pack_more(const hp_inbox *self, const hp_schedule *schedule, hp_tray *tray,
                           hp_error *error) {
    const hp_device *device = &self->kernels->device;
    if (tray->packed == 0)
        HP_TRY(hp_overlap_reach(device, tray->mark, error));
    hp_wave part = tray->wave;
    part.items = hp_min(tray->packed + ITEMS_PER_THREAD * (int64_t)hp_thread_limit(), part.items);
    HP_TRY(hp_task_pack_more(self->task, self->code, schedule, &part, &tray->packed,
                             tray->image.address, error));
    if (!is_sent(tray))
        return HP_OK;
    tray->layout = hp_task_compact(self->task, self->code, &tray->wave, tray->image.address);
    const hp_transfer transfer = {
        tray->buffer, tray->image.address,
        .bytes = hp_task_input_bytes(self->task, self->code, &tray->wave, tray->layout)};
    HP_TRY(hp_overlap_copy(device, self->queue, &transfer, error));
    return hp_overlap_mark(device, self->queue, &tray->mark, error);
}

hp_status hp_inbox_fill(hp_inbox *inbox, const hp_schedule *schedule, double deadline,
                        hp_error *error) {
    for (int k = 0; k < 2; k++)
        while (!is_sent(&inbox->trays[k]) && hp_os_seconds() < deadline)
            HP_TRY(pack_more(inbox, schedule, &inbox->trays[k], error));
    return HP_OK;
}

hp_status hp_inbox_open(hp_inbox *inbox, const hp_schedule *schedule, int64_t *items,
                        hp_error *error) {
    hp_tray *tray = &inbox->trays[0];
    *items = 0;
    if (!is_sent(tray))
        return pack_more(inbox, schedule, tray, error);
    *items = tray->wave.items - tray->layout.first;
    return hp_overlap_follow(&inbox->kernels->device, NULL, tray->mark, error);
}

hp_status hp_inbox_take(hp_inbox *inbox, int64_t items, hp_error *error) {
    hp_tray *trays = inbox->trays;
    trays[0].layout.first += items;
    if (trays[0].layout.first < trays[0].wave.items)
        return HP_OK;
    const hp_tray used = trays[0];
    trays[0] = trays[1];
    trays[1] = used;
    assign(inbox, &trays[1], trays[0].wave.turn + trays[0].wave.items);
    return hp_overlap_mark(&inbox->kernels->device, NULL, &trays[1].mark, error);
}
