/* Transposition in registers, a square of vectors at a time. */
#ifndef HP_LINALG_CPU_TYPED_TRANSPOSITION_H
#define HP_LINALG_CPU_TYPED_TRANSPOSITION_H

#include "linalg/cpu/typed/lanes.h"

/* Round r exchanges bit r of each element's row with bit r of its column. */
SPECIALISED void transpose_vectors(vector rows[LANES]) {
    HP_UNROLL
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        const int span = 1 << round;
        HP_UNROLL
        for (int i = 0; i < LANES; i++) {
            if (i & span)
                continue;
            const vector a = rows[i], b = rows[i + span];
            rows[i] = interleaved(a, b, span, false);
            rows[i + span] = interleaved(a, b, span, true);
        }
    }
}

SPECIALISED void transpose_square(hp_matrix from, int64_t rows, int64_t columns, hp_matrix to) {
    vector square[LANES];
    HP_UNROLL
    for (int64_t i = 0; i < LANES; i++) {
        __builtin_prefetch(hp_matrix_at(from, i + LANES, 0), 0, 2);
        square[i] = i < rows ? load_part(element_at(&from, i, 0), columns) : (vector){0};
    }
    transpose_vectors(square);
    HP_UNROLL
    for (int64_t j = 0; j < LANES; j++)
        if (j < columns)
            store_part(element_at(&to, j, 0), square[j], rows);
}

/* Without masked moves, the edges go faster element by element. */
SPECIALISED void transpose_edge(hp_matrix from, hp_matrix to) {
    if (HAS_MASKS) {
        transpose_square(from, from.rows, from.columns, to);
        return;
    }
    for (int64_t i = 0; i < from.rows; i++)
        for (int64_t j = 0; j < from.columns; j++)
            element_at(&to, j, 0)[i] = element_at(&from, i, 0)[j];
}

/* Both have contiguous rows. A strip's rows of `to` stay in the cache from one pass to the next. */
SPECIALISED void transpose(hp_matrix from, hp_matrix to) {
    const int64_t strip = 256;
    for (int64_t first = 0; first < from.columns; first += strip) {
        for (int64_t i = 0; i < from.rows; i += LANES) {
            for (int64_t j = first; j < hp_min(first + strip, from.columns); j += LANES) {
                const hp_matrix source =
                    hp_matrix_columns(hp_matrix_rows(from, i, LANES), j, LANES);
                const hp_matrix target = hp_matrix_columns_from(hp_matrix_rows_from(to, j), i);
                if (source.rows == LANES && source.columns == LANES)
                    transpose_square(source, LANES, LANES, target);
                else
                    transpose_edge(source, target);
            }
        }
    }
}

#endif
