/* Copies, scaling, norms and row swaps of one matrix, shared among a team. */
#include "linalg/cpu/passes.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "linalg/cpu/call.h"

/* One item of a call that passes over its matrix once, for a team to share. */
typedef struct {
    const hp_cpu_call *call;
    int64_t item;
    _Atomic double norm;
} pass;

static hp_matrix share_of_rows(hp_matrix m, hp_member member) {
    const hp_range mine = hp_member_share(member, m.rows, 1);
    return hp_matrix_rows(m, mine.first, mine.count);
}

static hp_matrix share_of_columns(hp_matrix m, hp_member member) {
    const hp_range mine = hp_member_share(member, m.columns, 16);
    return hp_matrix_columns(m, mine.first, mine.count);
}

/* As much of a matrix as a pass takes between two looks for Ctrl-C. */
typedef struct {
    hp_range rows, columns;
} piece;

/* Moves on, from a piece of zeros at first. False at the end, or after an interruption. A strip of
 * a wider matrix counts as that wide, since it may be the first to touch all of those pages. */
static bool next_piece(piece *part, hp_matrix whole) {
    const int64_t most = 1 << 20;
    const int64_t width = hp_max(whole.columns, llabs(whole.row_stride) / (int64_t)sizeof(double));
    part->columns = (hp_range){part->columns.first + part->columns.count, most};
    if (part->columns.first >= whole.columns)
        part->columns.first = 0, part->rows.first += part->rows.count;
    part->rows.count = hp_divide_up(most, hp_max(width, 1));
    const int64_t rows = hp_min(part->rows.count, whole.rows - part->rows.first);
    return rows > 0 && whole.columns > 0 &&
           !hp_stops_before(HP_WORK_PER_ELEMENT * (double)(rows * hp_min(width, most)));
}

static void copy_share(void *context, hp_member member) {
    const pass *job = context;
    const hp_matrix whole = hp_cpu_item(job->call->target, job->item);
    hp_matrix (*const share)(hp_matrix, hp_member) =
        whole.rows >= 4 * (int64_t)member.team_size ? share_of_rows : share_of_columns;
    const hp_matrix from = share(hp_cpu_item(job->call->a, job->item), member);
    const hp_matrix to = share(whole, member);
    for (piece part = {0}; next_piece(&part, to);) {
        const hp_matrix source = hp_matrix_block(from, part.rows, part.columns);
        const hp_matrix target = hp_matrix_block(to, part.rows, part.columns);
        job->call->kernels.product->convert(&source, &target);
    }
}

void hp_cpu_copy_item(const void *context, int64_t item, hp_resources resources) {
    hp_team_run(resources.threads, resources.seconds, copy_share,
                &(pass){.call = context, .item = item});
}

static void scale_share(void *context, hp_member member) {
    static const int64_t zero[2]; /* in any type */
    const pass *job = context;
    const hp_matrix c = share_of_rows(hp_cpu_item(job->call->target, job->item), member);
    for (piece part = {0}; next_piece(&part, c);) {
        const hp_matrix target = hp_matrix_block(c, part.rows, part.columns);
        const hp_matrix zeros = {(char *)zero, target.rows, target.columns, 0, 0, c.dtype};
        job->call->kernels.product->store(&zeros, job->call->weights, &target);
    }
}

void hp_cpu_scale_item(const void *context, int64_t item, hp_resources resources) {
    hp_team_run(resources.threads, resources.seconds, scale_share,
                &(pass){.call = context, .item = item});
}

static void norm_share(void *context, hp_member member) {
    pass *job = context;
    const hp_matrix a = share_of_columns(hp_cpu_item(job->call->target, job->item), member);
    const double mine = job->call->kernels.elimination->norm(&a, job->call->weight);
    double largest = 0;
    while (mine > largest && !atomic_compare_exchange_weak(&job->norm, &largest, mine))
        continue;
}

void hp_cpu_norm_item(const void *context, int64_t item, hp_resources resources) {
    pass job = {.call = context, .item = item};
    hp_team_run(resources.threads, resources.seconds, norm_share, &job);
    job.call->norms[item] = job.norm;
}

static void swap_share(void *context, hp_member member) {
    const pass *job = context;
    const hp_cpu_call *self = job->call;
    const hp_matrix x = share_of_columns(hp_cpu_item(self->target, job->item), member);
    const int64_t count = self->pivots->shape[self->pivots->ndim - 1];
    self->kernels.elimination->swap_rows(&x, hp_cpu_pivots(self, job->item),
                                         self->undo ? count - 1 : 0, self->undo ? -1 : count);
}

void hp_cpu_swap_item(const void *context, int64_t item, hp_resources resources) {
    hp_team_run(resources.threads, resources.seconds, swap_share,
                &(pass){.call = context, .item = item});
}
