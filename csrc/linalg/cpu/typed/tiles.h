/* The micro-kernel of product.c, and its sweep over the tiles of a result. */
#ifndef HP_LINALG_CPU_TYPED_TILES_H
#define HP_LINALG_CPU_TYPED_TILES_H

#include <stdlib.h>

#include "linalg/cpu/typed/lanes.h"
#include "linalg/cpu/typed/sums.h"

/* What is left under the last whole tile goes in tiles of this height, to waste less. */
#define SHORT_ROWS (TILE_ROWS / 3)

enum { STEPS_AHEAD = 8 };

typedef struct {
    const char *a;
    const vector *b;
    char *c;
    int64_t a_stride, c_stride;
    int64_t rows, columns, depth;
    scaling weights;
} tile;

SPECIALISED void store_sum(vector sum, scaling weights, element *c, int64_t count) {
    const bool is_whole = __builtin_constant_p(count) && count == LANES;
    sum = HP_IS_FLOAT ? hp_vector_times(sum, weights.alpha) : sum;
    if (weights.reads_c)
        sum = add_multiple(weights.beta, is_whole ? load_vector(c) : load_part(c, count), sum);
    if (is_whole)
        store_vector(c, sum);
    else
        store_part(c, sum, count);
}

SPECIALISED void store_tile(tile t, int rows, int vectors, vector sums[SUM_ROWS][TILE_VECTORS]) {
    HP_UNROLL
    for (int64_t i = 0; i < rows; i++) {
        if (i >= t.rows)
            break;
        element *row = (element *)(t.c + i * t.c_stride);
        HP_UNROLL
        for (int64_t v = 0; v < vectors; v++)
            store_sum(FINISHED_SUM(sums, i, v), t.weights, row + v * LANES,
                      v < vectors - 1 ? LANES : t.columns - v * LANES);
    }
}

SPECIALISED void prefetch_row(const char *c, int vectors) {
    HP_UNROLL
    for (int offset = 0; offset < vectors * HP_VECTOR_BYTES; offset += 64)
        __builtin_prefetch(c + offset, false);
    __builtin_prefetch(c + (int64_t)vectors * HP_VECTOR_BYTES - 1, false);
}

/* Hardware keeps up with one cache line of b for each step, but not with four. */
SPECIALISED void prefetch_step(const vector *b) {
    for (int v = 0; HP_VECTOR_BYTES == 64 && v < TILE_VECTORS; v++)
        __builtin_prefetch(b + v);
}

SPECIALISED void add_step(const real *const a[], const vector *b, int64_t p, int rows, int vectors,
                          vector sums[SUM_ROWS][TILE_VECTORS]) {
    HP_UNROLL
    for (int s = 0; s < rows * HP_PARTS; s++) {
        const vector factor = broadcast(a[s / HP_PARTS][p * HP_PARTS + s % HP_PARTS]);
        HP_UNROLL
        for (int v = 0; v < vectors; v++)
            sums[s][v] = multiply_add_reals(factor, b[p * vectors + v], sums[s][v]);
    }
}

/* Past the tile's last row, that row is computed again and not stored. */
SPECIALISED void multiply_tile(tile t, int rows, int vectors, bool is_whole) {
    const real *a[TILE_ROWS];
    vector sums[SUM_ROWS][TILE_VECTORS] = {0};
    HP_UNROLL
    for (int64_t i = 0; i < rows; i++) {
        a[i] = (const real *)(t.a + hp_min(i, t.rows - 1) * t.a_stride);
        prefetch_row(t.c + i * t.c_stride, vectors);
    }
    if (is_whole) {
#pragma GCC unroll 4
        for (int64_t p = 0; p < t.depth; p++) {
            prefetch_step(t.b + (p + STEPS_AHEAD) * TILE_VECTORS);
            add_step(a, t.b, p, rows, vectors, sums);
        }
    } else {
        for (int64_t p = 0; p < t.depth; p++)
            add_step(a, t.b, p, rows, vectors, sums);
    }
    store_tile(t, rows, vectors, sums);
}

/* On its own, it has all the registers for its loop. */
static __attribute__((noinline)) void multiply_whole_tile(const tile *given) {
    tile t = *given;
    t.rows = TILE_ROWS, t.columns = TILE_COLUMNS;
    multiply_tile(t, TILE_ROWS, TILE_VECTORS, true);
}

SPECIALISED void multiply_tile_of_width(tile t, int vectors) {
    if (t.rows > SHORT_ROWS)
        multiply_tile(t, TILE_ROWS, vectors, false);
    else
        multiply_tile(t, SHORT_ROWS, vectors, false);
}

static __attribute__((noinline)) void multiply_edge_tile(const tile *t) {
    if (t->columns <= LANES)
        multiply_tile(*t, TILE_ROWS, 1, false);
    else if (TILE_VECTORS == 2 || t->columns <= 2 * LANES)
        multiply_tile_of_width(*t, 2);
    else if (t->columns <= 3 * LANES)
        multiply_tile_of_width(*t, TILE_VECTORS - 1);
    else
        multiply_tile_of_width(*t, TILE_VECTORS);
}

/* The next strip's rows lie far apart, so each tile asks for some of their cache lines. */
SPECIALISED void prefetch_next_strip(tile t, int64_t first, int64_t end) {
    for (int64_t offset = first; offset < end; offset += 64) {
        HP_UNROLL
        for (int64_t i = TILE_ROWS; i < 2 * TILE_ROWS; i++)
            __builtin_prefetch(t.a + i * t.a_stride + offset, 0, 2);
    }
}

static void multiply(const hp_matrix *a, const void *packed, hp_weights weights,
                     const hp_matrix *c) {
    tile t = {.a_stride = a->row_stride,
              .c_stride = c->row_stride,
              .depth = a->columns,
              .weights = scaling_of(weights)};
    const int64_t far_bytes = llabs(t.a_stride) > 256 ? t.depth * SIZE : 0;
    const int64_t share =
        hp_round_up(far_bytes * TILE_COLUMNS / hp_max(c->columns, 4 * TILE_COLUMNS), 64);
    for (int64_t i = 0; i < c->rows; i += t.rows) {
        const int64_t left = c->rows - i;
        const bool is_short = left <= 2 * SHORT_ROWS && c->columns > LANES;
        t.rows = hp_min(left, is_short ? SHORT_ROWS : TILE_ROWS);
        t.a = hp_matrix_at(*a, i, 0);
        for (int64_t j = 0, fetched = 0; j < c->columns; j += TILE_COLUMNS, fetched += share) {
            prefetch_next_strip(t, fetched, hp_min(fetched + share, far_bytes));
            t.b = (const vector *)((const element *)packed + j * t.depth);
            t.c = hp_matrix_at(*c, i, j);
            t.columns = hp_min(TILE_COLUMNS, c->columns - j);
            if (t.rows == TILE_ROWS && t.columns == TILE_COLUMNS)
                multiply_whole_tile(&t);
            else
                multiply_edge_tile(&t);
        }
    }
}

#endif
