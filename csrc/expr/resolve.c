/* This file gives the value of each statement its place in the system. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "expr/evaluate.h"

/* What the text has said of a variable so far. */
typedef struct {
    bool has_start, has_period;
    int start_offset;
    int last_reset; /* the last to assign it, counted from 1 */
} statements;

typedef struct {
    const hp_scope *scope;
    hp_graph *graph;
    hp_evaluator evaluator;
    statements *of; /* each variable */
    bool uses_past; /* some equation or reset does */
} resolver;

static hp_label label_of(const resolver *r, const hp_statement *statement) {
    return hp_scope_label(r->scope, statement->name, statement->primes);
}

/* An equation of higher order becomes a chain of first-order ones: x'' = f gives x the right side
 * x', and x' the right side f. */
static void set_equation(resolver *r, const hp_statement *equation, hp_id value) {
    const int first = r->scope->bindings[equation->name].index, last = first + equation->primes - 1;
    hp_system *system = r->scope->system;
    for (int i = first; i < last; i++)
        system->sides[i] = hp_leaf(r->graph, HP_OP_VARIABLE, i + 1);
    system->sides[last] = value;
    system->shape.is_forced |= (r->graph->nodes[value].traits & HP_USES_TIME) != 0;
}

static bool varies(const resolver *r, hp_id value) {
    return r->graph->nodes[value].traits & (HP_USES_STATE | HP_USES_TIME);
}

static bool uses_past(const resolver *r, hp_id value) {
    return r->graph->nodes[value].traits & HP_USES_PAST;
}

/* The kernel has no starts among its constants. */
static hp_status check_no_start(const resolver *r, const hp_statement *statement, hp_id value) {
    if (!(r->graph->nodes[value].traits & HP_USES_TANGENT))
        return HP_OK;
    hp_mistake_hint(r->scope->mistake, "give it a parameter: write x(0) = a, and use a here");
    return hp_refuse(r->scope->mistake, statement->offset,
                     "this uses a start, as only another start may");
}

static hp_status check_setting(const resolver *r, const hp_statement *statement, hp_id value,
                               bool is_repeated) {
    hp_mistake *mistake = r->scope->mistake;
    const char *what = statement->kind == HP_STATEMENT_START ? "start" : "period";
    const hp_level level = hp_graph_level(r->graph, value);
    const char *problem = NULL;
    if (is_repeated)
        problem = "is defined twice";
    else if (varies(r, value))
        problem = "depends on a variable or on t";
    else if (statement->kind == HP_STATEMENT_PERIOD && level == HP_LEVEL_NUMBER &&
             r->graph->nodes[value].value <= 0)
        problem = "is not positive";
    if (!problem)
        return HP_OK;
    hp_mistake_hint(mistake, "give each %s once, in numbers and parameters", what);
    return hp_refuse(mistake, statement->offset, "the %s of %s %s", what,
                     label_of(r, statement).text, problem);
}

/* Finds the variable on the left of a start, a period or an assignment. */
static hp_status find_variable(const resolver *r, const hp_statement *statement, int *variable) {
    const hp_binding *binding = &r->scope->bindings[statement->name];
    if (binding->meaning != HP_MEANS_VARIABLE || statement->primes >= binding->definition->primes) {
        hp_scope_explain_no_variable(r->scope, statement);
        return HP_ERROR_EQUATION;
    }
    *variable = binding->index + statement->primes;
    return HP_OK;
}

static hp_status set_condition(resolver *r, const hp_statement *statement, hp_id value) {
    hp_system *system = r->scope->system;
    system->conditions[statement->reset] = value;
    system->is_strict[statement->reset] = statement->is_strict;
    system->must_cross[statement->reset] = statement->must_cross;
    system->shape.is_forced |= (r->graph->nodes[value].traits & HP_USES_TIME) != 0;
    if (hp_graph_level(r->graph, value) > HP_LEVEL_CONSTANT)
        return HP_OK;
    hp_mistake_hint(r->scope->mistake, "compare a variable or t, as in when v > 30");
    return hp_refuse(r->scope->mistake, statement->offset, "this condition can never change");
}

static hp_status add_assignment(resolver *r, const hp_statement *statement, hp_id value) {
    hp_system *system = r->scope->system;
    int variable = 0;
    HP_TRY(find_variable(r, statement, &variable));
    if (r->of[variable].last_reset == statement->reset + 1) {
        hp_mistake_hint(r->scope->mistake, "all the right sides of a when see the state before it");
        return hp_refuse(r->scope->mistake, statement->offset, "this when resets %s twice",
                         label_of(r, statement).text);
    }
    r->of[variable].last_reset = statement->reset + 1;
    system->is_reset[variable] = true;
    system->shape.is_forced |= (r->graph->nodes[value].traits & HP_USES_TIME) != 0;
    system->assignments[system->assignment_count] = (hp_assignment){statement->reset, variable};
    system->assigned_values[system->assignment_count++] = value;
    return HP_OK;
}

static hp_status set_start_or_period(resolver *r, const hp_statement *statement, hp_id value) {
    int variable = 0;
    HP_TRY(find_variable(r, statement, &variable));
    const bool is_start = statement->kind == HP_STATEMENT_START;
    bool *is_set = is_start ? &r->of[variable].has_start : &r->of[variable].has_period;
    HP_TRY(check_setting(r, statement, value, *is_set));
    *is_set = true;
    if (is_start)
        r->of[variable].start_offset = statement->offset;
    (is_start ? r->scope->system->starts : r->scope->system->periods)[variable] = value;
    return HP_OK;
}

static hp_status resolve_probe(resolver *r, const hp_statement *statement) {
    hp_system *system = r->scope->system;
    hp_mistake *mistake = r->scope->mistake;
    const int place = mistake->probe = statement->name;
    HP_TRY(hp_evaluate(&r->evaluator, statement, &system->probes[place]));
    HP_TRY(check_no_start(r, statement, system->probes[place]));
    if (uses_past(r, system->probes[place]) && !r->uses_past) {
        hp_mistake_hint(mistake, "shift the samples of hpdev.orbit instead");
        return hp_refuse(mistake, statement->offset,
                         "this has a delay, but only a system with a delay keeps its history");
    }
    system->shape.has_section |= place == HP_PROBE_SECTION;
    system->shape.has_strobe |= place == HP_PROBE_STROBE;
    system->shape.observed += place >= HP_PROBE_OBSERVED;
    if (place == HP_PROBE_STROBE && varies(r, system->probes[place])) {
        hp_mistake_hint(mistake, "give the period in numbers and parameters, such as 2*pi/omega");
        return hp_refuse(mistake, statement->offset, "the period depends on a variable or on t");
    }
    return HP_OK;
}

/* Sets the start that a definition such as x0 = 1 implies. A value that changes along the orbit, as
 * in r0 = sqrt(x^2 + y^2), cannot be a start, so that name stays an ordinary one. */
static hp_status set_implied_start(resolver *r, const hp_statement *definition, hp_id value) {
    const hp_statement start = {.kind = HP_STATEMENT_START,
                                .name = definition->subject.name,
                                .primes = definition->subject.primes,
                                .offset = definition->offset};
    if (varies(r, value))
        return HP_OK;
    return set_start_or_period(r, &start, value);
}

/* Checks a definition such as dxdt = ... that no right side uses, and which may be meant as an
 * observable. It is refused if x is a constant, or if the equation of x says something else, since
 * the user then probably wrote an equation that would be ignored. */
static hp_status check_implied_rate(resolver *r, const hp_statement *definition, hp_id value) {
    const hp_primed_name rate = definition->subject;
    const hp_binding *stem = &r->scope->bindings[rate.name];
    bool agrees = true;
    if (stem->meaning == HP_MEANS_PARAMETER || stem->meaning == HP_MEANS_EXPRESSION) {
        hp_id quantity;
        HP_TRY(hp_evaluate(&r->evaluator, stem->definition, &quantity));
        agrees = hp_graph_level(r->graph, quantity) > HP_LEVEL_CONSTANT;
    } else if (stem->meaning == HP_MEANS_VARIABLE && rate.primes <= stem->definition->primes) {
        agrees = value == r->scope->system->sides[stem->index + rate.primes - 1];
    }
    if (agrees)
        return HP_OK;
    hp_scope_explain_lost_equation(r->scope, definition);
    return HP_ERROR_EQUATION;
}

static hp_status set_definition(resolver *r, const hp_statement *definition, hp_id value) {
    const hp_binding *binding = &r->scope->bindings[definition->name];
    if (binding->meaning == HP_MEANS_PARAMETER)
        r->scope->system->defaults[binding->index] = r->graph->nodes[value].value;
    if (definition->implies == HP_IMPLIES_NOTHING)
        return HP_OK;
    if (definition->implies == HP_IMPLIES_RATE)
        return check_implied_rate(r, definition, value);
    if (binding->meaning == HP_MEANS_PARAMETER)
        value = hp_leaf(r->graph, HP_OP_PARAMETER, binding->index);
    return set_implied_start(r, definition, value);
}

static hp_status check_order_of_starts(const resolver *r) {
    const int culprit = hp_order_starts(r->scope->system);
    if (culprit < 0)
        return hp_graph_check(r->graph, &r->scope->mistake->error);
    r->scope->mistake->probe = -1;
    hp_mistake_hint(r->scope->mistake, "give one of them in numbers and parameters");
    return hp_refuse(r->scope->mistake, r->of[culprit].start_offset,
                     "starts use each other in a circle, or in a chain of more than %d",
                     HP_MAX_START_CHAIN);
}

static hp_status resolve_statement(resolver *r, const hp_statement *statement) {
    if (statement->kind == HP_STATEMENT_PROBE)
        return resolve_probe(r, statement);
    if (statement->kind == HP_STATEMENT_FUNCTION)
        return hp_try_function(&r->evaluator, statement);
    hp_id value;
    HP_TRY(hp_evaluate(&r->evaluator, statement, &value));
    if (statement->kind == HP_STATEMENT_DEFINITION)
        return set_definition(r, statement, value);
    if (statement->kind != HP_STATEMENT_START)
        HP_TRY(check_no_start(r, statement, value));
    r->uses_past |= uses_past(r, value);
    if (statement->kind == HP_STATEMENT_CONDITION)
        return set_condition(r, statement, value);
    if (statement->kind == HP_STATEMENT_ASSIGNMENT)
        return add_assignment(r, statement, value);
    if (statement->kind != HP_STATEMENT_EQUATION)
        return set_start_or_period(r, statement, value);
    set_equation(r, statement, value);
    return HP_OK;
}

static void forget_delays(hp_system *system) {
    system->shape.delays = system->shape.lags = system->shape.delayed = 0;
    memset(system->first_lags, 0, sizeof system->first_lags);
}

/* The variables that the text gives no start begin at 0.1, 0.11, 0.12 and so on, by position. */
static double default_start(int variable) {
    return (10 + variable) / 100.0;
}

/* Resolves the statements kind by kind. The equations go first, so that no start or default changes
 * the order of their nodes, and with it the kernel source. */
static hp_status resolve_all(resolver *r) {
    const hp_syntax *syntax = r->scope->syntax;
    hp_system *system = r->scope->system;
    for (int i = 0; i < system->shape.parameters; i++)
        system->defaults[i] = NAN;
    for (hp_statement_kind kind = HP_STATEMENT_EQUATION; kind <= HP_STATEMENT_PROBE; kind++)
        for (int i = 0; i < syntax->statement_count; i++)
            if (syntax->statements[i].kind == kind)
                HP_TRY(resolve_statement(r, &syntax->statements[i]));
    for (int i = 0; i < system->shape.variables; i++)
        if (!r->of[i].has_start)
            system->starts[i] = hp_number(r->graph, default_start(i));
    if (!r->uses_past) /* The lags of unused definitions do not make it a system with delays. */
        forget_delays(system);
    return check_order_of_starts(r);
}

hp_status hp_scope_resolve(const hp_scope *scope) {
    hp_system *system = scope->system;
    hp_graph *graph = &system->graph;
    hp_graph_init(graph);
    resolver r = {.scope = scope, .graph = graph, .evaluator = hp_evaluator_create(scope)};
    r.of = hp_graph_allocate(graph, (size_t)system->shape.variables, sizeof *r.of);
    system->defaults = hp_graph_allocate(graph, (size_t)system->shape.parameters, sizeof(double));
    system->shape.resets = scope->syntax->reset_count;
    const size_t assignments = system->shape.resets ? (size_t)scope->syntax->statement_count : 0;
    system->assignments = hp_graph_allocate(graph, assignments, sizeof(hp_assignment));
    system->assigned_values = hp_graph_allocate(graph, assignments, sizeof(hp_id));
    hp_status status = hp_graph_check(graph, &scope->mistake->error);
    if (status == HP_OK)
        status = resolve_all(&r);
    free(r.of);
    hp_evaluator_free(&r.evaluator);
    return status;
}
