/* This file stores the graph's nodes, and finds equal ones through a hash table (hash consing). */
#include "expr/graph.h"

#include <stdlib.h>
#include <string.h>

#include "expr/hash.h"

/* MAX_NODES bounds what the derivatives may add to the equations. A system that is too large
 * reaches it in well under a second. */
enum { FIRST_CAPACITY = 64, MAX_NODES = 1 << 21 };

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t hash_of(const hp_graph *graph, const hp_node *node) {
    uint64_t hash = hp_hash_mix(hp_hash_start(graph->table), bits_of(node->value));
    hash = hp_hash_mix(hash, (uint64_t)node->op << 32 | (uint32_t)node->index);
    for (int k = 0; k < HP_MAX_ARITY; k++)
        hash = hp_hash_mix(hash, (uint32_t)node->args[k]);
    return hash;
}

static bool are_equal(const hp_node *a, const hp_node *b) {
    return a->op == b->op && a->index == b->index && a->value == b->value &&
           memcmp(a->args, b->args, sizeof a->args) == 0;
}

/* Returns the entry of the table that holds this node, or the free one where it belongs. */
static hp_id *find(const hp_graph *graph, const hp_node *node) {
    const size_t mask = 2 * (size_t)graph->capacity - 1;
    size_t place = hash_of(graph, node) & mask;
    while (graph->table[place] >= 0 && !are_equal(&graph->nodes[graph->table[place]], node))
        place = (place + 1) & mask;
    return &graph->table[place];
}

static hp_status grow(hp_graph *graph) {
    const size_t capacity = graph->capacity ? 2 * (size_t)graph->capacity : FIRST_CAPACITY;
    if (capacity > MAX_NODES)
        return HP_ERROR_EQUATION;
    hp_node *nodes = realloc(graph->nodes, capacity * sizeof *nodes);
    if (!nodes)
        return HP_ERROR_MEMORY;
    graph->nodes = nodes;
    hp_id *table = malloc(2 * capacity * sizeof *table);
    if (!table)
        return HP_ERROR_MEMORY;
    free(graph->table);
    graph->table = memset(table, -1, 2 * capacity * sizeof *table);
    graph->capacity = (hp_id)capacity;
    for (hp_id id = 0; id < graph->count; id++)
        *find(graph, &nodes[id]) = id;
    return HP_OK;
}

static uint16_t traits_of(const hp_graph *graph, const hp_node *node) {
    unsigned traits = hp_operators[node->op].traits;
    for (int k = 0; k < HP_MAX_ARITY; k++)
        if (node->args[k] != HP_ZERO)
            traits |= graph->nodes[node->args[k]].traits;
    if (!(traits & HP_USES_STATE))
        traits &= ~(unsigned)(HP_STEEP | HP_GROWS); /* both matter only to slopes in the state */
    return (uint16_t)(traits & HP_INHERITED);
}

hp_id hp_graph_intern(hp_graph *graph, hp_node node) {
    if (graph->status == HP_OK && graph->count == graph->capacity)
        graph->status = grow(graph);
    if (graph->status != HP_OK)
        return HP_ZERO;
    hp_id *entry = find(graph, &node);
    if (*entry < 0) {
        node.traits = traits_of(graph, &node);
        graph->nodes[graph->count] = node;
        *entry = graph->count++;
    }
    return *entry;
}

hp_id hp_number(hp_graph *graph, double value) {
    return hp_graph_intern(graph, (hp_node){.op = HP_OP_NUMBER, .value = value == 0 ? 0 : value});
}

hp_id hp_leaf(hp_graph *graph, hp_op op, int index) {
    return hp_graph_intern(graph, (hp_node){.op = op, .index = index});
}

void hp_graph_init(hp_graph *graph) {
    *graph = (hp_graph){0};
    hp_number(graph, 0);
    hp_number(graph, 1);
}

void hp_graph_free(hp_graph *graph) {
    free(graph->nodes);
    free(graph->table);
    *graph = (hp_graph){0};
}

hp_status hp_graph_check(const hp_graph *graph, hp_error *error) {
    if (graph->status == HP_ERROR_MEMORY)
        return hp_fail_memory(error, "the equations");
    if (graph->status != HP_OK)
        return hp_fail(error, HP_ERROR_EQUATION,
                       "with their derivatives, the equations have more than %d operations",
                       MAX_NODES);
    return HP_OK;
}

hp_level hp_graph_level(const hp_graph *graph, hp_id id) {
    const hp_node *node = &graph->nodes[id];
    if (node->traits & HP_USES_TANGENT)
        return HP_LEVEL_TANGENT;
    if (node->traits & (HP_USES_STATE | HP_USES_TIME | HP_USES_MODE))
        return HP_LEVEL_POINT;
    return node->op == HP_OP_NUMBER ? HP_LEVEL_NUMBER : HP_LEVEL_CONSTANT;
}

hp_id hp_graph_extent(const hp_id *roots, int count) {
    hp_id last = HP_ONE;
    for (int i = 0; i < count; i++)
        last = roots[i] > last ? roots[i] : last;
    return last + 1;
}

int32_t *hp_graph_count_uses(const hp_graph *graph, const hp_id *roots, int count) {
    const hp_id extent = hp_graph_extent(roots, count);
    int32_t *uses = calloc((size_t)extent, sizeof *uses);
    if (!uses)
        return NULL;
    for (int i = 0; i < count; i++)
        uses[roots[i]]++;
    for (hp_id id = extent - 1; id > HP_ONE; id--)
        for (int k = 0; uses[id] && k < hp_operators[graph->nodes[id].op].arity; k++)
            uses[graph->nodes[id].args[k]]++;
    return uses;
}

void *hp_graph_allocate(hp_graph *graph, size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory)
        graph->status = HP_ERROR_MEMORY;
    return memory;
}
