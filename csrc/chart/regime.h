/* What a spectrum says about the attractor. docs/methods.md states the rules. */
#ifndef HP_CHART_REGIME_H
#define HP_CHART_REGIME_H

#include <stdbool.h>

/* hpdev.Regime */
typedef enum {
    HP_REGIME_UNDEFINED,
    HP_REGIME_EQUILIBRIUM,
    HP_REGIME_PERIODIC,
    HP_REGIME_QUASIPERIODIC,
    HP_REGIME_CHAOTIC,
    HP_REGIME_HYPERCHAOTIC,
} hp_regime;

/* How a flow's orbit moves at the end of its run. Result files keep these numbers. */
typedef enum {
    HP_MOTION_STEADY = 0,
    HP_MOTION_FAINT = 1,   /* by no more than the integrator's tolerance */
    HP_MOTION_SLOWING = 2, /* clearly slower than earlier in the run */
    HP_MOTION_NONE = 3,    /* by no more than rounding */
    HP_MOTION_DYING = 4,   /* slower by many orders of magnitude */
} hp_motion;

typedef struct {
    const double *squared_speeds; /* the top one in each tenth of the run */
    double step, size;            /* the last step's length, and the end state's norm */
    double time, tolerance, epsilon;
} hp_ending;

hp_motion hp_motion_of(const hp_ending *ending);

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
