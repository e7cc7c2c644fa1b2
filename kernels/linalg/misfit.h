/* The test of a solution, one equation at a time: its residual must be no more than the rounding of
 * its own terms (Oettli and Prager, 1964). That does not depend on the units of rows or columns.
 *
 * The includer supplies HP_INFINITY, HP_REAL_EPSILON, and HP_REAL_TINY, the least normal number. */
#ifndef HP_KERNELS_LINALG_MISFIT_H
#define HP_KERNELS_LINALG_MISFIT_H

#include "kernels/linalg/arithmetic.h"
#include "kernels/linalg/findings.h"

#if HP_IS_FLOAT

/* The sums over one equation: b - a x, and the sizes of the terms a x and of the coefficients. */
typedef struct {
    element residual;
    real terms, coefficients;
} hp_equation;

HP_FUNCTION hp_equation hp_equation_of(element b) {
    const hp_equation sums = {b, HP_REAL(0), HP_REAL(0)};
    return sums;
}

HP_FUNCTION hp_equation hp_add_term(hp_equation sums, element a, element x) {
    const hp_equation more = {hp_less_product(sums.residual, a, x),
                              sums.terms + hp_size(a) * hp_size(x), sums.coefficients + hp_size(a)};
    return more;
}

/* Gives 1 if an equation in n unknowns is not met, and else 0. `x_size` is the sum of their sizes.
 * Where b is 0, all the terms may be rounding errors of unknowns that are truly 0. One step of
 * refinement takes those down to the square of the epsilon, and they are then allowed. */
HP_FUNCTION real hp_misfit(hp_equation sums, element b, real x_size, int n) {
    const int roundings = HP_ROUNDINGS_OF_EQUATION(n);
    const real epsilon = HP_REAL_EPSILON;
    const real zeros =
        HP_CHOOSE(hp_is_zero(b), HP_REAL(HP_NOISE_OF_ZEROS) * epsilon * epsilon, HP_REAL(0));
    const real allowed = HP_REAL(roundings) * epsilon * (sums.terms + hp_size(b)) +
                         sums.coefficients * (zeros * x_size + HP_REAL_TINY) + HP_REAL_TINY;
    const real size = hp_size(sums.residual);
    return HP_CHOOSE((size <= allowed) & (size < HP_INFINITY), HP_REAL(0), HP_REAL(1));
}

#endif
#endif
