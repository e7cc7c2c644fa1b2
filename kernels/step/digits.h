/* Gives a map the digits that its start would have had beyond the last bit.
 *
 * A map such as mod(2*x, 1) makes no rounding error. It shifts the bits of its start out, and after
 * 53 iterations rests at 0, which almost no true orbit does. Where a trial shows such a loss, each
 * iteration is moved by a random amount of the size of a rounding error. A start with few digits,
 * such as 0.25, is taken to be meant exactly. */

#include "kernels/sweep/equations.h"

#if HP_FOLDS

enum { HP_TRIAL_ITERATIONS = 2 * HP_MANTISSA_BITS / 3, HP_LOST_BITS = HP_MANTISSA_BITS / 3 };

HP_FUNCTION void hp_digits_start(hp_orbit *orbit) {
    hp_vector x, image;
    hp_copy(x, orbit->x);
    for (int iteration = 0; iteration < HP_TRIAL_ITERATIONS; iteration++) {
        hp_rhs_at(orbit, hp_sum_of(hp_splat((real)iteration)), x, image);
        hp_copy(x, image);
        hp_wrap(orbit, x);
    }
    mask loses = hp_all_if(0);
    for (int i = 0; i < HP_VARIABLES; i++) {
        const mask has_lost =
            hp_and_not(hp_ends_in_zeros(x[i], HP_LOST_BITS), hp_is_round(orbit->x[i]));
        loses =
            hp_or(loses, hp_and(has_lost, hp_and(hp_is_finite(x[i]), hp_ne(x[i], orbit->x[i]))));
    }
    orbit->digits.chosen = loses;
    orbit->digits.random = HP_ONE;
}

/* The next number in [1, 2), from a linear congruential generator on the mantissa. */
HP_FUNCTION lane hp_next_random(lane random) {
    const hp_word mantissa = ((hp_word)1 << HP_MANTISSA_BITS) - 1;
    const hp_bits bits = hp_to_bits(random) * (hp_word)0xdeece66dU + (hp_word)0x3779b9U;
    return hp_from_bits((bits & mantissa) | hp_to_bits(HP_ONE));
}

HP_FUNCTION int hp_digits_are_refilled(const hp_orbit *orbit) {
    return orbit->refills_digits;
}

/* The state moves towards the one before it, at t. So it stays in the map's domain, and a fixed
 * point stays exact. */
HP_FUNCTION void hp_digits_refill(hp_orbit *orbit, hp_sum t, const lane *before) {
    hp_vector magnitudes;
    hp_magnitudes_at(orbit, t, before, magnitudes);
    HP_EACH_VARIABLE (i) {
        orbit->digits.random = hp_next_random(orbit->digits.random);
        const lane share = hp_splat(2) * HP_EPSILON * (orbit->digits.random - HP_ONE);
        const lane most = share * hp_finite_or_zero(magnitudes[i]);
        const lane nudge = hp_fast_max(hp_fast_min(before[i] - orbit->x[i], most), -most);
        hp_set_where(orbit->digits.chosen, &orbit->x[i], orbit->x[i] + nudge);
    }
}

#else

#define hp_digits_start(orbit) ((void)0)
#define hp_digits_are_refilled(orbit) 0
#define hp_digits_refill(orbit, t, before) ((void)0)

#endif
