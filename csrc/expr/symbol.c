/* This file finds the variables that count, and so what a symbol which reads them may be.
 *
 * A map's variable, or a flow's that only resets change, is followed from its start through all the
 * values that it can get next. It counts if each is whole, or differs from the start by a whole
 * number, as when n = n + 1 sets out from the 0.1 of a start that was not given. */
#include "expr/symbol.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "expr/range.h"

/* After visiting this many nodes, the search takes all variables to be real. */
enum { MOST_WORK = 20000000 };

typedef struct {
    double start;
    hp_range gained; /* the values that it gets from others, so a relay's start is not among them */
    bool may_stay, is_needed;
} variable;

typedef struct {
    const hp_system *system;
    hp_ranges ranges;
    hp_range *held; /* each variable's start, and what it has gained */
    variable *variables;
    bool has_changed, lacks_memory;
} search;

static const hp_range any_real = {.kind = HP_ANY_REAL};

static hp_range only(double value) {
    return isfinite(value) ? (hp_range){HP_LISTED, 1, {value}} : any_real;
}

static hp_range range_of(search *s, hp_id root) {
    int32_t *uses = hp_graph_count_uses(&s->system->graph, &root, 1);
    s->lacks_memory |= !uses;
    const hp_range found = uses ? hp_range_of(&s->ranges, root, uses) : any_real;
    free(uses);
    return found;
}

/* Has the search follow the variables that this expression reads. */
static void note_reads(search *s, hp_id root) {
    const hp_graph *graph = &s->system->graph;
    int32_t *uses = hp_graph_count_uses(graph, &root, 1);
    s->lacks_memory |= !uses;
    for (hp_id id = 0; uses && id <= root; id++)
        if (uses[id] && graph->nodes[id].op == HP_OP_VARIABLE) {
            s->has_changed |= !s->variables[graph->nodes[id].index].is_needed;
            s->variables[graph->nodes[id].index].is_needed = true;
        }
    free(uses);
}

static bool is_a_count(double value, double start) {
    const double steps = round(value - start);
    return value == floor(value) ||
           fabs(value - start - steps) <= 1e-12 * (fabs(start) + fabs(steps));
}

/* Returns whether the range has grown. */
static bool widen(hp_range *range, const hp_range *more, double start) {
    const hp_range before = *range;
    range->kind = more->kind > range->kind ? more->kind : range->kind;
    for (int k = 0; k < more->count && more->kind == HP_LISTED; k++) {
        const double value = more->values[k];
        if (!is_a_count(value, start))
            range->kind = HP_ANY_REAL;
        if (range->kind != HP_LISTED || hp_range_lists(range, value))
            continue;
        if (range->count == HP_MOST_LISTED)
            range->kind = HP_ANY_WHOLE;
        else
            range->values[range->count++] = value;
    }
    range->count = range->kind == HP_LISTED ? range->count : 0;
    return range->kind != before.kind || range->count != before.count;
}

static hp_range without(hp_range range, double value) {
    for (int k = 0; k < range.count; k++)
        if (range.values[k] == value)
            range.values[k] = range.values[--range.count];
    return range;
}

/* Adds what this expression makes of the one value that variable i now holds, or of any. */
static void gain(search *s, int i, hp_id next) {
    variable *own = &s->variables[i];
    hp_range found = range_of(s, next);
    if (s->held[i].kind == HP_LISTED && hp_range_lists(&found, s->held[i].values[0])) {
        own->may_stay = true;
        found = without(found, s->held[i].values[0]);
    }
    s->has_changed |= widen(&own->gained, &found, own->start);
    if (own->gained.kind != HP_ANY_REAL)
        note_reads(s, next);
}

/* The assignment that changes variable i at once from what it now holds, as the second reset does
 * for the 2 of `when t > 1: n = n + 1; when n > 1: n = 0`. Otherwise -1. */
static int forced_assignment(search *s, int i) {
    const hp_system *system = s->system;
    for (int k = 0; k < system->assignment_count; k++) {
        const hp_assignment assignment = system->assignments[k];
        if (assignment.variable != i)
            continue;
        const hp_range condition = range_of(s, system->conditions[assignment.reset]);
        if (condition.kind == HP_LISTED)
            note_reads(s, system->conditions[assignment.reset]);
        const hp_op comparison = system->is_strict[assignment.reset] ? HP_OP_IF_LT : HP_OP_IF_LE;
        if (condition.count == 1 && hp_op_holds(comparison, 0, condition.values[0]) &&
            s->held[i].values[0] != s->variables[i].start)
            return k;
    }
    return -1;
}

static void gain_all(search *s, int i) {
    const hp_system *system = s->system;
    if (system->shape.is_map)
        gain(s, i, system->sides[i]);
    const int forced = forced_assignment(s, i);
    for (int k = 0; k < system->assignment_count; k++)
        if (system->assignments[k].variable == i && (forced < 0 || k == forced))
            gain(s, i, system->assigned_values[k]);
}

/* Its values are tried one by one, so that x*(1 - x) does not mix two of them. */
static void follow(search *s, int i) {
    hp_range held = s->held[i];
    if (held.kind != HP_LISTED)
        gain_all(s, i);
    for (int k = 0; k < held.count; k++) {
        s->held[i] = only(held.values[k]);
        gain_all(s, i);
    }
    s->has_changed |= widen(&held, &s->variables[i].gained, s->variables[i].start);
    s->held[i] = held;
}

/* What a hit may find in variable i. Rounding up drops a start's fraction, and keeps the signs. */
static hp_range at_hits(search *s, int i) {
    const variable *own = &s->variables[i];
    const hp_range held = s->held[i];
    const bool shows_start =
        own->may_stay && own->gained.kind == HP_LISTED && own->gained.count < 2;
    const hp_range found = shows_start ? held : own->gained;
    hp_range whole = {.kind = found.kind};
    for (int k = 0; k < found.count; k++) {
        s->held[i] = only(found.values[k]);
        if (forced_assignment(s, i) < 0)
            hp_range_include(&whole, found.count > 1 ? ceil(found.values[k]) : found.values[k]);
    }
    s->held[i] = held;
    return whole;
}

static void set_out(search *s, const double *start) {
    const hp_system *system = s->system;
    for (int i = 0; i < system->shape.variables; i++) {
        const bool flows = !system->shape.is_map && system->sides[i] != HP_ZERO;
        const bool is_open = flows || system->periods[i] != HP_ZERO;
        s->held[i] = is_open ? any_real : only(start[i]);
        s->variables[i] = (variable){start[i], is_open ? any_real : (hp_range){0},
                                     .may_stay = !system->shape.is_map};
    }
}

/* Follows the variables that the symbol needs, until none gains a value. */
static hp_range range_of_symbol(search *s, hp_range *seen) {
    const int n = s->system->shape.variables;
    const hp_id symbol = s->system->probes[HP_PROBE_SYMBOL];
    s->ranges.variables = s->held;
    note_reads(s, symbol);
    while (s->has_changed && s->ranges.work < MOST_WORK) {
        s->has_changed = false;
        for (int i = 0; i < n && s->ranges.work < MOST_WORK; i++)
            if (s->variables[i].is_needed && s->variables[i].gained.kind != HP_ANY_REAL)
                follow(s, i);
    }
    for (int i = 0; i < n; i++)
        seen[i] =
            s->variables[i].is_needed && s->ranges.work < MOST_WORK ? at_hits(s, i) : any_real;
    /* A parameter in the symbol itself is a threshold, as in n - k. */
    s->ranges.variables = seen;
    s->ranges.parameters = NULL;
    return range_of(s, symbol);
}

static bool is_cut_by_sign(hp_range r) {
    const bool is_told = r.kind == HP_LISTED &&
                         (r.count < 2 || (r.count == 2 && (r.values[0] > 0) != (r.values[1] > 0)));
    return hp_range_is_whole(&r) && !is_told;
}

hp_status hp_symbol_needs_alphabet(const hp_system *system, const double *inputs, bool *needs,
                                   hp_error *error) {
    const size_t n = (size_t)system->shape.variables;
    double start[n];
    memcpy(start, inputs + system->shape.parameters, n * sizeof *start);
    HP_TRY(hp_system_start(system, inputs, start, error));
    hp_range *room = calloc(2 * n + (size_t)system->graph.count, sizeof *room);
    search s = {system, {.system = system}, room, .variables = calloc(n, sizeof(variable))};
    s.lacks_memory = !room || !s.variables;
    if (!s.lacks_memory) {
        s.ranges.nodes = room + 2 * n;
        *needs = is_cut_by_sign(range_of(&s, system->probes[HP_PROBE_SYMBOL]));
        set_out(&s, start);
        s.ranges.parameters = inputs;
        *needs = *needs || is_cut_by_sign(range_of_symbol(&s, room + n));
    }
    free(room);
    free(s.variables);
    return s.lacks_memory ? hp_fail_memory(error, "reading the symbol") : HP_OK;
}
