/* The controller (steps.h) of adaptive steps. Each lane chooses its own lengths from its own error
 * estimates, and so keeps its own clock. A step that a lane rejects leaves that lane as it was. */

#include "kernels/events/watch.h"
#include "kernels/history/echoes.h"
#include "kernels/measure/closure.h"
#include "kernels/measure/observe.h"
#include "kernels/measure/signature.h"
#include "kernels/step/dips.h"
#include "kernels/step/runaway.h"
#include "kernels/step/scales.h"
#include "kernels/step/stiffness.h"
#include "kernels/tangent/resolution.h"

/* Steps are as long as the frame's fastest direction allows, so few fit between two
 * orthonormalisations. Jumps squeeze the frame further. */
#ifndef HP_BLOCK_STEPS
#define HP_BLOCK_STEPS (HP_MAY_COLLAPSE && HP_VECTORS > 1 ? 2 : 4)
#endif
/* Scales, dips and escapes are looked after this often. It is a multiple of every block's steps. */
enum { HP_STEPS_PER_UPKEEP = 16 };

/* The next step is this share of the length at which the error would just reach the tolerance, but
 * between these multiples of the last. */
#define HP_SAFETY HP_LITERAL(0.78)
#define HP_LEAST_STEP_FACTOR HP_LITERAL(0.2)
#define HP_MOST_STEP_FACTOR HP_LITERAL(2.0)
#define HP_LEAST_TREND HP_LITERAL(0.5)
/* An orbit whose steps have shrunk to this share of the first one may be stuck. */
#define HP_NEGLIGIBLE_STEP HP_LITERAL(0x1p-60)

/* The largest of some squared errors, and their total, which unlike a maximum keeps a NaN. */
typedef struct {
    lane largest, total;
} hp_error_norm;

HP_FUNCTION void hp_error_include(hp_error_norm *norm, lane square) {
    norm->largest = hp_fast_max(square, norm->largest);
    norm->total += square;
}

/* Tries a step, into x and the trial frame from its vector `first` on. The tangent vectors count in
 * the error: the state alone would allow any step at an equilibrium. */
HP_FUNCTION hp_error_norm hp_orbit_try(hp_orbit *orbit, hp_workspace *work, lane h, lane *x,
                                       int first) {
    (void)first;
    hp_error_norm norm = {HP_ZERO, HP_ZERO};
    const lane unit = hp_error_unit(h);
    hp_vector error;
    hp_step_state(orbit, work, orbit->t, h, orbit->x, x, error);
    HP_EACH_VARIABLE (i) {
        const lane scaled = error[i] * (unit / hp_error_allowed(orbit, i, h, x[i]));
        hp_error_include(&norm, scaled * scaled);
    }
    const mask fails = hp_and_not(hp_and(hp_orbit_running(orbit), hp_is_short_step(orbit, h)),
                                  hp_le(norm.total, HP_ONE));
    if (HP_RARELY(hp_any(fails))) {
        hp_error_norm second = {HP_ZERO, HP_ZERO};
        HP_EACH_VARIABLE (i) {
            const lane scaled = unit * error[i] / hp_error_allowed_at_most(orbit, i, h, x[i]);
            hp_error_include(&second, scaled * scaled);
        }
        hp_set_where(fails, &norm.largest, second.largest);
        hp_set_where(fails, &norm.total, second.total);
    }
#if HP_VECTORS > 0
    const lane scale = unit / orbit->tolerance;
#if HP_IS_STIFF
    hp_error_include(&norm, hp_try_stiff_frame(orbit, work, h, x, error, norm.largest));
#else
    HP_NO_UNROLL
    for (int k = first; k < HP_VECTORS; k++) {
        const lane square = hp_try_tangent(orbit, work, h, scale, k);
        hp_error_include(&norm, HP_MAY_FOLLOW_FLOW && k == 0
                                    ? hp_select(orbit->follows_flow, HP_ZERO, square)
                                    : square);
    }
#endif
    if (HP_TRACE) {
        work->trial_log_volume = hp_step_log_volume(orbit, work, h, error);
        hp_error_include(&norm, (scale * error[0]) * (scale * error[0]));
    }
#endif
    return norm;
}

HP_FUNCTION void hp_orbit_accept(hp_orbit *orbit, const hp_workspace *work, mask accepted, lane h,
                                 const lane *x, int first) {
    hp_copy_where(accepted, orbit->x, x);
    hp_keep_carry(orbit, work, accepted);
    HP_UNROLL_SMALL
    for (int k = 0; k < HP_VECTORS; k++)
        if (k > 0 || first == 0)
            hp_copy_where(accepted, orbit->frame[k], work->trial_frame[k]);
    if (HP_TRACE)
        orbit->log_volume += hp_select(accepted, work->trial_log_volume, HP_ZERO);
    const lane elapsed = hp_select(accepted, h, HP_ZERO);
    const mask arrived = hp_and(accepted, hp_eq(h, orbit->time_left.high));
    orbit->t = hp_add(orbit->t, elapsed);
    orbit->time_left =
        hp_select_sum(arrived, hp_sum_of(HP_ZERO), hp_add(orbit->time_left, -elapsed));
    if (HP_RARELY(hp_any(hp_orbit_wrap_and_check(orbit))))
        hp_orbit_end_out_of_range(orbit);
}

/* Ends the orbits that no step can move: they would hold their neighbours until max_steps. */
HP_OUT_OF_LINE void hp_orbit_end_stuck(hp_orbit *orbit, mask crawling, mask finite) {
    const mask invalid = hp_and_not(crawling, finite);
    const mask stalled = hp_and(crawling, hp_lt(orbit->step, HP_TINY));
    hp_runaway_end_blow_ups(orbit, hp_or(invalid, stalled));
    hp_orbit_end(orbit, invalid, HP_POINT_INVALID);
    hp_orbit_end(orbit, stalled, HP_POINT_STALLED);
}

/* The error goes as the step to the power HP_ORDER, and the norm holds its square. */
HP_FUNCTION lane hp_step_factor(hp_error_norm error, mask finite) {
    const lane ideal = HP_SAFETY * hp_rough_inverse_root(error.largest, 2 * HP_ORDER);
    const lane limited = hp_fast_max(hp_fast_min(ideal, HP_MOST_STEP_FACTOR), HP_LEAST_STEP_FACTOR);
    return hp_select(finite, limited, HP_LEAST_STEP_FACTOR);
}

/* Towards a spike each step must be shorter than the last, and every other one would be rejected.
 * So a shrinking of the ideal step is taken to go on (Gustafsson, 1994). Smooth explicit flows gain
 * nothing. */
HP_FUNCTION lane hp_foresee_shrinking(hp_orbit *orbit, mask accepted, mask is_known, lane ideal) {
    if (HP_RESETS + HP_IS_STIFF == 0)
        return ideal;
    const lane trend = hp_fast_max(hp_fast_min(ideal / orbit->ideal_step, HP_ONE), HP_LEAST_TREND);
    hp_set_where(accepted, &orbit->ideal_step, hp_select(is_known, ideal, HP_ZERO));
    return hp_select(accepted, trend * ideal, ideal);
}

HP_FUNCTION void hp_orbit_step(hp_orbit *orbit, int first) {
    const mask has_time = hp_lt(HP_ZERO, orbit->time_left.high);
    const mask has_prepared = hp_watch_prepare(orbit, hp_and(hp_orbit_running(orbit), has_time));
    const mask active = hp_history_prepare(orbit, has_prepared);
    const lane allowed = hp_history_limit(orbit, hp_time_to_stop(orbit));
    const lane longest = hp_watch_limit(orbit, hp_closure_limit(orbit, allowed));
    const lane tried = hp_fast_min(orbit->step, longest);
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_vector x;
    const hp_error_norm error = hp_orbit_try(orbit, work, tried, x, first);
    const mask finite = hp_le(error.total, HP_LARGEST);
    const mask passes = hp_and(hp_and(active, finite), hp_le(error.largest, HP_ONE));
    lane h = tried;
    const mask accepted = hp_watch_review(orbit, work, passes, &h, x);

    /* A step that was cut short, as to meet the segment's end, says little about the next. */
    const mask was_cut = hp_and_not(passes, hp_and(accepted, hp_le(orbit->step, tried)));
    const lane ideal = tried * hp_step_factor(error, finite);
    hp_set_where(hp_and_not(active, was_cut), &orbit->step,
                 hp_foresee_shrinking(orbit, accepted, hp_not(was_cut), ideal));
    if (HP_CAPS_STEP)
        orbit->step = hp_fast_min(orbit->input.settings[HP_IN_STEP], orbit->step);

    hp_span_open(orbit, accepted, orbit->t, h);
    hp_history_follow_landing(orbit, work, tried, h, x);
    hp_history_append(orbit, work, accepted, tried);
    hp_orbit_accept(orbit, work, accepted, h, x, first);
    hp_scales_follow(orbit, accepted, h);
    if (HP_SWITCHES > 0)
        hp_box_include(&orbit->scales.window, orbit, accepted, work->middle);
    hp_observe_step(orbit);
    hp_signature_see_step(orbit);
    if (HP_RARELY(hp_closure_is_open(orbit)))
        hp_closure_follow(orbit, orbit->t);
    const lane negligible = HP_NEGLIGIBLE_STEP * orbit->input.settings[HP_IN_STEP];
    const mask crawling = hp_and(active, hp_lt(orbit->step, hp_fast_max(negligible, HP_TINY)));
    if (HP_RARELY(hp_any(crawling)))
        hp_orbit_end_stuck(orbit, crawling, finite);
}

#if HP_FOLLOWS_EVENTS
/* Takes the chosen orbits back to `offset` after the start of their last step, with their tangent
 * vectors and clocks, as if the step had been that short. Observables keep what they have seen. */
HP_FUNCTION void hp_cut_step(hp_orbit *orbit, mask chosen, lane offset) {
    hp_vector x;
    hp_set_where(chosen, &orbit->span.turns, hp_state_inside(orbit, offset, x));
    hp_copy_where(chosen, orbit->x, x);
    hp_tangents_inside(orbit, chosen, offset);
    orbit->t = hp_select_sum(chosen, hp_add(orbit->span.t, offset), orbit->t);
    orbit->time_left =
        hp_select_sum(chosen, hp_add(orbit->time_left, orbit->span.h - offset), orbit->time_left);
    hp_set_where(chosen, &orbit->span.h, offset);
    hp_watch_cut(orbit, chosen);
}
#endif

HP_FUNCTION void hp_steps_start(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    (void)arguments;
    orbit->time_left = hp_sum_of(orbit->input.settings[HP_IN_SEGMENT]);
    orbit->ideal_step = HP_ZERO;
    hp_scales_start(orbit);
    hp_runaway_start(orbit);
    hp_stiffness_start(orbit);
    hp_resolution_start(orbit);
    hp_watch_start(orbit);
}

HP_FUNCTION mask hp_run_block(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    const hp_long excess = orbit->steps_taken - arguments->max_steps;
    if (HP_RARELY(excess >= 0)) {
        /* A run with no set end earns more steps as its time passes. */
        const lane earned = orbit->input.settings[HP_IN_STEP_RATE] * orbit->t.high;
        const mask stalled = hp_le(earned, hp_splat((real)excess));
        hp_chatter_end_stalled(orbit, stalled);
        hp_orbit_end(orbit, stalled, HP_POINT_STALLED);
    }
    hp_orbit_count_turns(orbit);
    if (orbit->steps_taken % HP_STEPS_PER_UPKEEP == 0) {
        hp_stiffness_follow(orbit);
        hp_resolution_follow(orbit, arguments);
        hp_dips_check(orbit);
        hp_scales_renew(orbit);
        hp_runaway_follow(orbit, HP_STEPS_PER_UPKEEP);
    }
    const int first = hp_first_integrated(orbit);
    HP_NO_UNROLL
    for (int i = 0; i < HP_BLOCK_STEPS; i++)
        hp_orbit_step(orbit, first);
    orbit->steps_taken += HP_BLOCK_STEPS;
    return hp_le(orbit->time_left.high, HP_ZERO);
}
