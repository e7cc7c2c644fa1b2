/* This file differentiates a copy of the equations in which two parameters are variables. */
#include "expr/jets.h"

#include <stdlib.h>

#include "expr/derive.h"
#include "expr/model.h"

static hp_id copy_node(hp_graph *graph, hp_node node, const hp_id *copies, int n,
                       const int varied[2]) {
    for (int k = 0; k < 2; k++)
        if (node.op == HP_OP_PARAMETER && node.index == varied[k])
            return hp_leaf(graph, HP_OP_VARIABLE, n + k);
    for (int k = 0; k < HP_MAX_ARITY; k++)
        node.args[k] = copies[node.args[k]];
    return hp_graph_intern(graph, node);
}

static void copy_sides(const hp_system *system, const int varied[2], hp_graph *graph,
                       hp_id *sides) {
    const int n = system->shape.variables;
    const hp_id extent = hp_graph_extent(system->sides, n);
    hp_id *copies = hp_graph_allocate(graph, (size_t)extent, sizeof *copies);
    for (hp_id id = 0; copies && id < extent; id++)
        copies[id] = copy_node(graph, system->graph.nodes[id], copies, n, varied);
    for (int i = 0; i < n; i++)
        sides[i] = copies ? copies[system->sides[i]] : HP_ZERO;
    free(copies);
}

static hp_status create_programs(const hp_system *system, const int varied[2], hp_graph *graph,
                                 hp_jets *jets, hp_error *error) {
    const int n = system->shape.variables;
    hp_id sides[HP_MAX_VARIABLES], vector[HP_MAX_VARIABLES + 2], derived[HP_MAX_VARIABLES];
    copy_sides(system, varied, graph, sides);
    HP_TRY(hp_graph_check(graph, error));
    hp_derive(graph, sides, n, HP_ALONG_TANGENT, derived);
    HP_TRY(hp_graph_check(graph, error));
    HP_TRY(hp_program_create(graph, derived, n, &jets->first, error));
    for (int j = 0; j < n + 2; j++)
        vector[j] = hp_leaf(graph, HP_OP_VARIABLE, n + 2 + j);
    hp_derive_along(graph, sides, n, vector, HP_ZERO, derived);
    hp_derive(graph, derived, n, HP_ALONG_TANGENT, sides);
    HP_TRY(hp_graph_check(graph, error));
    return hp_program_create(graph, sides, n, &jets->second, error);
}

hp_status hp_jets_create(const hp_system *system, const int varied[2], hp_jets *jets,
                         hp_error *error) {
    hp_graph graph;
    *jets = (hp_jets){0};
    hp_graph_init(&graph);
    const hp_status status = create_programs(system, varied, &graph, jets, error);
    hp_graph_free(&graph);
    HP_TRY(status);
    const size_t steps = (size_t)jets->first.step_count + (size_t)jets->second.step_count;
    jets->values = malloc(steps * sizeof *jets->values);
    return jets->values ? HP_OK : hp_fail_memory(error, "the equations");
}

void hp_jets_free(hp_jets *jets) {
    hp_program_free(&jets->first);
    hp_program_free(&jets->second);
    free(jets->values);
}

void hp_jets_slopes(const hp_jets *jets, const double *parameters, const double *place,
                    double *matrix) {
    hp_program_fill(&jets->first, (hp_inputs){parameters, place, .time = 0},
                    jets->first.output_count + 2, matrix, jets->values);
}

void hp_jets_bends(const hp_jets *jets, const double *parameters, const double *place,
                   double *matrix) {
    hp_program_fill(&jets->second, (hp_inputs){parameters, place, .time = 0},
                    jets->second.output_count + 2, matrix, jets->values);
}
