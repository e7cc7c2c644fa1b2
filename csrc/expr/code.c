#include "expr/code.h"

#include <math.h>
#include <stdlib.h>

#include "expr/plan.h"

struct hp_code {
    const hp_system *system;
    hp_text source;
    hp_program constants;
    int periods; /* the first constants */
};

typedef struct {
    hp_code *code;
    hp_graph graph;
    hp_constants constants;
    int64_t operations; /* in the functions so far */
    hp_error *error;
} generator;

/* A compiler's time grows faster than its input, so a kernel has a limit of its own. */
static hp_status require_room(generator *g, const hp_id *roots, int count, int64_t *total) {
    const hp_id extent = hp_graph_extent(roots, count);
    int32_t *uses = hp_graph_count_uses(&g->graph, roots, count);
    if (!uses)
        return hp_fail_memory(g->error, "the kernel's source");
    for (hp_id id = 0; id < extent; id++)
        *total += uses[id] && hp_graph_level(&g->graph, id) >= HP_LEVEL_POINT;
    free(uses);
    if (*total <= HP_MAX_KERNEL_OPERATIONS)
        return hp_graph_check(&g->graph, g->error);
    return hp_fail(g->error, HP_ERROR_EQUATION,
                   "this system is too large to chart: with its derivatives, its kernel would have "
                   "more than %d operations. rhs() and jacobian() still work",
                   HP_MAX_KERNEL_OPERATIONS);
}

static hp_status generate_equations(generator *g) {
    const hp_system *system = g->code->system;
    hp_plan plan = {.variables = system->shape.variables};
    hp_id periods[HP_MAX_VARIABLES];
    int64_t in_sides = 0;
    hp_lower(system, system->sides, plan.variables, &g->graph, plan.roots);
    hp_lower(system, system->periods, plan.variables, &g->graph, periods);
    HP_TRY(require_room(g, plan.roots, plan.variables, &in_sides)); /* before the long work */
    hp_linearize(&g->graph, system->shape.is_map, &plan);
    HP_TRY(require_room(g, plan.roots, hp_plan_root_count(&plan), &g->operations));
    hp_emit(&g->graph, &plan, periods, &g->constants, &g->code->source);
    return HP_OK;
}

static hp_status generate_probes(generator *g, const char *name, int first, int count) {
    const hp_system *system = g->code->system;
    hp_probe_plan plan = {.name = name, .count = count};
    hp_lower(system, system->probes + first, count, &g->graph, plan.roots);
    hp_lower(system, system->probe_rates + first, count, &g->graph, plan.roots + count);
    hp_shape(&g->graph, system->shape.is_map, plan.roots, 2 * count);
    HP_TRY(require_room(g, plan.roots, 2 * count, &g->operations));
    hp_emit_probes(&g->graph, &plan, &g->constants, &g->code->source);
    return HP_OK;
}

static void define_sizes(generator *g) {
    const hp_system *system = g->code->system;
    const unsigned traits = system->graph.nodes[system->probes[HP_PROBE_SECTION]].traits;
    hp_text_printf(&g->code->source,
                   "\n#define HP_CONSTANTS %d\n#define HP_OBSERVED %d\n#define HP_IS_FORCED %d\n"
                   "#define HP_SECTION_USES_TIME %d\n",
                   g->constants.count, system->shape.observed, system->shape.is_forced,
                   (traits & HP_USES_TIME) != 0);
    if (g->code->source.failed)
        g->graph.status = HP_ERROR_MEMORY;
}

/* The probes come after the equations, whose source is then the same with them and without. */
static hp_status generate(generator *g) {
    hp_code *code = g->code;
    HP_TRY(hp_graph_check(&g->graph, g->error));
    HP_TRY(generate_equations(g));
    HP_TRY(generate_probes(g, "hp_section", HP_PROBE_SECTION, 1));
    HP_TRY(generate_probes(g, "hp_symbol", HP_PROBE_SYMBOL, 1));
    HP_TRY(generate_probes(g, "hp_observables", HP_PROBE_OBSERVED, code->system->shape.observed));
    define_sizes(g);
    HP_TRY(hp_graph_check(&g->graph, g->error));
    code->periods = g->constants.periods;
    return hp_program_create(&g->graph, g->constants.nodes, g->constants.count, &code->constants,
                             g->error);
}

hp_status hp_code_create(const hp_system *system, hp_code **code, hp_error *error) {
    *code = calloc(1, sizeof **code);
    if (!*code)
        return hp_fail_memory(error, "the kernel's source");
    (*code)->system = system;
    generator g = {.code = *code, .error = error};
    hp_graph_init(&g.graph);
    g.graph.may_round_slopes = !system->shape.is_map;
    const hp_status status = generate(&g);
    free(g.constants.nodes);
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

void hp_code_prepare(const hp_code *code, const double *parameters, double *constants,
                     double *start, double *scratch) {
    const hp_inputs inputs = {.parameters = parameters};
    hp_program_evaluate(&code->constants, &inputs, constants, scratch);
    hp_program_evaluate(&code->system->start_program, &inputs, start, scratch);
    for (int i = 0; i < code->periods; i++)
        if (!(constants[i] > 0 && isfinite(constants[i])))
            constants[i] = NAN;
}
