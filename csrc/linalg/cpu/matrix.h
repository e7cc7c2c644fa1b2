/* One strided matrix in the host's memory. Small, and passed by value. */
#ifndef HP_LINALG_CPU_MATRIX_H
#define HP_LINALG_CPU_MATRIX_H

#include <stdint.h>

#include "base/integer.h"
#include "base/view.h"

typedef struct {
    char *data;
    int64_t rows, columns;
    int64_t row_stride, column_stride; /* bytes; may be zero or negative */
    hp_dtype dtype;
} hp_matrix;

typedef struct {
    int64_t first, count;
} hp_range;

/* The length that cuts `count` into the fewest pieces of at most `limit`, all about equal.
 * Like `limit`, it is a multiple of `grain`. */
static inline int64_t hp_even_piece(int64_t count, int64_t limit, int64_t grain) {
    return hp_round_up(count <= limit ? count : hp_divide_up(count, hp_divide_up(count, limit)),
                       grain);
}

static inline double hp_matrix_area(hp_matrix m) {
    return (double)m.rows * (double)m.columns;
}

static inline char *hp_matrix_at(hp_matrix m, int64_t row, int64_t column) {
    return m.data + row * m.row_stride + column * m.column_stride;
}

/* Up to `count` rows from `first` on: fewer where the matrix ends. */
static inline hp_matrix hp_matrix_rows(hp_matrix m, int64_t first, int64_t count) {
    m.data += first * m.row_stride;
    m.rows = hp_min(count, m.rows - first);
    return m;
}

static inline hp_matrix hp_matrix_columns(hp_matrix m, int64_t first, int64_t count) {
    m.data += first * m.column_stride;
    m.columns = hp_min(count, m.columns - first);
    return m;
}

static inline hp_matrix hp_matrix_rows_from(hp_matrix m, int64_t first) {
    return hp_matrix_rows(m, first, m.rows);
}

static inline hp_matrix hp_matrix_columns_from(hp_matrix m, int64_t first) {
    return hp_matrix_columns(m, first, m.columns);
}

static inline hp_matrix hp_matrix_block(hp_matrix m, hp_range rows, hp_range columns) {
    return hp_matrix_columns(hp_matrix_rows(m, rows.first, rows.count), columns.first,
                             columns.count);
}

static inline hp_matrix hp_matrix_transposed(hp_matrix m) {
    return (hp_matrix){m.data, m.columns, m.rows, m.column_stride, m.row_stride, m.dtype};
}

static inline hp_matrix hp_matrix_upside_down(hp_matrix m) {
    m.data += (m.rows - 1) * m.row_stride;
    m.row_stride = -m.row_stride;
    return m;
}

/* Rows and columns both in reverse order, which turns an upper triangle into a lower one. */
static inline hp_matrix hp_matrix_reversed(hp_matrix m) {
    m.data += (m.columns - 1) * m.column_stride;
    m.column_stride = -m.column_stride;
    return hp_matrix_upside_down(m);
}

#endif
