/* The frame is the set of tangent vectors. This keeps it orthonormal, by modified Gram-Schmidt, and
 * records how much each vector grew. */

#include "kernels/sweep/status.h"

/* Less than this share of a map's vector or determinant, beside its terms, is rounding. */
#define HP_LOST_SHARE (HP_LITERAL(64.0) * HP_EPSILON)

/* Gram-Schmidt has taken these overlaps with the frame off vector k. Returns those orbits with a
 * short remainder in which that is mere rounding. It is not if the terms of some component have
 * hardly cancelled, as those of a population in a deep dip. Nor is a 0 that is left of k components
 * or fewer, which have no room for another direction: that is a collapse. */
HP_FUNCTION mask hp_is_lost_in_rounding(mask is_short, const lane *left, const lane *whole,
                                        hp_vector *frame, const lane *overlaps, int k) {
    mask is_lost = hp_and(hp_all_if(k > 0), is_short);
    if (!HP_RARELY(hp_any(is_lost)))
        return is_lost;
    lane components = HP_ZERO;
    mask is_zero = hp_all_if(1);
    HP_EACH_VARIABLE (i) {
        lane terms = HP_ZERO;
        for (int j = 0; j < k; j++)
            terms += hp_abs(overlaps[j] * frame[j][i]);
        const lane cancelled = HP_LITERAL(0.01) * hp_abs(whole[i]) + HP_LOST_SHARE * terms;
        is_lost = hp_and(is_lost, hp_le(hp_abs(left[i]), cancelled));
        components += hp_one_where(hp_lt(HP_ZERO, hp_abs(whole[i])));
        is_zero = hp_and(is_zero, hp_eq(left[i], HP_ZERO));
    }
    return hp_and_not(is_lost, hp_and(is_zero, hp_le(components, hp_splat((real)k))));
}

#if HP_VECTORS > 0

/* The inner product, in the units of balance.h. */
HP_FUNCTION lane hp_frame_dot(const hp_orbit *orbit, const lane *a, const lane *b) {
    hp_vector weighted;
    HP_EACH_VARIABLE (i)
        weighted[i] = orbit->metric[i] * a[i];
    return hp_dot(HP_VARIABLES > 1 ? weighted : a, b);
}

/* A fixed vector in general position. An axis could lie in an invariant subspace, and would then
 * never find the largest exponent. */
HP_FUNCTION void hp_frame_seed(const hp_orbit *orbit, int k, lane *vector) {
    for (int i = 0; i < HP_VARIABLES; i++) {
        unsigned hash = 0x9e3779b9U * (unsigned)(1 + k * HP_VARIABLES + i);
        hash = (hash ^ hash >> 15) * 0x85ebca6bU;
        hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
        vector[i] = orbit->units[i] * hp_splat((real)(hash >> 12) * HP_REAL(0x1p-19) - 1);
    }
}

HP_OUT_OF_LINE void hp_frame_reseed(hp_orbit *orbit, mask chosen) {
    HP_NO_UNROLL
    for (int k = 0; k < HP_VECTORS; k++) {
        hp_vector seed;
        hp_frame_seed(orbit, k, seed);
        hp_copy_where(chosen, orbit->frame[k], seed);
    }
}

/* Removes from a vector its parts along the frame's first `count`. `overlaps` gets those parts, and
 * may be null. */
HP_FUNCTION void hp_frame_project_out(const hp_orbit *orbit, int count, lane *vector,
                                      lane *overlaps) {
    HP_UNROLL_SMALL
    for (int j = 0; j < count; j++) {
        const lane overlap = hp_frame_dot(orbit, orbit->frame[j], vector);
        HP_EACH_VARIABLE (i)
            vector[i] -= overlap * orbit->frame[j][i];
        if (overlaps)
            overlaps[j] = overlap;
    }
}

/* For vectors whose squared length is out of range: rescales them, replaces those that collapsed by
 * a fresh one as long as a rounding error, and ends the orbits that have no finite derivative.
 * Returns what they were divided by. */
HP_OUT_OF_LINE lane hp_frame_rescale(hp_orbit *orbit, int k, mask chosen) {
    hp_growth *const growth = &orbit->growth[k];
    lane *const vector = orbit->frame[k];
    lane largest = HP_ZERO;
    for (int i = 0; i < HP_VARIABLES; i++)
        largest = hp_max(largest, hp_abs(vector[i]));
    hp_orbit_end(orbit, hp_and_not(chosen, hp_is_finite(largest)), HP_POINT_INVALID);

    /* A subnormal counts as zero, also on a device that cannot flush it. */
    const mask collapsed = hp_and(chosen, hp_lt(largest, HP_SMALLEST));
    const lane scale = hp_select(hp_and_not(chosen, collapsed), largest, HP_ONE);
    growth->stretch = hp_multiply(growth->stretch, scale);
    growth->collapses += hp_one_where(collapsed);
    hp_vector fresh;
    hp_frame_seed(orbit, k, fresh);
    hp_frame_project_out(orbit, k, fresh, 0);
    for (int i = 0; i < HP_VARIABLES; i++)
        vector[i] = hp_select(collapsed, HP_EPSILON * fresh[i], vector[i] / scale);
    return scale;
}

/* A singular jump, or sliding, leaves a vector in the span of those before it. What Gram-Schmidt
 * then leaves of it is rounding, and is set to 0. The squares are of its length before and after.
 */
HP_FUNCTION void hp_frame_clear_rounding(lane *vector, lane whole, lane *square) {
    const lane rounding = hp_splat(32) * HP_EPSILON;
    const mask is_left = hp_lt(*square, rounding * rounding * whole);
    hp_set_where(is_left, square, HP_ZERO);
    HP_EACH_VARIABLE (i)
        hp_set_where(is_left, &vector[i], HP_ZERO);
}

/* Leaves of vector k only its part across those before it, and returns the square of that. */
HP_FUNCTION lane hp_frame_take_across(hp_orbit *orbit, int k, lane *overlaps) {
    lane *const vector = orbit->frame[k];
#if HP_MAY_COLLAPSE
    const lane whole = hp_frame_dot(orbit, vector, vector);
#elif HP_IS_MAP
    hp_vector whole;
    lane own_overlaps[HP_VECTORS];
    hp_copy(whole, vector);
    overlaps = overlaps ? overlaps : own_overlaps;
#endif
    hp_frame_project_out(orbit, k, vector, overlaps);
    lane square = hp_frame_dot(orbit, vector, vector);
#if HP_MAY_COLLAPSE
    hp_frame_clear_rounding(vector, whole, &square);
#elif HP_IS_MAP
    const mask is_short =
        hp_le(square, HP_LOST_SHARE * HP_LOST_SHARE * hp_frame_dot(orbit, whole, whole));
    orbit->growth[k].losses +=
        hp_one_where(hp_is_lost_in_rounding(is_short, vector, whole, orbit->frame, overlaps, k));
#endif
    return square;
}

/* Where column k begins in an upper triangular matrix that is stored by columns. */
#define HP_COLUMN(k) ((k) * ((k) + 1) / 2)

/* Unless `factor` is null it gets R, where the old frame is the new one times R. */
HP_FUNCTION void hp_frame_orthonormalise(hp_orbit *orbit, lane *factor) {
    hp_growth *const growth = orbit->growth;
    HP_UNROLL_SMALL
    for (int k = 0; k < HP_VECTORS; k++) {
        lane *const vector = orbit->frame[k];
        lane square = hp_frame_take_across(orbit, k, factor ? factor + HP_COLUMN(k) : 0);
        lane scale = HP_ONE;
        /* A flow that sticks only early in its run is to get the exponents of what it does then. */
        const mask is_left_out = hp_and(hp_all_if(HP_MAY_COLLAPSE), hp_eq(square, HP_ZERO));
        const mask in_range = hp_and(hp_lt(HP_TINY, square), hp_le(square, HP_LARGEST));
        const mask unusual = hp_and_not(hp_orbit_running(orbit), in_range);
        if (HP_RARELY(hp_any(unusual))) {
            scale = hp_frame_rescale(orbit, k, unusual);
            square = hp_select(unusual, hp_frame_dot(orbit, vector, vector), square);
            orbit->follows_flow =
                hp_and_not(orbit->follows_flow, hp_and(unusual, hp_all_if(k == 0)));
        }
        const lane length = hp_sqrt(square), inverse = HP_ONE / length;
        HP_EACH_VARIABLE (i)
            vector[i] *= inverse;
        if (HP_MAY_FOLLOW_FLOW && k == 0)
            orbit->slowness *= inverse;
        growth[k].stretch = hp_multiply(growth[k].stretch, hp_select(is_left_out, HP_ONE, length));
        if (factor)
            factor[HP_COLUMN(k) + k] = scale * length;
    }
}

HP_FUNCTION void hp_growth_clear(hp_growth *growth, mask chosen) {
    const hp_product one = hp_product_one();
    growth->stretch.mantissa = hp_select(chosen, one.mantissa, growth->stretch.mantissa);
    growth->stretch.power = hp_select_sum(chosen, one.power, growth->stretch.power);
}

/* A generic orthonormal frame that has not grown yet. */
HP_FUNCTION void hp_frame_start(hp_orbit *orbit) {
    orbit->follows_flow = orbit->pauses_flow = orbit->has_left_flow = hp_all_if(0);
    orbit->slowness = orbit->most_slowness = HP_ONE;
    for (int k = 0; k <= HP_VECTORS; k++) {
        orbit->growth[k].stretch = hp_product_one();
        orbit->growth[k].collapses = HP_ZERO;
#if HP_IS_MAP
        orbit->growth[k].losses = HP_ZERO;
#endif
    }
    for (int k = 0; k < HP_VECTORS; k++)
        hp_frame_seed(orbit, k, orbit->frame[k]);
    if (HP_LAGS == 0)
        hp_frame_orthonormalise(orbit, 0);
    for (int k = 0; k < HP_VECTORS; k++)
        orbit->growth[k].stretch = hp_product_one();
}

#endif
