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

static inline void multiply_any_tile(const hp_product_kernels *kernels, int64_t depth,
                                     const char *left, const char *right, hp_weights weights,
                                     hp_matrix c) {
    if (c.rows == kernels->tile_rows && c.columns == kernels->tile_columns &&
        c.column_stride == kernels->size)
        kernels->multiply_tile(depth, left, right, weights, c.data, c.row_stride);
    else
        multiply_odd_tile(kernels, depth, left, right, weights, c);
}

static inline void prefetch_range(const char *bytes, int64_t first, int64_t end) {
    for (int64_t offset = first; offset < end; offset += 64)
        __builtin_prefetch(bytes + offset, 0, 2);
}

/* While one left sliver is in use the next comes from L3, a few lines with each tile. Shallow
 * slivers follow each other so quickly that the hardware's prefetcher does better alone. */
void hp_packed_multiply(const hp_product_kernels *kernels, int64_t depth, const char *left,
                        const char *right, hp_weights weights, hp_matrix c) {
    const int64_t height = kernels->tile_rows, width = kernels->tile_columns;
    const int64_t step = depth * kernels->size, sliver_bytes = height * step;
    const int64_t ahead =
        depth <= 128 ? 0 : hp_round_up(sliver_bytes * width / hp_max(c.columns, 4 * width), 64);
    for (int64_t i = 0; i < c.rows; i += height, left += sliver_bytes) {
        const hp_matrix strip = hp_matrix_rows(c, i, height);
        for (int64_t j = 0, fetched = 0; j < c.columns; j += width, fetched += ahead) {
            prefetch_range(left + sliver_bytes, fetched, hp_min(fetched + ahead, sliver_bytes));
            multiply_any_tile(kernels, depth, left, right + j * step, weights,
                              hp_matrix_columns(strip, j, width));
        }
    }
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
                multiply_any_tile(product, i, left, sliver, (hp_weights){-1, 1}, tile);
            kernels.elimination->substitute_tile(tile.rows, left + i * height * product->size, unit,
                                                 tile.data);
        }
    }
    kernels.elimination->unpack_right(right, &x);
}
