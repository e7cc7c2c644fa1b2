/* The statistics of Lyapunov exponents: batch means, their errors, and rates under smooth
 * windows. */
#include "chart/spectrum.h"

#include <math.h>

/* A plain mean is off if it differs from the late rate by more than this growth over the run, plus
 * this many scatters. */
static const double most_swing = 2, most_scatters = 2;
/* Two sums of exponents are close if they differ by less than this growth over the run. */
static const double most_surplus = 0.5;

hp_rate hp_rate_of(const double *rates, int count) {
    double sum = 0, squares = 0;
    for (int k = 0; k < count; k++) {
        sum += rates[k];
        squares += rates[k] * rates[k];
    }
    const double mean = sum / count;
    return (hp_rate){mean, sqrt(fmax(squares - sum * mean, 0) / (count - 1))};
}

hp_exponent hp_exponent_from_batches(const double *growth, const double *lengths, int batches) {
    double total = 0, time = 0;
    for (int b = 0; b < batches; b++) {
        total += growth[b];
        time += lengths[b];
    }
    const double mean = total / time;
    if (isinf(mean))
        return (hp_exponent){.value = mean};
    double scatter = 0;
    int used = 0;
    for (int b = 0; b < batches; b++) {
        if (lengths[b] > 0) {
            const double deviation = growth[b] / lengths[b] - mean;
            scatter += lengths[b] / time * deviation * deviation;
            used++;
        }
    }
    return (hp_exponent){.value = mean, .error = used > 1 ? sqrt(scatter / (used - 1)) : NAN};
}

/* This is an insertion sort, since Gram-Schmidt leaves the exponents nearly in order. */
void hp_spectrum_sort(hp_exponent *spectrum, int count) {
    for (int i = 1; i < count; i++) {
        const hp_exponent moved = spectrum[i];
        int place = i;
        for (; place > 0 && spectrum[place - 1].value < moved.value; place--)
            spectrum[place] = spectrum[place - 1];
        spectrum[place] = moved;
    }
}

hp_rate hp_smooth_rate(const hp_exponent *exponent, int windows) {
    const double *rates = exponent->windows + HP_EXPONENT_WINDOWS - windows;
    if (isinf(exponent->value))
        return (hp_rate){exponent->value, 0};
    double sum = 0, weights = 0, squares = 0;
    for (int k = 0; k < windows; k++) {
        const double weight = (k + 1) * (windows - k);
        sum += weight * rates[k];
        weights += weight;
    }
    const double mean = sum / weights;
    for (int k = 0; k < windows; k++)
        squares += (rates[k] - mean) * (rates[k] - mean);
    return (hp_rate){mean, sqrt(squares / (windows - 1))};
}

/* The exponents are replaced all together or not at all. The sum of the plain means may be exact,
 * so it is kept, through the last exponent, if the new sum is close to it. */
void hp_spectrum_settle(hp_exponent *spectrum, int count, int windows, double time) {
    bool is_off = false;
    double surplus = 0;
    for (int k = 0; k < count; k++) {
        const hp_rate late = hp_smooth_rate(&spectrum[k], windows);
        is_off |=
            fabs(spectrum[k].value - late.mean) > most_swing / time + most_scatters * late.scatter;
        surplus += spectrum[k].value - late.mean;
    }
    if (!is_off)
        return;
    for (int k = 0; k < count; k++)
        spectrum[k].value = hp_smooth_rate(&spectrum[k], windows).mean;
    spectrum[count - 1].value += fabs(surplus) < most_surplus / time ? surplus : 0;
    hp_spectrum_sort(spectrum, count);
}

void hp_spectrum_zero_flow(hp_exponent *spectrum, int count, bool is_whole) {
    for (int k = 0; k < count; k++) {
        if (!spectrum[k].is_along_flow)
            continue;
        spectrum[k + 1 < count ? count - 1 : 0].value += is_whole ? spectrum[k].value : 0;
        spectrum[k].value = spectrum[k].error = 0;
    }
    hp_spectrum_sort(spectrum, count);
}
