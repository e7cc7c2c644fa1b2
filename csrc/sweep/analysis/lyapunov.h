/* What a kind of chart needs to build on the Lyapunov chart. */
#ifndef HP_SWEEP_LYAPUNOV_H
#define HP_SWEEP_LYAPUNOV_H

#include "sweep/analysis.h"

/* The results that such a kind may improve. It numbers its own from HP_LYAPUNOV_RESULTS on. */
enum {
    HP_RESULT_EXPONENTS = HP_OWN_RESULTS,
    HP_RESULT_REGIME = HP_OWN_RESULTS + 3,
    HP_RESULT_CYCLE_TIME = HP_OWN_RESULTS + 7,
    HP_LYAPUNOV_RESULTS
};

hp_analysis hp_plan_lyapunov(const hp_system *system, const hp_run *run, int count);

/* What was learnt of a point on the way to its results. It lies in the point's scratch and room. */
typedef struct {
    const hp_exponent *spectrum; /* with its windows, unless the orbit has failed or settled */
    const double *summary;       /* of kernels/study/summary.h */
    const double *root;          /* of an orbit at rest, and then its slack; or NULL */
    hp_linearisation at;         /* by which that was found */
    const double *eigenvalues; /* their real parts, if they have replaced the exponents; or NULL */
} hp_stored;

void hp_store_lyapunov(const hp_analysis *analysis, const hp_run *run, const hp_point *point,
                       hp_stored *stored);

#endif
