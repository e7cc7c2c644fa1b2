/* Expressions as a graph in which equal subexpressions are one node.
 *
 * A node's arguments have smaller ids than the node, so every pass is a loop, and no depth of
 * expression can overflow the stack. Build freely, then call hp_graph_check once: after a failure
 * every builder gives HP_ZERO. */
#ifndef HP_EXPR_GRAPH_H
#define HP_EXPR_GRAPH_H

#include <stddef.h>

#include "base/error.h"
#include "expr/operators.h"

enum { HP_ZERO = 0, HP_ONE = 1 }; /* every graph begins with these two numbers */

typedef struct {
    uint16_t op, traits;
    int32_t index;            /* of a parameter, a variable or a tangent component */
    hp_id args[HP_MAX_ARITY]; /* HP_ZERO past the arity */
    double value;             /* of a number; always finite */
} hp_node;

struct hp_graph {
    hp_node *nodes;
    hp_id *table; /* open addressing; -1 is free */
    hp_id count, capacity;
    hp_status status;
    bool may_round_slopes; /* errors that are small beside 1 do no harm, as in a flow's kernel */
};

/* How often a value changes: never, with the parameters, with (t, x), with the tangent vector. */
typedef enum { HP_LEVEL_NUMBER, HP_LEVEL_CONSTANT, HP_LEVEL_POINT, HP_LEVEL_TANGENT } hp_level;

void hp_graph_init(hp_graph *graph);
void hp_graph_free(hp_graph *graph);
hp_status hp_graph_check(const hp_graph *graph, hp_error *error);

hp_level hp_graph_level(const hp_graph *graph, hp_id id);

/* One past the largest of the roots: the length of an array with an entry for all they need. */
hp_id hp_graph_extent(const hp_id *roots, int count);
/* How often the roots use each node below their extent; zero for one they do not need. NULL if
 * memory ran out. Release it with free(). */
int32_t *hp_graph_count_uses(const hp_graph *graph, const hp_id *roots, int count);
/* Zeroed working memory for a pass; a failure is recorded in the graph. */
void *hp_graph_allocate(hp_graph *graph, size_t count, size_t size);

/* The node exactly as given. */
hp_id hp_graph_intern(hp_graph *graph, hp_node node);
hp_id hp_number(hp_graph *graph, double value);
hp_id hp_leaf(hp_graph *graph, hp_op op, int index);

/* The builders of simplify.c: they fold numbers, drop zeros and ones, and move signs outward. */
hp_id hp_apply(hp_graph *graph, hp_op op, const hp_id args[HP_MAX_ARITY]);
hp_id hp_unary(hp_graph *graph, hp_op op, hp_id a);
hp_id hp_binary(hp_graph *graph, hp_op op, hp_id a, hp_id b);
hp_id hp_neg(hp_graph *graph, hp_id a);
hp_id hp_add(hp_graph *graph, hp_id a, hp_id b);
hp_id hp_sub(hp_graph *graph, hp_id a, hp_id b);
hp_id hp_mul(hp_graph *graph, hp_id a, hp_id b);
hp_id hp_div(hp_graph *graph, hp_id a, hp_id b);
/* Zero where `factor` is zero, even if `product` is NaN there; elsewhere `product`. */
hp_id hp_zero_with(hp_graph *graph, hp_id factor, hp_id product);

#endif
