/* The error that an adaptive step may make in each variable. No unit enters it.
 *
 * A variable's scale is the smaller of its recent range and a multiple of its size. The range makes
 * the origin of a variable such as a temperature immaterial. The size keeps the digits of a
 * population that dips by many decades. Rounding sets a floor under both. */

#include "kernels/sweep/box.h"
#include "kernels/sweep/equations.h"

#if HP_ADAPTIVE

/* The range is that of a window of steps, or this share of the range before. */
#define HP_RANGE_FADING HP_LITERAL(0.96)
/* A variable that passes through zero is soon large again, so its errors there do not add up. Its
 * scale may then be this many times its size. */
#define HP_SIZES_IN_PASSAGE HP_LITERAL(64.0)
/* Below this share of its range a variable is in a deep dip, and its scale is just its size. */
#define HP_DEEP_DIP HP_LITERAL(0x1p-16)
/* A right side has lost digits if its terms are this many times as large as their sum. */
#define HP_CANCELLATION HP_LITERAL(16.0)
#define HP_INDUCED_SHARE HP_LITERAL(0.5)  /* see hp_add_induced_noise */
#define HP_STEP_FADING HP_LITERAL(0.9375) /* of the usual step, with each step */
#define HP_SHORT_STEP HP_LITERAL(0.125)   /* times the usual step */

HP_FUNCTION void hp_scales_start(hp_orbit *orbit) {
    hp_box_clear(&orbit->scales.window, orbit);
    HP_EACH_VARIABLE (i)
        orbit->scales.range[i] = orbit->scales.noise[i] = orbit->scales.sizes[i] = HP_ZERO;
    orbit->scales.usual_step = orbit->step;
}

HP_FUNCTION lane hp_recent_range(const hp_scales *scales, int i) {
    return hp_fast_max(scales->window.most[i] - scales->window.least[i], scales->range[i]);
}

/* Ends the window: its states go into the ranges, and into the orbit's box. */
HP_OUT_OF_LINE void hp_scales_close_window(hp_orbit *orbit, mask chosen) {
    hp_scales *const scales = &orbit->scales;
    hp_box *const box = &orbit->box, *const window = &scales->window;
    HP_EACH_VARIABLE (i) {
        hp_set_where(chosen, &scales->range[i], HP_RANGE_FADING * hp_recent_range(scales, i));
        const lane offset = hp_difference(orbit, i, window->origin[i], box->origin[i]);
        hp_set_where(chosen, &box->least[i], hp_fast_min(offset + window->least[i], box->least[i]));
        hp_set_where(chosen, &box->most[i], hp_fast_max(offset + window->most[i], box->most[i]));
    }
    hp_box_start_again(window, orbit, chosen);
}

/* A variable may stand still while those that drive it move, as a laser's carriers do while its
 * field turns. It has no range then, and is known no better than they are. So a share of what their
 * errors do to its right side counts as noise. Without delays, the steps' higher order copes. */
HP_FUNCTION void hp_add_induced_noise(hp_orbit *orbit, const lane *slopes) {
    hp_vector x, moved;
    HP_EACH_VARIABLE (i) {
        const lane scale = hp_fast_min(orbit->scales.range[i], hp_size_of(orbit, i, orbit->x[i]));
        x[i] = orbit->x[i] + hp_uneven_weight(i) * orbit->tolerance * scale;
    }
    hp_rhs_at(orbit, orbit->t, x, moved);
    HP_EACH_VARIABLE (i)
        orbit->scales.noise[i] +=
            HP_INDUCED_SHARE * hp_finite_or_zero(hp_abs(moved[i] - slopes[i]));
}

/* A speed that is mere rounding shakes its position too, whose own right side has no terms to show
 * that. So such a variable's noise goes on to the right sides that it enters. */
HP_FUNCTION void hp_pass_noise_on(hp_orbit *orbit, const lane *slopes) {
    hp_scales *const scales = &orbit->scales;
    hp_vector x, moved;
    mask chosen = hp_all_if(0);
    HP_EACH_VARIABLE (i) {
        const lane shake = scales->usual_step * scales->noise[i];
        const mask is_shaken = hp_lt(orbit->tolerance * hp_abs(orbit->x[i]), shake);
        x[i] = orbit->x[i] + hp_select(is_shaken, hp_uneven_weight(i) * shake, HP_ZERO);
        chosen = hp_or(chosen, is_shaken);
    }
    if (!HP_RARELY(hp_any(chosen)))
        return;
    hp_rhs_at(orbit, orbit->t, x, moved);
    HP_EACH_VARIABLE (i)
        scales->noise[i] +=
            hp_select(chosen, hp_finite_or_zero(hp_abs(moved[i] - slopes[i])), HP_ZERO);
}

/* Comes before each window. A right side that is far smaller than its terms is mostly rounding,
 * which no step reduces. */
HP_OUT_OF_LINE void hp_scales_renew(hp_orbit *orbit) {
    hp_scales *const scales = &orbit->scales;
    hp_scales_close_window(orbit, hp_all_if(1));
    hp_vector slopes, magnitudes;
    hp_rhs_at(orbit, orbit->t, orbit->x, slopes);
    hp_magnitudes_at(orbit, orbit->t, orbit->x, magnitudes);
    HP_EACH_VARIABLE (i) {
        const lane cancelled = magnitudes[i] - HP_CANCELLATION * hp_abs(slopes[i]);
        scales->noise[i] =
            HP_LITERAL(2.0) * HP_EPSILON * hp_fast_max(hp_finite_or_zero(cancelled), HP_ZERO);
        const lane size = hp_abs(orbit->x[i]) + orbit->step * hp_abs(slopes[i]);
        const mask is_deep = hp_lt(size, HP_DEEP_DIP * scales->range[i]);
        scales->sizes[i] = hp_select(is_deep, HP_ONE, HP_SIZES_IN_PASSAGE);
    }
    if (HP_LAGS > 0)
        hp_add_induced_noise(orbit, slopes);
    else if (!HP_IS_STIFF) /* a stiff step outlasts what it shakes, and damps that */
        hp_pass_noise_on(orbit, slopes);
}

/* The error allowed in variable i, for a step of length h to `value`. That value counts only with
 * switches, at which steps often start from 0. Without it, the processor can work this out while
 * the stages run. */
HP_FUNCTION lane hp_error_allowed(const hp_orbit *orbit, int i, lane h, lane value) {
    const hp_scales *const scales = &orbit->scales;
    lane size = hp_size_of(orbit, i, orbit->x[i]);
    if (HP_SWITCHES > 0)
        size = hp_fast_max(hp_size_of(orbit, i, value), size);
    lane scale = hp_recent_range(scales, i);
    if (hp_role(i) != HP_ROLE_TOTAL)
        scale = hp_fast_min(
            hp_period_slot(i) < 0 ? scales->sizes[i] * size : hp_period_of(orbit, i), scale);
    /* dips.h keeps raising a sunk variable to HP_TINY, and neither stiff steps nor its echoes need
     * follow that. */
    const lane smallest = HP_IS_STIFF + HP_LAGS > 0 ? HP_TINY : HP_SMALLEST_ERROR;
    const lane rounding = HP_LITERAL(0.25) * HP_EPSILON * size + smallest;
    return orbit->tolerance * scale + (h * scales->noise[i] + rounding);
}

HP_FUNCTION mask hp_is_short_step(const hp_orbit *orbit, lane h) {
    return hp_lt(h, HP_SHORT_STEP * orbit->scales.usual_step);
}

/* A looser limit, for a short step to `value` that hp_error_allowed would reject. A variable that
 * sets off from rest or from zero has no scale but the step's own movement. That shrinks with the
 * step, so no step could ever pass a jump there. The movement is therefore scaled up to a step of
 * HP_SHORT_STEP times the usual one. */
HP_FUNCTION lane hp_error_allowed_at_most(const hp_orbit *orbit, int i, lane h, lane value) {
    const lane moved = hp_abs(value - orbit->x[i]);
    const lane known =
        hp_fast_min(hp_size_of(orbit, i, orbit->x[i]), hp_recent_range(&orbit->scales, i));
    const lane stretch = HP_SHORT_STEP * orbit->scales.usual_step / h;
    const lane scale = hp_select(hp_lt(known, moved + moved), stretch * moved, moved);
    return hp_fast_max(orbit->tolerance * scale, hp_error_allowed(orbit, i, h, value));
}

/* Comes after each step that was tried. */
HP_FUNCTION void hp_scales_follow(hp_orbit *orbit, mask accepted, lane h) {
    hp_scales *const scales = &orbit->scales;
    hp_box_follow(&scales->window, orbit);
    hp_set_where(accepted, &scales->usual_step,
                 hp_fast_max(h, HP_STEP_FADING * scales->usual_step));
}

#endif
