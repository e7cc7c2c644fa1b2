/* Takes an orbit through the switch that it has landed on, and through all that this sets off: a
 * reset may take the state past another switch, whose own reset then fires at once. */

#include "kernels/events/chatter.h"
#include "kernels/events/conditions.h"
#include "kernels/events/modes.h"
#include "kernels/events/saltation.h"
#include "kernels/events/sliding.h"
#include "kernels/history/recording.h"
#include "kernels/measure/closure.h"
#include "kernels/sweep/box.h"

#if HP_SWITCHES > 0

enum { HP_LONGEST_CASCADE = 16 + 4 * HP_SWITCHES };

/* The mode that switch k, which is no condition, should have now that a jump has changed its
 * function. One that is left on its level keeps its mode, and its guard will find the side. */
HP_FUNCTION lane hp_mode_after_jump(const hp_orbit *orbit, int k) {
    const lane mode = HP_SWITCH_MODE(orbit, k), value = orbit->watch.readings[k];
    const lane noise = orbit->watch.readings[HP_NOISE(k)];
    if (hp_watch_kind(k) != HP_WATCH_FLOOR)
        return hp_select(hp_le(hp_abs(value), noise), mode, hp_sign(value));
    const lane outside = hp_abs(value - (mode + HP_LITERAL(0.5))) - HP_LITERAL(0.5);
    return hp_select(hp_le(outside, noise), mode, hp_floor(value));
}

/* Returns the number of the first such switch that the jump has left with a wrong mode, or 0, and
 * sets its next mode. `known` has the values for which the modes were right. */
HP_FUNCTION lane hp_first_wrong_mode(hp_orbit *orbit, mask chosen, lane *known, lane *next_mode) {
    lane number = hp_failed_push(orbit, known);
    HP_EACH_WATCHED (k, 0, HP_FIRST_RESET) {
        const lane value = orbit->watch.readings[k], mode = hp_mode_after_jump(orbit, k);
        const mask has_changed = hp_and_not(hp_ne(value, known[k]), hp_is_nan(value));
        const mask is_first = hp_and(hp_and(chosen, hp_eq(number, HP_ZERO)),
                                     hp_and(has_changed, hp_ne(mode, HP_SWITCH_MODE(orbit, k))));
        hp_set_where(is_first, &number, hp_number_of(k));
        hp_set_where(is_first, next_mode, mode);
        const mask is_right = hp_and(chosen, hp_eq(mode, HP_SWITCH_MODE(orbit, k)));
        hp_set_where(hp_or(is_first, is_right), &known[k], value);
    }
    return number;
}

/* Fires the first reset that is due, and returns the orbits that had one. Neighbours meet each of
 * the conditions that the flow has made true at a time of its own. */
HP_FUNCTION mask hp_fire_next(hp_orbit *orbit, hp_cascade *cascade, hp_neighbours *neighbours,
                              mask chosen) {
    mask is_on_level;
    const lane number = hp_take_due_reset(orbit, cascade, chosen, &is_on_level);
    const mask fires = hp_ne(number, HP_ZERO);
    if (!hp_any(fires))
        return fires;
#if HP_RESETS > 1 && HP_VECTORS > 0
    const mask is_other = hp_and(is_on_level, hp_ne(number, neighbours->number));
    if (HP_RARELY(hp_any(is_other)))
        hp_saltation_move_on(orbit, neighbours, is_other, number);
#endif
    hp_fire_reset(orbit, neighbours, fires, number);
    return fires;
}

/* The orbits that have landed on a floor which some condition reads. */
HP_FUNCTION mask hp_is_at_wrap(const hp_orbit *orbit, mask chosen) {
    mask found = hp_all_if(0);
    HP_EACH_WATCHED (k, 0, HP_FIRST_RESET)
        if (hp_watch_kind(k) == HP_WATCH_FLOOR && hp_watch_is_in_condition(k))
            found = hp_or(found, hp_eq(orbit->watch.pending, hp_number_of(k)));
    return hp_and(chosen, found);
}

/* Changes the mode of the pending switch, if there is one, and of all that this sets off. Each
 * round mends one mode, or if all are right fires one reset. */
HP_FUNCTION void hp_run_cascade(hp_orbit *orbit, hp_cascade *cascade, hp_neighbours *neighbours,
                                mask chosen, lane old_mode) {
    const lane landed = orbit->watch.pending;
    lane next_mode = orbit->watch.next_mode;
    lane number = hp_select(cascade->is_by_flow, HP_ZERO, landed);
    /* The instant of a wrap belongs to the higher of its two modes. */
    const mask wraps = hp_is_at_wrap(orbit, chosen);
    const mask falls = hp_and(wraps, hp_lt(next_mode, old_mode));
    if (hp_any(falls))
        hp_judge_at_wrap(orbit, cascade, falls, landed);
    mask is_settled = cascade->is_by_flow;
    HP_NO_UNROLL
    for (int round = 0; round < HP_LONGEST_CASCADE; round++) {
        if (HP_RESETS > 0)
            is_settled =
                hp_and_not(is_settled, hp_fire_next(orbit, cascade, neighbours, is_settled));
        chosen = hp_and_not(chosen, is_settled);
        if (!hp_any(chosen))
            return;
        hp_end_sliding(orbit, chosen, &number, &next_mode);
        hp_set_mode(orbit, chosen, number, next_mode);
        hp_watch_read(orbit, chosen);
        number = hp_first_wrong_mode(orbit, chosen, cascade->known, &next_mode);
        is_settled = hp_and(chosen, hp_eq(number, HP_ZERO));
        const mask rises =
            hp_and_not(hp_and(wraps, is_settled), hp_or(falls, cascade->any_has_fired));
        if (hp_any(rises))
            hp_judge_at_wrap(orbit, cascade, rises, landed);
        const mask goes_on = hp_judge_conditions(orbit, cascade, is_settled, landed);
        if (hp_any(goes_on))
            hp_history_keep_instant(orbit, goes_on, neighbours->vectors, neighbours->delays);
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
    hp_cascade cascade;
    hp_cascade_start(&cascade, orbit, chosen);
    hp_prefer_inner_switch(orbit, chosen);
    hp_gather_volley(orbit, &cascade, chosen);
    const lane number = watch->pending;
    hp_switch before;
    hp_look_up_switch(orbit, number, &before);
    orbit->effort_left -= 1 + HP_VECTORS;
    hp_copy(watch->before, orbit->x);
    hp_set_where(chosen, &watch->fresh, number);

    hp_neighbours neighbours;
    hp_saltation_open(orbit, &neighbours, number, before.rate);
    hp_run_cascade(orbit, &cascade, &neighbours, chosen, before.mode);
    watch->was_kink = hp_and_not(before.is_kink, cascade.any_has_fired);
    watch->has_jumped_in_stretch =
        hp_or(watch->has_jumped_in_stretch, hp_and_not(chosen, watch->was_kink));
    if (HP_MAY_SLIDE && hp_any(hp_and(chosen, before.can_slide)))
        hp_begin_sliding(orbit, hp_and(chosen, before.can_slide), number, &before);
    hp_saltation_close(orbit, &neighbours, hp_and_not(chosen, watch->was_kink));
    hp_note_break(orbit, &neighbours, chosen, watch->before);
    /* The short steps of a spike say nothing of those after its reset. */
    if (HP_RESETS > 0)
        hp_set_where(hp_and(chosen, before.is_reset), &orbit->step,
                     hp_fast_max(orbit->scales.usual_step, orbit->step));
    hp_settle_after_jump(orbit, chosen);
}

#endif
