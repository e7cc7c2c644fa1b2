#include "linalg/residuals.h"

#include <stdlib.h>

#include "linalg/primitives.h"
#include "linalg/scratch.h"

/* Bad pivots spoil all the right sides alike, and to check each would double an inverse's time. */
enum { MOST_CHECKED_SIDES = 4 };

static void keep_few_columns(hp_view *stack) {
    const int last = stack->ndim - 1;
    if (stack->shape[last] <= MOST_CHECKED_SIDES)
        return;
    stack->strides[last] *= (stack->shape[last] - 1) / (MOST_CHECKED_SIDES - 1);
    stack->shape[last] = MOST_CHECKED_SIDES;
}

hp_status hp_mark_misfits(const hp_device *device, const hp_view *a, const hp_right_sides *sides,
                          hp_view *marks, hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    hp_view matrices, b, x;
    hp_view_copy(&matrices, a);
    hp_view_copy(&b, &sides->b);
    hp_view_copy(&x, &sides->x);
    hp_view_broadcast_to(&matrices, 2, &x);
    keep_few_columns(&b);
    keep_few_columns(&x);
    hp_view_copy(marks, &x);
    HP_TRY(hp_scratch_allocate(device, marks, error));
    HP_TRY(primitives->copy(device, &b, marks, error));
    return primitives->find_misfits(device, &matrices, &x, marks, error);
}

/* The number of the matrix that an item of x comes from. */
static int64_t matrix_of(const hp_view *a, const hp_view *x, int64_t item) {
    int64_t number = 0, step = 1;
    for (int axis = a->ndim - 3; axis >= 0; item /= x->shape[axis], step *= a->shape[axis--])
        number += item % x->shape[axis] % a->shape[axis] * step;
    return number;
}

hp_status hp_find_misfits(const hp_device *device, const hp_view *a, const hp_right_sides *sides,
                          bool *misfits, hp_error *error) {
    for (int64_t item = 0, items = hp_view_items(a); item < items; item++)
        misfits[item] = false;
    if (hp_view_is_empty(&sides->x))
        return HP_OK;
    const int64_t items = hp_view_items(&sides->x);
    double *norms = malloc(items * sizeof *norms);
    if (!norms)
        return hp_fail_memory(error, "the residuals");
    hp_view marks;
    hp_status status = hp_mark_misfits(device, a, sides, &marks, error);
    if (status == HP_OK)
        status = hp_primitives_of(device)->norm(device, &marks, 1, norms, error);
    for (int64_t item = 0; status == HP_OK && item < items; item++)
        if (norms[item] != 0)
            misfits[matrix_of(a, &sides->x, item)] = true;
    hp_device_release(device, marks.buffer);
    free(norms);
    return status;
}

/* x += a^-1 (b - a x). `room` has the shape of x. */
static hp_status refine_once(const hp_device *device, const hp_view *a, const hp_view *lu,
                             const hp_view *pivots, const hp_right_sides *sides,
                             const hp_view *room, hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    hp_view matrices = *a;
    hp_view_broadcast_to(&matrices, 2, room);
    HP_TRY(primitives->copy(device, &sides->b, room, error));
    HP_TRY(primitives->gemm(device, -1, &matrices, &sides->x, 1, room, error));
    HP_TRY(hp_factors_solve(device, lu, pivots, false, room, error));
    return hp_scratch_add(device, room, &sides->x, error);
}

hp_status hp_refine_misfit(const hp_device *device, const hp_view *a, const hp_view *lu,
                           const hp_view *pivots, const hp_right_sides *sides, bool *misfits,
                           hp_error *error) {
    hp_view room = sides->x;
    hp_status status = hp_scratch_allocate(device, &room, error);
    for (int step = 0; status == HP_OK && *misfits && step < HP_REFINEMENTS; step++) {
        status = refine_once(device, a, lu, pivots, sides, &room, error);
        if (status == HP_OK)
            status = hp_find_misfits(device, a, sides, misfits, error);
    }
    hp_device_release(device, room.buffer);
    return status;
}
