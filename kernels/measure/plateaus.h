/* With a long delay an orbit may be a square wave, on whose plateaus the steps' errors make maxima
 * of their own. So maxima with no true dip between them count as one, which is the highest. Where
 * a maximum is too flat to be placed, the intervals on both sides of it are left unknown. */

#include "kernels/events/events.h"
#include "kernels/measure/ring.h"

#if HP_LAGS > 0 && HP_HITS_ARE_MAXIMA

/* A dip is true if it is this many times as deep as the error that a step may make. */
#define HP_LEAST_DIP HP_LITERAL(256.0)

typedef struct {
    lane peak, trough; /* the leading variable at the last hit, and its least value since */
} hp_relief;

HP_FUNCTION void hp_relief_start(hp_relief *relief) {
    relief->peak = HP_LARGEST;
    relief->trough = -HP_LARGEST;
}

/* Comes after each step, before its hits. */
HP_FUNCTION void hp_relief_follow(hp_relief *relief, const hp_orbit *orbit) {
    hp_set_where(orbit->span.taken, &relief->trough,
                 hp_fast_min(orbit->span.from[HP_LEADING], relief->trough));
}

/* Whether the variable bends so little in a step that the steps' errors decide where its top is. */
HP_FUNCTION mask hp_is_flat(const hp_search *search, const hp_orbit *orbit, lane range) {
    const lane bend = hp_abs(search->whole.end - search->whole.start) / orbit->span.h;
    return hp_lt(bend * orbit->step * orbit->step, hp_sqrt(orbit->tolerance) * range);
}

/* Returns those of the located hits that are to be kept. One that takes the place of the last hit
 * removes that from the ring. */
HP_OUT_OF_LINE mask hp_sift_maxima(hp_relief *relief, hp_search *search, hp_returns *ring,
                                   const hp_orbit *orbit, const hp_launch *launch, mask found) {
    if (hp_period_slot(HP_LEADING) >= 0)
        return found;
    const lane top = search->hit.x[HP_LEADING];
    const lane range = hp_recent_range(&orbit->scales, HP_LEADING);
    const lane noise = HP_LEAST_DIP * orbit->tolerance * range;
    const mask is_level = hp_lt(hp_fast_min(top, relief->peak) - relief->trough, noise);
    const mask merges = hp_and(hp_and(found, is_level), hp_all_if(!search->is_at_jump));
    const mask replaces = hp_and(merges, hp_lt(relief->peak, top));
    const mask kept = hp_or(hp_and_not(found, merges), replaces);
    if (!search->is_at_jump)
        search->hit.t = hp_select_sum(hp_or(merges, hp_is_flat(search, orbit, range)),
                                      HP_UNKNOWN_TIME, search->hit.t);
    hp_returns_drop_last(ring, launch, replaces);
    hp_set_where(kept, &relief->peak, top);
    hp_set_where(kept, &relief->trough, search->is_at_jump ? orbit->span.from[HP_LEADING] : top);
    return kept;
}

#define HP_SIFTS_MAXIMA 1
#else
#define HP_SIFTS_MAXIMA 0
#endif
