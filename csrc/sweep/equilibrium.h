/* Equilibria on the host, where the interpreter gives the equations. */
#ifndef HP_SWEEP_EQUILIBRIUM_H
#define HP_SWEEP_EQUILIBRIUM_H

#include <string.h>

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

/* The equations may have a root that an orbit from x never reaches, because a reset fires on the
 * way. */
static inline bool hp_lies_past_reset(const hp_model *model, double t, const double *root,
                                      const double *x) {
    bool at_root[HP_MAX_RESETS], at_x[HP_MAX_RESETS];
    const size_t resets = (size_t)hp_system_describe(model->system).resets;
    if (resets == 0)
        return false;
    hp_model_conditions(model, t, root, at_root);
    hp_model_conditions(model, t, x, at_x);
    return memcmp(at_root, at_x, resets * sizeof *at_root) != 0;
}

/* Whether some variable moves at a constant rate, so that no state is at rest. */
static inline bool hp_has_running_clock(const hp_model *model) {
    const int n = hp_system_describe(model->system).variables;
    for (int i = 0; i < n; i++)
        if (hp_model_role(model, i) == HP_ROLE_CLOCK)
            return hp_largest_entry(hp_model_role_values(model).rates, (size_t)n) != 0;
    return false;
}

#endif
