/* Ends a step exactly where the orbit meets a switch.
 *
 * A guard is the distance of a switch's function from the level at which its mode stops being
 * right. A trial that takes a guard through 0 is tried again, up to the zero of the guard's cubic.
 * So lanes that locate a switch and lanes that just go on take the same steps together. A trial
 * that ends very near the zero lands on it, by a step of Euler's whose error is within the
 * tolerance.
 *
 * The zero lies past the level by the function's noise. So the orbit has plainly crossed, the new
 * mode's guard starts out positive, and no switch fires again where it just did. */

#include "kernels/events/readings.h"
#include "kernels/sweep/equations.h"

/* What the watched functions say of a trial step. */
typedef struct {
    lane share; /* of its length to try in its place, or 1 */
    lane reach; /* about the longest step that can follow it */
    /* The switch that it lands on: its number and its next mode; the value that its function is to
     * have there, and that value's noise; and how much later than the trial's end that is. */
    lane number, next_mode, target, noise, shift;
    mask is_at_start; /* the switch changes before the trial, which is then dropped */
    mask is_steep;    /* some feature is active in it */
} hp_review;

#if HP_SWITCHES > 0

/* A step that sets off along a level is halved down to this share of what the error allows. */
#define HP_FIRST_STEP_OFF_LEVEL HP_LITERAL(0x1p-6)

typedef struct {
    mask is_on;
    lane level, sense; /* the function is to stay above the level, or with a sense of -1 below it */
    lane next_mode;
} hp_guard;

/* A floor has a guard on each side. The two pushes are guarded while the orbit slides. */
HP_FUNCTION hp_guard hp_guard_of(const hp_orbit *orbit, int k, int is_upper) {
    if (k >= HP_SWITCHES) {
        const int is_own = k == HP_OWN_PUSH;
        const mask is_on =
            is_own ? hp_slides(orbit) : hp_and_not(hp_slides(orbit), orbit->watch.is_on_wall);
        const hp_guard push = {is_on, HP_ZERO, is_own ? -orbit->watch.side : orbit->watch.side,
                               HP_ZERO};
        return push;
    }
    const lane mode = HP_SWITCH_MODE(orbit, k), sense = is_upper ? -HP_ONE : HP_ONE;
    const mask is_on = hp_ne(HP_MODE(orbit, HP_MODE_SLIDING), hp_number_of(k));
    const hp_guard of_floor = {is_on, is_upper ? mode + HP_ONE : mode, sense, mode - sense};
    const hp_guard of_sign = {hp_and(is_on, hp_ne(mode, HP_ZERO)), HP_ZERO, mode, -mode};
    return hp_watch_kind(k) == HP_WATCH_FLOOR ? of_floor : of_sign;
}

/* The time until a parabola reaches 0. It is NaN or infinite if it never does. */
HP_FUNCTION lane hp_time_to_zero(lane height, lane speed, lane bend) {
    const lane time =
        (height + height) / (speed + hp_sqrt(speed * speed - (height + height) * bend));
    return hp_select(hp_le(HP_ZERO, time), time, HP_LARGEST);
}

/* How long Euler's step of a landing may be. Its error goes as the square of that. */
HP_FUNCTION lane hp_landing_window(const hp_orbit *orbit, const hp_workspace *work, lane h) {
    lane scale = hp_fast_min(orbit->step, orbit->watch.since + h);
#if HP_IS_STIFF
    scale = hp_fast_min(HP_ONE / work->fastest_rate, scale);
#else
    (void)work;
#endif
    return HP_LITERAL(0.5) * hp_sqrt(orbit->tolerance) * scale;
}

typedef struct {
    mask chosen;
    lane h, window;
    const lane *readings; /* at its end */
} hp_trial;

/* A guard along a trial. The path is its function's distance from the target. */
typedef struct {
    mask is_on, has_crossed;
    hp_cubic path;
    lane target, noise;
    lane speed, bend; /* of its approach at the end, in the trial's length as the unit of time */
} hp_approach;

HP_FUNCTION hp_approach hp_approach_of(const hp_orbit *orbit, const hp_trial *trial, int k,
                                       hp_guard guard) {
    const hp_cubic function = hp_watched_path(orbit, trial->readings, k, trial->h);
    const lane noise = trial->readings[HP_NOISE(k)] + hp_noise_of(hp_abs(function.end_slope));
    /* A guard that would start below 0, as the error of a step may leave it, starts at 0. */
    const lane past = hp_fast_max(guard.sense * (guard.level - function.start), noise);
    const lane target = guard.level - guard.sense * past;
    const hp_cubic path = hp_cubic_above(function, target, guard.sense);
    /* Most steps stay far from the switch, and so will the next. */
    const lane fall = hp_abs(path.start_slope) + hp_abs(path.end_slope);
    const mask is_near = hp_le(path.end, hp_splat(2) * fall + noise);
    const hp_approach approach = {hp_and(hp_and(trial->chosen, guard.is_on), is_near),
                                  hp_lt(path.end, -HP_LITERAL(0.5) * noise),
                                  path,
                                  target,
                                  noise,
                                  -path.end_slope,
                                  path.end_slope - path.start_slope};
    return approach;
}

/* Returns the orbits that can land on the guard's zero, and sets how much later than the trial's
 * end that is. */
HP_FUNCTION mask hp_can_land(const hp_orbit *orbit, const hp_trial *trial,
                             const hp_approach *approach, lane *shift) {
    const lane height = approach->path.end, speed = approach->speed,
               time = trial->h * height / speed;
    /* Near a graze the speed changes too soon for Euler's step. */
    mask is_steady = hp_le(hp_abs(height * approach->bend), HP_LITERAL(0.1) * speed * speed);
    if (HP_CAPS_STEP) /* such a trial may have blown up, and its speed then means nothing */
        is_steady = hp_and(is_steady, hp_le(hp_abs(height), hp_abs(approach->path.start_slope)));
    const mask is_in_window = hp_and(hp_and(hp_le(hp_abs(time), trial->window), is_steady),
                                     hp_le(time, hp_time_to_stop(orbit) - trial->h));
    const mask is_there = hp_le(hp_abs(height), HP_LITERAL(0.5) * approach->noise);
    const mask must_land =
        hp_and(approach->has_crossed, hp_le(trial->h, hp_splat(2) * hp_shortest_cut(orbit)));
    const mask falls = hp_lt(HP_ZERO, speed);
    *shift = hp_select(hp_or(is_in_window, hp_and(must_land, falls)), time, HP_ZERO);
    return hp_or(hp_and(falls, hp_or(is_in_window, is_there)), must_land);
}

/* A reset cuts the history off at its level, so a delayed copy of its condition has no room to
 * cross. Returns the trials that end at an echo, with such a condition k on its level. */
HP_FUNCTION mask hp_touches_at_echo(const hp_orbit *orbit, const hp_trial *trial, int k,
                                    hp_guard guard, const hp_approach *approach) {
#if HP_LAGS > 0
    const lane slack = hp_splat(2) * HP_ECHO_SLACK * hp_longest_delay(orbit);
    const lane margin = hp_splat(4) * approach->noise + approach->speed * (slack / trial->h);
    const mask may_turn_true =
        hp_and(hp_all_if(k >= HP_SWITCHES - HP_RESETS && k < HP_SWITCHES),
               hp_and(hp_lt(guard.sense, HP_ZERO), hp_lt(HP_ZERO, approach->speed)));
    return hp_and(may_turn_true, hp_and(hp_le(orbit->past.reach - trial->h, slack),
                                        hp_le(hp_abs(approach->path.end), margin)));
#else
    (void)orbit, (void)trial, (void)k, (void)guard, (void)approach;
    return hp_all_if(0);
#endif
}

/* The share of a trial that guard k allows. */
HP_FUNCTION lane hp_guard_share(const hp_orbit *orbit, const hp_trial *trial, int k,
                                const hp_approach *approach, mask lands) {
    const hp_cubic path = approach->path;
    /* The guard of the last switch may set off along the level, as a high power of the time. Its
     * hull then dips at any length. */
    const mask sets_off = hp_and(hp_eq(orbit->watch.fresh, hp_number_of(k)),
                                 hp_le(trial->h, HP_FIRST_STEP_OFF_LEVEL * orbit->step));
    const mask may_dip =
        hp_lt(hp_cubic_hull(path).least, hp_fast_min(path.end, HP_ZERO) - approach->noise);
    const lane share = hp_select(hp_and_not(may_dip, sets_off), HP_LITERAL(0.5), HP_ONE);
    const mask overshoots = hp_and(approach->is_on, hp_and_not(approach->has_crossed, lands));
    if (!hp_any(overshoots))
        return share;
    const lane most = hp_fast_min(share, HP_ONE - HP_EPSILON);
    return hp_select(overshoots, hp_fast_min(hp_cubic_first_zero(path), most), share);
}

HP_FUNCTION void hp_review_guard(const hp_orbit *orbit, const hp_trial *trial, int k,
                                 hp_guard guard, hp_review *review) {
    const hp_approach approach = hp_approach_of(orbit, trial, k, guard);
    if (!hp_any(approach.is_on))
        return;
    lane shift;
    const mask lands = hp_or(hp_can_land(orbit, trial, &approach, &shift),
                             hp_touches_at_echo(orbit, trial, k, guard, &approach));
    const lane share = hp_guard_share(orbit, trial, k, &approach, lands);
    const lane reach = trial->h * hp_time_to_zero(approach.path.end, approach.speed, approach.bend);
    hp_set_where(approach.is_on, &review->share, hp_fast_min(share, review->share));
    hp_set_where(approach.is_on, &review->reach, hp_fast_min(reach, review->reach));

    const mask is_first = hp_and(hp_and(approach.is_on, lands), hp_lt(shift, review->shift));
    hp_set_where(is_first, &review->number, hp_number_of(k));
    hp_set_where(is_first, &review->next_mode, guard.next_mode);
    hp_set_where(is_first, &review->target, approach.target);
    hp_set_where(is_first, &review->noise, approach.noise);
    hp_set_where(is_first, &review->shift, shift);
}

/* The mode of a sign is 0 while its function is exactly 0, and any mode is NaN while its function
 * is. Such a switch has no guard. It takes the side that the trial has gone to, from the start. */
HP_FUNCTION void hp_review_departure(const hp_orbit *orbit, const hp_trial *trial, int k,
                                     hp_review *review) {
    const int is_floor = hp_watch_kind(k) == HP_WATCH_FLOOR;
    const lane mode = HP_SWITCH_MODE(orbit, k), value = trial->readings[k];
    const mask is_loose = is_floor ? hp_is_nan(mode) : hp_ne(hp_abs(mode), HP_ONE);
    const mask departs = hp_and(hp_and(trial->chosen, is_loose), hp_lt(HP_ZERO, hp_abs(value)));
    if (!HP_RARELY(hp_any(departs)))
        return;
    const mask is_first = hp_and_not(departs, review->is_at_start);
    review->is_at_start = hp_or(review->is_at_start, departs);
    hp_set_where(is_first, &review->number, hp_number_of(k));
    hp_set_where(is_first, &review->next_mode, is_floor ? hp_floor(value) : hp_sign(value));
}

HP_FUNCTION void hp_review_switches(const hp_orbit *orbit, const hp_workspace *work, mask chosen,
                                    lane h, const lane *readings, hp_review *review) {
    const hp_trial trial = {chosen, h, hp_landing_window(orbit, work, h), readings};
    HP_EACH_WATCHED (k, 0, HP_SWITCHES + 2 * HP_MAY_SLIDE) {
        const int sides = hp_watch_kind(k) == HP_WATCH_FLOOR ? 2 : 1;
        HP_NO_UNROLL
        for (int is_upper = 0; is_upper < sides; is_upper++)
            hp_review_guard(orbit, &trial, k, hp_guard_of(orbit, k, is_upper), review);
    }
    HP_EACH_WATCHED (k, 0, HP_SWITCHES)
        hp_review_departure(orbit, &trial, k, review);
}

/* Moves a trial's end state x along its slope, until the switch's function has its target. That is
 * Newton's method, whose first round is exact for a linear function. Returns the time that it took,
 * and renews the readings. */
HP_FUNCTION lane hp_land_state(const hp_orbit *orbit, mask chosen, const hp_review *review, lane h,
                               const lane *slope, lane *x, lane *readings) {
    enum { MOST_ROUNDS = 4 };
    const lane most = hp_splat(2) * hp_abs(review->shift);
    const lane latest = hp_fast_min(most, hp_time_to_stop(orbit) - h);
    const lane earliest = -hp_fast_min(most, HP_LITERAL(0.999) * h);
    lane shift = HP_ZERO, wanted = review->shift;
    HP_NO_UNROLL
    for (int round = 0; round < MOST_ROUNDS && hp_any(chosen); round++) {
        wanted = hp_fast_min(hp_fast_max(wanted, earliest), latest);
        HP_EACH_VARIABLE (i)
            hp_set_where(chosen, &x[i], x[i] + (wanted - shift) * slope[i]);
        hp_set_where(chosen, &shift, wanted);
        hp_readings there;
        hp_read_watched(orbit, hp_time_plus(orbit->t, h + shift), x, there);
        lane miss = HP_ZERO, rate = HP_ONE;
        HP_EACH_WATCHED (k, 0, HP_SWITCHES + 2 * HP_MAY_SLIDE) {
            const mask is_it = hp_eq(review->number, hp_number_of(k));
            hp_set_where(is_it, &miss, review->target - there[k]);
            hp_set_where(is_it, &rate, there[HP_RATE(k)]);
        }
        HP_EACH_WATCHED (k, 0, 3 * HP_WATCHED)
            hp_set_where(chosen, &readings[k], there[k]);
        chosen = hp_and(chosen, hp_lt(HP_LITERAL(0.5) * review->noise, hp_abs(miss)));
        wanted = shift + hp_finite_or_zero(miss / rate);
    }
    return shift;
}

/* Lands the chosen trials, with their tangent vectors and volumes. Returns the steps' new lengths.
 */
HP_OUT_OF_LINE lane hp_land(hp_orbit *orbit, hp_workspace *work, mask chosen,
                            const hp_review *review, lane h, lane *x, lane *readings) {
    HP_CONSTANTS_AT(constants, orbit, hp_time_plus(orbit->t, h), x);
    hp_vector slope;
    hp_stage_rhs(constants, hp_time_plus(orbit->t, h), x, slope, work->linear[0]);
    const lane shift = hp_land_state(orbit, chosen, review, h, slope, x, readings);
    HP_NO_UNROLL
    for (int k = 0; k < HP_VECTORS; k++) {
        lane *const vector = work->trial_frame[k];
        hp_recall_vector(orbit, hp_time_plus(orbit->t, h), k, vector, constants);
        hp_stage_tangent(constants, work->linear[0], vector, slope);
        HP_EACH_VARIABLE (i)
            hp_set_where(chosen, &vector[i], vector[i] + shift * slope[i]);
    }
    if (HP_TRACE)
        hp_set_where(chosen, &work->trial_log_volume,
                     work->trial_log_volume + shift * hp_trace(constants, work->linear[0]));
    return h + shift;
}

#endif
