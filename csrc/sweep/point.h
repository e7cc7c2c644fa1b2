/* The input fields of one point: its constants, its start and its clock. */
#ifndef HP_SWEEP_POINT_H
#define HP_SWEEP_POINT_H

#include "sweep/task.h"

/* The equations at a point of the grid. Its parameters and the model's scratch lie in `room`. */
hp_model hp_point_model(const hp_task *task, int64_t point, double *room);
/* The room for that, a linearisation and two more vectors. */
size_t hp_point_study_count(const hp_task *task);

/* Whether its start may take Jacobians, as on a separatrix. */
static inline bool hp_point_needs_jacobians(const hp_task *task) {
    return (task->separatrix.guess && !task->leaves_saddles) || task->chain_length > 1;
}

size_t hp_point_scratch_count(const hp_task *task, const hp_code *code);

/* Fills in a point's constants, and after them the start that the system or the sweep gives.
 * Returns its equations, which lie in `scratch`. */
hp_model hp_point_inputs(const hp_task *task, const hp_code *code, int64_t point, double *constants,
                         double *scratch);

/* Completes `fields`, which come with the schedule's settings. A link of a chain needs the results
 * of the link before it. */
void hp_point_prepare(const hp_task *task, const hp_code *code, int64_t turn, double *fields,
                      double *scratch);

#endif
