/* The moduli of a cycle's Floquet multipliers, from what two laps of it do to an orthonormal frame.
 *
 * A vector that comes back to its own direction has a real multiplier, which is its growth. One
 * that does not lies in a plane with a complex pair, or with two real ones of similar size. Its
 * three images then obey v2 = s v1 - p v0, in which s and p are the sum and the product of the
 * pair. What is left over of that equation shows whether the frame has converged. */

#include "kernels/sweep/system.h"

/* Without tangent vectors, one direction is followed all the same. */
#define HP_LAP_VECTORS HP_ROOM_FOR(HP_VECTORS)
#define HP_LAP_GROWTHS (HP_LAP_VECTORS + HP_TRACE)

#define HP_UNKNOWN (HP_ZERO * HP_INFINITE)

/* A frame has unit vectors in the plain inner product. A growth is the logarithm of one lap's. */
typedef struct {
    hp_vector frames[3][HP_LAP_VECTORS]; /* the oldest first */
    lane growths[2][HP_LAP_GROWTHS];
} hp_laps_seen;

HP_FUNCTION void hp_laps_seen_start(hp_laps_seen *seen) {
    HP_NO_UNROLL
    for (int k = 0; k < HP_LAP_VECTORS; k++)
        HP_EACH_VARIABLE (i)
            seen->frames[0][k][i] = seen->frames[1][k][i] = seen->frames[2][k][i] = HP_ZERO;
    for (int k = 0; k < HP_LAP_GROWTHS; k++)
        seen->growths[0][k] = seen->growths[1][k] = HP_ZERO;
}

HP_OUT_OF_LINE void hp_see_lap(hp_laps_seen *seen, mask chosen, hp_vector *frame,
                               const lane *growths) {
    HP_NO_UNROLL
    for (int k = 0; k < HP_LAP_VECTORS; k++) {
        hp_copy_where(chosen, seen->frames[0][k], seen->frames[1][k]);
        hp_copy_where(chosen, seen->frames[1][k], seen->frames[2][k]);
        hp_copy_where(chosen, seen->frames[2][k], frame[k]);
    }
    HP_NO_UNROLL
    for (int k = 0; k < HP_LAP_GROWTHS; k++) {
        hp_set_where(chosen, &seen->growths[0][k], seen->growths[1][k]);
        hp_set_where(chosen, &seen->growths[1][k], growths[k]);
    }
}

/* The logarithm of the larger multiplier in vector k's plane, and how well its images fit. */
typedef struct {
    lane growth;
    mask is_pair, fits;
} hp_root;

/* `slack` is the angle by which a vector may miss. `area` is the plane's growth, or NaN. Without
 * it, the product of a pair comes from the angles, which must then be large beside their errors. */
HP_OUT_OF_LINE hp_root hp_leading_root(const hp_laps_seen *seen, int k, lane slack, lane area) {
    const lane *const first = seen->frames[0][k], *const middle = seen->frames[1][k],
                      *const last = seen->frames[2][k];
    const lane before = hp_dot(first, middle), after = hp_dot(last, middle);
    hp_vector back, forth; /* the parts across the middle one */
    HP_EACH_VARIABLE (i) {
        back[i] = first[i] - before * middle[i];
        forth[i] = last[i] - after * middle[i];
    }
    const lane earlier = seen->growths[0][k], later = seen->growths[1][k],
               turn = hp_dot(forth, forth);
    const mask has_area = hp_eq(area, area), is_pair = hp_lt(slack * slack, turn);
    const mask is_sharp = hp_or(has_area, hp_not(hp_and(is_pair, hp_lt(turn, slack))));
    lane ratio = -hp_dot(forth, back) / hp_dot(back, back);
    hp_set_where(has_area, &ratio, hp_sign(ratio) * hp_exp(area - earlier - later));
    hp_set_where(hp_not(is_pair), &ratio, HP_ZERO);
    HP_EACH_VARIABLE (i)
        forth[i] += ratio * back[i];
    /* The roots are in units of the last lap's growth. */
    const lane half_sum = HP_LITERAL(0.5) * hp_abs(after + ratio * before);
    const lane product = ratio * hp_exp(earlier - later), spread = half_sum * half_sum - product;
    const mask is_complex = hp_lt(spread, HP_ZERO);
    const lane modulus =
        hp_sqrt(hp_select(is_complex, product, spread)) + hp_select(is_complex, HP_ZERO, half_sum);
    const hp_root root = {later + hp_select(is_pair, hp_log(modulus), HP_ZERO), is_pair,
                          hp_and(is_sharp, hp_le(hp_dot(forth, forth), slack * slack))};
    return root;
}

/* A vector nears its direction slowly if the next multiplier is close to its own. Returns the share
 * of its growth's error that a lap then takes off, roughly. A neutral one needs no digits. */
HP_FUNCTION lane hp_pace_of(lane growth, lane area) {
    const lane gap = hp_abs(growth + growth - area);
    const mask is_slow = hp_and(hp_lt(gap, HP_ONE), hp_lt(growth, -HP_LITERAL(1e-3)));
    return hp_select(is_slow, hp_fast_max(gap, HP_LITERAL(0.03)), HP_ONE);
}

/* Sets the logarithms of all multipliers that the frame and the volume show. Returns the orbits in
 * which both laps agree on them. */
HP_OUT_OF_LINE mask hp_find_multipliers(const hp_laps_seen *seen, lane slack, lane *logs) {
    mask agree = hp_all_if(1), is_second = hp_all_if(0);
    lane found = HP_ZERO, earlier = HP_ZERO,
         later = HP_ZERO; /* of the volume that all so far span */
    HP_NO_UNROLL
    for (int k = 0; k < HP_LAP_GROWTHS; k++) {
        const int is_vector = k < HP_LAP_VECTORS;
        const lane *const growths = seen->growths[1];
        const lane area = k + 1 < HP_LAP_VECTORS ? growths[k] + growths[k + 1]
                          : HP_TRACE             ? growths[HP_LAP_GROWTHS - 1] - later
                                                 : HP_UNKNOWN;
        const hp_root root = hp_leading_root(seen, is_vector ? k : 0, slack, area);
        const mask has_own = hp_and_not(hp_all_if(is_vector), is_second);
        earlier = seen->growths[0][k] + (is_vector ? earlier : HP_ZERO);
        later = seen->growths[1][k] + (is_vector ? later : HP_ZERO);
        /* After a collapse, all are minus infinity. */
        logs[k] =
            hp_select(hp_is_finite(later), hp_select(has_own, root.growth, later - found), later);
        found += logs[k];
        is_second = hp_and(has_own, root.is_pair);
        const lane pace = hp_select(has_own, hp_pace_of(growths[k], area), HP_ONE);
        const mask repeats =
            hp_or(hp_eq(earlier, later),
                  hp_le(hp_abs(earlier - later), slack * pace * (HP_ONE + hp_abs(later))));
        agree =
            hp_and(hp_and_not(agree, hp_and_not(has_own, root.fits)), hp_or(is_second, repeats));
    }
    return agree;
}

/* Whether the direction that has been followed shrinks for good. That needs no exact multiplier.
 * `total` is its growth in all laps. */
HP_FUNCTION mask hp_direction_shrinks(const hp_laps_seen *seen, lane total, lane margin) {
    const hp_root root = hp_leading_root(seen, 0, HP_LITERAL(0.3) * margin, HP_UNKNOWN);
    const mask vanishes = hp_and(hp_lt(total, hp_splat(-5)), hp_lt(seen->growths[1][0], -HP_ONE));
    return hp_or(vanishes, hp_and(root.fits, hp_lt(root.growth, -margin)));
}
