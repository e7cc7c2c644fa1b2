/* This file declares the state that emit.c, lines.c and pieces.c share while they print one plan.
 */
#ifndef HP_EXPR_EMITTER_H
#define HP_EXPR_EMITTER_H

#include "expr/loops.h"
#include "expr/plan.h"

/* Where a node's value is kept in the generated source. The numbers count from 1, so that zero
 * means none. */
typedef struct {
    int local;          /* the number of its local variable, as in v12 */
    int slot;           /* its slot in c for a constant, or in s for a point's value */
    int result;         /* an entry of f or w that receives this value */
    hp_id sine, cosine; /* this node's sine and cosine, if they are in use */
} hp_place;

/* The same in a function that is cut into pieces (loops.h). */
typedef struct {
    hp_id piece; /* the last node of its piece */
    hp_id next;  /* the node after it in there, or in the last node the first */
    int local;   /* its number in there */
    int spare;   /* its slot in u, if other pieces read it and it has no other place */
    int stage, uses, size;
} hp_piece_place;

typedef struct {
    hp_graph *graph;
    const hp_id *roots;
    int root_count, results; /* the first `results` roots are f, and as many more are w */
    hp_place *places;
    hp_id *order; /* the nodes that have a local variable, in the order of their numbers */
    hp_id *path;  /* from a root down to the node that is being named */
    hp_constants *constants;
    int linear_count, local_count;
    hp_text *out;

    /* The function that is being written computes the nodes of this level into this array. */
    hp_level level;
    char array;
    const hp_id *outputs;
    /* These are set while it is written in pieces. */
    hp_loops *loops;
    hp_piece_place *in_pieces;
    hp_id piece;
} hp_emitter;

static inline bool hp_is_leaf(const hp_emitter *e, hp_id id) {
    return hp_operators[e->graph->nodes[id].op].arity == 0;
}

/* A sine and the cosine of the same angle come from one call, at the place of whichever is first.
 * Returns the other of such a pair, or HP_ZERO. */
static inline hp_id hp_partner_of(const hp_emitter *e, hp_id id) {
    const hp_place *angle = &e->places[e->graph->nodes[id].args[0]];
    return id == angle->sine ? angle->cosine : id == angle->cosine ? angle->sine : HP_ZERO;
}

static inline hp_id hp_first_of_pair(const hp_emitter *e, hp_id id) {
    const hp_id partner = hp_partner_of(e, id);
    return partner != HP_ZERO && e->places[partner].local < e->places[id].local ? partner : id;
}

/* These are in lines.c. */
void hp_write_operand(const hp_emitter *e, hp_id id);
void hp_write_node(const hp_emitter *e, hp_id id); /* nothing for the second of a pair */
void hp_write_store(const hp_emitter *e, char array, int index, hp_id id);
void hp_write_stores(const hp_emitter *e, hp_id id); /* all that the node's places ask for */

/* Whether output i is stored by itself, and not as soon as its node is computed. */
static inline bool hp_is_stored_apart(const hp_emitter *e, int i) {
    const hp_id id = e->outputs[i];
    return hp_graph_level(e->graph, id) != e->level || e->places[id].result != i + 1;
}

/* Writes the function's body in loops, if those have fewer lines than this. Returns their lines, or
 * 0 if it has written nothing. */
int hp_write_in_pieces(hp_emitter *e, int most_lines);

#endif
