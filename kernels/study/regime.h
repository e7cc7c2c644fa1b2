/* The rules that turn the evidence on an orbit into its regime and its dimension. They work on
 * growth, which is a rate times the length of the run: the number of factors of e by which a
 * tangent vector grew. Growth has no unit, and that of a regular orbit stays small however long the
 * run is. docs/methods.md states the rules. */
#ifndef HP_KERNELS_STUDY_REGIME_H
#define HP_KERNELS_STUDY_REGIME_H

#include "kernels/study/exponent.h"

/* hpdev.Regime */
typedef enum {
    HP_REGIME_UNDEFINED,
    HP_REGIME_EQUILIBRIUM,
    HP_REGIME_PERIODIC,
    HP_REGIME_QUASIPERIODIC,
    HP_REGIME_CHAOTIC,
    HP_REGIME_HYPERCHAOTIC,
} hp_regime;

typedef enum {
    HP_FORCING_NONE,
    HP_FORCING_PERIODIC,
    HP_FORCING_QUASIPERIODIC,
    HP_FORCING_IRREGULAR, /* a ramp, a chirp, or anything else that never repeats */
} hp_forcing;

/* Whether the orbit came back to one of its states. It is watched only where that is in doubt. */
typedef enum { HP_CLOSURE_UNKNOWN, HP_CLOSURE_CLOSED, HP_CLOSURE_OPEN } hp_closure_seen;

typedef struct {
    const hp_exponent *spectrum; /* the `count` largest exponents, descending */
    int count, variables;
    int passive; /* variables whose exponent is zero by the form of their equations */
    bool is_map;
    bool folds;      /* a map or a jump may bring two orbits together, where nothing contracts */
    bool names_time; /* the forcing is written in t, and so has no exponent */
    hp_forcing forcing;
    double time;
    double bias;   /* how much growth the errors of all the steps may add up to */
    double growth; /* the orbit's extent in the last fifth of the run, over that in the fourth */
    bool drifts;   /* some variable has moved in one direction through both of those fifths */
    hp_closure_seen closure;
    bool is_at_rest; /* as proved by the caller */
} hp_evidence;

typedef struct {
    hp_regime regime;
    double dimension;    /* Kaplan and Yorke's */
    bool expands;        /* the largest exponent is positive: in chaos, or at rest on a saddle */
    int settled_windows; /* how many last windows a regular orbit spent on its attractor, or 0 */
} hp_verdict;

/* Three thresholds on growth. Chaos needs more than hp_least_chaos. Shear, which stretches a vector
 * in proportion to time, gives less than hp_most_shear. Less than hp_least_resolved cannot be told
 * from none. */
HP_CONSTANT double hp_least_chaos = 8, hp_most_shear = 4, hp_least_resolved = 0.25;
/* In a system that conserves volume, this much growth is chaos without any further test. */
HP_CONSTANT double hp_plain_chaos = 40;
/* The mean growth of chaos is at least this many times the scatter of its windows. That of a slow
 * cycle is not. */
HP_CONSTANT double hp_least_steadiness = 0.8;
/* Chaos has ended if its last rate is below this share of the earlier mean, and also this many
 * standard deviations below that mean. */
HP_CONSTANT double hp_lasting_share = 0.25, hp_most_scatters = 3;
/* Windows that scatter by more than this could hide weak chaos, or a long cycle, in a torus. */
HP_CONSTANT double hp_most_scatter_of_torus = 3;
/* Two windows are too few to estimate a scatter, so a rate that is judged by only two counts as
 * negative only if it contracts by this much. */
HP_CONSTANT double hp_plain_contraction = 10;
/* A flow whose every variable has shrunk by this factor is on no cycle yet. */
HP_CONSTANT double hp_shrinking_extent = 0.8;
/* One that has shrunk by this factor is not chaotic: it falls into a saddle along its stable
 * manifold, as an epidemic with nobody infected does. */
HP_CONSTANT double hp_dying_extent = 1e-3;
/* An orbit is still leaving if its extent grows by more than its tangent vectors do in a tenth of
 * the run. That is half their rate, since the two extents are measured a fifth of the run apart. */
HP_CONSTANT double hp_leaving_parts = 10;
/* The noise of a mean over n windows is taken as this many scatters, divided by n. */
HP_CONSTANT double hp_noise_scatters = 4;
/* Under the last two windows alone, a certain zero's growth and noise must stay below this. */
HP_CONSTANT double hp_most_late_zero = 2;
enum { HP_LAST_WINDOWS = 2 }; /* the fewest by which an orbit is judged */

HP_OUT_OF_LINE hp_verdict hp_verdict_of(hp_regime regime, double dimension) {
    const hp_verdict verdict = {regime, dimension, false, 0};
    return verdict;
}

HP_OUT_OF_LINE hp_rate hp_window_growth(const hp_exponent *exponent, int windows, double time) {
    const hp_rate rate = hp_smooth_rate(exponent, windows);
    return hp_rate_with(rate.mean * time, rate.scatter * time);
}

HP_FUNCTION double hp_last_growth(const hp_exponent *exponent, double time) {
    return exponent->windows[HP_WINDOWS - 1] * time;
}

HP_FUNCTION bool hp_falls_short(double last, hp_rate earlier) {
    return last < hp_lasting_share * earlier.mean &&
           last < earlier.mean - hp_most_scatters * earlier.scatter;
}

/* Whether the chaos was transient: the last window is far below the earlier ones. The test allows
 * for their scatter, because intermittent chaos has had such low windows before. */
HP_OUT_OF_LINE bool hp_chaos_has_ended(const hp_exponent *exponent) {
    enum { EARLIER = HP_WINDOWS - 3 }; /* those that share no batch with the last */
    const double last_window = exponent->windows[HP_WINDOWS - 1];
    return hp_falls_short(last_window, hp_rate_of(exponent->windows, EARLIER));
}

/* Whether the exponents sum to zero. Such a system has no attractor on which chaos could end, so a
 * quiet spell means only that the orbit clings to a torus for a while. */
HP_OUT_OF_LINE bool hp_keeps_volumes(const hp_evidence *evidence) {
    double sum = 0;
    for (int k = 0; k < evidence->count; k++)
        sum += evidence->spectrum[k].value;
    return evidence->count == evidence->variables &&
           fabs(sum) * evidence->time < hp_most_shear + evidence->bias;
}

/* Whether exponent k is positive, in the whole run and to its end. */
HP_OUT_OF_LINE bool hp_is_positive(const hp_evidence *evidence, int k) {
    const hp_exponent *exponent = &evidence->spectrum[k];
    const double least = hp_least_chaos + evidence->bias;
    const hp_rate all = hp_window_growth(exponent, HP_WINDOWS, evidence->time);
    if (all.mean > hp_plain_chaos + evidence->bias && hp_keeps_volumes(evidence))
        return true;
    return all.mean > least && all.mean > hp_least_steadiness * all.scatter &&
           hp_window_growth(exponent, HP_LATE_WINDOWS, evidence->time).mean > least &&
           hp_last_growth(exponent, evidence->time) > 0 && !hp_chaos_has_ended(exponent);
}

/* The exponents that are zero whatever the orbit: a flow's own direction, and the passive ones. */
HP_FUNCTION int hp_certain_zeros(const hp_evidence *evidence) {
    return evidence->passive + (!evidence->is_map && evidence->forcing == HP_FORCING_NONE);
}

HP_OUT_OF_LINE double hp_distance_from_zero(const hp_exponent *exponent, int windows) {
    return exponent->is_along_flow ? -1 : fabs(hp_smooth_rate(exponent, windows).mean);
}

/* Whether exponent k is one of the certain zeros: the flow's own, and else those nearest to 0. */
HP_OUT_OF_LINE bool hp_is_certain_zero(const hp_evidence *evidence, int k, int windows) {
    const double own = hp_distance_from_zero(&evidence->spectrum[k], windows);
    int nearer = 0;
    for (int other = 0; other < evidence->count && nearer < hp_certain_zeros(evidence); other++) {
        const double size = hp_distance_from_zero(&evidence->spectrum[other], windows);
        nearer += size < own || (size == own && other < k);
    }
    return nearer < hp_certain_zeros(evidence);
}

/* Whether the orbit is still leaving an equilibrium. Its tangent vectors then grow as in chaos, but
 * so does the extent of the orbit itself. */
HP_OUT_OF_LINE bool hp_is_leaving(const hp_evidence *evidence) {
    return log(evidence->growth) >
           fmax(hp_last_growth(&evidence->spectrum[0], evidence->time), hp_least_chaos) /
               hp_leaving_parts;
}

/* Whether chaos ended in the last batch. The windows give that little weight, so hp_chaos_has_ended
 * misses it. */
HP_OUT_OF_LINE bool hp_chaos_has_just_ended(const hp_evidence *evidence) {
    const hp_exponent *largest = &evidence->spectrum[0];
    return hp_falls_short(largest->last_batch, largest->earlier_batches) &&
           !hp_keeps_volumes(evidence);
}

HP_OUT_OF_LINE int hp_count_positive(const hp_evidence *evidence) {
    int positive = 0;
    for (int k = 0; k < evidence->count; k++)
        positive += hp_is_positive(evidence, k);
    /* A certain zero is among them only if `count` has gone past it. */
    const bool may_lack_zeros = positive == evidence->count && positive < evidence->variables;
    for (int k = 0; k < evidence->count && positive > 0 && !may_lack_zeros; k++)
        positive -= hp_is_positive(evidence, k) && hp_is_certain_zero(evidence, k, HP_WINDOWS);
    return positive;
}

/* Whether an attractor can have this many positive exponents. That of a smooth flow needs a
 * direction that contracts, beside its certain zeros. */
HP_FUNCTION bool hp_has_room_for(const hp_evidence *evidence, int positive) {
    return evidence->folds || positive < evidence->variables - hp_certain_zeros(evidence);
}

/* The Kaplan-Yorke dimension, with the certain zeros taken as exactly 0. It is NaN if `count` ends
 * before the sum of the exponents turns negative. */
HP_OUT_OF_LINE double hp_dimension_of_chaos(const hp_evidence *evidence) {
    double sum = 0;
    for (int k = 0; k < evidence->count; k++) {
        const double value = evidence->spectrum[k].value;
        const bool is_zero = k > 0 && hp_is_certain_zero(evidence, k, HP_WINDOWS);
        if (!is_zero && sum + value < 0)
            return k + sum / -value;
        sum += is_zero ? 0 : value;
    }
    return evidence->count == evidence->variables ? (double)evidence->count : NAN;
}

/* Whether exponent k is a zero that shear has shifted. In a conservative system, shear stretches
 * one vector a little and shrinks another as much. */
HP_OUT_OF_LINE bool hp_is_sheared(const hp_evidence *evidence, int k, int windows) {
    const hp_rate own = hp_window_growth(&evidence->spectrum[k], windows, evidence->time);
    if (fabs(own.mean) > hp_most_shear + evidence->bias)
        return false;
    for (int other = 0; other < evidence->count; other++) {
        const double mean =
            hp_window_growth(&evidence->spectrum[other], windows, evidence->time).mean;
        if (other != k && fabs(own.mean + mean) <= hp_least_resolved + evidence->bias)
            return true;
    }
    return false;
}

typedef enum { HP_SIGN_NEGATIVE, HP_SIGN_ZERO, HP_SIGN_NEARLY_ZERO, HP_SIGN_UNCLEAR } hp_late_sign;

/* The sign of exponent k under the last `windows` windows, given that it is not positive. */
HP_OUT_OF_LINE hp_late_sign hp_sign_of_exponent(const hp_evidence *evidence, int k, int windows) {
    const hp_rate rate = hp_window_growth(&evidence->spectrum[k], windows, evidence->time);
    const double noise =
        hp_least_resolved + evidence->bias + rate.scatter * hp_noise_scatters / windows;
    if (hp_is_certain_zero(evidence, k, windows)) {
        const bool fits = windows == HP_LAST_WINDOWS
                              ? fabs(rate.mean) + noise < hp_most_late_zero + evidence->bias
                              : fabs(rate.mean) <= hp_most_shear + 2 * noise;
        return fits ? HP_SIGN_ZERO : HP_SIGN_UNCLEAR;
    }
    if (windows == HP_LAST_WINDOWS)
        return rate.mean < -hp_plain_contraction - noise ? HP_SIGN_NEGATIVE : HP_SIGN_UNCLEAR;
    if (fabs(rate.mean) <= noise || hp_is_sheared(evidence, k, windows))
        return rate.scatter <= hp_most_scatter_of_torus + evidence->bias ? HP_SIGN_ZERO
                                                                         : HP_SIGN_NEARLY_ZERO;
    return rate.mean < 0                       ? HP_SIGN_NEGATIVE
           : rate.mean < hp_most_shear + noise ? HP_SIGN_NEARLY_ZERO
                                               : HP_SIGN_UNCLEAR;
}

/* The verdict on a regular orbit that has `zeros` zero exponents beside the certain ones. A cycle
 * has dimension 1, and each such zero adds a dimension of a torus. The phase of a forcing that is
 * written in t has no exponent, and is not counted. `has_own_cycle` says that the orbit closed with
 * a zero exponent, so that it cycles by itself, as when the forcing is off. */
HP_OUT_OF_LINE hp_verdict hp_regular_verdict(const hp_evidence *evidence, int zeros,
                                             bool has_own_cycle) {
    const bool is_free = evidence->forcing == HP_FORCING_NONE || has_own_cycle;
    const bool has_phase = is_free ? !evidence->is_map : !evidence->names_time;
    const int windings = zeros + (evidence->forcing == HP_FORCING_QUASIPERIODIC);
    return hp_verdict_of(windings ? HP_REGIME_QUASIPERIODIC : HP_REGIME_PERIODIC,
                         has_phase + windings);
}

HP_OUT_OF_LINE hp_verdict hp_judge_regular(const hp_evidence *evidence, int windows) {
    const hp_verdict undefined = hp_verdict_of(HP_REGIME_UNDEFINED, NAN);
    int signs[HP_SIGN_UNCLEAR + 1] = {0};
    hp_late_sign last = HP_SIGN_UNCLEAR;
    for (int k = 0; k < evidence->count; k++)
        signs[last = hp_sign_of_exponent(evidence, k, windows)]++;
    const int zeros = signs[HP_SIGN_ZERO] - hp_certain_zeros(evidence);
    const bool is_whole = last == HP_SIGN_NEGATIVE || evidence->count == evidence->variables;
    if (signs[HP_SIGN_UNCLEAR])
        return undefined;
    if (evidence->closure == HP_CLOSURE_CLOSED ||
        (is_whole && zeros == 0 && !signs[HP_SIGN_NEARLY_ZERO]))
        return hp_regular_verdict(evidence, 0, zeros + signs[HP_SIGN_NEARLY_ZERO] > 0);
    if (zeros <= 0 || signs[HP_SIGN_NEARLY_ZERO] || evidence->closure != HP_CLOSURE_OPEN)
        return undefined;
    hp_verdict torus = hp_regular_verdict(evidence, zeros, false);
    torus.dimension = is_whole ? torus.dimension : NAN;
    return torus;
}

/* Whether the orbit has reached its attractor: it does not drift or shrink, and its forcing
 * repeats. A map is not tested for hp_shrinking_extent, since it is sampled too seldom, and since a
 * fixed point that it shrinks to is PERIODIC too. */
HP_OUT_OF_LINE bool hp_is_on_attractor(const hp_evidence *evidence) {
    const bool only_counts = evidence->passive == evidence->variables;
    return !evidence->drifts && !only_counts && evidence->forcing != HP_FORCING_IRREGULAR &&
           (evidence->is_map || evidence->growth > hp_shrinking_extent);
}

/* Two tests that tell a caller whether to try to prove that the orbit is at rest. The first says
 * whether rest could change the verdict, and the second whether the exponents suggest it. */
HP_OUT_OF_LINE bool hp_rest_matters(const hp_evidence *evidence) {
    return evidence->growth == 0 || (!evidence->is_map && !hp_is_positive(evidence, 0));
}

HP_OUT_OF_LINE bool hp_suspects_rest(const hp_evidence *evidence) {
    if (evidence->passive >= evidence->count)
        return true;
    const hp_rate rate = hp_smooth_rate(&evidence->spectrum[evidence->passive], HP_LATE_WINDOWS);
    return rate.mean < -rate.scatter && evidence->forcing == HP_FORCING_NONE;
}

HP_OUT_OF_LINE hp_verdict hp_judge(const hp_evidence *evidence) {
    const bool expands = hp_is_positive(evidence, 0);
    if (evidence->is_at_rest) {
        const hp_verdict rest = {evidence->is_map ? HP_REGIME_PERIODIC : HP_REGIME_EQUILIBRIUM, 0,
                                 expands, HP_LATE_WINDOWS};
        return rest;
    }
    const int positive = hp_count_positive(evidence);
    const bool dies = !evidence->is_map && evidence->growth < hp_dying_extent;
    const bool may_be_chaos = evidence->closure != HP_CLOSURE_CLOSED && !hp_is_leaving(evidence) &&
                              !hp_chaos_has_just_ended(evidence) && !dies;
    if (positive > 0 && may_be_chaos && hp_has_room_for(evidence, positive)) {
        const hp_verdict chaos = {positive > 1 ? HP_REGIME_HYPERCHAOTIC : HP_REGIME_CHAOTIC,
                                  hp_dimension_of_chaos(evidence), true, 0};
        return chaos;
    }
    /* An orbit that has settled late is judged by ever less of its run. */
    for (int windows = HP_WINDOWS; windows >= HP_LAST_WINDOWS; windows /= 2) {
        hp_verdict verdict = hp_judge_regular(evidence, windows);
        verdict.settled_windows = windows < HP_LATE_WINDOWS ? windows : (int)HP_LATE_WINDOWS;
        if (verdict.regime != HP_REGIME_UNDEFINED && hp_is_on_attractor(evidence))
            return verdict;
    }
    return hp_verdict_of(HP_REGIME_UNDEFINED, NAN);
}

/* Whether the first `split` exponents have a positive sum, and the next is negative. */
HP_OUT_OF_LINE bool hp_has_splitting(const hp_exponent *spectrum, int split, double time) {
    double sum = 0;
    for (int k = 0; k < split; k++)
        sum += spectrum[k].value;
    const hp_rate next = hp_window_growth(&spectrum[split], HP_WINDOWS, time);
    return sum * time > hp_most_shear && next.mean < -hp_most_shear;
}

#endif
