/* A kernel regroups its arithmetic, so it may differ from its system wherever rounding matters.
 * That is found by trial: each operation's result is shaken by far more than its rounding. */
#include <math.h>

#include "expr/derive.h"
#include "fuzz.h"

enum { TRIALS = 100 };
static const double AGREEMENT = 1e-6, SHAKE = 1e-12, STEADY = 1e-9, WIDEST = 1e30;

typedef struct {
    const hp_graph *graph;
    hp_inputs inputs;
} side;

/* NaN if a value on the way is so large or so small that another grouping may leave the range. */
static double evaluate(side s, hp_id root, double shake, uint64_t *random) {
    hp_program program;
    hp_error error;
    REQUIRE(hp_program_create(s.graph, &root, 1, &program, &error) == HP_OK);
    double *values = calloc((size_t)program.step_count, sizeof *values);
    bool is_tame = true;
    for (hp_program part = {.steps = program.steps}; part.step_count < program.step_count;) {
        const int i = part.step_count++;
        hp_program_run(&part, &s.inputs, i, values);
        *random = *random * 6364136223846793005u + 1442695040888963407u;
        if (program.steps[i].op != HP_OP_NUMBER)
            values[i] *= 1 + shake * ((double)(*random >> 11) * 0x1p-52 - 1);
        is_tame &= values[i] == 0 || (fabs(values[i]) < WIDEST && fabs(values[i]) > 1 / WIDEST);
    }
    const double value = is_tame ? hp_program_output(&program, values, 0) : NAN;
    free(values);
    hp_program_free(&program);
    return value;
}

static bool is_steady(side s, hp_id root, double value) {
    uint64_t random = 0;
    for (int trial = 0; trial < TRIALS; trial++)
        if (!(fabs(evaluate(s, root, SHAKE, &random) - value) <= STEADY * fabs(value)))
            return false;
    return true;
}

static void compare(side typed, hp_id typed_root, side written, hp_id written_root) {
    uint64_t unused = 0;
    if (typed_root == HP_ZERO && written_root == HP_ZERO)
        return;
    const double a = evaluate(typed, typed_root, 0, &unused);
    const double b = evaluate(written, written_root, 0, &unused);
    if (fabs(a - b) > AGREEMENT * (1 + fabs(a)) && is_steady(typed, typed_root, a) &&
        is_steady(written, written_root, b)) {
        fprintf(stderr, "the system gives %.17g, and its source %.17g\n", a, b);
        abort();
    }
}

static hp_id entry(hp_system *system, int row, int column) {
    hp_id derivative;
    hp_derive(&system->graph, &system->sides[row], 1, column, &derivative);
    return derivative;
}

static hp_id trace_or_determinant(hp_system *system) {
    hp_graph *graph = &system->graph;
    if (system->shape.is_map && system->shape.variables == 2)
        return hp_sub(graph, hp_mul(graph, entry(system, 0, 0), entry(system, 1, 1)),
                      hp_mul(graph, entry(system, 0, 1), entry(system, 1, 0)));
    hp_id trace = HP_ZERO;
    for (int i = 0; i < system->shape.variables; i++)
        trace = hp_add(graph, trace, entry(system, i, i));
    return trace;
}

static void compare_probes(const hp_system *system, side typed, int first, int count, side written,
                           const hp_id *roots) {
    for (int i = 0; i < count; i++) {
        compare(typed, system->probes[first + i], written, roots[i]);
        compare(typed, system->probe_rates[first + i], written, roots[count + i]);
    }
}

void compare_with_kernel(hp_system *system, const hp_code *code, hp_inputs inputs) {
    kernel k;
    read_kernel(system, code, &k);
    double start[HP_MAX_VARIABLES] = {NAN};
    double *constants = calloc((size_t)hp_code_constant_count(code), sizeof *constants);
    double *scratch = calloc(hp_code_scratch_count(code), sizeof *scratch);
    hp_code_prepare(code, inputs.parameters, constants, start, scratch);
    side typed = {&system->graph, inputs}, written = {&k.graph, inputs};
    written.inputs.parameters = constants;
    /* The kernel holds a clock as its start, and keeps that. */
    uint64_t unused = 0;
    for (int i = 0; i < system->shape.variables; i++)
        start[i] = inputs.state[i] + evaluate(typed, system->rates[i], 0, &unused) * inputs.time;
    typed.inputs.state = start;
    for (int i = 0; i < system->shape.variables; i++) {
        if (system->roles[i] != HP_ROLE_CLOCK)
            compare(typed, system->sides[i], written, k.sides[i]);
        hp_id tangent;
        hp_derive(&system->graph, &system->sides[i], 1, HP_ALONG_TANGENT, &tangent);
        compare(typed, system->shape.lags ? tangent : entry(system, i, inputs.column), written,
                k.tangents[i]);
    }
    if (system->shape.variables <= HP_MOST_VARIABLES_WITH_TRACE)
        compare(typed, trace_or_determinant(system), written, k.trace);
    compare_probes(system, typed, HP_PROBE_SECTION, 1, written, k.section);
    compare_probes(system, typed, HP_PROBE_SYMBOL, 1, written, k.symbol);
    compare_probes(system, typed, HP_PROBE_OBSERVED, system->shape.observed, written, k.observed);
    free(constants);
    free(scratch);
    hp_graph_free(&k.graph);
}
