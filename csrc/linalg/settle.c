#include "linalg/settle.h"

#include <stdlib.h>

#include "linalg/batches.h"
#include "linalg/residuals.h"
#include "linalg/units/mend.h"

hp_status hp_findings_allocate(int64_t items, hp_findings *findings, hp_error *error) {
    const size_t each = sizeof(hp_pivot_report) + 2 * sizeof(double) + sizeof(bool);
    hp_pivot_report *reports = malloc(items * each);
    *findings = (hp_findings){.reports = reports};
    if (!reports)
        return hp_fail_memory(error, "the pivots");
    findings->norms = (double *)(reports + items);
    findings->rconds = findings->norms + items;
    findings->misfits = (bool *)(findings->rconds + items);
    return HP_OK;
}

void hp_findings_free(const hp_findings *findings) {
    free(findings->reports);
}

static hp_status treat(const hp_device *device, const hp_solved_batch *batch, int64_t item,
                       hp_health *health, hp_error *error) {
    const hp_view a = hp_part_for_item(batch->a, batch->a, item);
    const hp_right_sides sides = {hp_part_for_item(&batch->sides->b, batch->a, item),
                                  hp_part_for_item(&batch->sides->x, batch->a, item)};
    if (batch->lu && health->misfits && hp_has_good_pivots(health->pivots)) {
        const hp_view lu = hp_part_for_item(batch->lu, batch->a, item);
        const hp_view pivots = hp_part_for_item(batch->pivots, batch->a, item);
        HP_TRY(hp_refine_misfit(device, &a, &lu, &pivots, &sides, &health->misfits, error));
    }
    return hp_is_healthy(health, sides.x.dtype) ? HP_OK
                                                : hp_mend(device, &a, &sides, health, error);
}

hp_status hp_settle(const hp_device *device, const hp_solved_batch *batch,
                    const hp_findings *findings, hp_diagnosis *diagnosis, hp_error *error) {
    const hp_dtype dtype = batch->sides->x.dtype;
    for (int64_t item = 0, items = hp_view_items(batch->a); item < items; item++) {
        hp_health health = {findings->reports[item], findings->rconds[item],
                            findings->misfits[item]};
        if (hp_is_healthy(&health, dtype))
            continue;
        HP_TRY(treat(device, batch, item, &health, error));
        HP_TRY(hp_judge_pivots(&health.pivots, 1, batch->first + item, HP_OVERFLOWED, diagnosis,
                               error));
        if (!hp_is_healthy(&health, dtype) &&
            (diagnosis->item < 0 || health.rcond < diagnosis->rcond))
            *diagnosis = (hp_diagnosis){batch->first + item, -1, health.rcond};
    }
    return HP_OK;
}
