/* A lag is the value that one variable had one delay ago. In the graph it is a leaf, and a kernel
 * reads it from the orbit's history (kernels/history/). */
#ifndef HP_EXPR_DELAYS_H
#define HP_EXPR_DELAYS_H

#include "expr/model.h"

/* The d of a moment t - d, where d is constant. For any other expression, -1. */
hp_id hp_delay_before(hp_graph *graph, hp_id moment);

/* The value that an expression had this long ago, or -1 if that takes too many lags or delays. */
hp_id hp_delayed(hp_system *system, hp_id value, hp_id delay);

hp_id hp_lag_leaf(hp_graph *graph, hp_op op, int lag, hp_lag_part part, int variable);

#endif
