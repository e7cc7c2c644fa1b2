/* A chart of equilibria in progress. Its points take no steps, so they go in plain batches. A small
 * system's are solved by kernels/study/equilibria.c on the device, and a larger one's by the same
 * code in the host's interpreter. */
#ifndef HP_SWEEP_EQUILIBRIA_H
#define HP_SWEEP_EQUILIBRIA_H

#include "device/mirror.h"
#include "sweep/task.h"

typedef struct {
    const hp_task *task;
    const hp_code *code;
    const hp_device *device;
    void *program; /* NULL where the interpreter works */
    hp_mirror inputs, reports;
    int64_t done, batch; /* points */
} hp_equilibria;

/* The caller fills in the first three members, and frees it even after a failure. */
hp_status hp_equilibria_set_up(hp_equilibria *self, bool may_compile, bool *is_set_up,
                               hp_error *error);
void hp_equilibria_free(hp_equilibria *self);

/* Solves one batch, and sizes the next to take about this long. */
hp_status hp_equilibria_go_on(hp_equilibria *self, double seconds, hp_error *error);

#endif
