/* Reads the functions that a flow's steps watch: its switches, the three functions of sliding, and
 * its features, in that order (csrc/expr/watch.h).
 *
 * Lanes meet different switches at once. So a lane names one by its number, which counts from 1 and
 * is 0 for none. */

#include "kernels/events/cubic.h"
#include "kernels/history/lags.h"

#if HP_WATCHED > 0

/* The readings are all values, then all rates, and then all noises. A noise is how far rounding may
 * put a value off. */
#define HP_RATE(k) (HP_WATCHED + (k))
#define HP_NOISE(k) (2 * HP_WATCHED + (k))

/* Few functions unroll, and their tables then fold into constants. */
#if HP_WATCHED <= 8
#define HP_UNROLL_WATCHED HP_UNROLL
#else
#define HP_UNROLL_WATCHED HP_NO_UNROLL
#endif
#define HP_EACH_WATCHED(k, first, end)                                                             \
    HP_UNROLL_WATCHED                                                                              \
    for (int(k) = (first); (k) < (end); (k)++)

#define HP_MODE(orbit, mode) ((orbit)->input.constants[HP_FIRST_MODE + (mode)])
#define HP_SWITCH_MODE(orbit, k) HP_MODE(orbit, HP_MODE_OF_SWITCHES + (k))

/* No step is cut shorter than this for what is watched. */
HP_FUNCTION lane hp_shortest_cut(const hp_orbit *orbit) {
    return hp_splat(HP_REAL_BYTES == 8 ? HP_REAL(0x1p-40) : HP_REAL(0x1p-20)) * orbit->step;
}

HP_FUNCTION lane hp_number_of(int k) {
    return hp_splat((real)(k + 1));
}

HP_OUT_OF_LINE void hp_read_watched(const hp_orbit *orbit, hp_sum t, const lane *x,
                                    lane *readings) {
    hp_vector state;
    if (HP_SWITCHES > 0) /* whose modes go with the state as it is held */
        hp_copy(state, x);
    else
        hp_state_for_probes(orbit, x, state);
    hp_wrap(orbit, state);
    HP_CONSTANTS_AT(c, orbit, t, state);
    hp_watched(c, t, state, readings);
    HP_EACH_WATCHED (k, 0, HP_WATCHED) {
        const lane rate = readings[HP_RATE(k)] = hp_finite_or_zero(readings[HP_RATE(k)]);
        lane of_time = hp_watch_uses_time(k) ? hp_abs(t.high * rate) : HP_ZERO;
        if (HP_LAGS > 0) /* the moment that a lag is read at is rounded as the delay is */
            of_time += hp_longest_delay(orbit) * hp_abs(rate);
        readings[HP_NOISE(k)] = hp_noise_of(readings[HP_NOISE(k)] + of_time);
    }
}

HP_FUNCTION void hp_keep_readings(hp_watch *watch, mask chosen, const lane *readings,
                                  const lane *x) {
    HP_EACH_WATCHED (k, 0, 3 * HP_WATCHED)
        hp_set_where(chosen, &watch->readings[k], readings[k]);
    hp_copy_where(chosen, watch->x, x);
}

/* Comes after each change of the state or of a mode. */
HP_OUT_OF_LINE void hp_watch_read(hp_orbit *orbit, mask chosen) {
    hp_readings readings;
    hp_read_watched(orbit, orbit->t, orbit->x, readings);
    hp_keep_readings(&orbit->watch, chosen, readings, orbit->x);
}

/* Function k along a trial step of length h, at whose end these are the readings. */
HP_FUNCTION hp_cubic hp_watched_path(const hp_orbit *orbit, const lane *readings, int k, lane h) {
    const lane *const start = orbit->watch.readings;
    const hp_cubic path = {start[k], readings[k], h * start[HP_RATE(k)], h * readings[HP_RATE(k)]};
    return path;
}

#if HP_SWITCHES > 0

/* All that is known of one switch in each lane. */
typedef struct {
    mask is_kink, is_floor, is_reset, is_bounce, can_slide;
    lane mode, value, rate, noise;
} hp_switch;

HP_OUT_OF_LINE void hp_look_up_switch(const hp_orbit *orbit, lane number, hp_switch *found) {
    const lane *const readings = orbit->watch.readings;
    const mask none = hp_all_if(0);
    hp_switch own = {none, none, none, none, none, HP_ZERO, HP_ZERO, HP_ZERO, HP_ZERO};
    HP_EACH_WATCHED (k, 0, HP_SWITCHES) {
        const mask is_it = hp_eq(number, hp_number_of(k));
        const int kind = hp_watch_kind(k);
        own.is_kink = hp_or(own.is_kink, kind == HP_WATCH_KINK ? is_it : none);
        own.is_floor = hp_or(own.is_floor, kind == HP_WATCH_FLOOR ? is_it : none);
        own.is_reset = hp_or(own.is_reset, kind == HP_WATCH_RESET ? is_it : none);
        own.is_bounce = hp_or(own.is_bounce, hp_watch_bounces(k) ? is_it : none);
        own.can_slide = hp_or(own.can_slide, hp_watch_slides(k) ? is_it : none);
        hp_set_where(is_it, &own.mode, HP_SWITCH_MODE(orbit, k));
        hp_set_where(is_it, &own.value, readings[k]);
        hp_set_where(is_it, &own.rate, readings[HP_RATE(k)]);
        hp_set_where(is_it, &own.noise, readings[HP_NOISE(k)]);
    }
    *found = own;
}

/* How far a switch's function is from the nearest value at which it switches. */
HP_FUNCTION lane hp_switch_offset(const hp_switch *own) {
    return own->value - hp_select(own->is_floor, hp_floor(own->value + HP_LITERAL(0.5)), HP_ZERO);
}

HP_FUNCTION void hp_set_mode(hp_orbit *orbit, mask chosen, lane number, lane mode) {
    HP_EACH_WATCHED (k, 0, HP_SWITCHES)
        hp_set_where(hp_and(chosen, hp_eq(number, hp_number_of(k))), &HP_SWITCH_MODE(orbit, k),
                     mode);
}

HP_FUNCTION mask hp_slides(const hp_orbit *orbit) {
    return hp_and(hp_all_if(HP_MAY_SLIDE), hp_ne(HP_MODE(orbit, HP_MODE_SLIDING), HP_ZERO));
}

/* The generated functions of a jump take the state, a vector and a delay in one array. */
typedef lane hp_jump_input[2 * HP_VARIABLES + 1];

HP_FUNCTION void hp_jump_input_set(lane *input, const lane *x, const lane *vector, lane delay) {
    hp_copy(input, x);
    hp_copy(input + HP_VARIABLES, vector);
    input[HP_VARIABLES + HP_VARIABLES] = delay;
}

enum { HP_OF_FIRING_SWITCH, HP_OF_SURFACE };

/* The slope of one of those two functions along a vector, whose past is that of the frame's vector
 * k. */
HP_OUT_OF_LINE lane hp_slope_along(const hp_orbit *orbit, int function, int k, const lane *vector) {
    hp_jump_input input;
    lane slopes[2];
    hp_jump_input_set(input, orbit->x, vector, HP_ZERO);
    HP_CONSTANTS_AT(c, orbit, orbit->t, orbit->x);
    hp_recall_vector(orbit, orbit->t, k, vector, c);
    hp_switch_gradients(c, orbit->t, input, slopes);
    return slopes[function];
}

/* Adds a multiple of a direction to a vector. A component that cancels becomes exactly 0, so that a
 * vector which a jump wipes out is seen to collapse. */
HP_FUNCTION void hp_shift_vector(mask chosen, lane *vector, lane multiple, const lane *direction) {
    HP_EACH_VARIABLE (i)
        hp_set_where(chosen, &vector[i], hp_flush(vector[i] + multiple * direction[i], vector[i]));
}

#endif

#endif
