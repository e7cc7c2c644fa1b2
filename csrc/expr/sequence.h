/* Numbers as generated source: one literal, or an expression that gives the i-th of a sequence. */
#ifndef HP_EXPR_SEQUENCE_H
#define HP_EXPR_SEQUENCE_H

#include "base/text.h"

/* The tables that such expressions read. Their text must come before that of the expressions. */
typedef struct {
    hp_text text;
    int count;
} hp_tables;

typedef struct {
    const double *values;
    int count;
} hp_sequence;

/* Writes a number exactly, as a lane. */
void hp_write_literal(hp_text *out, double value);

/* The first gives an int, from a formula in i where the sequence has one. The second gives a lane.
 */
void hp_write_indices(hp_text *out, hp_tables *tables, hp_sequence indices);
void hp_write_literals(hp_text *out, hp_tables *tables, hp_sequence literals);

#endif
