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
 * are on their way to 0, and sets their rate in a lap. `noise` is the share of a miss that is
 * error, and `is_fold` says that the misses keep their direction. */
HP_OUT_OF_LINE mask hp_misses_vanish(const lane *squares, lane noise, mask is_fold, lane *rate) {
    mask shrink = hp_all_if(1);
    for (int j = 0; j + 2 < HP_MISSES_SEEN; j++)
        shrink = hp_and(shrink, hp_lt(squares[j], squares[j + 2]));
    const lane newest = squares[0], middle = squares[HP_LAPS_OF_RATE],
               oldest = squares[HP_MISSES_SEEN - 1];
    const lane late = hp_log(middle / newest), early = hp_log(oldest / middle);
    /* Beside a flip or a torus, the rate is linear in the miss' square. Beside a fold, its square
     * is linear in the miss. */
    const lane fall = hp_sqrt(oldest / newest);
    const lane now = hp_select(is_fold, late * late, late),
               before = hp_select(is_fold, early * early, early);
    const lane limit = now - (before - now) / (hp_select(is_fold, hp_sqrt(fall), fall) - HP_ONE);
    const mask is_resolved = hp_lt(hp_splat(4) * noise, late * (fall - HP_ONE));
    *rate = late / hp_splat(2 * HP_LAPS_OF_RATE);
    return hp_and(hp_and(shrink, is_resolved),
                  hp_and(hp_lt(HP_LITERAL(0.25) * now, limit), hp_lt(late, early + early)));
}

/* Returns the chosen orbits that approach a cycle of this period. A miss is measured by its length,
 * and, since a complex multiplier turns it, by the area between it and the next. */
HP_OUT_OF_LINE mask hp_is_approaching(const hp_returns *ring, const hp_orbit *orbit,
                                      const hp_launch *launch, lane period, mask chosen) {
    hp_return later, earlier;
    hp_vector miss, next;
    lane lengths[HP_MISSES_SEEN + 1], areas[HP_MISSES_SEEN], noise = HP_ZERO, rate;
    mask keeps_direction = chosen;
    chosen = hp_and(chosen, hp_lt(hp_splat(HP_MISSES_SEEN + 1) * period, ring->rows));
    hp_look_back(ring, launch, HP_ZERO, later);
    HP_NO_UNROLL
    for (int j = 0; j <= HP_MISSES_SEEN; j++) {
        if (!hp_any(chosen))
            return chosen;
        hp_look_back(ring, launch, hp_splat((real)j + 1) * period, earlier);
        HP_EACH_VARIABLE (i) {
            const lane weight = hp_splat((real)hp_must_return(i)) /
                                (ring->extent[i] + HP_LITERAL(1e4) * ring->jitter[i]);
            miss[i] = weight * hp_difference(orbit, i, later[i], earlier[i]);
            noise = hp_fast_max(hp_select(hp_lt(ring->jitter[i], ring->extent[i]),
                                          weight * ring->jitter[i], HP_ZERO),
                                noise);
            later[i] = earlier[i];
        }
        lengths[j] = hp_dot(miss, miss);
        if (j > 0) {
            const lane overlap = hp_dot(miss, next), both = lengths[j] * lengths[j - 1];
            areas[j - 1] = hp_sqrt(
                hp_fast_max(both - overlap * overlap - hp_sqrt(HP_EPSILON) * both, HP_ZERO));
            keeps_direction = hp_and(keeps_direction, hp_lt(HP_ZERO, overlap));
        }
        if (j > 2)
            chosen = hp_and(chosen, hp_or(hp_lt(lengths[j - 3], lengths[j - 1]),
                                          hp_lt(areas[j - 3], areas[j - 1])));
        hp_copy(next, miss);
    }
    const lane size = hp_sqrt(lengths[0]);
    const mask turns = hp_misses_vanish(areas, noise * size / areas[0], hp_all_if(0), &rate);
    const mask vanish =
        hp_or(turns, hp_misses_vanish(lengths, noise / size, keeps_direction, &rate));
    /* The crossings of a spiral into a focus converge too, but by the spiral's whole size. */
    const lane way_left = hp_select(hp_and_not(keeps_direction, turns), size / rate, size);
    return hp_and(hp_and(chosen, vanish),
                  hp_or(hp_all_if(HP_IS_MAP || HP_STROBES), hp_lt(way_left, HP_LITERAL(0.1))));
}
