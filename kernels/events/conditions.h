/* Decides which resets fire at a jump, and in which order.
 *
 * A condition's mode is 1 while it holds, and otherwise -1. A reset becomes due as that turns to 1,
 * and then fires even if an earlier one undoes its condition. Those that are due together are a
 * volley, and fire in the order of the text. What they make true is the next volley.
 *
 * The orbit lands a little past a switch. So a condition which that switch leaves very near its
 * level was on it at the instant, where >= holds and > does not. */

#include "kernels/events/guards.h"

#if HP_SWITCHES > 0

#define HP_FIRST_RESET (HP_SWITCHES - HP_RESETS)
#define HP_EACH_CONDITION(k) HP_EACH_WATCHED (k, HP_FIRST_RESET, HP_SWITCHES)

/* All that one landing sets off. */
typedef struct {
    lane known[HP_FIRST_FEATURE]; /* the values for which the modes were right */
    mask is_due[HP_ROOM_FOR(HP_RESETS)], has_fired[HP_ROOM_FOR(HP_RESETS)];
    mask any_has_fired;
    mask is_by_flow; /* the volley is that of the conditions which the flow has made true */
} hp_cascade;

/* The landing has rounded the time in its own way, which must not look like a jump of a condition.
 * Lags depend on that time too. */
HP_FUNCTION void hp_cascade_start(hp_cascade *cascade, hp_orbit *orbit, mask chosen) {
    int uses_time = HP_LAGS > 0;
    HP_EACH_CONDITION (k)
        uses_time |= hp_watch_uses_time(k);
    if (uses_time)
        hp_watch_read(orbit, chosen);
    HP_EACH_WATCHED (k, 0, HP_FIRST_FEATURE)
        cascade->known[k] = orbit->watch.readings[k];
    for (int k = 0; k < HP_ROOM_FOR(HP_RESETS); k++)
        cascade->is_due[k] = cascade->has_fired[k] = hp_all_if(0);
    cascade->any_has_fired = cascade->is_by_flow = hp_all_if(0);
}

HP_FUNCTION mask hp_is_reset(lane number) {
    return hp_and(hp_lt(hp_splat(HP_FIRST_RESET), number), hp_le(number, hp_splat(HP_SWITCHES)));
}

/* Whether the flow takes the function of switch k through the level of this guard just now. */
HP_FUNCTION mask hp_is_crossing(const hp_orbit *orbit, int k, hp_guard guard) {
    const lane *const readings = orbit->watch.readings;
    const lane height = guard.sense * (readings[k] - guard.level);
    const lane fall = -guard.sense * readings[HP_RATE(k)] * orbit->step;
    const lane noise = readings[HP_NOISE(k)];
    return hp_and(guard.is_on, hp_and(hp_le(height, noise), hp_lt(noise, fall)));
}

/* A frozen condition may pass its level where the true one only touches it, as -abs(x) does. So a
 * switch that it reads goes first, if the orbit has landed on both. */
HP_FUNCTION void hp_prefer_inner_switch(hp_orbit *orbit, mask chosen) {
    hp_watch *const watch = &orbit->watch;
    HP_EACH_WATCHED (k, 0, HP_FIRST_RESET) {
        const int sides =
            !hp_watch_is_in_condition(k) ? 0 : 1 + (hp_watch_kind(k) == HP_WATCH_FLOOR);
        for (int is_upper = 0; is_upper < sides; is_upper++) {
            const hp_guard guard = hp_guard_of(orbit, k, is_upper);
            const mask goes_first = hp_and(hp_and(chosen, hp_is_reset(watch->pending)),
                                           hp_is_crossing(orbit, k, guard));
            hp_set_where(goes_first, &watch->pending, hp_number_of(k));
            hp_set_where(goes_first, &watch->next_mode, guard.next_mode);
        }
    }
}

/* Gives the chosen conditions k their new mode, and makes those due that turn true. */
HP_FUNCTION void hp_set_condition(hp_orbit *orbit, hp_cascade *cascade, int k, mask chosen,
                                  mask holds, mask may_fire) {
    lane *const mode = &HP_SWITCH_MODE(orbit, k);
    mask *const is_due = &cascade->is_due[k - HP_FIRST_RESET];
    const mask turns_true = hp_and(hp_and(chosen, holds), hp_lt(*mode, HP_ZERO));
    *is_due = hp_or(*is_due, hp_and(turns_true, may_fire));
    hp_set_where(chosen, mode, hp_select(holds, HP_ONE, -HP_ONE));
}

/* If the orbit has landed on a condition that turns true, that one is due, with all others that do
 * so at this instant. A wall among them becomes the pending switch, so that the orbit can rest. */
HP_FUNCTION void hp_gather_volley(hp_orbit *orbit, hp_cascade *cascade, mask chosen) {
    hp_watch *const watch = &orbit->watch;
    const lane landed = watch->pending;
    cascade->is_by_flow =
        hp_and(hp_and(chosen, hp_is_reset(landed)), hp_lt(HP_ZERO, watch->next_mode));
    HP_EACH_CONDITION (k) {
        mask turns = hp_eq(landed, hp_number_of(k));
        if (HP_RESETS > 1)
            turns = hp_or(turns, hp_and(hp_lt(HP_SWITCH_MODE(orbit, k), HP_ZERO),
                                        hp_is_crossing(orbit, k, hp_guard_of(orbit, k, 0))));
        turns = hp_and(turns, cascade->is_by_flow);
        hp_set_condition(orbit, cascade, k, turns, turns, turns);
        if (hp_watch_slides(k))
            hp_set_where(turns, &watch->pending, hp_number_of(k));
    }
}

/* How far from its level a condition can be, only because the orbit has landed late. */
HP_FUNCTION lane hp_lateness(const hp_orbit *orbit, int k) {
    const lane *const readings = orbit->watch.readings;
    return hp_splat(4) *
           (readings[HP_NOISE(k)] + hp_noise_of(hp_abs(orbit->step * readings[HP_RATE(k)])));
}

/* Judges the conditions at the instant at which the mod of switch `number` wraps, and is exactly 0.
 * No landing could tell mod(t, 12) < 0 from mod(t, 12) < 1e-12. */
HP_OUT_OF_LINE void hp_judge_at_wrap(hp_orbit *orbit, hp_cascade *cascade, mask chosen,
                                     lane number) {
    hp_readings at_wrap;
    HP_MODE(orbit, HP_MODE_FIRING) = -number;
    hp_read_watched(orbit, orbit->t, orbit->x, at_wrap);
    HP_MODE(orbit, HP_MODE_FIRING) = HP_ZERO;
    const lane *const readings = orbit->watch.readings;
    HP_EACH_CONDITION (k) {
        if (hp_watch_must_cross(k))
            continue;
        const mask differs = hp_or(hp_lt(HP_ZERO, hp_abs(at_wrap[k] - readings[k])),
                                   hp_ne(at_wrap[HP_RATE(k)], readings[HP_RATE(k)]));
        const mask wraps = hp_and(chosen, differs);
        const mask holds =
            hp_watch_holds_at_zero(k) ? hp_le(HP_ZERO, at_wrap[k]) : hp_lt(HP_ZERO, at_wrap[k]);
        hp_set_condition(orbit, cascade, k, wraps, holds, wraps);
        hp_set_where(hp_and(wraps, hp_le(hp_abs(readings[k]), hp_lateness(orbit, k))),
                     &cascade->known[k], readings[k]);
    }
}

/* Whether a condition holds after a jump. One that its own reset puts on its level does not. */
HP_FUNCTION mask hp_holds_after_jump(const hp_orbit *orbit, const hp_cascade *cascade, int k) {
    const lane value = orbit->watch.readings[k];
    const lane late = hp_select(cascade->any_has_fired, HP_ZERO, hp_lateness(orbit, k));
    const mask is_past = hp_lt(hp_fast_max(orbit->watch.readings[HP_NOISE(k)], late), value);
    const mask is_there = hp_le(-late, value);
    if (hp_watch_must_cross(k)) {
        /* Its level disarms it, unless the flow is about to take it across. */
        const mask goes_on = hp_and(hp_lt(HP_SWITCH_MODE(orbit, k), HP_ZERO),
                                    hp_lt(HP_ZERO, orbit->watch.readings[HP_RATE(k)]));
        return hp_or(is_past, hp_and_not(is_there, hp_and_not(goes_on, cascade->any_has_fired)));
    }
    if (!hp_watch_holds_at_zero(k))
        return is_past;
    return hp_or(is_past, hp_and_not(is_there, cascade->has_fired[k - HP_FIRST_RESET]));
}

/* A crossing fires once in a cascade, if a switch takes it past its level, or if resets raise it
 * from at most its level to at least that. The latter arms the chosen ones. */
HP_FUNCTION mask hp_crossing_may_fire(hp_orbit *orbit, const hp_cascade *cascade, int k,
                                      mask chosen) {
    const lane value = orbit->watch.readings[k], known = cascade->known[k];
    const lane late = hp_lateness(orbit, k);
    const mask is_raised = hp_and(hp_le(known, HP_ZERO), hp_lt(late, value - known));
    hp_set_where(hp_and(hp_and(chosen, cascade->any_has_fired), is_raised),
                 &HP_SWITCH_MODE(orbit, k), -HP_ONE);
    const mask by_resets = hp_and_not(is_raised, cascade->has_fired[k - HP_FIRST_RESET]);
    return hp_or(hp_and(cascade->any_has_fired, by_resets),
                 hp_and_not(hp_lt(late, value), cascade->any_has_fired));
}

/* For orbits in which all other modes are right, after a jump at the switch `landed`. A condition
 * turns false at once, and true only between two volleys. Returns the orbits in which one volley
 * has set off another. */
HP_FUNCTION mask hp_judge_conditions(hp_orbit *orbit, hp_cascade *cascade, mask chosen,
                                     lane landed) {
    mask is_between = chosen, has_due = hp_all_if(0);
    HP_EACH_CONDITION (k)
        is_between = hp_and_not(
            is_between, hp_and(cascade->is_due[k - HP_FIRST_RESET], cascade->any_has_fired));
    cascade->is_by_flow = hp_and_not(cascade->is_by_flow, is_between);
    HP_EACH_CONDITION (k) {
        const lane value = orbit->watch.readings[k];
        mask is_new = hp_ne(value, cascade->known[k]);
        if (hp_watch_turn(k))
            is_new = hp_or(is_new, hp_and_not(hp_eq(landed, hp_splat((real)hp_watch_turn(k))),
                                              cascade->any_has_fired));
        is_new = hp_and_not(hp_and(chosen, is_new), hp_is_nan(value));
        const mask holds = hp_holds_after_jump(orbit, cascade, k);
        const mask counts = hp_and(is_new, hp_or(is_between, hp_not(holds)));
        const mask may_fire =
            hp_watch_must_cross(k) ? hp_crossing_may_fire(orbit, cascade, k, counts) : counts;
        hp_set_condition(orbit, cascade, k, counts, holds, may_fire);
        hp_set_where(is_between, &cascade->known[k], value);
        has_due = hp_or(has_due, cascade->is_due[k - HP_FIRST_RESET]);
    }
    return hp_and(hp_and(is_between, cascade->any_has_fired), has_due);
}

/* Takes the first reset that is due off the list, and returns its number, or 0. `is_on_level` are
 * the orbits in which it is still just where the flow has made it true. */
HP_FUNCTION lane hp_take_due_reset(const hp_orbit *orbit, hp_cascade *cascade, mask chosen,
                                   mask *is_on_level) {
    lane number = HP_ZERO;
    *is_on_level = hp_all_if(0);
    HP_EACH_CONDITION (k) {
        const int reset = k - HP_FIRST_RESET;
        const mask fires = hp_and(chosen, cascade->is_due[reset]);
        hp_set_where(fires, &number, hp_number_of(k));
        cascade->is_due[reset] = hp_and_not(cascade->is_due[reset], fires);
        cascade->has_fired[reset] = hp_or(cascade->has_fired[reset], fires);
        cascade->any_has_fired = hp_or(cascade->any_has_fired, fires);
        *is_on_level =
            hp_or(*is_on_level, hp_and(fires, hp_eq(orbit->watch.readings[k], cascade->known[k])));
        chosen = hp_and_not(chosen, fires);
    }
    *is_on_level = hp_and(*is_on_level, cascade->is_by_flow);
    return number;
}

#endif
