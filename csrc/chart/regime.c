/* The rules that turn the evidence on an orbit into its regime and its dimension. They work on
 * growth, which is a rate times the length of the run: the number of factors of e by which a
 * tangent vector grew. Growth has no unit, and that of a regular orbit stays small however long the
 * run is. */
#include "chart/regime.h"

#include <math.h>

/* Three thresholds on growth. Chaos needs more than least_chaos. Shear, which stretches a vector in
 * proportion to time, gives less than most_shear. Less than least_resolved cannot be told from
 * none. */
static const double least_chaos = 8, most_shear = 4, least_resolved = 0.25;
/* In a system that conserves volume, this much growth is chaos without any further test. */
static const double plain_chaos = 40;
/* The mean growth of chaos is at least this many times the scatter of its windows. That of a slow
 * cycle is not. */
static const double least_steadiness = 0.8;
/* Chaos has ended if its last rate is below this share of the earlier mean, and also this many
 * standard deviations below that mean. */
static const double lasting_share = 0.25, most_scatters = 3;
/* Windows that scatter by more than this could hide weak chaos, or a long cycle, in a torus. */
static const double most_scatter_of_torus = 3;
/* Two windows are too few to estimate a scatter, so a rate that is judged by only two counts as
 * negative only if it contracts by this much. */
static const double plain_contraction = 10;
/* A flow whose every variable has shrunk by this factor is on no cycle yet. */
static const double shrinking = 0.8;
/* An orbit is still leaving if its extent grows by more than its tangent vectors do in a tenth of
 * the run. That is half their rate, since the two extents are measured a fifth of the run apart. */
static const double leaving_parts = 10;
/* The noise of a mean over n windows is taken as this many scatters, divided by n. */
static const double noise_scatters = 4;
/* Under the last two windows alone, a certain zero's growth and noise must stay below this. */
static const double most_late_zero = 2;
enum { LAST_WINDOWS = 2 }; /* the fewest by which an orbit is judged */

static hp_rate growth_of(const hp_exponent *exponent, int windows, double time) {
    const hp_rate rate = hp_smooth_rate(exponent, windows);
    return (hp_rate){rate.mean * time, rate.scatter * time};
}

static double last_growth(const hp_exponent *exponent, double time) {
    return exponent->windows[HP_EXPONENT_WINDOWS - 1] * time;
}

static bool falls_short(double last, hp_rate earlier) {
    return last < lasting_share * earlier.mean &&
           last < earlier.mean - most_scatters * earlier.scatter;
}

/* Whether the chaos was transient: the last window is far below the earlier ones. The test allows
 * for their scatter, because intermittent chaos has had such low windows before. */
static bool has_ended(const hp_exponent *exponent) {
    enum { EARLIER = HP_EXPONENT_WINDOWS - 3 }; /* those that share no batch with the last */
    const double last_window = exponent->windows[HP_EXPONENT_WINDOWS - 1];
    return falls_short(last_window, hp_rate_of(exponent->windows, EARLIER));
}

/* Whether the exponents sum to zero. Such a system has no attractor on which chaos could end, so a
 * quiet spell means only that the orbit clings to a torus for a while. */
static bool keeps_volumes(const hp_evidence *evidence) {
    double sum = 0;
    for (int k = 0; k < evidence->count; k++)
        sum += evidence->spectrum[k].value;
    return evidence->count == evidence->variables &&
           fabs(sum) * evidence->time < most_shear + evidence->bias;
}

/* Whether exponent k is positive, in the whole run and to its end. */
static bool is_positive(const hp_evidence *evidence, int k) {
    const hp_exponent *exponent = &evidence->spectrum[k];
    const double least = least_chaos + evidence->bias;
    const hp_rate all = growth_of(exponent, HP_EXPONENT_WINDOWS, evidence->time);
    if (all.mean > plain_chaos + evidence->bias && keeps_volumes(evidence))
        return true;
    return all.mean > least && all.mean > least_steadiness * all.scatter &&
           growth_of(exponent, HP_LATE_WINDOWS, evidence->time).mean > least &&
           last_growth(exponent, evidence->time) > 0 && !has_ended(exponent);
}

/* The exponents that are zero whatever the orbit: a flow's own direction, and the passive ones. */
static int certain_zeros(const hp_evidence *evidence) {
    return evidence->passive + (!evidence->is_map && evidence->forcing == HP_FORCING_NONE);
}

static double distance_from_zero(const hp_exponent *exponent, int windows) {
    return exponent->is_along_flow ? -1 : fabs(hp_smooth_rate(exponent, windows).mean);
}

/* Whether exponent k is one of the certain zeros: the flow's own, and else those nearest to 0. */
static bool is_certain_zero(const hp_evidence *evidence, int k, int windows) {
    const double own = distance_from_zero(&evidence->spectrum[k], windows);
    int nearer = 0;
    for (int other = 0; other < evidence->count && nearer < certain_zeros(evidence); other++) {
        const double size = distance_from_zero(&evidence->spectrum[other], windows);
        nearer += size < own || (size == own && other < k);
    }
    return nearer < certain_zeros(evidence);
}

/* Whether the orbit is still leaving an equilibrium. Its tangent vectors then grow as in chaos, but
 * so does the extent of the orbit itself. */
static bool is_leaving(const hp_evidence *evidence) {
    return log(evidence->growth) >
           fmax(last_growth(&evidence->spectrum[0], evidence->time), least_chaos) / leaving_parts;
}

/* Whether chaos ended in the last batch. The windows give that little weight, so has_ended misses
 * it. */
static bool has_just_ended(const hp_evidence *evidence) {
    const hp_exponent *largest = &evidence->spectrum[0];
    return falls_short(largest->last_batch, largest->earlier_batches) && !keeps_volumes(evidence);
}

static int count_positive(const hp_evidence *evidence) {
    int positive = 0;
    for (int k = 0; k < evidence->count; k++)
        positive += is_positive(evidence, k);
    /* A certain zero is among them only if `count` has gone past it. */
    const bool may_lack_zeros = positive == evidence->count && positive < evidence->variables;
    for (int k = 0; k < evidence->count && positive > 0 && !may_lack_zeros; k++)
        positive -= is_positive(evidence, k) && is_certain_zero(evidence, k, HP_EXPONENT_WINDOWS);
    return positive;
}

/* Whether an attractor can have this many positive exponents. That of a smooth flow needs a
 * direction that contracts, beside its certain zeros. */
static bool has_room_for(const hp_evidence *evidence, int positive) {
    return evidence->folds || positive < evidence->variables - certain_zeros(evidence);
}

/* The Kaplan-Yorke dimension, with the certain zeros taken as exactly 0. It is NaN if `count` ends
 * before the sum of the exponents turns negative. */
static double kaplan_yorke_dimension(const hp_evidence *evidence) {
    double sum = 0;
    for (int k = 0; k < evidence->count; k++) {
        const double value = evidence->spectrum[k].value;
        const bool is_zero = k > 0 && is_certain_zero(evidence, k, HP_EXPONENT_WINDOWS);
        if (!is_zero && sum + value < 0)
            return k + sum / -value;
        sum += is_zero ? 0 : value;
    }
    return evidence->count == evidence->variables ? (double)evidence->count : NAN;
}

/* Whether exponent k is a zero that shear has shifted. In a conservative system, shear stretches
 * one vector a little and shrinks another as much. */
static bool is_sheared(const hp_evidence *evidence, int k, int windows) {
    const hp_rate own = growth_of(&evidence->spectrum[k], windows, evidence->time);
    if (fabs(own.mean) > most_shear + evidence->bias)
        return false;
    for (int other = 0; other < evidence->count; other++) {
        const double mean = growth_of(&evidence->spectrum[other], windows, evidence->time).mean;
        if (other != k && fabs(own.mean + mean) <= least_resolved + evidence->bias)
            return true;
    }
    return false;
}

typedef enum { NEGATIVE, ZERO, NEARLY_ZERO, UNCLEAR } sign;

/* The sign of exponent k under the last `windows` windows, given that it is not positive. */
static sign sign_of(const hp_evidence *evidence, int k, int windows) {
    const hp_rate rate = growth_of(&evidence->spectrum[k], windows, evidence->time);
    const double noise = least_resolved + evidence->bias + rate.scatter * noise_scatters / windows;
    if (is_certain_zero(evidence, k, windows)) {
        const bool fits = windows == LAST_WINDOWS
                              ? fabs(rate.mean) + noise < most_late_zero + evidence->bias
                              : fabs(rate.mean) <= most_shear + 2 * noise;
        return fits ? ZERO : UNCLEAR;
    }
    if (windows == LAST_WINDOWS)
        return rate.mean < -plain_contraction - noise ? NEGATIVE : UNCLEAR;
    if (fabs(rate.mean) <= noise || is_sheared(evidence, k, windows))
        return rate.scatter <= most_scatter_of_torus + evidence->bias ? ZERO : NEARLY_ZERO;
    return rate.mean < 0 ? NEGATIVE : rate.mean < most_shear + noise ? NEARLY_ZERO : UNCLEAR;
}

/* The verdict on a regular orbit that has `zeros` zero exponents beside the certain ones. A cycle
 * has dimension 1, and each such zero adds a dimension of a torus. The phase of a forcing that is
 * written in t has no exponent, and is not counted. `has_own_cycle` says that the orbit closed with
 * a zero exponent, so that it cycles by itself, as when the forcing is off. */
static hp_verdict regular(const hp_evidence *evidence, int zeros, bool has_own_cycle) {
    const bool is_free = evidence->forcing == HP_FORCING_NONE || has_own_cycle;
    const bool has_phase = is_free ? !evidence->is_map : !evidence->names_time;
    const int windings = zeros + (evidence->forcing == HP_FORCING_QUASIPERIODIC);
    return (hp_verdict){.regime = windings ? HP_REGIME_QUASIPERIODIC : HP_REGIME_PERIODIC,
                        .dimension = has_phase + windings};
}

static hp_verdict judge_regular(const hp_evidence *evidence, int windows) {
    const hp_verdict undefined = {.regime = HP_REGIME_UNDEFINED, .dimension = NAN};
    int signs[UNCLEAR + 1] = {0};
    sign last = UNCLEAR;
    for (int k = 0; k < evidence->count; k++)
        signs[last = sign_of(evidence, k, windows)]++;
    const int zeros = signs[ZERO] - certain_zeros(evidence);
    const bool is_whole = last == NEGATIVE || evidence->count == evidence->variables;
    if (signs[UNCLEAR])
        return undefined;
    if (evidence->closure == HP_CLOSURE_CLOSED || (is_whole && zeros == 0 && !signs[NEARLY_ZERO]))
        return regular(evidence, 0, zeros + signs[NEARLY_ZERO] > 0);
    if (zeros <= 0 || signs[NEARLY_ZERO] || evidence->closure != HP_CLOSURE_OPEN)
        return undefined;
    hp_verdict torus = regular(evidence, zeros, false);
    torus.dimension = is_whole ? torus.dimension : NAN;
    return torus;
}

/* Whether the orbit has reached its attractor: it does not drift or shrink, and its forcing
 * repeats. A map is not tested for shrinking, since it is sampled too seldom, and since a fixed
 * point that it shrinks to is PERIODIC too. */
static bool has_settled(const hp_evidence *evidence) {
    const bool only_counts = evidence->passive == evidence->variables;
    return !evidence->drifts && !only_counts && evidence->forcing != HP_FORCING_IRREGULAR &&
           (evidence->is_map || evidence->growth > shrinking);
}

bool hp_rest_matters(const hp_evidence *evidence) {
    return evidence->growth == 0 || (!evidence->is_map && !is_positive(evidence, 0));
}

bool hp_suspects_rest(const hp_evidence *evidence) {
    if (evidence->passive >= evidence->count)
        return true;
    const hp_rate rate = hp_smooth_rate(&evidence->spectrum[evidence->passive], HP_LATE_WINDOWS);
    return rate.mean < -rate.scatter && evidence->forcing == HP_FORCING_NONE;
}

hp_verdict hp_judge(const hp_evidence *evidence) {
    const bool expands = is_positive(evidence, 0);
    if (evidence->is_at_rest)
        return (hp_verdict){evidence->is_map ? HP_REGIME_PERIODIC : HP_REGIME_EQUILIBRIUM, 0,
                            expands, HP_LATE_WINDOWS};
    const int positive = count_positive(evidence);
    const bool may_be_chaos = evidence->closure != HP_CLOSURE_CLOSED && !is_leaving(evidence) &&
                              !has_just_ended(evidence);
    if (positive > 0 && may_be_chaos && has_room_for(evidence, positive))
        return (hp_verdict){positive > 1 ? HP_REGIME_HYPERCHAOTIC : HP_REGIME_CHAOTIC,
                            kaplan_yorke_dimension(evidence), true, 0};
    /* An orbit that has settled late is judged by ever less of its run. */
    for (int windows = HP_EXPONENT_WINDOWS; windows >= LAST_WINDOWS; windows /= 2) {
        hp_verdict verdict = judge_regular(evidence, windows);
        verdict.settled_windows = windows < HP_LATE_WINDOWS ? windows : HP_LATE_WINDOWS;
        if (verdict.regime != HP_REGIME_UNDEFINED && has_settled(evidence))
            return verdict;
    }
    return (hp_verdict){.regime = HP_REGIME_UNDEFINED, .dimension = NAN};
}

bool hp_has_splitting(const hp_exponent *spectrum, int split, double time) {
    double sum = 0;
    for (int k = 0; k < split; k++)
        sum += spectrum[k].value;
    const hp_rate next = growth_of(&spectrum[split], HP_EXPONENT_WINDOWS, time);
    return sum * time > most_shear && next.mean < -most_shear;
}
