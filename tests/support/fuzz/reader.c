/* Generated source back to a graph, with no compiler. Only fixed words and numbers are accepted, so
 * none of a user's text can be in a source that passes. */
#include <math.h>
#include <string.h>

#include "fuzz.h"

enum { UNSET = -1 };

typedef struct {
    hp_id *nodes;
    int count;
} array;

typedef struct {
    double *values;
    int count;
} table_of_numbers;

typedef struct {
    const hp_system *system;
    const char *at;
    hp_graph *graph;
    int variables, constants;
    array locals, linear, results, spares;
    table_of_numbers *tables;
    int table_count, first_lag;
    int i; /* of the loop that is being read */
} reader;

static hp_id operand(reader *r);

static bool accept(reader *r, const char *text) {
    size_t length = 0;
    for (; text[length]; length++)
        if (r->at[length] != text[length])
            return false;
    r->at += length;
    return true;
}

static void expect(reader *r, const char *text) {
    REQUIRE(accept(r, text));
}

static int number(reader *r, const char *before, const char *after) {
    char *end;
    expect(r, before);
    const int value = (int)strtol(r->at, &end, 10);
    REQUIRE(end > r->at);
    r->at = end;
    expect(r, after);
    return value;
}

static double entry_of_table(reader *r, const char *after) {
    const int table = number(r, "hp_table", after);
    REQUIRE(table >= 0 && table < r->table_count && r->i < r->tables[table].count);
    return r->tables[table].values[r->i];
}

/* A number, a table's entry, or a line in i with its exceptions. */
static int sequence(reader *r, const char *before, const char *after) {
    int value = 0, step = 0;
    bool is_exception = false;
    expect(r, before);
    while (accept(r, "i == ")) {
        const int place = number(r, "", " ? "), exception = number(r, "", " : ");
        value = place == r->i ? exception : value;
        is_exception |= place == r->i;
    }
    if (*r->at == 'h')
        value = (int)entry_of_table(r, "[i]");
    else if (accept(r, "i + "))
        step = 1;
    if (r->at[-1] != ']') {
        int first = number(r, "", "");
        if (accept(r, " * i + "))
            step = first, first = number(r, "", "");
        value = is_exception ? value : first + step * r->i;
    }
    expect(r, after);
    return value;
}

static array cleared(hp_id *nodes, int count) {
    for (int i = 0; i < count; i++)
        nodes[i] = UNSET;
    return (array){nodes, count};
}

static hp_id get(array from, int index) {
    REQUIRE(index >= 0 && index < from.count && from.nodes[index] != UNSET);
    return from.nodes[index];
}

static void set(array to, int index, hp_id value) {
    REQUIRE(index >= 0 && index < to.count && to.nodes[index] == UNSET);
    to.nodes[index] = value;
}

static hp_id node(reader *r, hp_op op, hp_id a, hp_id b) {
    return hp_graph_intern(r->graph, (hp_node){.op = op, .args = {a, b}});
}

static hp_id input(reader *r, hp_op op, int count) {
    const int index = sequence(r, "", "]"), part = index - r->first_lag;
    REQUIRE(index >= 0 && index < count);
    if (op != HP_OP_PARAMETER || part < 0 || part >= HP_LAG_PARTS * r->system->shape.lags)
        return hp_leaf(r->graph, op, index);
    /* As in the interpreter, the state and the vector have always been as they are now. */
    const int variable = r->system->lags[part / HP_LAG_PARTS].variable;
    if (part % HP_LAG_PARTS == HP_LAG_VALUE)
        return hp_leaf(r->graph, HP_OP_VARIABLE, variable);
    return part % HP_LAG_PARTS == HP_LAG_TANGENT ? hp_leaf(r->graph, HP_OP_TANGENT, variable)
                                                 : HP_ZERO;
}

static hp_id literal(reader *r, double sign) {
    char *end;
    const double value = strtod(r->at, &end);
    REQUIRE(end > r->at && isfinite(value));
    r->at = end;
    expect(r, sign < 0 ? "))" : ")");
    return hp_number(r->graph, sign * value);
}

static hp_id choice(reader *r) {
    hp_node chosen = {.op = accept(r, "lt(") ? HP_OP_IF_LT : HP_OP_IF_EQ};
    if (chosen.op == HP_OP_IF_EQ && !accept(r, "eq(")) {
        expect(r, "le(");
        chosen.op = HP_OP_IF_LE;
    }
    static const char *const after[] = {", ", "), ", ", ", ")"};
    for (int k = 0; k < HP_MAX_ARITY; k++) {
        chosen.args[k] = operand(r);
        expect(r, after[k]);
    }
    return hp_graph_intern(r->graph, chosen);
}

static hp_id call(reader *r) {
    const char *name = r->at;
    hp_op op = HP_OP_FIRST_FUNCTION;
    for (; !accept(r, hp_operators[op].name) || !accept(r, "("); r->at = name)
        REQUIRE(++op < HP_OP_COUNT);
    const hp_id a = operand(r);
    expect(r, hp_operators[op].arity == 2 ? ", " : "");
    const hp_id b = hp_operators[op].arity == 2 ? operand(r) : HP_ZERO;
    expect(r, ")");
    return node(r, op, a, b);
}

/* The cosine goes to the local that the call names. */
static hp_id sine_of_pair(reader *r) {
    const hp_id angle = operand(r);
    set(r->locals, number(r, ", &v", ")"), node(r, HP_OP_COS, angle, HP_ZERO));
    return node(r, HP_OP_SIN, angle, HP_ZERO);
}

static hp_id phase(reader *r) {
    const hp_id rate = operand(r);
    expect(r, ", t)");
    return node(r, HP_OP_MUL, rate, hp_leaf(r->graph, HP_OP_TIME, 0));
}

static hp_id operand(reader *r) {
    if (accept(r, "HP_LITERAL("))
        return literal(r, 1);
    if (accept(r, "(-HP_LITERAL("))
        return literal(r, -1);
    if (accept(r, "c["))
        return input(r, HP_OP_PARAMETER, r->constants);
    if (accept(r, "x["))
        return input(r, HP_OP_VARIABLE, r->variables);
    if (accept(r, "v["))
        return input(r, HP_OP_TANGENT, r->variables);
    if (accept(r, "hp_value(t)"))
        return hp_leaf(r->graph, HP_OP_TIME, 0);
    if (accept(r, "hp_splat("))
        return hp_number(r->graph, entry_of_table(r, "[i])"));
    if (accept(r, "s["))
        return get(r->linear, sequence(r, "", "]"));
    if (accept(r, "u["))
        return get(r->spares, sequence(r, "", "]"));
    if (accept(r, "f[") || accept(r, "w["))
        return get(r->results, sequence(r, "", "]"));
    return get(r->locals, number(r, "v", ""));
}

static hp_id arithmetic(reader *r) {
    static const char *const signs[] = {" + ", " - ", " * ", " / "};
    static const hp_op ops[] = {HP_OP_ADD, HP_OP_SUB, HP_OP_MUL, HP_OP_DIV};
    if (accept(r, "-"))
        return node(r, HP_OP_NEG, operand(r), HP_ZERO);
    const hp_id a = operand(r);
    int k = 0;
    if (*r->at == ';')
        return a;
    while (!accept(r, signs[k]))
        REQUIRE(++k < 4);
    return node(r, ops[k], a, operand(r));
}

static hp_id expression(reader *r) {
    if (strncmp(r->at, "hp_value(", 9) == 0 || strncmp(r->at, "hp_splat(", 9) == 0)
        return arithmetic(r);
    if (accept(r, "hp_phase("))
        return phase(r);
    if (accept(r, "hp_select(hp_"))
        return choice(r);
    if (accept(r, "hp_sincos("))
        return sine_of_pair(r);
    return accept(r, "hp_") ? call(r) : arithmetic(r);
}

static void statement(reader *r, const char *results) {
    expect(r, "    ");
    if (accept(r, "lane v")) {
        number(r, "", "");
    } else if (accept(r, "const lane v")) {
        const int local = number(r, "", " = ");
        set(r->locals, local, expression(r));
    } else {
        const bool is_result = accept(r, results), is_spare = !is_result && accept(r, "u");
        const int index = sequence(r, is_result || is_spare ? "[" : "s[", "] = ");
        set(is_result ? r->results : is_spare ? r->spares : r->linear, index, operand(r));
    }
    expect(r, ";\n");
}

/* Each round reads the loop's lines again. Every place is still written once, before it is read. */
static void loop(reader *r, const char *results) {
    enum { MOST_LOCALS = 256 };
    const int rounds = number(r, "    for (int i = 0; i < ", "; i++) {\n");
    const char *first = r->at;
    for (r->i = 0; r->i < rounds; r->i++) {
        for (r->at = first; !accept(r, "    }\n");)
            statement(r, results);
        cleared(r->locals.nodes, r->locals.count < MOST_LOCALS ? r->locals.count : MOST_LOCALS);
    }
}

static void body(reader *r, const char *name, hp_id *results, int count) {
    r->results = cleared(results, count);
    const int spares = accept(r, "    lane u[") ? number(r, "", "];\n") : 0;
    r->spares = cleared(calloc((size_t)spares + 1, sizeof(hp_id)), spares);
    while (!accept(r, "}\n\n"))
        (accept(r, "    HP_NO_UNROLL\n") ? loop : statement)(r, name);
    free(r->spares.nodes);
    for (int i = 0; i < count; i++)
        get(r->results, i);
    cleared(r->locals.nodes, r->locals.count);
}

static void tables(reader *r) {
    while (accept(r, "\nHP_CONSTANT ")) {
        REQUIRE(accept(r, "real") || accept(r, "short") || accept(r, "int"));
        REQUIRE(number(r, " hp_table", "[] = {") == r->table_count);
        r->tables = realloc(r->tables, ++r->table_count * sizeof *r->tables);
        table_of_numbers *table = &r->tables[r->table_count - 1];
        *table = (table_of_numbers){calloc(strcspn(r->at, "}") + 1, sizeof(double)), 0};
        for (; !accept(r, "};\n"); expect(r, ","), accept(r, "\n")) {
            const double sign = accept(r, "(-") ? -1 : 1;
            const bool is_real = accept(r, "HP_REAL(");
            const hp_id value = is_real ? literal(r, sign) : hp_number(r->graph, number(r, "", ""));
            table->values[table->count++] = r->graph->nodes[value].value;
        }
        number(r, "#ifdef HP_MAY_BE_OFFLOADED\n#pragma omp declare target(hp_table", ")\n#endif\n");
    }
}

static void sizes(reader *r) {
    REQUIRE(number(r, "#define HP_VARIABLES ", "\n") == r->variables);
    const int linear = number(r, "#define HP_LINEAR ", "\n");
    r->linear = cleared(calloc((size_t)linear, sizeof(hp_id)), linear);
    number(r, "#define HP_OPERATIONS ", "\n");
    number(r, "#define HP_TRACE_IS_CONSTANT ", "\n\n");
}

/* A function that gives a number under `limit` for some variables. */
static void table(reader *r, const char *name, int limit) {
    expect(r, "HP_FUNCTION int ");
    expect(r, name);
    expect(r, "(int i) {\n    (void)i;\n");
    while (accept(r, "    if (i == ")) {
        number(r, "", ")");
        REQUIRE(number(r, " return ", ";\n") < limit);
    }
    r->i = 0;
    REQUIRE(sequence(r, "    return ", ";\n}\n\n") < limit);
}

static void equations(reader *r, kernel *result) {
    expect(r, "HP_EQUATIONS void hp_rhs(const lane *c, hp_sum t, const lane *x, lane *f, lane *s) "
              "{\n    (void)c, (void)t, (void)x;\n");
    body(r, "f", result->sides, r->variables);
    expect(r, "HP_EQUATIONS void hp_tangent(const lane *c, const lane *s, const lane *v, lane *w) "
              "{\n    (void)c, (void)s, (void)v;\n");
    body(r, "w", result->tangents, r->variables);
    expect(r, "HP_EQUATIONS lane hp_trace(const lane *c, const lane *s) {\n"
              "    (void)c, (void)s;\n    return ");
    result->trace = operand(r);
    expect(r, ";\n}\n\n");
}

static void probes(reader *r, const char *name, hp_id *results, int count) {
    expect(r, "HP_EQUATIONS void ");
    expect(r, name);
    expect(r, "(const lane *c, hp_sum t, const lane *x, lane *f) {\n"
              "    (void)c, (void)t, (void)x, (void)f;\n");
    body(r, "f", results, count);
}

/* The source that is read back locates no events. */
static void no_events(reader *r) {
    expect(r, "#define HP_SWITCHES 0\n#define HP_RESETS 0\n#define HP_MAY_SLIDE 0\n#define "
              "HP_MAY_COLLAPSE 0\n");
    number(r, "#define HP_FIRST_MODE ", "\n");
    expect(r, "#define HP_FEATURES 0\n#define HP_OBSERVED_FEATURES 0\n\n");
}

static void lags(reader *r) {
    const hp_system_shape shape = r->system->shape;
    REQUIRE(number(r, "#define HP_LAGS ", "\n") == shape.lags);
    if (shape.lags > 0) {
        REQUIRE(number(r, "#define HP_DELAYS ", "\n") == shape.delays);
        REQUIRE(number(r, "#define HP_DELAYED ", "\n") == shape.delayed);
        number(r, "#define HP_FIRST_LAG ", "\n\n");
        table(r, "hp_delayed_variable", shape.variables);
        table(r, "hp_lag_row", shape.delayed);
        table(r, "hp_lag_delay", shape.delays);
    }
    accept(r, "\n");
}

void read_kernel(const hp_system *system, const hp_code *code, kernel *result) {
    reader r = {.system = system,
                .at = hp_code_source(code),
                .graph = &result->graph,
                .variables = system->shape.variables,
                .constants = hp_code_constant_count(code)};
    const int most_lines = (int)(strlen(r.at) / 16);
    r.locals = cleared(calloc((size_t)most_lines, sizeof(hp_id)), most_lines);
    hp_graph_init(r.graph);
    const char *first_lag = strstr(r.at, "HP_FIRST_LAG ");
    r.first_lag = first_lag ? (int)strtol(strchr(first_lag, ' '), NULL, 10) : 0;
    tables(&r);
    sizes(&r);
    equations(&r, result);
    r.linear.count = 0; /* a probe has no s */
    hp_id magnitudes[HP_MAX_VARIABLES + HP_MAX_OBSERVED];
    probes(&r, "hp_magnitudes", magnitudes, r.variables);
    probes(&r, "hp_section", result->section, 2);
    number(&r, "#define HP_SECTION_USES_TIME ", "\n\n");
    probes(&r, "hp_symbol", result->symbol, 2);
    probes(&r, "hp_observables", result->observed, 2 * system->shape.observed);
    number(&r, "#define HP_OBSERVED_USE_TIME ", "\n\n");
    probes(&r, "hp_observed_magnitudes", magnitudes, system->shape.observed);
    no_events(&r);
    table(&r, "hp_role", HP_ROLES);
    table(&r, "hp_period_slot", r.constants);
    table(&r, "hp_rate_slot", r.constants);
    table(&r, "hp_probes_count_turns", 2);
    table(&r, "hp_wrap_switch", 0);
    lags(&r);
    REQUIRE(number(&r, "#define HP_CONSTANTS ", "\n") == r.constants);
    REQUIRE(number(&r, "#define HP_OBSERVED ", "\n") == system->shape.observed);
    number(&r, "#define HP_IS_DRIVEN ", "\n");
    number(&r, "#define HP_FOLDS ", "\n");
    REQUIRE(*r.at == '\0');
    for (int k = 0; k < r.table_count; k++)
        free(r.tables[k].values);
    free(r.tables);
    free(r.locals.nodes);
    free(r.linear.nodes);
}
