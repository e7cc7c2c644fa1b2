/* A start next to a saddle, on its one unstable direction. */
#ifndef HP_SWEEP_SEPARATRIX_H
#define HP_SWEEP_SEPARATRIX_H

#include "base/view.h"
#include "sweep/equilibrium.h"

#include "kernels/study/separatrix.h"

typedef struct {
    const double *guess; /* where Newton's method starts; NULL for no separatrix */
    int branch; /* +1 or -1: the sign of the direction's first component that is not zero */
} hp_separatrix;

/* As hp_find_separatrix in kernels/study/separatrix.h. */
double hp_separatrix_find(const hp_separatrix *separatrix, const hp_linearisation *at,
                          hp_dtype real, double *saddle, double *start);

/* The same for one point alone, in float64. The start begins with NaN if there is no saddle. */
hp_status hp_separatrix_start(const hp_separatrix *separatrix, const hp_system *system,
                              const double *parameters, double *start, hp_error *error);

#endif
