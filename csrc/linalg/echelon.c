/* Forward elimination to echelon form. The columns are halved as in a recursive LU, which leaves
 * most of the work to products. A leaf decides which of its columns have pivots. Those are moved to
 * the left, next to the earlier ones, so that L and U stay plain triangles. */
#include "linalg/echelon.h"

#include <stdlib.h>

#include "base/integer.h"
#include "linalg/checks.h"
#include "linalg/scratch.h"

bool hp_run_next(hp_run *run, const hp_echelon *form, int64_t end) {
    const int64_t column = run->column + run->count, before = run->pivots_passed;
    const int64_t next_pivot = before < form->rank ? form->pivots[before] : end;
    int64_t pivots = 0;
    while (before + pivots < form->rank && form->pivots[before + pivots] == column + pivots)
        pivots++;
    *run = pivots ? (hp_run){column, pivots, before, true, before + pivots}
                  : (hp_run){column, next_pivot - column, column - before, false, before};
    return column < end;
}

hp_status hp_echelon_allocate(const hp_device *device, const hp_view *a, hp_view *work,
                              hp_view *free_columns, hp_error *error) {
    const int64_t rows = a->shape[0], columns = a->shape[1];
    *work = (hp_view){.dtype = a->dtype,
                      .ndim = 2,
                      .shape = {rows + HP_PROBES, hp_padded_columns(columns, a->dtype)}};
    *free_columns =
        (hp_view){.dtype = a->dtype, .ndim = 2, .shape = {hp_min(rows, columns), columns}};
    HP_TRY(hp_scratch_allocate(device, work, error));
    HP_TRY(hp_scratch_allocate(device, free_columns, error));
    work->shape[1] = columns;
    const hp_view probes = hp_block(work, rows, HP_PROBES, 0, columns);
    return hp_primitives_of(device)->scale(device, 0, &probes, error);
}

typedef struct {
    const hp_device *device;
    const hp_primitives *primitives;
    hp_error *error;
    const hp_view *work, *free_columns;
    int64_t rows; /* without the probes */
    hp_pivot_rule rule;
    const bool *struck;
    hp_echelon *form;
    int32_t *swaps, *relative_swaps; /* on the host: the row that each pivot came from */
    hp_view leaf;                    /* with contiguous columns */
    hp_view numbers;                 /* for swaps on their way up, and choices on their way down */
} reduction;

/* Swaps the rows of some columns as the pivots from `first` on did. */
static hp_status swap_rows(reduction *self, int64_t first, int64_t column, int64_t columns) {
    const hp_view block = hp_block(self->work, first, self->rows - first, column, columns);
    hp_view swaps = self->numbers;
    swaps.shape[0] = self->form->rank - first;
    if (swaps.shape[0] == 0 || columns == 0)
        return HP_OK;
    for (int64_t i = 0; i < swaps.shape[0]; i++)
        self->relative_swaps[i] = (int32_t)(self->swaps[first + i] - first);
    HP_TRY(hp_device_upload(self->device, swaps.buffer, self->relative_swaps,
                            swaps.shape[0] * sizeof(int32_t), self->error));
    return self->primitives->swap_rows(self->device, &swaps, false, &block, self->error);
}

/* Does to some columns all that the pivots from `first` on did. */
static hp_status apply_pivots(reduction *self, int64_t first, int64_t column, int64_t columns) {
    const int64_t end = self->form->rank, count = end - first;
    if (count == 0 || columns == 0)
        return HP_OK;
    const hp_view triangle = hp_block(self->work, first, count, first, count);
    const hp_view factors = hp_block(self->work, end, INT64_MAX, first, count);
    const hp_view upper = hp_block(self->work, first, count, column, columns);
    const hp_view lower = hp_block(self->work, end, INT64_MAX, column, columns);
    HP_TRY(swap_rows(self, first, column, columns));
    HP_TRY(self->primitives->substitute(self->device, &triangle, (hp_triangle){.unit = true},
                                        &upper, self->error));
    return self->primitives->gemm(self->device, -1, &factors, &upper, 1, &lower, self->error);
}

/* Chooses the pivots of some columns, and leaves those columns, eliminated, in self->leaf. */
static hp_status choose_pivots(reduction *self, int64_t column, int64_t count, int32_t *choices) {
    const hp_view place = hp_block(self->work, 0, INT64_MAX, column, count);
    const hp_view leaf = hp_block(&self->leaf, 0, INT64_MAX, 0, count);
    HP_TRY(self->primitives->copy(self->device, &place, &leaf, self->error));
    HP_TRY(self->primitives->reduce(self->device, &leaf, self->form->rank, &self->rule,
                                    self->numbers.buffer, self->error));
    HP_TRY(hp_device_download(self->device, choices, self->numbers.buffer, count * sizeof *choices,
                              self->error));
    for (int64_t j = 0; j < count; j++)
        if (choices[j] == HP_COLUMN_NOT_FINITE)
            return hp_fail(self->error, HP_ERROR_VALUE,
                           "elimination overflowed: the entries grew too large for their type");
    return HP_OK;
}

/* Moves a run of columns to its place among the pivot columns or the free ones. The first column of
 * `source` is number `origin`. */
static hp_status file_run(reduction *self, const hp_view *source, int64_t origin, hp_run run) {
    const int64_t rows = run.has_pivots ? INT64_MAX : self->form->rank;
    const hp_view from = hp_block(source, 0, rows, run.column - origin, run.count);
    const hp_view to =
        hp_block(run.has_pivots ? self->work : self->free_columns, 0, rows, run.place, run.count);
    HP_TRY(self->primitives->copy(self->device, &from, &to, self->error));
    if (run.has_pivots)
        return HP_OK;
    const hp_view under = hp_block(self->free_columns, rows, INT64_MAX, run.place, run.count);
    return hp_primitives_of(self->device)->scale(self->device, 0, &under, self->error);
}

static hp_status reduce_leaf(reduction *self, int64_t column, int64_t count) {
    hp_echelon *form = self->form;
    hp_run run = hp_run_before(column, form->rank);
    int32_t choices[HP_ECHELON_COLUMNS];
    HP_TRY(choose_pivots(self, column, count, choices));
    for (int64_t j = 0; j < count; j++) {
        if (choices[j] != HP_FREE_COLUMN) {
            self->swaps[form->rank] = choices[j];
            form->pivots[form->rank++] = column + j;
        }
    }
    while (hp_run_next(&run, form, column + count))
        HP_TRY(file_run(self, &self->leaf, column, run));
    return HP_OK;
}

static hp_status reduce(reduction *self, int64_t column, int64_t count) {
    const int64_t first = self->form->rank;
    int64_t unstruck = self->struck ? 0 : count;
    while (unstruck < count && !self->struck[column + unstruck])
        unstruck++;
    const bool has_struck = unstruck < count;
    if (first == self->rows || (has_struck && count == 1))
        return file_run(self, self->work, 0, (hp_run){column, count, .place = column - first});
    if (count <= HP_ECHELON_COLUMNS && !has_struck)
        return reduce_leaf(self, column, count);
    const int64_t half = count <= HP_ECHELON_COLUMNS ? hp_max(unstruck, 1)
                                                     : hp_round_up(count / 2, HP_ECHELON_COLUMNS);
    HP_TRY(reduce(self, column, half));
    const int64_t middle = self->form->rank;
    HP_TRY(apply_pivots(self, first, column + half, count - half));
    HP_TRY(reduce(self, column + half, count - half));
    return swap_rows(self, middle, first, middle - first);
}

static hp_status reduce_all(reduction *self) {
    HP_TRY(hp_scratch_allocate(self->device, &self->numbers, self->error));
    HP_TRY(hp_scratch_allocate(self->device, &self->leaf, self->error));
    hp_view_transpose(&self->leaf);
    if (self->work->shape[1] > 0)
        HP_TRY(reduce(self, 0, self->work->shape[1]));
    self->numbers.shape[0] = self->form->rank;
    return hp_device_upload(self->device, self->numbers.buffer, self->swaps,
                            self->form->rank * sizeof *self->swaps, self->error);
}

hp_status hp_echelon_forward(const hp_view *work, const hp_view *free_columns, hp_pivot_rule rule,
                             const bool *struck, hp_echelon *form, hp_basis *basis,
                             hp_error *error) {
    const int64_t rows = work->shape[0] - HP_PROBES;
    const int64_t most = hp_max(hp_min(rows, work->shape[1]), HP_ECHELON_COLUMNS);
    int32_t *swaps = calloc(2 * most, sizeof *swaps);
    reduction self = {
        basis->device,
        basis->primitives,
        error,
        work,
        free_columns,
        rows,
        rule,
        struck,
        form,
        swaps,
        swaps ? swaps + most : NULL,
        .leaf = {.dtype = work->dtype,
                 .ndim = 2,
                 .shape = {hp_min(HP_ECHELON_COLUMNS, work->shape[1]), work->shape[0]}},
        .numbers = {.dtype = HP_INT32, .ndim = 1, .shape = {most}}};
    form->rank = 0;
    const hp_status status = swaps ? reduce_all(&self) : hp_fail_memory(error, "the pivots");
    basis->lu = hp_block(work, 0, rows, 0, form->rank);
    basis->swaps = self.numbers;
    basis->columns = form->pivots;
    hp_device_release(basis->device, self.leaf.buffer);
    free(swaps);
    return status;
}
