/* Each question here is the same one: what becomes of the equations when one variable, or time, is
 * shifted? A sum passes the shift on, a sine or a `mod` absorbs it and notes a frequency, and any
 * other operation is changed by it. */
#include "expr/roles.h"

#include <math.h>
#include <stdlib.h>

#include "base/integer.h"
#include "expr/delays.h"

/* Frequencies have a common period if each is at most this multiple of one frequency. */
enum { HIGHEST_HARMONIC = 64 };
enum { TIME = -1 }; /* in place of a leaf, or of a variable's number */

/* A constant, as a number times a node, so that 2*k and 3*k are seen to be commensurate. */
typedef struct {
    double factor;
    hp_id base;
} multiple;

typedef struct {
    hp_system *system;
    hp_graph *graph;
    multiple *shifts; /* how far each node moves, per unit of the shift */
    multiple frequencies[HP_MAX_FREQUENCIES];
    int frequency_count;
    bool has_moved_floor; /* the argument of a floor or a mod */
    /* A shift visits only the nodes that it reaches, or a network would take a pass for each
     * variable. The users of node i are those from first_user[i] to first_user[i + 1]. */
    hp_id extent, *users, *visited;
    int32_t *first_user, visits;
    uint64_t *waiting; /* a bit for each node */
} search;

static const multiple unmoved = {0, HP_ONE};

static bool is_constant(const search *s, hp_id id) {
    return hp_graph_level(s->graph, id) <= HP_LEVEL_CONSTANT;
}

static hp_id node_of(const search *s, multiple a) {
    return hp_mul(s->graph, hp_number(s->graph, a.factor), a.base);
}

/* `op` is a product or a quotient. */
static multiple scaled(const search *s, multiple a, hp_op op, hp_id constant) {
    const hp_node node = s->graph->nodes[constant];
    const double factor = hp_op_evaluate(op, (const double[HP_MAX_ARITY]){a.factor, node.value});
    if (node.op == HP_OP_NUMBER && isfinite(factor))
        return (multiple){factor, a.base};
    return (multiple){a.factor, hp_binary(s->graph, op, a.base, constant)};
}

static multiple sum(const search *s, multiple a, multiple b, double sign) {
    b.factor *= sign;
    if (a.factor == 0 || b.factor == 0)
        return a.factor == 0 ? b : a;
    if (a.base == b.base && isfinite(a.factor + b.factor))
        return (multiple){a.factor + b.factor, a.base};
    return (multiple){1, hp_add(s->graph, node_of(s, a), node_of(s, b))};
}

/* Returns false if the list is full. */
static bool note_frequency(search *s, multiple frequency) {
    frequency.factor = fabs(frequency.factor);
    for (int k = 0; k < s->frequency_count; k++)
        if (s->frequencies[k].factor == frequency.factor &&
            s->frequencies[k].base == frequency.base)
            return true;
    if (s->frequency_count == HP_MAX_FREQUENCIES)
        return false;
    s->frequencies[s->frequency_count++] = frequency;
    return true;
}

/* Finds how far a node moves. Returns false if the shift changes it in any other way. */
static bool shift_node(search *s, hp_id id) {
    const hp_node node = s->graph->nodes[id];
    const hp_id *args = node.args;
    const multiple a = s->shifts[args[0]], b = s->shifts[args[1]];
    const bool branches_move = s->shifts[args[2]].factor != 0 || s->shifts[args[3]].factor != 0;
    if (a.factor == 0 && b.factor == 0)
        return !branches_move;
    const hp_id turn = hp_number(s->graph, 2 * M_PI);
    s->has_moved_floor |= node.op == HP_OP_FLOOR || node.op == HP_OP_MOD;
    if (node.op == HP_OP_NEG)
        s->shifts[id] = sum(s, unmoved, a, -1);
    else if (node.op == HP_OP_ADD || node.op == HP_OP_SUB)
        s->shifts[id] = sum(s, a, b, node.op == HP_OP_ADD ? 1 : -1);
    else if (node.op == HP_OP_MUL && is_constant(s, args[0]))
        s->shifts[id] = scaled(s, b, HP_OP_MUL, args[0]);
    else if (node.op == HP_OP_DIV && is_constant(s, args[1]))
        s->shifts[id] = scaled(s, a, HP_OP_DIV, args[1]);
    else if (node.op == HP_OP_FLOOR) /* which is a, less mod(a, 1) */
        return note_frequency(s, scaled(s, s->shifts[id] = a, HP_OP_MUL, turn));
    else if (node.op == HP_OP_MOD && is_constant(s, args[1]))
        return note_frequency(s, scaled(s, scaled(s, a, HP_OP_DIV, args[1]), HP_OP_MUL, turn));
    else
        return (hp_operators[node.op].traits & HP_PERIODIC) && note_frequency(s, a);
    return true;
}

/* Counts the users of each node, and then lists them from the end of its range down. */
static bool list_users(search *s) {
    const hp_node *nodes = s->graph->nodes;
    s->first_user = hp_graph_allocate(s->graph, (size_t)s->extent + 1, sizeof *s->first_user);
    s->users = hp_graph_allocate(s->graph, HP_MAX_ARITY * (size_t)s->extent, sizeof *s->users);
    if (!s->first_user || !s->users)
        return false;
    for (hp_id id = 0; id < s->extent; id++)
        for (int k = 0; k < hp_operators[nodes[id].op].arity; k++)
            s->first_user[nodes[id].args[k]]++;
    for (hp_id id = 0; id < s->extent; id++)
        s->first_user[id + 1] += s->first_user[id];
    for (hp_id id = 0; id < s->extent; id++)
        for (int k = 0; k < hp_operators[nodes[id].op].arity; k++)
            s->users[--s->first_user[nodes[id].args[k]]] = id;
    return true;
}

/* The nodes that some roots need. */
typedef struct {
    int32_t *uses;
    hp_id extent;
} usage;

static void pass_shift_on(search *s, hp_id id, const usage *used) {
    s->visited[s->visits++] = id;
    for (int32_t k = s->first_user[id]; k < s->first_user[id + 1]; k++)
        if (s->users[k] < used->extent && used->uses[s->users[k]])
            s->waiting[s->users[k] / 64] |= UINT64_C(1) << s->users[k] % 64;
}

static void shift_leaf(search *s, hp_id leaf, multiple shift, const usage *used) {
    if (leaf >= used->extent || shift.factor == 0)
        return;
    s->shifts[leaf] = shift;
    pass_shift_on(s, leaf, used);
}

/* A shift of time moves the clocks too. */
static void shift_time(search *s, const usage *used) {
    const multiple one = {1, HP_ONE};
    shift_leaf(s, hp_leaf(s->graph, HP_OP_TIME, 0), one, used);
    for (int i = 0; i < s->system->shape.variables; i++)
        shift_leaf(s, hp_leaf(s->graph, HP_OP_VARIABLE, i),
                   scaled(s, one, HP_OP_MUL, s->system->rates[i]), used);
}

/* Follows the shift of a leaf, or of time, up to the roots, and adds the frequencies on its way to
 * the list. Returns whether it has only moved nodes, or turned them. */
static bool follow_shift(search *s, const usage *used, hp_id leaf) {
    bool repeats = true;
    while (s->visits > 0)
        s->shifts[s->visited[--s->visits]] = unmoved;
    if (leaf == TIME)
        shift_time(s, used);
    else
        shift_leaf(s, leaf, (multiple){1, HP_ONE}, used);
    for (hp_id word = 0; word <= used->extent / 64; word++)
        while (s->waiting[word]) {
            const hp_id id = 64 * word + __builtin_ctzll(s->waiting[word]);
            s->waiting[word] &= s->waiting[word] - 1;
            /* The frequencies of a forcing are wanted even if it does not repeat. */
            if (repeats || leaf == TIME)
                repeats &= shift_node(s, id);
            if (s->shifts[id].factor != 0)
                pass_shift_on(s, id, used);
        }
    return repeats;
}

static bool follows(multiple shift) {
    return shift.base == HP_ONE && fabs(shift.factor - 1) < 1e-15;
}

/* A reset's value for the shifted variable must move with it, as n = n + 1 does. */
static bool resets_keep_still(const search *s, int shifted) {
    const hp_system *system = s->system;
    for (int k = 0; k < system->shape.resets; k++)
        if (s->shifts[system->conditions[k]].factor != 0)
            return false;
    for (int k = 0; k < system->assignment_count; k++) {
        const multiple shift = s->shifts[system->assigned_values[k]];
        if (system->assignments[k].variable == shifted ? !follows(shift) : shift.factor != 0)
            return false;
    }
    return true;
}

/* The new value of a map's variable must move with that variable, and nothing else may. */
static bool sides_keep_still(const search *s, int shifted) {
    const hp_system *system = s->system;
    for (int i = 0; i < system->shape.variables; i++) {
        const multiple shift = s->shifts[system->sides[i]];
        if (system->roles[i] == HP_ROLE_CLOCK)
            continue;
        if (system->shape.is_map && i == shifted ? !follows(shift) : shift.factor != 0)
            return false;
    }
    return resets_keep_still(s, shifted);
}

static bool are_multiples_of(const search *s, multiple frequency) {
    for (int k = 0; k < s->frequency_count; k++) {
        const double ratio = s->frequencies[k].factor / frequency.factor;
        if (s->frequencies[k].base != frequency.base || ratio > HIGHEST_HARMONIC ||
            !(fabs(ratio - round(ratio)) < 1e-15 * ratio))
            return false;
    }
    return true;
}

/* The highest frequency of which all are multiples, or `unmoved`. */
static multiple fundamental(const search *s) {
    for (int harmonic = 1; harmonic <= HIGHEST_HARMONIC; harmonic++) {
        const multiple tried = {s->frequencies[0].factor / harmonic, s->frequencies[0].base};
        if (isfinite(2 * M_PI / tried.factor) && are_multiples_of(s, tried))
            return tried;
    }
    return unmoved;
}

static hp_id period_of(const search *s, multiple frequency) {
    const hp_id turn = hp_number(s->graph, 2 * M_PI / frequency.factor);
    return hp_unary(s->graph, HP_OP_ABS, hp_div(s->graph, turn, frequency.base));
}

static bool probes_keep_still(const search *s, int shifted) {
    (void)shifted;
    for (int k = 0; k < HP_PROBE_OBSERVED + s->system->shape.observed; k++)
        if (s->shifts[s->system->probes[k]].factor != 0)
            return false;
    return true;
}

/* Whether the roots keep still when variable i is shifted. The history is not wrapped along with
 * the state, so each of its lags is shifted by itself. */
static bool repeats_in(search *s, const usage *used, int i, bool keep_still(const search *, int)) {
    const hp_system *system = s->system;
    s->has_moved_floor = false;
    bool repeats = follow_shift(s, used, hp_leaf(s->graph, HP_OP_VARIABLE, i)) && keep_still(s, i);
    for (int lag = system->first_lags[i]; lag && repeats; lag = system->lags[lag - 1].next)
        repeats =
            follow_shift(s, used, hp_lag_leaf(s->graph, HP_OP_LAG, lag - 1, HP_LAG_VALUE, i)) &&
            keep_still(s, TIME) && !s->has_moved_floor;
    return repeats;
}

static void find_phase(search *s, const usage *dynamics, const usage *probes, int i) {
    hp_system *system = s->system;
    s->frequency_count = 0;
    if (!repeats_in(s, dynamics, i, sides_keep_still))
        return;
    if (s->frequency_count == 0) {
        system->roles[i] = HP_ROLE_TOTAL;
        return;
    }
    const multiple frequency = fundamental(s);
    if (frequency.factor == 0)
        return;
    system->roles[i] = HP_ROLE_PHASE;
    system->turns[i] = period_of(s, frequency);
    system->probes_count_turns[i] =
        !repeats_in(s, probes, i, probes_keep_still) || !are_multiples_of(s, frequency);
}

/* Whether a declared period is plainly a whole number of this frequency's. */
static bool is_period_of(const search *s, hp_id period, multiple frequency) {
    const bool is_inverse = frequency.base == hp_div(s->graph, HP_ONE, period);
    const hp_node node = s->graph->nodes[period];
    if (!is_inverse && (frequency.base != HP_ONE || node.op != HP_OP_NUMBER))
        return false;
    const double turns =
        frequency.factor * (is_inverse && frequency.base != HP_ONE ? 1 : node.value) / (2 * M_PI);
    return fabs(turns - round(turns)) < 1e-15 * turns;
}

/* A frozen floor does not repeat, since its mode counts the turns. */
static bool repeats_with_period(search *s, const usage *used, int i) {
    s->frequency_count = 0;
    if (!repeats_in(s, used, i, sides_keep_still) || s->has_moved_floor)
        return false;
    for (int k = 0; k < s->frequency_count; k++)
        if (!is_period_of(s, s->system->periods[i], s->frequencies[k]))
            return false;
    return true;
}

static void find_forcing(search *s, const usage *used) {
    hp_system *system = s->system;
    s->frequency_count = 0;
    const bool repeats = follow_shift(s, used, TIME) && sides_keep_still(s, TIME);
    system->shape.has_trend = !repeats;
    system->shape.is_driven = !repeats || s->frequency_count > 0;
    system->shape.frequencies = s->frequency_count;
    for (int k = 0; k < s->frequency_count; k++)
        system->frequencies[k] = node_of(s, s->frequencies[k]);
}

/* The constant that a flow's right side is, or that a map adds to variable i. Otherwise -1. */
static hp_id rate_of(const search *s, int i) {
    const hp_id side = s->system->sides[i];
    if (!s->system->shape.is_map)
        return is_constant(s, side) ? side : -1;
    const hp_id own = hp_leaf(s->graph, HP_OP_VARIABLE, i);
    const hp_node node = s->graph->nodes[side];
    if (node.op == HP_OP_ADD && node.args[1] == own && is_constant(s, node.args[0]))
        return node.args[0];
    if (node.op == HP_OP_SUB && node.args[0] == own && is_constant(s, node.args[1]))
        return hp_neg(s->graph, node.args[1]);
    return side == own ? HP_ZERO : -1;
}

/* The length of the range of `mod(u, b)`, in any unit and from any origin. Otherwise HP_ZERO. */
static hp_id modulus_of(const search *s, hp_id id) {
    for (hp_id unit = HP_ONE;;) {
        const hp_node node = s->graph->nodes[id];
        const bool is_first = !is_constant(s, node.args[0]);
        const hp_id constant = node.args[is_first];
        if (hp_operators[node.op].arity == 0 || !is_constant(s, constant))
            return HP_ZERO;
        if (node.op == HP_OP_MOD && is_first)
            return hp_unary(s->graph, HP_OP_ABS, hp_mul(s->graph, unit, constant));
        if (node.op == HP_OP_MUL || (node.op == HP_OP_DIV && is_first))
            unit = hp_binary(s->graph, node.op, unit, constant);
        else if (node.op != HP_OP_ADD && node.op != HP_OP_SUB && node.op != HP_OP_NEG)
            return HP_ZERO;
        id = node.args[!is_first];
    }
}

/* The roles that a variable's own equation shows. */
static void read_own_equation(const search *s, int i) {
    hp_system *system = s->system;
    const hp_id rate = rate_of(s, i);
    if (system->periods[i] != HP_ZERO) {
        system->roles[i] = HP_ROLE_ANGLE;
        system->turns[i] = system->periods[i];
    } else if (rate >= 0 && !system->is_reset[i] && !system->first_lags[i]) {
        system->roles[i] = HP_ROLE_CLOCK;
        system->rates[i] = rate;
    } else if (system->shape.is_map) {
        system->turns[i] = modulus_of(s, system->sides[i]);
        system->roles[i] = system->turns[i] == HP_ZERO ? HP_ROLE_PLAIN : HP_ROLE_REMAINDER;
    }
}

static void follow_shifts(search *s, const usage *dynamics, const usage *probes) {
    hp_system *system = s->system;
    for (hp_id id = 0; id < s->extent; id++)
        s->shifts[id] = unmoved;
    for (int i = 0; i < system->shape.variables; i++)
        if (system->roles[i] == HP_ROLE_PLAIN)
            find_phase(s, dynamics, probes, i);
        else if (system->roles[i] == HP_ROLE_ANGLE && !system->shape.is_map)
            system->jumps_at_wrap[i] = !repeats_with_period(s, dynamics, i);
    find_forcing(s, dynamics);
}

static usage usage_of(hp_graph *graph, const hp_id *roots, int count) {
    const usage used = {hp_graph_count_uses(graph, roots, count), hp_graph_extent(roots, count)};
    if (!used.uses)
        graph->status = HP_ERROR_MEMORY;
    return used;
}

void hp_find_roles(hp_system *system) {
    search s = {.system = system, .graph = &system->graph};
    for (int i = 0; i < system->shape.variables; i++)
        read_own_equation(&s, i);
    int count = 0;
    hp_id *roots = hp_dynamics_of(system, &count);
    if (!roots)
        return;
    const usage dynamics = usage_of(s.graph, roots, count);
    const usage probes = usage_of(s.graph, system->probes, HP_MAX_PROBES);
    s.extent = (hp_id)hp_max(dynamics.extent, probes.extent);
    s.shifts = hp_graph_allocate(s.graph, (size_t)s.extent, sizeof *s.shifts);
    s.visited = hp_graph_allocate(s.graph, (size_t)s.extent, sizeof *s.visited);
    s.waiting = hp_graph_allocate(s.graph, (size_t)s.extent / 64 + 1, sizeof *s.waiting);
    if (list_users(&s) && s.graph->status == HP_OK)
        follow_shifts(&s, &dynamics, &probes);
    void *const arrays[] = {dynamics.uses, probes.uses, s.shifts,     s.visited,
                            s.waiting,     s.users,     s.first_user, roots};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        free(arrays[k]);
}
