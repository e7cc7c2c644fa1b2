/* A solve for devices on which every wait is costly. All its work is queued at once, with evidence
 * of what may have gone wrong, and the host reads that at the end. */
#ifndef HP_LINALG_VOUCH_H
#define HP_LINALG_VOUCH_H

#include "linalg/checks.h"

typedef struct {
    const hp_view *a, *lu, *pivots; /* the second holds the matrices, and gets their factors */
    const hp_right_sides *sides;    /* x holds the right sides too, and is not empty */
    bool check;
    double *norms; /* with `check`, gets each matrix's, weighted as for the condition estimate */
} hp_queued_solve;

/* Sets `is_sound` if all pivots and solutions are finite, and with `check` if all matrices are
 * surely well-conditioned and all solutions fit. Otherwise the caller examines the factors. With
 * `check`, input that is not finite is an error. */
hp_status hp_solve_and_vouch(const hp_device *device, const hp_queued_solve *solve, bool *is_sound,
                             hp_error *error);

#endif
