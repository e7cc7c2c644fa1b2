#include "linalg/cpu/packed.h"

int64_t hp_packed_left_bytes(const hp_product_kernels *kernels, int64_t rows, int64_t depth) {
    const int64_t elements = hp_round_up(rows, kernels->tile_rows) * depth;
    return hp_round_up(elements * kernels->size, HP_PACK_ALIGNMENT);
}

int64_t hp_packed_right_bytes(const hp_product_kernels *kernels, int64_t depth, int64_t columns) {
    const int64_t elements = depth * hp_round_up(columns, kernels->tile_columns);
    return hp_round_up(elements * kernels->size, HP_PACK_ALIGNMENT);
}

/* A tile that is cut short, or whose rows are not contiguous, goes through a buffer. */
static void multiply_odd_tile(const hp_product_kernels *kernels, int64_t depth, const char *left,
                              const char *right, hp_weights weights, hp_matrix c) {
    _Alignas(HP_PACK_ALIGNMENT) char buffer[HP_MAX_TILE_BYTES];
    const hp_matrix tile = hp_matrix_dense(kernels, buffer, c.rows, kernels->tile_columns);
    kernels->multiply_tile(depth, left, right, (hp_weights){1, 0}, buffer, tile.row_stride);
    kernels->store(&tile, weights, &c);
}

/* One left sliver times every right sliver: c has at most tile_rows rows. */
static void multiply_sliver(const hp_product_kernels *kernels, int64_t depth, const char *left,
                            const char *right, hp_weights weights, hp_matrix c) {
    const int64_t width = kernels->tile_columns, right_bytes = depth * width * kernels->size;
    int64_t j = 0;
    if (c.rows == kernels->tile_rows && c.column_stride == kernels->size)
        for (; j + width <= c.columns; j += width, right += right_bytes)
            kernels->multiply_tile(depth, left, right, weights, hp_matrix_at(c, 0, j),
                                   c.row_stride);
    for (; j < c.columns; j += width, right += right_bytes)
        multiply_odd_tile(kernels, depth, left, right, weights, hp_matrix_columns(c, j, width));
}

void hp_packed_multiply(const hp_product_kernels *kernels, int64_t depth, const char *left,
                        const char *right, hp_weights weights, hp_matrix c) {
    for (int64_t i = 0; i < c.rows; i += kernels->tile_rows)
        multiply_sliver(kernels, depth, left + i * depth * kernels->size, right, weights,
                        hp_matrix_rows(c, i, kernels->tile_rows));
}

void hp_packed_substitute(hp_kernels kernels, const char *lower, bool unit, hp_matrix x,
                          char *right) {
    const hp_product_kernels *product = kernels.product;
    const int64_t height = product->tile_rows, width = product->tile_columns;
    product->pack_right(&x, right);
    for (int64_t i = 0; i < x.rows; i += height) {
        const char *left = lower + i * x.rows * product->size;
        for (int64_t j = 0; j < x.columns; j += width) {
            char *sliver = right + j * x.rows * product->size;
            const hp_matrix tile =
                hp_matrix_rows(hp_matrix_dense(product, sliver, x.rows, width), i, height);
            if (i > 0)
                multiply_sliver(product, i, left, sliver, (hp_weights){-1, 1}, tile);
            kernels.elimination->substitute_tile(tile.rows, left + i * height * product->size, unit,
                                                 tile.data);
        }
    }
    kernels.elimination->unpack_right(right, &x);
}
