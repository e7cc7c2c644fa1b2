#include "sweep/outbox.h"

#include <stdlib.h>

#include "base/os.h"
#include "base/real.h"
#include "base/threads.h"
#include "sweep/studies.h"

enum { PARCELS_PER_THREAD = 2048 }; /* between two looks at the clock */

static const hp_device *device_of(const hp_outbox *self) {
    return &self->kernels->device;
}

static int64_t bytes_of_rows(const hp_outbox *self, int64_t rows, int fields) {
    return rows * fields * self->kernels->workspace.width * hp_dtype_size(self->task->run.real);
}

static int summary_fields(const hp_task *task) {
    return hp_task_common_fields(task) + (int)HP_SUMMARY_FIELDS(task->analysis.spectrum.count);
}

/* A link of a chain waits for the results of the last, and a single wave has none to overlap. */
static bool can_overlap(const hp_outbox *self) {
    return self->task->chain_length == 1 && self->task->points > self->kernels->workspace.points;
}

static int64_t bytes_of_stores(const hp_outbox *self, int64_t stores) {
    return self->task->analysis.ignores_store ? 0 : stores * hp_task_store_bytes(self->task);
}

/* The host may refuse to pin more. */
static hp_status make_room_for_stores(hp_outbox *self, int64_t items, hp_error *error) {
    const int64_t most = (int64_t)2 << 30;
    const int64_t bytes = bytes_of_stores(self, items * self->kernels->workspace.width);
    if (!self->queue || bytes == 0 || bytes > most)
        return HP_OK;
    HP_TRY(hp_device_allocate(device_of(self), bytes, &self->stores, error));
    return hp_overlap_pin(device_of(self), self->queue, bytes, &self->store_image, error);
}

hp_status hp_outbox_create(const hp_task *task, const hp_sweep_kernels *kernels, hp_outbox *outbox,
                           hp_error *error) {
    const hp_device *device = &kernels->device;
    const int64_t items = hp_divide_up(kernels->workspace.points, kernels->workspace.width);
    *outbox = (hp_outbox){task, kernels,
                          .parcels = malloc(kernels->workspace.points * sizeof(hp_parcel))};
    if (!outbox->parcels)
        return hp_fail_memory(error, "a sweep");
    outbox->image_bytes = bytes_of_rows(outbox, items, hp_task_output_fields(task));
    HP_TRY(hp_device_allocate(device, outbox->image_bytes, &outbox->outputs, error));
    if (hp_device_is_host(device))
        return HP_OK;
    if (kernels->summaries) {
        outbox->image_bytes = hp_max(bytes_of_rows(outbox, items, summary_fields(task)),
                                     bytes_of_rows(outbox, 1, hp_task_output_fields(task)));
        HP_TRY(hp_device_allocate(device, outbox->image_bytes, &outbox->summaries, error));
    }
    if (can_overlap(outbox))
        HP_TRY(hp_overlap_open(device, &outbox->queue, error));
    HP_TRY(make_room_for_stores(outbox, items, error));
    return hp_overlap_pin(device, outbox->queue, outbox->image_bytes, &outbox->image, error);
}

void hp_outbox_free(const hp_outbox *outbox) {
    if (!outbox->kernels)
        return;
    const hp_device *device = device_of(outbox);
    hp_overlap_unpin(device, outbox->queue, outbox->image);
    hp_overlap_unpin(device, outbox->queue, outbox->store_image);
    hp_overlap_free_mark(device, outbox->mark);
    hp_overlap_close(device, outbox->queue);
    hp_device_release(device, outbox->outputs);
    hp_device_release(device, outbox->summaries);
    hp_device_release(device, outbox->stores);
    free(outbox->parcels);
}

/* Starts a copy, which follows all that is in the device's own queue. */
static hp_status download(hp_outbox *self, hp_buffer from, hp_pinned to, int64_t bytes,
                          hp_error *error) {
    const hp_device *device = device_of(self);
    if (self->queue) {
        HP_TRY(hp_overlap_mark(device, NULL, &self->mark, error));
        HP_TRY(hp_overlap_follow(device, self->queue, self->mark, error));
    }
    const hp_transfer transfer = {from, to.address, bytes, .downloads = true};
    HP_TRY(hp_overlap_copy(device, self->queue, &transfer, error));
    return self->queue ? hp_overlap_mark(device, self->queue, &self->mark, error) : HP_OK;
}

static hp_status send_for(hp_outbox *self, hp_buffer from, int64_t rows, bool are_summaries,
                          hp_error *error) {
    const hp_device *device = device_of(self);
    const hp_sweep_workspace *workspace = &self->kernels->workspace;
    const int fields =
        are_summaries ? summary_fields(self->task) : hp_task_output_fields(self->task);
    const bool is_here = hp_device_is_host(device);
    self->rows = (hp_rows){is_here ? hp_host_address(from) : self->image.address,
                           self->stores.handle ? self->store_image.address : workspace->stores.host,
                           workspace->width, fields, are_summaries};
    if (is_here)
        return HP_OK;
    return download(self, from, self->image, bytes_of_rows(self, rows, fields), error);
}

static hp_status launch(const hp_outbox *self, const char *kernel, int64_t items, hp_error *error) {
    return hp_launch_summaries(self->task, self->kernels, kernel, items, self->outputs,
                               self->summaries, error);
}

/* New points will take the stores. So unless those have been copied, they come at once. */
static hp_status fetch_stores(hp_outbox *self, const hp_wave *wave, hp_error *error) {
    if (self->stores.handle) {
        for (int64_t k = 0; k < self->end; k++)
            self->parcels[k].home = self->parcels[k].slot;
        return download(self, self->stores, self->store_image,
                        bytes_of_stores(self, wave->items * wave->width), error);
    }
    if (bytes_of_stores(self, 1) == 0)
        return HP_OK;
    int64_t stores = 0;
    for (int64_t k = 0; k < self->end; k++)
        stores = hp_max(stores, self->parcels[k].home + 1);
    return hp_mirror_download(device_of(self), &self->kernels->workspace.stores,
                              (size_t)bytes_of_stores(self, stores), error);
}

hp_status hp_outbox_post(hp_outbox *outbox, const hp_wave *wave, hp_error *error) {
    outbox->next = outbox->end = outbox->doubts = outbox->doubts_asked = 0;
    for (int64_t item = 0, slot = 0; item < wave->items; item++)
        for (int lane = 0; lane < wave->width; lane++, slot++) {
            const hp_seat seat = hp_wave_seat(wave, item, lane);
            if (seat.home >= 0)
                outbox->parcels[outbox->end++] = (hp_parcel){seat.turn, seat.home, (int32_t)slot};
        }
    HP_TRY(fetch_stores(outbox, wave, error));
    if (!outbox->kernels->summaries)
        return send_for(outbox, outbox->outputs, wave->items, false, error);
    HP_TRY(launch(outbox, "hp_summarise_points", wave->items, error));
    return send_for(outbox, outbox->summaries, wave->items, true, error);
}

hp_status hp_outbox_ask(hp_outbox *outbox, hp_error *error) {
    if (outbox->next < outbox->end || outbox->doubts_asked == outbox->doubts)
        return HP_OK;
    const hp_mirror *exchange = &outbox->kernels->workspace.exchange;
    const int64_t fitting =
        outbox->image_bytes / bytes_of_rows(outbox, 1, hp_task_output_fields(outbox->task));
    const int64_t count = hp_min(outbox->doubts - outbox->doubts_asked, fitting);
    outbox->next = outbox->doubts_asked;
    outbox->end = outbox->doubts_asked += count;
    for (int32_t k = 0; k < count; k++) {
        ((int32_t *)exchange->host)[k] = outbox->parcels[outbox->next + k].slot;
        outbox->parcels[outbox->next + k].slot = k;
    }
    HP_TRY(hp_mirror_upload(device_of(outbox), exchange, count * sizeof(int32_t), error));
    HP_TRY(launch(outbox, "hp_gather_rows", count, error));
    return send_for(outbox, outbox->summaries, count, false, error);
}

static void gather_doubts(hp_outbox *self, int64_t count) {
    for (int64_t k = self->next; k < self->next + count; k++) {
        const int64_t place = (int64_t)self->parcels[k].slot * self->rows.fields + HP_OUT_STATUS;
        if (hp_real_get(self->rows.outputs, self->task->run.real, place) == HP_POINT_IN_DOUBT)
            self->parcels[self->doubts++] = self->parcels[k];
    }
}

hp_status hp_outbox_unpack(hp_outbox *outbox, const hp_schedule *schedule, double deadline,
                           hp_error *error) {
    const int64_t at_once = hp_device_is_host(device_of(outbox))
                                ? INT64_MAX
                                : PARCELS_PER_THREAD * (int64_t)hp_thread_limit();
    while (outbox->next < outbox->end && hp_os_seconds() < deadline) {
        const int64_t count = hp_min(outbox->end - outbox->next, at_once);
        HP_TRY(hp_overlap_reach(device_of(outbox), outbox->mark, error));
        HP_TRY(hp_task_unpack(outbox->task, schedule, outbox->parcels + outbox->next, count,
                              &outbox->rows, error));
        if (outbox->rows.are_summaries)
            gather_doubts(outbox, count);
        outbox->next += count;
    }
    return HP_OK;
}

hp_status hp_outbox_empty(hp_outbox *outbox, const hp_schedule *schedule, hp_error *error) {
    while (outbox->next < outbox->end || outbox->doubts_asked < outbox->doubts) {
        HP_TRY(hp_outbox_ask(outbox, error));
        HP_TRY(hp_outbox_unpack(outbox, schedule, INFINITY, error));
    }
    return HP_OK;
}
