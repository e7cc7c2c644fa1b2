/* This file evaluates starts, some of which may use others. In the graph, the start of variable i
 * is the leaf that is otherwise component i of a tangent vector, which no text can name. */
#include <math.h>
#include <stdlib.h>

#include "expr/model.h"

/* Sets the length of the longest chain of starts under each node, and returns the longest of all.
 */
static int deepen(const hp_system *system, hp_id extent, int *depths) {
    int deepest = 0;
    for (hp_id id = 0; id < extent; id++) {
        const hp_node *node = &system->graph.nodes[id];
        if (node->op == HP_OP_TANGENT)
            depths[id] = depths[system->starts[node->index]] + 1;
        for (int k = 0; k < HP_MAX_ARITY; k++)
            depths[id] = depths[node->args[k]] > depths[id] ? depths[node->args[k]] : depths[id];
    }
    for (int i = 0; i < system->shape.variables; i++)
        deepest = depths[system->starts[i]] > deepest ? depths[system->starts[i]] : deepest;
    return deepest;
}

int hp_order_starts(hp_system *system) {
    const int n = system->shape.variables;
    bool uses_starts = false;
    for (int i = 0; i < n; i++)
        uses_starts |= (system->graph.nodes[system->starts[i]].traits & HP_USES_TANGENT) != 0;
    const hp_id extent = hp_graph_extent(system->starts, n);
    int *depths =
        uses_starts ? hp_graph_allocate(&system->graph, (size_t)extent, sizeof(int)) : NULL;
    int culprit = -1;
    for (int round = 0; depths && round <= HP_MAX_START_CHAIN; round++)
        system->start_chain = deepen(system, extent, depths);
    for (int i = n - 1; depths && i >= 0; i--)
        culprit = depths[system->starts[i]] > HP_MAX_START_CHAIN ? i : culprit;
    free(depths);
    return culprit;
}

void hp_complete_start(const hp_system *system, const double *parameters, double *start,
                       double *values) {
    const hp_inputs inputs = {.parameters = parameters, .tangent = start};
    const hp_program *program = &system->start_program;
    bool is_open[HP_MAX_VARIABLES];
    for (int i = 0; i < program->output_count; i++)
        is_open[i] = isnan(start[i]);
    for (int round = 0; round <= system->start_chain; round++) {
        hp_program_run(program, &inputs, round ? program->first_tangent_step : 0, values);
        for (int i = 0; i < program->output_count; i++)
            start[i] = is_open[i] ? hp_program_output(program, values, i) + 0.0 : start[i];
    }
}

hp_status hp_system_start(const hp_system *system, const double *parameters, double *start,
                          hp_error *error) {
    double *values = malloc((size_t)system->start_program.step_count * sizeof *values);
    if (!values)
        return hp_fail_memory(error, "evaluating the equations");
    hp_complete_start(system, parameters, start, values);
    free(values);
    return HP_OK;
}
