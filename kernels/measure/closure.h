/* Finds out whether an orbit closes. A zero exponent cannot tell a torus from a cycle that has a
 * conserved quantity, or that is about to bifurcate.
 *
 * One state of the orbit is kept as the anchor. A flow returns each time that it rises through the
 * plane which is normal to it there, and a map with each iteration. A return is a closure if every
 * variable is back at the anchor. A torus comes that near now and then, but not again and again. */

#include "kernels/analysis/fields.h"
#include "kernels/events/cubic.h"
#include "kernels/sweep/equations.h"

#if HP_VECTORS == 0

#define hp_closure_is_open(orbit) ((void)(orbit), 0)
#define hp_closure_limit(orbit, h) (h)
#define hp_closure_follow(orbit, t) ((void)0)
#define hp_closure_skip_jump(orbit, chosen) ((void)0)

#else

#define HP_MOST_RETURNS hp_splat(HP_IS_MAP ? 256 : 64) /* to each closure */
/* How near is back for a map and for fixed steps, as a share of each variable's range. */
#define HP_SHARE_OF_MAP HP_LITERAL(1e-7)
#define HP_SHARE_OF_FIXED_STEPS HP_LITERAL(2e-4)
#define HP_NEAR_MISS HP_LITERAL(8.0)    /* times that share */
#define HP_PHASE_SHARE HP_LITERAL(0.01) /* how near a forcing comes back, beside its swing */

HP_FUNCTION int hp_closure_is_open(const hp_orbit *orbit) {
    return orbit->watches_closure;
}

HP_FUNCTION lane hp_closure_limit(const hp_orbit *orbit, lane h) {
    return hp_fast_min(orbit->closure.longest_step, h);
}

HP_FUNCTION void hp_closure_set_watching(hp_orbit *orbit, mask watching) {
    orbit->closure.watching = watching;
    orbit->closure.is_seeking = hp_and(orbit->closure.is_seeking, watching);
    orbit->watches_closure = hp_any(watching);
    hp_set_where(hp_not(watching), &orbit->closure.longest_step, HP_LARGEST);
}

HP_FUNCTION void hp_closure_start(hp_orbit *orbit) {
    hp_closure *const closure = &orbit->closure;
    HP_EACH_VARIABLE (i) {
        closure->anchor[i] = closure->anchor_slope[i] = closure->weight[i] = HP_ZERO;
        closure->offset[i] = closure->slope[i] = closure->extent[i] = HP_ZERO;
    }
#if HP_LAGS > 0
    for (int lag = 0; lag < HP_LAGS; lag++)
        closure->anchor_lags[lag] = HP_ZERO;
#endif
    closure->t = closure->anchor_t = orbit->t;
    closure->returns = closure->closures = closure->last_closure = closure->interval = HP_ZERO;
    closure->longest_step = HP_LARGEST;
    closure->found = closure->returns_sought = HP_ZERO;
    closure->is_seeking = hp_all_if(0);
    hp_closure_set_watching(orbit, hp_all_if(0));
}

/* How near is back, as a share of each variable's range. A thin torus passes for a cycle unless
 * that is small. The limit is the cubic inside a step, whose error goes as the tolerance's root. */
HP_FUNCTION lane hp_closure_share(const hp_orbit *orbit) {
    if (!HP_ADAPTIVE)
        return HP_IS_MAP ? HP_SHARE_OF_MAP : HP_SHARE_OF_FIXED_STEPS;
    const lane cubic_error = HP_LITERAL(0.063) * hp_sqrt(orbit->tolerance);
    const lane error_of_cycle = HP_LITERAL(20.0) * orbit->tolerance, least = HP_LITERAL(3e-6);
    return hp_fast_max(error_of_cycle, hp_fast_max(cubic_error, least));
}

/* Starts to watch the chosen orbits, with their present states as the anchors. */
HP_OUT_OF_LINE void hp_closure_open(hp_orbit *orbit, mask chosen, const lane *ranges, int seeks) {
    hp_closure *const closure = &orbit->closure;
    hp_vector jitter, slope;
    hp_orbit_jitter(orbit, jitter);
    const lane share = hp_closure_share(orbit);
    hp_rhs_at(orbit, orbit->t, orbit->x, slope);
    for (int i = 0; i < HP_VARIABLES; i++) {
        const lane weight = HP_ONE / (share * ranges[i] + jitter[i]);
        closure->weight[i] =
            hp_select(chosen, hp_must_return(i) ? weight : HP_ZERO, closure->weight[i]);
        hp_set_where(chosen, &closure->offset[i], HP_ZERO);
        hp_set_where(chosen, &closure->extent[i], HP_ZERO);
        slope[i] *= closure->weight[i];
    }
    hp_copy_where(chosen, closure->anchor, orbit->x);
#if HP_LAGS > 0
    HP_CONSTANTS_AT(c, orbit, orbit->t, orbit->x);
    for (int lag = 0; lag < HP_LAGS; lag++)
        hp_set_where(chosen, &closure->anchor_lags[lag], HP_LAG(c, lag, HP_LAG_VALUE));
#endif
    hp_copy_where(chosen, closure->anchor_slope, slope);
    hp_copy_where(chosen, closure->slope, slope);
    closure->t = hp_select_sum(chosen, orbit->t, closure->t);
    closure->anchor_t = hp_select_sum(chosen, orbit->t, closure->anchor_t);
    closure->is_seeking =
        seeks ? hp_or(closure->is_seeking, chosen) : hp_and_not(closure->is_seeking, chosen);
    hp_set_where(chosen, &closure->returns_sought, HP_ZERO);
    hp_closure_set_watching(orbit, hp_or(closure->watching, chosen));
}

/* How far a flow was from the anchor at the share u of its last step, of length h. */
HP_FUNCTION lane hp_flow_distance(const hp_closure *closure, const lane *offset, const lane *slope,
                                  lane h, lane u) {
    lane distance = HP_ZERO;
    for (int i = 0; i < HP_VARIABLES; i++) {
        const hp_cubic path = {closure->offset[i], offset[i], h * closure->slope[i], h * slope[i]};
        distance = hp_max(hp_abs(hp_cubic_at(path, u)), distance);
    }
    return distance;
}

/* With delays, the lags at time t must be back too. */
HP_FUNCTION lane hp_lag_distance(const hp_orbit *orbit, hp_sum t) {
    lane distance = HP_ZERO;
#if HP_LAGS > 0
    HP_CONSTANTS_AT(c, orbit, t, orbit->closure.anchor);
    for (int lag = 0; lag < HP_LAGS; lag++) {
        const int i = hp_lag_variable(lag);
        const lane away =
            hp_difference(orbit, i, HP_LAG(c, lag, HP_LAG_VALUE), orbit->closure.anchor_lags[lag]);
        distance = hp_max(orbit->closure.weight[i] * hp_abs(away), distance);
    }
#endif
    (void)orbit, (void)t;
    return distance;
}

/* How far a forcing is, at time t, from its phase at the anchor. A neuron's spikes look alike at
 * any phase, so the state does not show that. The right side at the anchor is compared at several
 * delays after both times, in proportion to how much it varies. */
HP_OUT_OF_LINE lane hp_forcing_distance(hp_orbit *orbit, hp_sum t) {
    enum { DELAYS = 4 };
    const hp_closure *const closure = &orbit->closure;
    const lane irrational = HP_LITERAL(0.2917961); /* so that no delay is a period */
    const lane delay = irrational * hp_between(closure->anchor_t, t);
    hp_vector first, then, now, miss, swing;
    hp_rhs_at(orbit, closure->anchor_t, closure->anchor, first);
    hp_magnitudes_at(orbit, closure->anchor_t, closure->anchor, swing);
    for (int i = 0; i < HP_VARIABLES; i++) {
        miss[i] = HP_ZERO;
        swing[i] = hp_sqrt(HP_EPSILON) * swing[i] + HP_TINY;
    }
    HP_NO_UNROLL
    for (int k = 0; k < DELAYS; k++) {
        const lane later = hp_splat((real)k) * delay;
        hp_rhs_at(orbit, hp_add(closure->anchor_t, later), closure->anchor, then);
        hp_rhs_at(orbit, hp_add(t, later), closure->anchor, now);
        for (int i = 0; i < HP_VARIABLES; i++) {
            miss[i] = hp_fast_max(hp_abs(now[i] - then[i]), miss[i]);
            swing[i] = hp_fast_max(hp_abs(then[i] - first[i]), swing[i]);
        }
    }
    lane distance = HP_ZERO;
    for (int i = 0; i < HP_VARIABLES; i++)
        distance = hp_fast_max(miss[i] / (HP_PHASE_SHARE * swing[i]), distance);
    return distance;
}

/* Steps are shorter near the anchor, so that a cubic follows the one that passes it. The orbit
 * is as far from there as the variable that needs longest. Each may turn round within a step, so
 * its direction does not count, and the change of its slope in the last one, of length h, does. */
HP_FUNCTION void hp_closure_approach(hp_orbit *orbit, const lane *offset, const lane *slope,
                                     lane h) {
    hp_closure *const closure = &orbit->closure;
    const lane steps = orbit->step / h;
    lane longest = HP_LITERAL(0.2) * orbit->step, fastest = HP_TINY;
    HP_EACH_VARIABLE (i) {
        const lane speed = hp_abs(slope[i]) + steps * hp_abs(slope[i] - closure->slope[i]);
        const lane time = (hp_abs(offset[i]) - HP_NEAR_MISS) / hp_fast_max(speed, HP_TINY);
        longest = hp_fast_max(HP_LITERAL(0.5) * time, longest);
        fastest = hp_fast_max(speed, fastest);
    }
    /* A step that was cut does not grow. So the limit must not hold an orbit that hardly moves, nor
     * one whose steps are too short for its clock. */
    closure->longest_step =
        hp_select(hp_lt(HP_ZERO, h), hp_fast_max(HP_NEAR_MISS / fastest, longest),
                  closure->longest_step + closure->longest_step);
}

/* Returns the orbits that have returned in the last step, and sets their distance and how long
 * after the anchor that was. */
HP_FUNCTION mask hp_flow_returns(hp_orbit *orbit, hp_sum t, const lane *offset, lane *distance,
                                 lane *when) {
    hp_closure *const closure = &orbit->closure;
    const lane h = hp_between(closure->t, t), *const normal = closure->anchor_slope;
    hp_vector slope;
    hp_rhs_at(orbit, t, orbit->x, slope);
    HP_EACH_VARIABLE (i)
        slope[i] *= closure->weight[i];
    hp_cubic height = {hp_dot(normal, closure->offset), hp_dot(normal, offset), HP_ZERO, HP_ZERO};
    const mask returns = hp_and(hp_lt(height.start, HP_ZERO), hp_le(HP_ZERO, height.end));
    if (hp_any(hp_and(closure->watching, returns))) {
        height.start_slope = h * hp_dot(normal, closure->slope);
        height.end_slope = h * hp_dot(normal, slope);
        const lane u = hp_cubic_zero(height);
        *distance = hp_flow_distance(closure, offset, slope, h, u);
        *when = hp_between(closure->anchor_t, closure->t) + u * h;
        if (HP_LAGS > 0)
            *distance = hp_max(hp_lag_distance(orbit, hp_add(closure->t, u * h)), *distance);
        if (HP_IS_DRIVEN)
            *distance = hp_max(hp_forcing_distance(orbit, hp_add(closure->t, u * h)), *distance);
    }
    if (HP_ADAPTIVE)
        hp_closure_approach(orbit, offset, slope, h);
    hp_copy(closure->offset, offset);
    hp_copy(closure->slope, slope);
    closure->t = t;
    return returns;
}

/* The next step's cubic starts from the state after a jump. */
HP_FUNCTION void hp_closure_skip_jump(hp_orbit *orbit, mask chosen) {
    hp_closure *const closure = &orbit->closure;
    hp_vector slope;
    hp_rhs_at(orbit, orbit->t, orbit->x, slope);
    for (int i = 0; i < HP_VARIABLES; i++) {
        const lane offset = hp_difference(orbit, i, orbit->x[i], closure->anchor[i]);
        hp_set_where(chosen, &closure->offset[i], closure->weight[i] * offset);
        hp_set_where(chosen, &closure->slope[i], closure->weight[i] * slope[i]);
    }
}

/* The right side does not show the phase of a forcing that acts through switches, as their modes
 * are frozen. Closures must then come at even intervals, for long enough to meet a rare pulse. */
#define HP_TIMES_CLOSURES (HP_IS_DRIVEN && HP_SWITCHES > 0)
#define HP_EVEN_SHARE HP_LITERAL(1e-3)
enum { HP_ENOUGH_EVEN_CLOSURES = 64 };

HP_FUNCTION mask hp_closes_unevenly(hp_closure *closure, mask closes, lane when) {
    const lane interval = when - closure->last_closure, before = closure->interval;
    hp_set_where(closes, &closure->last_closure, when);
    hp_set_where(closes, &closure->interval, interval);
    return hp_and(hp_and(closes, hp_lt(HP_ZERO, before)),
                  hp_lt(HP_EVEN_SHARE * before, hp_abs(interval - before)));
}

/* Returns the orbits whose search is over. A near miss ends it too, or an orbit that has not yet
 * converged might close after two laps. */
HP_FUNCTION mask hp_closure_seek(hp_closure *closure, mask returns, lane distance, lane when) {
    closure->returns_sought += hp_one_where(returns);
    hp_set_where(hp_and(returns, hp_le(distance, HP_ONE)), &closure->found, when);
    return hp_and(returns, hp_or(hp_le(distance, HP_NEAR_MISS),
                                 hp_le(HP_MOST_RETURNS, closure->returns_sought)));
}

/* Between two echoes even chaos may stand still or repeat. So returns count only once a delay has
 * passed since the last closure. The margin keeps that off the period of a forcing. */
HP_FUNCTION mask hp_has_new_history(const hp_orbit *orbit, lane when) {
    return hp_le(HP_LITERAL(1.0137) * hp_longest_delay(orbit), when - orbit->closure.last_closure);
}

/* The lags are a small sample of the history, so one or two closures may be chance. The first
 * counts as so many returns that hp_closure_of asks for a third. */
HP_FUNCTION void hp_note_closure_of_history(hp_closure *closure, mask closes, lane when) {
    const mask is_first = hp_and(closes, hp_eq(closure->closures, HP_ONE));
    hp_set_where(is_first, &closure->returns, closure->returns + hp_splat(12));
    hp_set_where(closes, &closure->last_closure, when);
}

/* Comes after each step while the watch is open. `t` is the time of the state. */
HP_OUT_OF_LINE void hp_closure_follow(hp_orbit *orbit, hp_sum t) {
    hp_closure *const closure = &orbit->closure;
    hp_vector offset;
    lane distance = HP_ZERO, when = HP_ZERO;
    HP_EACH_VARIABLE (i) {
        const lane away = hp_difference(orbit, i, orbit->x[i], closure->anchor[i]);
        if (HP_SETTLES_FLOW)
            hp_set_where(closure->is_seeking, &closure->extent[i],
                         hp_fast_max(hp_abs(away), closure->extent[i]));
        offset[i] = closure->weight[i] * away;
        distance = hp_fast_max(hp_abs(offset[i]), distance);
    }
    mask returns = HP_IS_MAP ? hp_all_if(1) : hp_flow_returns(orbit, t, offset, &distance, &when);
    mask watching = hp_and(closure->watching, hp_orbit_running(orbit));
    returns = hp_and(watching, returns);
    if (HP_SETTLES_FLOW) {
        watching =
            hp_and_not(watching, hp_closure_seek(closure, hp_and(returns, closure->is_seeking),
                                                 distance, when));
        returns = hp_and_not(returns, closure->is_seeking);
    }
    if (HP_LAGS > 0)
        returns = hp_and(returns, hp_has_new_history(orbit, when));
    closure->returns += hp_one_where(returns);
    const mask closes = hp_and(returns, hp_le(distance, HP_ONE));
    closure->closures += hp_one_where(closes);
    if (HP_TIMES_CLOSURES)
        closure->returns += hp_select(hp_closes_unevenly(closure, closes, when),
                                      HP_MOST_RETURNS * (closure->closures + HP_ONE), HP_ZERO);
    if (HP_LAGS > 0)
        hp_note_closure_of_history(closure, closes, when);
    const mask is_overdue = hp_le(HP_MOST_RETURNS * (closure->closures + HP_ONE), closure->returns);
    hp_set_where(is_overdue, &closure->closures, HP_ZERO); /* those so far were chance */
    const mask is_unsure =
        hp_lt(closure->closures,
              hp_splat(HP_TIMES_CLOSURES ? HP_ENOUGH_EVEN_CLOSURES : HP_ENOUGH_CLOSURES));
    hp_closure_set_watching(
        orbit, hp_and(watching, hp_or(closure->is_seeking, hp_and_not(is_unsure, is_overdue))));
}

#endif
