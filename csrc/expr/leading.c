/* This file finds a flow's leading variable, whose extremes are a chart's default hits.
 *
 * That is the first variable that can oscillate. One whose equation has no other variable in it,
 * such as w' = -w, can only rise or fall, so the next one takes its place. */
#include <stdlib.h>

#include "expr/roles.h"

/* A node's source is the number of the one variable that it depends on, or else one of these. */
enum { NOTHING = -1, SEVERAL = -2 };

static int joined(int a, int b) {
    return a == NOTHING || a == b ? b : b == NOTHING ? a : SEVERAL;
}

/* Finds the source of every node. Variables that settle count as constants, and t or a lag as
 * SEVERAL. */
static void find_sources(const hp_system *system, const bool *settles, hp_id extent, int *sources) {
    for (hp_id id = 0; id < extent; id++) {
        const hp_node *node = &system->graph.nodes[id];
        sources[id] = node->op == HP_OP_TIME || node->op == HP_OP_LAG ? SEVERAL : NOTHING;
        if (node->op == HP_OP_VARIABLE && !settles[node->index])
            sources[id] = node->index;
        for (int k = 0; k < hp_operators[node->op].arity; k++)
            sources[id] = joined(sources[id], sources[node->args[k]]);
    }
}

/* Whether variable i depends on nothing but itself, and no reset assigns it. */
static bool is_alone(const hp_system *system, const int *sources, int i) {
    return joined(sources[system->sides[i]], i) == i && !system->is_reset[i];
}

/* Marks the variables that are alone as settling, and returns whether it found a new one. An angle
 * or a clock is not marked, since it may keep moving for ever. */
static bool mark_settling(const hp_system *system, const int *sources, bool *settles) {
    bool has_found = false;
    for (int i = 0; i < system->shape.variables; i++) {
        const bool may_go_on = system->turns[i] != HP_ZERO || system->rates[i] != HP_ZERO;
        if (!settles[i] && !may_go_on && is_alone(system, sources, i))
            has_found = settles[i] = true;
    }
    return has_found;
}

void hp_find_leading_variable(hp_system *system) {
    enum { LONGEST_IDLE_CHAIN = 8 };
    const int n = system->shape.variables;
    const hp_id extent = hp_graph_extent(system->sides, n);
    int *sources = hp_graph_allocate(&system->graph, (size_t)extent, sizeof *sources);
    if (!sources)
        return;
    bool settles[HP_MAX_VARIABLES] = {false};
    int links = 0, first = 0;
    do
        find_sources(system, settles, extent, sources);
    while (++links < LONGEST_IDLE_CHAIN && mark_settling(system, sources, settles));
    while (first < n && is_alone(system, sources, first))
        first++;
    system->shape.leading = first < n ? first : 0;
    free(sources);
}
