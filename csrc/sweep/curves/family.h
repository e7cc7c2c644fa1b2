/* The equations over a window. A place is a state followed by the two parameters as shares of the
 * window, from 0 to 1. A range of two decades or more is shared out logarithmically. */
#ifndef HP_SWEEP_CURVES_FAMILY_H
#define HP_SWEEP_CURVES_FAMILY_H

#include "expr/jets.h"
#include "sweep/curves/curves.h"
#include "sweep/equilibrium.h"

#include "kernels/study/stability.h"

enum { HP_LONGEST_PLACE = HP_MOST_CURVE_VARIABLES + 2 };

typedef double hp_slopes[HP_MOST_CURVE_VARIABLES][HP_LONGEST_PLACE];

typedef struct {
    const hp_window *window;
    int n;
    hp_jets jets;
    double *parameters; /* the block that also has the model's and the linearisation's room */
    hp_linearisation at;
    double start[HP_MOST_CURVE_VARIABLES];
    /* Where each variable's equilibria lie, and over what distance they vary: see seeds.c. */
    double centres[HP_MOST_CURVE_VARIABLES], spreads[HP_MOST_CURVE_VARIABLES];
    double extents[2]; /* the share of each axis, from 0, over which the grid is laid */

    /* Of the last place: the same as the jets take it, and the residual's slopes. */
    double inputs[2 * HP_LONGEST_PLACE];
    hp_slopes slopes;
    double packed[HP_MOST_CURVE_VARIABLES * HP_LONGEST_PLACE];
} hp_family;

/* It comes as zeros. Free it after a failure too. */
hp_status hp_family_create(const hp_window *window, hp_family *family, hp_error *error);
void hp_family_free(hp_family *family);

double hp_window_value(const hp_window *window, int axis, double share);
/* The share of an axis that the rounding of its parameter amounts to. */
double hp_window_grain(const hp_window *window, int axis);
/* A curve that is outside the window by less than this share lies on its edge. */
double hp_window_slack(const hp_window *window);

/* How far a share is inside the window. */
static inline double hp_gap_to_edge(double share) {
    return fmin(share, 1 - share);
}

static inline double hp_gap_of_shares(const double *shares) {
    return fmin(hp_gap_to_edge(shares[0]), hp_gap_to_edge(shares[1]));
}

/* So near to an edge, rounding may fake a change, bend a curve or make a walk crawl. */
static inline bool hp_is_in_noise(const double *shares) {
    return hp_gap_of_shares(shares) < 1e-7;
}

/* A window from 0 may hide many decades beside its edge, and so may equations that are singular
 * there. So what is a small change of a share shrinks with its gap, by this factor. */
static inline double hp_closeness(double share) {
    return fmin(100 * fabs(hp_gap_to_edge(share)) + 1e-9, 1);
}

/* Gives the model the parameters of these two shares. */
void hp_family_move(hp_family *family, const double *shares);

/* Finds the residual and its slopes. Returns false where they are no numbers, or past a reset. */
bool hp_family_evaluate(hp_family *family, const double *place);
/* The slopes of the product of the last slopes with a vector of this length. */
void hp_family_bend(hp_family *family, const double *vector, int length, hp_slopes bends);

/* The lengths that count as 1 along each coordinate of a place. */
void hp_family_scales(hp_family *family, const double *place, double *scales);
/* b - a along coordinate i; for an angle or a phase, the short way round. */
double hp_family_difference(const hp_family *family, int i, const double *a, const double *b);
double hp_family_distance(hp_family *family, const double *a, const double *b);
/* Whether two equilibria at one node differ only by the order and the signs of their variables, and
 * have the same eigenvalues. A symmetry then gives them the same curves. */
bool hp_family_has_mirrored(hp_family *family, const double *a, const double *b);
/* How many spreads a place is from the centre. */
double hp_family_remoteness(const hp_family *family, const double *place);

#endif
