/* Walks through a stack in batches, and holds the workspace for their factors. */
#include "linalg/batches.h"

#include "base/integer.h"
#include "linalg/primitives.h"
#include "linalg/scratch.h"

enum { BYTES_PER_ITEM = 64 }; /* allowed for each matrix beside its factors */

int64_t hp_batch_capacity(const hp_device *device, const hp_view *a, hp_dtype dtype) {
    const double order = (double)a->shape[a->ndim - 1];
    const double item_bytes = order * order * hp_dtype_size(dtype) + BYTES_PER_ITEM;
    const double fitting = (double)hp_primitives_of(device)->batch_bytes(device) / item_bytes;
    return hp_min(hp_max((int64_t)fitting, 1), hp_view_items(a));
}

typedef struct {
    int64_t capacity, done;
    hp_batch_task task;
    void *context;
} walk;

/* Cuts the stack along its first axis that is longer than 1, until the pieces fit. */
static hp_status visit(walk *self, const hp_view *a, const hp_right_sides *sides, hp_error *error) {
    const int64_t items = hp_view_items(a);
    if (items <= self->capacity) {
        self->done += items;
        return self->task(self->context, a, sides, self->done - items, error);
    }
    int axis = 0;
    while (a->shape[axis] == 1)
        axis++;
    const int64_t length = a->shape[axis], step = hp_max(self->capacity / (items / length), 1);
    for (int64_t first = 0; first < length; first += step) {
        hp_view a_piece = *a;
        hp_right_sides piece = *sides;
        hp_view_slice(&a_piece, axis, first, step);
        hp_view_slice(&piece.b, axis, first, step);
        hp_view_slice(&piece.x, axis, first, step);
        HP_TRY(visit(self, &a_piece, &piece, error));
    }
    return HP_OK;
}

hp_status hp_for_each_batch(const hp_view *a, const hp_right_sides *sides, int64_t capacity,
                            hp_batch_task task, void *context, hp_error *error) {
    return visit(&(walk){capacity, 0, task, context}, a, sides, error);
}

hp_view hp_part_for_item(const hp_view *stack, const hp_view *a, int64_t item) {
    hp_view part = *stack;
    for (int axis = a->ndim - 3; axis >= 0; item /= a->shape[axis--])
        if (a->shape[axis] > 1)
            hp_view_slice(&part, axis, item % a->shape[axis], 1);
    return part;
}

static hp_status allocate(hp_lu_workspace *room, int64_t order, hp_error *error) {
    const int64_t rows = room->capacity * order;
    int64_t bytes = 0;
    if (__builtin_mul_overflow(rows, hp_padded_columns(order, room->dtype), &bytes) ||
        __builtin_mul_overflow(bytes, hp_dtype_size(room->dtype), &bytes))
        return hp_fail_memory(error, "the factors");
    HP_TRY(hp_device_allocate(room->device, bytes, &room->lu, error));
    return hp_device_allocate(room->device, rows * sizeof(int32_t), &room->pivots, error);
}

hp_status hp_lu_workspace_open(hp_lu_workspace *room, const hp_view *a, hp_view *lu,
                               hp_view *pivots, hp_error *error) {
    const int last = a->ndim - 1;
    if (!room->lu.handle)
        HP_TRY(allocate(room, a->shape[last], error));
    hp_view_copy(lu, a);
    lu->buffer = room->lu;
    lu->dtype = room->dtype;
    lu->shape[last] = hp_padded_columns(a->shape[last], room->dtype);
    hp_view_make_dense(lu);
    lu->shape[last] = a->shape[last];
    hp_view_copy(pivots, a);
    pivots->buffer = room->pivots;
    pivots->dtype = HP_INT32;
    pivots->ndim--;
    hp_view_make_dense(pivots);
    return HP_OK;
}

hp_status hp_lu_workspace_load(hp_lu_workspace *room, const hp_view *a, hp_view *lu,
                               hp_view *pivots, hp_error *error) {
    HP_TRY(hp_lu_workspace_open(room, a, lu, pivots, error));
    return hp_primitives_of(room->device)->copy(room->device, a, lu, error);
}

void hp_lu_workspace_free(hp_lu_workspace *room) {
    hp_device_release(room->device, room->lu);
    hp_device_release(room->device, room->pivots);
    room->lu = room->pivots = (hp_buffer){0};
}
