/* Blocks of adaptive steps: each lane chooses its own. */

/* Steps are as long as the frame's fastest direction allows, so few fit between two
 * orthonormalisations. */
#ifndef HP_BLOCK_STEPS
#define HP_BLOCK_STEPS 4
#endif
enum { HP_STEPS_PER_UPKEEP = 16 }; /* a multiple of every block's */

/* The largest of some squared errors, and their total, which unlike a maximum keeps a NaN. */
typedef struct {
    lane largest, total;
} hp_error_norm;

HP_FUNCTION void hp_error_include(hp_error_norm *norm, lane square) {
    norm->largest = hp_larger(square, norm->largest);
    norm->total += square;
}

#if HP_VECTORS > 0
/* Steps vector k into the trial frame. Returns its squared error, times `scale` and relative to its
 * new length. One pass does it all, since a large system's slopes are slow to read. */
HP_FUNCTION lane hp_try_tangent(const hp_orbit *orbit, hp_workspace *work, lane h, lane scale,
                                int k) {
    hp_vector slopes[HP_STAGES];
    hp_tangent_slopes(orbit, work, h, orbit->frame[k], slopes);
    lane squared_error = HP_ZERO, squared_length = HP_ZERO;
    HP_EACH_VARIABLE (i) {
        const lane error = scale * hp_weigh(HP_ERROR_ROW, slopes, i);
        const lane trial = orbit->frame[k][i] + hp_increment(h, slopes, i);
        work->trial_frame[k][i] = trial;
        squared_error += (orbit->metric[i] * error) * error;
        squared_length += (orbit->metric[i] * trial) * trial;
    }
    return squared_error / squared_length;
}
#endif

/* Tries a step, into x and the trial frame. The tangent vectors count in the error: the state alone
 * would allow any step at an equilibrium. */
HP_FUNCTION hp_error_norm hp_orbit_try(hp_orbit *orbit, hp_workspace *work, lane h, lane *x) {
    hp_error_norm norm = {HP_ZERO, HP_ZERO};
    const lane unit = h * hp_unit_of(HP_ERROR_ROW);
    hp_vector error;
    hp_step_from(orbit, work, orbit->t, h, orbit->x, x, error);
    HP_EACH_VARIABLE (i) {
        const lane scaled = error[i] * (unit / hp_error_allowed(orbit, i, h));
        hp_error_include(&norm, scaled * scaled);
    }
    const mask fails = hp_unless(hp_and(hp_orbit_running(orbit), hp_is_short_step(orbit, h)),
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
    HP_NO_UNROLL
    for (int k = 0; k < HP_VECTORS; k++)
        hp_error_include(&norm, hp_try_tangent(orbit, work, h, scale, k));
    if (HP_TRACE) {
        work->trial_log_volume = hp_step_log_volume(orbit, work, h, error);
        hp_error_include(&norm, (scale * error[0]) * (scale * error[0]));
    }
#endif
    return norm;
}

HP_FUNCTION void hp_orbit_accept(hp_orbit *orbit, const hp_workspace *work, mask accepted, lane h,
                                 const lane *x) {
    hp_copy_where(accepted, orbit->x, x);
    hp_keep_carry(orbit, work, accepted);
    HP_UNROLL_SMALL
    for (int k = 0; k < HP_VECTORS; k++)
        hp_copy_where(accepted, orbit->frame[k], work->trial_frame[k]);
    if (HP_TRACE)
        orbit->log_volume += hp_select(accepted, work->trial_log_volume, HP_ZERO);
    const lane elapsed = hp_select(accepted, h, HP_ZERO);
    const mask arrived = hp_and(accepted, hp_eq(h, orbit->time_left.high));
    orbit->t = hp_add(orbit->t, elapsed);
    orbit->time_left =
        hp_select_sum(arrived, hp_sum_of(HP_ZERO), hp_add(orbit->time_left, -elapsed));
    if (HP_RARELY(hp_any(hp_orbit_settle(orbit))))
        hp_orbit_end_strays(orbit);
}

/* Ends the orbits that no step can move: they would hold their neighbours until max_steps. */
HP_OUT_OF_LINE void hp_orbit_end_stuck(hp_orbit *orbit, mask crawling, mask finite) {
    const mask invalid = hp_unless(crawling, finite);
    const mask stalled = hp_and(crawling, hp_lt(orbit->step, HP_TINY));
    hp_runaway_end_blow_ups(orbit, hp_or(invalid, stalled));
    hp_orbit_end(orbit, invalid, HP_POINT_INVALID);
    hp_orbit_end(orbit, stalled, HP_POINT_STALLED);
}

HP_FUNCTION void hp_orbit_step(hp_orbit *orbit) {
    const mask active = hp_and(hp_orbit_running(orbit), hp_lt(HP_ZERO, orbit->time_left.high));
    const lane h = hp_smaller(orbit->step, hp_closure_limit(orbit, orbit->time_left.high));
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_vector x;
    const hp_error_norm error = hp_orbit_try(orbit, work, h, x);
    const mask finite = hp_le(error.total, HP_LARGEST);
    const mask accepted = hp_and(hp_and(active, finite), hp_le(error.largest, HP_ONE));

    const lane least = HP_LITERAL(0.2), most = HP_LITERAL(2.0);
    const lane ideal = HP_LITERAL(0.78) * hp_rough_inverse_root14(error.largest);
    const lane factor = hp_select(finite, hp_larger(hp_smaller(ideal, most), least), least);
    /* A step that was cut short, as to meet the segment's end, says little about the next. */
    const mask was_cut = hp_and(accepted, hp_lt(h, orbit->step));
    orbit->step = hp_select(hp_unless(active, was_cut), h * factor, orbit->step);

    hp_span_open(orbit, accepted, orbit->t, h);
    hp_orbit_accept(orbit, work, accepted, h, x);
    hp_scales_follow(orbit, accepted, h);
    hp_observe_step(orbit);
    if (HP_RARELY(hp_closure_is_open(orbit)))
        hp_closure_follow(orbit, orbit->t);
    const lane negligible = HP_LITERAL(0x1p-60) * orbit->input.settings[HP_IN_STEP];
    const mask crawling = hp_and(active, hp_lt(orbit->step, hp_larger(negligible, HP_TINY)));
    if (HP_RARELY(hp_any(crawling)))
        hp_orbit_end_stuck(orbit, crawling, finite);
}

HP_FUNCTION void hp_steps_start(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    (void)arguments;
    orbit->time_left = hp_sum_of(orbit->input.settings[HP_IN_SEGMENT]);
    hp_scales_start(orbit);
    hp_runaway_start(orbit);
}

/* Tries one block of steps. Returns the orbits that are at the end of their segment. */
HP_FUNCTION mask hp_orbit_run_block(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    const hp_long excess = orbit->steps_taken - arguments->max_steps;
    if (HP_RARELY(excess >= 0)) {
        const lane earned = orbit->input.settings[HP_IN_STEP_RATE] * orbit->t.high;
        hp_orbit_end(orbit, hp_le(earned, hp_splat((real)excess)), HP_POINT_STALLED);
    }
    hp_orbit_count_turns(orbit);
    if (orbit->steps_taken % HP_STEPS_PER_UPKEEP == 0) {
        hp_dips_check(orbit);
        hp_scales_renew(orbit);
        hp_runaway_follow(orbit, HP_STEPS_PER_UPKEEP);
    }
    HP_NO_UNROLL
    for (int i = 0; i < HP_BLOCK_STEPS; i++)
        hp_orbit_step(orbit);
    orbit->steps_taken += HP_BLOCK_STEPS;
    return hp_le(orbit->time_left.high, HP_ZERO);
}
