/* The host's half of kernels/settle/settling.h. */
#ifndef HP_SWEEP_SETTLED_H
#define HP_SWEEP_SETTLED_H

#include "sweep/analysis.h"

/* Declares the results `settled` and `cycle_time`, from this place on. It lets the kernel look for
 * settled orbits if the kind allows that, and the system and the run do. */
void hp_plan_settling(hp_analysis *analysis, const hp_system *system, const hp_run *run, int place,
                      bool allows);

/* `fields` are those of settling. Returns the cycle's time, which is 0 at rest, or NaN. At a rest,
 * the `exponents` that have been stored give way to its eigenvalues. They may be NULL. */
double hp_store_settling(const hp_analysis *analysis, const hp_point *point, const double *fields,
                         int place, const hp_result *exponents);

/* Gives a flow at rest the real parts of its eigenvalues as exponents, if they can be found. All
 * are left in the residual, with the largest first. */
bool hp_store_eigenvalues(const hp_linearisation *at, const double *root,
                          const hp_result *exponents, const hp_point *point);

#endif
