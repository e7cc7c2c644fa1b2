/* What a sweep computes, and the passage of its points to and from the kernel's layout. */
#ifndef HP_SWEEP_TASK_H
#define HP_SWEEP_TASK_H

#include "base/integer.h"
#include "expr/code.h"
#include "sweep/analysis.h"

/* Whatever this points to must outlive the job. */
typedef struct {
    const hp_system *system;
    hp_run run;
    hp_analysis analysis;
    int64_t points;
    /* Float64 host views of the grid's shape: one for each parameter, then one for each variable's
     * start. A start whose handle is NULL comes from the system's text. */
    const hp_view *inputs;
    int8_t *status;
    void *final;
} hp_task;

/* The consecutive points that are in flight together, `width` to a work item. */
typedef struct {
    int64_t first, points;
    int width;
} hp_wave;

static inline int64_t hp_wave_items(const hp_wave *wave) {
    return hp_divide_up(wave->points, wave->width);
}

int hp_task_input_fields(const hp_task *task, const hp_code *code);
int hp_task_output_fields(const hp_task *task);

/* Fills the kernel's inputs. Spare lanes repeat the last point. */
hp_status hp_task_pack(const hp_task *task, const hp_code *code, const hp_schedule *schedule,
                       const hp_wave *wave, void *inputs, hp_error *error);

/* Moves the kernel's outputs into the result arrays. */
hp_status hp_task_unpack(const hp_task *task, const hp_schedule *schedule, const hp_wave *wave,
                         const void *outputs, hp_error *error);

#endif
