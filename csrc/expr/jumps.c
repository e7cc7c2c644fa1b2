/* Which of sign, floor, where and their kin make a flow's right side jump.
 *
 * x*heaviside(x) does not, nor does a `where` whose branches meet, and algebra finds few such
 * cases. So each switch is probed: bisect between two states on either side of it, and compare the
 * right sides just before and just after. A switch counts as a jump unless the probes clear it.
 * abs, atan2 and the wrap of an angle are mostly harmless, and count only if a probe sees a jump.
 */
#include <math.h>
#include <stdlib.h>

#include "expr/model.h"

enum { PROBES = 48, BISECTIONS = 60, WORK_LIMIT = 50000000 /* steps of the interpreter */ };
static const double SMALLEST_JUMP = 1e-6; /* of the right side's size along the probe */

typedef struct {
    const hp_system *system;
    hp_program arguments; /* of the switch in hand */
    hp_op op;
    double *parameters, *values;
    double ends[2][HP_MAX_VARIABLES], state[HP_MAX_VARIABLES], time;
    uint64_t random;
    int64_t work;
} prober;

typedef enum { UNSEEN, CONTINUOUS, JUMPS } verdict;

/* In [-1, 1), and the same on every run. */
static double draw(prober *p) {
    p->random = p->random * 6364136223846793005u + 1442695040888963407u;
    return (double)(p->random >> 11) * 0x1p-52 - 1;
}

/* Runs a program at a fraction of the way from one end of the probe to the other. */
static void run_at(prober *p, const hp_program *program, double fraction, double *outputs) {
    const int n = p->system->shape.variables;
    for (int i = 0; i < n; i++)
        p->state[i] = p->ends[0][i] + fraction * (p->ends[1][i] - p->ends[0][i]);
    hp_program_evaluate(program, &(hp_inputs){p->parameters, p->state, p->time, 0}, outputs,
                        p->values);
    p->work += program->step_count + n / 8;
}

/* A number that changes exactly where the switch flips. */
static double branch_at(prober *p, double fraction) {
    double arguments[2];
    run_at(p, &p->arguments, fraction, arguments);
    const double a = arguments[0], b = arguments[1];
    if (p->op == HP_OP_MOD)
        return round((a - hp_operators[p->op].binary(a, b)) / b);
    if (p->op == HP_OP_ATAN2)
        return a < 0;
    return p->op == HP_OP_FLOOR ? floor(a) : p->op == HP_OP_IF_LE ? a <= b : a < b;
}

static verdict compare_sides(prober *p, double before, double after) {
    const hp_program *program = &p->system->side_program;
    const double fractions[] = {before, after, 0, 1};
    double sides[4][HP_MAX_VARIABLES];
    for (int k = 0; k < 4; k++)
        run_at(p, program, fractions[k], sides[k]);
    verdict found = CONTINUOUS;
    for (int i = 0; i < program->output_count; i++) {
        const double gap = fabs(sides[0][i] - sides[1][i]);
        const double size = fmax(fabs(sides[0][i]), fmax(fabs(sides[2][i]), fabs(sides[3][i])));
        if (!isfinite(gap))
            found = UNSEEN;
        else if (gap > SMALLEST_JUMP * size)
            return JUMPS;
    }
    return found;
}

/* Probes come in several sizes, and every other one keeps to positive states, where roots and
 * logarithms have values. */
static verdict probe(prober *p, int number) {
    const double size = pow(4, number / 2 % 6 - 1);
    for (int i = 0; i < 2 * p->system->shape.variables; i++)
        p->ends[i % 2][i / 2] = size * (number % 2 ? fabs(draw(p)) : draw(p));
    p->time = size * fabs(draw(p));
    const double first = branch_at(p, 0);
    if (first == branch_at(p, 1))
        return UNSEEN;
    double before = 0, after = 1;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (before + after) / 2;
        *(branch_at(p, middle) == first ? &before : &after) = middle;
    }
    return compare_sides(p, before, after);
}

static hp_status probe_switch(prober *p, const hp_node *node, verdict *worst, hp_error *error) {
    p->op = node->op;
    HP_TRY(hp_program_create(&p->system->graph, node->args, 2, &p->arguments, error));
    for (int number = 0; number < PROBES && *worst != JUMPS && p->work < WORK_LIMIT; number++) {
        const verdict found = probe(p, number);
        *worst = found > *worst ? found : *worst;
    }
    p->work += hp_graph_extent(node->args, 2);
    hp_program_free(&p->arguments);
    return HP_OK;
}

static hp_status judge(prober *p, const hp_node *node, bool *jumps, hp_error *error) {
    verdict worst = UNSEEN;
    if (p->work < WORK_LIMIT)
        HP_TRY(probe_switch(p, node, &worst, error));
    *jumps = hp_operators[node->op].traits & HP_JUMPS ? worst != CONTINUOUS : worst == JUMPS;
    return HP_OK;
}

static bool is_switch(hp_op op) {
    return hp_operators[op].traits & HP_JUMPS;
}

/* x/abs(x) jumps, and so does atan2 across its cut. */
static bool is_suspect(hp_op op) {
    return op == HP_OP_ABS || op == HP_OP_ATAN2;
}

static hp_status judge_all(prober *p, const int32_t *uses, bool (*chosen)(hp_op), hp_text *names,
                           hp_error *error) {
    const hp_system *system = p->system;
    const hp_node *nodes = system->graph.nodes;
    const hp_id extent = hp_graph_extent(system->sides, system->shape.variables);
    bool jumps[HP_OP_COUNT] = {false};
    for (hp_id id = 0; id < extent; id++) {
        const hp_node *node = &nodes[id];
        const hp_op op = node->op == HP_OP_IF_LE ? HP_OP_IF_LT : node->op; /* both are `where` */
        const unsigned moved_by = nodes[node->args[0]].traits | nodes[node->args[1]].traits;
        if (uses[id] && chosen(op) && (moved_by & HP_USES_STATE) && !jumps[op])
            HP_TRY(judge(p, node, &jumps[op], error));
    }
    for (hp_op op = 0; op < HP_OP_COUNT; op++)
        if (jumps[op])
            hp_text_printf(names, "%s ", hp_operators[op].name);
    return HP_OK;
}

/* Compares the right sides where an angle is 0 and where it is its period. */
static bool wrap_jumps(prober *p, int angle, double period) {
    const double margin = 0.2763; /* of the period, at a phase where no harmonic vanishes */
    for (int i = 0; i < p->system->shape.variables; i++)
        p->ends[0][i] = p->ends[1][i] = fabs(draw(p));
    p->ends[0][angle] = -margin * period;
    p->ends[1][angle] = (2 - margin) * period;
    p->time = fabs(draw(p));
    return compare_sides(p, margin / 2, (1 + margin) / 2) == JUMPS;
}

static hp_status judge_wraps(prober *p, hp_text *names, hp_error *error) {
    const hp_system *system = p->system;
    hp_program periods;
    HP_TRY(hp_program_create(&system->graph, system->periods, system->shape.variables, &periods,
                             error));
    double *values = malloc((size_t)periods.step_count * sizeof *values);
    bool jumps = false;
    if (values)
        hp_program_run(&periods, &(hp_inputs){.parameters = p->parameters}, 0, values);
    p->work = 0; /* the switches may have used it all */
    for (int i = 0; values && !jumps && i < system->shape.variables && p->work < WORK_LIMIT; i++)
        jumps = system->periods[i] != HP_ZERO &&
                wrap_jumps(p, i, hp_program_output(&periods, values, i));
    if (jumps)
        hp_text_printf(names, "period ");
    names->failed |= !values;
    free(values);
    hp_program_free(&periods);
    return HP_OK;
}

static hp_status find_jumps(prober *p, const double *parameters, const int32_t *uses,
                            hp_text *names, hp_error *error) {
    const int count = p->system->shape.parameters;
    /* A chart moves the parameters, so branches that meet only at these very values do not count.
     */
    for (int i = 0; i < count; i++)
        p->parameters[i] = (parameters[i] == 0 ? 0.1 : parameters[i]) * (1 + 0.1 * draw(p));
    HP_TRY(judge_all(p, uses, is_switch, names, error));
    /* The later probes would blame their own functions for a jump that is already known. */
    if (names->length == 0)
        HP_TRY(judge_all(p, uses, is_suspect, names, error));
    /* These keep their values: sin(n*x) has its period only for a whole n. */
    for (int i = 0; i < count; i++)
        p->parameters[i] = parameters[i];
    if (names->length == 0)
        HP_TRY(judge_wraps(p, names, error));
    return names->failed ? hp_fail_memory(error, "the equations") : HP_OK;
}

hp_status hp_system_find_jumps(const hp_system *system, const double *parameters, hp_text *names,
                               hp_error *error) {
    if (system->shape.is_map)
        return HP_OK;
    prober p = {.system = system};
    int32_t *uses = hp_graph_count_uses(&system->graph, system->sides, system->shape.variables);
    p.parameters = calloc((size_t)system->shape.parameters + 1, sizeof *p.parameters);
    p.values = calloc((size_t)system->side_program.step_count, sizeof *p.values);
    const hp_status status = uses && p.parameters && p.values
                                 ? find_jumps(&p, parameters, uses, names, error)
                                 : hp_fail_memory(error, "the equations");
    free(uses);
    free(p.parameters);
    free(p.values);
    return status;
}
