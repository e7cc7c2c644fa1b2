/* Factors that the caller keeps, and solves with them. */
#include <stdlib.h>

#include "linalg/checks.h"
#include "linalg/primitives.h"
#include "linalg/settle.h"

static hp_status require_good_pivots(const hp_device *device, const hp_view *lu,
                                     const char *complaint, hp_diagnosis *diagnosis,
                                     hp_error *error) {
    hp_pivot_report *reports = malloc(hp_view_items(lu) * sizeof *reports);
    if (!reports)
        return hp_fail_memory(error, "the pivots");
    hp_status status = hp_factors_inspect(device, lu, reports, error);
    if (status == HP_OK)
        status = hp_judge_pivots(reports, hp_view_items(lu), 0, complaint, diagnosis, error);
    free(reports);
    return status;
}

/* Square matrices are judged as in a solve with no right sides. */
static hp_status diagnose_condition(const hp_device *device, const hp_view *a, const hp_view *lu,
                                    const hp_findings *found, hp_diagnosis *diagnosis,
                                    hp_error *error) {
    hp_right_sides none = {*lu, *lu};
    none.b.shape[lu->ndim - 1] = none.x.shape[lu->ndim - 1] = 0;
    for (int64_t item = 0, items = hp_view_items(lu); item < items; item++)
        found->misfits[item] = false;
    HP_TRY(hp_factors_estimate_rcond(device, lu, found->norms, found->rconds, error));
    return hp_settle(device, &(hp_solved_batch){a, &none, NULL, NULL, 0}, found, diagnosis, error);
}

static hp_status factor_and_judge(const hp_device *device, const hp_view *a, const hp_view *lu,
                                  const hp_view *pivots, const hp_findings *found,
                                  hp_diagnosis *diagnosis, hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    const int64_t items = hp_view_items(lu);
    HP_TRY(primitives->copy(device, a, lu, error));
    HP_TRY(primitives->norm(device, lu, hp_norm_weight(lu), found->norms, error));
    HP_TRY(hp_require_finite_norms(found->norms, items, HP_BAD_A, error));
    HP_TRY(primitives->factor(device, lu, pivots, error));
    const bool is_square = lu->shape[lu->ndim - 1] == lu->shape[lu->ndim - 2];
    if (!is_square) /* else the pivots show it */
        HP_TRY(hp_require_finite(device, lu, HP_OVERFLOWED, error));
    HP_TRY(hp_factors_inspect(device, lu, found->reports, error));
    for (int64_t item = 0; item < items; item++)
        if (!found->reports[item].finite)
            return hp_fail(error, HP_ERROR_VALUE, HP_OVERFLOWED);
    HP_TRY(hp_judge_pivots(found->reports, items, 0, HP_OVERFLOWED, diagnosis, error));
    return is_square ? diagnose_condition(device, a, lu, found, diagnosis, error) : HP_OK;
}

hp_status hp_lu_factor(const hp_device *device, const hp_view *a, const hp_view *lu,
                       const hp_view *pivots, hp_diagnosis *diagnosis, hp_error *error) {
    *diagnosis = HP_HEALTHY;
    if (hp_view_is_empty(a))
        return HP_OK;
    hp_findings found;
    HP_TRY(hp_findings_allocate(hp_view_items(a), &found, error));
    const hp_status status = factor_and_judge(device, a, lu, pivots, &found, diagnosis, error);
    hp_findings_free(&found);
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
    hp_right_sides sides;
    *diagnosis = HP_HEALTHY;
    if (hp_view_is_empty(lu))
        return HP_OK;
    hp_align_right_sides(b, x, &sides);
    if (conjugates)
        hp_view_conjugate(&sides.b);
    HP_TRY(hp_load_right_sides(device, &sides, true, error));
    HP_TRY(require_good_pivots(device, lu, "lu contains NaN or infinity", diagnosis, error));
    HP_TRY(hp_factors_solve(device, lu, pivots, transposition != HP_PLAIN, &sides.x, error));
    if (conjugates)
        HP_TRY(conjugate(device, &sides.x, error));
    return hp_require_finite(
        device, &sides.x,
        "the solution is not finite: it overflowed, or lu contains NaN or infinity", error);
}
