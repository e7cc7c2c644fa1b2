/* Tells a map's singular Jacobian from one that has only underflowed. */
#ifndef HP_SWEEP_COLLAPSE_H
#define HP_SWEEP_COLLAPSE_H

#include "sweep/analysis.h"

/* Of the exponents that a point has stored in this result, makes NaN those that are minus infinity
 * without proof. Returns how many come before them. `cycle` is the period of a settled orbit, or
 * else negative. */
int64_t hp_check_collapses(const hp_spectrum_plan *plan, const hp_result *exponents,
                           const hp_point *point, double cycle);

#endif
