/* Equilibria on the host, where the interpreter gives the equations. */
#ifndef HP_SWEEP_EQUILIBRIUM_H
#define HP_SWEEP_EQUILIBRIUM_H

#include "expr/system.h"
#include "sweep/dense.h"

static inline hp_role hp_model_role(const hp_model *model, int variable) {
    return hp_system_role(model->system, variable);
}

#include "kernels/study/equilibrium.h"

static inline size_t hp_linearisation_count(const hp_system *system) {
    return HP_LINEARISATION_ROOM((size_t)hp_system_describe(system).variables);
}

/* `room` has hp_linearisation_count() numbers. */
static inline hp_linearisation hp_linearisation_create(hp_model model, double t, double *room) {
    const hp_system_shape shape = hp_system_describe(model.system);
    return hp_linearisation_in(room, (size_t)shape.variables, model, hp_model_role_values(&model),
                               shape.is_map, t);
}

#endif
