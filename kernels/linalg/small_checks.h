/* The checks of a small system, and the cures that need no new factors. Columns are contiguous. The
 * includer supplies HP_REAL_EPSILON, and HP_ANY, which tells whether a mask is set for any of its
 * matrices. */
#ifndef HP_KERNELS_LINALG_SMALL_CHECKS_H
#define HP_KERNELS_LINALG_SMALL_CHECKS_H

#include "kernels/linalg/misfit.h"
#include "kernels/linalg/small.h"

/* NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result): indices are under 256 */

/* Counts the equations that x does not meet, and gives their residuals. */
HP_FUNCTION real hp_small_misfits(const element *a, int n, const element *b, const element *x,
                                  element *residuals) {
    real misfits = HP_REAL(0), x_size = HP_REAL(0);
    HP_SMALL_UNROLL
    for (int j = 0; j < n; j++)
        x_size += hp_size(x[j]);
    HP_SMALL_UNROLL
    for (int i = 0; i < n; i++) {
        hp_equation sums = hp_equation_of(b[i]);
        HP_SMALL_UNROLL
        for (int j = 0; j < n; j++)
            sums = hp_add_term(sums, a[i * n + j], x[j]);
        residuals[i] = sums.residual;
        misfits += hp_misfit(sums, b[i], x_size, n);
    }
    return misfits;
}

/* Refines x while it does not meet its equations, and returns how many it still misses. */
HP_FUNCTION real hp_small_refine(const element *a, const element *lu, int n, const real *pivots,
                                 const element *b, element *x, element *room) {
    for (int step = 0;; step++) {
        const real misfits = hp_small_misfits(a, n, b, x, room);
        if (step == HP_REFINEMENTS || !HP_ANY(misfits > 0))
            return misfits;
        hp_small_solve(lu, n, pivots, HP_REAL(HP_GOOD_PIVOTS), room, 1);
        HP_SMALL_UNROLL
        for (int i = 0; i < n; i++)
            x[i] = hp_either(misfits > 0, hp_plus(x[i], room[i]), x[i]);
    }
}

/* Counts the unknowns that rounding may have left with no digit. Their errors are at most
 * eps |(L U)^-1| |L| |U| |x|, in any units. `sizes` is room for two columns. */
HP_FUNCTION real hp_small_unsure(const element *lu, int n, const element *x, element *room,
                                 real *sizes) {
    real *const errors = sizes + n, unsure = HP_REAL(0), x_size = HP_REAL(0);
    HP_SMALL_UNROLL
    for (int i = 0; i < n; i++) {
        sizes[i] = errors[i] = HP_REAL(0);
        HP_SMALL_UNROLL
        for (int j = i; j < n; j++)
            sizes[i] += hp_size(lu[i * n + j]) * hp_size(x[j]);
    }
    HP_SMALL_UNROLL
    for (int c = 0; c < n; c++) {
        real size = sizes[c];
        HP_SMALL_UNROLL
        for (int i = 0; i < n; i++) {
            size += i < c ? hp_size(lu[c * n + i]) * sizes[i] : HP_REAL(0);
            room[i] = hp_from_real(i == c ? HP_REAL(1) : HP_REAL(0));
        }
        hp_small_substitute(lu, n, room, 1, c);
        HP_SMALL_UNROLL
        for (int i = 0; i < n; i++)
            errors[i] += hp_size(room[i]) * size;
    }
    HP_SMALL_UNROLL
    for (int i = 0; i < n; i++) {
        const real error = HP_REAL(16) * HP_REAL_EPSILON * errors[i];
        unsure += HP_CHOOSE(error <= hp_size(x[i]), HP_REAL(0), HP_REAL(1));
        x_size += hp_size(x[i]);
    }
    return HP_CHOOSE(x_size > 0, unsure, HP_REAL(1)); /* a solution of 0 shows nothing */
}

/* A poor condition counts only if some unknown is unsure, since it may be due to the units. */
HP_FUNCTION real hp_small_cured(real rcond, real unsure) {
    return HP_CHOOSE((rcond < HP_REAL_EPSILON) & (unsure == 0), HP_REAL_EPSILON, rcond);
}

/* NOLINTEND(bugprone-implicit-widening-of-multiplication-result) */

#endif
