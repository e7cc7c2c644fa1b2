/* Square systems. A stack goes in batches, and each matrix is factored once, however many right
 * sides it is broadcast to. */
#include <float.h>
#include <stdlib.h>

#include "base/real.h"
#include "linalg/batches.h"
#include "linalg/checks.h"
#include "linalg/primitives.h"
#include "linalg/refine.h"
#include "linalg/residuals.h"
#include "linalg/scratch.h"
#include "linalg/settle.h"
#include "linalg/vouch.h"

/* The smallest reciprocal condition number that factors in single precision can vouch for. */
static const double LEAST_SINGLE_RCOND = FLT_EPSILON / 1024;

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

typedef struct {
    const hp_device *device;
    hp_solve_options options;
    hp_diagnosis *diagnosis;
    hp_lu_workspace room, single_room;
    bool has_doubts; /* about a batch that vouch.h was asked about */
    hp_findings found;
} solver;

static hp_status spoil_bad_solutions(const solver *self, const hp_solved_batch *batch,
                                     hp_error *error) {
    for (int64_t item = 0, items = hp_view_items(batch->a); item < items; item++) {
        if (hp_has_good_pivots(self->found.reports[item]))
            continue;
        const hp_view spoilt = hp_part_for_item(&batch->sides->x, batch->a, item);
        HP_TRY(hp_scratch_fill(self->device, hp_scalar_of(NAN, NAN), &spoilt, error));
    }
    return HP_OK;
}

/* Follows the solving of a batch with its factors. */
static hp_status examine(solver *self, const hp_solved_batch *batch, hp_error *error) {
    const hp_findings *found = &self->found;
    HP_TRY(hp_factors_inspect(self->device, batch->lu, found->reports, error));
    if (!self->options.check)
        return spoil_bad_solutions(self, batch, error);
    HP_TRY(hp_factors_estimate_rcond(self->device, batch->lu, found->norms, found->rconds, error));
    HP_TRY(hp_find_misfits(self->device, batch->a, batch->sides, found->misfits, error));
    return hp_settle(self->device, batch, found, self->diagnosis, error);
}

static hp_status solve_plainly(solver *self, const hp_view *a, const hp_right_sides *sides,
                               int64_t first, hp_error *error) {
    const hp_device *device = self->device;
    const hp_primitives *primitives = hp_primitives_of(device);
    hp_view lu, pivots;
    HP_TRY(hp_lu_workspace_load(&self->room, a, &lu, &pivots, error));
    if (self->options.check) {
        HP_TRY(primitives->norm(device, &lu, hp_norm_weight(&lu), self->found.norms, error));
        HP_TRY(hp_require_finite_norms(self->found.norms, hp_view_items(a), HP_BAD_A, error));
    }
    HP_TRY(primitives->factor(device, &lu, &pivots, error));
    HP_TRY(hp_factors_solve(device, &lu, &pivots, false, &sides->x, error));
    return examine(self, &(hp_solved_batch){a, sides, &lu, &pivots, first}, error);
}

/* Solves first, and examines the factors only if there are doubts. */
static hp_status solve_queued_batch(void *context, const hp_view *a, const hp_right_sides *sides,
                                    int64_t first, hp_error *error) {
    solver *self = context;
    hp_view lu, pivots;
    bool is_sound = false;
    HP_TRY(hp_lu_workspace_load(&self->room, a, &lu, &pivots, error));
    const hp_queued_solve solve = {a, &lu, &pivots, sides, self->options.check, self->found.norms};
    HP_TRY(hp_solve_and_vouch(self->device, &solve, &is_sound, error));
    if (is_sound)
        return HP_OK;
    self->has_doubts = true;
    return examine(self, &(hp_solved_batch){a, sides, &lu, &pivots, first}, error);
}

/* Whether factors in single precision show that no matrix would get a warning. Their estimate holds
 * if refinement works, and a probe can vouch for that only down to a limit. */
static hp_status vouch_for_condition(solver *self, const hp_rough_factors *factors, bool *is_safe,
                                     hp_error *error) {
    HP_TRY(hp_factors_estimate_rcond(self->device, factors->lu, self->found.norms,
                                     self->found.rconds, error));
    for (int64_t item = 0, items = hp_view_items(factors->lu); item < items; item++)
        *is_safe &= self->found.rconds[item] > LEAST_SINGLE_RCOND;
    return *is_safe ? hp_refine_probe(factors, is_safe, error) : HP_OK;
}

/* Tries to solve a batch from factors in single precision. It reports no fault: a batch with a bad
 * or doubtful matrix is left unsolved, for double precision. */
static hp_status solve_by_refinement(solver *self, const hp_view *a, const hp_view *x, bool *solved,
                                     hp_error *error) {
    const hp_device *device = self->device;
    const hp_primitives *primitives = hp_primitives_of(device);
    hp_view lu, pivots;
    const hp_rough_factors factors = {device, a, &lu, &pivots, self->found.norms};
    HP_TRY(hp_lu_workspace_load(&self->single_room, a, &lu, &pivots, error));
    HP_TRY(primitives->norm(device, &lu, hp_norm_weight(&lu), self->found.norms, error));
    HP_TRY(primitives->factor(device, &lu, &pivots, error));
    HP_TRY(hp_factors_inspect(device, &lu, self->found.reports, error));
    bool is_safe = true;
    for (int64_t item = 0, items = hp_view_items(a); item < items; item++)
        is_safe &= hp_has_good_pivots(self->found.reports[item]);
    if (is_safe && self->options.check)
        HP_TRY(vouch_for_condition(self, &factors, &is_safe, error));
    return is_safe ? hp_refine(&factors, x, solved, error) : HP_OK;
}

/* Refinement aims at the residual as a whole, and may leave a small equation unmet. */
static hp_status require_fit(solver *self, const hp_view *a, const hp_right_sides *sides,
                             bool *solved, hp_error *error) {
    HP_TRY(hp_find_misfits(self->device, a, sides, self->found.misfits, error));
    for (int64_t item = 0, items = hp_view_items(a); item < items; item++)
        *solved &= !self->found.misfits[item];
    return *solved ? HP_OK : hp_load_right_sides(self->device, sides, false, error);
}

static hp_status solve_batch(void *context, const hp_view *a, const hp_right_sides *sides,
                             int64_t first, hp_error *error) {
    solver *self = context;
    if (self->options.mixed && sides->x.ndim < HP_MAX_DIMS && !hp_view_is_empty(&sides->x)) {
        bool solved = false;
        HP_TRY(solve_by_refinement(self, a, &sides->x, &solved, error));
        if (solved && self->options.check)
            HP_TRY(require_fit(self, a, sides, &solved, error));
        if (solved)
            return HP_OK;
        hp_lu_workspace_free(&self->single_room);
    }
    return solve_plainly(self, a, sides, first, error);
}

static hp_status read_findings(solver *self, const hp_view *findings, hp_error *error) {
    const int64_t items = hp_view_items(findings);
    double(*found)[HP_FINDINGS] = malloc(items * sizeof *found);
    if (!found)
        return hp_fail_memory(error, "the pivots");
    const hp_status status = hp_scratch_download(self->device, findings->buffer, findings->dtype,
                                                 items * HP_FINDINGS, found[0], error);
    for (int64_t item = 0; status == HP_OK && item < items; item++) {
        const int64_t verdict = (int64_t)found[item][HP_FOUND_VERDICT];
        self->found.norms[item] = found[item][HP_FOUND_NORM];
        self->found.reports[item] =
            (hp_pivot_report){verdict < 0 ? -1 : verdict, verdict != HP_PIVOT_NOT_FINITE};
        self->found.rconds[item] = found[item][HP_FOUND_RCOND];
        self->found.misfits[item] = found[item][HP_FOUND_MISFITS] > 0;
    }
    free(found);
    return status;
}

static hp_status solve_small_batch(void *context, const hp_view *a, const hp_right_sides *sides,
                                   int64_t first, hp_error *error) {
    solver *self = context;
    const hp_view *x = &sides->x;
    const hp_primitives *primitives = hp_primitives_of(self->device);
    const int64_t items = hp_view_items(a);
    hp_view findings;
    hp_view_copy(&findings, x);
    findings.shape[x->ndim - 2] = 1;
    findings.shape[x->ndim - 1] = HP_FINDINGS;
    HP_TRY(hp_scratch_allocate(self->device, &findings, error));
    hp_status status = primitives->solve_small(self->device, a, x, x, &findings, error);
    if (status == HP_OK)
        status = read_findings(self, &findings, error);
    hp_device_release(self->device, findings.buffer);
    HP_TRY(status);
    HP_TRY(hp_require_finite_norms(self->found.norms, items, HP_BAD_A, error));
    return hp_settle(self->device, &(hp_solved_batch){a, sides, NULL, NULL, first}, &self->found,
                     self->diagnosis, error);
}

/* Whether the stack suits solve_small. That holds for mixed precision too, since small matrices
 * gain nothing from single factors. */
static bool is_small_stack(const hp_device *device, const hp_view *a, const hp_view *x) {
    return x->shape[x->ndim - 2] <= HP_SMALL && x->shape[x->ndim - 1] <= HP_SMALL &&
           !hp_view_is_empty(x) && hp_view_items(a) == hp_view_items(x) &&
           hp_view_items(a) >= hp_primitives_of(device)->least_small_stack(device);
}

static hp_status solve_in_batches(solver *self, const hp_view *a, const hp_right_sides *sides,
                                  hp_batch_task task, hp_error *error) {
    const hp_view *x = &sides->x;
    const int64_t capacity = hp_batch_capacity(self->device, a, x->dtype);
    self->room = self->single_room =
        (hp_lu_workspace){.device = self->device, .dtype = x->dtype, .capacity = capacity};
    self->single_room.dtype = hp_dtype_with_parts(x->dtype, HP_FLOAT32);
    HP_TRY(hp_findings_allocate(capacity, &self->found, error));
    const hp_status status = hp_for_each_batch(a, sides, capacity, task, self, error);
    hp_lu_workspace_free(&self->room);
    hp_lu_workspace_free(&self->single_room);
    hp_findings_free(&self->found);
    return status;
}

/* Solves a stack of small systems in one pass that needs no workspace. If it leaves `is_done`
 * false, they must be solved again in batches to find what is wrong. */
static hp_status solve_small_at_once(const solver *self, const hp_view *a,
                                     const hp_right_sides *sides, bool *is_done, hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(self->device);
    *is_done = !self->options.check;
    if (!self->options.check)
        return primitives->solve_small(self->device, a, &sides->b, &sides->x, NULL, error);
    if (!primitives->solve_small_and_vouch)
        return HP_OK;
    return primitives->solve_small_and_vouch(self->device, a, &sides->b, &sides->x, is_done, error);
}

/* Solves in the type of x, and sets `is_settled` if the solution needs no further check. */
static hp_status solve_into(solver *self, const hp_view *a, const hp_view *b, const hp_view *x,
                            bool *is_settled, hp_error *error) {
    hp_right_sides sides;
    hp_view matrices;
    hp_align_right_sides(b, x, &sides);
    hp_view_copy(&matrices, a);
    while (matrices.ndim < sides.x.ndim)
        hp_view_insert_axis(&matrices, 0);
    const bool is_small = is_small_stack(self->device, &matrices, &sides.x);
    *is_settled = false;
    if (is_small)
        HP_TRY(solve_small_at_once(self, &matrices, &sides, is_settled, error));
    if (*is_settled)
        return HP_OK;
    const bool is_queued = hp_primitives_of(self->device)->queue_norm && !is_small &&
                           !self->options.mixed && !hp_view_is_empty(x);
    const hp_batch_task task = is_queued  ? solve_queued_batch
                               : is_small ? solve_small_batch
                                          : solve_batch;
    HP_TRY(hp_load_right_sides(self->device, &sides, self->options.check && !is_queued, error));
    HP_TRY(solve_in_batches(self, &matrices, &sides, task, error));
    *is_settled = is_queued && !self->has_doubts;
    return HP_OK;
}

/* Solves in double precision, and rounds into x. Rounding can overflow, so the result must still be
 * checked. */
static hp_status solve_and_round(solver *self, const hp_view *a, const hp_view *b, const hp_view *x,
                                 hp_error *error) {
    hp_view wide = *x;
    wide.dtype = hp_dtype_with_parts(x->dtype, HP_FLOAT64);
    HP_TRY(hp_scratch_allocate(self->device, &wide, error));
    bool ignored = false;
    hp_status status = solve_into(self, a, b, &wide, &ignored, error);
    if (status == HP_OK)
        status = hp_assign(self->device, &wide, x, error);
    hp_device_release(self->device, wide.buffer);
    return status;
}

static int64_t item_among_repeats(const hp_view *distinct, const hp_view *whole, int64_t item) {
    int64_t number = 0, step = 1;
    for (int axis = whole->ndim - 3; axis >= 0; step *= whole->shape[axis--]) {
        number += item % distinct->shape[axis] * step;
        item /= distinct->shape[axis];
    }
    return number;
}

/* Checks the matrices of a call that has no right side. An axis that only repeats one matrix is cut
 * to length 1, or a view of a few bytes could take for ever. */
static hp_status judge_distinct(solver *self, const hp_view *a, const hp_view *b, const hp_view *x,
                                hp_error *error) {
    hp_view distinct = *a;
    for (int axis = 0; axis < a->ndim - 2; axis++)
        distinct.shape[axis] = a->strides[axis] ? a->shape[axis] : 1;
    hp_view nothing = *x;
    if (self->options.mixed)
        nothing.dtype = hp_dtype_with_parts(x->dtype, HP_FLOAT64);
    bool ignored = false;
    const hp_status status = solve_into(self, &distinct, b, &nothing, &ignored, error);
    if (self->diagnosis->item >= 0)
        self->diagnosis->item = item_among_repeats(&distinct, a, self->diagnosis->item);
    return status;
}

hp_status hp_solve(const hp_device *device, const hp_view *a, const hp_view *b,
                   hp_solve_options options, const hp_view *x, hp_diagnosis *diagnosis,
                   hp_error *error) {
    solver self = {.device = device, .options = options, .diagnosis = diagnosis};
    const bool rounds = options.mixed && hp_dtype_real(x->dtype) == HP_FLOAT32;
    *diagnosis = HP_HEALTHY;
    if (hp_view_is_empty(a))
        return HP_OK;
    if (hp_view_is_empty(x))
        return judge_distinct(&self, a, b, x, error);
    bool is_settled = false;
    HP_TRY(rounds ? solve_and_round(&self, a, b, x, error)
                  : solve_into(&self, a, b, x, &is_settled, error));
    /* An ill-conditioned matrix gets its own warning. */
    return options.check && !is_settled && diagnosis->item < 0
               ? hp_require_finite(device, x, HP_OVERFLOWED_X, error)
               : HP_OK;
}
