/* A chart's programs on a device, with the memory that their kernels work in. */
#ifndef HP_SWEEP_KERNELS_H
#define HP_SWEEP_KERNELS_H

#include "sweep/workspace.h"

typedef struct {
    hp_device device;
    void *program;
    void *summaries, *saddles; /* the programs of kernels/study/, where they are used */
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

/* Tells the kernels which record each of their first items has. On a device that goes through
 * `exchange`, since Oclgrind loses track of a buffer that both the host and kernels write. */
static inline hp_status hp_sweep_send_order(const hp_sweep_kernels *self, int64_t items,
                                            hp_error *error) {
    const hp_sweep_workspace *workspace = &self->workspace;
    if (hp_device_is_host(&self->device))
        return HP_OK;
    hp_sweep_arguments arguments = {0};
    hp_sweep_workspace_describe(workspace, &arguments);
    HP_TRY(hp_device_upload(&self->device, workspace->exchange.buffer, workspace->order,
                            items * sizeof *workspace->order, error));
    return hp_sweep_launch(self, "hp_reorder", items, &arguments, workspace->exchange.buffer,
                           error);
}

#endif
