/* One iteration of a map in the interpreter, as a kernel takes it. */
#ifndef HP_SWEEP_ITERATION_H
#define HP_SWEEP_ITERATION_H

#include <math.h>

#include "expr/system.h"

/* Wraps the angles, and takes whole turns off the phases. `spare` is room for a vector. */
static inline void hp_iterate_map(const hp_model *model, const double *turns, double t, double *x,
                                  double *spare) {
    hp_model_sides(model, t, x, spare);
    for (int i = 0, n = hp_system_describe(model->system).variables; i < n; i++) {
        const hp_role role = hp_system_role(model->system, i);
        x[i] = role == HP_ROLE_ANGLE   ? spare[i] - turns[i] * floor(spare[i] / turns[i])
               : role == HP_ROLE_PHASE ? spare[i] - turns[i] * rint(spare[i] / turns[i])
                                       : spare[i];
    }
}

#endif
