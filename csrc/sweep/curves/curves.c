#include "sweep/curves/curves.h"

#include <stdlib.h>

#include "base/interruption.h"
#include "sweep/curves/scan.h"
#include "sweep/curves/trace.h"

static const double narrowest_strip = 1e5; /* in slacks, so that its lines are inside the rim */

/* A curve that one line of the grid could not locate may have been found from another. */
static void drop_explained_misses(hp_curves *found, int n) {
    double *rows = (double *)found->misses.data;
    size_t kept = 0;
    for (size_t k = 0; k < found->misses.length / sizeof *rows; k += HP_ROW_STATE)
        if (!hp_is_on_curve(found, n, HP_ANY_KIND, rows + k + HP_ROW_SHARES, 1e-5)) {
            hp_copy_numbers(rows + kept, rows + k, HP_ROW_STATE);
            kept += HP_ROW_STATE;
        }
    found->misses.length = kept * sizeof *rows;
}

static hp_status scan_grid(hp_scan *scan, hp_text *seeds, hp_error *error) {
    hp_curves *found = scan->found;
    seeds->length = 0;
    HP_TRY(hp_find_seeds(&scan->solver->family, seeds, found, error));
    hp_scan_from(scan, (const hp_seed *)seeds->data, seeds->length / sizeof(hp_seed));
    HP_TRY(hp_check_interruption(0, error));
    if (seeds->failed || scan->visits.failed || scan->offshoots.failed || scan->dips.failed ||
        found->curves.failed || found->rows.failed || found->misses.failed)
        return hp_fail_memory(error, "bifurcation curves");
    return HP_OK;
}

/* Curves that are squeezed against an edge show that the window is far too wide for the model. The
 * strip that holds them has equilibria and scales of its own, so it gets a grid of its own. */
static hp_status scan_strip(hp_scan *scan, hp_text *seeds, hp_error *error) {
    hp_family *family = &scan->solver->family;
    for (int axis = 0; axis < 2; axis++) {
        const double share = hp_squeezed_share(scan->found, family->n, axis);
        if (share > narrowest_strip * hp_window_slack(family->window))
            family->extents[axis] = 2 * share;
    }
    return fmin(family->extents[0], family->extents[1]) < 1 ? scan_grid(scan, seeds, error) : HP_OK;
}

static hp_status scan_window(hp_scan *scan, hp_text *seeds, hp_error *error) {
    hp_curves *found = scan->found;
    HP_TRY(scan_grid(scan, seeds, error));
    HP_TRY(scan_strip(scan, seeds, error));
    drop_explained_misses(found, scan->solver->family.n);
    for (int k = 0; k < 4; k++) /* the test for a line may have failed at some place */
        if (scan->has_lines[k / 2][k % 2])
            hp_drop_curves_on_edge(&scan->solver->family, k / 2, k % 2, found);
    hp_drop_covered_curves(found, scan->solver->family.n);
    return HP_OK;
}

hp_status hp_curves_find(const hp_window *window, hp_curves *found, hp_error *error) {
    hp_scan scan = {calloc(1, sizeof *scan.solver), .found = found};
    hp_text seeds = {0};
    if (!scan.solver)
        return hp_fail_memory(error, "bifurcation curves");
    hp_status status = hp_family_create(window, &scan.solver->family, error);
    if (status == HP_OK)
        status = scan_window(&scan, &seeds, error);
    hp_text_free(&seeds);
    hp_text_free(&scan.visits);
    hp_text_free(&scan.offshoots);
    hp_text_free(&scan.dips);
    hp_family_free(&scan.solver->family);
    free(scan.solver);
    return status;
}

void hp_curves_free(hp_curves *found) {
    hp_text_free(&found->curves);
    hp_text_free(&found->rows);
    hp_text_free(&found->misses);
}
