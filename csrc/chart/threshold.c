/* The regime and the dimension of one spectrum, by comparing its exponents with a threshold. */
#include "chart/threshold.h"

#include <math.h>

/* The allowance for shear takes a transient as at least this share of the run, to stay finite. */
static const double least_transient_share = 1e-6;

static bool is_at_rest(const hp_spectrum *spectrum, double zero) {
    const double largest = spectrum->exponents[0];
    if (spectrum->motion == HP_MOTION_NONE)
        return true;
    return spectrum->is_autonomous_flow &&
           ((spectrum->motion == HP_MOTION_DYING && largest <= zero) ||
            (spectrum->motion == HP_MOTION_SLOWING && largest < 0) ||
            (spectrum->motion == HP_MOTION_FAINT && largest < -zero));
}

typedef struct {
    int positive, neutral;
} tally;

/* Whether exponent k is a zero that shear has shifted. On the regular orbits of a conservative
 * system, shear stretches one vector in proportion to time and shrinks another as much. That leaves
 * two zero exponents at plus and minus log(time) / time. */
static bool is_shear(const hp_spectrum *spectrum, int k, double zero) {
    const double exponent = spectrum->exponents[k];
    if (exponent > zero * spectrum->shear_allowance)
        return false;
    for (int other = 0; other < spectrum->count; other++)
        if (fabs(exponent + spectrum->exponents[other]) <= zero)
            return true;
    return false;
}

/* An exponent that is NaN contracts by more than was resolved. */
static tally count_signs(const hp_spectrum *spectrum, int left_out, double zero) {
    tally signs = {0, 0};
    for (int k = 0; k < spectrum->count; k++) {
        if (k == left_out || !(spectrum->exponents[k] >= -zero))
            continue;
        const bool is_positive = spectrum->exponents[k] > zero && !is_shear(spectrum, k, zero);
        signs.positive += is_positive;
        signs.neutral += !is_positive;
    }
    return signs;
}

static hp_regime regime_of_signs(tally signs) {
    if (signs.positive > 0)
        return signs.positive > 1 ? HP_REGIME_HYPERCHAOTIC : HP_REGIME_CHAOTIC;
    return signs.neutral > 0 ? HP_REGIME_QUASIPERIODIC : HP_REGIME_PERIODIC;
}

/* The regime, unless an exponent that was not computed could change it. One positive exponent is
 * enough for chaos. */
static hp_regime regime_if_certain(const hp_spectrum *spectrum, tally signs, double zero) {
    const double last = spectrum->exponents[spectrum->count - 1];
    const bool may_be_torus = spectrum->count < spectrum->variables && last >= -zero;
    const hp_regime regime = regime_of_signs(signs);
    return regime == HP_REGIME_PERIODIC && may_be_torus ? HP_REGIME_UNDEFINED : regime;
}

static int nearest_to_zero(const hp_spectrum *spectrum) {
    int nearest = 0;
    for (int k = 1; k < spectrum->count; k++)
        if (fabs(spectrum->exponents[k]) < fabs(spectrum->exponents[nearest]))
            nearest = k;
    return nearest;
}

static hp_regime regime_of_moving_flow(const hp_spectrum *spectrum, double zero) {
    const bool all_positive = spectrum->exponents[spectrum->count - 1] > zero;
    /* One exponent is zero, though `count` may end before it. */
    const bool lacks_zero = all_positive && spectrum->count < spectrum->variables - 1;
    const tally signs = count_signs(spectrum, lacks_zero ? -1 : nearest_to_zero(spectrum), zero);
    /* With nothing that contracts, the orbit is still leaving, and is on no attractor. */
    if (signs.positive > 0 && signs.positive == spectrum->variables - 1)
        return HP_REGIME_UNDEFINED;
    if (spectrum->variables == 1 && all_positive)
        return HP_REGIME_UNDEFINED;
    return regime_if_certain(spectrum, signs, zero);
}

double hp_shear_allowance(double transient, double time) {
    return 1 + log1p(time / fmax(transient, least_transient_share * time));
}

hp_regime hp_regime_of(const hp_spectrum *spectrum, double zero) {
    if (isnan(spectrum->exponents[0]))
        return HP_REGIME_UNDEFINED;
    if (is_at_rest(spectrum, zero))
        return HP_REGIME_EQUILIBRIUM;
    if (spectrum->is_autonomous_flow)
        return regime_of_moving_flow(spectrum, zero);
    return regime_if_certain(spectrum, count_signs(spectrum, -1, zero), zero);
}

double hp_kaplan_yorke_dimension(const hp_spectrum *spectrum, double zero) {
    if (isnan(spectrum->exponents[0]))
        return NAN;
    if (is_at_rest(spectrum, zero))
        return 0;
    /* A cycle is a curve, on whichever side of 0 the estimate of its zero exponent fell. */
    const double least = spectrum->is_autonomous_flow ? 1 : 0;
    double sum = 0;
    for (int k = 0; k < spectrum->count; k++) {
        const double exponent = spectrum->exponents[k];
        if (isnan(exponent))
            return NAN;
        if (sum + exponent < 0)
            return fmax(least, k + sum / -exponent);
        sum += exponent;
    }
    return spectrum->count == spectrum->variables ? (double)spectrum->count : NAN;
}
