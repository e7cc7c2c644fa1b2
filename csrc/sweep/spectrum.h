/* The host's half of kernels/spectrum.h: from its fields to exponents and a regime. */
#ifndef HP_SWEEP_SPECTRUM_H
#define HP_SWEEP_SPECTRUM_H

#include "chart/regime.h"
#include "sweep/analysis.h"

#define HP_SPECTRUM_FILES "trend.h", "smooth.h", "departure.h", "damping.h", "spectrum.h"

int hp_spectrum_fields(int variables, int exponents);

/* Where a point's results go. The errors may be NULL. */
typedef struct {
    void *exponents, *errors;
    bool *undamped; /* whether kernels/damping.h has tightened its tolerance */
} hp_spectrum_results;

/* Returns the verdict, which is UNDEFINED unless the point's status is OK. It leaves the sorted
 * hp_exponent of such a point in its scratch. */
hp_verdict hp_store_spectrum(const hp_analysis *analysis, const hp_run *run,
                             const hp_schedule *schedule, const hp_point *point,
                             const double *fields, hp_spectrum_results results);

#endif
