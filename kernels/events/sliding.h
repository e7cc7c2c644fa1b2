/* An orbit that slides along a switch, or rests on a wall.
 *
 * The generated right side is then the mixture of both sides' fields that keeps the surface's
 * function constant (csrc/expr/sliding.c). The pushes are that function's rates on the orbit's own
 * side and on the other. The orbit slides for as long as both point at the surface. */

#include "kernels/events/readings.h"
#include "kernels/sweep/equations.h"
#include "kernels/tangent/frame.h"

#if HP_MAY_SLIDE

/* A ball has bounced out once its speed is this share of that of its hardest impact, times the root
 * of the tolerance. The energy that it then loses is far below the tolerance. */
#define HP_LAST_BOUNCE HP_LITERAL(0.01)
/* It has also bounced out if its flight would be within this many of the shortest steps, or its
 * height within this many noises. */
#define HP_LEAST_FLIGHT HP_LITERAL(16.0)

HP_FUNCTION mask hp_has_bounced_out(const hp_orbit *orbit, const hp_switch *wall, lane impact) {
    const lane speed = hp_abs(wall->rate), push = orbit->watch.readings[HP_OWN_PUSH];
    const lane by_impact = HP_LAST_BOUNCE * hp_sqrt(orbit->tolerance) * impact;
    const lane by_flight = HP_LEAST_FLIGHT * hp_shortest_cut(orbit) * push;
    const lane by_height = hp_sqrt(hp_splat(2) * HP_LEAST_FLIGHT * wall->noise * push);
    return hp_le(speed, hp_fast_max(by_height, hp_fast_max(by_flight, by_impact)));
}

/* Notes the speed at which the orbit has met a wall. Returns the highest so far at that wall. */
HP_FUNCTION lane hp_note_impact(hp_orbit *orbit, mask chosen, lane number, lane speed) {
    lane hardest = HP_ZERO;
    HP_EACH_WATCHED (k, HP_SWITCHES - HP_RESETS, HP_SWITCHES) {
        lane *const impact = &orbit->watch.impacts[k - (HP_SWITCHES - HP_RESETS)];
        const mask is_it = hp_and(chosen, hp_eq(number, hp_number_of(k)));
        hp_set_where(is_it, impact, hp_fast_max(speed, *impact));
        hp_set_where(is_it, &hardest, *impact);
    }
    return hardest;
}

/* Comes after a jump at this switch, which was as `before` then. An orbit that already slides
 * cannot slide on a second switch, and will chatter there. */
HP_OUT_OF_LINE void hp_begin_sliding(hp_orbit *orbit, mask chosen, lane number,
                                     const hp_switch *before) {
    hp_watch *const watch = &orbit->watch;
    hp_switch now;
    hp_look_up_switch(orbit, number, &now);
    const lane slack = hp_splat(2) * hp_abs(hp_switch_offset(before)) + hp_splat(4) * now.noise;
    chosen = hp_and(chosen, hp_le(hp_abs(now.value - before->value), slack));
    /* A ball that flies off its wall can meet it again. */
    hp_set_mode(orbit, hp_and(hp_and(chosen, now.is_reset), hp_lt(now.rate, HP_ZERO)), number,
                -HP_ONE);
    const lane impact = hp_note_impact(orbit, chosen, number, before->rate);
    const lane side = hp_select(now.is_reset, -HP_ONE,
                                hp_select(now.is_floor, now.mode - before->mode, now.mode));
    const mask heads_back = hp_or(now.is_bounce, hp_lt(side * now.rate, HP_ZERO));
    chosen = hp_and_not(hp_and(chosen, heads_back), hp_slides(orbit));
    if (!hp_any(chosen))
        return;

    hp_set_where(chosen, &HP_MODE(orbit, HP_MODE_SLIDING), number);
    hp_set_where(chosen, &HP_MODE(orbit, HP_MODE_OTHER_SIDE),
                 hp_select(now.is_floor, before->mode, -side));
    hp_watch_read(orbit, chosen);
    const mask is_held = hp_or(now.is_reset, hp_lt(HP_ZERO, side * watch->readings[HP_OTHER_PUSH]));
    const mask flies = hp_and_not(now.is_bounce, hp_has_bounced_out(orbit, &now, impact));
    const mask is_pushed = hp_lt(side * watch->readings[HP_OWN_PUSH], HP_ZERO);
    const mask slides = hp_and(chosen, hp_and_not(hp_and(is_pushed, is_held), flies));
    hp_set_mode(orbit, hp_and(slides, now.is_reset), number, -HP_ONE);
    hp_set_where(slides, &watch->side, side);
    watch->is_on_wall = hp_or(hp_and_not(watch->is_on_wall, slides), hp_and(slides, now.is_reset));
    hp_set_where(hp_and_not(chosen, slides), &HP_MODE(orbit, HP_MODE_SLIDING), HP_ZERO);
    hp_watch_read(orbit, hp_and_not(chosen, slides));
}

/* Ends the sliding of orbits whose `number` is that of a push which has let go. For those it sets
 * the number and the next mode of the switch that they leave. */
HP_FUNCTION void hp_end_sliding(hp_orbit *orbit, mask chosen, lane *number, lane *next_mode) {
    chosen = hp_and(chosen, hp_lt(hp_splat(HP_SWITCHES), *number));
    if (!hp_any(chosen))
        return;
    lane *const sliding = &HP_MODE(orbit, HP_MODE_SLIDING);
    hp_switch left;
    hp_look_up_switch(orbit, *sliding, &left);
    const mask crosses = hp_eq(*number, hp_number_of(HP_OTHER_PUSH));
    hp_set_where(chosen, next_mode,
                 hp_select(crosses, HP_MODE(orbit, HP_MODE_OTHER_SIDE), left.mode));
    hp_set_where(chosen, number, *sliding);
    hp_set_where(chosen, &orbit->watch.fresh, *sliding);
    hp_set_where(chosen, sliding, HP_ZERO);
}

/* The number of a push that a jump has made let go, or 0. A jump that throws the orbit off the
 * surface counts as that of its own side. `known` are the values before the jump. */
HP_FUNCTION lane hp_failed_push(const hp_orbit *orbit, const lane *known) {
    const hp_watch *const watch = &orbit->watch;
    const lane *const readings = watch->readings;
    mask is_thrown = hp_lt(hp_splat(4) * readings[HP_NOISE(HP_SURFACE)],
                           hp_abs(readings[HP_SURFACE] - known[HP_SURFACE]));
    HP_EACH_WATCHED (k, HP_SWITCHES - HP_RESETS, HP_SWITCHES)
        is_thrown = hp_or(is_thrown, hp_and(hp_eq(HP_MODE(orbit, HP_MODE_SLIDING), hp_number_of(k)),
                                            hp_ne(readings[k], known[k])));
    const mask own_fails = hp_or(is_thrown, hp_lt(HP_ZERO, watch->side * readings[HP_OWN_PUSH]));
    const mask other_fails =
        hp_and_not(hp_lt(watch->side * readings[HP_OTHER_PUSH], HP_ZERO), watch->is_on_wall);
    const lane other = hp_select(other_fails, hp_number_of(HP_OTHER_PUSH), HP_ZERO);
    return hp_select(hp_slides(orbit), hp_select(own_fails, hp_number_of(HP_OWN_PUSH), other),
                     HP_ZERO);
}

#if HP_VECTORS > 0
HP_FUNCTION void hp_project_vector(const hp_orbit *orbit, mask chosen, lane *vector, lane multiple,
                                   const lane *direction) {
    const lane whole = hp_select(chosen, hp_frame_dot(orbit, vector, vector), HP_ZERO);
    hp_shift_vector(chosen, vector, multiple, direction);
    lane square = hp_frame_dot(orbit, vector, vector);
    hp_frame_clear_rounding(vector, whole, &square);
}
#else
#define hp_project_vector(orbit, chosen, vector, multiple, direction) ((void)0)
#endif

/* Moves the state and the tangent vectors along a direction, until a function has lost this offset
 * and is constant along each vector. */
HP_OUT_OF_LINE void hp_project(hp_orbit *orbit, mask chosen, int function, const lane *direction,
                               lane offset) {
    const lane per_slope = -HP_ONE / hp_slope_along(orbit, function, HP_NO_VECTOR, direction);
    chosen = hp_and(chosen, hp_is_finite(per_slope));
    HP_NO_UNROLL
    for (int k = 0; k < HP_VECTORS; k++)
        hp_project_vector(orbit, chosen, orbit->frame[k],
                          per_slope * hp_slope_along(orbit, function, k, orbit->frame[k]),
                          direction);
    hp_shift_vector(chosen, orbit->x, per_slope * offset, direction);
}

HP_FUNCTION void hp_hold_on_wall(hp_orbit *orbit, mask chosen, lane depth) {
    hp_vector axis, normal;
    for (int i = 0; i < HP_VARIABLES; i++)
        axis[i] = HP_ZERO;
    HP_MODE(orbit, HP_MODE_FIRING) = HP_MODE(orbit, HP_MODE_SLIDING);
    HP_NO_UNROLL
    for (int i = 0; i < HP_VARIABLES; i++) {
        axis[i] = HP_ONE;
        normal[i] = hp_must_return(i)
                        ? hp_slope_along(orbit, HP_OF_FIRING_SWITCH, HP_NO_VECTOR, axis)
                        : HP_ZERO;
        axis[i] = HP_ZERO;
    }
    hp_project(orbit, chosen, HP_OF_FIRING_SWITCH, normal, depth);
}

/* Comes before each step. The mixed field only keeps a distance from the surface as it is, but the
 * true orbit and its neighbours are on it. So errors across it are taken off, in the direction in
 * which the switch acts, and that direction of the frame collapses. */
HP_OUT_OF_LINE void hp_hold_on_surface(hp_orbit *orbit, mask chosen) {
    const lane number = HP_MODE(orbit, HP_MODE_SLIDING);
    hp_switch on;
    hp_look_up_switch(orbit, number, &on);
    if (HP_RESETS > 0 && hp_any(hp_and(chosen, on.is_bounce)))
        hp_hold_on_wall(orbit, hp_and(chosen, on.is_bounce), on.value);
    hp_vector action, own_field;
    hp_rhs_at(orbit, orbit->t, orbit->x, action);
    HP_MODE(orbit, HP_MODE_SLIDING) = HP_ZERO;
    hp_rhs_at(orbit, orbit->t, orbit->x, own_field);
    HP_MODE(orbit, HP_MODE_SLIDING) = number;
    HP_EACH_VARIABLE (i)
        action[i] -= own_field[i];
    const lane offset =
        hp_select(on.is_bounce, orbit->watch.readings[HP_SURFACE], hp_switch_offset(&on));
    hp_project(orbit, chosen, HP_OF_SURFACE, action, offset);
    orbit->growth[HP_VECTORS].collapses += hp_one_where(chosen);
    hp_watch_read(orbit, chosen);
}

#else

#define hp_begin_sliding(orbit, chosen, number, before) ((void)0)
#define hp_end_sliding(orbit, chosen, number, next_mode) ((void)0)
#define hp_failed_push(orbit, known) HP_ZERO
#define hp_hold_on_surface(orbit, chosen) ((void)0)

#endif
