/* LU has three levels. Blocks of columns are taken from left to right, and each updates the rest of
 * the matrix in one product. A block is halved down to panels. A panel is factored in a copy with
 * contiguous columns, a span in each launch, and then its swaps are applied to whole rows.
 *
 * A panel leaves most of a GPU idle. So where it is a whole block, the block before it updates the
 * panel's columns first, and the panel is factored on the side queue while the rest are updated. */
#include "linalg/gpu/elimination.h"

#include "device/overlap.h"
#include "linalg/gpu/gemm.h"
#include "linalg/gpu/passes.h"
#include "linalg/gpu/programs.h"
#include "linalg/scratch.h"

/* Chooses the program for swaps and substitution. The flat kernels are the quicker for a triangle
 * that they can take in one piece. */
static hp_status choose_row_program(const hp_gpu_job *job, int64_t order, hp_gpu_program *program) {
    const hp_gpu_shapes shapes = hp_gpu_row_shapes(&job->info, job->working);
    const int flat = shapes.count - 1;
    return hp_gpu_program_choose(job, HP_PROGRAM_ROWS, &shapes,
                                 order <= shapes.at[flat].order ? flat : 0, program);
}

static hp_status launch_on_columns(const hp_gpu_job *job, const hp_gpu_program *program,
                                   int64_t columns, hp_launch launch) {
    const int width = program->shape.members > 1 ? HP_GROUP_COLUMNS : hp_gpu_run(job);
    launch.items = job->items * hp_divide_up(columns, width);
    return hp_gpu_launch(job, program, launch);
}

static hp_status swap_some_rows(const hp_gpu_job *job, const hp_gpu_program *program,
                                hp_gpu_matrix pivots, int64_t first, int64_t end, bool undo,
                                hp_gpu_matrix x) {
    const hp_swap_arguments arguments = {job->stack, x.layout, pivots.layout, first, end, undo};
    return launch_on_columns(job, program, x.layout.columns,
                             (hp_launch){"hp_swap_rows", .buffers = {x.buffer, pivots.buffer},
                                         &arguments, sizeof arguments});
}

hp_status hp_gpu_swap_rows(hp_gpu_job *job, hp_gpu_matrix pivots, bool undo, hp_gpu_matrix x) {
    hp_gpu_program program;
    HP_TRY(choose_row_program(job, x.layout.rows, &program));
    return swap_some_rows(job, &program, pivots, 0, pivots.layout.columns, undo, x);
}

/* About half of `count`, which exceeds one grain, in whole grains. */
static int64_t first_half(int64_t count, int64_t grain) {
    return hp_round_up(count / 2, grain);
}

static hp_status subtract_product(hp_gpu_job *job, hp_gpu_matrix a, hp_gpu_matrix b,
                                  hp_gpu_matrix c) {
    return hp_gpu_gemm(job, (hp_gpu_product){a, b, c, .alpha = -1, .beta = 1});
}

static hp_gpu_matrix rest_of(hp_gpu_matrix m, int64_t row, int64_t column) {
    return hp_gpu_part(m, row, column, INT64_MAX, INT64_MAX);
}

static bool is_within_reach(const hp_gpu_job *job, const hp_gpu_shape *shape, const hp_layout *x) {
    const int64_t cost = 4; /* of a multiply-add, beside one in a tile */
    return x->rows <= shape->order ||
           (x->rows <= shape->reach &&
            cost * job->items * x->columns * (x->rows * x->rows / 2) <= job->work_limit);
}

/* Substitutes forwards by halving the triangle, which turns most of the work into products. */
static hp_status substitute_forward(hp_gpu_job *job, const hp_gpu_program *program,
                                    hp_gpu_matrix lower, bool unit, hp_gpu_matrix x) {
    if (is_within_reach(job, &program->shape, &x.layout)) {
        const hp_substitute_arguments arguments = {job->stack, lower.layout, x.layout, unit};
        return launch_on_columns(job, program, x.layout.columns,
                                 (hp_launch){"hp_substitute", .buffers = {x.buffer, lower.buffer},
                                             &arguments, sizeof arguments});
    }
    const int64_t half = first_half(x.layout.rows, program->shape.order);
    const hp_gpu_matrix top = hp_gpu_part(x, 0, 0, half, INT64_MAX), bottom = rest_of(x, half, 0);
    HP_TRY(substitute_forward(job, program, hp_gpu_part(lower, 0, 0, half, half), unit, top));
    HP_TRY(subtract_product(job, hp_gpu_part(lower, half, 0, INT64_MAX, half), top, bottom));
    return substitute_forward(job, program, rest_of(lower, half, half), unit, bottom);
}

static hp_gpu_matrix upside_down(hp_gpu_matrix m) {
    m.buffer.offset += (m.layout.rows - 1) * m.layout.row_step;
    m.layout.row_step = -m.layout.row_step;
    return m;
}

hp_status hp_gpu_substitute(hp_gpu_job *job, hp_gpu_matrix t, hp_triangle triangle,
                            hp_gpu_matrix x) {
    hp_gpu_program program;
    HP_TRY(choose_row_program(job, x.layout.rows, &program));
    if (triangle.upper) { /* it is a lower one with the unknowns in reverse */
        t = hp_gpu_transposed(upside_down(hp_gpu_transposed(upside_down(t))));
        x = upside_down(x);
    }
    return substitute_forward(job, &program, t, triangle.unit, x);
}

typedef struct {
    hp_gpu_job *job;
    hp_gpu_matrix a, pivots;
    hp_gpu_program leaf, rows;
    hp_gpu_product postponed; /* the update that goes beside the next panel, if it has columns */
} factorisation;

/* Chooses the program that factors leaves. A team should have a few rows for each member, and a
 * long stack of tiny matrices needs none. */
static hp_status choose_leaf_program(const hp_gpu_job *job, int64_t rows, hp_gpu_program *program) {
    const hp_gpu_shapes shapes = hp_gpu_leaf_shapes(&job->info, job->working);
    const int flat = shapes.count - 1;
    int chosen = 0;
    while (chosen + 1 < flat && rows <= 4 * (int64_t)shapes.at[chosen + 1].members)
        chosen++;
    if (rows <= shapes.at[flat].panel && job->items >= hp_gpu_long_stack(&job->info))
        chosen = flat;
    return hp_gpu_program_choose(job, HP_PROGRAM_LEAF, &shapes, chosen, program);
}

static hp_status factor_leaves(const factorisation *self, hp_gpu_matrix panel, int64_t top) {
    hp_gpu_job *job = self->job;
    const int64_t columns = panel.layout.columns;
    for (int64_t first = 0, end = 0; first < columns; first = end) {
        end = hp_min(first + self->leaf.shape.span, columns);
        const hp_leaf_arguments arguments = {job->stack, panel.layout, self->pivots.layout,
                                             first,      end,          top};
        HP_TRY(hp_gpu_launch(job, &self->leaf,
                             (hp_launch){"hp_factor_leaf", job->items,
                                         .buffers = {panel.buffer, self->pivots.buffer}, &arguments,
                                         sizeof arguments}));
        HP_TRY(subtract_product(job, hp_gpu_part(panel, end, first, INT64_MAX, end - first),
                                hp_gpu_part(panel, first, end, end - first, INT64_MAX),
                                rest_of(panel, end, end)));
    }
    return HP_OK;
}

static hp_status factor_beside_update(factorisation *self, hp_gpu_matrix panel, int64_t top) {
    hp_gpu_job *job = self->job;
    HP_TRY(hp_overlap_fork(job->device, &job->queue, job->error));
    void *const side = job->queue;
    hp_status status = factor_leaves(self, panel, top);
    job->queue = NULL;
    if (status == HP_OK)
        status = hp_gpu_gemm(job, self->postponed);
    self->postponed = (hp_gpu_product){0};
    return hp_overlap_join(job->device, side, status, job->error);
}

static hp_status factor_panel(factorisation *self, int64_t first, int64_t count) {
    hp_gpu_job *job = self->job;
    const hp_gpu_matrix place = hp_gpu_part(self->a, first, first, INT64_MAX, count);
    const int64_t rows = place.layout.rows;
    const int64_t padded = hp_padded_columns(rows + job->lanes - 1, job->working);
    hp_gpu_matrix columns;
    HP_TRY(hp_gpu_borrow(job, HP_SPACE_PANEL, count, padded, count * padded * job->size, &columns));
    HP_TRY(hp_gpu_copy(job, place, hp_gpu_transposed(columns)));
    const hp_gpu_matrix panel = hp_gpu_part(hp_gpu_transposed(columns), 0, 0, rows, count);
    HP_TRY(self->postponed.c.layout.columns > 0 ? factor_beside_update(self, panel, first)
                                                : factor_leaves(self, panel, first));
    /* One launch swaps both sides, and with them the stale columns that the copy then replaces. */
    if (count < self->a.layout.columns)
        HP_TRY(
            swap_some_rows(job, &self->rows, self->pivots, first, first + count, false, self->a));
    return hp_gpu_copy(job, panel, place);
}

/* Applies `count` factored columns to the `width` columns after them. Of those, the first `urgent`
 * are updated now, and the others beside the next panel. */
static hp_status eliminate(factorisation *self, int64_t first, int64_t count, int64_t width,
                           int64_t urgent) {
    const int64_t end = first + count;
    const hp_gpu_matrix upper = hp_gpu_part(self->a, first, end, count, width);
    if (upper.layout.columns == 0)
        return HP_OK;
    HP_TRY(substitute_forward(self->job, &self->rows,
                              hp_gpu_part(self->a, first, first, count, count), true, upper));
    const hp_gpu_matrix lower = hp_gpu_part(self->a, end, first, INT64_MAX, count);
    const hp_gpu_matrix rest = hp_gpu_part(self->a, end, end, INT64_MAX, width);
    if (urgent < upper.layout.columns)
        self->postponed = (hp_gpu_product){lower, rest_of(upper, 0, urgent),
                                           rest_of(rest, 0, urgent), .alpha = -1, .beta = 1};
    return subtract_product(self->job, lower, hp_gpu_part(upper, 0, 0, count, urgent),
                            hp_gpu_part(rest, 0, 0, INT64_MAX, urgent));
}

static hp_status factor_block(factorisation *self, int64_t first, int64_t count) {
    if (count <= self->leaf.shape.panel)
        return factor_panel(self, first, count);
    const int64_t half = first_half(count, self->leaf.shape.panel);
    HP_TRY(factor_block(self, first, half));
    HP_TRY(eliminate(self, first, half, count - half, INT64_MAX));
    return factor_block(self, first + half, count - half);
}

/* Sizes the workspaces for an LU's largest products in advance. Those apply the first block, and
 * the products before them would make the workspaces grow step by step. */
static void expect_products(hp_gpu_job *job, const hp_gpu_matrix *a) {
    const int64_t block = job->style->block, line_bytes = job->items * block * job->size;
    if (hp_min(a->layout.rows, a->layout.columns) < 2 * block)
        return;
    job->spaces.at[HP_SPACE_A].expected_bytes =
        hp_min(a->layout.rows * line_bytes, job->space_limit);
    job->spaces.at[HP_SPACE_B].expected_bytes =
        hp_min(a->layout.columns * line_bytes, job->space_limit);
}

hp_status hp_gpu_factor(hp_gpu_job *job, hp_gpu_matrix a, hp_gpu_matrix pivots) {
    const int64_t steps = hp_min(a.layout.rows, a.layout.columns);
    factorisation self = {.job = job, .a = a, .pivots = pivots};
    expect_products(job, &a);
    HP_TRY(choose_leaf_program(job, a.layout.rows, &self.leaf));
    if (a.layout.columns > hp_min(steps, self.leaf.shape.panel))
        HP_TRY(choose_row_program(job, steps, &self.rows));
    const int64_t block = job->style->block;
    const bool looks_ahead = self.leaf.shape.panel >= block && job->items < job->info.units;
    for (int64_t first = 0; first < steps; first += block) {
        const int64_t count = hp_min(block, steps - first);
        const int64_t next = hp_min(block, steps - first - count);
        HP_TRY(factor_block(&self, first, count));
        HP_TRY(eliminate(&self, first, count, INT64_MAX, looks_ahead && next ? next : INT64_MAX));
    }
    return HP_OK;
}
