/* What the system as a whole needs to know of its resets and switches. */
#include <stdlib.h>
#include <string.h>

#include "expr/model.h"
#include "expr/rewrite.h"
#include "expr/watch.h"

hp_id *hp_dynamics_of(hp_system *system, int *count) {
    const size_t n = (size_t)system->shape.variables, resets = (size_t)system->shape.resets;
    *count = system->shape.variables + system->shape.resets + system->assignment_count;
    hp_id *roots = hp_graph_allocate(&system->graph, (size_t)*count, sizeof *roots);
    if (!roots)
        return NULL;
    memcpy(roots, system->sides, n * sizeof *roots);
    memcpy(roots + n, system->conditions, resets * sizeof *roots);
    memcpy(roots + n + resets, system->assigned_values,
           (size_t)system->assignment_count * sizeof *roots);
    return roots;
}

/* Evaluates an expression after the iteration: at the map's image, and one unit of time later. */
static hp_id after_iteration(void *context, hp_id id, const hp_node *node) {
    hp_system *system = context;
    if (node->op == HP_OP_TIME)
        return hp_add(&system->graph, id, HP_ONE);
    return node->op == HP_OP_VARIABLE ? system->sides[node->index] : HP_AS_IT_IS;
}

static hp_id if_holds(hp_system *system, bool is_strict, hp_id condition, hp_id then,
                      hp_id otherwise) {
    const hp_op op = is_strict ? HP_OP_IF_LT : HP_OP_IF_LE;
    return hp_apply(&system->graph, op, (const hp_id[]){HP_ZERO, condition, then, otherwise});
}

/* A reset fires if its condition failed before the iteration, and holds after it. A crossing must
 * not have been on its level either. */
void hp_merge_resets(hp_system *system) {
    hp_id later[HP_MAX_RESETS], *values = system->assigned_values;
    if (system->shape.resets == 0)
        return;
    hp_rewrite(&system->graph, system->conditions, system->shape.resets, after_iteration, system,
               later);
    hp_rewrite(&system->graph, values, system->assignment_count, after_iteration, system, values);
    for (int k = 0; k < system->assignment_count; k++) {
        const int reset = system->assignments[k].reset;
        hp_id *side = &system->sides[system->assignments[k].variable];
        const bool is_strict = system->is_strict[reset];
        const hp_id if_armed = if_holds(system, is_strict, later[reset], values[k], *side);
        *side = if_holds(system, is_strict && !system->must_cross[reset], system->conditions[reset],
                         *side, if_armed);
    }
    system->shape.resets = system->assignment_count = 0;
}

static void note_jump(hp_system_shape *shape, bool is_in_state) {
    shape->jumps = true;
    shape->jumps_in_state |= is_in_state;
}

void hp_survey_switches(hp_system *system) {
    hp_system_shape *shape = &system->shape;
    hp_graph *graph = &system->graph;
    int32_t *uses = hp_graph_count_uses(graph, system->sides, shape->variables);
    if (!uses)
        graph->status = HP_ERROR_MEMORY;
    const hp_id extent = uses ? hp_graph_extent(system->sides, shape->variables) : 0;
    for (hp_id id = 0; id < extent; id++) {
        const hp_node node = graph->nodes[id];
        const unsigned moved_by =
            graph->nodes[node.args[0]].traits | graph->nodes[node.args[1]].traits;
        if (uses[id] && (moved_by & (HP_USES_STATE | HP_USES_TIME)) && hp_may_jump(graph, &node))
            note_jump(shape, moved_by & HP_USES_STATE);
    }
    free(uses);
    for (int i = 0; i < shape->variables; i++)
        if (system->jumps_at_wrap[i] || system->is_reset[i])
            note_jump(shape, true);
    shape->watched = shape->resets;
    for (hp_id id = 0; id < graph->count && shape->watched < HP_MOST_WATCHED; id++)
        shape->watched += graph->nodes[id].op >= HP_OP_IF_LT || graph->nodes[id].op == HP_OP_DIV;
}
