/* Follows sheets of equilibria along the lines of the grid, and traces each curve that it meets. */
#ifndef HP_SWEEP_CURVES_SCAN_H
#define HP_SWEEP_CURVES_SCAN_H

#include "sweep/curves/continuation.h"
#include "sweep/curves/seeds.h"

enum { HP_MOST_LINES = 35 /* with the rim */ };

/* Start from {0} with the first two members. The texts are lists. */
typedef struct {
    hp_solver *solver;
    hp_curves *found;
    hp_text visits;    /* the equilibria that are known at the nodes */
    hp_text offshoots; /* the ways out of the branch points that are known */
    hp_text dips;      /* the places where an eigenvalue all but reaches the edge of stability */
    size_t visits_done, offshoots_done, dips_done;
    int depth;                                     /* of the dip that is being walked from, or 0 */
    int last_visits[HP_MOST_LINES][HP_MOST_LINES]; /* at each node, counted from 1, or 0 */
    bool has_lines[2][2]; /* of equilibria, on the edge at each end of each axis */
} hp_scan;

/* Scans all that is connected with the seeds, their own lines first. It forgets the last grid. */
void hp_scan_from(hp_scan *scan, const hp_seed *seeds, size_t count);

#endif
