/* The memory of a job's points in flight, which does not grow with the grid. */
#ifndef HP_SWEEP_WORKSPACE_H
#define HP_SWEEP_WORKSPACE_H

#include "device/mirror.h"
#include "sweep/task.h"

/* One work item: a lane of points. */
typedef struct {
    int width;
    int64_t record_bytes;
    int input_fields;
    int64_t stack_bytes; /* that the device has set aside, for all its threads together */
} hp_item_size;

typedef struct {
    int width;
    int64_t points; /* the most in flight */
    int32_t *order; /* the roster's; kernels find it after the records in their buffer */
    hp_buffer records, tapes;
    int64_t tape_item_stride, tape_stride;
    hp_mirror exchange; /* holds in turn a wave's inputs and its progress */
    hp_buffer starts;   /* those inputs, once the device has found the saddles */
    hp_mirror stores;
} hp_sweep_workspace;

/* Fails unless the device and the host have room for one such item. */
hp_status hp_sweep_workspace_check(const hp_task *task, const hp_device *device, hp_item_size item,
                                   hp_error *error);

/* Start from {0}, and free it after a failure too. */
hp_status hp_sweep_workspace_create(const hp_task *task, const hp_device *device, hp_item_size item,
                                    hp_sweep_workspace *workspace, hp_error *error);
/* Tells the kernels its layout. */
static inline void hp_sweep_workspace_describe(const hp_sweep_workspace *workspace,
                                               hp_sweep_arguments *arguments) {
    arguments->records = hp_divide_up(workspace->points, workspace->width);
    arguments->tape_stride = workspace->tape_stride;
    arguments->tape_item_stride = workspace->tape_item_stride;
}
void hp_sweep_workspace_free(const hp_device *device, hp_sweep_workspace *workspace);

#endif
