/* Replaces each switch of a flow's right sides by its mode: see watch.h. */
#include <math.h>
#include <stdlib.h>

#include "expr/plan.h"
#include "expr/rewrite.h"
#include "expr/watch.h"

enum { NOT_WATCHED = -1, MOST_FACTORS = 16 };

typedef struct {
    hp_frozen *frozen;
    hp_graph *graph;
    bool only_looks_up; /* and adds no switch */
} freezer;

static bool varies(const hp_graph *graph, hp_id id) {
    return graph->nodes[id].traits & (HP_USES_STATE | HP_USES_TIME);
}

static bool is_constant(const hp_graph *graph, hp_id id) {
    return hp_graph_level(graph, id) <= HP_LEVEL_CONSTANT;
}

static hp_id choose(hp_graph *graph, hp_op op, hp_id a, hp_id b, hp_id then, hp_id otherwise) {
    return hp_apply(graph, op, (const hp_id[]){a, b, then, otherwise});
}

/* The mode of the switch with this function, which is added if it is new. A kink and a jump at one
 * place are one switch, or the orbit could not slide there. */
static hp_id mode_for(const freezer *f, hp_id function, hp_watch_kind kind) {
    hp_watch_list *list = &f->frozen->switches;
    for (int k = 0; k < list->count; k++) {
        hp_watched *known = &list->items[k];
        if (known->function != function || known->kind == HP_WATCH_RESET ||
            (known->kind == HP_WATCH_FLOOR) != (kind == HP_WATCH_FLOOR))
            continue;
        if (kind == HP_WATCH_JUMP && !f->only_looks_up)
            known->kind = kind;
        return hp_mode_of(f->frozen, k);
    }
    if (f->only_looks_up || (kind == HP_WATCH_KINK && list->count >= HP_MOST_KINKS))
        return NOT_WATCHED;
    if ((f->frozen->has_too_many |= list->count == list->capacity))
        return NOT_WATCHED;
    list->items[list->count] = (hp_watched){.function = function, .kind = kind};
    return hp_mode_of(f->frozen, list->count++);
}

/* An expression as a constant times a function. So x > 0, 0 < x and sign(k*x) share one switch. */
typedef struct {
    hp_id factor, function;
} scaled;

static scaled take_out_factor(hp_graph *graph, hp_id id) {
    for (hp_id factor = HP_ONE;;) {
        const hp_node node = graph->nodes[id];
        if (node.op == HP_OP_SUB && node.args[0] < node.args[1])
            return (scaled){hp_neg(graph, factor), hp_sub(graph, node.args[1], node.args[0])};
        const bool is_product = node.op == HP_OP_MUL && is_constant(graph, node.args[0]);
        if (!is_product && node.op != HP_OP_NEG)
            return (scaled){factor, id};
        factor = is_product ? hp_mul(graph, factor, node.args[0]) : hp_neg(graph, factor);
        id = node.args[is_product];
    }
}

/* The frozen sign of an expression. One that only depends on other modes needs no switch. */
static hp_id sign_of(const freezer *f, hp_id id, hp_watch_kind kind) {
    if (!varies(f->graph, id))
        return hp_unary(f->graph, HP_OP_SIGN, id);
    const scaled parts = take_out_factor(f->graph, id);
    const hp_id mode = mode_for(f, parts.function, kind);
    if (mode == NOT_WATCHED)
        return NOT_WATCHED;
    return hp_mul(f->graph, hp_unary(f->graph, HP_OP_SIGN, parts.factor), mode);
}

static hp_id floor_of(const freezer *f, hp_id id) {
    return varies(f->graph, id) ? mode_for(f, id, HP_WATCH_FLOOR) : NOT_WATCHED;
}

/* The u of abs(u) or sqrt(u^2), or else HP_ZERO. */
static hp_id inside_of_abs(const hp_graph *graph, const hp_node *node) {
    const hp_node inner = graph->nodes[node->args[0]];
    const bool is_square =
        (inner.op == HP_OP_MUL && inner.args[0] == inner.args[1]) ||
        (inner.op == HP_OP_WHOLE_POWER && graph->nodes[inner.args[1]].value == 2);
    if (node->op == HP_OP_SQRT && is_square)
        return inner.args[0];
    return node->op == HP_OP_ABS ? node->args[0] : HP_ZERO;
}

/* A product, as its factors. */
typedef struct {
    hp_id at[MOST_FACTORS];
    int count;
} factors;

/* Splits the factor at this place for as long as there is room. */
static void split_factor(hp_graph *graph, factors *list, int place) {
    while (list->count < MOST_FACTORS && varies(graph, list->at[place])) {
        const scaled parts = take_out_factor(graph, list->at[place]);
        const hp_node node = graph->nodes[parts.function];
        if (parts.factor == HP_ONE && node.op != HP_OP_MUL)
            return;
        list->at[list->count++] = parts.factor == HP_ONE ? node.args[1] : parts.factor;
        list->at[place] = parts.factor == HP_ONE ? node.args[0] : parts.function;
    }
}

static factors factors_of(hp_graph *graph, hp_id id) {
    factors list = {{id}, 1};
    for (int place = 0; place < list.count; place++)
        split_factor(graph, &list, place);
    return list;
}

static hp_id product_of(hp_graph *graph, const factors *list) {
    hp_id product = HP_ONE;
    for (int i = 0; i < list->count; i++)
        product = hp_mul(graph, product, list->at[i]);
    return product;
}

/* The place of a switch's function that a list of factors has beside that switch's mode, as a
 * frozen abs leaves them. Otherwise -1. */
static int place_of_abs(const freezer *f, const factors *list, hp_id mode) {
    const hp_node node = f->graph->nodes[mode];
    if (node.op != HP_OP_MODE)
        return -1;
    const hp_watched *watched = &f->frozen->switches.items[node.index - HP_MODE_OF_SWITCHES];
    for (int i = 0; i < list->count && watched->kind != HP_WATCH_FLOOR; i++)
        if (list->at[i] == watched->function)
            return i;
    return -1;
}

/* Cancels the u of each abs(u) in `own` against a u in `other`, which leaves the sign of u. That is
 * a jump, and so is any abs in a denominator. Returns whether anything has cancelled. */
static bool cancel_abs(const freezer *f, factors *own, factors *other, bool is_denominator) {
    bool has_cancelled = false;
    for (int i = 0; i < own->count; i++) {
        const int place = place_of_abs(f, own, own->at[i]);
        if (place < 0)
            continue;
        int match = 0;
        while (match < other->count && other->at[match] != own->at[place])
            match++;
        if (match < other->count || is_denominator)
            mode_for(f, own->at[place], HP_WATCH_JUMP);
        if (match == other->count)
            continue;
        /* A sign is its own inverse, and in the numerator it may be 0. */
        other->at[match] = is_denominator ? own->at[i] : HP_ONE;
        own->at[i] = is_denominator ? HP_ONE : own->at[i];
        own->at[place] = HP_ONE;
        has_cancelled = true;
    }
    return has_cancelled;
}

/* The d of a divisor where(d == 0, c, d), or else the divisor itself. Such a guard against a
 * division by 0 does not hide the jump of x/abs(x). */
static hp_id unguarded(const hp_graph *graph, hp_id divisor) {
    const hp_node *node = &graph->nodes[divisor];
    const bool is_guard =
        node->op == HP_OP_IF_EQ && node->args[1] == HP_ZERO && node->args[0] == node->args[3];
    return is_guard ? node->args[0] : divisor;
}

static hp_id freeze_quotient(const freezer *f, hp_id numerator, hp_id denominator) {
    hp_graph *graph = f->graph;
    if (!((graph->nodes[numerator].traits | graph->nodes[denominator].traits) & HP_USES_MODE))
        return HP_AS_IT_IS;
    const hp_id bare = unguarded(graph, denominator);
    factors above = factors_of(graph, numerator), below = factors_of(graph, bare);
    const bool has_cancelled = cancel_abs(f, &below, &above, true);
    if (!cancel_abs(f, &above, &below, false) && !has_cancelled)
        return HP_AS_IT_IS;
    const hp_id rest = product_of(graph, &above), divisor = product_of(graph, &below);
    const hp_id quotient = hp_div(graph, rest, divisor);
    if (bare == denominator)
        return quotient;
    const hp_id at_zero = hp_div(graph, numerator, graph->nodes[denominator].args[2]);
    return choose(graph, HP_OP_IF_EQ, divisor, HP_ZERO, at_zero, quotient);
}

/* A step may go a little past a switch, where a branch such as sqrt(x) has no value. The other
 * branch then stands in. */
static hp_id with_stand_in(hp_graph *graph, hp_id branch, hp_id other) {
    const bool may_fail = graph->nodes[branch].traits & HP_STEEP;
    return may_fail ? choose(graph, HP_OP_IF_EQ, branch, branch, branch, other) : branch;
}

/* `then` where a < b, or a <= b, and `otherwise` elsewhere. */
static hp_id freeze_choice(const freezer *f, hp_op op, const hp_id args[HP_MAX_ARITY],
                           hp_watch_kind kind) {
    hp_graph *graph = f->graph;
    const hp_id sign = sign_of(f, hp_sub(graph, args[1], args[0]), kind);
    if (sign == NOT_WATCHED)
        return HP_AS_IT_IS;
    const hp_id then = with_stand_in(graph, args[2], args[3]);
    return choose(graph, op, HP_ZERO, sign, then, with_stand_in(graph, args[3], args[2]));
}

/* The angle goes on past the cut on the negative x axis, until the sign of y changes. */
static hp_id freeze_atan2(const freezer *f, const hp_node *node) {
    hp_graph *graph = f->graph;
    const hp_id sign = sign_of(f, node->args[0], HP_WATCH_JUMP);
    if (sign == NOT_WATCHED)
        return HP_AS_IT_IS;
    const hp_id angle = hp_apply(graph, node->op, node->args);
    const hp_id turn = hp_mul(graph, hp_number(graph, 2 * M_PI), sign);
    const hp_id beyond = hp_add(graph, angle, turn), limit = hp_number(graph, -M_PI / 2);
    return choose(graph, HP_OP_IF_LT, hp_mul(graph, angle, sign), limit, beyond, angle);
}

static hp_id freeze_mod(const freezer *f, hp_id a, hp_id b) {
    const hp_id turns = floor_of(f, hp_div(f->graph, a, b));
    if (turns == NOT_WATCHED || f->graph->status != HP_OK)
        return HP_AS_IT_IS;
    const int k = f->graph->nodes[turns].index - HP_MODE_OF_SWITCHES;
    return f->frozen->switches.items[k].remainder = hp_sub(f->graph, a, hp_mul(f->graph, b, turns));
}

/* The state holds an angle in its range, except inside a step. There it is wrapped by a mode. */
static hp_id freeze_variable(const freezer *f, hp_id id, int variable) {
    const hp_system *system = f->frozen->system;
    if (!system->jumps_at_wrap[variable] || f->only_looks_up)
        return HP_AS_IT_IS;
    hp_id period;
    hp_lower(system, &system->periods[variable], 1, f->graph, &period);
    const hp_id turns = floor_of(f, hp_div(f->graph, id, period));
    f->frozen->wrap_modes[variable] = turns == NOT_WATCHED ? HP_ZERO : turns;
    return freeze_mod(f, id, period);
}

/* A fractional power of a frozen max(x, 0) or abs(x) would have no value just past the kink. */
static hp_id freeze_root(const freezer *f, const hp_node *node, hp_id original) {
    hp_graph *graph = f->graph;
    const hp_op base = graph->nodes[graph->nodes[original].args[0]].op;
    if (base != HP_OP_ABS && base != HP_OP_MAX)
        return HP_AS_IT_IS;
    return hp_binary(graph, node->op, hp_unary(graph, HP_OP_ABS, node->args[0]), node->args[1]);
}

static hp_id freeze_sign(const freezer *f, const hp_node *node) {
    hp_graph *graph = f->graph;
    const hp_id sign = sign_of(f, node->args[0], HP_WATCH_JUMP), half = hp_number(graph, 0.5);
    if (sign == NOT_WATCHED)
        return HP_AS_IT_IS;
    return node->op == HP_OP_SIGN ? sign : hp_add(graph, half, hp_mul(graph, half, sign));
}

static hp_id freeze_node(void *context, hp_id id, const hp_node *node) {
    const freezer *f = context;
    const hp_id a = node->args[0], b = node->args[1], inside = inside_of_abs(f->graph, node);
    if (inside != HP_ZERO) {
        const hp_id sign = sign_of(f, inside, HP_WATCH_KINK);
        return sign == NOT_WATCHED ? HP_AS_IT_IS : hp_mul(f->graph, sign, inside);
    }
    switch (node->op) {
    case HP_OP_VARIABLE:
        return freeze_variable(f, id, node->index);
    case HP_OP_SIGN:
    case HP_OP_HEAVISIDE:
        return freeze_sign(f, node);
    case HP_OP_IF_LT:
    case HP_OP_IF_LE:
        return freeze_choice(f, node->op, node->args, HP_WATCH_JUMP);
    case HP_OP_MIN:
        return freeze_choice(f, HP_OP_IF_LE, (const hp_id[]){a, b, a, b}, HP_WATCH_KINK);
    case HP_OP_MAX:
        return freeze_choice(f, HP_OP_IF_LE, (const hp_id[]){b, a, a, b}, HP_WATCH_KINK);
    case HP_OP_FLOOR:
        return floor_of(f, a);
    case HP_OP_MOD:
        return freeze_mod(f, a, b);
    case HP_OP_ATAN2:
        return freeze_atan2(f, node);
    case HP_OP_DIV:
        return freeze_quotient(f, a, b);
    case HP_OP_SQRT:
    case HP_OP_POW:
        return freeze_root(f, node, id);
    default:
        return HP_AS_IT_IS;
    }
}
_Static_assert((int)NOT_WATCHED == (int)HP_AS_IT_IS, "a floor that is not watched stays as it is");

static bool has_factor_abs(hp_graph *graph, hp_id product) {
    const factors list = factors_of(graph, product);
    for (int i = 0; i < list.count; i++)
        if (inside_of_abs(graph, &graph->nodes[list.at[i]]) != HP_ZERO)
            return true;
    return false;
}

bool hp_may_jump(hp_graph *graph, const hp_node *node) {
    if (node->op == HP_OP_DIV && varies(graph, node->args[1]))
        return has_factor_abs(graph, node->args[0]) ||
               has_factor_abs(graph, unguarded(graph, node->args[1]));
    return (hp_operators[node->op].traits & HP_JUMPS) || node->op == HP_OP_ATAN2;
}

/* Each reset has a switch of its own, after those that its condition reads. */
static void add_conditions(freezer *f) {
    const hp_system *system = f->frozen->system;
    hp_watch_list *list = &f->frozen->switches;
    hp_id conditions[HP_MAX_RESETS];
    hp_lower(system, system->conditions, system->shape.resets, f->graph, conditions);
    hp_rewrite(f->graph, conditions, system->shape.resets, freeze_node, f, conditions);
    f->frozen->has_too_many |= list->count + system->shape.resets > list->capacity;
    for (int k = 0; k < system->shape.resets && !f->frozen->has_too_many; k++)
        list->items[list->count++] =
            (hp_watched){.function = conditions[k], .kind = HP_WATCH_RESET, .reset = k};
}

hp_frozen hp_freeze(const hp_system *system, hp_graph *graph, hp_id *sides) {
    hp_frozen frozen = {.system = system, .graph = graph};
    frozen.switches.items = hp_graph_allocate(graph, HP_MOST_SWITCHES, sizeof(hp_watched));
    frozen.wrap_modes = hp_graph_allocate(graph, (size_t)system->shape.variables, sizeof(hp_id));
    frozen.assigned_values =
        hp_graph_allocate(graph, (size_t)system->assignment_count, sizeof(hp_id));
    if (graph->status != HP_OK)
        return frozen;
    frozen.switches.capacity = HP_MOST_SWITCHES;
    freezer f = {&frozen, graph, false};
    hp_rewrite(graph, sides, system->shape.variables, freeze_node, &f, sides);
    add_conditions(&f);
    hp_lower(system, system->assigned_values, system->assignment_count, graph,
             frozen.assigned_values);
    return frozen;
}

void hp_frozen_free(hp_frozen *frozen) {
    free(frozen->switches.items);
    free(frozen->assigned_values);
    free(frozen->wrap_modes);
    free(frozen->other_modes);
}

void hp_freeze_probes(hp_frozen *frozen, hp_id *probes, int count) {
    hp_rewrite(frozen->graph, probes, count, freeze_node, &(freezer){frozen, frozen->graph, true},
               probes);
}
