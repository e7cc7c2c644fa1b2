#include "linalg/cpu/panel.h"

#include "linalg/cpu/packed.h"

int64_t hp_panel_left_bytes(hp_kernels kernels, int64_t rows, int64_t columns) {
    /* The triangle and the rows below it are padded separately; a leaf pads to a cache line. */
    const hp_product_kernels *product = kernels.product;
    const int64_t padding = hp_max(product->tile_rows, HP_PACK_ALIGNMENT / product->size);
    return hp_packed_left_bytes(product, rows + padding, columns) + HP_PACK_ALIGNMENT;
}

int64_t hp_panel_right_bytes(hp_kernels kernels, int64_t columns) {
    return hp_packed_right_bytes(kernels.product, columns, columns);
}

static char *below_triangle(hp_panel_space space, int64_t count) {
    return space.left + hp_packed_left_bytes(space.kernels.product, count, count);
}

void hp_panel_pack(hp_panel_space space, hp_matrix panel) {
    const int64_t count = hp_min(panel.rows, panel.columns);
    const hp_matrix l = hp_matrix_columns(panel, 0, count);
    const hp_matrix triangle = hp_matrix_rows(l, 0, count), below = hp_matrix_rows_from(l, count);
    space.kernels.product->pack_left(&triangle, space.left);
    space.kernels.product->pack_left(&below, below_triangle(space, count));
}

void hp_panel_apply(hp_panel_space space, const int32_t *pivots, int64_t count, hp_matrix block) {
    space.kernels.elimination->swap_rows(&block, pivots, 0, count);
    hp_packed_substitute(space.kernels, space.left, true, hp_matrix_rows(block, 0, count),
                         space.right);
    hp_packed_multiply(space.kernels.product, count, below_triangle(space, count), space.right,
                       (hp_weights){-1, 1}, hp_matrix_rows_from(block, count));
}

/* Toledo's recursion: halving the columns leaves most of the work to the micro-kernel. */
void hp_panel_factor(hp_panel_space space, hp_matrix panel, int32_t *pivots) {
    const hp_elimination_kernels *elimination = space.kernels.elimination;
    if (panel.columns <= elimination->leaf_columns) {
        elimination->factor_leaf(&panel, pivots, space.left);
        return;
    }
    const int64_t half = hp_round_up(panel.columns / 2, elimination->leaf_columns);
    const hp_matrix left = hp_matrix_columns(panel, 0, half);
    const hp_matrix right = hp_matrix_columns_from(panel, half);
    hp_panel_factor(space, left, pivots);
    hp_panel_pack(space, left);
    hp_panel_apply(space, pivots, hp_min(half, panel.rows), right);
    if (panel.rows <= half)
        return;
    hp_panel_factor(space, hp_matrix_rows_from(right, half), pivots + half);
    const int64_t count = hp_min(panel.rows, panel.columns);
    for (int64_t i = half; i < count; i++)
        pivots[i] += (int32_t)half;
    elimination->swap_rows(&left, pivots, half, count);
}
