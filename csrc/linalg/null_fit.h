/* How well a reading's null vectors solve the equations in the given units. Scaling may shrink a
 * part of such a vector under the rounding errors, and elimination then takes that part for 0. */
#ifndef HP_LINALG_NULL_FIT_H
#define HP_LINALG_NULL_FIT_H

#include "linalg/reading.h"

/* The largest residual, in roundings of its row's largest entry times the vector's. It is not
 * measured, and is 0, where the columns' scaling is too even to do harm. */
hp_status hp_misfit_of_nulls(const hp_reading *reading, double *misfit, hp_error *error);

#endif
