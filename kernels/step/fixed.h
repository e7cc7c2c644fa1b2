/* The controller (steps.h) of a flow whose steps all have the length `dt`, whatever their error. */

#include "kernels/measure/closure.h"
#include "kernels/measure/observe.h"
#include "kernels/measure/signature.h"
#include "kernels/step/common_clock.h"
#include "kernels/step/dips.h"

/* A decaying direction keeps at least 0.27 of its length in an RK4 step. In this many, the frame
 * loses its last digit only if the step is far too long for that direction anyway. */
#ifndef HP_BLOCK_STEPS
#define HP_BLOCK_STEPS (HP_REAL_BYTES == 8 ? 32 : 12)
#endif
enum { HP_STEPS_PER_DIP_CHECK = 32 };

HP_FUNCTION void hp_orbit_step(hp_orbit *orbit, hp_sum t, lane h, int first) {
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_step_state(orbit, work, t, h, orbit->x, orbit->x, 0);
    hp_keep_carry(orbit, work, hp_all_if(1));
    HP_UNROLL_SMALL
    for (int k = 0; k < HP_VECTORS; k++)
        if (k >= first)
            hp_step_tangent(orbit, work, h, orbit->frame[k], orbit->frame[k]);
    if (HP_TRACE)
        orbit->log_volume += hp_step_log_volume(orbit, work, h, 0);
}

/* A blow-up can pass the bound, overflow and turn to NaN within one step. Its stages, taken again,
 * tell it from an orbit that left the equations' domain. */
HP_OUT_OF_LINE void hp_orbit_end_blow_ups(hp_orbit *orbit, const lane *before, hp_sum t, lane h) {
    const mask lost = hp_and(hp_orbit_running(orbit), hp_orbit_is_not_finite(orbit));
    if (hp_any(lost))
        hp_orbit_end(orbit, hp_and(lost, hp_step_overflows(orbit, t, h, before)), HP_POINT_ESCAPED);
}

HP_FUNCTION void hp_take_steps(hp_orbit *orbit, int steps, lane h, int first) {
    for (int taken = 0; taken < steps;) {
        hp_vector before;
        hp_sum t;
        int may_be_out_of_range;
        const int is_watched = hp_closure_is_open(orbit);
        /* Without observables this loop calls nothing, so that the state stays in registers. */
        do {
            hp_copy(before, orbit->x);
            t = hp_time_plus(orbit->t, hp_splat((real)taken++) * h);
            hp_span_open(orbit, hp_orbit_running(orbit), t, h);
            hp_orbit_step(orbit, t, h, first);
            may_be_out_of_range = hp_any(hp_orbit_wrap_and_check(orbit));
            hp_observe_step(orbit);
            hp_signature_see_step(orbit);
        } while (!may_be_out_of_range && !is_watched && taken < steps);
        if (HP_RARELY(may_be_out_of_range)) {
            hp_orbit_end_blow_ups(orbit, before, t, h);
            hp_orbit_end_out_of_range(orbit);
        }
        if (HP_RARELY(is_watched))
            hp_closure_follow(orbit, hp_time_plus(t, h));
    }
    orbit->t = hp_add(orbit->t, hp_splat((real)steps) * h);
}

HP_FUNCTION void hp_steps_start(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    hp_common_clock_start(orbit, arguments);
}

HP_FUNCTION mask hp_run_block(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    const hp_block block = hp_block_open(orbit, arguments, HP_BLOCK_STEPS);
    if (orbit->steps_taken % HP_STEPS_PER_DIP_CHECK < HP_BLOCK_STEPS)
        hp_dips_check(orbit);
    /* Without vectors each case gets a loop of its own, which has no branch. */
    const int first = hp_first_integrated(orbit);
    if (HP_WIDTH == 1 && first == 1)
        hp_take_steps(orbit, block.steps, block.h, 1);
    else
        hp_take_steps(orbit, block.steps, block.h, HP_WIDTH == 1 ? 0 : first);
    return hp_block_close(orbit, block);
}
