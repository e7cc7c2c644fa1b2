/* What the controller of adaptive steps calls, so that its steps pass over no switch and no pulse:
 *
 *   hp_watch_start
 *   hp_watch_prepare   comes before each trial, and takes the jump that the last step landed on
 *   hp_watch_limit     shortens a trial
 *   hp_watch_review    drops a trial whose error is small enough, or lands it on a switch
 *
 * A jump thus belongs to the step after it. Whatever looks at a step sees the state before the
 * jump, and modes that are right for all of that step. A flow with nothing to watch pays nothing.
 */

#include "kernels/events/features.h"
#include "kernels/events/guards.h"
#include "kernels/events/jump.h"

#if HP_WATCHED == 0

#define hp_watch_start(orbit) ((void)0)
#define hp_watch_prepare(orbit, active) (active)
#define hp_watch_limit(orbit, h) (h)
#define hp_watch_review(orbit, work, passes, h, x) (passes)
#define hp_watch_cut(orbit, chosen) ((void)0)

#else

HP_FUNCTION void hp_watch_start(hp_orbit *orbit) {
    hp_watch *const watch = &orbit->watch;
    watch->limit = watch->horizon = HP_LARGEST;
    for (int k = 0; k < 3 * HP_WATCHED; k++)
        watch->readings[k] = HP_ZERO;
    hp_copy(watch->x, orbit->x);
#if HP_SWITCHES > 0
    watch->pending = watch->next_mode = watch->fresh = watch->side = watch->squeeze = HP_ZERO;
    watch->has_jumped = watch->was_kink = watch->has_wrapped = hp_all_if(0);
    watch->has_jumped_in_stretch = watch->is_on_wall = hp_all_if(0);
    for (int k = 0; k < HP_ROOM_FOR(HP_RESETS); k++)
        watch->impacts[k] = HP_ZERO;
    hp_copy(watch->before, orbit->x);
    hp_chatter_start(watch);
    hp_modes_start(orbit);
#endif
    hp_watch_read(orbit, hp_all_if(1));
}

/* Returns those of the active orbits that still run. */
HP_FUNCTION mask hp_watch_prepare(hp_orbit *orbit, mask active) {
    mask moved = hp_all_if(0);
    HP_EACH_VARIABLE (i)
        moved = hp_or(moved, hp_ne(orbit->x[i], orbit->watch.x[i]));
    moved = hp_and(moved, active);
#if HP_SWITCHES > 0
    if (HP_RARELY(hp_any(moved)))
        hp_modes_follow_turns(orbit, moved);
    orbit->watch.has_jumped = hp_and(active, hp_ne(orbit->watch.pending, HP_ZERO));
    if (hp_any(orbit->watch.has_jumped))
        hp_jump(orbit, orbit->watch.has_jumped);
    if (HP_MAY_SLIDE && hp_any(hp_and(active, hp_slides(orbit))))
        hp_hold_on_surface(orbit, hp_and(active, hp_slides(orbit)));
#else
    if (HP_RARELY(hp_any(moved)))
        hp_watch_read(orbit, moved);
#endif
    return hp_and(active, hp_orbit_running(orbit));
}

HP_FUNCTION lane hp_watch_limit(const hp_orbit *orbit, lane h) {
    return hp_fast_min(hp_fast_max(orbit->watch.limit, hp_shortest_cut(orbit)), h);
}

HP_FUNCTION void hp_review_features(const hp_orbit *orbit, lane h, const lane *readings,
                                    hp_review *review) {
#if HP_FEATURES > 0
    HP_EACH_WATCHED (k, HP_FIRST_FEATURE, HP_WATCHED) {
        const int kind = hp_watch_kind(k);
        const hp_cubic path = hp_watched_path(orbit, readings, k, h);
        review->share =
            hp_fast_min(hp_feature_share(kind, path, readings[HP_NOISE(k)]), review->share);
        review->reach =
            hp_fast_min(hp_feature_reach(kind, readings[k], readings[HP_RATE(k)]), review->reach);
        review->is_steep = hp_or(review->is_steep, hp_feature_is_active(kind, path));
    }
#else
    (void)orbit, (void)h, (void)readings, (void)review;
#endif
}

/* The horizon is the end of the last trial that was dropped. Steps go no further until they are
 * there, so that halving a step is a bisection. */
HP_FUNCTION void hp_watch_set_limit(hp_watch *watch, const hp_review *review, mask accepted,
                                    mask dropped, lane h) {
    const lane left = watch->horizon - h;
    const lane horizon = hp_select(hp_lt(HP_LITERAL(0x1p-10) * h, left), left, HP_LARGEST);
    watch->horizon = hp_select(accepted, horizon, hp_select(dropped, h, watch->horizon));
    hp_set_where(accepted, &watch->limit, hp_fast_min(review->reach, horizon));
    /* With no control of its error a trial may end anywhere. Its cubics then allow next to nothing
     * or nearly all, and the orbit would creep on or stand still for ever. */
    const lane share =
        HP_CAPS_STEP ? hp_fast_min(hp_fast_max(review->share, HP_LITERAL(0.125)), HP_LITERAL(0.875))
                     : review->share;
    hp_set_where(dropped, &watch->limit, share * h);
}

#if HP_SWITCHES > 0
/* Notes the switch that an accepted trial lands on, or that a dropped one has shown to change. */
HP_FUNCTION void hp_note_switches(hp_orbit *orbit, const hp_review *review, mask accepted, lane h,
                                  const lane *readings) {
    hp_watch *const watch = &orbit->watch;
    const mask counts = hp_or(accepted, review->is_at_start);
    hp_set_where(counts, &watch->pending, review->number);
    hp_set_where(counts, &watch->next_mode, review->next_mode);
    hp_set_where(accepted, &watch->fresh, HP_ZERO);
    watch->since += hp_select(accepted, h, HP_ZERO);
    /* So a NaN reaches the right side, if that takes the branch which has it. */
    HP_EACH_WATCHED (k, 0, HP_SWITCHES)
        hp_set_where(hp_and(accepted, hp_is_nan(readings[k])), &HP_SWITCH_MODE(orbit, k),
                     readings[k]);
}
#endif

/* Returns the trials to accept. A landing changes their length h and their end state x. */
HP_FUNCTION mask hp_watch_review(hp_orbit *orbit, hp_workspace *work, mask passes, lane *h,
                                 lane *x) {
    hp_readings readings;
    hp_read_watched(orbit, hp_time_plus(orbit->t, *h), x, readings);
    hp_review review = {HP_ONE,  HP_LARGEST, HP_ZERO,      HP_ZERO,     HP_ZERO,
                        HP_ZERO, HP_LARGEST, hp_all_if(0), hp_all_if(0)};
    hp_review_features(orbit, *h, readings, &review);
#if HP_SWITCHES > 0
    hp_review_switches(orbit, work, passes, *h, readings, &review);
#endif
    const mask is_shortest = hp_le(*h, hp_splat(2) * hp_shortest_cut(orbit));
    const mask is_too_long = hp_and_not(hp_lt(review.share, HP_ONE), is_shortest);
    const mask accepted = hp_and_not(passes, hp_or(is_too_long, review.is_at_start));
    /* Short steps are usual in a pulse, and must not get the looser limit that scales.h has for
     * them. */
    if (HP_FEATURES > 0)
        hp_set_where(hp_and(accepted, review.is_steep), &orbit->scales.usual_step, *h);
    hp_watch_set_limit(&orbit->watch, &review, accepted, hp_and_not(passes, accepted), *h);
#if HP_SWITCHES > 0
    const mask lands =
        hp_and(hp_and(accepted, hp_ne(review.number, HP_ZERO)), hp_ne(review.shift, HP_ZERO));
    if (hp_any(lands))
        hp_set_where(lands, h, hp_land(orbit, work, lands, &review, *h, x, readings));
    hp_note_switches(orbit, &review, accepted, *h, readings);
#else
    (void)work;
#endif
    hp_keep_readings(&orbit->watch, accepted, readings, x);
    return accepted;
}

/* For orbits that were taken back into their last step. */
HP_FUNCTION void hp_watch_cut(hp_orbit *orbit, mask chosen) {
#if HP_SWITCHES > 0
    hp_set_where(chosen, &orbit->watch.pending, HP_ZERO);
#endif
    hp_watch_read(orbit, chosen);
}

#endif
