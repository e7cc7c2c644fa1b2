/* From the growth of tangent vectors in batches to exponents and their errors. */
#ifndef HP_CHART_SPECTRUM_H
#define HP_CHART_SPECTRUM_H

typedef struct {
    double value, error;
} hp_exponent;

/* The mean rate of growth, and its standard error from the batches' own means. Batches of no length
 * are left out; with fewer than two others the error is NaN. */
hp_exponent hp_exponent_from_batches(const double *growth, const double *lengths, int batches);

void hp_spectrum_sort(hp_exponent *spectrum, int count); /* descending */

#endif
