/* A second try at a square system that seems singular or ill-conditioned, or whose solution misses
 * its equations. Its units may be to blame, or the growth of its pivots. */
#ifndef HP_LINALG_UNITS_MEND_H
#define HP_LINALG_UNITS_MEND_H

#include "linalg/checks.h"

/* What is known of one matrix and its solutions. */
typedef struct {
    hp_pivot_report pivots;
    double rcond;
    bool misfits;
} hp_health;

bool hp_is_healthy(const hp_health *health, hp_dtype dtype);

/* `a` is one finite matrix, and the sides are all those that it serves, which may be none. The
 * solutions and the health are replaced only by better ones. */
hp_status hp_mend(const hp_device *device, const hp_view *a, const hp_right_sides *sides,
                  hp_health *health, hp_error *error);

#endif
