#include "expr/loops.h"

#include <stdlib.h>
#include <string.h>

typedef struct hp_piece {
    int stage, form;
    size_t first_blank;
} piece;

hp_loops hp_loops_create(int most_pieces) {
    hp_loops loops = {.pieces = malloc((size_t)most_pieces * sizeof(piece))};
    loops.failed = !hp_names_init(&loops.forms, (size_t)most_pieces) || !loops.pieces;
    return loops;
}

void hp_loops_free(hp_loops *loops) {
    hp_text_free(&loops->text);
    hp_text_free(&loops->blanks);
    hp_names_free(&loops->forms);
    free(loops->pieces);
}

void hp_loops_add_blank(hp_loops *loops, char blank, double value) {
    hp_text_append(&loops->text, &blank, 1);
    hp_text_append(&loops->blanks, &value, sizeof value);
}

void hp_loops_end_piece(hp_loops *loops, int stage) {
    loops->failed |= loops->text.failed || loops->blanks.failed;
    const int form = loops->failed ? -1 : hp_names_intern(&loops->forms, loops->text.data);
    if ((loops->failed = form < 0))
        return;
    loops->pieces[loops->count++] = (piece){stage, form, loops->first_blank};
    loops->first_blank = loops->blanks.length / sizeof(double);
    loops->text.length = 0;
}

static int compare_pieces(const void *first, const void *second) {
    const piece *a = first, *b = second;
    if (a->stage != b->stage)
        return a->stage - b->stage;
    if (a->form != b->form)
        return a->form - b->form;
    return (a->first_blank > b->first_blank) - (a->first_blank < b->first_blank);
}

/* A loop keeps the order of its pieces, so it may go on through several stages, as a long sum does.
 */
static int length_of_loop(const hp_loops *loops, int first) {
    int end = first + 1;
    while (end < loops->count && loops->pieces[end].form == loops->pieces[first].form)
        end++;
    return end - first;
}

int hp_loops_gather(hp_loops *loops) {
    int lines = 0;
    qsort(loops->pieces, (size_t)loops->count, sizeof(piece), compare_pieces);
    for (int first = 0; first < loops->count; first += length_of_loop(loops, first))
        for (const char *c = hp_names_spelling(&loops->forms, loops->pieces[first].form); *c; c++)
            lines += *c == '=';
    return lines;
}

static void write_loop(const hp_loops *loops, const piece *pieces, int count, double *values,
                       hp_tables *tables, hp_text *out) {
    const char *c = hp_names_spelling(&loops->forms, pieces->form);
    hp_text_printf(out, "    HP_NO_UNROLL\n    for (int i = 0; i < %d; i++) {\n", count);
    for (size_t blank = 0; *c; c++) {
        if (*c != HP_INDEX_BLANK && *c != HP_LITERAL_BLANK) {
            hp_text_append(out, c, 1);
            continue;
        }
        for (int i = 0; i < count; i++)
            memcpy(&values[i],
                   loops->blanks.data + (pieces[i].first_blank + blank) * sizeof(double),
                   sizeof(double));
        (*c == HP_INDEX_BLANK ? hp_write_indices : hp_write_literals)(out, tables,
                                                                      (hp_sequence){values, count});
        blank++;
    }
    hp_text_printf(out, "    }\n");
}

void hp_loops_write(hp_loops *loops, hp_tables *tables, hp_text *out) {
    double *values = malloc((size_t)loops->count * sizeof *values);
    loops->failed |= !values;
    for (int first = 0, count = 0; values && first < loops->count; first += count) {
        count = length_of_loop(loops, first);
        write_loop(loops, loops->pieces + first, count, values, tables, out);
    }
    free(values);
}
