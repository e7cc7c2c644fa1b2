/* Proves that an orbit is coming to rest, at an equilibrium or a map's fixed point. */
#ifndef HP_SWEEP_REST_H
#define HP_SWEEP_REST_H

#include "sweep/analysis.h"

/* As hp_find_root, for the end of this run. */
bool hp_find_rest(const hp_linearisation *at, const hp_run *run, double *root, double *slack);

/* `trend` are the fields of kernels/measure/trend.h. Motion that shrinks too slowly to be seen
 * there is looked into only if the caller suspects it. */
bool hp_is_at_rest(const hp_run *run, const hp_point *point, const double *trend, bool is_suspect);

#endif
