/* The frame of an orbit with delays. A tangent vector is then its present value and its history,
 * and Gram-Schmidt takes all of that (Farmer, 1982). The norm adds the mean square over the longest
 * delay to that of the present. */

#include "kernels/tangent/frame.h"

#if HP_LAGS > 0 && HP_VECTORS > 0

/* Of its square: a vector that keeps less across those before it has been lost in rounding. */
#define HP_LEAST_LEFT (HP_EPSILON * hp_sqrt(HP_EPSILON))
#define HP_MOST_GROWTH HP_LITERAL(1e4) /* of a vector's square, between two orthonormalisations */
/* A vector that falls behind the first by more factors of e in one delay has no digits left. */
#define HP_WIDEST_GAP hp_splat(HP_REAL_BYTES == 8 ? 25 : 10)

/* How many slots, back from the newest, the delays still read. */
HP_FUNCTION int hp_slots_in_use(const hp_orbit *orbit, int point) {
    int oldest = 0;
    for (int delay = 0; delay < HP_DELAYS; delay++) {
        const real age = orbit->past.newest.lanes[point] - orbit->past.cursors[delay].lanes[point];
        oldest = hp_around(orbit, (int)age) > oldest ? hp_around(orbit, (int)age) : oldest;
    }
    return oldest + 1;
}

HP_FUNCTION HP_GLOBAL real *hp_slot_of_age(const hp_orbit *orbit, int point, int age) {
    return hp_slot_of(orbit, point, hp_around(orbit, (int)orbit->past.newest.lanes[point] - age));
}

/* The inner product of vectors j and k. Each slot counts with its first value. */
HP_OUT_OF_LINE lane hp_whole_dot(const hp_orbit *orbit, mask chosen, int j, int k) {
    lane past = HP_ZERO;
    for (int row = 0; row < HP_DELAYED; row++) {
        hp_lanes sums = {HP_ZERO};
        HP_EACH_CHOSEN (point, chosen)
            for (int age = 0, count = hp_slots_in_use(orbit, point); age < count; age++) {
                HP_GLOBAL const real *const cells = hp_slot_of_age(orbit, point, age);
                sums.lanes[point] += HP_CELL(orbit, cells, HP_SLOT_LENGTH) *
                                     HP_CELL(orbit, cells, HP_PART(j) + HP_TERMS * row) *
                                     HP_CELL(orbit, cells, HP_PART(k) + HP_TERMS * row);
            }
        past += orbit->metric[hp_delayed_variable(row)] * sums.whole;
    }
    const lane longest = hp_longest_delay(orbit);
    return hp_frame_dot(orbit, orbit->frame[j], orbit->frame[k]) +
           hp_select(hp_lt(HP_ZERO, longest), past / longest, HP_ZERO);
}

/* Vector k becomes `own` times itself, plus `other` times vector j. */
HP_OUT_OF_LINE void hp_combine_whole(hp_orbit *orbit, mask chosen, int k, lane own, int j,
                                     lane other) {
    const hp_lanes owns = {own}, others = {other};
    lane *const shifts = orbit->past.shifts;
    HP_EACH_VARIABLE (i)
        hp_set_where(chosen, &orbit->frame[k][i],
                     own * orbit->frame[k][i] + other * orbit->frame[j][i]);
    hp_set_where(chosen, &shifts[k], own * shifts[k] + other * shifts[j]);
    HP_EACH_CHOSEN (point, chosen)
        for (int age = 0, count = hp_slots_in_use(orbit, point); age < count; age++) {
            HP_GLOBAL real *const cells = hp_slot_of_age(orbit, point, age);
            for (int cell = 0; cell < HP_CELLS_IN_PART(HP_DELAYED); cell++)
                HP_CELL(orbit, cells, HP_PART(k) + cell) =
                    owns.lanes[point] * HP_CELL(orbit, cells, HP_PART(k) + cell) +
                    others.lanes[point] * HP_CELL(orbit, cells, HP_PART(j) + cell);
        }
}

/* A lost vector starts again from nothing. Its exponent is then unknown, and so are the later ones.
 */
HP_FUNCTION void hp_replace_lost(hp_orbit *orbit, mask lost, int k) {
    hp_vector seed;
    hp_frame_seed(orbit, k, seed);
    const lane per_length = HP_ONE / hp_sqrt(hp_frame_dot(orbit, seed, seed));
    HP_EACH_VARIABLE (i)
        hp_set_where(lost, &orbit->frame[k][i], per_length * seed[i]);
    hp_past *const past = &orbit->past;
    orbit->growth[k].collapses += hp_one_where(lost);
    hp_set_where(lost, &past->next_break, hp_fast_max(hp_splat(HP_KINK), past->next_break));
    hp_set_where(hp_and(lost, hp_orbit_measuring(orbit)), &past->resolved,
                 hp_fast_min(hp_splat((real)(k + (k == 0))), past->resolved));
}

HP_OUT_OF_LINE void hp_orthonormalise_whole(hp_orbit *orbit, mask chosen) {
    HP_NO_UNROLL
    for (int k = 0; k < HP_VECTORS; k++) {
        lane taken = HP_ZERO;
        for (int j = 0; j < k; j++) {
            const lane overlap = hp_whole_dot(orbit, chosen, j, k);
            hp_combine_whole(orbit, chosen, k, HP_ONE, j, -overlap);
            taken += overlap * overlap;
        }
        const lane square = hp_whole_dot(orbit, chosen, k, k);
        hp_orbit_end(orbit, hp_and_not(chosen, hp_is_finite(square)), HP_POINT_INVALID);
        chosen = hp_and(chosen, hp_orbit_running(orbit));
        const mask lost = hp_and(chosen, hp_le(square, HP_LEAST_LEFT * taken + HP_TINY));
        const lane length = hp_select(lost, HP_EPSILON, hp_select(chosen, hp_sqrt(square), HP_ONE));
        hp_combine_whole(orbit, chosen, k, hp_select(lost, HP_ZERO, HP_ONE / length), k, HP_ZERO);
        orbit->growth[k].stretch = hp_multiply(orbit->growth[k].stretch, length);
        if (HP_RARELY(hp_any(lost)))
            hp_replace_lost(orbit, lost, k);
    }
    hp_set_where(chosen, &orbit->past.orthonormal_at, orbit->t.high);
}

/* Comes after each block. The work grows with the steps in a delay, so it is done twice in one, at
 * the end of a segment, and when a vector has grown much. */
HP_FUNCTION void hp_past_frame_follow(hp_orbit *orbit, mask at_end) {
    const lane age = orbit->t.high - orbit->past.orthonormal_at;
    mask is_due = hp_or(at_end, hp_le(hp_longest_delay(orbit), age + age));
    for (int k = 0; k < HP_VECTORS; k++)
        is_due = hp_or(
            is_due, hp_lt(HP_MOST_GROWTH, hp_frame_dot(orbit, orbit->frame[k], orbit->frame[k])));
    is_due = hp_and(is_due, hp_orbit_running(orbit));
    if (hp_any(is_due))
        hp_orthonormalise_whole(orbit, is_due);
}

/* How many vectors have a known growth, at the end of a batch. */
HP_FUNCTION lane hp_past_frame_resolved(const hp_orbit *orbit) {
    const lane delays = orbit->input.settings[HP_IN_BATCH] / hp_longest_delay(orbit);
    const lane first = hp_product_rough_log(orbit->growth[0].stretch);
    lane count = orbit->past.resolved;
    for (int k = 1; k < HP_VECTORS; k++) {
        const lane gap = first - hp_product_rough_log(orbit->growth[k].stretch);
        hp_set_where(hp_lt(HP_WIDEST_GAP * hp_fast_max(delays, HP_ONE), gap), &count,
                     hp_fast_min(hp_splat((real)k), count));
    }
    return count;
}

/* Chebyshev's polynomial of degree k, over the last delay. It is 1 at the present. */
HP_FUNCTION real hp_seed_shape(int k, real share) {
    const real x = share > -1 ? 1 + 2 * share : -1;
    real before = x, value = 1;
    for (int degree = 0; degree < k; degree++) {
        const real next = 2 * x * value - before;
        before = value;
        value = next;
    }
    return value;
}

/* Gives vector k that shape, with a smooth step from slot to slot. */
HP_FUNCTION void hp_seed_past(hp_orbit *orbit, int k, int point, real longest) {
    real later = 1;
    for (int age = 0, count = hp_slots_in_use(orbit, point); age < count; age++) {
        HP_GLOBAL real *const cells = hp_slot_of_age(orbit, point, age);
        const real first = hp_seed_shape(k, HP_CELL(orbit, cells, HP_SLOT_START) / longest);
        const real terms[HP_TERMS] = {first, 0, 3 * (later - first), 2 * (first - later), 0};
        for (int cell = 0; cell < HP_TERMS * HP_DELAYED; cell++) {
            const hp_lanes now = {orbit->frame[k][hp_delayed_variable(cell / HP_TERMS)]};
            HP_CELL(orbit, cells, HP_PART(k) + cell) = now.lanes[point] * terms[cell % HP_TERMS];
        }
        HP_CELL(orbit, cells, HP_SHIFT(k)) = 0;
        later = first;
    }
}

/* Follows hp_frame_start. */
HP_OUT_OF_LINE void hp_past_frame_start(hp_orbit *orbit) {
    const hp_lanes longest = {hp_longest_delay(orbit)};
    HP_EACH_POINT (point)
        for (int k = 0; k < HP_VECTORS; k++)
            hp_seed_past(orbit, k, point, longest.lanes[point]);
    orbit->past.orthonormal_at = HP_ZERO;
    hp_orthonormalise_whole(orbit, hp_orbit_running(orbit));
    for (int k = 0; k < HP_VECTORS; k++)
        orbit->growth[k].stretch = hp_product_one();
}

#else

#define hp_past_frame_start(orbit) ((void)0)

#endif
