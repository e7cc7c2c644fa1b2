/* The kernels of a product, for one element type and SIMD level. kernels.h has their contract. */
#include "linalg/cpu/typed/packing.h"
#include "linalg/cpu/typed/small_product.h"
#include "linalg/cpu/typed/sums.h"

SPECIALISED void store_element(element result, scaling weights, element *c) {
    const element scaled = HP_IS_FLOAT ? hp_times(weights.alpha, result) : result;
    *c = weights.reads_c ? multiply_add(weights.beta, *c, scaled) : scaled;
}

static void store(const hp_matrix *result, hp_weights weights, const hp_matrix *c) {
    const hp_matrix from = *result, to = *c;
    const scaling own = scaling_of(weights);
    for (int64_t i = 0; i < to.rows; i++)
        for (int64_t j = 0; j < to.columns; j++)
            store_element(*element_at(&from, i, j), own, element_at(&to, i, j));
}

SPECIALISED void store_tile(vector sums[SUM_ROWS][TILE_VECTORS], scaling weights, bool reads_c,
                            char *c, int64_t row_stride) {
#pragma GCC unroll 12
    for (int64_t i = 0; i < TILE_ROWS; i++, c += row_stride) {
#pragma GCC unroll 2
        for (int64_t v = 0; v < TILE_VECTORS; v++) {
            element *place = (element *)c + v * LANES;
            const vector sum = FINISHED_SUM(sums, i, v);
            const vector scaled = HP_IS_FLOAT ? hp_vector_times(sum, weights.alpha) : sum;
            store_vector(place,
                         reads_c ? add_multiple(weights.beta, load_vector(place), scaled) : scaled);
        }
    }
}

SPECIALISED void prefetch_tile(const char *c, int64_t row_stride) {
    for (int64_t i = 0; i < TILE_ROWS; i++, c += row_stride) {
        for (int64_t offset = 0; offset < TILE_COLUMNS * SIZE; offset += 64)
            __builtin_prefetch(c + offset, 1);
        __builtin_prefetch(c + TILE_COLUMNS * SIZE - 1, 1);
    }
}

static void multiply_tile(int64_t depth, const void *left, const void *right, hp_weights weights,
                          char *c, int64_t row_stride) {
    const real *a = left;
    const vector *b = right;
    vector sums[SUM_ROWS][TILE_VECTORS] = {0};
    prefetch_tile(c, row_stride);
#pragma GCC unroll 4
    for (int64_t p = 0; p < depth; p++, a += SUM_ROWS, b += TILE_VECTORS) {
#pragma GCC unroll 12
        for (int64_t i = 0; i < SUM_ROWS; i++)
            for (int64_t v = 0; v < TILE_VECTORS; v++)
                sums[i][v] = multiply_add_reals(broadcast(a[i]), b[v], sums[i][v]);
    }
    if (weights.beta == 0)
        store_tile(sums, scaling_of(weights), false, c, row_stride);
    else
        store_tile(sums, scaling_of(weights), true, c, row_stride);
}

/* The kernels below take this many rows or columns of a in one pass. */
enum { GROUP = 4 };

SPECIALISED void multiply_row_group(hp_product product, int64_t first, int64_t rows) {
    for (int64_t j = 0; j < product.c.columns; j++) {
        element sums[GROUP] = {0};
        for (int64_t p = 0; p < product.a.columns; p++)
            for (int64_t i = 0; i < rows; i++)
                sums[i] = multiply_add(*element_at(&product.a, first + i, p),
                                       *element_at(&product.b, p, j), sums[i]);
        for (int64_t i = 0; i < rows; i++)
            store_element(sums[i], scaling_of(product.weights),
                          element_at(&product.c, first + i, j));
    }
}

static void multiply_unpacked(const hp_product *whole) {
    const hp_product product = *whole;
    int64_t i = 0;
    for (; i + GROUP <= product.c.rows; i += GROUP)
        multiply_row_group(product, i, GROUP);
    for (; i < product.c.rows; i++)
        multiply_row_group(product, i, 1);
}

SPECIALISED void add_row_group(hp_matrix a, int64_t rows, const element *x, element *sums) {
    vector partial[GROUP][2] = {0};
    int64_t p = 0;
    for (; p + 2 * LANES <= a.columns; p += 2 * LANES)
        for (int64_t i = 0; i < rows; i++)
            for (int64_t v = 0; v < 2; v++)
                partial[i][v] =
                    multiply_add_vectors(load_vector(element_at(&a, i, 0) + p + v * LANES),
                                         load_vector(x + p + v * LANES), partial[i][v]);
    for (int64_t i = 0; i < rows; i++) {
        const union {
            vector all;
            element at[LANES];
        } lanes = {multiply_add_reals(broadcast(1), partial[i][0], partial[i][1])};
        element sum = hp_zero();
        for (int64_t lane = 0; p > 0 && lane < LANES; lane++)
            sum = add(lanes.at[lane], sum);
        for (int64_t q = p; q < a.columns; q++)
            sum = multiply_add(element_at(&a, i, 0)[q], x[q], sum);
        sums[i] = add(sum, sums[i]);
    }
}

static void add_row_products(const hp_matrix *a, const void *x, void *sums) {
    int64_t i = 0;
    for (; i + GROUP <= a->rows; i += GROUP)
        add_row_group(hp_matrix_rows_from(*a, i), GROUP, x, (element *)sums + i);
    for (; i < a->rows; i++)
        add_row_group(hp_matrix_rows_from(*a, i), 1, x, (element *)sums + i);
}

SPECIALISED void add_column_group(hp_matrix a, int64_t columns, const element *restrict x,
                                  element *restrict sums) {
    int64_t i = 0;
    for (; i + LANES <= a.rows; i += LANES) {
        vector sum = load_vector(sums + i);
        for (int64_t p = 0; p < columns; p++)
            sum = add_multiple(x[p], load_vector(element_at(&a, 0, p) + i), sum);
        store_vector(sums + i, sum);
    }
    for (; i < a.rows; i++)
        for (int64_t p = 0; p < columns; p++)
            sums[i] = multiply_add(element_at(&a, 0, p)[i], x[p], sums[i]);
}

static void add_column_products(const hp_matrix *a, const void *x, void *sums) {
    int64_t p = 0;
    for (; p + GROUP <= a->columns; p += GROUP)
        add_column_group(hp_matrix_columns_from(*a, p), GROUP, (const element *)x + p, sums);
    for (; p < a->columns; p++)
        add_column_group(hp_matrix_columns_from(*a, p), 1, (const element *)x + p, sums);
}

/* The right block takes half of the smallest L2 that is usual for the level. */
#define RIGHT_BLOCK_BYTES ((int64_t)(HP_VECTOR_BYTES == 64 ? 512 : 256) << 10)
#define BLOCK_DEPTH ((int64_t)(sizeof(real) == 8 ? 256 : 512))

const hp_product_kernels HP_TABLE = {
    .dtype = HP_DTYPE,
    .size = SIZE,
    .tile_rows = TILE_ROWS,
    .tile_columns = TILE_COLUMNS,
    .block_rows = 2064 / TILE_ROWS * TILE_ROWS,
    .block_columns = RIGHT_BLOCK_BYTES / (BLOCK_DEPTH * SIZE),
    .block_depth = BLOCK_DEPTH,
    .convert = convert,
    .pack_left = pack_left,
    .pack_right = pack_right,
    .multiply_tile = multiply_tile,
    .store = store,
    .multiply_unpacked = multiply_unpacked,
    .multiply_each = HP_IS_FLOAT ? multiply_each : NULL,
    .add_row_products = add_row_products,
    .add_column_products = add_column_products,
};
