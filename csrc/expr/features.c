/* Finds the features of some expressions: the arguments that say where a function is steep. A pulse
 * can be far narrower than a step, but its argument varies slowly, and shows where the pulse is. */
#include <math.h>
#include <stdlib.h>

#include "expr/plan.h"
#include "expr/watch.h"

enum { LEAST_POWER_OF_PULSE = 16 };

typedef struct {
    const hp_system *system;
    hp_graph *graph;
    hp_watch_list *features;
    bool *is_inside;  /* of a function that is watched */
    bool *is_bare;    /* likewise, and not by way of a periodic one */
    bool *is_divisor; /* a denominator, or a factor, power or root of one */
} finder;

static bool varies(const finder *f, hp_id id) {
    return f->graph->nodes[id].traits & (HP_USES_STATE | HP_USES_TIME);
}

static void add(const finder *f, hp_id function, hp_watch_kind kind) {
    hp_watch_list *list = f->features;
    if (!varies(f, function) || list->count == HP_MOST_FEATURES)
        return;
    for (int k = 0; k < list->count; k++)
        if (list->items[k].function == function && list->items[k].kind == kind)
            return;
    list->items[list->count++] = (hp_watched){.function = function, .kind = kind};
}

/* Whether it is a square, times at most a constant. */
static bool is_square(const finder *f, hp_id id) {
    hp_node node = f->graph->nodes[id];
    if (node.op == HP_OP_MUL && !varies(f, node.args[0]))
        node = f->graph->nodes[node.args[1]];
    if (node.op == HP_OP_WHOLE_POWER)
        return fmod(f->graph->nodes[node.args[1]].value, 2) == 0 && varies(f, node.args[0]);
    return node.op == HP_OP_MUL && node.args[0] == node.args[1] && varies(f, node.args[0]);
}

/* A high power of a sine, or of a sum such as (1 + cos t) / 2, is a train of pulses. */
static bool is_pulse_train(const finder *f, const hp_node *power) {
    enum { MOST_DEPTH = 4 };
    const hp_node exponent = f->graph->nodes[power->args[1]];
    if (exponent.op == HP_OP_NUMBER ? exponent.value < LEAST_POWER_OF_PULSE
                                    : varies(f, power->args[1]))
        return false;
    hp_node base = f->graph->nodes[power->args[0]];
    for (int depth = 0; depth < MOST_DEPTH && !(hp_operators[base.op].traits & HP_PERIODIC);
         depth++)
        base = f->graph->nodes[base.args[varies(f, base.args[1])]];
    return hp_operators[base.op].traits & HP_PERIODIC;
}

/* The argument whose zeros are those of a switch that is not frozen, or else HP_ZERO. */
static hp_id switch_of(const finder *f, const hp_node *node) {
    hp_graph *graph = f->graph;
    const hp_id a = node->args[0], b = node->args[1];
    if (node->op == HP_OP_FLOOR || node->op == HP_OP_MOD) {
        const hp_id turns = node->op == HP_OP_MOD ? hp_div(graph, a, b) : a;
        const hp_id phase = hp_mul(graph, hp_number(graph, M_PI), turns);
        add(f, phase, HP_WATCH_PHASE);
        return hp_unary(graph, HP_OP_SIN, phase);
    }
    if (node->op == HP_OP_IF_LT || node->op == HP_OP_IF_LE || node->op == HP_OP_MIN ||
        node->op == HP_OP_MAX)
        return hp_sub(graph, a, b);
    return node->op == HP_OP_SIGN || node->op == HP_OP_HEAVISIDE || node->op == HP_OP_ABS ? a
                                                                                          : HP_ZERO;
}

/* A probe sees an angle wrapped, so a feature of it jumps there, and a step must end there. */
static void add_wrap(const finder *f, hp_id variable) {
    hp_graph *graph = f->graph;
    hp_id period = f->system->periods[graph->nodes[variable].index];
    if (period == HP_ZERO)
        return;
    hp_lower(f->system, &period, 1, graph, &period);
    const hp_id phase = hp_mul(graph, hp_div(graph, hp_number(graph, 2 * M_PI), period), variable);
    add(f, phase, HP_WATCH_PHASE);
    add(f, hp_unary(graph, HP_OP_SIN, phase), HP_WATCH_CORNER);
}

/* Lists what this node needs watched. Returns whether that is a function of its arguments. */
static bool read_node(const finder *f, hp_id id, bool takes_switches) {
    hp_graph *graph = f->graph;
    const hp_node node = graph->nodes[id];
    const hp_id a = node.args[0], b = node.args[1];
    const hp_id zeros = takes_switches ? switch_of(f, &node) : HP_ZERO;
    if (zeros != HP_ZERO) {
        add(f, zeros, HP_WATCH_CORNER);
    } else if ((hp_operators[node.op].traits & HP_PERIODIC) && f->is_inside[id]) {
        add(f, a, HP_WATCH_PHASE);
    } else if (node.op == HP_OP_VARIABLE && takes_switches && f->is_bare[id]) {
        add_wrap(f, id);
    } else if (node.op == HP_OP_TANH || node.op == HP_OP_ATAN || node.op == HP_OP_EXP ||
               node.op == HP_OP_COSH) {
        add(f, a, HP_WATCH_SIGMOID);
    } else if (node.op == HP_OP_ADD && f->is_divisor[id] && (is_square(f, a) || is_square(f, b))) {
        add(f, id, HP_WATCH_DIP);
    } else if ((node.op == HP_OP_POW || node.op == HP_OP_WHOLE_POWER) && is_pulse_train(f, &node)) {
        /* Near its peak, a^n is exp(n (a^2 - 1) / 2). */
        const hp_id below = hp_sub(graph, hp_mul(graph, a, a), HP_ONE);
        add(f, hp_mul(graph, hp_mul(graph, hp_number(graph, 0.5), b), below), HP_WATCH_SIGMOID);
    } else {
        return false;
    }
    return true;
}

static void pass_down(const finder *f, hp_id id, bool is_watched) {
    const hp_node *node = &f->graph->nodes[id];
    const bool is_power = node->op == HP_OP_POW || node->op == HP_OP_WHOLE_POWER;
    for (int k = 0; k < hp_operators[node->op].arity; k++) {
        const bool is_branch = k >= 2;
        f->is_inside[node->args[k]] |= f->is_inside[id] || (is_watched && !is_branch);
        f->is_bare[node->args[k]] |= (f->is_bare[id] || (is_watched && !is_branch)) &&
                                     !(hp_operators[node->op].traits & HP_PERIODIC);
        f->is_divisor[node->args[k]] |=
            (node->op == HP_OP_DIV && k == 1) || (node->op == HP_OP_POW && k == 0) ||
            (f->is_divisor[id] && (node->op == HP_OP_MUL || node->op == HP_OP_SQRT || is_power ||
                                   (node->op == HP_OP_IF_EQ && is_branch)));
    }
}

void hp_find_features(const hp_system *system, hp_graph *graph, const hp_id *roots, int count,
                      hp_root_kind kind, hp_watch_list *features) {
    const hp_id extent = hp_graph_extent(roots, count);
    int32_t *uses = hp_graph_count_uses(graph, roots, count);
    const size_t size = (size_t)extent;
    bool *flags = hp_graph_allocate(graph, 3 * size, sizeof *flags);
    if (!uses)
        graph->status = HP_ERROR_MEMORY;
    if (uses && flags) {
        const finder f = {system, graph, features, flags, flags + size, flags + 2 * size};
        for (int k = 0; k < count; k++)
            f.is_inside[roots[k]] = kind == HP_ROOTS_ARE_WATCHED;
        for (hp_id id = extent - 1; id > HP_ONE; id--)
            if (uses[id] && varies(&f, id))
                pass_down(&f, id, read_node(&f, id, kind == HP_ROOTS_ARE_PROBES));
    }
    free(uses);
    free(flags);
}
