/* The host's half of kernels/tangent/spectrum.h. It adds to kernels/study/verdict.h what takes the
 * interpreter: the test of the forcing, and the proof of a rest. */
#ifndef HP_SWEEP_SPECTRUM_H
#define HP_SWEEP_SPECTRUM_H

#include "sweep/analysis.h"

/* Sets the plan of an analysis that has its vectors. It may find more than `count` exponents. */
void hp_plan_spectrum(hp_analysis *analysis, const hp_system *system, const hp_run *run, int count);

static inline int hp_spectrum_field_count(const hp_spectrum_plan *plan) {
    return hp_first_growth_field(plan) + HP_GROWTH_FIELDS(hp_exponents_found(plan));
}

/* For a point whose status is OK. It leaves the sorted hp_exponent in the point's scratch. */
hp_verdict hp_judge_spectrum(const hp_spectrum_plan *plan, const hp_run *run, const hp_point *point,
                             const double *fields);

#endif
