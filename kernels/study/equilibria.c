/* The program of a chart of equilibria, for a small system on any device. */

/* GCC's vectors would load what was just stored number by number, which stalls a CPU. */
#if defined(HP_IS_ON_DEVICE) && !HP_IS_ON_DEVICE && defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-vectorize", "peel-loops")
#endif

#include "kernels/study/library.h"
#include "kernels/study/model.h"
#include "kernels/study/stability.h"

/* Buffer 0 has each point's constants and then its guess. Buffer 1 gets its report. The argument is
 * not used. */
HP_KERNEL(hp_find_equilibria, hp_long) {
    enum { INPUTS = HP_CONSTANTS + HP_VARIABLES, OUTPUTS = HP_REPORT_LENGTH(HP_VARIABLES) };
    HP_GLOBAL const double *const from = HP_BUFFER(const double, 0) + item * INPUTS;
    HP_GLOBAL double *const to = HP_BUFFER(double, 1) + item * OUTPUTS;
    double inputs[INPUTS], report[OUTPUTS], turns[HP_VARIABLES];
    double room[HP_LINEARISATION_ROOM(HP_VARIABLES)], vectors[HP_DESCENT_VECTORS * HP_VARIABLES];
    for (int k = 0; k < INPUTS; k++)
        inputs[k] = from[k];
    const hp_model model = {inputs};
    const hp_role_values roles = {turns};
    hp_model_turns(&model, turns);
    const hp_linearisation at = hp_linearisation_in(room, HP_VARIABLES, model, roles, HP_IS_MAP, 0);
    hp_report_equilibrium(&at, inputs + HP_CONSTANTS, vectors, report);
    for (int k = 0; k < OUTPUTS; k++)
        to[k] = report[k];
}
