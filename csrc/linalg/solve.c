/* Linear systems: shapes, checks, and a stack's way through a bounded workspace. */
#include <math.h>
#include <stdlib.h>

#include "base/integer.h"
#include "base/real.h"
#include "linalg/factors.h"
#include "linalg/primitives.h"
#include "linalg/scratch.h"

static const hp_diagnosis HEALTHY = {.item = -1, .zero_column = -1, .rcond = 1};

static hp_status refuse_shapes(const hp_view *a, const hp_view *b, const char *reason,
                               hp_error *error) {
    return hp_fail(error, HP_ERROR_VALUE, "cannot solve a matrix of shape %s for b of shape %s: %s",
                   hp_view_shape_text(a).text, hp_view_shape_text(b).text, reason);
}

hp_status hp_solution_shape(const hp_view *a, const hp_view *b, hp_view *x, hp_error *error) {
    const int64_t order = a->shape[a->ndim - 1];
    if (b->ndim == 0 || b->shape[b->ndim > 1 ? b->ndim - 2 : 0] != order)
        return refuse_shapes(a, b, "b must be (n,) or (..., n, k) for a matrix of order n", error);
    if (!hp_view_broadcast_stacks(a, b, x))
        return refuse_shapes(a, b, "the stacks do not broadcast", error);
    x->shape[x->ndim++] = order;
    if (b->ndim > 1)
        x->shape[x->ndim++] = b->shape[b->ndim - 1];
    return HP_OK;
}

static int64_t count_items(const hp_view *matrices) {
    return hp_view_count(matrices, matrices->ndim - 2);
}

static bool is_empty(const hp_view *view) {
    return hp_view_count(view, view->ndim) == 0;
}

/* Leaves the weighted norms in `norms`. */
static hp_status measure_finite(const hp_device *device, const hp_view *matrices, double *norms,
                                const char *complaint, hp_error *error) {
    HP_TRY(
        hp_primitives_of(device)->norm(device, matrices, hp_norm_weight(matrices), norms, error));
    for (int64_t item = 0, items = count_items(matrices); item < items; item++)
        if (!isfinite(norms[item]))
            return hp_fail(error, HP_ERROR_VALUE, "%s", complaint);
    return HP_OK;
}

static hp_status require_finite(const hp_device *device, const hp_view *matrices,
                                const char *complaint, hp_error *error) {
    if (is_empty(matrices))
        return HP_OK;
    double *norms = malloc(count_items(matrices) * sizeof *norms);
    if (!norms)
        return hp_fail_memory(error, "the check for NaN and infinity");
    const hp_status status = measure_finite(device, matrices, norms, complaint, error);
    free(norms);
    return status;
}

static const char BAD_A[] = "a contains NaN or infinity";
static const char OVERFLOWED[] =
    "the factorisation overflowed: the entries of a, or their growth in elimination, are too large "
    "for their type. Scale the system down";
static const char OVERFLOWED_X[] =
    "the solution overflowed: it, or a step towards it, is too large for its type. Scale b down";

/* Copies b into x, and makes `columns` the view of x as a stack of matrices. */
static hp_status load_right_sides(const hp_device *device, const hp_view *b, bool check,
                                  const hp_view *x, hp_view *columns, hp_error *error) {
    hp_view all_b;
    hp_view_copy(&all_b, b);
    hp_view_copy(columns, x);
    if (b->ndim == 1) {
        hp_view_insert_axis(&all_b, 1);
        hp_view_insert_axis(columns, x->ndim);
    }
    hp_view_broadcast_to(&all_b, 2, columns);
    HP_TRY(hp_primitives_of(device)->copy(device, &all_b, columns, error));
    return check ? require_finite(device, columns, "b contains NaN or infinity", error) : HP_OK;
}

/* Fails on the first item with a bad pivot. `first` is the number of the first item. */
static hp_status judge_pivots(const hp_pivot_report *reports, int64_t items, int64_t first,
                              const char *complaint, hp_diagnosis *diagnosis, hp_error *error) {
    for (int64_t item = 0; item < items; item++) {
        if (!reports[item].finite)
            return hp_fail(error, HP_ERROR_VALUE, "%s", complaint);
        if (reports[item].zero_column >= 0) {
            *diagnosis = (hp_diagnosis){first + item, reports[item].zero_column, 0};
            return hp_fail(error, HP_ERROR_SINGULAR, "the matrix is singular");
        }
    }
    return HP_OK;
}

static hp_status require_good_pivots(const hp_device *device, const hp_view *lu,
                                     const char *complaint, hp_diagnosis *diagnosis,
                                     hp_error *error) {
    hp_pivot_report *reports = malloc(count_items(lu) * sizeof *reports);
    if (!reports)
        return hp_fail_memory(error, "the pivots");
    hp_status status = hp_factors_inspect(device, lu, reports, error);
    if (status == HP_OK)
        status = judge_pivots(reports, count_items(lu), 0, complaint, diagnosis, error);
    free(reports);
    return status;
}

hp_status hp_lu_factor(const hp_device *device, const hp_view *a, const hp_view *lu,
                       const hp_view *pivots, hp_diagnosis *diagnosis, hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    *diagnosis = HEALTHY;
    if (is_empty(a))
        return HP_OK;
    HP_TRY(primitives->copy(device, a, lu, error));
    HP_TRY(require_finite(device, lu, BAD_A, error));
    HP_TRY(primitives->factor(device, lu, pivots, error));
    HP_TRY(require_finite(device, lu, OVERFLOWED, error));
    const hp_status status = require_good_pivots(device, lu, OVERFLOWED, diagnosis, error);
    return status == HP_ERROR_SINGULAR ? HP_OK : status;
}

static hp_status conjugate(const hp_device *device, const hp_view *x, hp_error *error) {
    hp_view conjugated;
    hp_view_copy(&conjugated, x);
    hp_view_conjugate(&conjugated);
    return hp_assign(device, &conjugated, x, error);
}

/* The conjugate transpose is applied as the plain one, between two conjugations. */
hp_status hp_lu_solve(const hp_device *device, const hp_view *lu, const hp_view *pivots,
                      hp_transposition transposition, const hp_view *b, const hp_view *x,
                      hp_diagnosis *diagnosis, hp_error *error) {
    const bool conjugates =
        transposition == HP_CONJUGATE_TRANSPOSED && hp_dtype_is_complex(lu->dtype);
    hp_view right_sides, columns;
    *diagnosis = HEALTHY;
    if (is_empty(lu))
        return HP_OK;
    hp_view_copy(&right_sides, b);
    if (conjugates)
        hp_view_conjugate(&right_sides);
    HP_TRY(load_right_sides(device, &right_sides, true, x, &columns, error));
    HP_TRY(require_good_pivots(device, lu, "lu contains NaN or infinity", diagnosis, error));
    HP_TRY(hp_factors_solve(device, lu, pivots, transposition != HP_PLAIN, &columns, error));
    if (conjugates)
        HP_TRY(conjugate(device, &columns, error));
    return require_finite(
        device, &columns,
        "the solution is not finite: it overflowed, or lu contains NaN or infinity", error);
}

/* A solve takes its stack in batches. Each matrix is factored once, however many right sides it is
 * broadcast to. */
typedef struct {
    const hp_device *device;
    bool check;
    hp_diagnosis *diagnosis;
    int64_t capacity, done; /* matrices: in a batch at most, and so far */
    int64_t row_bytes;      /* of the factors */
    hp_buffer lu, pivots;
    hp_pivot_report *reports;
    double *norms, *rconds;
} solver;

static hp_status diagnose_condition(solver *self, const hp_view *lu, hp_error *error) {
    const double epsilon = hp_real_epsilon(hp_dtype_real(lu->dtype));
    HP_TRY(hp_factors_estimate_rcond(self->device, lu, self->norms, self->rconds, error));
    for (int64_t item = 0, items = count_items(lu); item < items; item++)
        if (self->rconds[item] < epsilon && self->rconds[item] < self->diagnosis->rcond)
            *self->diagnosis = (hp_diagnosis){self->done + item, -1, self->rconds[item]};
    return HP_OK;
}

/* Fills with NaN all the solutions that come from one matrix of the batch. */
static hp_status spoil_solutions(const solver *self, const hp_view *lu, int64_t item,
                                 const hp_view *x, hp_error *error) {
    hp_view spoilt;
    hp_view_copy(&spoilt, x);
    for (int axis = lu->ndim - 3; axis >= 0; item /= lu->shape[axis--])
        if (lu->shape[axis] > 1)
            hp_view_slice(&spoilt, axis, item % lu->shape[axis], 1);
    return hp_scratch_fill(self->device, hp_scalar_of(NAN, NAN), &spoilt, error);
}

static void lay_out_factors(const solver *self, const hp_view *a, hp_dtype dtype, hp_view *lu,
                            hp_view *pivots) {
    const int last = a->ndim - 1;
    hp_view_copy(lu, a);
    lu->buffer = self->lu;
    lu->dtype = dtype;
    lu->shape[last] = self->row_bytes / hp_dtype_size(dtype);
    hp_view_make_dense(lu);
    lu->shape[last] = a->shape[last];
    hp_view_copy(pivots, a);
    pivots->buffer = self->pivots;
    pivots->dtype = HP_INT32;
    pivots->ndim--;
    hp_view_make_dense(pivots);
}

static hp_status solve_batch(solver *self, const hp_view *a, const hp_view *x, hp_error *error) {
    const hp_device *device = self->device;
    const hp_primitives *primitives = hp_primitives_of(device);
    const int64_t items = count_items(a);
    hp_view lu, pivots;
    lay_out_factors(self, a, x->dtype, &lu, &pivots);
    HP_TRY(primitives->copy(device, a, &lu, error));
    if (self->check)
        HP_TRY(measure_finite(device, &lu, self->norms, BAD_A, error));
    HP_TRY(primitives->factor(device, &lu, &pivots, error));
    HP_TRY(hp_factors_inspect(device, &lu, self->reports, error));
    if (self->check) {
        HP_TRY(judge_pivots(self->reports, items, self->done, OVERFLOWED, self->diagnosis, error));
        HP_TRY(diagnose_condition(self, &lu, error));
    }
    HP_TRY(hp_factors_solve(device, &lu, &pivots, false, x, error));
    for (int64_t item = 0; item < items; item++)
        if (!self->reports[item].finite || self->reports[item].zero_column >= 0)
            HP_TRY(spoil_solutions(self, &lu, item, x, error));
    self->done += items;
    return HP_OK;
}

/* Cuts the stack along its first axis that is longer than 1, until the pieces fit. */
static hp_status solve_stack(solver *self, const hp_view *a, const hp_view *x, hp_error *error) {
    if (count_items(a) <= self->capacity)
        return solve_batch(self, a, x, error);
    int axis = 0;
    while (a->shape[axis] == 1)
        axis++;
    const int64_t length = a->shape[axis], fitting = self->capacity / (count_items(a) / length);
    const int64_t step = hp_max(fitting, 1);
    for (int64_t first = 0; first < length; first += step) {
        hp_view a_piece = *a, x_piece = *x;
        hp_view_slice(&a_piece, axis, first, step);
        hp_view_slice(&x_piece, axis, first, step);
        HP_TRY(solve_stack(self, &a_piece, &x_piece, error));
    }
    return HP_OK;
}

/* Long rows take an odd number of cache lines: they then start on one, and spread over all sets. */
static int64_t padded_row_bytes(int64_t bytes) {
    const int64_t line = 64;
    return bytes < 4 * line ? bytes : (hp_divide_up(bytes, line) | 1) * line;
}

static hp_status allocate_solver(solver *self, const hp_view *a, hp_dtype dtype, hp_error *error) {
    const hp_device *device = self->device;
    const int64_t order = a->shape[a->ndim - 1];
    int64_t item_bytes = 0;
    self->row_bytes = padded_row_bytes(order * hp_dtype_size(dtype));
    if (__builtin_mul_overflow(order, self->row_bytes, &item_bytes))
        return hp_fail_memory(error, "the factors");
    const int64_t fitting = hp_primitives_of(device)->batch_bytes(device) / (item_bytes + 64);
    self->capacity = hp_min(hp_max(fitting, 1), count_items(a));
    const size_t capacity = self->capacity;
    HP_TRY(hp_device_allocate(device, capacity * item_bytes, &self->lu, error));
    HP_TRY(hp_device_allocate(device, capacity * order * sizeof(int32_t), &self->pivots, error));
    self->reports = malloc(capacity * sizeof *self->reports);
    self->norms = malloc(capacity * sizeof *self->norms);
    self->rconds = malloc(capacity * sizeof *self->rconds);
    return self->reports && self->norms && self->rconds ? HP_OK
                                                        : hp_fail_memory(error, "the pivots");
}

static void free_solver(solver *self) {
    hp_device_release(self->device, self->lu);
    hp_device_release(self->device, self->pivots);
    free(self->reports);
    free(self->norms);
    free(self->rconds);
}

hp_status hp_solve(const hp_device *device, const hp_view *a, const hp_view *b, bool check,
                   const hp_view *x, hp_diagnosis *diagnosis, hp_error *error) {
    hp_view matrices, columns;
    *diagnosis = HEALTHY;
    if (is_empty(a))
        return HP_OK;
    HP_TRY(load_right_sides(device, b, check, x, &columns, error));
    hp_view_copy(&matrices, a);
    while (matrices.ndim < columns.ndim)
        hp_view_insert_axis(&matrices, 0);
    solver self = {.device = device, .check = check, .diagnosis = diagnosis};
    hp_status status = allocate_solver(&self, &matrices, x->dtype, error);
    if (status == HP_OK)
        status = solve_stack(&self, &matrices, &columns, error);
    free_solver(&self);
    /* An ill-conditioned matrix gets its own warning. */
    if (status == HP_OK && check && diagnosis->item < 0)
        status = require_finite(device, &columns, OVERFLOWED_X, error);
    return status;
}
