/* This file cuts a large function into the pieces of loops.h.
 *
 * A piece is a node with all that only it needs. It ends in an output, in a node that several
 * pieces use, or where it has grown too large to be like others, as a long sum does. */
#include <stdlib.h>

#include "expr/emitter.h"

/* About the most operations in a piece. Large pieces keep their values in registers. But in the
 * rows of an irregular network they all differ, and beyond a few lines small ones take their place.
 */
enum { LARGE_PIECE = 40, SMALL_PIECE = 6, FEW_LINES = 200 };

/* Whether the function computes this node in a line of its own. */
static bool is_line(const hp_emitter *e, hp_id id) {
    return hp_graph_level(e->graph, id) == e->level && !hp_is_leaf(e, id);
}

/* A pair of a sine and its cosine counts as the first of the two. */
static bool is_first_line(const hp_emitter *e, hp_id id) {
    return is_line(e, id) && hp_first_of_pair(e, id) == id;
}

/* Argument k, if it is a line. Otherwise HP_ZERO. */
static hp_id line_before(const hp_emitter *e, hp_id id, int k) {
    const hp_id argument = e->graph->nodes[id].args[k];
    return is_line(e, argument) ? hp_first_of_pair(e, argument) : HP_ZERO;
}

static void end_large_pieces(const hp_emitter *e, int largest) {
    hp_piece_place *places = e->in_pieces;
    for (const hp_id *id = e->order; id < e->order + e->local_count; id++)
        for (int k = 0; k < HP_MAX_ARITY && is_first_line(e, *id); k++)
            places[line_before(e, *id, k)].uses++;
    for (const hp_id *id = e->order; id < e->order + e->local_count; id++) {
        if (!is_line(e, *id))
            continue;
        hp_piece_place *own = &places[hp_first_of_pair(e, *id)];
        for (int k = 0; k < HP_MAX_ARITY && is_first_line(e, *id); k++) {
            const hp_piece_place *before = &places[line_before(e, *id, k)];
            own->size += before->uses == 1 && before->piece == HP_ZERO ? before->size : 0;
        }
        if (++own->size > largest || e->places[*id].result)
            own->piece = hp_first_of_pair(e, *id);
    }
}

/* From the outputs down, a node joins the piece of its users if they are all in one. */
static void join_pieces(const hp_emitter *e) {
    hp_piece_place *places = e->in_pieces;
    for (int i = e->local_count - 1; i >= 0; i--) {
        const hp_id id = e->order[i];
        if (!is_first_line(e, id))
            continue;
        const hp_id piece = places[id].piece = places[id].piece ? places[id].piece : id;
        if (hp_partner_of(e, id) != HP_ZERO)
            places[hp_partner_of(e, id)].piece = piece;
        places[id].next = id == piece ? id : places[piece].next;
        places[piece].next = id;
        for (int k = 0; k < HP_MAX_ARITY; k++) {
            const hp_id before = line_before(e, id, k);
            const hp_id known = places[before].piece;
            places[before].piece = known == HP_ZERO || known == piece ? piece : before;
        }
    }
}

/* Finds the stages, and the values that pass from piece to piece. Returns how many need a slot. */
static int link_pieces(const hp_emitter *e) {
    hp_piece_place *places = e->in_pieces;
    int spares = 0;
    for (const hp_id *id = e->order; id < e->order + e->local_count; id++)
        for (int k = 0; k < HP_MAX_ARITY && is_first_line(e, *id); k++) {
            const hp_id argument = e->graph->nodes[*id].args[k];
            hp_piece_place *read = &places[argument], *piece = &places[places[*id].piece];
            if (!is_line(e, argument) || read->piece == places[*id].piece)
                continue;
            if (piece->stage <= places[read->piece].stage)
                piece->stage = places[read->piece].stage + 1;
            if (!read->spare && !e->places[argument].slot && !e->places[argument].result)
                read->spare = ++spares;
        }
    return spares;
}

static void write_piece(hp_emitter *e, hp_id last) {
    hp_piece_place *places = e->in_pieces;
    int locals = 0;
    hp_id id = e->piece = last;
    do {
        id = places[id].next;
        const hp_id partner = hp_partner_of(e, id);
        places[id].local = ++locals;
        if (partner != HP_ZERO)
            places[partner].local = ++locals;
        hp_write_node(e, id);
        hp_write_stores(e, id);
        if (partner != HP_ZERO)
            hp_write_stores(e, partner);
    } while (id != last);
    hp_loops_end_piece(e->loops, places[last].stage);
}

/* A store of a leaf, and an output that is stored apart, are pieces of their own. */
static void write_pieces(hp_emitter *e) {
    for (const hp_id *id = e->order; id < e->order + e->local_count; id++) {
        if (is_first_line(e, *id) && e->in_pieces[*id].piece == *id) {
            write_piece(e, *id);
        } else if (hp_is_leaf(e, *id) && hp_graph_level(e->graph, *id) == e->level &&
                   (e->places[*id].slot || e->places[*id].result)) {
            hp_write_stores(e, *id);
            hp_loops_end_piece(e->loops, 0);
        }
    }
    e->piece = HP_ONE; /* which ends no piece */
    for (int i = 0; i < e->results; i++)
        if (hp_is_stored_apart(e, i)) {
            hp_write_store(e, e->array, i, e->outputs[i]);
            hp_loops_end_piece(e->loops, e->local_count);
        }
}

static int roll(hp_emitter in_pieces, int largest, int most_lines, hp_text *out) {
    hp_source_size *size = &in_pieces.constants->size;
    end_large_pieces(&in_pieces, largest);
    join_pieces(&in_pieces);
    const int spares = link_pieces(&in_pieces);
    write_pieces(&in_pieces);
    const int lines = hp_loops_gather(in_pieces.loops);
    if (in_pieces.loops->failed || lines > most_lines)
        return 0;
    if (spares > 0)
        hp_text_printf(out, "    lane u[%d];\n", spares);
    size->spares = spares > size->spares ? spares : size->spares;
    hp_loops_write(in_pieces.loops, &in_pieces.constants->tables, out);
    return lines;
}

static int try_pieces(hp_emitter *e, int largest, int most_lines) {
    hp_loops loops = hp_loops_create(e->local_count + e->results);
    hp_emitter in_pieces = *e;
    in_pieces.loops = &loops;
    in_pieces.out = &loops.text;
    in_pieces.in_pieces = hp_graph_allocate(
        e->graph, (size_t)hp_graph_extent(e->roots, e->root_count), sizeof(hp_piece_place));
    const int lines =
        in_pieces.in_pieces && !loops.failed ? roll(in_pieces, largest, most_lines, e->out) : 0;
    if (loops.failed)
        e->graph->status = HP_ERROR_MEMORY;
    free(in_pieces.in_pieces);
    hp_loops_free(&loops);
    return lines;
}

int hp_write_in_pieces(hp_emitter *e, int most_lines) {
    const int lines = try_pieces(e, LARGE_PIECE, most_lines < FEW_LINES ? most_lines : FEW_LINES);
    return lines ? lines : try_pieces(e, SMALL_PIECE, most_lines);
}
