/* These functions add exact derivatives to the graph, each by one forward pass over it. */
#ifndef HP_EXPR_DERIVE_H
#define HP_EXPR_DERIVE_H

#include "expr/graph.h"

/* Pass this in place of a variable's number to differentiate along the tangent vector v. For the
 * right sides that gives J v, the product of the Jacobian and v. */
enum { HP_ALONG_TANGENT = -1 };

/* Adds to the graph the derivative of each root along one variable. */
void hp_derive(hp_graph *graph, const hp_id *roots, int count, int variable, hp_id *derivatives);

/* Adds each root's total derivative in time, along the flow that has these right sides. */
void hp_derive_in_time(hp_graph *graph, const hp_id *roots, int count, const hp_id *sides,
                       hp_id *derivatives);

/* Adds each root's derivative along the direction in which each variable changes by its entry of
 * `seeds`, t by `time`, and each lag by its part HP_LAG_TANGENT. */
void hp_derive_along(hp_graph *graph, const hp_id *roots, int count, const hp_id *seeds, hp_id time,
                     hp_id *derivatives);

/* Adds the magnitude of each root: an estimate of its rounding error, in units of the machine
 * epsilon. That is the root's absolute value, or more if it comes from larger terms that cancel. */
void hp_derive_magnitudes(hp_graph *graph, const hp_id *roots, int count, hp_id *magnitudes);

#endif
