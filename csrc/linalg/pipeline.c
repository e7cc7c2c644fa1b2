/* The slots and the staging buffers of a pipeline. pipeline.h says how they work together. */
#include "linalg/pipeline.h"

#include <stdlib.h>

#include "device/overlap.h"
#include "device/registry.h"
#include "linalg/gpu/job.h"
#include "linalg/primitives.h"

enum { STAGING_BUFFERS = 2, WIDEST_ELEMENT = 16 };

typedef struct {
    hp_buffer buffer;
    int64_t bytes;
    void *queue, *mark; /* of its last use */
} slot;

typedef struct {
    hp_pinned memory;
    void *mark;   /* after its last copy */
    bool is_owed; /* that copy was a download, and has yet to be moved on to `piece` */
    hp_view piece;
} staging_buffer;

struct hp_pipeline {
    hp_device device, host;
    hp_workspaces workspaces;
    void *queue; /* for copies */
    int64_t staging_bytes;
    staging_buffer staging[STAGING_BUFFERS];
    int next_staging, slot_count;
    slot slots[];
};

static hp_status acquire(hp_pipeline *self, const int64_t *sizes, hp_error *error) {
    HP_TRY(hp_registry_open("cpu", &self->host, error));
    for (int i = 0; i < self->slot_count; i++) {
        self->slots[i].bytes = sizes[i];
        HP_TRY(hp_device_allocate(&self->device, sizes[i], &self->slots[i].buffer, error));
        /* A buffer from the pool may still be in use on the device's own queue. */
        HP_TRY(hp_overlap_mark(&self->device, NULL, &self->slots[i].mark, error));
    }
    HP_TRY(hp_overlap_open(&self->device, &self->queue, error));
    for (int i = 0; i < STAGING_BUFFERS; i++)
        HP_TRY(hp_overlap_pin(&self->device, self->queue, self->staging_bytes,
                              &self->staging[i].memory, error));
    return HP_OK;
}

static void release(hp_pipeline *self) {
    const hp_device *device = &self->device;
    for (int i = 0; i < STAGING_BUFFERS; i++) {
        hp_overlap_unpin(device, self->queue, self->staging[i].memory);
        hp_overlap_free_mark(device, self->staging[i].mark);
    }
    for (int i = 0; i < self->slot_count; i++) {
        hp_device_release(device, self->slots[i].buffer);
        hp_overlap_free_mark(device, self->slots[i].mark);
    }
    hp_gpu_free_workspaces(device, &self->workspaces);
    hp_overlap_close(device, self->queue);
    free(self);
}

hp_status hp_pipeline_open(const hp_device *device, const int64_t *sizes, int count,
                           int64_t staging_bytes, hp_pipeline **pipeline, hp_error *error) {
    hp_pipeline *self = calloc(1, sizeof *self + count * sizeof(slot));
    if (!self)
        return hp_fail_memory(error, "the blocks of a product");
    self->device = *device;
    self->device.workspaces = &self->workspaces;
    self->staging_bytes = hp_max(staging_bytes, WIDEST_ELEMENT);
    self->slot_count = count;
    const hp_status status = acquire(self, sizes, error);
    if (status == HP_OK)
        *pipeline = self;
    else
        release(self);
    return status;
}

hp_status hp_pipeline_close(hp_pipeline *self, hp_error *error) {
    const hp_status status = hp_overlap_finish(&self->device, self->queue, HP_OK, error);
    release(self);
    return status;
}

/* Slots */

static hp_status begin_use(hp_pipeline *self, int number, int64_t bytes, void *queue,
                           hp_error *error) {
    if (number < 0 || number >= self->slot_count || bytes > self->slots[number].bytes)
        return hp_fail(error, HP_ERROR_VALUE, "slot %d cannot hold this block", number);
    const slot *used = &self->slots[number];
    return used->queue == queue ? HP_OK
                                : hp_overlap_follow(&self->device, queue, used->mark, error);
}

static hp_status end_use(hp_pipeline *self, int number, void *queue, hp_error *error) {
    self->slots[number].queue = queue;
    return hp_overlap_mark(&self->device, queue, &self->slots[number].mark, error);
}

hp_status hp_pipeline_multiply(hp_pipeline *self, hp_scalar alpha, hp_slot_view operands[3],
                               hp_scalar beta, hp_error *error) {
    for (int i = 0; i < 3; i++) {
        HP_TRY(begin_use(self, operands[i].slot, 0, NULL, error));
        operands[i].view.buffer = self->slots[operands[i].slot].buffer;
    }
    HP_TRY(hp_gemm(&self->device, alpha, &operands[0].view, &operands[1].view, beta,
                   &operands[2].view, error));
    for (int i = 0; i < 3; i++)
        HP_TRY(end_use(self, operands[i].slot, NULL, error));
    return HP_OK;
}

/* Staging buffers */

static int64_t bytes_of(const hp_view *view) {
    return hp_view_count(view, view->ndim) * hp_dtype_size(view->dtype);
}

static hp_status copy_on_host(const hp_pipeline *self, const staging_buffer *used, bool empties,
                              hp_error *error) {
    hp_view dense = used->piece;
    dense.buffer = (hp_buffer){.handle = used->memory.address};
    hp_view_make_dense(&dense);
    return empties ? hp_cpu_primitives.copy(&self->host, &dense, &used->piece, error)
                   : hp_cpu_primitives.copy(&self->host, &used->piece, &dense, error);
}

static hp_status clear_staging(const hp_pipeline *self, staging_buffer *used, hp_error *error) {
    const bool was_owed = used->is_owed;
    used->is_owed = false;
    HP_TRY(hp_overlap_reach(&self->device, used->mark, error));
    return was_owed ? copy_on_host(self, used, true, error) : HP_OK;
}

/* Moves one piece through the next staging buffer, and advances the transfer's buffer to the end of
 * the piece. */
static hp_status move_piece(hp_pipeline *self, const hp_view *piece, hp_transfer *transfer,
                            hp_error *error) {
    staging_buffer *used = &self->staging[self->next_staging];
    self->next_staging = (self->next_staging + 1) % STAGING_BUFFERS;
    HP_TRY(clear_staging(self, used, error));
    used->piece = *piece;
    if (!transfer->downloads)
        HP_TRY(copy_on_host(self, used, false, error));
    transfer->host = used->memory.address;
    transfer->bytes = bytes_of(piece);
    HP_TRY(hp_overlap_copy(&self->device, self->queue, transfer, error));
    transfer->buffer.offset += bytes_of(piece);
    used->is_owed = transfer->downloads;
    return hp_overlap_mark(&self->device, self->queue, &used->mark, error);
}

/* Cuts the array along its first axis that is longer than 1, until the pieces fit a staging
 * buffer. */
static hp_status move_in_pieces(hp_pipeline *self, const hp_view *array, hp_transfer *transfer,
                                hp_error *error) {
    if (bytes_of(array) <= self->staging_bytes)
        return move_piece(self, array, transfer, error);
    int axis = 0;
    while (array->shape[axis] == 1)
        axis++;
    const int64_t length = array->shape[axis];
    const int64_t step = hp_max(self->staging_bytes / (bytes_of(array) / length), 1);
    for (int64_t first = 0; first < length; first += step) {
        hp_view piece = *array;
        hp_view_slice(&piece, axis, first, step);
        HP_TRY(move_in_pieces(self, &piece, transfer, error));
    }
    return HP_OK;
}

hp_status hp_pipeline_move(hp_pipeline *self, int slot, const hp_view *host, bool downloads,
                           hp_error *error) {
    if (hp_view_is_empty(host))
        return HP_OK;
    HP_TRY(begin_use(self, slot, bytes_of(host), self->queue, error));
    hp_transfer transfer = {.buffer = self->slots[slot].buffer, .downloads = downloads};
    HP_TRY(move_in_pieces(self, host, &transfer, error));
    HP_TRY(end_use(self, slot, self->queue, error));
    for (int i = 0; downloads && i < STAGING_BUFFERS; i++)
        HP_TRY(
            clear_staging(self, &self->staging[(self->next_staging + i) % STAGING_BUFFERS], error));
    return HP_OK;
}
