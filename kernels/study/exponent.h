/* The statistics of Lyapunov exponents: batch means, their errors, and rates under smooth
 * windows. */
#ifndef HP_KERNELS_STUDY_EXPONENT_H
#define HP_KERNELS_STUDY_EXPONENT_H

#include "kernels/analysis/fields.h"

enum { HP_LATE_WINDOWS = 4 };

/* A rate of growth, and the standard deviation of the rates that it is the mean of. */
typedef struct {
    double mean, scatter;
} hp_rate;

typedef struct {
    double value, error;
    /* The rate of growth under smooth windows, each of which spans three batches. */
    double windows[HP_WINDOWS];
    /* The plain rate in the last batch, and in those before it. */
    double last_batch;
    hp_rate earlier_batches;
    bool is_along_flow; /* its vector was the right side itself */
} hp_exponent;

/* A plain mean is off if it differs from the late rate by more than this growth over the run, plus
 * this many scatters. */
HP_CONSTANT double hp_most_swing = 2, hp_most_swing_scatters = 2;
/* Two sums of exponents are close if they differ by less than this growth over the run. */
HP_CONSTANT double hp_most_surplus = 0.5;

HP_OUT_OF_LINE hp_rate hp_rate_with(double mean, double scatter) {
    const hp_rate rate = {mean, scatter};
    return rate;
}

HP_OUT_OF_LINE hp_rate hp_rate_of(const double *rates, int count) {
    double sum = 0, squares = 0;
    for (int k = 0; k < count; k++) {
        sum += rates[k];
        squares += rates[k] * rates[k];
    }
    const double mean = sum / count;
    return hp_rate_with(mean, sqrt(fmax(squares - sum * mean, 0.0) / (count - 1)));
}

/* The mean rate of growth, and its standard error from the batches' own means. Batches of no length
 * are left out; with fewer than two others the error is NaN. */
HP_OUT_OF_LINE hp_exponent hp_exponent_from_batches(const double *growth, const double *lengths,
                                                    int batches) {
    double total = 0, time = 0;
    for (int b = 0; b < batches; b++) {
        total += growth[b];
        time += lengths[b];
    }
    const double mean = total / time;
    hp_exponent exponent = {mean, 0, {0}, 0, {0, 0}, false};
    if (isinf(mean))
        return exponent;
    double scatter = 0;
    int used = 0;
    for (int b = 0; b < batches; b++) {
        if (lengths[b] > 0) {
            const double deviation = growth[b] / lengths[b] - mean;
            scatter += lengths[b] / time * deviation * deviation;
            used++;
        }
    }
    exponent.error = used > 1 ? sqrt(scatter / (used - 1)) : NAN;
    return exponent;
}

/* Puts the largest first. This is an insertion sort, since Gram-Schmidt leaves the exponents nearly
 * in order. */
HP_OUT_OF_LINE void hp_spectrum_sort(hp_exponent *spectrum, int count) {
    for (int i = 1; i < count; i++) {
        const hp_exponent moved = spectrum[i];
        int place = i;
        for (; place > 0 && spectrum[place - 1].value < moved.value; place--)
            spectrum[place] = spectrum[place - 1];
        spectrum[place] = moved;
    }
}

/* The rate under the last `windows` windows, tapered at both ends, and their standard deviation. */
HP_OUT_OF_LINE hp_rate hp_smooth_rate(const hp_exponent *exponent, int windows) {
    const double *rates = exponent->windows + (HP_WINDOWS - windows);
    if (isinf(exponent->value))
        return hp_rate_with(exponent->value, 0);
    double sum = 0, weights = 0, squares = 0;
    for (int k = 0; k < windows; k++) {
        const double weight = (k + 1) * (windows - k);
        sum += weight * rates[k];
        weights += weight;
    }
    const double mean = sum / weights;
    for (int k = 0; k < windows; k++)
        squares += (rates[k] - mean) * (rates[k] - mean);
    return hp_rate_with(mean, sqrt(squares / (windows - 1)));
}

/* Improves the exponents of a regular orbit. Their plain means include the time before it settled,
 * and the swing in the length of its tangent vectors between the two ends of the run. Where that
 * error shows, the rates under the last `windows` windows replace them.
 * The exponents are replaced all together or not at all. The sum of the plain means may be exact,
 * so it is kept, through the last exponent, if the new sum is close to it. */
HP_OUT_OF_LINE void hp_spectrum_settle(hp_exponent *spectrum, int count, int windows, double time) {
    bool is_off = false;
    double surplus = 0;
    for (int k = 0; k < count; k++) {
        const hp_rate late = hp_smooth_rate(&spectrum[k], windows);
        is_off |= fabs(spectrum[k].value - late.mean) >
                  hp_most_swing / time + hp_most_swing_scatters * late.scatter;
        surplus += spectrum[k].value - late.mean;
    }
    if (!is_off)
        return;
    for (int k = 0; k < count; k++)
        spectrum[k].value = hp_smooth_rate(&spectrum[k], windows).mean;
    spectrum[count - 1].value += fabs(surplus) < hp_most_surplus / time ? surplus : 0;
    hp_spectrum_sort(spectrum, count);
}

/* For an orbit that keeps moving in a bounded region. The growth along its flow is only the ratio
 * of the speeds at the two ends, so that exponent is exactly 0. A whole spectrum keeps its sum. */
HP_OUT_OF_LINE void hp_spectrum_zero_flow(hp_exponent *spectrum, int count, bool is_whole) {
    for (int k = 0; k < count; k++) {
        if (!spectrum[k].is_along_flow)
            continue;
        spectrum[k + 1 < count ? count - 1 : 0].value += is_whole ? spectrum[k].value : 0;
        spectrum[k].value = spectrum[k].error = 0;
    }
    hp_spectrum_sort(spectrum, count);
}

#endif
