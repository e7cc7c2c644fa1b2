/* One system in the units that scaling.h chooses. The host holds it, and refines its solution with
 * factors that may lie on any device. */
#ifndef HP_LINALG_UNITS_SYSTEM_H
#define HP_LINALG_UNITS_SYSTEM_H

#include "linalg/basis.h"
#include "linalg/units/scaling.h"

typedef struct {
    hp_device host;
    hp_view a, b, x;
    hp_view residuals, terms; /* b - a x, and |a| |x| + |b|, which is real */
    /* The exponents that scale a's rows and columns, and those of b's columns. */
    int32_t *rows, *columns, *sides;
    bool fits; /* whether x meets every equation, as in kernels/linalg/misfit.h */
} hp_scaled_system;

/* Copies a matrix and its right sides from a device, unscaled. The right sides may be a stack, and
 * go side by side. The system must be freed, after a failure too. */
hp_status hp_system_fetch(const hp_device *device, const hp_view *a, const hp_view *b,
                          hp_dtype dtype, hp_scaled_system *system, hp_error *error);
hp_status hp_system_scale(hp_scaled_system *system, hp_scaling_kind kind, hp_error *error);
void hp_scaled_system_free(hp_scaled_system *system);

/* The second half of hp_system_scale, for a caller that has set `rows` and `columns`. */
hp_status hp_system_apply_scaling(hp_scaled_system *system, hp_error *error);

/* Whether the scaling is so even that the given units would have served as well. */
bool hp_scaling_is_even(const hp_scaled_system *system);

/* Finds and refines the solution whose other unknowns are 0, with its residuals and terms. */
hp_status hp_system_solve(hp_scaled_system *system, const hp_basis *basis, hp_error *error);

/* Estimates what the rounding of the terms would leave in each row, after the basis has eliminated
 * and solved. The result is in epsilons, and replaces the terms. */
hp_status hp_system_spread_rounding(const hp_scaled_system *system, const hp_basis *basis,
                                    hp_error *error);

/* Turns x back into the given units, and copies it to a view of the shape that b had. */
hp_status hp_system_deliver(const hp_device *device, const hp_scaled_system *system,
                            const hp_view *x, hp_error *error);

#endif
