/* This file prints single lines of generated source: a node's value, or a store of it. */
#include "expr/emitter.h"

static void write_index(const hp_emitter *e, int index) {
    if (e->loops)
        hp_loops_add_blank(e->loops, HP_INDEX_BLANK, index);
    else
        hp_text_printf(e->out, "%d", index);
}

static void write_entry(const hp_emitter *e, char array, int index) {
    hp_text_append(e->out, (char[]){array, '['}, 2);
    write_index(e, index);
    hp_text_append(e->out, "]", 1);
}

static int local_of(const hp_emitter *e, hp_id id) {
    return e->loops ? e->in_pieces[id].local : e->places[id].local;
}

/* Returns the template of an operation's source. Each $ stands for the next argument, @ for the
 * operation's name and # for the node's index. */
static const char *pattern_of(hp_op op) {
    static const char *const patterns[HP_OP_FIRST_FUNCTION] = {
        [HP_OP_TIME] = "hp_value(t)",
        [HP_OP_VARIABLE] = "x[#]",
        [HP_OP_TANGENT] = "v[#]",
        [HP_OP_MODE] = "c[#]",
        [HP_OP_LAG] = "c[#]",
        [HP_OP_LAG_OF_TANGENT] = "c[#]",
        [HP_OP_FLUSH] = "hp_flush($, $)",
        [HP_OP_NEG] = "-$",
        [HP_OP_ADD] = "$ + $",
        [HP_OP_SUB] = "$ - $",
        [HP_OP_MUL] = "$ * $",
        [HP_OP_DIV] = "$ / $",
        [HP_OP_PHASE] = "hp_phase($, t)",
        [HP_OP_IF_LT] = "hp_select(hp_lt($, $), $, $)",
        [HP_OP_IF_LE] = "hp_select(hp_le($, $), $, $)",
        [HP_OP_IF_EQ] = "hp_select(hp_eq($, $), $, $)",
    };
    if (op < HP_OP_FIRST_FUNCTION)
        return patterns[op];
    return hp_operators[op].arity == 1 ? "hp_@($)" : "hp_@($, $)";
}

static int first_index_of(const hp_emitter *e, hp_op op) {
    if (op == HP_OP_LAG || op == HP_OP_LAG_OF_TANGENT)
        return e->constants->first_mode + e->constants->modes;
    return op == HP_OP_MODE ? e->constants->first_mode : 0;
}

/* NOLINTBEGIN(misc-no-recursion): an operand is written out only if it is a leaf */
static void write_value(const hp_emitter *e, hp_id id) {
    const hp_node *node = &e->graph->nodes[id];
    const hp_id *next = node->args;
    for (const char *c = pattern_of(node->op); *c; c++) {
        if (*c == '$')
            hp_write_operand(e, *next++);
        else if (*c == '@')
            hp_text_printf(e->out, "%s", hp_operators[node->op].name);
        else if (*c == '#')
            write_index(e, node->index + first_index_of(e, node->op));
        else
            hp_text_append(e->out, c, 1);
    }
}

/* A piece reads its leaves itself, and the values of other pieces from where those are stored. */
static void write_operand_of_piece(const hp_emitter *e, hp_id id) {
    const hp_place *place = &e->places[id];
    if (hp_is_leaf(e, id))
        write_value(e, id);
    else if (e->in_pieces[id].piece == e->piece)
        hp_text_printf(e->out, "v%d", local_of(e, id));
    else if (place->slot || place->result)
        write_entry(e, (char)(place->slot ? 's' : e->array),
                    (place->slot ? place->slot : place->result) - 1);
    else
        write_entry(e, 'u', e->in_pieces[id].spare - 1);
}

void hp_write_operand(const hp_emitter *e, hp_id id) {
    const hp_level level = hp_graph_level(e->graph, id);
    if (level == HP_LEVEL_NUMBER && e->loops)
        hp_loops_add_blank(e->loops, HP_LITERAL_BLANK, e->graph->nodes[id].value);
    else if (level == HP_LEVEL_NUMBER)
        hp_write_literal(e->out, e->graph->nodes[id].value);
    else if (level != e->level)
        write_entry(e, level == HP_LEVEL_CONSTANT ? 'c' : 's', e->places[id].slot - 1);
    else if (e->loops)
        write_operand_of_piece(e, id);
    else
        hp_text_printf(e->out, "v%d", local_of(e, id));
}
/* NOLINTEND(misc-no-recursion) */

void hp_write_node(const hp_emitter *e, hp_id id) {
    const hp_id angle = e->graph->nodes[id].args[0];
    if (hp_partner_of(e, id) == HP_ZERO) {
        hp_text_printf(e->out, "    const lane v%d = ", local_of(e, id));
        write_value(e, id);
        hp_text_printf(e->out, ";\n");
    } else if (hp_first_of_pair(e, id) == id) {
        const int cosine = local_of(e, e->places[angle].cosine);
        hp_text_printf(e->out, "    lane v%d;\n    const lane v%d = hp_sincos(", cosine,
                       local_of(e, e->places[angle].sine));
        hp_write_operand(e, angle);
        hp_text_printf(e->out, ", &v%d);\n", cosine);
    }
}

void hp_write_store(const hp_emitter *e, char array, int index, hp_id id) {
    hp_text_printf(e->out, "    ");
    write_entry(e, array, index);
    hp_text_printf(e->out, " = ");
    hp_write_operand(e, id);
    hp_text_printf(e->out, ";\n");
}

void hp_write_stores(const hp_emitter *e, hp_id id) {
    if (e->places[id].result)
        hp_write_store(e, e->array, e->places[id].result - 1, id);
    if (e->places[id].slot)
        hp_write_store(e, 's', e->places[id].slot - 1, id);
    if (e->loops && e->in_pieces[id].spare)
        hp_write_store(e, 'u', e->in_pieces[id].spare - 1, id);
}
