/* This file copies a system's expressions into a kernel's graph, in the form that hp_lower
 * describes (plan.h). */
#include <stdlib.h>

#include "expr/plan.h"

/* A node's copy is `whole`. The same value is also kept as rate*t + rest, with a constant rate, so
 * that a periodic function can reduce rate*t by whole turns before it loses digits. */
typedef struct {
    hp_id whole, rate, rest;
} copy;

static bool is_constant(const hp_graph *graph, hp_id id) {
    return hp_graph_level(graph, id) <= HP_LEVEL_CONSTANT;
}

/* Splits the node `whole`, which is op(a, b), into rate*t + rest, given the splits of a and b. */
static copy split_time(hp_graph *graph, hp_op op, hp_id whole, copy a, copy b) {
    const bool is_sum = op == HP_OP_ADD || op == HP_OP_SUB || op == HP_OP_NEG;
    if (op == HP_OP_TIME)
        return (copy){whole, HP_ONE, HP_ZERO};
    if (is_sum && (a.rate != HP_ZERO || b.rate != HP_ZERO)) {
        const hp_id rate = hp_binary(graph, op, a.rate, b.rate);
        return (copy){whole, rate, hp_binary(graph, op, a.rest, b.rest)};
    }
    if (op == HP_OP_MUL && b.rate != HP_ZERO && is_constant(graph, a.whole))
        return split_time(graph, op, whole, b, a);
    if ((op == HP_OP_MUL || op == HP_OP_DIV) && a.rate != HP_ZERO && is_constant(graph, b.whole)) {
        const hp_id factor = op == HP_OP_MUL ? b.whole : hp_div(graph, HP_ONE, b.whole);
        const hp_id rate = hp_binary(graph, op, a.rate, b.whole);
        return (copy){whole, rate, hp_mul(graph, a.rest, factor)};
    }
    return (copy){whole, HP_ZERO, whole};
}

static hp_id lower_node(hp_graph *graph, const hp_node *node, const copy *copies, bool is_map) {
    hp_id args[HP_MAX_ARITY];
    if (hp_operators[node->op].arity == 0)
        return hp_graph_intern(graph, *node);
    for (int k = 0; k < HP_MAX_ARITY; k++)
        args[k] = copies[node->args[k]].whole;
    const copy first = copies[node->args[0]];
    if ((hp_operators[node->op].traits & HP_PERIODIC) && first.rate != HP_ZERO)
        args[0] = hp_add(graph, hp_unary(graph, HP_OP_PHASE, first.rate), first.rest);
    if (node->op == HP_OP_DIV && !is_map && is_constant(graph, args[1]) &&
        !is_constant(graph, args[0]))
        return hp_mul(graph, args[0], hp_div(graph, HP_ONE, args[1]));
    return hp_apply(graph, node->op, args);
}

static copy lower_clock(hp_graph *graph, const hp_node *variable, hp_id rate) {
    const hp_id start = hp_graph_intern(graph, *variable);
    const hp_id advance = hp_mul(graph, rate, hp_leaf(graph, HP_OP_TIME, 0));
    return (copy){hp_add(graph, start, advance), rate, start};
}

/* Copies the roots to the new graph, in which `clock_rates` must already be. Roots that are
 * constants contain no clock, so the rates themselves can be copied first. */
static void lower(const hp_system *system, const hp_id *clock_rates, const hp_id *roots, int count,
                  hp_graph *graph, hp_id *lowered) {
    const hp_id extent = hp_graph_extent(roots, count);
    int32_t *uses = hp_graph_count_uses(&system->graph, roots, count);
    copy *copies = hp_graph_allocate(graph, (size_t)extent, sizeof *copies);
    if (!uses)
        graph->status = HP_ERROR_MEMORY;
    for (hp_id id = 0; uses && copies && graph->status == HP_OK && id < extent; id++) {
        const hp_node *node = &system->graph.nodes[id];
        if (!uses[id])
            continue;
        if (node->op == HP_OP_VARIABLE && system->rates[node->index] != HP_ZERO) {
            copies[id] = lower_clock(graph, node, clock_rates[node->index]);
            continue;
        }
        const hp_id whole = lower_node(graph, node, copies, system->shape.is_map);
        copies[id] =
            split_time(graph, node->op, whole, copies[node->args[0]], copies[node->args[1]]);
    }
    for (int i = 0; i < count; i++)
        lowered[i] = copies ? copies[roots[i]].whole : HP_ZERO;
    free(uses);
    free(copies);
}

void hp_lower(const hp_system *system, const hp_id *roots, int count, hp_graph *graph,
              hp_id *lowered) {
    hp_id clock_rates[system->shape.variables];
    hp_clear_ids(clock_rates, system->shape.variables);
    lower(system, clock_rates, system->rates, system->shape.variables, graph, clock_rates);
    lower(system, clock_rates, roots, count, graph, lowered);
}

void hp_lower_sides(const hp_system *system, hp_graph *graph, hp_id *sides) {
    hp_lower(system, system->sides, system->shape.variables, graph, sides);
    for (int i = 0; i < system->shape.variables; i++)
        if (system->roles[i] == HP_ROLE_CLOCK)
            sides[i] = system->shape.is_map ? hp_leaf(graph, HP_OP_VARIABLE, i) : HP_ZERO;
}
