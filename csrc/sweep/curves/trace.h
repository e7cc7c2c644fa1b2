/* Follows a bifurcation through the window, and keeps its curve. */
#ifndef HP_SWEEP_CURVES_TRACE_H
#define HP_SWEEP_CURVES_TRACE_H

#include "sweep/curves/continuation.h"

enum { HP_ANY_KIND = -1 };

/* Adds the curve through a corrected point, unless one of its kind passes there already. So the
 * curves of mirror images, which lie on each other, are kept once. Returns false if
 * it cannot be followed. */
bool hp_trace(hp_solver *solver, const hp_curve_point *start, hp_curves *found);

/* Drops the curves of zero eigenvalues that lie on the edge at this share of an axis. */
void hp_drop_curves_on_edge(const hp_family *family, int axis, double edge, hp_curves *found);

/* Drops each curve that another covers, and gives the rest their public kinds. */
void hp_drop_covered_curves(hp_curves *found, int n);

/* The share of an axis, from 0, that holds all the curves which are squeezed against that edge. It
 * is 0 if there are none. */
double hp_squeezed_share(const hp_curves *found, int n, int axis);

/* Whether a curve of this kind passes within a margin of these shares of the window. */
bool hp_is_on_curve(const hp_curves *found, int n, int kind, const double *shares, double margin);

/* Appends the first `count` numbers of the row of a point. */
void hp_append_row(const hp_family *family, const hp_curve_point *point, double sag, int count,
                   hp_text *rows);

#endif
