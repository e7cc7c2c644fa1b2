/* Equilibria of a flow and fixed points of a map, on the host and in any units. */
#ifndef HP_SWEEP_EQUILIBRIUM_H
#define HP_SWEEP_EQUILIBRIUM_H

#include "expr/system.h"
#include "sweep/dense.h"

/* The equations at one state. The residual is what is zero at an equilibrium: a flow's right side,
 * or a map's less the state. A clock has none, since it is only a name for time. */
typedef struct {
    hp_model model;
    hp_role_values roles;
    bool is_map;
    double t;
    double *residual;
    hp_dense jacobian; /* of the residual, in the units */
    double *units;
    double *spare[3]; /* vectors that the functions below overwrite */
} hp_linearisation;

size_t hp_linearisation_count(const hp_system *system);
/* `room` has hp_linearisation_count() numbers. */
hp_linearisation hp_linearisation_create(hp_model model, double t, double *room);

void hp_find_residual(const hp_linearisation *at, const double *x);
void hp_linearize_at(const hp_linearisation *at, const double *x); /* only the Jacobian */

/* Whether each component of the residual at x is within this share of the terms that make it up,
 * or within its slack. That may be NULL. */
bool hp_is_root(const hp_linearisation *at, const double *x, double share, const double *slack);

/* Newton's method, which also finds a point on a line of equilibria. The slack tells hp_is_root how
 * exact the root is. */
bool hp_find_root(const hp_linearisation *at, double *x, double *slack);

typedef enum { HP_NEUTRAL_IS_STABLE = 1, HP_NEUTRAL_IS_UNSTABLE = -1 } hp_neutral;

/* How many directions of the last Jacobian are unstable, or -1. It leaves twice the projection on
 * them in its place. */
int hp_count_unstable(const hp_linearisation *at, hp_neutral neutral);

/* The determinant of the Jacobian at x, less a rate times the identity. It is the product of the
 * eigenvalues' distances from that rate, so its change from state to state says how far the
 * equations are from linear, whatever their units. */
hp_determinant hp_characteristic(const hp_linearisation *at, const double *x, double rate);
double hp_determinant_ratio(hp_determinant a, hp_determinant b);

/* How far from x, in multiples of a direction, the equations stay linear to about 1e-3. NaN if they
 * do at any distance, or at none. */
double hp_linear_reach(const hp_linearisation *at, const double *x, const double *direction,
                       double rate);

#endif
