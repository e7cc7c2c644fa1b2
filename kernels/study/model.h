/* The generated equations, in the words that equilibrium.h has from the host's interpreter. */

#include "kernels/sweep/system.h"

typedef struct {
    const double *constants;
} hp_model;

typedef struct {
    const double *turns;
} hp_role_values;

#define hp_model_role(model, i) hp_role(i)

HP_OUT_OF_LINE void hp_model_sides(const hp_model *model, double t, const double *x, double *f) {
    double linear[HP_LINEAR];
    hp_rhs(model->constants, hp_sum_of(t), x, f, linear);
}

/* By rows. */
HP_OUT_OF_LINE void hp_model_jacobian(const hp_model *model, double t, const double *x,
                                      double *entries) {
    double linear[HP_LINEAR];
    hp_vector axis, column;
    hp_rhs(model->constants, hp_sum_of(t), x, column, linear);
    HP_NO_UNROLL
    for (int j = 0; j < HP_VARIABLES; j++) {
        HP_EACH_VARIABLE (i)
            axis[i] = i == j;
        hp_tangent(model->constants, linear, axis, column);
        HP_EACH_VARIABLE (i)
            entries[i * HP_VARIABLES + j] = column[i];
    }
}

HP_OUT_OF_LINE void hp_model_magnitudes(const hp_model *model, double t, const double *x,
                                        double *magnitudes) {
    hp_magnitudes(model->constants, hp_sum_of(t), x, magnitudes);
}
