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
    /* Pivots may be poor only because they are the leftmost. An exchange with a free column would
     * multiply the distances by this. */
    double gain;
} hp_distance;

/* From the pivots' rows and columns to a singular matrix. */
hp_status hp_distance_of_pivots(const hp_reading *reading, const hp_losses *losses,
                                hp_distance *distance, hp_error *error);

/* From a contradiction to a consistent system. It stands alone if the matrix is Hermitian. The
 * reading's terms are used up. */
hp_status hp_distance_of_sides(const hp_reading *reading, const hp_losses *losses,
                               hp_distance *distance, hp_error *error);

#endif
