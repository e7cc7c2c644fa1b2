/* The host's half of kernels/tangent/spectrum.h: from its fields to exponents and a regime. */
#ifndef HP_SWEEP_SPECTRUM_H
#define HP_SWEEP_SPECTRUM_H

#include "chart/regime.h"
#include "sweep/analysis.h"

/* Where a point's results go. The errors may be NULL. */
typedef struct {
    const hp_result *exponents, *errors;
    const hp_result *undamped; /* whether kernels/tangent/damping.h has tightened its tolerance */
} hp_spectrum_results;

static inline int hp_spectrum_field_count(const hp_analysis *analysis) {
    const int exponents = analysis->vectors + analysis->integrates_trace;
    return HP_SPECTRUM_HEAD + HP_TREND_EXTENTS + analysis->variables + exponents * HP_BATCHES +
           (exponents + 1) * HP_WINDOWS;
}

/* Returns the verdict, which is UNDEFINED unless the point's status is OK. It leaves the sorted
 * hp_exponent of such a point in its scratch. The kernel may have found more than are wanted. */
hp_verdict hp_store_spectrum(const hp_analysis *analysis, const hp_run *run,
                             const hp_schedule *schedule, const hp_point *point,
                             const double *fields, hp_spectrum_results results);

#endif
