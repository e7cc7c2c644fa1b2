/* This file creates a system by running the stages of the language, and evaluates it with the
 * interpreter. */
#include "expr/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "expr/derive.h"
#include "expr/hash.h"
#include "expr/roles.h"
#include "expr/scope.h"

static hp_status create_role_program(hp_system *system, hp_error *error) {
    const size_t n = (size_t)system->shape.variables;
    hp_id *roots = malloc(2 * n * sizeof *roots + sizeof system->frequencies);
    if (!roots)
        return hp_fail_memory(error, "the equations");
    memcpy(roots, system->turns, n * sizeof *roots);
    memcpy(roots + n, system->rates, n * sizeof *roots);
    memcpy(roots + 2 * n, system->frequencies, sizeof system->frequencies);
    const hp_status status =
        hp_program_create(&system->graph, roots, (int)(2 * n) + system->shape.frequencies,
                          &system->role_program, error);
    free(roots);
    return status;
}

static hp_status create_reset_programs(hp_system *system, hp_error *error) {
    if (system->shape.resets == 0)
        return HP_OK;
    HP_TRY(hp_program_create(&system->graph, system->conditions, system->shape.resets,
                             &system->condition_program, error));
    return hp_program_create(&system->graph, system->assigned_values, system->assignment_count,
                             &system->assignment_program, error);
}

/* Its history would jump wherever it wraps. */
static hp_status check_delayed_angles(const hp_system *system, hp_mistake *mistake) {
    for (int i = 0; i < system->shape.variables; i++)
        if (system->first_lags[i] && system->jumps_at_wrap[i]) {
            mistake->probe = -1;
            hp_mistake_hint(mistake,
                            "leave out its period(...), or use it only in sines and cosines");
            return hp_refuse(
                mistake, -1,
                "an angle has a delay, and the equations do not repeat with its period");
        }
    return HP_OK;
}

static hp_status create_programs(hp_system *system, hp_mistake *mistake) {
    const int n = system->shape.variables;
    hp_error *error = &mistake->error;
    hp_graph *graph = &system->graph;
    hp_id tangents[n];
    if (system->shape.is_map)
        hp_merge_resets(system);
    hp_derive(graph, system->sides, n, HP_ALONG_TANGENT, tangents);
    if (!system->shape.is_map)
        hp_derive_in_time(graph, system->probes, HP_MAX_PROBES, system->sides, system->probe_rates);
    hp_find_roles(system);
    if (!system->shape.is_map) {
        hp_find_leading_variable(system);
        hp_survey_switches(system);
    }
    HP_TRY(check_delayed_angles(system, mistake));
    if (graph->status == HP_ERROR_EQUATION)
        hp_mistake_hint(mistake, "equal subexpressions count once; simplify the others");
    HP_TRY(hp_graph_check(graph, error));
    HP_TRY(hp_program_create(graph, &system->probes[HP_PROBE_STROBE], 1, &system->strobe_program,
                             error));
    HP_TRY(create_role_program(system, error));
    HP_TRY(create_reset_programs(system, error));
    if (system->shape.delays > 0)
        HP_TRY(hp_program_create(graph, system->delays, system->shape.delays,
                                 &system->delay_program, error));
    HP_TRY(hp_program_create(graph, system->sides, n, &system->side_program, error));
    HP_TRY(hp_program_create(graph, tangents, n, &system->tangent_program, error));
    return hp_program_create(graph, system->starts, n, &system->start_program, error);
}

static hp_status run_stages(const hp_system_text *text, hp_scope *scope) {
    scope->system->shape.is_map = text->is_map;
    HP_TRY(hp_syntax_parse(text, scope->syntax, scope->mistake));
    HP_TRY(hp_scope_declare(scope, text->offered, text->offered_count));
    return hp_scope_resolve(scope);
}

hp_status hp_system_create(const hp_system_text *text, hp_system **system, hp_mistake *mistake) {
    *mistake = (hp_mistake){.probe = -1, .offset = -1};
    *system = calloc(1, sizeof **system);
    if (!*system)
        return hp_fail_memory(&mistake->error, "the equations");
    hp_syntax syntax;
    hp_scope scope = {&syntax, *system, mistake, NULL};
    hp_status status = run_stages(text, &scope);
    free(scope.bindings);
    hp_syntax_free(&syntax);
    if (status == HP_OK)
        status = create_programs(*system, mistake);
    if (status != HP_OK) {
        hp_system_free(*system);
        *system = NULL;
    }
    return status;
}

void hp_system_free(hp_system *system) {
    if (!system)
        return;
    for (int list = 0; list < HP_NAME_LISTS; list++)
        hp_text_free(&system->names[list]);
    free(system->defaults);
    free(system->assignments);
    free(system->assigned_values);
    hp_graph_free(&system->graph);
    hp_program_free(&system->condition_program);
    hp_program_free(&system->assignment_program);
    hp_program_free(&system->side_program);
    hp_program_free(&system->tangent_program);
    hp_program_free(&system->start_program);
    hp_program_free(&system->strobe_program);
    hp_program_free(&system->delay_program);
    hp_program_free(&system->role_program);
    free(system);
}

hp_role hp_system_role(const hp_system *system, int variable) {
    return system->roles[variable];
}

hp_system_shape hp_system_describe(const hp_system *system) {
    return system->shape;
}
const double *hp_system_defaults(const hp_system *system) {
    return system->defaults;
}

const char *hp_system_names(const hp_system *system, hp_name_list list) {
    return system->names[list].data ? system->names[list].data : "";
}

static hp_status interpret(const hp_program *program, const hp_points *points, int columns,
                           double *results, hp_error *error) {
    const int64_t n = program->output_count;
    double *values = malloc((size_t)program->step_count * sizeof *values);
    if (!values)
        return hp_fail_memory(error, "evaluating the equations");
    for (int64_t point = 0; point < points->count; point++, results += n * columns) {
        const hp_inputs inputs = {points->parameters, points->states + point * n,
                                  .time = points->times[point]};
        hp_program_fill(program, inputs, columns, results, values);
    }
    free(values);
    return HP_OK;
}

hp_status hp_system_rhs(const hp_system *system, const hp_points *points, double *sides,
                        hp_error *error) {
    return interpret(&system->side_program, points, 1, sides, error);
}

hp_status hp_system_jacobian(const hp_system *system, const hp_points *points, double *jacobians,
                             hp_error *error) {
    return interpret(&system->tangent_program, points, system->shape.variables, jacobians, error);
}

/* Returns how many numbers of scratch the programs' steps need. The right sides and the conditions
 * count twice, since their magnitudes or slopes are kept beside their values. */
static size_t values_count(const hp_system *system) {
    return 2 * (size_t)system->side_program.step_count +
           2 * (size_t)system->tangent_program.step_count +
           (size_t)system->strobe_program.step_count + (size_t)system->role_program.step_count +
           2 * (size_t)system->condition_program.step_count +
           (size_t)system->assignment_program.step_count + (size_t)system->delay_program.step_count;
}

size_t hp_system_scratch_count(const hp_system *system) {
    return values_count(system) + (size_t)system->role_program.output_count;
}

int64_t hp_system_side_steps(const hp_system *system) {
    return system->side_program.step_count;
}

int64_t hp_system_column_steps(const hp_system *system) {
    return system->tangent_program.step_count;
}

void hp_model_sides(const hp_model *model, double t, const double *x, double *sides) {
    const hp_inputs inputs = {model->parameters, x, .time = t, .past = model->past};
    hp_program_fill(&model->system->side_program, inputs, 1, sides, model->scratch);
}

void hp_model_jacobian(const hp_model *model, double t, const double *x, double *jacobian) {
    const hp_inputs inputs = {model->parameters, x, .time = t};
    hp_program_fill(&model->system->tangent_program, inputs, model->system->shape.variables,
                    jacobian, model->scratch);
}

void hp_model_tangent(const hp_model *model, double t, const double *x, const double *vector,
                      double *image) {
    const hp_inputs inputs = {model->parameters, x, t, .tangent = vector};
    hp_program_fill(&model->system->tangent_program, inputs, 1, image, model->scratch);
}

static void find_magnitudes(const hp_program *program, hp_inputs inputs, double *values,
                            double *magnitudes) {
    double *all = values + program->step_count;
    hp_program_run(program, &inputs, 0, values);
    hp_program_magnitudes(program, values, all);
    for (int i = 0; i < program->output_count; i++)
        magnitudes[i] = hp_program_output(program, all, i);
}

void hp_model_magnitudes(const hp_model *model, double t, const double *x, double *magnitudes) {
    const hp_inputs inputs = {model->parameters, x, .time = t};
    find_magnitudes(&model->system->side_program, inputs, model->scratch, magnitudes);
}

void hp_model_tangent_magnitudes(const hp_model *model, double t, const double *x,
                                 const double *vector, double *magnitudes) {
    const hp_inputs inputs = {model->parameters, x, t, .tangent = vector};
    find_magnitudes(&model->system->tangent_program, inputs, model->scratch, magnitudes);
}

double hp_model_largest_term(const hp_model *model, double t, const double *x) {
    const hp_program *program = &model->system->tangent_program;
    hp_program_run(program, &(hp_inputs){model->parameters, x, t, .tangent = x}, 0, model->scratch);
    double largest = 0;
    for (int i = 0; i < program->step_count; i++)
        largest = fmax(largest, fabs(model->scratch[i]));
    return largest;
}

uint64_t hp_model_branches(const hp_model *model) {
    const hp_program *program = &model->system->side_program;
    uint64_t hash = 0;
    for (const hp_node *step = program->steps; step < program->steps + program->step_count;
         step++) {
        if (!(hp_operators[step->op].traits & HP_JUMPS) && step->op != HP_OP_ABS)
            continue;
        const double a = model->scratch[step->args[0]], b = model->scratch[step->args[1]];
        const double branch = step->op == HP_OP_FLOOR ? floor(a)
                              : step->op == HP_OP_MOD
                                  ? floor(a / b)
                                  : a < (hp_operators[step->op].arity > 1 ? b : 0);
        hash = hp_hash_mix(hash, (uint64_t)llrint(branch));
    }
    return hash;
}

void hp_model_conditions(const hp_model *model, double t, const double *x, bool *holds) {
    const hp_program *program = &model->system->condition_program;
    hp_program_run(program, &(hp_inputs){model->parameters, x, .time = t}, 0, model->scratch);
    for (int k = 0; k < program->output_count; k++)
        holds[k] = hp_program_output(program, model->scratch, k) > 0;
}

void hp_model_reset(const hp_model *model, int reset, double t, double *x) {
    const hp_system *system = model->system;
    const hp_program *program = &system->assignment_program;
    hp_program_run(program, &(hp_inputs){model->parameters, x, .time = t}, 0, model->scratch);
    for (int k = 0; k < system->assignment_count; k++)
        if (system->assignments[k].reset == reset)
            x[system->assignments[k].variable] = hp_program_output(program, model->scratch, k);
}

double hp_model_strobe(const hp_model *model) {
    double period = 0;
    hp_program_fill(&model->system->strobe_program, (hp_inputs){.parameters = model->parameters}, 1,
                    &period, model->scratch);
    return period;
}

hp_delay_range hp_model_delays(const hp_model *model) {
    const hp_program *program = &model->system->delay_program;
    hp_delay_range range = {INFINITY, 0};
    hp_program_run(program, &(hp_inputs){.parameters = model->parameters}, 0, model->scratch);
    for (int k = 0; k < program->output_count; k++) {
        range.shortest = fmin(range.shortest, hp_program_output(program, model->scratch, k));
        range.longest = fmax(range.longest, hp_program_output(program, model->scratch, k));
    }
    return range;
}

hp_role_values hp_model_role_values(const hp_model *model) {
    const size_t n = (size_t)model->system->shape.variables;
    double *values = model->scratch + values_count(model->system);
    hp_program_fill(&model->system->role_program, (hp_inputs){.parameters = model->parameters}, 1,
                    values, model->scratch);
    return (hp_role_values){values, values + n, values + 2 * n};
}
