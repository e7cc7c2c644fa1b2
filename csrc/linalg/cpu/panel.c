/* Factors the panels of a blocked LU, and applies them to other blocks. */
#include "linalg/cpu/panel.h"

#include <string.h>

#include "linalg/cpu/packed.h"
#include "linalg/cpu/parallel.h"

int64_t hp_panel_leaf_bytes(hp_kernels kernels, hp_matrix panel) {
    return hp_min(panel.columns, kernels.elimination->leaf_columns) *
           hp_spread_stride(kernels.product, panel.rows);
}

typedef struct {
    const hp_panel_space *space;
    hp_matrix from, to;
} rows_job;

static void copy_rows(const void *context, hp_range rows) {
    const rows_job *job = context;
    const hp_matrix from = hp_matrix_rows(job->from, rows.first, rows.count);
    const hp_matrix to = hp_matrix_rows(job->to, rows.first, rows.count);
    job->space->kernels.product->convert(&from, &to);
}

static void copy(hp_panel_space space, hp_matrix from, hp_matrix to) {
    hp_errands_run(space.board, space.role,
                   (hp_row_job){copy_rows, &(rows_job){&space, from, to}, to.rows, HP_CACHE_LINE,
                                HP_WORK_PER_ELEMENT * (double)to.columns});
}

/* to -= from * packed. */
static void update_rows(const void *context, hp_range rows) {
    const rows_job *job = context;
    hp_packed_multiply(job->space->kernels.product,
                       hp_matrix_rows(job->from, rows.first, rows.count), job->space->packed,
                       (hp_weights){-1, 1}, hp_matrix_rows(job->to, rows.first, rows.count));
}

/* Factors a leaf in a copy whose columns are contiguous. */
static void factor_leaf(hp_panel_space space, hp_matrix leaf, int32_t *pivots) {
    const hp_product_kernels *product = space.kernels.product;
    const int64_t stride = hp_spread_stride(product, leaf.rows);
    const int64_t last_line = (leaf.rows * product->size - 1) / HP_CACHE_LINE * HP_CACHE_LINE;
    const hp_matrix columns = {space.leaf,    leaf.rows, leaf.columns,
                               product->size, stride,    leaf.dtype};
    for (int64_t j = 0; j < leaf.columns; j++)
        memset(space.leaf + j * stride + last_line, 0, HP_CACHE_LINE);
    copy(space, leaf, columns);
    space.kernels.elimination->factor_leaf(&columns, pivots);
    copy(space, columns, leaf);
}

void hp_panel_apply(hp_panel_space space, hp_matrix panel, const int32_t *pivots, hp_matrix block) {
    const int64_t count = hp_min(panel.rows, panel.columns);
    const hp_matrix l = hp_matrix_columns(panel, 0, count);
    if (hp_should_stop(0)) /* the pivots may never have been found */
        return;
    space.kernels.elimination->swap_rows(&block, pivots, 0, count);
    hp_packed_substitute(space.kernels, l, true, hp_matrix_rows(block, 0, count), space.packed);
    const rows_job below = {&space, hp_matrix_rows_from(l, count),
                            hp_matrix_rows_from(block, count)};
    hp_errands_run(space.board, space.role,
                   (hp_row_job){update_rows, &below, below.to.rows,
                                space.kernels.product->tile_rows, (double)(count * block.columns)});
}

/* Factors a panel by Toledo's recursion: halving the columns leaves most of the work to the
 * micro-kernel. */
void hp_panel_factor(hp_panel_space space, hp_matrix panel, int32_t *pivots) {
    const hp_elimination_kernels *elimination = space.kernels.elimination;
    if (panel.columns <= elimination->leaf_columns) {
        factor_leaf(space, panel, pivots);
        return;
    }
    const int64_t half = hp_round_up(panel.columns / 2, elimination->leaf_columns);
    const hp_matrix left = hp_matrix_columns(panel, 0, half);
    const hp_matrix right = hp_matrix_columns_from(panel, half);
    hp_panel_factor(space, left, pivots);
    hp_panel_apply(space, left, pivots, right);
    if (panel.rows <= half || hp_should_stop(0))
        return;
    hp_panel_factor(space, hp_matrix_rows_from(right, half), pivots + half);
    if (hp_should_stop(0))
        return;
    const int64_t count = hp_min(panel.rows, panel.columns);
    for (int64_t i = half; i < count; i++)
        pivots[i] += (int32_t)half;
    elimination->swap_rows(&left, pivots, half, count);
}
