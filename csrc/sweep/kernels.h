/* A chart's program on a device, with the memory that its kernels work in. */
#ifndef HP_SWEEP_KERNELS_H
#define HP_SWEEP_KERNELS_H

#include "sweep/workspace.h"

typedef struct {
    hp_device device;
    void *program;
    hp_sweep_workspace workspace;
} hp_sweep_kernels;

/* Launches a kernel of kernels/sweep/entry.c. `exchange` takes its inputs or its outputs. */
static inline hp_status hp_sweep_launch(const hp_sweep_kernels *self, const char *kernel,
                                        int64_t items, const hp_sweep_arguments *arguments,
                                        hp_buffer exchange, hp_error *error) {
    const hp_sweep_workspace *workspace = &self->workspace;
    const hp_launch launch = {
        .kernel = kernel,
        .items = items,
        .buffers = {workspace->records, exchange, workspace->stores.buffer, workspace->tapes},
        .arguments = arguments,
        .arguments_size = sizeof *arguments};
    return hp_device_launch(&self->device, self->program, &launch, error);
}

/* Tells the kernels which record each of their first items has. */
static inline hp_status hp_sweep_send_order(const hp_sweep_kernels *self, int64_t items,
                                            hp_error *error) {
    return hp_mirror_upload(&self->device, &self->workspace.order, items * sizeof(int32_t), error);
}

#endif
