/* Regimes from the exponents alone, at a threshold that the user chooses: `classify`. */
#ifndef HP_CHART_THRESHOLD_H
#define HP_CHART_THRESHOLD_H

#include "chart/study.h"
#include "kernels/study/regime.h"

/* How a flow's orbit moves at the end of its run. Result files keep these numbers. A run gives
 * STEADY or NONE; the others come from files of formats 1 and 2. */
typedef enum {
    HP_MOTION_STEADY = 0,
    HP_MOTION_FAINT = 1,   /* by no more than the integrator's tolerance */
    HP_MOTION_SLOWING = 2, /* clearly slower than earlier in the run */
    HP_MOTION_NONE = 3,    /* it is at rest */
    HP_MOTION_DYING = 4,   /* slower by many orders of magnitude */
} hp_motion;

typedef struct {
    const double *exponents; /* the largest `count`, descending; NaN for a point that failed */
    int count, variables;
    bool is_autonomous_flow;
    hp_motion motion;
    double shear_allowance;
} hp_spectrum;

/* How many times `zero` the exponents of a sheared regular orbit may reach in such a run. */
double hp_shear_allowance(double transient, double time);

/* An exponent within `zero` of 0 counts as 0. */
hp_regime hp_regime_of(const hp_spectrum *spectrum, double zero);
double hp_kaplan_yorke_dimension(const hp_spectrum *spectrum, double zero);

#endif
