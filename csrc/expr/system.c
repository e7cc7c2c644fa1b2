#include "expr/system.h"

#include <stdlib.h>

#include "expr/derive.h"
#include "expr/scope.h"

static hp_status create_programs(hp_system *system, hp_mistake *mistake) {
    const int n = system->shape.variables;
    hp_error *error = &mistake->error;
    hp_graph *graph = &system->graph;
    hp_id tangents[HP_MAX_VARIABLES];
    hp_derive(graph, system->sides, n, HP_ALONG_TANGENT, tangents);
    if (!system->shape.is_map)
        hp_derive_in_time(graph, system->probes, HP_MAX_PROBES, system->sides, system->probe_rates);
    if (graph->status == HP_ERROR_EQUATION)
        hp_mistake_hint(mistake, "equal subexpressions count once; simplify the others");
    HP_TRY(hp_graph_check(graph, error));
    HP_TRY(hp_program_create(graph, &system->probes[HP_PROBE_STROBE], 1, &system->strobe_program,
                             error));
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
    hp_graph_free(&system->graph);
    hp_program_free(&system->side_program);
    hp_program_free(&system->tangent_program);
    hp_program_free(&system->start_program);
    hp_program_free(&system->strobe_program);
    free(system);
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

/* Gives a matrix with a row per output. Later columns rerun only the steps that depend on the
 * tangent vector. */
static void interpret_point(const hp_program *program, hp_inputs inputs, int columns,
                            double *results, double *values) {
    for (; inputs.column < columns; inputs.column++) {
        hp_program_run(program, &inputs, inputs.column ? program->first_tangent_step : 0, values);
        /* Adding zero turns the -0 of a product with an empty tangent component into 0. */
        for (int row = 0; row < program->output_count; row++)
            results[row * columns + inputs.column] = hp_program_output(program, values, row) + 0.0;
    }
}

static hp_status interpret(const hp_program *program, const hp_points *points, int columns,
                           double *results, hp_error *error) {
    const int64_t n = program->output_count;
    double *values = malloc((size_t)program->step_count * sizeof *values);
    if (!values)
        return hp_fail_memory(error, "evaluating the equations");
    for (int64_t point = 0; point < points->count; point++, results += n * columns) {
        const hp_inputs inputs = {points->parameters, points->states + point * n,
                                  points->times[point], 0};
        interpret_point(program, inputs, columns, results, values);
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

hp_status hp_system_start(const hp_system *system, const double *parameters, double *start,
                          hp_error *error) {
    const double unread = 0; /* a start depends on neither the state nor t */
    const hp_points point = {1, &unread, &unread, parameters};
    return interpret(&system->start_program, &point, 1, start, error);
}

size_t hp_system_scratch_count(const hp_system *system) {
    return (size_t)system->side_program.step_count + (size_t)system->tangent_program.step_count +
           (size_t)system->strobe_program.step_count;
}

void hp_system_linearize_at(const hp_system *system, const double *parameters, const double *state,
                            double *sides, double *jacobian, double *scratch) {
    const hp_inputs inputs = {.parameters = parameters, .state = state};
    interpret_point(&system->side_program, inputs, 1, sides, scratch);
    interpret_point(&system->tangent_program, inputs, system->shape.variables, jacobian, scratch);
}

double hp_system_strobe(const hp_system *system, const double *parameters, double *scratch) {
    double period = 0;
    interpret_point(&system->strobe_program, (hp_inputs){.parameters = parameters}, 1, &period,
                    scratch);
    return period;
}
