/* The equations that define each kind of curve. They have one unknown more than there are of them.
 *
 * With f the residual, J its Jacobian and F its slopes in the whole place:
 *
 *   a line of the grid   f = 0, and one share is fixed
 *   fold, flip           f = 0, and J v = 0 or J v = -2 v
 *   Hopf, torus          f = 0 and J V = V B, for two vectors V and a 2 x 2 matrix B, in which
 *                        trace B = 0 or det(I + B) = 1
 *   branch points        f + b r = 0 and F V = 0, for two vectors V across the curve
 *
 * A symmetry may give a branch point several eigenvalues of 0. That takes a fold's equations, with
 * a small shift of J in Newton's matrix, which keeps the steps on the symmetric sheet.
 *
 * Where two sheets cross, f = 0 alone is singular. The number b unfolds it along a vector r that
 * the slopes cannot reach, and is 0 on a true curve of branch points (Moore, 1980). The vectors are
 * fixed by their products with borders, which are their own values at the last point. */
#ifndef HP_SWEEP_CURVES_DEFINING_H
#define HP_SWEEP_CURVES_DEFINING_H

#include "sweep/curves/family.h"

enum { HP_MOST_UNKNOWNS = 3 * HP_LONGEST_PLACE + 1 };

typedef struct {
    hp_curve_kind kind;
    int fixed_axis;             /* of a line of the grid */
    double z[HP_MOST_UNKNOWNS]; /* the place, the vectors, and then B or b */
    double scales[HP_LONGEST_PLACE], tangent[HP_LONGEST_PLACE]; /* it has length 1 in those */
    double borders[3][HP_LONGEST_PLACE];
    double unfolding[HP_MOST_CURVE_VARIABLES]; /* r */
    double shift;                              /* of a multiple branch point */
    double doubt; /* how far rounding may have moved its shares off the curve */
} hp_curve_point;

/* The family, and room for Newton's method. */
typedef struct {
    hp_family family;
    hp_dense matrix;
    double residual[HP_MOST_UNKNOWNS], row_scales[HP_MOST_UNKNOWNS];
    double terms[HP_MOST_UNKNOWNS]; /* the sum of their sizes in each residual */
    hp_slopes bends;
    double entries[HP_MOST_UNKNOWNS * HP_MOST_UNKNOWNS],
        inverse[HP_MOST_UNKNOWNS * HP_MOST_UNKNOWNS], pivots[HP_MOST_UNKNOWNS];
    int64_t iterations;
    bool is_interrupted;
} hp_solver;

/* Where the parts of z lie. */
typedef struct {
    int vectors, length; /* how many, and how long each is */
    int first_vector, first_extra, count;
} hp_unknowns;

/* Whether its critical eigenvalues are complex. */
bool hp_has_pair(hp_curve_kind kind);
hp_unknowns hp_unknowns_of(hp_curve_kind kind, int n);
double hp_scale_of_unknown(const hp_curve_point *point, int n, int k);

/* The product of two vectors, in the point's scales. */
double hp_scaled_dot(const hp_curve_point *point, const double *a, const double *b, int length);

/* Makes the solver's matrix one of zeros, of this order. */
void hp_clear_matrix(hp_solver *solver, int order);
/* Fills in the residual and the matrix but for its last row. The family has been evaluated. */
void hp_define(hp_solver *solver, const hp_curve_point *point);

/* Takes the scales and the borders from the point itself. The family has been evaluated there. */
void hp_rebase(hp_solver *solver, hp_curve_point *point);
/* Turns r of a branch point towards a left null vector of the slopes. */
void hp_aim_unfolding(hp_solver *solver, hp_curve_point *point, const double *left);

/* Makes a point of a grid's line into a first guess for a bifurcation that is near. `value` is
 * about its critical eigenvalue of J. The tangent then points across the line. */
bool hp_guess_bifurcation(hp_solver *solver, hp_curve_point *point, hp_curve_kind kind,
                          const double value[2]);

/* Whether a solution is what its kind says. A neutral saddle solves the equations of Hopf too. */
bool hp_is_genuine(const hp_curve_point *point, int n);

#endif
