/* How far a system is from a milder verdict, in each kind of error that its entries may have. */
#ifndef HP_LINALG_DISTANCE_H
#define HP_LINALG_DISTANCE_H

#include "linalg/reading.h"

typedef struct {
    double roundings; /* of every entry */
    double grains;    /* the same, but with the last bits of differences */
    double shifts;    /* of the whole diagonal */
    /* Whether the matrix is otherwise far from singular. One that is merely ill-conditioned is near
     * to it in several directions. */
    bool stands_alone;
    double gap; /* the largest ratio of two neighbours among the least singular values */
} hp_distance;

/* From the pivots' rows to a lower rank. If a first look finds a gap under `least_gap`, which may
 * be 0, the distances are not measured, and count as infinite. */
hp_status hp_distance_of_pivots(const hp_reading *reading, const hp_losses *losses,
                                double least_gap, hp_distance *distance, hp_error *error);

/* Marks the columns that weigh most in the null vectors. The others span as much as all do, and
 * are far better conditioned than the leftmost may be. */
hp_status hp_find_spare_columns(const hp_reading *reading, bool *is_spare, hp_error *error);

/* From a contradiction to a consistent system. It stands alone if the matrix is Hermitian. The
 * reading's terms are used up. */
hp_status hp_distance_of_sides(const hp_reading *reading, const hp_losses *losses,
                               hp_distance *distance, hp_error *error);

/* The largest remainder, as a share of its side or else of its terms. */
double hp_largest_remainder(const hp_reading *reading, bool of_side);

#endif
