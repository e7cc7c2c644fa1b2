/* Forward elimination of a system of any shape, and the walk over its pivot and free columns. */
#ifndef HP_LINALG_ECHELON_H
#define HP_LINALG_ECHELON_H

#include "linalg/basis.h"

/* A run is a range of adjacent columns that all have pivots, or are all free. */
typedef struct {
    int64_t column, count;
    int64_t place; /* how many of its kind come before it */
    bool has_pivots;
    int64_t pivots_passed;
} hp_run;

/* The starting value for hp_run_next, for the runs from `column` on. That column has `pivots`
 * pivots before it. */
static inline hp_run hp_run_before(int64_t column, int64_t pivots) {
    return (hp_run){.column = column, .pivots_passed = pivots};
}

/* Moves on to the next run. False if none starts before `end`. */
bool hp_run_next(hp_run *run, const hp_echelon *form, int64_t end);

/* Makes the two matrices below for the shape and type of `a`. The caller releases their
 * buffers, after a failure too. */
hp_status hp_echelon_allocate(const hp_device *device, const hp_view *a, hp_view *work,
                              hp_view *free_columns, hp_error *error);

/* Eliminates forwards, on the basis' device and with its primitives. `work` is a, with HP_PROBES
 * rows of zeros under it. Afterwards its first columns are the basis, and the first columns of
 * `free_columns` hold the others of U. Unless `struck` is NULL, the columns that it marks are free
 * whatever they hold. The caller releases the buffer of the basis' swaps. */
hp_status hp_echelon_forward(const hp_view *work, const hp_view *free_columns, hp_pivot_rule rule,
                             const bool *struck, hp_echelon *form, hp_basis *basis,
                             hp_error *error);

#endif
