/* The Butcher tableau of the method, from the file HP_TABLEAU. That file defines:
 *
 *   hp_nodes[HP_STAGES]                    the time of each stage, as a share of the step
 *   hp_tableau[HP_STAGES + 2][HP_STAGES]   a row of weights for each stage, then the row of the
 *                                          solution, and then that of the error estimate
 *
 * For delays it may add a row, and define HP_BULGE_ROW: see kernels/history/stages.h.
 *
 * It writes each number as R(0.5), which gives it the kernel's precision. The first weights of the
 * last two rows must not be zero, unless the method has no error estimate. A Rosenbrock method has
 * other rows, which rosenbrock.h describes. */

#include "kernels/sweep/state.h"

#define HP_SOLUTION_ROW HP_STAGES
#define HP_ERROR_ROW (HP_STAGES + 1)

#define R HP_REAL
#include HP_TABLEAU
#undef R

#ifdef HP_MAY_BE_OFFLOADED
#pragma omp declare target(hp_nodes, hp_tableau)
#endif

/* Steps that end at switches may always end in the same place of a cycle, which would then seem to
 * have no extent. So a stage near the middle counts as a sample too. */
HP_FUNCTION void hp_keep_middle(hp_workspace *work, int stage, const lane *point) {
    if (HP_SWITCHES > 0 && stage > 0 && hp_nodes[stage] <= HP_REAL(0.5))
        hp_copy(work->middle, point);
}

/* This does not compile if the method's row in csrc/sweep/methods.c has another count of stages. */
typedef char hp_stages_are_right[sizeof hp_nodes == HP_STAGES * sizeof(real) ? 1 : -1];
