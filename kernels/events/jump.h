/* Takes an orbit through the switch that it has landed on, and through all that this sets off: a
 * reset may take the state past another switch, whose own reset then fires at once. */

#include "kernels/events/chatter.h"
#include "kernels/events/modes.h"
#include "kernels/events/saltation.h"
#include "kernels/events/sliding.h"
#include "kernels/measure/closure.h"
#include "kernels/sweep/box.h"

#if HP_SWITCHES > 0

enum { HP_LONGEST_CASCADE = 16 + 4 * HP_SWITCHES };

/* The mode that switch k should have, now that a jump has changed its function. One that is left on
 * its level keeps its mode, and its guard will find the side. A condition there is false. */
HP_FUNCTION lane hp_mode_after_jump(const hp_orbit *orbit, int k) {
    const lane mode = HP_SWITCH_MODE(orbit, k), value = orbit->watch.readings[k];
    const lane noise = orbit->watch.readings[HP_NOISE(k)];
    if (hp_watch_kind(k) == HP_WATCH_FLOOR) {
        const lane outside = hp_abs(value - (mode + HP_LITERAL(0.5))) - HP_LITERAL(0.5);
        return hp_select(hp_le(outside, noise), mode, hp_floor(value));
    }
    if (hp_watch_kind(k) != HP_WATCH_RESET)
        return hp_select(hp_le(hp_abs(value), noise), mode, hp_sign(value));
    const mask holds_on_level = hp_and(hp_all_if(hp_watch_holds_at_zero(k)), hp_eq(value, HP_ZERO));
    /* The orbit lands a little late, when a condition such as mod(t, 12) <= 0 has already failed
     * again. */
    const mask has_just_held = hp_and(
        hp_all_if(hp_watch_uses_time(k)),
        hp_and(hp_le(-(noise + noise), value), hp_lt(orbit->watch.readings[HP_RATE(k)], HP_ZERO)));
    const mask turns_true = hp_and(hp_lt(mode, HP_ZERO), hp_or(holds_on_level, has_just_held));
    return hp_select(hp_or(hp_lt(noise, value), turns_true), HP_ONE, -HP_ONE);
}

/* Returns the number of the first switch that the jump has left with a wrong mode, or 0, and sets
 * its next mode. `known` has the values for which the modes were right. A condition that has turned
 * false sets nothing off, and gets its mode at once. */
HP_FUNCTION lane hp_next_in_cascade(hp_orbit *orbit, mask chosen, lane *known, lane *next_mode) {
    lane number = hp_failed_push(orbit, known);
    HP_EACH_WATCHED (k, 0, HP_SWITCHES) {
        const lane value = orbit->watch.readings[k], mode = hp_mode_after_jump(orbit, k);
        const mask has_changed = hp_and_not(hp_ne(value, known[k]), hp_is_nan(value));
        if (hp_watch_kind(k) == HP_WATCH_RESET) {
            const mask is_false = hp_and(hp_and(chosen, has_changed), hp_lt(mode, HP_ZERO));
            hp_set_where(is_false, &HP_SWITCH_MODE(orbit, k), mode);
        }
        const mask is_first = hp_and(hp_and(chosen, hp_eq(number, HP_ZERO)),
                                     hp_and(has_changed, hp_ne(mode, HP_SWITCH_MODE(orbit, k))));
        hp_set_where(is_first, &number, hp_number_of(k));
        hp_set_where(is_first, next_mode, mode);
        const mask is_right = hp_and(chosen, hp_eq(mode, HP_SWITCH_MODE(orbit, k)));
        hp_set_where(hp_or(is_first, is_right), &known[k], value);
    }
    return number;
}

/* Changes the mode of the pending switch, and of all that this sets off. */
HP_FUNCTION void hp_run_cascade(hp_orbit *orbit, hp_neighbours *neighbours, mask chosen) {
    lane known[HP_FIRST_FEATURE], number = orbit->watch.pending, next_mode = orbit->watch.next_mode;
    HP_EACH_WATCHED (k, 0, HP_FIRST_FEATURE)
        known[k] = orbit->watch.readings[k];
    HP_NO_UNROLL
    for (int round = 0; round < HP_LONGEST_CASCADE && hp_any(chosen); round++) {
        hp_end_sliding(orbit, chosen, &number, &next_mode);
        if (HP_RESETS > 0) {
            hp_switch own;
            hp_look_up_switch(orbit, number, &own);
            const mask turns_true = hp_and(hp_lt(own.mode, HP_ZERO), hp_lt(HP_ZERO, next_mode));
            const mask fires = hp_and(hp_and(chosen, own.is_reset), turns_true);
            if (hp_any(fires))
                hp_fire_reset(orbit, neighbours, fires, number);
        }
        hp_set_mode(orbit, chosen, number, next_mode);
        hp_watch_read(orbit, chosen);
        number = hp_next_in_cascade(orbit, chosen, known, &next_mode);
        chosen = hp_and(chosen, hp_ne(number, HP_ZERO));
    }
    hp_orbit_end(orbit, chosen, HP_POINT_CHATTERING);
}

/* Brings all that follows the orbit from step to step up to its new state. */
HP_FUNCTION void hp_settle_after_jump(hp_orbit *orbit, mask chosen) {
    hp_watch *const watch = &orbit->watch;
    watch->has_wrapped = hp_wrap_at_switches(orbit, chosen);
    if (hp_any(watch->has_wrapped))
        hp_watch_read(orbit, watch->has_wrapped);
    if (hp_any(hp_orbit_wrap_and_check(orbit)))
        hp_orbit_end_out_of_range(orbit);
    hp_copy_where(chosen, watch->x, orbit->x);
    hp_box_include(&orbit->scales.window, orbit, chosen, orbit->x);
    if (hp_closure_is_open(orbit))
        hp_closure_skip_jump(orbit, chosen);
    hp_set_where(chosen, &watch->pending, HP_ZERO);
    hp_set_where(chosen, &watch->limit, HP_LARGEST);
    hp_set_where(chosen, &watch->horizon, HP_LARGEST);
    hp_chatter_count(orbit, chosen);
}

HP_OUT_OF_LINE void hp_jump(hp_orbit *orbit, mask chosen) {
    hp_watch *const watch = &orbit->watch;
    const lane number = watch->pending;
    hp_switch before;
    hp_look_up_switch(orbit, number, &before);
    orbit->effort_left -= 1 + HP_VECTORS;
    hp_copy(watch->before, orbit->x);
    watch->was_kink = before.is_kink;
    hp_set_where(chosen, &watch->fresh, number);
    watch->has_jumped_in_stretch =
        hp_or(watch->has_jumped_in_stretch, hp_and_not(chosen, before.is_kink));

    hp_neighbours neighbours;
    hp_saltation_open(orbit, &neighbours, number, before.rate);
    hp_run_cascade(orbit, &neighbours, chosen);
    if (HP_MAY_SLIDE && hp_any(hp_and(chosen, before.can_slide)))
        hp_begin_sliding(orbit, hp_and(chosen, before.can_slide), number, &before);
    hp_saltation_close(orbit, &neighbours, hp_and_not(chosen, before.is_kink));
    hp_note_break(orbit, &neighbours, chosen, watch->before);
    /* The short steps of a spike say nothing of those after its reset. */
    if (HP_RESETS > 0)
        hp_set_where(hp_and(chosen, before.is_reset), &orbit->step,
                     hp_fast_max(orbit->scales.usual_step, orbit->step));
    hp_settle_after_jump(orbit, chosen);
}

#endif
