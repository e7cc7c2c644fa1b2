/* This file lists the values that each node of an expression may take, as far as its form shows
 * them.
 *
 * Comparisons of one expression with numbers are decided together, so x > 1 and x < -1 never both
 * hold. Other switches count as independent. What a switch gives exactly at its edge is left out.
 */
#include "expr/range.h"

#include <math.h>

enum { MOST_THRESHOLDS = 64 };

bool hp_range_is_whole(const hp_range *r) {
    for (int i = 0; i < r->count; i++)
        if (r->values[i] != floor(r->values[i]))
            return false;
    return r->kind != HP_ANY_REAL;
}

static hp_range unlisted(bool is_whole_number) {
    return (hp_range){.kind = is_whole_number ? HP_ANY_WHOLE : HP_ANY_REAL};
}

bool hp_range_lists(const hp_range *r, double value) {
    for (int i = 0; i < r->count; i++)
        if (r->values[i] == value)
            return true;
    return false;
}

void hp_range_include(hp_range *r, double value) {
    if (hp_range_lists(r, value))
        return;
    if (r->kind == HP_LISTED && r->count < HP_MOST_LISTED)
        r->values[r->count++] = value;
    else
        *r = unlisted(hp_range_is_whole(r) && value == floor(value));
}

static hp_range either(hp_range a, const hp_range *b) {
    if (b->kind != HP_LISTED)
        return unlisted(hp_range_is_whole(&a) && hp_range_is_whole(b));
    for (int i = 0; i < b->count; i++)
        hp_range_include(&a, b->values[i]);
    return a;
}

static hp_range of_listed(hp_op op, const hp_range *a, const hp_range *b) {
    hp_range result = {0};
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++)
            hp_range_include(
                &result, hp_op_evaluate(op, (double[HP_MAX_ARITY]){a->values[i], b->values[j]}));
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
    hp_range *ranges;
    hp_ranges *known;
    const int32_t *uses;
    hp_id subject;
    double value;
} trial;

static hp_range of_choice(const trial *t, const hp_node *node) {
    const hp_range *a = &t->ranges[node->args[0]], *b = &t->ranges[node->args[1]];
    if (a->count == 1 && b->count == 1)
        return t->ranges[node->args[hp_op_holds(node->op, a->values[0], b->values[0]) ? 2 : 3]];
    double threshold = 0;
    if (t->subject == HP_ZERO || compared_by(t->nodes, node, &threshold) != t->subject)
        return either(t->ranges[node->args[2]], &t->ranges[node->args[3]]);
    const bool holds = (t->value < threshold) == (node->args[0] == t->subject);
    return t->ranges[node->args[holds ? 2 : 3]];
}

/* A parameter that limits a whole number, as in mod(floor(x), n), is taken to be whole too. */
static bool may_limit_count(const trial *t, hp_id id) {
    return hp_range_is_whole(&t->ranges[id]) || t->nodes[id].op == HP_OP_PARAMETER;
}

static bool gives_whole(const trial *t, const hp_node *node) {
    const hp_op op = node->op;
    const hp_id a = node->args[0], b = node->args[1];
    if (op == HP_OP_MOD || op == HP_OP_MIN || op == HP_OP_MAX)
        return may_limit_count(t, a) && may_limit_count(t, b) &&
               (t->ranges[a].kind == HP_ANY_WHOLE || t->ranges[b].kind == HP_ANY_WHOLE);
    const bool keeps_whole = op == HP_OP_NEG || op == HP_OP_ADD || op == HP_OP_SUB ||
                             op == HP_OP_MUL || op == HP_OP_WHOLE_POWER || op == HP_OP_ABS;
    return op == HP_OP_FLOOR ||
           (keeps_whole && hp_range_is_whole(&t->ranges[a]) && hp_range_is_whole(&t->ranges[b]));
}

static hp_range of_leaf(const hp_ranges *known, const hp_node *leaf) {
    if (leaf->op == HP_OP_VARIABLE && known->variables)
        return known->variables[leaf->index];
    if (leaf->op == HP_OP_PARAMETER && known->parameters &&
        isfinite(known->parameters[leaf->index]))
        return (hp_range){HP_LISTED, 1, {known->parameters[leaf->index]}};
    return unlisted(leaf->op == HP_OP_TIME && known->system->shape.is_map);
}

/* An argument past the arity is HP_ZERO, whose one value is listed. */
static hp_range of_node(const trial *t, const hp_node *node) {
    const hp_op op = node->op;
    const hp_range *a = &t->ranges[node->args[0]], *b = &t->ranges[node->args[1]];
    if (op == HP_OP_NUMBER)
        return (hp_range){HP_LISTED, 1, {node->value}};
    if (hp_operators[op].arity == 0)
        return of_leaf(t->known, node);
    if (hp_op_is_choice(op))
        return of_choice(t, node);
    if (a->kind == HP_LISTED && b->kind == HP_LISTED)
        return of_listed(op, a, b);
    if (op == HP_OP_SIGN || op == HP_OP_HEAVISIDE)
        return (hp_range){HP_LISTED, 2, {op == HP_OP_SIGN ? -1 : 0, 1}};
    if (op == HP_OP_MOD && a->kind == HP_ANY_WHOLE && b->count == 1 && b->values[0] == 2)
        return (hp_range){HP_LISTED, 2, {0, 1}};
    return unlisted(gives_whole(t, node));
}

static const hp_range *of_root(trial *t, hp_id root, double value) {
    t->value = value;
    t->known->work += root;
    for (hp_id id = 0; id <= root; id++)
        if (t->uses[id] || id == HP_ZERO)
            t->ranges[id] = of_node(t, &t->nodes[id]);
    return &t->ranges[root];
}

/* The subject is the first expression that is compared. It is tried below all of its thresholds,
 * and just above each. */
hp_range hp_range_of(hp_ranges *ranges, hp_id root, const int32_t *uses) {
    trial *t = &(trial){ranges->system->graph.nodes, ranges->nodes, ranges, uses, HP_ZERO, 0};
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
    hp_range found = *of_root(t, root, -INFINITY);
    for (int i = 0; i < count; i++)
        found = either(found, of_root(t, root, thresholds[i]));
    return found;
}
