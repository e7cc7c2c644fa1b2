/* The controller (steps.h) of a map, whose steps are its iterations. It needs no stepper. */

#include "kernels/measure/closure.h"
#include "kernels/measure/observe.h"
#include "kernels/measure/signature.h"
#include "kernels/step/common_clock.h"
#include "kernels/step/digits.h"
#include "kernels/step/dips.h"
#include "kernels/tangent/frame.h"
#include "kernels/tangent/planar.h"

/* One iteration can make several tangent vectors parallel, so each iteration is then a block. A
 * single vector only has to stay within the range of numbers, and so can take long blocks. */
#ifndef HP_BLOCK_STEPS
#define HP_BLOCK_STEPS (HP_VECTORS > 1 ? 1 : HP_REAL_BYTES == 8 ? 64 : 16)
#endif

HP_FUNCTION void hp_orbit_iterate(hp_orbit *orbit, hp_workspace *work, hp_sum t) {
    hp_span_open(orbit, hp_orbit_running(orbit), t, HP_ONE);
    hp_observe_step(orbit);
    hp_signature_see_iterate(orbit);
    hp_vector image;
    hp_rhs(orbit->input.constants, t, orbit->x, image, work->linear[0]);
    hp_copy(orbit->x, image);
    HP_UNROLL_SMALL
    for (int k = 0; k < HP_VECTORS; k++) {
        hp_tangent(orbit->input.constants, work->linear[0], orbit->frame[k], image);
        hp_copy(orbit->frame[k], image);
    }
    if (HP_TRACE)
        orbit->volume *= hp_abs(hp_trace(orbit->input.constants, work->linear[0]));
#if HP_TRACE && !HP_TRACE_IS_CONSTANT /* a constant that cancels soon needs rescaling */
    orbit->growth[1].losses +=
        hp_one_where(hp_determinant_cancels(orbit, work->linear[0], HP_LOST_SHARE));
#endif
}

HP_FUNCTION int hp_has_work_between_iterations(const hp_orbit *orbit) {
    return hp_closure_is_open(orbit) || hp_digits_are_refilled(orbit);
}

/* The rare work after an iteration that came from the state `before`, at time t. */
HP_OUT_OF_LINE void hp_work_between_iterations(hp_orbit *orbit, hp_sum t, const lane *before,
                                               int may_be_out_of_range) {
    if (may_be_out_of_range) {
        const mask lost = hp_and(hp_orbit_running(orbit), hp_orbit_is_not_finite(orbit));
        if (hp_any(lost))
            hp_orbit_end(orbit, hp_and(lost, hp_orbit_overflows(orbit, t, before)),
                         HP_POINT_ESCAPED);
        hp_orbit_end_out_of_range(orbit);
    }
    if (hp_digits_are_refilled(orbit))
        hp_digits_refill(orbit, t, before);
    if (hp_closure_is_open(orbit))
        hp_closure_follow(orbit, t);
}

#if HP_BLOCK_STEPS == 1

HP_FUNCTION void hp_take_steps(hp_orbit *orbit, int steps, lane h) {
    if (steps == 0)
        return;
    HP_DECLARE_WORKSPACE(work, orbit);
    const hp_sum t = orbit->t;
    hp_vector x;
    hp_copy(x, orbit->x);
    hp_orbit_iterate(orbit, work, t);
    orbit->t = hp_add(t, h);
    const int may_be_out_of_range = hp_any(hp_orbit_wrap_and_check(orbit));
    if (HP_RARELY(may_be_out_of_range || hp_has_work_between_iterations(orbit))) {
        hp_vector before; /* a copy, so that x can stay in registers */
        hp_copy(before, x);
        hp_work_between_iterations(orbit, t, before, may_be_out_of_range);
    }
}

#else

/* Whether a size is far from both overflow and underflow. */
HP_FUNCTION mask hp_is_moderate(lane size) {
#if HP_REAL_BYTES == 8
    const lane limit = HP_LITERAL(0x1p500);
#else
    const lane limit = HP_LITERAL(0x1p64);
#endif
    return hp_and(hp_lt(HP_ONE / limit, size), hp_lt(size, limit));
}

/* The orbits whose vector or volume would leave the range of numbers before the block ends. */
HP_FUNCTION mask hp_needs_rescaling(const hp_orbit *orbit) {
    mask fine = hp_is_moderate(hp_dot(orbit->frame[0], orbit->frame[0]));
    if (HP_TRACE)
        fine = hp_and(fine, hp_is_moderate(orbit->volume));
    return hp_and_not(hp_orbit_running(orbit), fine);
}

/* Moves the product of determinants into its growth, which follows the vector's. */
HP_FUNCTION void hp_flush_volume(hp_orbit *orbit, mask chosen) {
    hp_growth *const growth = &orbit->growth[HP_VECTORS];
    growth->stretch = hp_multiply(growth->stretch, hp_select(chosen, orbit->volume, HP_ONE));
    orbit->volume = hp_select(chosen, HP_ONE, orbit->volume);
}

/* Moves the last determinant into the growth. It goes in three factors, each of which is in range
 * if the Jacobian's entries are. */
HP_FUNCTION void hp_flush_determinant(hp_orbit *orbit, const hp_workspace *work, mask chosen) {
#if HP_TRACE
    lane factors[3];
    hp_vector columns[2];
    for (int j = 0; j < 2; j++) {
        const hp_vector axis = {hp_splat((real)(j == 0)), hp_splat((real)(j == 1))};
        hp_tangent(orbit->input.constants, work->linear[0], axis, columns[j]);
        factors[j] = hp_max(hp_abs(columns[j][0]), hp_abs(columns[j][1]));
        columns[j][0] /= factors[j];
        columns[j][1] /= factors[j];
    }
    factors[2] = hp_abs(columns[0][0] * columns[1][1] - columns[0][1] * columns[1][0]);
    mask regular = hp_all_if(1);
    for (int j = 0; j < 3; j++)
        regular = hp_and(regular, hp_le(HP_SMALLEST, factors[j]));
    orbit->growth[HP_VECTORS].losses += hp_one_where(
        hp_and(chosen, hp_lt(factors[2], HP_LOST_SHARE * hp_abs(columns[0][0] * columns[1][1]))));
    orbit->growth[HP_VECTORS].collapses += hp_one_where(hp_and_not(chosen, regular));
    for (int j = 0; j < 3; j++) {
        const lane factor = hp_select(regular, factors[j], j == 0 ? HP_EPSILON : HP_ONE);
        orbit->volume = hp_select(chosen, factor, orbit->volume);
        hp_flush_volume(orbit, chosen);
    }
#else
    (void)orbit, (void)work, (void)chosen;
#endif
}

/* The last iteration may have taken a vector or a volume out of range. So `vector` and `volume`,
 * the values before it, are scaled to a size of 1, and the iteration is repeated on those. */
HP_OUT_OF_LINE void hp_rescale_and_repeat(hp_orbit *orbit, const hp_workspace *work,
                                          const lane *vector, lane volume) {
    const mask is_inside =
        hp_not(hp_or(hp_orbit_is_not_finite(orbit), hp_orbit_beyond_bound(orbit, orbit->x)));
    const mask chosen = hp_and(hp_needs_rescaling(orbit), is_inside);
    if (!hp_any(chosen))
        return;
    hp_copy_where(chosen, orbit->frame[0], vector);
    hp_frame_rescale(orbit, 0, chosen);
    hp_vector image;
    hp_tangent(orbit->input.constants, work->linear[0], orbit->frame[0], image);
#if HP_IS_PLANAR_MAP
    orbit->growth[0].losses += hp_one_where(hp_and(
        chosen, hp_image_cancels(orbit, work->linear[0], orbit->frame[0], image, HP_LOST_SHARE)));
#endif
    hp_copy_where(chosen, orbit->frame[0], image);
    hp_frame_rescale(orbit, 0, chosen);
    orbit->volume = hp_select(chosen, volume, orbit->volume);
    hp_flush_volume(orbit, chosen);
    hp_flush_determinant(orbit, work, chosen);
}

HP_FUNCTION void hp_take_steps(hp_orbit *orbit, int steps, lane h) {
    HP_DECLARE_WORKSPACE(work, orbit);
    for (int taken = 0; taken < steps;) {
        hp_vector before, vector;
        lane volume;
        hp_sum t;
        int is_unusual;
        const int has_work = hp_has_work_between_iterations(orbit);
        /* This loop calls nothing, so that the state stays in registers. */
        do {
            hp_copy(before, orbit->x);
            hp_copy(vector, orbit->frame[0]);
            volume = orbit->volume;
            t = hp_time_plus(orbit->t, hp_splat((real)taken++));
            hp_orbit_iterate(orbit, work, t);
            is_unusual = hp_any(hp_or(hp_orbit_wrap_and_check(orbit), hp_needs_rescaling(orbit)));
        } while (!is_unusual && !has_work && taken < steps);
        /* Rescaling reads the workspace, which the other work may overwrite. */
        if (HP_RARELY(is_unusual))
            hp_rescale_and_repeat(orbit, work, vector, volume);
        if (HP_RARELY(is_unusual || has_work))
            hp_work_between_iterations(orbit, t, before, is_unusual);
    }
    if (HP_TRACE)
        hp_flush_volume(orbit, hp_all_if(1));
    orbit->t = hp_add(orbit->t, hp_splat((real)steps) * h);
}

#endif

HP_FUNCTION void hp_steps_start(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    hp_common_clock_start(orbit, arguments);
    hp_digits_start(orbit);
}

HP_FUNCTION mask hp_run_block(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    const hp_block block = hp_block_open(orbit, arguments, HP_BLOCK_STEPS);
    hp_take_steps(orbit, block.steps, block.h);
    if (HP_RARELY(orbit->steps_left == block.steps))
        hp_dips_check(orbit);
    return hp_block_close(orbit, block);
}
