#include "expr/delays.h"

#include "expr/rewrite.h"

static bool is_constant(const hp_graph *graph, hp_id id) {
    return hp_graph_level(graph, id) <= HP_LEVEL_CONSTANT;
}

hp_id hp_delay_before(hp_graph *graph, hp_id moment) {
    for (hp_id delay = HP_ZERO;;) {
        const hp_node node = graph->nodes[moment];
        if (node.op == HP_OP_TIME)
            return delay;
        if (node.op == HP_OP_SUB && is_constant(graph, node.args[1]))
            delay = hp_add(graph, delay, node.args[1]);
        else if (node.op == HP_OP_ADD && is_constant(graph, node.args[0]))
            delay = hp_sub(graph, delay, node.args[0]);
        else
            return -1;
        moment = node.args[node.op == HP_OP_ADD];
    }
}

/* The node's value is the variable's number, which tells the interpreter its present value. */
hp_id hp_lag_leaf(hp_graph *graph, hp_op op, int lag, hp_lag_part part, int variable) {
    return hp_graph_intern(
        graph, (hp_node){.op = op, .index = HP_LAG_PARTS * lag + (int)part, .value = variable});
}

/* Each of the next two adds what is new, and returns -1 if there is no room. */
static int find_delay(hp_system *system, hp_id delay) {
    int *count = &system->shape.delays, found = 0;
    while (found < *count && system->delays[found] != delay)
        found++;
    if (found == HP_MAX_DELAYS)
        return -1;
    system->delays[found] = delay;
    *count += found == *count;
    return found;
}

static int find_lag(hp_system *system, int variable, int delay) {
    int *link = &system->first_lags[variable];
    system->shape.delayed += *link == 0;
    while (*link && system->lags[*link - 1].delay != delay)
        link = &system->lags[*link - 1].next;
    if (!*link && system->shape.lags < HP_MAX_LAGS) {
        system->lags[system->shape.lags] = (hp_lag){variable, delay, 0};
        *link = ++system->shape.lags;
    }
    return *link - 1;
}

typedef struct {
    hp_system *system;
    hp_id delay;
    bool is_full;
} shift;

static hp_id lag_of(shift *self, int variable, hp_id delay) {
    const int place = find_delay(self->system, delay);
    const int lag = place < 0 ? -1 : find_lag(self->system, variable, place);
    self->is_full |= lag < 0;
    return lag < 0 ? HP_ZERO
                   : hp_lag_leaf(&self->system->graph, HP_OP_LAG, lag, HP_LAG_VALUE, variable);
}

static hp_id delay_leaf(void *context, hp_id id, const hp_node *node) {
    shift *self = context;
    hp_system *system = self->system;
    if (node->op == HP_OP_TIME)
        return hp_sub(&system->graph, id, self->delay);
    if (node->op == HP_OP_VARIABLE)
        return lag_of(self, node->index, self->delay);
    if (node->op != HP_OP_LAG)
        return HP_AS_IT_IS;
    const hp_lag lag = system->lags[node->index / HP_LAG_PARTS];
    return lag_of(self, lag.variable,
                  hp_add(&system->graph, system->delays[lag.delay], self->delay));
}

hp_id hp_delayed(hp_system *system, hp_id value, hp_id delay) {
    shift self = {system, delay, false};
    const hp_node node = system->graph.nodes[value];
    if (delay == HP_ZERO)
        return value;
    if (node.op == HP_OP_VARIABLE) /* which spares a network a pass over the graph for each */
        value = lag_of(&self, node.index, delay);
    else
        hp_rewrite(&system->graph, &value, 1, delay_leaf, &self, &value);
    return self.is_full ? -1 : value;
}
