/* kernels/step/rosenbrock.h has the formula. */
#include "sweep/pilot/steps.h"

#include <math.h>

typedef double real;
#define R(number) number
#include "kernels/step/rodas5p.h"
enum { STAGES = sizeof hp_nodes / sizeof *hp_nodes, D_ROW = 2 * STAGES };
/* The orbit's stages hold the first slope, the slope's rate in time, and then the method's own. */
enum { DRIFT = 1, FIRST_STAGE };
_Static_assert(FIRST_STAGE + STAGES <= HP_MOST_PILOT_STAGES, "the orbit has room for the stages");

static double *vector_of(const hp_trajectory *orbit, int place) {
    return orbit->stages + (size_t)place * orbit->n;
}

static double earlier_sum(const hp_trajectory *orbit, int row, int stage, size_t i) {
    double sum = 0;
    for (int s = 0; s < stage; s++)
        sum += hp_tableau[row][s] * vector_of(orbit, FIRST_STAGE + s)[i];
    return sum;
}

/* The inverse is that of J - I / (h gamma), in the units of the start. */
static bool invert(const hp_trajectory *orbit, double h) {
    const hp_dense *matrix = &orbit->at->jacobian;
    const double *units = orbit->at->units;
    hp_model_jacobian(&orbit->at->model, hp_trajectory_clock(orbit, 0), orbit->x, matrix->entries);
    for (size_t entry = 0; entry < orbit->n * orbit->n; entry++) {
        const double slope =
            matrix->entries[entry] * units[entry % orbit->n] / units[entry / orbit->n];
        matrix->entries[entry] = isfinite(slope) ? slope : 0;
    }
    hp_dense_shift(matrix, -1 / (h * hp_tableau[D_ROW][0]));
    return hp_dense_invert(matrix);
}

static void solve(const hp_trajectory *orbit, const double *side, double *stage) {
    const double *units = orbit->at->units, *row = orbit->at->jacobian.inverse;
    for (size_t i = 0; i < orbit->n; i++, row += orbit->n) {
        stage[i] = 0;
        for (size_t j = 0; j < orbit->n; j++)
            stage[i] -= row[j] * side[j] * (units[i] / units[j]);
    }
}

/* A difference will do for the rate in time. */
static void find_slope_and_drift(const hp_trajectory *orbit, double h, hp_branch_log *branches) {
    const double delay = 1e-4 * h;
    double *slope = vector_of(orbit, 0), *drift = vector_of(orbit, DRIFT);
    hp_trajectory_slope(orbit, 0, orbit->x, slope, branches);
    hp_trajectory_slope(orbit, delay, orbit->x, drift, branches);
    for (size_t i = 0; i < orbit->n; i++)
        drift[i] = (drift[i] - slope[i]) / delay;
}

static bool take(const hp_trajectory *orbit, double h, double *x, double *errors) {
    hp_branch_log branches = {0};
    const double *drift = vector_of(orbit, DRIFT),
                 *last = vector_of(orbit, FIRST_STAGE + STAGES - 1);
    double *side = errors;
    find_slope_and_drift(orbit, h, &branches);
    const bool is_regular = invert(orbit, h);
    for (int s = 0; s < STAGES; s++) {
        for (size_t i = 0; i < orbit->n; i++)
            x[i] = orbit->x[i] + earlier_sum(orbit, s, s, i);
        hp_trajectory_slope(orbit, hp_nodes[s] * h, x, side, &branches);
        for (size_t i = 0; i < orbit->n; i++)
            side[i] +=
                earlier_sum(orbit, STAGES + s, s, i) / h + h * hp_tableau[D_ROW][s] * drift[i];
        solve(orbit, side, vector_of(orbit, FIRST_STAGE + s));
    }
    for (size_t i = 0; i < orbit->n; i++) {
        x[i] += last[i];
        errors[i] = is_regular ? last[i] : INFINITY;
    }
    return branches.have_changed;
}

static int64_t operations(const hp_system *system) {
    const int64_t n = hp_system_describe(system).variables;
    return (STAGES + 2) * hp_system_side_steps(system) + n * hp_system_column_steps(system) +
           n * n * (n + STAGES);
}

const hp_pilot_steps hp_stiff_pilot_steps = {take, operations, 5, 1e-4, 0.25};
