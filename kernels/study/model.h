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

HP_OUT_OF_LINE void hp_model_tangent(const hp_model *model, double t, const double *x,
                                     const double *vector, double *image) {
    double linear[HP_LINEAR];
    hp_rhs(model->constants, hp_sum_of(t), x, image, linear);
    hp_tangent(model->constants, linear, vector, image);
}

HP_FUNCTION void hp_model_turns(const hp_model *model, double *turns) {
    for (int i = 0; i < HP_VARIABLES; i++)
        turns[i] = hp_period_slot(i) < 0 ? 0 : model->constants[hp_period_slot(i)];
}

HP_OUT_OF_LINE void hp_model_magnitudes(const hp_model *model, double t, const double *x,
                                        double *magnitudes) {
    hp_magnitudes(model->constants, hp_sum_of(t), x, magnitudes);
}
