/* From the growth of tangent vectors in batches to exponents and their errors. */
#ifndef HP_CHART_SPECTRUM_H
#define HP_CHART_SPECTRUM_H

#include <stdbool.h>

enum { HP_EXPONENT_WINDOWS = 8, HP_LATE_WINDOWS = 4 };

/* A rate of growth, and the standard deviation of the rates that it is the mean of. */
typedef struct {
    double mean, scatter;
} hp_rate;

hp_rate hp_rate_of(const double *rates, int count);

typedef struct {
    double value, error;
    /* The rate of growth under smooth windows, each of which spans three batches. */
    double windows[HP_EXPONENT_WINDOWS];
    /* The plain rate in the last batch, and in those before it. */
    double last_batch;
    hp_rate earlier_batches;
    bool is_along_flow; /* its vector was the right side itself */
} hp_exponent;

/* The mean rate of growth, and its standard error from the batches' own means. Batches of no length
 * are left out; with fewer than two others the error is NaN. */
hp_exponent hp_exponent_from_batches(const double *growth, const double *lengths, int batches);

void hp_spectrum_sort(hp_exponent *spectrum, int count); /* descending */

/* The rate under the last `windows` windows, tapered at both ends, and their standard deviation. */
hp_rate hp_smooth_rate(const hp_exponent *exponent, int windows);

/* Improves the exponents of a regular orbit. Their plain means include the time before it settled,
 * and the swing in the length of its tangent vectors between the two ends of the run. Where that
 * error shows, the rates under the last `windows` windows replace them. */
void hp_spectrum_settle(hp_exponent *spectrum, int count, int windows, double time);

/* For an orbit that keeps moving in a bounded region. The growth along its flow is only the ratio
 * of the speeds at the two ends, so that exponent is exactly 0. A whole spectrum keeps its sum. */
void hp_spectrum_zero_flow(hp_exponent *spectrum, int count, bool is_whole);

#endif
