/* The first equilibria, at some nodes of the grid, and the scales that they show. */
#ifndef HP_SWEEP_CURVES_SEEDS_H
#define HP_SWEEP_CURVES_SEEDS_H

#include "sweep/curves/family.h"

/* The lines of the grid along each axis are numbered from 0 to `hp_last_line`. They are a little
 * uneven and a little inside the window, so that none lies on a round value of a parameter. One
 * more at each end makes the rim, which is all but on the edge, for curves that only clip the
 * window. */
static inline int hp_last_line(int n) {
    return n <= 12 ? 32 : n <= 24 ? 16 : 8;
}

static const double hp_grid_margin = 1e-4;

double hp_share_of_line(const hp_family *family, int axis, int line);

/* An equilibrium at a node. */
typedef struct {
    int lines[2];
    double place[HP_LONGEST_PLACE];
} hp_seed;

/* Lists isolated equilibria, those of the guess first, and counts all kinds in `found`. It also
 * sets the family's centres and spreads. */
hp_status hp_find_seeds(hp_family *family, hp_text *seeds, hp_curves *found, hp_error *error);

#endif
