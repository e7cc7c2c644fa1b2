/* The bifurcations that a step along a line of the grid has passed. */
#ifndef HP_SWEEP_CURVES_CROSSING_H
#define HP_SWEEP_CURVES_CROSSING_H

#include "sweep/curves/continuation.h"

/* What changes at a bifurcation, and nowhere else. */
typedef struct {
    bool goes_up;         /* the line's own parameter rises along the tangent: changes at a fold */
    bool is_positive;     /* the determinant of the slopes and the tangent: at a branch point */
    bool flips;           /* an odd number of multipliers is below -1 */
    int unstable, stable; /* how many eigenvalues are */
    double pair[2];       /* the unstable complex eigenvalue of J nearest to the edge, or NaN */
    double margin; /* how far the nearest one is from the edge, of those that are not on it */
} hp_signature;

/* Of a point that a step has just reached. */
hp_signature hp_signature_of(hp_solver *solver, const hp_curve_point *point);

/* The kind of bifurcation between two signatures, or HP_GRID_LINE for none. */
hp_curve_kind hp_kind_between(const hp_signature *a, const hp_signature *b, bool is_map);

/* Finds the bifurcation of this kind that lies within a distance of a point of a line. */
bool hp_locate(hp_solver *solver, const hp_curve_point *near, const hp_signature *signature,
               hp_curve_kind kind, double distance, hp_curve_point *point);

/* The tangents of the two branches that cross at a branch point which has just been located, along
 * its line. Returns false if they cannot be told apart. */
bool hp_find_branches(hp_solver *solver, const hp_curve_point *point,
                      double tangents[2][HP_LONGEST_PLACE]);

/* Whether a bifurcation on the window's edge is only part of a line of
 * equilibria, as where a rate is 0. Those bound the model, and are no curves of it. */
bool hp_is_in_line_on_edge(hp_family *family, const hp_curve_point *point);

#endif
