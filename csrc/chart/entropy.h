/* The basin entropy of Daza, Wagemakers, Georgeot, Guéry-Odelin and Sanjuán: Scientific Reports 6
 * (2016), 31416. */
#ifndef HP_CHART_ENTROPY_H
#define HP_CHART_ENTROPY_H

#include <stdint.h>

/* Of the mean over all boxes, and over those that have more than one outcome. */
typedef struct {
    double all, boundary;
} hp_basin_entropy;

/* Each box is a row of `size` outcomes, from 0 to HP_MOST_ATTRACTORS. Any other is unknown, and is
 * left out, as a box with no known outcome is. */
hp_basin_entropy hp_entropy_of_boxes(const int32_t *outcomes, int64_t boxes, int64_t size);

#endif
