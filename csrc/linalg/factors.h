/* What can be done with a stack of LU factors. The matrices are not empty. */
#ifndef HP_LINALG_FACTORS_H
#define HP_LINALG_FACTORS_H

#include "linalg/linalg.h"

/* x = (L U)^-1 x, or the same with the transpose. lu and x have the same stack. */
hp_status hp_factors_substitute(const hp_device *device, const hp_view *lu, bool transposed,
                                const hp_view *x, hp_error *error);

/* x = a^-1 x, or the same with the transpose. The stack of the factors broadcasts to that of x. */
hp_status hp_factors_solve(const hp_device *device, const hp_view *lu, const hp_view *pivots,
                           bool transposed, const hp_view *x, hp_error *error);

typedef struct {
    int64_t zero_column; /* the first pivot of exactly zero, or -1 */
    bool finite;         /* whether all pivots are */
} hp_pivot_report;

static inline bool hp_has_good_pivots(hp_pivot_report report) {
    return report.finite && report.zero_column < 0;
}

/* Examines the pivots, and writes one report for each matrix. */
hp_status hp_factors_inspect(const hp_device *device, const hp_view *lu, hp_pivot_report *reports,
                             hp_error *error);

/* The factor by which the norms below are weighted. It keeps the norm of a finite matrix finite. */
static inline double hp_norm_weight(const hp_view *a) {
    return 0.5 / (double)a->shape[a->ndim - 2];
}

/* The chance with which random probes may pass an ill-conditioned matrix as sound. */
#define HP_SCREEN_RISK 0x1p-20

/* Estimates each item's reciprocal condition number in the 1-norm, from its factors and the
 * weighted norm of the matrix. It is never below the true one, unless it is 0 from overflow. In
 * double precision, one that is far over the epsilon may be many times too high. */
hp_status hp_factors_estimate_rcond(const hp_device *device, const hp_view *lu, const double *norms,
                                    double *rconds, hp_error *error);

#endif
