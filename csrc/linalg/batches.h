/* Cuts a stack of matrices into batches that fit a bounded workspace. The matrices are square and
 * not empty. */
#ifndef HP_LINALG_BATCHES_H
#define HP_LINALG_BATCHES_H

#include "linalg/checks.h"

/* How many of a's matrices to factor at once, in this type. */
int64_t hp_batch_capacity(const hp_device *device, const hp_view *a, hp_dtype dtype);

/* The work to do on one batch. `first` is the number of the batch's first matrix. */
typedef hp_status (*hp_batch_task)(void *context, const hp_view *a, const hp_right_sides *sides,
                                   int64_t first, hp_error *error);

/* Runs the task on pieces of a's stack, in C order. The sides have as many axes, a's stack
 * broadcasts to theirs, and they are cut along with a. */
hp_status hp_for_each_batch(const hp_view *a, const hp_right_sides *sides, int64_t capacity,
                            hp_batch_task task, void *context, hp_error *error);

/* The part of such a stack that goes with one matrix of a. */
hp_view hp_part_for_item(const hp_view *stack, const hp_view *a, int64_t item);

/* The workspace for the factors of a batch. The caller sets the first three fields and zeroes the
 * rest. Memory is taken when it is first needed. */
typedef struct {
    const hp_device *device;
    hp_dtype dtype;
    int64_t capacity;
    hp_buffer lu, pivots;
} hp_lu_workspace;

/* Gives views of the places for a batch's factors and pivots. The second also copies it there. */
hp_status hp_lu_workspace_open(hp_lu_workspace *room, const hp_view *a, hp_view *lu,
                               hp_view *pivots, hp_error *error);
hp_status hp_lu_workspace_load(hp_lu_workspace *room, const hp_view *a, hp_view *lu,
                               hp_view *pivots, hp_error *error);
/* Frees the workspace's memory. It can be used again afterwards. */
void hp_lu_workspace_free(hp_lu_workspace *room);

#endif
