/* This file differentiates the graph in forward mode, and estimates its rounding errors. */
#include "expr/derive.h"

#include <stdlib.h>

static bool has(const hp_graph *graph, hp_id id, unsigned trait) {
    return graph->nodes[id].traits & trait;
}

/* Whether the chain rule's term for argument k must be zero where its slope is zero, even though
 * the argument's derivative is infinite there. The plain product would be NaN for 1/(1 + exp(x)) at
 * x = 1000, and for x*cbrt(x) at 0. */
static bool zero_slope_wins(const hp_graph *graph, const hp_node *node, int k) {
    const hp_operator *row = &hp_operators[node->op];
    if (node->op == HP_OP_MUL)
        return has(graph, node->args[k], HP_STEEP) && !has(graph, node->args[1 - k], HP_STEEP);
    return (row->traits & HP_SATURATES) && k == row->arity - 1 &&
           has(graph, node->args[k], HP_GROWS);
}

/* Builds the chain rule's term for argument k, whose derivative is `inner`. */
static hp_id chain(hp_graph *graph, hp_id id, int k, hp_id inner) {
    const hp_node node = graph->nodes[id];
    const hp_operator *row = &hp_operators[node.op];
    if (inner == HP_ZERO || !row->slope[k])
        return HP_ZERO;
    const hp_id slope = row->slope[k]((hp_site){graph, node.args[0], node.args[1], id});
    const hp_id term = hp_mul(graph, slope, inner);
    /* If the argument's derivative is zero, so is the term, even where the slope is infinite. An
     * example is sqrt(max(x, 0)) at x < 0. */
    if (row->traits & HP_STEEP)
        return hp_zero_with(graph, inner, term);
    return zero_slope_wins(graph, &node, k) ? hp_zero_with(graph, slope, term) : term;
}

/* Builds a choice between two branches. Multiplying them by 0 and 1 instead would let through a NaN
 * from the branch that is not taken. */
static hp_id choose(hp_graph *graph, hp_op op, hp_id a, hp_id b, hp_id taken, hp_id otherwise) {
    return hp_apply(graph, op, (const hp_id[]){a, b, taken, otherwise});
}

static hp_id derive_node(hp_graph *graph, hp_id id, const hp_id *known) {
    const hp_node node = graph->nodes[id];
    const hp_id a = node.args[0], b = node.args[1];
    if (hp_op_is_choice(node.op))
        return choose(graph, node.op, a, b, known[node.args[2]], known[node.args[3]]);
    if (known[a] == HP_ZERO && known[b] == HP_ZERO)
        return HP_ZERO;
    if (node.op == HP_OP_MIN)
        return choose(graph, HP_OP_IF_LE, a, b, known[a], known[b]);
    if (node.op == HP_OP_MAX)
        return choose(graph, HP_OP_IF_LE, b, a, known[a], known[b]);
    if (node.op == HP_OP_MUL && a == b)
        return hp_mul(graph, hp_mul(graph, hp_number(graph, 2), a), known[a]);
    const hp_id along_a = chain(graph, id, 0, known[a]);
    return hp_add(graph, along_a, chain(graph, id, 1, known[b]));
}

/* The direction of a derivative. The state moves by `seeds`, or along `variable` if that is NULL,
 * and t moves by `time`. */
typedef struct {
    int variable;
    const hp_id *seeds;
    hp_id time;
    bool moves_past; /* by a tangent vector's history, as well */
} direction;

/* A lag's rate has no rate of its own here: only a switch's cubic would use that. */
static hp_id derive_lag(hp_graph *graph, hp_node lag, direction along) {
    hp_node rate = lag, tangent = lag;
    rate.index += HP_LAG_RATE;
    tangent.index += HP_LAG_TANGENT;
    if (!along.seeds) {
        tangent.op = HP_OP_LAG_OF_TANGENT;
        return along.variable == HP_ALONG_TANGENT ? hp_graph_intern(graph, tangent) : HP_ZERO;
    }
    const hp_id in_time = lag.index % HP_LAG_PARTS == HP_LAG_VALUE
                              ? hp_mul(graph, hp_graph_intern(graph, rate), along.time)
                              : HP_ZERO;
    return along.moves_past ? hp_add(graph, in_time, hp_graph_intern(graph, tangent)) : in_time;
}

static hp_id seed(hp_graph *graph, int index, direction along) {
    if (along.seeds)
        return along.seeds[index];
    if (along.variable == HP_ALONG_TANGENT)
        return hp_leaf(graph, HP_OP_TANGENT, index);
    return index == along.variable ? HP_ONE : HP_ZERO;
}

static void derive(hp_graph *graph, const hp_id *roots, int count, direction along,
                   hp_id *derivatives) {
    const hp_id extent = hp_graph_extent(roots, count);
    int32_t *uses = hp_graph_count_uses(graph, roots, count);
    hp_id *known = hp_graph_allocate(graph, (size_t)extent, sizeof *known);
    if (!uses)
        graph->status = HP_ERROR_MEMORY;
    for (hp_id id = 0; uses && known && id < extent; id++) {
        if (!uses[id] ||
            !has(graph, id, HP_USES_STATE | (along.time != HP_ZERO ? HP_USES_TIME : 0)))
            continue;
        const hp_node node = graph->nodes[id];
        known[id] = node.op == HP_OP_VARIABLE ? seed(graph, node.index, along)
                    : node.op == HP_OP_LAG    ? derive_lag(graph, node, along)
                    : node.op == HP_OP_TIME   ? along.time
                    : node.op == HP_OP_PHASE  ? hp_mul(graph, node.args[0], along.time)
                                              : derive_node(graph, id, known);
    }
    for (int i = 0; i < count; i++)
        derivatives[i] = known ? known[roots[i]] : HP_ZERO;
    free(uses);
    free(known);
}

void hp_derive(hp_graph *graph, const hp_id *roots, int count, int variable, hp_id *derivatives) {
    derive(graph, roots, count, (direction){.variable = variable}, derivatives);
}

void hp_derive_in_time(hp_graph *graph, const hp_id *roots, int count, const hp_id *sides,
                       hp_id *derivatives) {
    derive(graph, roots, count, (direction){.seeds = sides, .time = HP_ONE}, derivatives);
}

void hp_derive_along(hp_graph *graph, const hp_id *roots, int count, const hp_id *seeds, hp_id time,
                     hp_id *derivatives) {
    derive(graph, roots, count, (direction){.seeds = seeds, .time = time, .moves_past = true},
           derivatives);
}

/* This marks a node whose magnitude is just its absolute value. That is true of most nodes, and the
 * mark saves building an `abs` for each. */
enum { OWN_SIZE = -1 };

static hp_id magnitude_of(hp_graph *graph, hp_id id, const hp_id *known) {
    return known[id] == OWN_SIZE ? hp_unary(graph, HP_OP_ABS, id) : known[id];
}

/* Whether small relative errors in the arguments make a small relative one in the value. */
static bool keeps_digits(hp_op op) {
    return op == HP_OP_NEG || op == HP_OP_ABS || op == HP_OP_MUL || op == HP_OP_DIV ||
           op == HP_OP_WHOLE_POWER || op == HP_OP_POW || op == HP_OP_SQRT || op == HP_OP_CBRT;
}

static hp_id magnitude_of_node(hp_graph *graph, hp_id id, const hp_id *known) {
    const hp_node node = graph->nodes[id];
    const hp_operator *row = &hp_operators[node.op];
    const hp_id a = node.args[0], b = node.args[1];
    if (hp_op_is_choice(node.op))
        return choose(graph, node.op, a, b, magnitude_of(graph, node.args[2], known),
                      magnitude_of(graph, node.args[3], known));
    if (node.op == HP_OP_MIN || node.op == HP_OP_MAX)
        return choose(graph, HP_OP_IF_EQ, a, id, magnitude_of(graph, a, known),
                      magnitude_of(graph, b, known));
    if (node.op == HP_OP_ADD || node.op == HP_OP_SUB)
        return hp_add(graph, magnitude_of(graph, a, known), magnitude_of(graph, b, known));
    if (node.op == HP_OP_NEG || node.op == HP_OP_ABS)
        return known[a];
    hp_id passed = HP_ZERO;
    for (int k = 0; k < row->arity; k++) {
        const hp_id argument = node.args[k];
        if (!row->slope[k] || hp_graph_level(graph, argument) < HP_LEVEL_POINT ||
            (keeps_digits(node.op) && known[argument] == OWN_SIZE))
            continue;
        const hp_id slope = row->slope[k]((hp_site){graph, a, b, id});
        const hp_id term = hp_mul(graph, slope, magnitude_of(graph, argument, known));
        passed = hp_add(graph, passed, hp_unary(graph, HP_OP_ABS, term));
    }
    if (passed == HP_ZERO)
        return OWN_SIZE;
    return keeps_digits(node.op) ? passed : hp_add(graph, passed, hp_unary(graph, HP_OP_ABS, id));
}

void hp_derive_magnitudes(hp_graph *graph, const hp_id *roots, int count, hp_id *magnitudes) {
    const hp_id extent = hp_graph_extent(roots, count);
    int32_t *uses = hp_graph_count_uses(graph, roots, count);
    hp_id *known = hp_graph_allocate(graph, (size_t)extent, sizeof *known);
    if (!uses)
        graph->status = HP_ERROR_MEMORY;
    for (hp_id id = 0; uses && known && id < extent; id++) {
        const bool varies = uses[id] && hp_graph_level(graph, id) == HP_LEVEL_POINT;
        known[id] = varies ? magnitude_of_node(graph, id, known) : OWN_SIZE;
    }
    for (int i = 0; i < count; i++)
        magnitudes[i] = uses && known ? magnitude_of(graph, roots[i], known) : HP_ZERO;
    free(uses);
    free(known);
}
