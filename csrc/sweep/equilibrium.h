/* Equilibria on the host, where the interpreter gives the equations. */
#ifndef HP_SWEEP_EQUILIBRIUM_H
#define HP_SWEEP_EQUILIBRIUM_H

#include "expr/system.h"
#include "sweep/dense.h"

static inline hp_role hp_model_role(const hp_model *model, int variable) {
    return hp_system_role(model->system, variable);
}

#include "kernels/study/equilibrium.h"

/* A larger system's Jacobian would take longer to invert than its run takes. Its linearisation has
 * no room for matrices, and nothing may use them. */
enum { HP_MOST_DENSE_VARIABLES = 512 };

static inline size_t hp_linearisation_count(const hp_system *system) {
    const size_t n = (size_t)hp_system_describe(system).variables;
    return n > HP_MOST_DENSE_VARIABLES ? HP_LINEARISATION_VECTORS * n : HP_LINEARISATION_ROOM(n);
}

/* `room` has hp_linearisation_count() numbers. */
static inline hp_linearisation hp_linearisation_create(hp_model model, double t, double *room) {
    const hp_system_shape shape = hp_system_describe(model.system);
    return hp_linearisation_in(room, (size_t)shape.variables, model, hp_model_role_values(&model),
                               shape.is_map, t);
}

#endif
