/* Proves that a map's orbit is on a cycle, or on its way to one. */
#ifndef HP_SWEEP_CYCLE_H
#define HP_SWEEP_CYCLE_H

#include "expr/system.h"

/* The orbit is in the state `end` at time t, and seems to come back after `period` iterations.
 * Returns the least period of its cycle, which divides that, or 0 if there is no proof of one.
 * `room` has four vectors. */
int64_t hp_prove_cycle(const hp_model *model, double t, const double *end, int64_t period,
                       double *room);

#endif
