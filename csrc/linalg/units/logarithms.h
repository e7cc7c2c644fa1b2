/* The sizes of a matrix's entries as logarithms, in which a change of units is a sum. */
#ifndef HP_LINALG_UNITS_LOGARITHMS_H
#define HP_LINALG_UNITS_LOGARITHMS_H

#include "base/error.h"
#include "base/view.h"

/* Logarithms count in this fraction of a bit. That of 0 is far below any other, in any units. */
enum { HP_BIT = 64, HP_LOG_OF_ZERO = -(1 << 29), HP_LEAST_LOG = HP_LOG_OF_ZERO / 2 };

/* An entry's scaled logarithm is its own, plus the shifts of its row and its column. There are no
 * more rows than columns: a tall matrix is held transposed. */
typedef struct {
    int64_t rows, columns;
    int32_t *entries, *row_shifts, *column_shifts;
} hp_logarithms;

/* least_squares.c */

/* Sets the shifts, from 0, that bring all entries other than 0 nearest to 1 in the sense of least
 * squares (Curtis and Reid, 1972). The scaled matrix is then the same whatever its units were. If
 * the shifts would spread over more than `most` bits, they stay 0. */
hp_status hp_fit_shifts(const hp_logarithms *logs, int most, hp_error *error);

/* matching.c */

/* Takes shifts under which no entry is over 1, and moves them so that this still holds, and as many
 * rows as possible have an entry near 1 in a column of their own (Olschowka and Neumaier, 1996). */
hp_status hp_match_rows(const hp_logarithms *logs, hp_error *error);

#endif
