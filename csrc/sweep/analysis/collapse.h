/* Tells which of a map's exponents are minus infinity. */
#ifndef HP_SWEEP_COLLAPSE_H
#define HP_SWEEP_COLLAPSE_H

#include "sweep/analysis.h"

/* Revises the exponents that a point has stored in this result, where a Jacobian may be singular.
 * Returns how many come before the first that has changed, or is NaN. `cycle` is the period of a
 * settled orbit, or else negative. */
int64_t hp_check_collapses(const hp_spectrum_plan *plan, const hp_result *exponents,
                           const hp_point *point, double cycle);

/* Whether a first exponent that has been revised leaves the orbit's stability in doubt. */
bool hp_has_lasting_survivor(const hp_result *exponents, const hp_point *point);

#endif
