/* Whether the forcing of a system repeats, at one point's parameters. */
#ifndef HP_SWEEP_FORCING_H
#define HP_SWEEP_FORCING_H

#include "sweep/analysis.h"

/* The common period of all the frequencies of a flow that has no trend, or 0. */
double hp_forcing_period(const hp_model *model, double time);

hp_forcing hp_forcing_of(const hp_run *run, const hp_point *point);

/* Whether the form of the equations gives the forcing of all points. */
bool hp_forcing_is_plain(hp_system_shape shape, hp_forcing *forcing);

#endif
