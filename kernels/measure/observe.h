/* The mean and the extremes of each observable along an orbit.
 *
 * A flow's steps follow its state, and an observable may vary much faster. So the observer walks
 * through each step in strides of its own, and the orbit is the same with it and without. */

#include "kernels/events/cubic.h"
#include "kernels/events/features.h"
#include "kernels/step/stepper.h"

HP_FUNCTION void hp_observer_start(hp_orbit *orbit) {
    hp_observer *const observer = &orbit->observer;
    observer->time = hp_sum_of(HP_ZERO);
    observer->stride = observer->longest_stride = orbit->step;
    for (int k = 0; k < HP_OBSERVED; k++) {
        observer->integral[k] = hp_sum_of(HP_ZERO);
        observer->least[k] = HP_INFINITE;
        observer->most[k] = -observer->least[k];
    }
}

/* Forgets what the chosen orbits have shown so far. */
HP_FUNCTION void hp_observer_clear(hp_orbit *orbit, mask chosen) {
    hp_observer *const observer = &orbit->observer;
    observer->time = hp_select_sum(chosen, hp_sum_of(HP_ZERO), observer->time);
    for (int k = 0; k < HP_OBSERVED; k++) {
        observer->integral[k] = hp_select_sum(chosen, hp_sum_of(HP_ZERO), observer->integral[k]);
        hp_set_where(chosen, &observer->least[k], HP_INFINITE);
        hp_set_where(chosen, &observer->most[k], -HP_INFINITE);
    }
}

#if HP_OBSERVED == 0

#define hp_observe_step(orbit) ((void)0)
#define hp_observe_still(orbit, chosen, t, duration) ((void)(duration))

#else

/* All values, then all rates, and then the values, rates and magnitudes of their features. */
enum {
    HP_FEATURES_IN_READING = 2 * HP_OBSERVED,
    HP_READING_LENGTH = HP_FEATURES_IN_READING + 3 * HP_OBSERVED_FEATURES
};
typedef lane hp_reading[HP_READING_LENGTH];

HP_FUNCTION void hp_observer_see(hp_observer *observer, int k, mask chosen, lane value) {
    observer->least[k] = hp_select(chosen, hp_min(value, observer->least[k]), observer->least[k]);
    observer->most[k] = hp_select(chosen, hp_max(value, observer->most[k]), observer->most[k]);
}

HP_FUNCTION void hp_add_where(mask chosen, hp_sum *sum, lane term) {
    /* The compensation would turn an infinite sum into NaN. */
    const lane plain = sum->high + term;
    const hp_sum added = hp_select_sum(hp_is_finite(plain), hp_add(*sum, term), hp_sum_of(plain));
    *sum = hp_select_sum(chosen, added, *sum);
}

/* Counts the present state for this long. */
HP_FUNCTION void hp_observe_still(hp_orbit *orbit, mask chosen, hp_sum t, lane duration) {
    hp_reading reading;
    hp_vector state;
    hp_state_for_probes(orbit, orbit->x, state);
    HP_CONSTANTS_AT(c, orbit, t, state);
    hp_observables(c, t, state, reading);
    for (int k = 0; k < HP_OBSERVED; k++) {
        hp_observer_see(&orbit->observer, k, chosen, reading[k]);
        hp_add_where(chosen, &orbit->observer.integral[k], duration * reading[k]);
    }
    hp_add_where(chosen, &orbit->observer.time, duration);
}

#if HP_IS_MAP

/* Comes before the iteration, so that it sees the states at which the Jacobian is taken. */
HP_FUNCTION void hp_observe_step(hp_orbit *orbit) {
    hp_observe_still(orbit, hp_and(orbit->span.taken, hp_orbit_measuring(orbit)), orbit->span.t,
                     HP_ONE);
}

#else

/* A launch cannot end inside a step, so a step may hold only so many strides. */
#define HP_MOST_STRIDES HP_LITERAL(1024.0)
/* Where a feature is active, the first so many strides of a step may be this much shorter still. */
enum { HP_MOST_SHORT_STRIDES = 4096 };
#define HP_SHORTER_WITH_FEATURES HP_LITERAL(0x1p-24)

/* A stride is a part of the last step, read at its start, its middle and its end. */
typedef struct {
    lane offset, length;
    int tried; /* in this step */
    hp_reading readings[3];
    lane magnitudes[HP_OBSERVED]; /* of the terms of each observable, in this step */
} hp_stride;

HP_OUT_OF_LINE void hp_read_state(const hp_orbit *orbit, lane offset, const lane *x,
                                  lane *reading) {
    hp_vector state;
    hp_state_for_probes(orbit, x, state);
    const hp_sum t = hp_time_plus(orbit->span.t, offset);
    HP_CONSTANTS_AT(c, orbit, t, state);
    hp_observables(c, t, state, reading);
    for (int k = 0; k < HP_OBSERVED; k++)
        reading[HP_OBSERVED + k] = hp_finite_or_zero(reading[HP_OBSERVED + k]);
#if HP_OBSERVED_FEATURES > 0
    hp_observed_features(c, t, state, reading + HP_FEATURES_IN_READING);
#endif
}

HP_FUNCTION void hp_read_inside(hp_orbit *orbit, mask chosen, lane offset, lane *reading) {
    const mask at_end = hp_le(orbit->span.h, offset);
    hp_vector x;
    hp_copy(x, orbit->x);
    if (hp_any(hp_and_not(chosen, at_end))) {
        hp_state_inside(orbit, offset, x);
        hp_copy_where(at_end, x, orbit->x);
    }
    hp_read_state(orbit, offset, x, reading);
}

HP_FUNCTION hp_cubic hp_stride_cubic(const hp_stride *stride, int k, int from, int to) {
    const lane length = hp_splat(HP_REAL(0.5) * (real)(to - from)) * stride->length;
    const lane *const start = stride->readings[from], *const end = stride->readings[to];
    const hp_cubic cubic = {start[k], end[k], length * start[HP_OBSERVED + k],
                            length * end[HP_OBSERVED + k]};
    return cubic;
}

/* How far the middle lies from the cubic between the ends. */
HP_FUNCTION lane hp_stride_miss(const hp_stride *stride, int k) {
    return stride->readings[1][k] - hp_cubic_at(hp_stride_cubic(stride, k, 0, 2), HP_LITERAL(0.5));
}

/* The worst miss, as a multiple of what is allowed. A NaN is left out: no stride would mend it. */
HP_FUNCTION lane hp_stride_error(const hp_orbit *orbit, const hp_stride *stride) {
    const lane *const settings = orbit->input.settings;
    lane error = HP_ZERO;
    for (int k = 0; k < HP_OBSERVED; k++) {
        const lane middle = stride->readings[1][k];
        const lane range = hp_fast_max(orbit->observer.most[k], middle) -
                           hp_fast_min(orbit->observer.least[k], middle);
        const lane terms = hp_finite_or_zero(stride->magnitudes[k]) + hp_abs(middle);
        const lane noise = settings[HP_IN_EVENT_TOLERANCE] * terms + HP_TINY;
        const lane allowed = settings[HP_IN_OBSERVER_TOLERANCE] * range + noise;
        error = hp_fast_max(hp_abs(hp_stride_miss(stride, k)) / allowed, error);
    }
    return error;
}

/* The share of a stride that its features allow. Sets the orbits in which one of them is active. */
HP_FUNCTION lane hp_stride_share(const hp_stride *stride, mask *is_active) {
    lane share = HP_ONE;
    *is_active = hp_all_if(0);
#if HP_OBSERVED_FEATURES > 0
    const lane *const start = stride->readings[0] + HP_FEATURES_IN_READING;
    const lane *const end = stride->readings[2] + HP_FEATURES_IN_READING;
    HP_NO_UNROLL
    for (int k = 0, rate = HP_OBSERVED_FEATURES; k < HP_OBSERVED_FEATURES; k++, rate++) {
        const hp_cubic path = {start[k], end[k], stride->length * hp_finite_or_zero(start[rate]),
                               stride->length * hp_finite_or_zero(end[rate])};
        const lane noise = hp_noise_of(end[rate + HP_OBSERVED_FEATURES]);
        share = hp_fast_min(hp_feature_share(hp_observed_feature_kind(k), path, noise), share);
        *is_active = hp_or(*is_active, hp_feature_is_active(hp_observed_feature_kind(k), path));
    }
#else
    (void)stride;
#endif
    return share;
}

/* Where observable k turns in one half of a stride, and seems to pass its record there, it is read.
 * So an extreme is always a value that the orbit takes, also at a kink. */
HP_FUNCTION void hp_observe_turn(hp_orbit *orbit, const hp_stride *stride, mask chosen, int k,
                                 int side) {
    const hp_cubic cubic = hp_stride_cubic(stride, k, side, side + 1);
    chosen =
        hp_and(chosen, hp_xor(hp_lt(cubic.start_slope, HP_ZERO), hp_lt(cubic.end_slope, HP_ZERO)));
    if (!hp_any(chosen))
        return;
    const lane bend = cubic.start_slope - cubic.end_slope, first_try = cubic.start_slope / bend;
    const lane better = first_try + hp_cubic_slope_at(cubic, first_try) / bend;
    const lane u = hp_fast_max(hp_fast_min(better, HP_ONE), HP_ZERO), hump = u * (HP_ONE - u);
    const lane guess = hp_cubic_at(cubic, u) + hump * hump * hp_stride_miss(stride, k);
    hp_observer *const observer = &orbit->observer;
    chosen =
        hp_and(chosen, hp_or(hp_lt(guess, observer->least[k]), hp_lt(observer->most[k], guess)));
    if (!hp_any(chosen))
        return;
    hp_reading reading;
    const lane part = HP_LITERAL(0.5) * (hp_splat((real)side) + u);
    hp_read_inside(orbit, chosen, stride->offset + part * stride->length, reading);
    hp_observer_see(observer, k, chosen, reading[k]);
}

/* The integral is that of the quintic with the stride's three values and rates. */
HP_FUNCTION void hp_observe_stride(hp_orbit *orbit, const hp_stride *stride, mask chosen) {
    hp_observer *const observer = &orbit->observer;
    HP_NO_UNROLL
    for (int k = 0; k < HP_OBSERVED; k++) {
        const hp_cubic whole = hp_stride_cubic(stride, k, 0, 2);
        const lane middle = stride->readings[1][k];
        const lane sum = hp_splat(14) * (whole.start + whole.end) + hp_splat(32) * middle +
                         (whole.start_slope - whole.end_slope);
        hp_add_where(chosen, &observer->integral[k], stride->length * sum / hp_splat(60));
        for (int place = 0; place < 3; place++)
            hp_observer_see(observer, k, chosen, stride->readings[place][k]);
        HP_NO_UNROLL
        for (int side = 0; side < 2; side++)
            hp_observe_turn(orbit, stride, chosen, k, side);
    }
    hp_add_where(chosen, &observer->time, stride->length);
}

/* No stride is short enough for a jump, so there is a limit. */
HP_FUNCTION lane hp_shortest_stride(const hp_orbit *orbit, lane share) {
    const lane h = orbit->span.h, usual = hp_fast_min(orbit->observer.longest_stride, h);
    return hp_fast_max(share / HP_MOST_STRIDES * usual, hp_splat(16) * HP_EPSILON * h);
}

/* Tries one stride. Returns the orbits that have more of the step to go. */
HP_FUNCTION mask hp_observe_next_stride(hp_orbit *orbit, hp_stride *stride, mask walking) {
    hp_observer *const observer = &orbit->observer;
    const int may_be_shorter = HP_OBSERVED_FEATURES > 0 && stride->tried++ < HP_MOST_SHORT_STRIDES;
    const lane h = orbit->span.h;
    const lane least =
        hp_shortest_stride(orbit, may_be_shorter ? HP_SHORTER_WITH_FEATURES : HP_ONE);
    const lane end = hp_fast_min(stride->offset + hp_fast_max(observer->stride, least), h);
    const lane length = stride->length = end - stride->offset;
    hp_read_inside(orbit, walking, stride->offset + HP_LITERAL(0.5) * length, stride->readings[1]);
    hp_read_inside(orbit, walking, end, stride->readings[2]);
    mask is_active;
    const lane error = hp_stride_error(orbit, stride), share = hp_stride_share(stride, &is_active);
    const mask is_cut = hp_lt(share, HP_ONE);
    const lane shortest =
        hp_select(hp_or(is_active, is_cut), least, hp_shortest_stride(orbit, HP_ONE));
    const mask fine = hp_and(walking, hp_and_not(hp_le(error, HP_ONE), is_cut));
    const mask taken = hp_or(fine, hp_and(walking, hp_le(length, shortest + shortest)));
    hp_observe_stride(orbit, stride, taken);

    const lane longer = hp_select(hp_lt(hp_splat(16) * error, HP_ONE), length + length, length);
    const lane shorter = hp_fast_max(hp_select(is_cut, share, HP_LITERAL(0.5)) * length, shortest);
    observer->stride = hp_select(fine, hp_fast_max(longer, observer->stride),
                                 hp_select(walking, shorter, observer->stride));
    observer->longest_stride =
        hp_fast_max(hp_select(fine, length, HP_ZERO), observer->longest_stride);
    stride->offset = hp_select(taken, end, stride->offset);
    for (int k = 0; k < HP_READING_LENGTH; k++)
        stride->readings[0][k] = hp_select(taken, stride->readings[2][k], stride->readings[0][k]);
    return hp_and(walking, hp_lt(stride->offset, h));
}

HP_OUT_OF_LINE void hp_observe_step(hp_orbit *orbit) {
    const mask chosen = hp_and(orbit->span.taken, hp_orbit_measuring(orbit));
    hp_stride stride;
    stride.offset = HP_ZERO;
    stride.tried = 0;
    hp_vector state;
    hp_state_for_probes(orbit, orbit->x, state);
    HP_CONSTANTS_AT(c, orbit, orbit->t, state);
    hp_observed_magnitudes(c, orbit->t, state, stride.magnitudes);
    hp_read_state(orbit, HP_ZERO, orbit->span.from, stride.readings[0]);
    for (mask walking = chosen; hp_any(walking);)
        walking = hp_observe_next_stride(orbit, &stride, walking);
    /* The steps of x' = 1 would grow without end. */
    if (HP_ADAPTIVE) {
        const lane longest = HP_MOST_STRIDES * orbit->observer.longest_stride;
        orbit->step = hp_select(chosen, hp_fast_min(longest, orbit->step), orbit->step);
    }
}

#endif
#endif
