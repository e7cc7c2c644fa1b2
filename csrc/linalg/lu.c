/* Factors that the caller keeps, and solves with them. */
#include <stdlib.h>

#include "linalg/checks.h"
#include "linalg/primitives.h"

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

hp_status hp_lu_factor(const hp_device *device, const hp_view *a, const hp_view *lu,
                       const hp_view *pivots, hp_diagnosis *diagnosis, hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    *diagnosis = HP_HEALTHY;
    if (hp_view_is_empty(a))
        return HP_OK;
    HP_TRY(primitives->copy(device, a, lu, error));
    HP_TRY(hp_require_finite(device, lu, HP_BAD_A, error));
    HP_TRY(primitives->factor(device, lu, pivots, error));
    HP_TRY(hp_require_finite(device, lu, HP_OVERFLOWED, error));
    const hp_status status = require_good_pivots(device, lu, HP_OVERFLOWED, diagnosis, error);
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
