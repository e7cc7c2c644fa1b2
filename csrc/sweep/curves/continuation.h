/* Pseudo-arclength continuation of any of the curves of defining.h. Lengths are in the scales of
 * the family, in which the window is a unit square. */
#ifndef HP_SWEEP_CURVES_CONTINUATION_H
#define HP_SWEEP_CURVES_CONTINUATION_H

#include "sweep/curves/defining.h"

enum { HP_ACROSS_TANGENT = -1 };

static const double hp_out_of_reach = 1e8; /* spreads from the centre */

/* Brings a point on to its curve by Newton's method, and finds the tangent there. It moves across
 * the old tangent, or keeps the share of one axis. The solver is left with the family's values
 * there, and the matrix of the last iteration. */
bool hp_correct(hp_solver *solver, hp_curve_point *point, int kept_axis);

typedef struct {
    double length;
    int kept_axis; /* as for hp_correct. A step that keeps one ends on the window's edge */
    /* hp_take_step fills these in: how far the corrector went, and the angle of the tangents. */
    double correction, turn;
} hp_curve_step;

bool hp_take_step(hp_solver *solver, const hp_curve_point *from, hp_curve_step *step,
                  hp_curve_point *to);

/* How far the share of an axis is from the edge that the tangent heads for, and the length at which
 * it gets there. */
double hp_gap_ahead(const hp_curve_point *point, int n, int axis);
double hp_length_to_edge(const hp_curve_point *point, int n, int axis);

/* What a length along the tangent amounts to, where hp_closeness magnifies the shares. */
double hp_magnified(const hp_curve_point *point, int n, double length);

/* Whether the state is out of reach, and runs on while the parameters all but stand still. */
bool hp_is_at_infinity(const hp_family *family, const hp_curve_point *point);

void hp_turn_back(hp_curve_point *point, int n);

#endif
