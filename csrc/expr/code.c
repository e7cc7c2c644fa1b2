#include "expr/code.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "expr/derive.h"
#include "expr/generator.h"

/* The turn of a phase that the equations do not use at all, as in sin(k*x) with k = 0. */
static const double endless_turn = 1e36;

struct hp_code {
    const hp_system *system;
    hp_text source;
    hp_program constants;
    hp_source_size size;
    bool has_switches;
};

/* A compiler's time grows faster than its input, so a kernel has a limit of its own. */
static hp_status require_room(hp_generator *g) {
    if (g->constants.size.lines - g->uncounted_lines <= HP_MAX_KERNEL_OPERATIONS)
        return hp_graph_check(&g->graph, g->error);
    return hp_fail(g->error, HP_ERROR_EQUATION,
                   "this system is too large to chart: with its derivatives, its kernel would have "
                   "more than %d operations that no loop repeats. rhs() and jacobian() still work",
                   HP_MAX_KERNEL_OPERATIONS);
}

static hp_id constant_of_role(const hp_system *system, int i) {
    return system->roles[i] == HP_ROLE_CLOCK ? system->rates[i] : system->turns[i];
}

hp_status hp_generate_function(hp_generator *g, const char *name, hp_id *roots, int count) {
    hp_shape(&g->graph, g->system->shape.is_map, roots, count);
    hp_emit_probes(&g->graph, &(hp_probe_plan){name, count, roots}, &g->constants, g->source);
    return require_room(g);
}

/* They take a few operations for each of the roots', and do not count towards the limit. */
static void generate_magnitudes(hp_generator *g, const char *name, const hp_id *roots, int count) {
    hp_id magnitudes[count + 1];
    const int64_t before = g->constants.size.lines;
    hp_derive_magnitudes(&g->graph, roots, count, magnitudes);
    hp_emit_probes(&g->graph, &(hp_probe_plan){name, count, magnitudes}, &g->constants, g->source);
    g->uncounted_lines += g->constants.size.lines - before;
}

/* The derivatives that a Rosenbrock step needs beside the Jacobian. The plan has one row more than
 * there are variables, for the trace. */
static hp_status generate_stiff(hp_generator *g, hp_id trace) {
    hp_graph *graph = &g->graph;
    const int n = g->system->shape.variables;
    hp_id roots[HP_PLAN_ROOTS(n + 1)], seeds[n], *second = roots + n + 1;
    hp_plan plan = {n + 1, hp_clear_ids(roots, HP_PLAN_ROOTS(n + 1))};
    hp_clear_ids(seeds, n);
    hp_derive_along(graph, g->sides, n, seeds, HP_ONE, plan.roots);
    hp_derive(graph, g->sides, n, HP_ALONG_TANGENT, second);
    second[n] = trace;
    for (int i = 0; i < n; i++)
        seeds[i] = hp_leaf(graph, HP_OP_TANGENT, n + i);
    hp_derive_along(graph, second, n + 1, seeds, hp_leaf(graph, HP_OP_TANGENT, 2 * n), second);
    hp_shape(graph, false, plan.roots, hp_plan_root_count(&plan));
    hp_emit_stiff(graph, &plan, &g->constants, g->source);
    return require_room(g);
}

static hp_status generate_equations(hp_generator *g) {
    const hp_system *system = g->system;
    const int n = system->shape.variables;
    hp_id roots[HP_PLAN_ROOTS(n)], of_roles[n];
    hp_plan plan = {n, hp_clear_ids(roots, HP_PLAN_ROOTS(n))};
    hp_lower_sides(system, &g->graph, g->sides);
    for (int i = 0; i < plan.variables; i++)
        of_roles[i] = constant_of_role(system, i);
    hp_lower(system, of_roles, plan.variables, &g->graph, of_roles);
    g->constants.for_past = HP_LAG_PARTS * system->shape.lags + system->shape.delays;
    if (g->options.locates_events)
        HP_TRY(hp_prepare_events(g));
    memcpy(plan.roots, g->sides, (size_t)plan.variables * sizeof *g->sides);
    hp_linearize(&g->graph, &system->shape, &plan);
    hp_emit(&g->graph, &plan, of_roles, &g->constants, g->source);
    HP_TRY(require_room(g));
    generate_magnitudes(g, "hp_magnitudes", plan.roots, plan.variables);
    const hp_id trace = plan.roots[hp_plan_root_count(&plan) - 1];
    return g->options.is_stiff ? generate_stiff(g, trace) : HP_OK;
}

/* Leaves in `roots` all their values, and then all their rates. Their features join the list, if
 * there is one. */
static hp_status generate_probes(hp_generator *g, const char *name, int first, int count,
                                 hp_watch_list *features, hp_id *roots) {
    const hp_system *system = g->system;
    const bool is_frozen = g->frozen.switches.count > 0;
    hp_lower(system, system->probes + first, count, &g->graph, roots);
    if (is_frozen)
        hp_freeze_probes(&g->frozen, roots, count);
    if (features && g->options.locates_events)
        hp_find_features(system, &g->graph, roots, count, HP_ROOTS_ARE_PROBES, features);
    if (is_frozen) {
        hp_slide_probes(&g->frozen, roots, count);
        hp_derive_in_time(&g->graph, roots, count, g->sides, roots + count);
    } else {
        hp_lower(system, system->probe_rates + first, count, &g->graph, roots + count);
    }
    return hp_generate_function(g, name, roots, 2 * count);
}

static hp_status generate_all_probes(hp_generator *g) {
    const int observed = g->system->shape.observed;
    hp_id roots[2 * HP_MAX_OBSERVED];
    HP_TRY(generate_probes(g, "hp_section", HP_PROBE_SECTION, 1, &g->features, roots));
    hp_text_printf(g->source, "\n#define HP_SECTION_USES_TIME %d\n",
                   (g->graph.nodes[roots[0]].traits & HP_USES_TIME) != 0);
    HP_TRY(generate_probes(g, "hp_symbol", HP_PROBE_SYMBOL, 1, NULL, roots));
    HP_TRY(generate_probes(g, "hp_observables", HP_PROBE_OBSERVED, observed, &g->observed_features,
                           roots));
    bool uses_time = false;
    for (int k = 0; k < observed; k++)
        uses_time |= (g->graph.nodes[roots[k]].traits & HP_USES_TIME) != 0;
    hp_text_printf(g->source, "\n#define HP_OBSERVED_USE_TIME %d\n", uses_time);
    generate_magnitudes(g, "hp_observed_magnitudes", roots, observed);
    return HP_OK;
}

/* A function that gives the i-th of some numbers. A few unusual ones are spelt out, so that a small
 * system's kernel knows them as it is compiled. */
static void define_table(hp_generator *g, const char *name, hp_sequence table, int usual) {
    enum { MOST_SPELT_OUT = 16 };
    hp_text *source = g->source;
    int unusual = 0;
    for (int i = 0; i < table.count; i++)
        unusual += table.values[i] != usual;
    hp_text_printf(source, "\nHP_FUNCTION int %s(int i) {\n    (void)i;\n", name);
    for (int i = 0; i < table.count && unusual <= MOST_SPELT_OUT; i++)
        if (table.values[i] != usual)
            hp_text_printf(source, "    if (i == %d) return %d;\n", i, (int)table.values[i]);
    hp_text_printf(source, "    return ");
    if (unusual <= MOST_SPELT_OUT)
        hp_text_printf(source, "%d", usual);
    else
        hp_write_indices(source, &g->constants.tables, table);
    hp_text_printf(source, ";\n}\n");
}

static void define_roles(hp_generator *g) {
    enum { TABLES = 5 };
    const hp_system *system = g->system;
    const int n = system->shape.variables;
    double *roles = hp_graph_allocate(&g->graph, TABLES * (size_t)n, sizeof *roles);
    if (!roles)
        return;
    double *periods = roles + n, *rates = periods + n, *counts = rates + n, *wraps = counts + n;
    for (int i = 0, slot = 0; i < n; i++) {
        roles[i] = system->roles[i];
        periods[i] = system->turns[i] == HP_ZERO ? -1 : slot++;
        rates[i] = system->rates[i] == HP_ZERO ? -1 : slot++;
        counts[i] = system->probes_count_turns[i];
        const hp_id mode = g->frozen.wrap_modes ? g->frozen.wrap_modes[i] : HP_ZERO;
        wraps[i] = mode == HP_ZERO ? -1 : g->graph.nodes[mode].index - HP_MODE_OF_SWITCHES;
    }
    define_table(g, "hp_role", (hp_sequence){roles, n}, HP_ROLE_PLAIN);
    define_table(g, "hp_period_slot", (hp_sequence){periods, n}, -1);
    define_table(g, "hp_rate_slot", (hp_sequence){rates, n}, -1);
    define_table(g, "hp_probes_count_turns", (hp_sequence){counts, n}, 0);
    define_table(g, "hp_wrap_switch", (hp_sequence){wraps, n}, -1);
    free(roles);
}

/* The delays take the last of the places that the equations have left for the past. */
static void define_lags(hp_generator *g) {
    const hp_system *system = g->system;
    const int lags = system->shape.lags, first = g->constants.first_mode + g->constants.modes;
    hp_text_printf(g->source, "\n#define HP_LAGS %d\n", lags);
    double *rows = lags ? hp_graph_allocate(&g->graph, 3 * (size_t)lags, sizeof *rows) : NULL;
    if (!rows)
        return;
    double *delays = rows + lags, *variables = delays + lags;
    for (int i = 0, row = 0; i < system->shape.variables; i++) {
        for (int lag = system->first_lags[i]; lag; lag = system->lags[lag - 1].next)
            rows[lag - 1] = row, delays[lag - 1] = system->lags[lag - 1].delay;
        if (system->first_lags[i])
            variables[row++] = i;
    }
    hp_lower(system, system->delays, system->shape.delays, &g->graph,
             g->constants.nodes + first + (ptrdiff_t)HP_LAG_PARTS * lags);
    hp_text_printf(g->source,
                   "#define HP_DELAYS %d\n#define HP_DELAYED %d\n#define HP_FIRST_LAG %d\n",
                   system->shape.delays, system->shape.delayed, first);
    define_table(g, "hp_delayed_variable", (hp_sequence){variables, system->shape.delayed}, 0);
    define_table(g, "hp_lag_row", (hp_sequence){rows, lags}, 0);
    define_table(g, "hp_lag_delay", (hp_sequence){delays, lags}, 0);
    free(rows);
}

/* Whether the equations can fold or wrap the state with no rounding. */
static bool folds(const hp_system *system) {
    for (int i = 0; i < system->shape.variables; i++)
        if (system->roles[i] == HP_ROLE_ANGLE)
            return true;
    for (int i = 0; i < system->side_program.step_count; i++) {
        const hp_op op = system->side_program.steps[i].op;
        if ((hp_operators[op].traits & HP_JUMPS) || op == HP_OP_ABS || op == HP_OP_MIN ||
            op == HP_OP_MAX)
            return true;
    }
    return false;
}

static void define_sizes(hp_generator *g) {
    const hp_system *system = g->system;
    hp_text_printf(g->source,
                   "\n#define HP_CONSTANTS %d\n#define HP_OBSERVED %d\n#define HP_IS_DRIVEN %d\n"
                   "#define HP_FOLDS %d\n",
                   g->constants.count, system->shape.observed, system->shape.is_driven,
                   folds(system));
}

/* The tables come first, since the functions read them. */
static void join_source(hp_generator *g, hp_text *whole) {
    *whole = g->constants.tables.text;
    g->constants.tables.text = (hp_text){0};
    if (!g->source->failed)
        hp_text_append(whole, g->source->data, g->source->length);
    if (g->source->failed || whole->failed)
        g->graph.status = HP_ERROR_MEMORY;
}

/* The probes come after the equations, whose source is then the same with them and without. */
static hp_status generate(hp_generator *g, hp_code *code) {
    HP_TRY(hp_graph_check(&g->graph, g->error));
    HP_TRY(generate_equations(g));
    HP_TRY(generate_all_probes(g));
    HP_TRY(hp_generate_events(g));
    define_roles(g);
    define_lags(g);
    define_sizes(g);
    join_source(g, &code->source);
    code->size = g->constants.size;
    code->has_switches = g->frozen.switches.count > 0;
    HP_TRY(hp_graph_check(&g->graph, g->error));
    return hp_program_create(&g->graph, g->constants.nodes, g->constants.count, &code->constants,
                             g->error);
}

hp_status hp_code_create(const hp_system *system, hp_code_options options, hp_code **code,
                         hp_error *error) {
    *code = calloc(1, sizeof **code);
    if (!*code)
        return hp_fail_memory(error, "the kernel's source");
    (*code)->system = system;
    hp_text functions = {0};
    hp_generator g = {.system = system, .options = options, .source = &functions, .error = error};
    hp_graph_init(&g.graph);
    g.sides = hp_graph_allocate(&g.graph, (size_t)system->shape.variables, sizeof *g.sides);
    g.graph.may_round_slopes = !system->shape.is_map;
    const hp_status status = generate(&g, *code);
    hp_frozen_free(&g.frozen);
    free(g.sides);
    free(g.features.items);
    free(g.observed_features.items);
    free(g.constants.nodes);
    hp_text_free(&g.constants.tables.text);
    hp_text_free(&functions);
    hp_graph_free(&g.graph);
    if (status != HP_OK) {
        hp_code_free(*code);
        *code = NULL;
    }
    return status;
}

void hp_code_free(hp_code *code) {
    if (!code)
        return;
    hp_text_free(&code->source);
    hp_program_free(&code->constants);
    free(code);
}

const char *hp_code_source(const hp_code *code) {
    return code->source.data;
}
int hp_code_constant_count(const hp_code *code) {
    return code->constants.output_count;
}

size_t hp_code_scratch_count(const hp_code *code) {
    return (size_t)code->constants.step_count + (size_t)code->system->start_program.step_count;
}

hp_source_size hp_code_size(const hp_code *code) {
    return code->size;
}

bool hp_code_has_switches(const hp_code *code) {
    return code->has_switches;
}

void hp_code_prepare(const hp_code *code, const double *parameters, double *constants,
                     double *start, double *scratch) {
    const hp_inputs inputs = {.parameters = parameters};
    hp_program_evaluate(&code->constants, &inputs, constants, scratch);
    hp_complete_start(code->system, parameters, start, scratch);
    for (int i = 0; i < code->system->shape.variables; i++) {
        const hp_role role = code->system->roles[i];
        if (constant_of_role(code->system, i) == HP_ZERO)
            continue;
        if (role != HP_ROLE_CLOCK && !(*constants > 0 && isfinite(*constants)))
            *constants = role == HP_ROLE_ANGLE ? NAN : endless_turn;
        constants++;
    }
}
