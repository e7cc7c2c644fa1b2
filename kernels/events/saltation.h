/* Takes the tangent vectors, and the volume, through a jump.
 *
 * A neighbouring orbit meets the switch later, by a delay. So each vector is carried on along the
 * old field for its delay, is mapped by the resets, and is carried back along the new field. That
 * is the product with the saltation matrix, and it holds for any number of switches that one sets
 * off. */

#include "kernels/events/readings.h"
#include "kernels/sweep/equations.h"
#include "kernels/tangent/frame.h"

#if HP_SWITCHES > 0

/* The frame, and then the edges of a unit cube if volumes are followed. */
#define HP_NEIGHBOURS (HP_VECTORS + HP_TRACE * HP_VARIABLES)

typedef struct {
    hp_vector vectors[HP_ROOM_FOR(HP_NEIGHBOURS)];
    lane delays[HP_ROOM_FOR(HP_NEIGHBOURS)];
    lane number; /* of the switch that they meet after those delays */
} hp_neighbours;

/* Carries each vector along the present field, for this multiple of its delay. */
HP_OUT_OF_LINE void hp_carry_neighbours(hp_orbit *orbit, hp_neighbours *neighbours, lane multiple) {
    hp_vector field;
    hp_rhs_at(orbit, orbit->t, orbit->x, field);
    HP_NO_UNROLL
    for (int k = 0; k < HP_NEIGHBOURS; k++) {
        const lane delay = neighbours->delays[k];
        hp_shift_vector(hp_ne(delay, HP_ZERO), neighbours->vectors[k], multiple * delay, field);
    }
}

/* Takes the neighbours to the switch with this number, whose function has this rate. At an exact
 * graze the delay has no value, and they are taken to miss the switch. */
HP_FUNCTION void hp_saltation_open(hp_orbit *orbit, hp_neighbours *neighbours, lane number,
                                   lane rate) {
    HP_MODE(orbit, HP_MODE_FIRING) = neighbours->number = number;
    hp_copy(neighbours->vectors[0], orbit->x); /* for a chart that has no vectors */
    neighbours->delays[0] = HP_ZERO;
#if HP_VECTORS > 0
    const lane per_rate = -HP_ONE / rate;
    HP_NO_UNROLL
    for (int k = 0; k < HP_NEIGHBOURS; k++) {
        lane *const vector = neighbours->vectors[k];
        HP_EACH_VARIABLE (i)
            vector[i] = k < HP_VECTORS        ? orbit->frame[k][i]
                        : k - HP_VECTORS == i ? orbit->units[i]
                                              : HP_ZERO;
        neighbours->delays[k] =
            hp_finite_or_zero(per_rate * hp_slope_along(orbit, HP_OF_FIRING_SWITCH, k, vector));
    }
    hp_carry_neighbours(orbit, neighbours, HP_ONE);
#else
    (void)rate;
#endif
}

/* Takes the chosen neighbours on to another switch, which the orbit meets at the same instant. */
HP_OUT_OF_LINE void hp_saltation_move_on(hp_orbit *orbit, hp_neighbours *neighbours, mask chosen,
                                         lane number) {
    hp_switch next;
    hp_look_up_switch(orbit, number, &next);
    chosen = hp_and(chosen, hp_ne(next.rate, HP_ZERO));
    hp_vector field;
    hp_rhs_at(orbit, orbit->t, orbit->x, field);
    HP_MODE(orbit, HP_MODE_FIRING) = number;
    hp_set_where(chosen, &neighbours->number, number);
    HP_NO_UNROLL
    for (int k = 0; k < HP_NEIGHBOURS; k++) {
        lane *const vector = neighbours->vectors[k], *const delay = &neighbours->delays[k];
        hp_shift_vector(chosen, vector, -*delay, field);
        const lane slope = hp_slope_along(orbit, HP_OF_FIRING_SWITCH, k, vector);
        hp_set_where(chosen, delay, hp_finite_or_zero(-slope / next.rate));
        hp_shift_vector(chosen, vector, *delay, field);
    }
}

HP_FUNCTION void hp_fire_reset(hp_orbit *orbit, hp_neighbours *neighbours, mask chosen,
                               lane number) {
    hp_jump_input input;
    lane output[2 * HP_VARIABLES];
    HP_MODE(orbit, HP_MODE_FIRING) = number;
    HP_CONSTANTS_AT(c, orbit, orbit->t, orbit->x);
    HP_NO_UNROLL
    for (int k = 0; k < HP_ROOM_FOR(HP_NEIGHBOURS); k++) {
        hp_jump_input_set(input, orbit->x, neighbours->vectors[k], neighbours->delays[k]);
        hp_recall_vector(orbit, orbit->t, HP_VECTORS ? k : HP_NO_VECTOR, neighbours->vectors[k], c);
        hp_reset(c, orbit->t, input, output);
        hp_copy_where(chosen, neighbours->vectors[k], output + HP_VARIABLES);
    }
    hp_copy_where(chosen, orbit->x, output);
}

/* Tells the history of a switch, before which the state was this. */
HP_FUNCTION void hp_note_break(hp_orbit *orbit, const hp_neighbours *neighbours, mask chosen,
                               const lane *before) {
#if HP_LAGS > 0
    mask has_moved = hp_all_if(0);
    for (int row = 0; row < HP_DELAYED; row++) {
        const int i = hp_delayed_variable(row);
        has_moved = hp_or(has_moved, hp_and(chosen, hp_ne(orbit->x[i], before[i])));
    }
    const lane own = hp_select(has_moved, hp_splat(HP_JUMP), hp_splat(HP_KINK));
    hp_set_where(chosen, &orbit->past.next_break, hp_fast_max(own, orbit->past.next_break));
    for (int k = 0; k < HP_VECTORS; k++)
        hp_set_where(has_moved, &orbit->past.shifts[k], neighbours->delays[k]);
#else
    (void)orbit, (void)neighbours, (void)chosen, (void)before;
#endif
}

#if HP_TRACE
/* What has become of the cube's volume, by Gram-Schmidt. It is 0 if that has collapsed. A reset may
 * shorten an edge so much that its square would underflow. */
HP_FUNCTION lane hp_volume_of(const hp_orbit *orbit, hp_vector *edges) {
    lane volume = HP_ONE;
    HP_EACH_VARIABLE (k) {
        lane size = HP_TINY;
        HP_EACH_VARIABLE (i)
            size = hp_fast_max(hp_abs(edges[k][i]) * (orbit->units[i] * orbit->metric[i]), size);
        HP_EACH_VARIABLE (i)
            edges[k][i] /= size;
        for (int j = 0; j < k; j++) {
            const lane overlap =
                hp_frame_dot(orbit, edges[j], edges[k]) / hp_frame_dot(orbit, edges[j], edges[j]);
            hp_shift_vector(hp_is_finite(overlap), edges[k], -overlap, edges[j]);
        }
        lane square = hp_frame_dot(orbit, edges[k], edges[k]);
        hp_frame_clear_rounding(edges[k], HP_ONE, &square);
        volume *= size * hp_sqrt(square);
    }
    return volume;
}
#endif

HP_FUNCTION void hp_saltation_close(hp_orbit *orbit, hp_neighbours *neighbours, mask chosen) {
    if (HP_VECTORS > 0)
        hp_carry_neighbours(orbit, neighbours, -HP_ONE);
    for (int k = 0; k < HP_VECTORS; k++)
        hp_copy_where(chosen, orbit->frame[k], neighbours->vectors[k]);
#if HP_TRACE
    const lane volume = hp_volume_of(orbit, neighbours->vectors + HP_VECTORS);
    const mask collapses = hp_and(chosen, hp_eq(volume, HP_ZERO));
    orbit->growth[HP_VECTORS].collapses += hp_one_where(collapses);
    const lane change = hp_log(hp_select(hp_and_not(chosen, collapses), volume, HP_ONE));
    orbit->log_volume += change;
    orbit->watch.squeeze += hp_abs(change);
#endif
}

#endif
