/* The last word on a checked batch: what can be cured is, and the rest is diagnosed. */
#ifndef HP_LINALG_SETTLE_H
#define HP_LINALG_SETTLE_H

#include "linalg/checks.h"

/* What is known of each matrix of a batch. */
typedef struct {
    hp_pivot_report *reports;
    double *norms, *rconds;
    bool *misfits;
} hp_findings;

hp_status hp_findings_allocate(int64_t items, hp_findings *findings, hp_error *error);
void hp_findings_free(const hp_findings *findings);

typedef struct {
    const hp_view *a;
    const hp_right_sides *sides;
    const hp_view *lu, *pivots; /* NULL if the solutions have been refined already */
    int64_t first;              /* the number of its first matrix */
} hp_solved_batch;

/* Fails as hp_judge_pivots does, for the first matrix whose pivots stay bad. */
hp_status hp_settle(const hp_device *device, const hp_solved_batch *batch,
                    const hp_findings *findings, hp_diagnosis *diagnosis, hp_error *error);

#endif
