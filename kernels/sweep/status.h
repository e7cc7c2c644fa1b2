/* The life of an orbit: its start, its passage from segment to segment, and the status that it ends
 * with. Every method and every analysis goes through these functions. */

#include "kernels/sweep/box.h"
#include "kernels/sweep/equations.h"

/* Ends the chosen orbits at time t and state x. One that has already ended keeps its status. */
HP_FUNCTION void hp_orbit_end_in(hp_orbit *orbit, mask chosen, int status, hp_sum t,
                                 const lane *x) {
    chosen = hp_and(chosen, hp_orbit_running(orbit));
    orbit->status = hp_select(chosen, hp_splat((real)status), orbit->status);
    HP_EACH_VARIABLE (i)
        orbit->final[i] = hp_select(chosen, hp_user_value(orbit, i, t, x[i]), orbit->final[i]);
#if HP_LAGS > 0
    orbit->past.end = hp_select_sum(chosen, t, orbit->past.end);
#endif
}

HP_FUNCTION void hp_orbit_end(hp_orbit *orbit, mask chosen, int status) {
    hp_orbit_end_in(orbit, chosen, status, orbit->t, orbit->x);
}

/* Whether the user gave no bound. The kernel then recognises an escape by itself, and the bound is
 * near the end of the range of numbers. */
HP_FUNCTION mask hp_has_default_bound(const hp_orbit *orbit) {
    return hp_lt(HP_ZERO, orbit->input.settings[HP_IN_HAS_DEFAULT_BOUND]);
}

HP_FUNCTION mask hp_orbit_beyond_bound(const hp_orbit *orbit, const lane *x) {
    mask beyond = hp_all_if(0);
    for (int i = 0; i < HP_VARIABLES; i++)
        if (hp_role(i) != HP_ROLE_ANGLE)
            beyond = hp_or(beyond, hp_lt(orbit->input.settings[HP_IN_BOUND],
                                         hp_abs(hp_user_value(orbit, i, orbit->t, x[i]))));
    return beyond;
}

#define HP_VAST_GROWTH HP_LITERAL(0x1p20) /* of a variable, beside its start */

/* Whether the equations overflow at x. The difference of two infinite terms is NaN, as outside the
 * equations' domain, but the sum of their sizes is infinite. */
HP_OUT_OF_LINE mask hp_orbit_overflows(const hp_orbit *orbit, hp_sum t, const lane *x) {
    hp_vector magnitudes;
    hp_magnitudes_at(orbit, t, x, magnitudes);
    mask overflows = hp_all_if(0), is_vast = overflows;
    for (int i = 0; i < HP_VARIABLES; i++) {
        overflows = hp_or(overflows, hp_lt(HP_LARGEST, magnitudes[i]));
        /* A pole, such as that of 1/x, is infinite too, but at a state of an ordinary size. */
        const lane start = hp_abs(orbit->input.start[i]);
        is_vast = hp_or(is_vast, hp_lt(HP_VAST_GROWTH * start, hp_abs(x[i])));
    }
    return hp_and(hp_has_default_bound(orbit), hp_and(overflows, is_vast));
}

HP_FUNCTION mask hp_orbit_is_not_finite(const hp_orbit *orbit) {
    mask lost = hp_all_if(0);
    for (int i = 0; i < HP_VARIABLES; i++)
        lost = hp_or(lost, hp_not(hp_is_finite(orbit->x[i])));
    return lost;
}

HP_OUT_OF_LINE void hp_orbit_end_out_of_range(hp_orbit *orbit) {
    hp_orbit_end(orbit, hp_orbit_beyond_bound(orbit, orbit->x), HP_POINT_ESCAPED);
    hp_orbit_end(orbit, hp_orbit_is_not_finite(orbit), HP_POINT_INVALID);
}

/* Comes after every change of x. It wraps the angles, and returns the orbits that may have passed
 * the bound or turned NaN. That test is quick and errs on the safe side; hp_orbit_end_out_of_range
 * then decides. */
HP_FUNCTION mask hp_orbit_wrap_and_check(hp_orbit *orbit) {
    if (HP_FOLLOWS_EVENTS)
        orbit->span.turns = hp_wrap(orbit, orbit->x);
    else
        hp_wrap(orbit, orbit->x);
    lane size = hp_abs(hp_user_value(orbit, 0, orbit->t, orbit->x[0]));
    HP_EACH_VARIABLE (i)
        if (i > 0)
            size += hp_abs(hp_user_value(orbit, i, orbit->t, orbit->x[i]));
    return hp_and_not(hp_orbit_running(orbit), hp_lt(size, orbit->input.settings[HP_IN_BOUND]));
}

HP_FUNCTION void hp_orbit_start(hp_orbit *orbit) {
    orbit->status = orbit->input.settings[HP_IN_STATUS];
    orbit->t = hp_sum_of(HP_ZERO);
    hp_copy(orbit->x, orbit->input.start);
    hp_copy(orbit->final, orbit->input.start);
    HP_EACH_VARIABLE (i)
        orbit->turns[i] = orbit->carry[i] = orbit->depth[i] = HP_ZERO;
    orbit->log_volume = orbit->segment = orbit->share_done = HP_ZERO;
    hp_span_open(orbit, hp_all_if(0), orbit->t, HP_ZERO);
    orbit->step = orbit->input.settings[HP_IN_STEP];
    orbit->tolerance = orbit->input.settings[HP_IN_TOLERANCE];
    orbit->volume = HP_ONE;
    orbit->counts_turns = orbit->is_aside = hp_all_if(0);
    orbit->blocks_taken = orbit->steps_taken = orbit->next_try = orbit->effort_left = 0;
    if (hp_any(hp_orbit_wrap_and_check(orbit)))
        hp_orbit_end_out_of_range(orbit);
    hp_box_clear(&orbit->box, orbit);
}

/* Moves the orbits that have come to the end of a segment on to the next, or ends them. */
HP_FUNCTION void hp_orbit_next_segment(hp_orbit *orbit, mask arrived,
                                       const hp_sweep_arguments *arguments) {
    (void)arguments;
    orbit->segment = hp_select(arrived, orbit->segment + HP_ONE, orbit->segment);
    hp_orbit_end(orbit, hp_eq(orbit->segment, hp_splat(HP_TAIL + HP_HAS_TAIL)), HP_POINT_OK);
#if HP_ADAPTIVE
    for (int segment = 1; segment < HP_TAIL + HP_HAS_TAIL; segment++) {
        const mask entering = hp_and(arrived, hp_eq(orbit->segment, hp_splat((real)segment)));
        const lane length = orbit->input.settings[HP_IN_SEGMENT + segment];
        orbit->time_left = hp_select_sum(entering, hp_sum_of(length), orbit->time_left);
    }
#else
    if (++orbit->common_segment < HP_SEGMENTS)
        orbit->steps_left = arguments->steps[orbit->common_segment];
#endif
}

/* What a launch reports: the share of the work that is done, while the orbit runs. */
HP_FUNCTION lane hp_orbit_progress(const hp_orbit *orbit) {
    const lane by_time = hp_fast_min(orbit->t.high / orbit->input.settings[HP_IN_DURATION], HP_ONE);
    const lane ended = hp_select(hp_eq(orbit->status, hp_splat(HP_POINT_STIFF)),
                                 hp_splat(HP_PROGRESS_STIFF), hp_splat(HP_PROGRESS_ENDED));
    return hp_select(hp_orbit_running(orbit), hp_fast_max(by_time, orbit->share_done), ended);
}
