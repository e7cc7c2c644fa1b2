/* This file lists the values that each node of a symbol may take, as far as its form shows them.
 *
 * Comparisons of one expression with numbers are decided together, so x > 1 and x < -1 never both
 * hold. Other switches count as independent. What a switch gives exactly at its edge is left out.
 */
#include "expr/symbol.h"

#include <math.h>
#include <stdlib.h>

#include "expr/model.h"

enum { MOST_LISTED = 8, MOST_THRESHOLDS = 64 };

typedef struct {
    enum { LISTED, ANY_WHOLE, ANY_REAL } kind;
    int count;
    double values[MOST_LISTED];
} range;

static bool is_whole(const range *r) {
    for (int i = 0; i < r->count; i++)
        if (r->values[i] != floor(r->values[i]))
            return false;
    return r->kind != ANY_REAL;
}

static range unlisted(bool is_whole_number) {
    return (range){.kind = is_whole_number ? ANY_WHOLE : ANY_REAL};
}

static void include(range *r, double value) {
    for (int i = 0; i < r->count; i++)
        if (r->values[i] == value)
            return;
    if (r->kind == LISTED && r->count < MOST_LISTED)
        r->values[r->count++] = value;
    else
        *r = unlisted(is_whole(r) && value == floor(value));
}

static range either(range a, const range *b) {
    if (b->kind != LISTED)
        return unlisted(is_whole(&a) && is_whole(b));
    for (int i = 0; i < b->count; i++)
        include(&a, b->values[i]);
    return a;
}

static range of_listed(hp_op op, const range *a, const range *b) {
    range result = {0};
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++)
            include(&result,
                    hp_op_evaluate(op, (double[HP_MAX_ARITY]){a->values[i], b->values[j]}));
    return result;
}

/* The expression that a node compares with a number, or HP_ZERO if it is no such comparison. */
static hp_id compared_by(const hp_node *nodes, const hp_node *node, double *threshold) {
    for (int k = 0; k < 2 && (node->op == HP_OP_IF_LT || node->op == HP_OP_IF_LE); k++)
        if (nodes[node->args[k]].op == HP_OP_NUMBER) {
            *threshold = nodes[node->args[k]].value;
            return node->args[1 - k];
        }
    return HP_ZERO;
}

/* One pass over the graph, in which `subject` is just above `value` wherever it is compared. */
typedef struct {
    const hp_node *nodes;
    range *ranges;
    hp_id subject;
    double value;
} trial;

static range of_choice(const trial *t, const hp_node *node) {
    double threshold = 0;
    if (t->subject == HP_ZERO || compared_by(t->nodes, node, &threshold) != t->subject)
        return either(t->ranges[node->args[2]], &t->ranges[node->args[3]]);
    const bool holds = (t->value < threshold) == (node->args[0] == t->subject);
    return t->ranges[node->args[holds ? 2 : 3]];
}

/* A parameter that limits a whole number, as in mod(floor(x), n), is taken to be whole too. */
static bool may_limit_count(const trial *t, hp_id id) {
    return is_whole(&t->ranges[id]) || t->nodes[id].op == HP_OP_PARAMETER;
}

static bool gives_whole(const trial *t, const hp_node *node) {
    const hp_op op = node->op;
    const hp_id a = node->args[0], b = node->args[1];
    if (op == HP_OP_MOD || op == HP_OP_MIN || op == HP_OP_MAX)
        return may_limit_count(t, a) && may_limit_count(t, b) &&
               (t->ranges[a].kind == ANY_WHOLE || t->ranges[b].kind == ANY_WHOLE);
    const bool keeps_whole = op == HP_OP_NEG || op == HP_OP_ADD || op == HP_OP_SUB ||
                             op == HP_OP_MUL || op == HP_OP_WHOLE_POWER || op == HP_OP_ABS;
    return op == HP_OP_FLOOR || (keeps_whole && is_whole(&t->ranges[a]) && is_whole(&t->ranges[b]));
}

/* An argument past the arity is HP_ZERO, whose one value is listed. */
static range of_node(const trial *t, const hp_node *node) {
    const hp_op op = node->op;
    const range *a = &t->ranges[node->args[0]], *b = &t->ranges[node->args[1]];
    if (op == HP_OP_NUMBER)
        return (range){LISTED, 1, {node->value}};
    if (hp_operators[op].arity == 0)
        return unlisted(false);
    if (hp_op_is_choice(op))
        return of_choice(t, node);
    if (a->kind == LISTED && b->kind == LISTED)
        return of_listed(op, a, b);
    if (op == HP_OP_SIGN || op == HP_OP_HEAVISIDE)
        return (range){LISTED, 2, {op == HP_OP_SIGN ? -1 : 0, 1}};
    if (op == HP_OP_MOD && a->kind == ANY_WHOLE && b->count == 1 && b->values[0] == 2)
        return (range){LISTED, 2, {0, 1}};
    return unlisted(gives_whole(t, node));
}

static const range *of_root(trial *t, hp_id root, double value) {
    t->value = value;
    for (hp_id id = 0; id <= root; id++)
        t->ranges[id] = of_node(t, &t->nodes[id]);
    return &t->ranges[root];
}

/* The subject is the first expression that is compared. It is tried below all of its thresholds,
 * and just above each. `uses` says which nodes the root needs. */
static range of_all_trials(trial *t, hp_id root, const int32_t *uses) {
    double thresholds[MOST_THRESHOLDS], threshold = 0;
    int count = 0;
    for (hp_id id = 0; id <= root && count < MOST_THRESHOLDS; id++) {
        const hp_id compared =
            uses[id] ? compared_by(t->nodes, &t->nodes[id], &threshold) : HP_ZERO;
        if (compared != HP_ZERO && (count == 0 || compared == t->subject)) {
            t->subject = compared;
            thresholds[count++] = threshold;
        }
    }
    range found = *of_root(t, root, -INFINITY);
    for (int i = 0; i < count; i++)
        found = either(found, of_root(t, root, thresholds[i]));
    return found;
}

static bool is_told_by_sign(const range *r) {
    return r->count == 1 || (r->count == 2 && (r->values[0] > 0) != (r->values[1] > 0));
}

hp_status hp_symbol_needs_alphabet(const hp_system *system, bool *needs, hp_error *error) {
    const hp_id root = system->probes[HP_PROBE_SYMBOL];
    int32_t *uses = hp_graph_count_uses(&system->graph, &root, 1);
    trial t = {.nodes = system->graph.nodes, .ranges = calloc((size_t)root + 1, sizeof(range))};
    const bool has_memory = uses && t.ranges;
    if (has_memory) {
        const range found = of_all_trials(&t, root, uses);
        *needs = is_whole(&found) && !is_told_by_sign(&found);
    }
    free(uses);
    free(t.ranges);
    return has_memory ? HP_OK : hp_fail_memory(error, "reading the symbol");
}
