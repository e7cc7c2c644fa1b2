/* The check that the solutions of a batch meet their equations. */
#ifndef HP_LINALG_RESIDUALS_H
#define HP_LINALG_RESIDUALS_H

#include "linalg/checks.h"

/* Makes a new stack on the device with a matrix for each of x's, whose norm is 0 if that solution
 * fits. Of many right sides it takes a few. The caller releases the buffer, after a failure too. */
hp_status hp_mark_misfits(const hp_device *device, const hp_view *a, const hp_right_sides *sides,
                          hp_view *marks, hp_error *error);

/* Sets, for each matrix of a, whether any of its solutions misses. */
hp_status hp_find_misfits(const hp_device *device, const hp_view *a, const hp_right_sides *sides,
                          bool *misfits, hp_error *error);

/* Refines the solutions of one matrix with its factors a few times, and says if they still miss. */
hp_status hp_refine_misfit(const hp_device *device, const hp_view *a, const hp_view *lu,
                           const hp_view *pivots, const hp_right_sides *sides, bool *misfits,
                           hp_error *error);

#endif
