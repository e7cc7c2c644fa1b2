/* A network's units repeat the same few lines with other indices. This rolls those into loops, so
 * that the compiler's work does not grow with the network.
 *
 * The emitter cuts a function into small pieces, and writes each with a blank for every index and
 * literal. Pieces that read the same, and do not wait for others between them, are one loop. */
#ifndef HP_EXPR_LOOPS_H
#define HP_EXPR_LOOPS_H

#include "expr/names.h"
#include "expr/sequence.h"

enum { HP_INDEX_BLANK = 1, HP_LITERAL_BLANK = 2 }; /* as characters */

typedef struct {
    hp_text text;   /* of the piece that is being written */
    hp_text blanks; /* the doubles that belong in the blanks of all pieces */
    hp_names forms; /* the distinct texts */
    struct hp_piece *pieces;
    int count;
    size_t first_blank; /* of the piece that is being written */
    bool failed;        /* memory ran out */
} hp_loops;

/* Free it after a failure too. */
hp_loops hp_loops_create(int most_pieces);
void hp_loops_free(hp_loops *loops);

void hp_loops_add_blank(hp_loops *loops, char blank, double value);
/* A piece reads only what those of earlier stages have written. */
void hp_loops_end_piece(hp_loops *loops, int stage);

/* Puts the pieces in order, and returns how many lines their loops have. */
int hp_loops_gather(hp_loops *loops);
void hp_loops_write(hp_loops *loops, hp_tables *tables, hp_text *out);

#endif
