#include "sweep/pilot/steps.h"

typedef double real;
#define R(number) number
#include "kernels/step/verner7.h"
enum { STAGES = sizeof hp_nodes / sizeof *hp_nodes, ERROR_ROW = STAGES + 1 };
_Static_assert((int)STAGES <= (int)HP_MOST_PILOT_STAGES, "the orbit has room for the stages");

/* One row of the tableau times the stages, for variable i. */
static double weighted_sum(const hp_trajectory *orbit, int row, size_t i) {
    double sum = 0;
    for (int s = 0; s < STAGES && s < row; s++)
        sum += hp_tableau[row][s] * orbit->stages[(size_t)s * orbit->n + i];
    return sum;
}

static bool take(const hp_trajectory *orbit, double h, double *x, double *errors) {
    hp_branch_log branches = {0};
    for (int row = 0; row <= STAGES; row++) {
        for (size_t i = 0; i < orbit->n; i++)
            x[i] = orbit->x[i] + h * weighted_sum(orbit, row, i);
        if (row < STAGES)
            hp_trajectory_slope(orbit, hp_nodes[row] * h, x, orbit->stages + (size_t)row * orbit->n,
                                &branches);
    }
    for (size_t i = 0; i < orbit->n; i++)
        errors[i] = h * weighted_sum(orbit, ERROR_ROW, i);
    return branches.have_changed;
}

static int64_t operations(const hp_system *system) {
    return STAGES * hp_system_side_steps(system);
}

const hp_pilot_steps hp_explicit_pilot_steps = {take, operations, 7, 1e-7, 2};
