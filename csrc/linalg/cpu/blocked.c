/* Goto's blocked product, mirrored for results in C order: a block of b is packed into L2, and the
 * rows of a sweep past it. They are read where they lie, if they are native and contiguous. */
#include "linalg/cpu/blocked.h"

#include <stdlib.h>

#include "linalg/cpu/packed.h"
#include "linalg/cpu/parallel.h"

/* Other rows are copied first, this many tiles' worth at a time, and used while they are in L2. */
enum { SLAB_TILES = 16, MOST_KEPT_BYTES = 9 << 18 };
/* The limits for a narrow product (see is_narrow). With few rows, b is used too briefly to pay for
 * packing it. */
enum { FEW_ROWS = 32, FEW_COLUMNS = 16, CLOSE_BYTES = 256 };

static int64_t slab_rows(const hp_product_kernels *kernels) {
    return SLAB_TILES * kernels->tile_rows;
}

/* The most columns in a block of b. A shallow block may be wider, which makes longer runs in c. */
static int64_t most_columns(const hp_product_kernels *kernels, int64_t depth) {
    return kernels->block_columns * hp_max(1, kernels->block_depth / 2 / depth);
}

static int64_t packed_bytes(const hp_product_kernels *kernels, const hp_product *product) {
    const int64_t depth = hp_min(product->b.rows, kernels->block_depth);
    return hp_min(hp_packed_bytes(kernels, depth, product->b.columns),
                  hp_packed_bytes(kernels, kernels->block_depth, kernels->block_columns));
}

/* Whether the rows of a that are copied for one block of b are kept for the other blocks. */
static bool keeps_copy(const hp_product_kernels *kernels, const hp_product *product) {
    return !hp_has_usable_rows(kernels, product->a) && product->b.columns > kernels->block_columns;
}

static int64_t most_kept_rows(const hp_product_kernels *kernels) {
    const int64_t rows = MOST_KEPT_BYTES / hp_spread_stride(kernels, kernels->block_depth);
    return hp_min(hp_round_up(hp_max(rows, slab_rows(kernels)), kernels->tile_rows),
                  kernels->block_rows);
}

int64_t hp_blocked_workspace(const hp_product_kernels *kernels, const hp_product *product) {
    const int64_t most =
        keeps_copy(kernels, product) ? most_kept_rows(kernels) : slab_rows(kernels);
    const int64_t rows =
        hp_has_usable_rows(kernels, product->a) ? 0 : hp_min(product->a.rows, most);
    const int64_t stride = hp_spread_stride(kernels, hp_min(product->b.rows, kernels->block_depth));
    return packed_bytes(kernels, product) + rows * stride;
}

/* Copies a's rows a slab at a time, and multiplies each slab by the packed block. With `keeps`, all
 * of a's rows are in `copy` afterwards. Otherwise its first slab is reused. */
static void copy_and_multiply(const hp_product_kernels *kernels, const hp_product *block,
                              const char *packed, hp_matrix copy, bool keeps) {
    const int64_t height = slab_rows(kernels);
    for (int64_t i = 0; i < copy.rows; i += height) {
        const hp_matrix from = hp_matrix_rows(block->a, i, height);
        const hp_matrix to = hp_matrix_rows(copy, keeps ? i : 0, from.rows);
        kernels->convert(&from, &to);
        hp_packed_multiply(kernels, to, packed, block->weights,
                           hp_matrix_rows(block->c, i, height));
    }
}

static void multiply_step(const hp_product_kernels *kernels, const hp_product *step, char *packed,
                          char *room) {
    const int64_t depth = step->b.rows, columns = step->c.columns;
    const int64_t width =
        hp_even_piece(columns, most_columns(kernels, depth), kernels->tile_columns);
    const bool copies = !hp_has_usable_rows(kernels, step->a);
    hp_matrix copy = hp_matrix_dense(kernels, room, step->a.rows, depth);
    copy.row_stride = hp_spread_stride(kernels, depth);
    const double work = hp_matrix_area(step->a) * (double)width;
    for (int64_t j = 0; j < columns && !hp_stops_before(work); j += width) {
        const hp_product block = {step->a, hp_matrix_columns(step->b, j, width),
                                  hp_matrix_columns(step->c, j, width), step->weights};
        kernels->pack(&block.b, packed);
        if (copies && j == 0)
            copy_and_multiply(kernels, &block, packed, copy, width < columns);
        else
            hp_packed_multiply(kernels, copies ? copy : block.a, packed, block.weights, block.c);
    }
}

/* Whether c has so few columns that copying a would cost as much as using it. a is then read in
 * place, which hardware can prefetch if its columns are few, or close together. */
static bool is_narrow(const hp_product_kernels *kernels, const hp_product *step) {
    const hp_matrix a = step->a;
    return step->c.columns < kernels->tile_columns && step->c.column_stride == kernels->size &&
           a.dtype == kernels->dtype && a.dtype != HP_BOOL &&
           (a.columns <= FEW_COLUMNS ||
            (llabs(a.column_stride) <= CLOSE_BYTES && a.rows <= FEW_ROWS));
}

static void multiply_narrow_step(const hp_product_kernels *kernels, hp_product step, char *packed) {
    const int64_t padded = hp_round_up(step.b.columns, kernels->lanes);
    const bool is_loadable = kernels->has_masks || padded == step.b.columns;
    if (step.a.rows > FEW_ROWS || !is_loadable || !hp_has_usable_rows(kernels, step.b)) {
        kernels->pack(&step.b, packed);
        step.b = hp_matrix_dense(kernels, packed, step.b.rows, padded);
    }
    kernels->multiply_narrow(&step);
}

void hp_blocked_multiply(const hp_product_kernels *kernels, const hp_product *product,
                         char *workspace) {
    const int64_t most =
        keeps_copy(kernels, product) ? most_kept_rows(kernels) : kernels->block_rows;
    const int64_t height = hp_even_piece(product->c.rows, most, kernels->tile_rows);
    const int64_t depth = hp_even_piece(product->b.rows, kernels->block_depth, 1);
    char *room = workspace + packed_bytes(kernels, product);
    for (int64_t i = 0; i < product->c.rows; i += height) {
        for (int64_t p = 0; p < product->b.rows; p += depth) {
            const hp_product step = {
                .a = hp_matrix_columns(hp_matrix_rows(product->a, i, height), p, depth),
                .b = hp_matrix_rows(product->b, p, depth),
                .c = hp_matrix_rows(product->c, i, height),
                .weights = {product->weights.alpha, p == 0 ? product->weights.beta : 1},
            };
            if (hp_stops_before(HP_WORK_PER_ELEMENT * hp_matrix_area(step.a)))
                return;
            if (is_narrow(kernels, &step))
                multiply_narrow_step(kernels, step, workspace);
            else
                multiply_step(kernels, &step, workspace, room);
        }
    }
}
