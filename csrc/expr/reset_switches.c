/* Prepares a flow's frozen conditions for the places where they touch their level without passing
 * it (kernels/events/conditions.h). */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "expr/derive.h"
#include "expr/rewrite.h"
#include "expr/watch.h"

static int first_reset(const hp_frozen *frozen) {
    return frozen->switches.count - frozen->system->shape.resets;
}

/* Whether it compares a sine with a number other than its extremes, and so cannot only touch. */
static bool is_cut_sine(const hp_node *nodes, hp_id id) {
    const hp_node *node = &nodes[nodes[id].op == HP_OP_NEG ? nodes[id].args[0] : id];
    for (int k = 0; k < 2 && (node->op == HP_OP_ADD || node->op == HP_OP_SUB); k++)
        if (nodes[node->args[k]].op == HP_OP_NUMBER && fabs(nodes[node->args[k]].value) != 1) {
            node = &nodes[node->args[1 - k]];
            break;
        }
    return node->op == HP_OP_SIN || node->op == HP_OP_COS;
}

/* Returns the number of a switch at the zeros of this rate, or 0 if there is no room for one. */
static int add_turn(hp_frozen *frozen, hp_id rate) {
    hp_watch_list *list = &frozen->switches;
    const int first = first_reset(frozen);
    for (int k = 0; k < first; k++)
        if (list->items[k].function == rate && list->items[k].kind != HP_WATCH_FLOOR)
            return k + 1;
    if ((frozen->has_too_many |= list->count == list->capacity))
        return 0;
    memmove(list->items + first + 1, list->items + first,
            (size_t)(list->count++ - first) * sizeof *list->items);
    list->items[first] = (hp_watched){.function = rate, .kind = HP_WATCH_KINK};
    return first + 1;
}

/* A condition that only time moves has no error of the steps in it, so cos(t) >= 1 has a meaning.
 * Steps end at its extremes. */
static void add_turns(hp_frozen *frozen, const hp_id *sides, const hp_id *conditions) {
    hp_graph *graph = frozen->graph;
    const int resets = frozen->system->shape.resets;
    hp_id by_state[HP_MAX_RESETS], rates[HP_MAX_RESETS];
    hp_derive_along(graph, conditions, resets, sides, HP_ZERO, by_state);
    hp_derive_in_time(graph, conditions, resets, sides, rates);
    for (int reset = 0; reset < resets; reset++) {
        if (by_state[reset] != HP_ZERO || !(graph->nodes[rates[reset]].traits & HP_USES_TIME) ||
            is_cut_sine(graph->nodes, conditions[reset]) || frozen->system->must_cross[reset])
            continue;
        const int turn = add_turn(frozen, rates[reset]);
        frozen->switches.items[first_reset(frozen) + reset].turn = turn;
        if (turn)
            frozen->switches.items[turn - 1].is_in_condition = true;
    }
}

static void mark_inner_switches(hp_frozen *frozen, const hp_id *conditions) {
    hp_graph *graph = frozen->graph;
    const int resets = frozen->system->shape.resets;
    const hp_id extent = hp_graph_extent(conditions, resets);
    int32_t *uses = hp_graph_count_uses(graph, conditions, resets);
    if (!uses)
        graph->status = HP_ERROR_MEMORY;
    for (hp_id id = 0; uses && id < extent; id++)
        if (uses[id] && graph->nodes[id].op == HP_OP_MODE)
            frozen->switches.items[graph->nodes[id].index - HP_MODE_OF_SWITCHES].is_in_condition =
                true;
    free(uses);
}

/* A mod is exactly 0 while the firing switch is minus the number of its own. */
static hp_id vanish_at_wrap(void *context, hp_id id, const hp_node *node) {
    const hp_frozen *frozen = context;
    hp_graph *graph = frozen->graph;
    for (int k = 0; k < first_reset(frozen) && (node->traits & HP_USES_MODE); k++) {
        if (frozen->switches.items[k].remainder != id)
            continue;
        const hp_id firing = hp_leaf(graph, HP_OP_MODE, HP_MODE_FIRING);
        const hp_id number = hp_number(graph, -(k + 1));
        const hp_id remainder = hp_apply(graph, node->op, node->args);
        return hp_apply(graph, HP_OP_IF_EQ, (const hp_id[]){firing, number, HP_ZERO, remainder});
    }
    return HP_AS_IT_IS;
}

void hp_watch_touches(hp_frozen *frozen, const hp_id *sides) {
    const int resets = frozen->system->shape.resets;
    if (resets == 0 || frozen->has_too_many || frozen->graph->status != HP_OK)
        return;
    hp_id conditions[HP_MAX_RESETS] = {HP_ZERO};
    for (int reset = 0; reset < resets; reset++)
        conditions[reset] = frozen->switches.items[first_reset(frozen) + reset].function;
    mark_inner_switches(frozen, conditions);
    add_turns(frozen, sides, conditions);
    hp_rewrite(frozen->graph, conditions, resets, vanish_at_wrap, frozen, conditions);
    for (int reset = 0; reset < resets; reset++)
        frozen->switches.items[first_reset(frozen) + reset].function = conditions[reset];
}
