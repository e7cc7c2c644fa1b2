/* Keeps the modes of the switches right where no switch has been crossed: at the start, and when an
 * angle or a phase loses its whole turns. */

#include "kernels/events/readings.h"

#if HP_SWITCHES > 0

/* A condition that has only just turned true at the start still fires, as when a run goes on from a
 * spike. It may be past by this share of its terms, or by a first step. A crossing does so only
 * from an inherited start. */
#define HP_BARELY_PAST HP_LITERAL(1e-6)

HP_FUNCTION lane hp_mode_at_start(const hp_orbit *orbit, int k) {
    const lane *const readings = orbit->watch.readings;
    if (hp_watch_kind(k) == HP_WATCH_FLOOR)
        return hp_floor(readings[k]);
    if (hp_watch_kind(k) != HP_WATCH_RESET)
        return hp_sign(readings[k]);
    const lane terms = readings[HP_NOISE(k)] / hp_noise_of(HP_ONE);
    const lane past =
        hp_fast_max(HP_BARELY_PAST * terms + orbit->step * readings[HP_RATE(k)], HP_ZERO);
    const mask is_on_level = hp_eq(readings[k], HP_ZERO);
    mask may_fire = hp_le(readings[k], past);
    if (hp_watch_must_cross(k))
        may_fire = hp_and(may_fire, hp_ne(orbit->input.settings[HP_IN_IS_INHERITED], HP_ZERO));
    /* One that stands still on its level has held all along, but a wall must stay ready. */
    if (hp_watch_holds_at_zero(k) && !hp_watch_slides(k))
        may_fire = hp_and_not(may_fire, hp_and(is_on_level, hp_eq(readings[HP_RATE(k)], HP_ZERO)));
    return hp_select(may_fire, -HP_ONE, hp_select(is_on_level, HP_ONE, hp_sign(readings[k])));
}

/* An angle whose wrap is a switch is wrapped only between two steps. Returns the orbits in which
 * one was. The right side reads the angle less its mode's turns, so that sees no change. */
HP_FUNCTION mask hp_wrap_at_switches(hp_orbit *orbit, mask chosen) {
    mask wrapped = hp_all_if(0);
    HP_EACH_VARIABLE (i) {
        if (hp_wrap_switch(i) < 0)
            continue;
        lane *const turns = &HP_SWITCH_MODE(orbit, hp_wrap_switch(i));
        const mask wraps = hp_and(chosen, hp_ne(*turns, HP_ZERO));
        const mask slides_there =
            hp_eq(HP_MODE(orbit, HP_MODE_SLIDING), hp_number_of(hp_wrap_switch(i)));
        HP_MODE(orbit, HP_MODE_OTHER_SIDE) -=
            hp_select(hp_and(wraps, slides_there), *turns, HP_ZERO);
        hp_set_where(wraps, &orbit->x[i], orbit->x[i] - *turns * hp_period_of(orbit, i));
        hp_set_where(wraps, turns, HP_ZERO);
        wrapped = hp_or(wrapped, wraps);
    }
    return wrapped;
}

/* A switch may read the modes of earlier ones, so each round gets one more layer right. */
HP_FUNCTION void hp_modes_start(hp_orbit *orbit) {
    mask changes = hp_all_if(1);
    HP_NO_UNROLL
    for (int round = 0; round <= HP_SWITCHES && hp_any(changes); round++) {
        hp_watch_read(orbit, hp_all_if(1));
        changes = hp_all_if(0);
        HP_NO_UNROLL
        for (int k = 0; k < HP_SWITCHES; k++) {
            const lane mode = hp_mode_at_start(orbit, k), before = HP_SWITCH_MODE(orbit, k);
            const mask stays_nan = hp_and(hp_is_nan(mode), hp_is_nan(before));
            changes = hp_or(changes, hp_and_not(hp_ne(mode, before), stays_nan));
            HP_SWITCH_MODE(orbit, k) = mode;
        }
    }
    hp_wrap_at_switches(orbit, hp_all_if(1));
}

/* Shifts the first floor whose function has moved by whole numbers since `known`. Returns the
 * orbits that had one. */
HP_FUNCTION mask hp_shift_first_floor(hp_orbit *orbit, mask chosen, lane *known) {
    hp_watch *const watch = &orbit->watch;
    mask left = chosen;
    HP_EACH_WATCHED (k, 0, HP_SWITCHES) {
        if (hp_watch_kind(k) != HP_WATCH_FLOOR)
            continue;
        const lane moved = hp_floor(watch->readings[k] - known[k] + HP_LITERAL(0.5));
        const lane shift = hp_select(left, hp_finite_or_zero(moved), HP_ZERO);
        const mask slides_there = hp_eq(HP_MODE(orbit, HP_MODE_SLIDING), hp_number_of(k));
        HP_SWITCH_MODE(orbit, k) += shift;
        HP_MODE(orbit, HP_MODE_OTHER_SIDE) += hp_select(slides_there, shift, HP_ZERO);
        watch->next_mode += hp_select(hp_eq(watch->pending, hp_number_of(k)), shift, HP_ZERO);
        known[k] += shift;
        left = hp_and(left, hp_eq(shift, HP_ZERO));
    }
    return hp_and_not(chosen, left);
}

/* For orbits whose state has changed between two steps, in a way that the equations do not feel. */
HP_OUT_OF_LINE void hp_modes_follow_turns(hp_orbit *orbit, mask moved) {
    lane known[HP_SWITCHES];
    HP_EACH_WATCHED (k, 0, HP_SWITCHES)
        known[k] = orbit->watch.readings[k];
    HP_NO_UNROLL
    for (int round = 0; round <= HP_SWITCHES && hp_any(moved); round++) {
        hp_watch_read(orbit, moved);
        moved = hp_shift_first_floor(orbit, moved, known);
    }
}

#endif
