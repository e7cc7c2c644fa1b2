/* This file makes the interpreter's programs from a graph, and runs them. */
#include "expr/program.h"

#include <math.h>
#include <stdlib.h>

/* Appends as steps the nodes in use that depend on the tangent vector if `tangent` is set, and
 * otherwise those that do not. */
static void append_steps(hp_program *program, const hp_graph *graph, hp_id extent,
                         const int32_t *uses, hp_id *step_of, bool tangent) {
    for (hp_id id = 0; id < extent; id++) {
        hp_node node = graph->nodes[id];
        if (!uses[id] || (bool)(node.traits & HP_USES_TANGENT) != tangent)
            continue;
        for (int k = 0; k < HP_MAX_ARITY; k++)
            node.args[k] = step_of[node.args[k]];
        step_of[id] = program->step_count;
        program->steps[program->step_count++] = node;
    }
}

static bool fill(hp_program *program, const hp_graph *graph, const hp_id *outputs, int32_t *uses,
                 hp_id *step_of) {
    const hp_id extent = hp_graph_extent(outputs, program->output_count);
    size_t steps = 1;
    uses[HP_ZERO] = 1; /* always a step, since the arguments past a node's arity point to it */
    for (hp_id id = HP_ONE; id < extent; id++)
        steps += uses[id] > 0;
    program->steps = malloc(steps * sizeof *program->steps);
    program->outputs = malloc((size_t)program->output_count * sizeof *program->outputs);
    if (!program->steps || !program->outputs)
        return false;
    append_steps(program, graph, extent, uses, step_of, false);
    program->first_tangent_step = program->step_count;
    append_steps(program, graph, extent, uses, step_of, true);
    for (int i = 0; i < program->output_count; i++)
        program->outputs[i] = step_of[outputs[i]];
    return true;
}

hp_status hp_program_create(const hp_graph *graph, const hp_id *outputs, int count,
                            hp_program *program, hp_error *error) {
    *program = (hp_program){.output_count = count};
    int32_t *uses = hp_graph_count_uses(graph, outputs, count);
    hp_id *step_of = calloc((size_t)hp_graph_extent(outputs, count), sizeof *step_of);
    const bool filled = uses && step_of && fill(program, graph, outputs, uses, step_of);
    free(uses);
    free(step_of);
    if (filled)
        return HP_OK;
    hp_program_free(program);
    return hp_fail_memory(error, "the equations");
}

void hp_program_free(hp_program *program) {
    free(program->steps);
    free(program->outputs);
    *program = (hp_program){0};
}

static double evaluate(const hp_node *step, const hp_inputs *inputs, const double *values) {
    const hp_id *args = step->args;
    switch (step->op) {
    case HP_OP_NUMBER:
        return step->value;
    case HP_OP_PARAMETER:
        return inputs->parameters[step->index];
    case HP_OP_TIME:
        return inputs->time;
    case HP_OP_VARIABLE:
        return inputs->state[step->index];
    case HP_OP_TANGENT:
        return inputs->tangent ? inputs->tangent[step->index] : step->index == inputs->column;
    case HP_OP_LAG:
        if (step->index % HP_LAG_PARTS != HP_LAG_VALUE)
            return 0;
        return (inputs->past ? inputs->past : inputs->state)[(int)step->value];
    case HP_OP_LAG_OF_TANGENT:
        return inputs->tangent ? inputs->tangent[(int)step->value] : step->value == inputs->column;
    case HP_OP_ADD: /* the commonest steps are spared two calls */
        return values[args[0]] + values[args[1]];
    case HP_OP_SUB:
        return values[args[0]] - values[args[1]];
    case HP_OP_MUL:
        return values[args[0]] * values[args[1]];
    default:
        return hp_op_evaluate(step->op, (const double[]){values[args[0]], values[args[1]],
                                                         values[args[2]], values[args[3]]});
    }
}

void hp_program_run(const hp_program *program, const hp_inputs *inputs, int first, double *values) {
    for (int i = first; i < program->step_count; i++)
        values[i] = evaluate(&program->steps[i], inputs, values);
}

void hp_program_evaluate(const hp_program *program, const hp_inputs *inputs, double *outputs,
                         double *values) {
    hp_program_run(program, inputs, 0, values);
    for (int i = 0; i < program->output_count; i++)
        outputs[i] = hp_program_output(program, values, i);
}

void hp_program_fill(const hp_program *program, hp_inputs inputs, int columns, double *results,
                     double *values) {
    for (; inputs.column < columns; inputs.column++) {
        hp_program_run(program, &inputs, inputs.column ? program->first_tangent_step : 0, values);
        /* Adding zero turns -0 into 0. It arises as the product with a zero tangent component. */
        for (int row = 0; row < program->output_count; row++)
            results[row * columns + inputs.column] = hp_program_output(program, values, row) + 0.0;
    }
}

/* Returns the error that argument k passes on to a step: the argument's magnitude times the step's
 * slope along it. The slope is a finite difference, over a small share of that magnitude. */
static double passed_on(const hp_node *step, int k, const double *values, double value,
                        double magnitude) {
    const double share = 0x1p-30;
    double arguments[HP_MAX_ARITY];
    for (int j = 0; j < HP_MAX_ARITY; j++)
        arguments[j] = values[step->args[j]];
    arguments[k] += share * magnitude;
    const double change = fabs(hp_op_evaluate(step->op, arguments) - value) / share;
    return isfinite(change) ? change : 0;
}

void hp_program_magnitudes(const hp_program *program, const double *values, double *magnitudes) {
    for (int i = 0; i < program->step_count; i++) {
        const hp_node *step = &program->steps[i];
        const bool varies = step->traits & (HP_USES_STATE | HP_USES_TIME);
        magnitudes[i] = varies ? fabs(values[i]) : 0;
        for (int k = 0; varies && k < hp_operators[step->op].arity; k++)
            if (hp_op_passes_rounding(step->op, k))
                magnitudes[i] += passed_on(step, k, values, values[i], magnitudes[step->args[k]]);
    }
}
