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

/* Stores a point's results. Returns its summary (kernels/study/summary.h), in its scratch. */
const double *hp_store_lyapunov(const hp_analysis *analysis, const hp_run *run,
                                const hp_point *point);

#endif
