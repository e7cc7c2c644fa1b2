/* Recognises an orbit that is still on its way to a cycle, from the last hits of its ring.
 *
 * Near a bifurcation the misses from lap to lap shrink only slowly, and after a flip they cancel in
 * two laps. Such an orbit would read as having no period, or twice its own. Its misses must shrink
 * steadily, and their rate must stay clear of 0 when it is carried on to a miss of 0, as the normal
 * form of the bifurcation does that. Otherwise the orbit is heading for a nearby doubled cycle or
 * torus, or is passing a ghost. */

#include "kernels/measure/ring.h"

enum { HP_LAPS_OF_RATE = 4, HP_MISSES_SEEN = 2 * HP_LAPS_OF_RATE + 1 };

/* The squares of successive misses' sizes, with the newest first. Returns the orbits in which they
 * are on their way to 0. `noise` is the share of a miss that is
 * error, and `is_fold` says that the misses keep their direction. */
HP_OUT_OF_LINE mask hp_misses_vanish(const lane *squares, lane noise, mask is_fold) {
    const lane newest = squares[0], middle = squares[HP_LAPS_OF_RATE],
               oldest = squares[HP_MISSES_SEEN - 1];
    /* Chaos shrinks its misses now and then too, but not at one rate to within a factor of two. */
    mask shrink = hp_all_if(1);
    HP_NO_UNROLL
    for (int j = 0; j + 2 < HP_MISSES_SEEN; j++) {
        const lane ratio = squares[j + 2] / squares[j], usual = middle / newest;
        shrink = hp_and(
            shrink, hp_and(hp_lt(ratio, usual), hp_lt(usual, (ratio * ratio) * (ratio * ratio))));
    }
    const lane late = hp_log(middle / newest), early = hp_log(oldest / middle);
    /* Beside a flip or a torus, the rate is linear in the miss' square. Beside a fold, its square
     * is linear in the miss. */
    const lane fall = hp_sqrt(oldest / newest);
    const lane now = hp_select(is_fold, late * late, late),
               before = hp_select(is_fold, early * early, early);
    const lane limit = now - (before - now) / (hp_select(is_fold, hp_sqrt(fall), fall) - HP_ONE);
    const mask is_resolved = hp_lt(hp_splat(4) * noise, late * (fall - HP_ONE));
    const lane least = hp_select(is_fold, HP_LITERAL(0.625), HP_LITERAL(0.25)) * now;
    /* A fast approach would have ended long ago. */
    const mask is_slow = hp_lt(late, hp_splat(HP_LAPS_OF_RATE));
    /* A miss that falls ever faster is passing through 0, as on a thin torus. */
    const mask is_steady = hp_and(hp_lt(least, limit), hp_lt(limit, HP_LITERAL(1.5) * now));
    return hp_and(hp_and(shrink, is_slow), hp_and(is_resolved, is_steady));
}

/* The misses of the last laps, with the newest first. A complex multiplier turns them, so they are
 * measured by the area between each and the next as well as by their lengths. */
typedef struct {
    lane squares[HP_MISSES_SEEN + 1], areas[HP_MISSES_SEEN], overlaps[HP_MISSES_SEEN];
    lane noise;
} hp_misses;

/* The weight of variable i in a miss. One that moves by no more than its errors has none. */
HP_FUNCTION lane hp_miss_weight(const hp_returns *ring, int i) {
    return hp_select(hp_lt(hp_splat(16) * ring->jitter[i], ring->extent[i]),
                     hp_splat((real)hp_must_return(i)) / ring->extent[i], HP_ZERO);
}

/* Sets the weighted miss of the lap that ends this many hits before the last. Returns the orbits
 * that have had that lap. */
HP_OUT_OF_LINE mask hp_read_miss(const hp_returns *ring, const hp_orbit *orbit,
                                 const hp_launch *launch, lane period, lane back, lane *miss) {
    hp_return later, earlier;
    hp_look_back(ring, launch, back, later);
    const mask is_known = hp_look_back(ring, launch, back + period, earlier);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++)
        miss[i] = hp_miss_weight(ring, i) * hp_difference(orbit, i, later[i], earlier[i]);
    return is_known;
}

/* The area between two misses, less its rounding. */
HP_FUNCTION lane hp_area_between(lane overlap, lane both_squares) {
    return hp_sqrt(hp_fast_max(
        both_squares - overlap * overlap - hp_sqrt(HP_EPSILON) * both_squares, HP_ZERO));
}

/* Returns the chosen orbits in which any older miss of the ring is below this square, or with the
 * one after it spans less than this area. */
HP_FUNCTION mask hp_was_nearer(const hp_returns *ring, const hp_orbit *orbit,
                               const hp_launch *launch, lane period, mask chosen, lane square,
                               lane area) {
    mask was = hp_all_if(0);
    hp_vector miss, next;
    lane back = hp_splat(HP_MISSES_SEEN - 1) * period;
    hp_read_miss(ring, orbit, launch, period, back, next);
    while (hp_any(chosen)) {
        back += period;
        chosen = hp_and(chosen, hp_read_miss(ring, orbit, launch, period, back, miss));
        const lane own = hp_dot(miss, miss),
                   spanned = hp_area_between(hp_dot(miss, next), own * hp_dot(next, next));
        was = hp_or(was, hp_and(chosen, hp_or(hp_lt(own, square), hp_lt(spanned, area))));
        hp_copy(next, miss);
    }
    return was;
}

/* Returns the chosen orbits whose misses shrink by either measure. Of others it may read only some.
 */
HP_FUNCTION mask hp_read_misses(const hp_returns *ring, const hp_orbit *orbit,
                                const hp_launch *launch, lane period, mask chosen,
                                hp_misses *misses) {
    lane *const squares = misses->squares, *const areas = misses->areas;
    hp_return later, earlier;
    hp_vector miss, next;
    misses->noise = squares[0] = HP_ZERO;
    hp_look_back(ring, launch, HP_ZERO, later);
    HP_NO_UNROLL
    for (int j = 0; j <= HP_MISSES_SEEN && hp_any(chosen); j++) {
        hp_look_back(ring, launch, hp_splat((real)j + 1) * period, earlier);
        HP_NO_UNROLL
        for (int i = 0; i < HP_VARIABLES; i++) {
            const lane weight = hp_miss_weight(ring, i);
            next[i] = j > 0 ? miss[i] : HP_ZERO;
            const lane difference = hp_difference(orbit, i, later[i], earlier[i]);
            miss[i] = weight * difference;
            /* A rotation by nearly half a turn looks like a flip. */
            if (hp_period_slot(i) >= 0)
                chosen =
                    hp_and(chosen, hp_lt(hp_splat(8) * hp_abs(difference), hp_period_of(orbit, i)));
            misses->noise = hp_fast_max(weight * ring->jitter[i], misses->noise);
            later[i] = earlier[i];
        }
        squares[j] = hp_dot(miss, miss);
        if (j == 0)
            continue;
        misses->overlaps[j - 1] = hp_dot(miss, next);
        areas[j - 1] = hp_area_between(misses->overlaps[j - 1], squares[j] * squares[j - 1]);
        if (j > 2)
            chosen = hp_and(chosen, hp_or(hp_lt(squares[j - 3], squares[j - 1]),
                                          hp_lt(areas[j - 3], areas[j - 1])));
    }
    return chosen;
}

/* The square of the difference between the two newest misses. */
HP_FUNCTION lane hp_change_of(const hp_misses *misses) {
    return misses->squares[0] + misses->squares[1] - hp_splat(2) * misses->overlaps[0];
}

/* Whether the way that is left is short. `shorter` is the least miss of the shorter periods. */
HP_FUNCTION mask hp_is_nearly_there(const hp_returns *ring, const hp_orbit *orbit,
                                    const hp_misses *misses, lane period, lane shorter) {
    /* By Aitken's rule. It must be small beside the cycle, or that may have a shorter period, or be
     * a focus that a spiral crosses the section around. */
    const lane change = hp_change_of(misses);
    const lane way_left = misses->squares[0] / hp_sqrt(change);
    lane most = hp_fast_min(HP_LITERAL(0.25) * shorter,
                            HP_IS_MAP || HP_STROBES ? HP_LARGEST : HP_LITERAL(0.1));
    /* A drift round a torus slows down steadily too, for a while. But it has far to go, or cannot
     * have kept its rate for a quarter of the run. */
    const mask drifts = hp_lt(change, HP_LITERAL(0.25) * misses->squares[0]);
    const lane hits = HP_IS_MAP ? orbit->input.settings[HP_IN_DURATION] : ring->hits;
    const lane rate = hp_log(misses->squares[HP_MISSES_SEEN - 1] / misses->squares[0]) /
                      hp_splat(2 * (HP_MISSES_SEEN - 1));
    const lane kept = hp_exp(-hp_abs(rate) * hits / (hp_splat(4) * period));
    const lane share = hp_select(hp_lt(HP_ONE, period), HP_LITERAL(0.15), HP_LITERAL(0.02));
    hp_set_where(drifts, &most, hp_fast_min(share, kept) * hp_fast_min(shorter, HP_ONE));
    return hp_lt(way_left, most);
}

/* Returns the chosen orbits that approach a cycle of this period. `nearest` is the least miss of
 * the shorter periods, and is lowered here. */
HP_OUT_OF_LINE mask hp_is_approaching(const hp_returns *ring, const hp_orbit *orbit,
                                      const hp_launch *launch, lane period, mask chosen,
                                      lane *nearest) {
    hp_misses misses;
    chosen = hp_and(chosen, hp_lt(hp_splat(HP_MISSES_SEEN + 1) * period, ring->rows));
    chosen = hp_read_misses(ring, orbit, launch, period, chosen, &misses);
    const lane size = hp_sqrt(misses.squares[0]), shorter = *nearest;
    *nearest = hp_fast_min(size, shorter);
    if (!hp_any(chosen))
        return chosen;
    const mask turns =
        hp_misses_vanish(misses.areas, misses.noise * size / misses.areas[0], hp_all_if(0));
    mask goes_straight =
        hp_misses_vanish(misses.squares, misses.noise / size, hp_lt(HP_ZERO, misses.overlaps[0]));
    HP_NO_UNROLL
    for (int j = 1; j < HP_MISSES_SEEN; j++)
        goes_straight =
            hp_and(goes_straight, hp_lt(HP_ZERO, misses.overlaps[j] * misses.overlaps[0]));
    chosen = hp_and(hp_and(chosen, hp_or(turns, goes_straight)),
                    hp_is_nearly_there(ring, orbit, &misses, period, shorter));
    /* On a torus the misses shrink for a while too. So they must have been larger all along: in
     * length if they hardly turn, and else in area. */
    const mask is_straight = hp_or(goes_straight, hp_lt(hp_change_of(&misses), misses.squares[0]));
    return hp_and_not(
        chosen, hp_was_nearer(ring, orbit, launch, period, chosen,
                              hp_select(is_straight, misses.squares[HP_LAPS_OF_RATE], HP_ZERO),
                              hp_select(goes_straight, HP_ZERO, misses.areas[HP_LAPS_OF_RATE])));
}
