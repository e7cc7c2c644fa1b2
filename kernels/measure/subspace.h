/* Finds the tangent vector that tells whether an invariant subspace attracts.
 *
 * Rounding takes an orbit off any subspace that repels, but for those in which the arithmetic is
 * exact: some variables are equal or opposite, as in synchrony, or stay at 0 or at their start.
 * Gram-Schmidt puts the vectors in the order of their exponents, so the first one that points out
 * of the subspace has the largest exponent across it. */

#include "kernels/sweep/roles.h"

#if HP_COORDINATES > 0

/* Of a unit vector. One that lies in the subspace has long lost what it had across. */
#define HP_PART_ACROSS HP_LITERAL(1e-3)

/* The chosen orbits have x[i] = sign * x[j], where the sign may be 0. Lowers `first` to the first
 * vector that does not. */
HP_OUT_OF_LINE void hp_find_vector_across(const hp_orbit *orbit, mask chosen, int i, int j,
                                          lane sign, lane *first) {
    const lane most = HP_PART_ACROSS * hp_fast_max(hp_abs(sign) * orbit->units[j], orbit->units[i]);
    lane found = hp_splat(HP_VECTORS);
    HP_NO_UNROLL
    for (int k = HP_VECTORS - 1; k >= 0; k--) {
        const lane across = orbit->frame[k][i] - sign * orbit->frame[k][j];
        hp_set_where(hp_lt(most, hp_abs(across)), &found, hp_splat((real)k));
    }
    hp_set_where(chosen, first, hp_fast_min(found, *first));
}

/* The number of that vector. It is HP_VECTORS if all lie in the subspace, so that the next one
 * might be it, and more if the orbit is in no subspace. */
HP_OUT_OF_LINE lane hp_first_vector_across(const hp_orbit *orbit) {
    const lane *const x = orbit->x;
    lane first = hp_splat(HP_VECTORS + 1);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        if (!hp_must_return(i))
            continue;
        const mask stays = hp_or(hp_eq(x[i], HP_ZERO), hp_eq(x[i], orbit->input.start[i]));
        if (hp_any(stays))
            hp_find_vector_across(orbit, stays, i, i, HP_ZERO, &first);
        HP_NO_UNROLL
        for (int j = 0; j < i; j++) {
            const mask are_alike = hp_eq(hp_abs(x[i]), hp_abs(x[j]));
            if (hp_must_return(j) && hp_any(are_alike))
                hp_find_vector_across(orbit, are_alike, i, j, hp_sign(x[i]) * hp_sign(x[j]),
                                      &first);
        }
    }
    return first;
}

#endif
