/* This file builds J v, the product of the Jacobian and a tangent vector, in the cheaper of two
 * forms.
 *
 * Multiplying the entries of J by the components of v is cheapest for a small or sparse system.
 * Carrying v forward through the graph stays about as short as the equations, however dense J
 * is. */
#include <stdlib.h>
#include <string.h>

#include "expr/code.h"
#include "expr/derive.h"
#include "expr/plan.h"

typedef struct {
    /* The operations for each point, and for each tangent vector. A fused multiply-add is one. */
    int64_t point, tangent;
} cost;

/* Whether the node is a sum or a difference that fuses with a product into one multiply-add. */
static bool absorbs_product(const hp_graph *graph, const int32_t *uses, hp_id id) {
    const hp_node *node = &graph->nodes[id];
    for (int k = 0; k < 2 && (node->op == HP_OP_ADD || node->op == HP_OP_SUB); k++) {
        const hp_id term = node->args[k];
        if (graph->nodes[term].op == HP_OP_MUL && uses[term] == 1 &&
            hp_graph_level(graph, term) == hp_graph_level(graph, id))
            return true;
    }
    return false;
}

/* Counts a plan's operations. It leaves out the trace, which few kernels need. */
static cost measure(hp_graph *graph, const hp_plan *plan) {
    const int count = 2 * plan->variables;
    const hp_id extent = hp_graph_extent(plan->roots, count);
    int32_t *uses = hp_graph_count_uses(graph, plan->roots, count);
    cost total = {0, 0};
    if (!uses)
        graph->status = HP_ERROR_MEMORY;
    for (hp_id id = 0; uses && id < extent; id++) {
        if (!uses[id] || !hp_operators[graph->nodes[id].op].arity ||
            absorbs_product(graph, uses, id))
            continue;
        total.point += hp_graph_level(graph, id) == HP_LEVEL_POINT;
        total.tangent += hp_graph_level(graph, id) == HP_LEVEL_TANGENT;
    }
    free(uses);
    return total;
}

/* Returns a cost as one number. Each evaluation of the right side serves several tangent vectors,
 * up to one per variable, so their operations weigh more. */
static int64_t weigh(cost total, int variables) {
    enum { USUAL_VECTORS = 4 };
    return total.point + total.tangent * (variables < USUAL_VECTORS ? variables : USUAL_VECTORS);
}

static hp_id trace_of(hp_graph *graph, const hp_id *sides, int n) {
    hp_id trace = HP_ZERO, entry;
    for (int i = 0; i < n && graph->status == HP_OK; i++) {
        hp_derive(graph, &sides[i], 1, i, &entry);
        trace = hp_add(graph, trace, entry);
    }
    return trace;
}

static hp_id determinant_of(hp_graph *graph, const hp_id sides[2]) {
    hp_id first[2], second[2];
    hp_derive(graph, sides, 2, 0, first);
    hp_derive(graph, sides, 2, 1, second);
    const hp_id diagonal = hp_mul(graph, first[0], second[1]);
    return hp_sub(graph, diagonal, hp_mul(graph, first[1], second[0]));
}

/* Builds J v from the entries of J. It gives up, and returns false, once this form is sure to cost
 * more than `rival`. */
static bool multiply_by_entries(hp_graph *graph, hp_plan *plan, cost rival) {
    enum { GROWTH = 16, SLACK = 1000 };
    const int n = plan->variables;
    const int64_t most_nodes = graph->count + GROWTH * (rival.point + rival.tangent) + SLACK;
    hp_id *products = plan->roots + n, column[n > 0 ? n : 1];
    int64_t entries = 0;
    for (int j = 0; j < n; j++) {
        hp_derive(graph, plan->roots, n, j, column);
        const hp_id component = hp_leaf(graph, HP_OP_TANGENT, j);
        for (int i = 0; i < n; i++) {
            entries += column[i] != HP_ZERO;
            products[i] = hp_add(graph, products[i], hp_mul(graph, column[i], component));
        }
        if (entries - n > 2 * rival.tangent || graph->count > most_nodes)
            return false;
    }
    return true;
}

void hp_linearize(hp_graph *graph, const hp_system_shape *shape, hp_plan *plan) {
    /* Building J's entries takes a pass per variable and more nodes, so a large system skips it. */
    enum { MOST_OPERATIONS_TO_COMPARE = 20000, MOST_WORK_TO_COMPARE = 5000000 };
    const int n = plan->variables;
    const bool is_map = shape->is_map;
    if (n <= HP_MOST_VARIABLES_WITH_TRACE)
        plan->roots[hp_plan_root_count(plan) - 1] =
            is_map && n == 2 ? determinant_of(graph, plan->roots) : trace_of(graph, plan->roots, n);
    hp_id roots[HP_PLAN_ROOTS(n)];
    hp_plan by_entries = {n, memcpy(roots, plan->roots, sizeof roots)};
    hp_derive(graph, plan->roots, n, HP_ALONG_TANGENT, plan->roots + n);
    hp_shape(graph, is_map, plan->roots, hp_plan_root_count(plan));
    const cost forward = measure(graph, plan);
    const int64_t operations = forward.point + forward.tangent;
    if (operations > MOST_OPERATIONS_TO_COMPARE || operations * n > MOST_WORK_TO_COMPARE ||
        shape->lags > 0 || !multiply_by_entries(graph, &by_entries, forward))
        return;
    hp_shape(graph, is_map, by_entries.roots, hp_plan_root_count(plan));
    if (weigh(measure(graph, &by_entries), n) < weigh(forward, n))
        memcpy(plan->roots, roots, sizeof roots);
}
