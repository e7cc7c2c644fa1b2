/* Proves that a map has settled (settling.h). Iterations are cheap, so that is done on a copy of
 * the orbit, between two blocks, and a proof that fails leaves no trace. */

#include "kernels/measure/signature.h"
#include "kernels/settle/settling.h"
#include "kernels/tangent/frame.h"
#include "kernels/tangent/planar.h"

#if HP_SETTLES_MAP

/* The orbit must lie within this share of the cycle's extent from it, or within its jitter. The
 * first state that is within the second number of those is taken for the same, so that no multiple
 * of the period is. */
#define HP_NEAR_CYCLE HP_LITERAL(1e-12)
#define HP_NEAR_IN_DIP HP_LITERAL(1e-8) /* of a variable's own size */
#define HP_SAME_STATE HP_LITERAL(1000.0)
#define HP_NEAR_FRAME (HP_REAL_BYTES == 8 ? HP_LITERAL(1e-9) : HP_LITERAL(1e-4))
/* A cycle makes the same rounding errors in every lap, so its exponents need more digits left. */
#define HP_LOST_IN_CYCLE (HP_LITERAL(64.0) * HP_LOST_SHARE)
enum { HP_MOST_LAPS = 8 };

typedef struct {
    hp_vector x, frame[HP_LAP_VECTORS];
    hp_vector turns; /* of each phase in a lap */
    lane period;
    lane resolved; /* how many growths were never lost in rounding */
} hp_copy_of_orbit;

HP_FUNCTION void hp_iterate_state(hp_orbit *orbit, hp_workspace *work, mask chosen, lane *x) {
    hp_vector image;
    hp_stage_rhs(orbit->input.constants, orbit->t, x, image, work->linear[0]);
    hp_wrap(orbit, image);
    hp_copy_where(chosen, x, image);
}

HP_OUT_OF_LINE void hp_iterate_where(hp_orbit *orbit, hp_workspace *work, mask chosen, lane *x) {
    hp_iterate_state(orbit, work, chosen, x);
}

/* Returns the orbits that come back within `longest` iterations, and sets their periods. */
HP_FUNCTION mask hp_seek_period(hp_orbit *orbit, hp_workspace *work, mask open, hp_long longest,
                                hp_copy_of_orbit *copy) {
    hp_vector x, allowed, most;
    mask closes = hp_all_if(0);
    hp_copy(x, orbit->x);
    hp_orbit_jitter(orbit, allowed);
    /* All the states of a deep dip are near each other. */
    HP_EACH_VARIABLE (i)
        most[i] = allowed[i] + HP_NEAR_IN_DIP * hp_size_of(orbit, i, x[i]);
    for (hp_long count = 1; count <= longest && hp_any(open); count++) {
        hp_iterate_state(orbit, work, hp_all_if(1), x);
        mask is_same = open, is_near = open;
        HP_EACH_VARIABLE (i) {
            const lane distance = hp_abs(hp_difference(orbit, i, x[i], orbit->x[i]));
            allowed[i] = hp_fast_max(HP_NEAR_CYCLE * distance, allowed[i]);
            is_same = hp_and(is_same, hp_le(distance, HP_SAME_STATE * allowed[i]));
            is_near = hp_and(is_near, hp_le(distance, hp_fast_min(allowed[i], most[i])));
        }
        if (HP_RARELY(hp_any(is_same))) {
            hp_set_where(is_near, &copy->period, hp_splat((real)count));
            HP_EACH_VARIABLE (i)
                hp_set_where(is_near, &copy->turns[i],
                             hp_turns_between(orbit, i, orbit->x[i], x[i]));
            closes = hp_or(closes, is_near);
            open = hp_and_not(open, is_same);
        }
    }
    return closes;
}

HP_FUNCTION lane hp_unit_of(const hp_orbit *orbit, int i) {
#if HP_VECTORS > 0
    return orbit->units[i];
#else
    (void)orbit, (void)i;
    return HP_ONE;
#endif
}

HP_FUNCTION void hp_note_loss(hp_copy_of_orbit *copy, mask chosen, int k) {
    hp_set_where(chosen, &copy->resolved, hp_fast_min(hp_splat((real)k), copy->resolved));
}

/* Takes vector k through the last iteration, and across those before it. Returns its growth, which
 * is 0 if it has collapsed or is lost in rounding. It then keeps its direction. */
HP_FUNCTION lane hp_iterate_vector(const hp_orbit *orbit, const hp_workspace *work, mask chosen,
                                   hp_copy_of_orbit *copy, int k) {
    hp_vector *const frame = copy->frame;
    hp_vector vector, image;
    HP_EACH_VARIABLE (i)
        vector[i] = frame[k][i] * hp_unit_of(orbit, i);
    hp_stage_tangent(orbit->input.constants, work->linear[0], vector, image);
#if HP_IS_PLANAR_MAP
    hp_note_loss(
        copy, hp_and(chosen, hp_determinant_cancels(orbit, work->linear[0], HP_LOST_IN_CYCLE)), 1);
    hp_note_loss(
        copy,
        hp_and(chosen, hp_image_cancels(orbit, work->linear[0], vector, image, HP_LOST_IN_CYCLE)),
        0);
#endif
    HP_EACH_VARIABLE (i)
        vector[i] = image[i] /= hp_unit_of(orbit, i);
    lane overlaps[HP_LAP_VECTORS];
    HP_NO_UNROLL
    for (int j = 0; j < k; j++) {
        overlaps[j] = hp_dot(frame[j], image);
        HP_EACH_VARIABLE (i)
            image[i] -= overlaps[j] * frame[j][i];
    }
    const mask is_short =
        hp_le(hp_dot(image, image), HP_LOST_IN_CYCLE * HP_LOST_IN_CYCLE * hp_dot(vector, vector));
    const mask is_lost =
        hp_is_lost_in_rounding(hp_and(chosen, is_short), image, vector, frame, overlaps, k);
    hp_note_loss(copy, is_lost, k);
    lane largest = HP_ZERO; /* the squares might be out of range */
    HP_EACH_VARIABLE (i)
        largest = hp_max(hp_abs(image[i]), largest);
    HP_EACH_VARIABLE (i)
        image[i] /= largest;
    const mask has_collapsed = hp_or(is_lost, hp_eq(largest, HP_ZERO));
    const lane length = hp_sqrt(hp_dot(image, image));
    HP_EACH_VARIABLE (i)
        hp_set_where(hp_and_not(chosen, has_collapsed), &frame[k][i], image[i] / length);
    /* So might a determinant be, which would pass for a collapse. */
    const mask is_unsure = hp_and(hp_all_if(HP_TRACE), hp_lt(largest, hp_sqrt(HP_TINY)));
    return hp_select(has_collapsed, HP_ZERO, hp_select(is_unsure, HP_UNKNOWN, largest * length));
}

HP_FUNCTION void hp_take_lap(hp_orbit *orbit, hp_workspace *work, mask chosen,
                             hp_copy_of_orbit *copy, lane *growths) {
    for (int k = 0; k < HP_LAP_GROWTHS; k++)
        growths[k] = HP_ZERO;
    for (lane left = copy->period; hp_any(chosen = hp_and(chosen, hp_lt(HP_ZERO, left)));
         left -= HP_ONE) {
        hp_iterate_where(orbit, work, chosen, copy->x);
        HP_NO_UNROLL
        for (int k = 0; k < HP_LAP_GROWTHS; k++) {
            const lane factor = k < HP_LAP_VECTORS
                                    ? hp_iterate_vector(orbit, work, chosen, copy, k)
                                    : hp_abs(hp_trace(orbit->input.constants, work->linear[0]));
            growths[k] += hp_select(chosen, hp_log(factor), HP_ZERO);
        }
    }
}

/* Returns the orbits whose cycles are stable. With tangent vectors it writes their exponents. */
HP_FUNCTION mask hp_test_cycles(hp_orbit *orbit, hp_workspace *work, mask open,
                                hp_copy_of_orbit *copy, lane *fields) {
    hp_laps_seen seen;
    lane growths[HP_LAP_GROWTHS], total = HP_ZERO;
    (void)total; /* only a chart without tangent vectors reads it */
    mask are_stable = hp_all_if(0);
    hp_laps_seen_start(&seen);
    HP_NO_UNROLL
    for (int lap = 0; lap < HP_MOST_LAPS && hp_any(open); lap++) {
        hp_take_lap(orbit, work, open, copy, growths);
        hp_see_lap(&seen, open, copy->frame, growths);
        total += growths[0];
        if (lap < 2)
            continue;
#if HP_VECTORS > 0
        lane contraction;
        const mask is_known = hp_and(open, hp_find_multipliers(&seen, HP_NEAR_FRAME, growths));
        /* The determinant leaves more than the vector's growth only if both are rounding errors. */
        if (HP_TRACE)
            growths[HP_LAP_GROWTHS - 1] = hp_min(growths[HP_LAP_GROWTHS - 1], growths[0]);
        const mask is_stable =
            hp_and(is_known, hp_are_stable(growths, HP_ZERO, copy->period, &contraction));
        for (int k = 0; k < HP_LAP_GROWTHS; k++)
            hp_set_where(
                is_stable, &fields[HP_SETTLED_EXPONENTS + k],
                hp_select(hp_lt(hp_splat((real)k), copy->resolved), growths[k], HP_UNKNOWN));
#else
        const mask is_stable =
                       hp_and(open, hp_direction_shrinks(&seen, total, HP_LEAST_CONTRACTION)),
                   is_known = is_stable;
#endif
        are_stable = hp_or(are_stable, is_stable);
        open = hp_and_not(open, is_known);
    }
    hp_set_where(are_stable, &fields[HP_SETTLED_CYCLE], copy->period);
    return are_stable;
}

/* Goes round once for the observables and the signature, and on the way notes the state that the
 * run would end in. */
HP_FUNCTION void hp_end_on_cycles(hp_orbit *orbit, hp_workspace *work, mask chosen,
                                  const hp_copy_of_orbit *copy,
                                  const hp_sweep_arguments *arguments) {
    hp_long left = -orbit->steps_taken;
    for (int segment = 0; segment < HP_SEGMENTS; segment++)
        left += arguments->steps[segment];
    hp_lanes laps = {hp_select(chosen, copy->period, HP_ONE)}, rest = laps;
    HP_NO_UNROLL
    for (int point = 0; point < HP_WIDTH; point++) {
        const hp_long period = (hp_long)laps.lanes[point], whole = left / period;
        laps.lanes[point] = (real)whole;
        rest.lanes[point] = (real)(left % period);
    }
    HP_EACH_VARIABLE (i)
        orbit->turns[i] += hp_select(chosen, laps.whole * copy->turns[i], HP_ZERO);
    hp_observer_clear(orbit, chosen);
    hp_signature_open_lap(orbit, chosen);
    for (lane taken = HP_ZERO; hp_any(chosen = hp_and(chosen, hp_lt(taken, copy->period)));
         taken += HP_ONE) {
        hp_orbit_end(orbit, hp_and(chosen, hp_eq(taken, rest.whole)), HP_POINT_OK);
        hp_observe_still(orbit, chosen, orbit->t, HP_ONE);
        hp_signature_see_state(orbit, hp_one_where(chosen));
        hp_iterate_where(orbit, work, chosen, orbit->x);
    }
}

HP_OUT_OF_LINE void hp_try_map_laps(hp_orbit *orbit, hp_long longest, lane *fields,
                                    const hp_sweep_arguments *arguments) {
    HP_DECLARE_WORKSPACE(work, orbit);
    hp_copy_of_orbit copy;
    copy.period = HP_ZERO;
    copy.resolved = hp_splat(HP_LAP_GROWTHS);
    HP_EACH_VARIABLE (i)
        copy.turns[i] = HP_ZERO;
    mask chosen = hp_may_settle(orbit);
#if HP_FOLDS
    chosen = hp_and_not(chosen, orbit->digits.chosen);
#endif
    chosen = hp_seek_period(orbit, work, chosen, longest, &copy);
    if (!hp_any(chosen))
        return;
    hp_copy(copy.x, orbit->x);
    HP_NO_UNROLL
    for (int k = 0; k < HP_LAP_VECTORS; k++)
        for (int i = 0; i < HP_VARIABLES; i++)
            copy.frame[k][i] = HP_VECTORS > 0
                                   ? orbit->frame[k][i] / hp_unit_of(orbit, i)
                                   : hp_splat((real)(i % 2 ? -1 : 1) * hp_uneven_part(i));
    hp_end_on_cycles(orbit, work, hp_test_cycles(orbit, work, chosen, &copy, fields), &copy,
                     arguments);
}

#endif
