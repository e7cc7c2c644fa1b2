/* Launches the kernels that copy, pack, scale, scramble, test solutions and take norms. */
#include "linalg/gpu/passes.h"

#include "linalg/gpu/programs.h"

/* What an element costs that is written for the first time, in the multiply-adds of a tile. */
enum { ELEMENT_COST = 512 };

/* How many rows of this length one launch should keep within. */
static int64_t band_of(const hp_gpu_job *job, int64_t columns) {
    return hp_max(job->work_limit / (ELEMENT_COST * job->items * hp_max(columns, 1)), 1);
}

static hp_status pace_pass(const hp_gpu_job *job, int64_t rows, int64_t columns) {
    return hp_gpu_pace(job, ELEMENT_COST * (double)(job->items * rows * columns));
}

/* Launches a kernel of passes.c. A work item takes a run of columns in each of `bands` bands of
 * rows. */
static hp_status launch_pass(hp_gpu_job *job, int64_t bands, int64_t columns, hp_launch launch) {
    hp_gpu_program program;
    HP_TRY(hp_gpu_program_flat(job, HP_PROGRAM_PASSES, &program));
    launch.items = job->items * bands * hp_divide_up(columns, hp_gpu_run(job));
    return hp_gpu_launch(job, &program, launch);
}

static hp_status copy_into_panels(hp_gpu_job *job, hp_gpu_matrix from, hp_gpu_matrix to,
                                  int64_t panels) {
    const hp_copy_arguments arguments = {job->stack, from.layout, to.layout, panels,
                                         to.layout.rows * to.layout.row_step};
    return launch_pass(
        job, panels * hp_divide_up(to.layout.rows, job->style->strip), to.layout.columns,
        (hp_launch){"hp_copy", .buffers = {from.buffer, to.buffer}, &arguments, sizeof arguments});
}

hp_status hp_gpu_copy(hp_gpu_job *job, hp_gpu_matrix from, hp_gpu_matrix to) {
    if (hp_gpu_runs_down(&to))
        from = hp_gpu_transposed(from), to = hp_gpu_transposed(to);
    for (int64_t row = 0, rows = band_of(job, to.layout.columns); row < to.layout.rows;
         row += rows) {
        const hp_gpu_matrix band = hp_gpu_part(to, row, 0, rows, INT64_MAX);
        HP_TRY(pace_pass(job, band.layout.rows, band.layout.columns));
        HP_TRY(copy_into_panels(job, hp_gpu_part(from, row, 0, rows, INT64_MAX), band, 1));
    }
    return HP_OK;
}

hp_status hp_gpu_pack(hp_gpu_job *job, hp_gpu_matrix from, int64_t depth, int64_t width,
                      hp_gpu_space space, hp_buffer *packed) {
    const int64_t panels = hp_divide_up(from.layout.columns, width);
    hp_gpu_matrix to;
    HP_TRY(hp_gpu_borrow(job, space, depth, width, panels * depth * width * job->size, &to));
    *packed = to.buffer;
    return copy_into_panels(job, from, to, panels);
}

hp_status hp_gpu_scale(hp_gpu_job *job, hp_scalar factor, hp_gpu_matrix c) {
    if (hp_gpu_runs_down(&c))
        c = hp_gpu_transposed(c);
    for (int64_t row = 0, rows = band_of(job, c.layout.columns); row < c.layout.rows; row += rows) {
        const hp_gpu_matrix band = hp_gpu_part(c, row, 0, rows, INT64_MAX);
        const hp_scale_arguments arguments = {job->stack, band.layout,
                                              hp_gpu_weights(job, 0, factor)};
        HP_TRY(pace_pass(job, band.layout.rows, band.layout.columns));
        HP_TRY(launch_pass(
            job, band.layout.rows, band.layout.columns,
            (hp_launch){"hp_scale", .buffers = {band.buffer}, &arguments, sizeof arguments}));
    }
    return HP_OK;
}

hp_status hp_gpu_scramble(hp_gpu_job *job, double weight, hp_gpu_matrix c) {
    const hp_scale_arguments arguments = {job->stack, c.layout, hp_gpu_weights(job, weight, 0)};
    return launch_pass(
        job, c.layout.rows, c.layout.columns,
        (hp_launch){"hp_scramble", .buffers = {c.buffer}, &arguments, sizeof arguments});
}

hp_status hp_gpu_find_misfits(hp_gpu_job *job, hp_gpu_matrix a, hp_gpu_matrix x, hp_gpu_matrix b) {
    const int64_t terms = a.layout.columns * b.layout.columns;
    hp_gpu_program program;
    HP_TRY(hp_gpu_program_flat(job, HP_PROGRAM_PASSES, &program));
    for (int64_t row = 0, rows = band_of(job, terms); row < b.layout.rows; row += rows) {
        const hp_gpu_matrix left = hp_gpu_part(a, row, 0, rows, INT64_MAX);
        const hp_gpu_matrix right = hp_gpu_part(b, row, 0, rows, INT64_MAX);
        const hp_misfit_arguments arguments = {job->stack, left.layout, x.layout, right.layout};
        HP_TRY(pace_pass(job, right.layout.rows, terms));
        HP_TRY(hp_gpu_launch(job, &program,
                             (hp_launch){"hp_find_misfits",
                                         job->items * right.layout.rows * right.layout.columns,
                                         .buffers = {left.buffer, x.buffer, right.buffer},
                                         &arguments, sizeof arguments}));
    }
    return HP_OK;
}

int64_t hp_gpu_norm_bytes(const hp_gpu_job *job, int64_t rows, int64_t columns) {
    return hp_divide_up(rows, HP_FOLD_ROWS) * columns * job->size;
}

/* Folds `a` until it is one row, going back and forth between two workspaces. */
static hp_status fold(hp_gpu_job *job, hp_gpu_matrix *a, double weight, bool takes_largest,
                      hp_gpu_space *space) {
    do {
        const int64_t rows = hp_divide_up(a->layout.rows, HP_FOLD_ROWS),
                      columns = a->layout.columns;
        hp_gpu_matrix to;
        *space = *space == HP_SPACE_A ? HP_SPACE_B : HP_SPACE_A;
        HP_TRY(hp_gpu_borrow(job, *space, rows, columns, rows * columns * job->size, &to));
        const hp_fold_arguments arguments = {job->stack, a->layout, to.layout,
                                             hp_gpu_weights(job, weight, 0), takes_largest};
        HP_TRY(launch_pass(job, rows, columns,
                           (hp_launch){"hp_fold", .buffers = {a->buffer, to.buffer}, &arguments,
                                       sizeof arguments}));
        *a = to;
        weight = 1;
    } while (a->layout.rows > 1);
    return HP_OK;
}

hp_status hp_gpu_norm(hp_gpu_job *job, hp_gpu_matrix a, double weight, hp_gpu_matrix *norms) {
    hp_gpu_space space = HP_SPACE_B;
    HP_TRY(fold(job, &a, weight, false, &space));
    *norms = hp_gpu_transposed(a);
    return norms->layout.rows > 1 ? fold(job, norms, 1, true, &space) : HP_OK;
}
