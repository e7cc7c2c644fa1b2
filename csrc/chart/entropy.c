#include "chart/entropy.h"

#include <math.h>

#include "chart/grouping.h"

static bool is_known(int32_t outcome) {
    return outcome >= 0 && outcome <= HP_MOST_ATTRACTORS;
}

/* NaN for a box with no known outcome. The tally is zero before and after. */
static double entropy_of_box(const int32_t *outcomes, int64_t size, int64_t *tally) {
    int64_t known = 0;
    for (int64_t k = 0; k < size; k++)
        if (is_known(outcomes[k])) {
            tally[outcomes[k]]++;
            known++;
        }
    double entropy = known ? 0 : NAN;
    for (int64_t k = 0; k < size; k++)
        if (is_known(outcomes[k]) && tally[outcomes[k]]) {
            const double share = (double)tally[outcomes[k]] / (double)known;
            entropy -= share * log(share);
            tally[outcomes[k]] = 0;
        }
    return entropy;
}

hp_basin_entropy hp_entropy_of_boxes(const int32_t *outcomes, int64_t boxes, int64_t size) {
    int64_t tally[HP_MOST_ATTRACTORS + 1] = {0};
    double sum = 0, counted = 0, mixed = 0;
    for (int64_t box = 0; box < boxes; box++) {
        const double entropy = entropy_of_box(outcomes + box * size, size, tally);
        sum += isnan(entropy) ? 0 : entropy;
        counted += !isnan(entropy);
        mixed += entropy > 0;
    }
    return (hp_basin_entropy){sum / counted, sum / mixed};
}
