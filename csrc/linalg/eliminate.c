/* From a system to its reduced echelon form, a solution and the null space. */
#include <stdlib.h>
#include <string.h>

#include "linalg/checks.h"
#include "linalg/null_fit.h"
#include "linalg/review.h"
#include "linalg/scratch.h"

static hp_status write_ones(const hp_device *device, const hp_view *matrix, int64_t row,
                            int64_t column, int64_t count, hp_error *error) {
    hp_view diagonal = hp_block(matrix, row, count, column, count);
    hp_view_take_diagonal(&diagonal);
    return hp_scratch_fill(device, 1, &diagonal, error);
}

/* Copies row i of `packed` to the row of the unknown that has pivot i. */
static hp_status spread_rows(const hp_device *device, const hp_view *packed, const hp_echelon *form,
                             const hp_view *to, hp_error *error) {
    for (hp_run run = hp_run_before(0, 0); hp_run_next(&run, form, to->shape[0]);) {
        if (!run.has_pivots)
            continue;
        const hp_view source = hp_block(packed, run.place, run.count, 0, INT64_MAX);
        const hp_view target = hp_block(to, run.column, run.count, 0, INT64_MAX);
        HP_TRY(hp_primitives_of(device)->copy(device, &source, &target, error));
    }
    return HP_OK;
}

/* Copies the free columns between their places in rref and `packed`, where they are adjacent. */
static hp_status move_free_columns(const hp_device *device, const hp_view *rref,
                                   const hp_echelon *form, const hp_view *packed, bool packs,
                                   hp_error *error) {
    for (hp_run run = hp_run_before(0, 0); hp_run_next(&run, form, rref->shape[1]);) {
        if (run.has_pivots)
            continue;
        const hp_view apart = hp_block(rref, 0, form->rank, run.column, run.count);
        const hp_view together = hp_block(packed, 0, form->rank, run.place, run.count);
        HP_TRY(hp_primitives_of(device)->copy(device, packs ? &apart : &together,
                                              packs ? &together : &apart, error));
    }
    return HP_OK;
}

/* Turns the reduced free columns back into the given units, by way of the host. */
static hp_status unscale(const hp_device *device, const hp_reading *reading, const hp_view *reduced,
                         hp_error *error) {
    const hp_echelon *form = &reading->form;
    const int64_t n = reading->system.a.shape[1];
    int32_t *exponents = malloc(n * sizeof *exponents); /* of the pivots, then the free columns */
    if (!exponents)
        return hp_fail_memory(error, "the scaling");
    for (hp_run run = hp_run_before(0, 0); hp_run_next(&run, form, n);)
        for (int64_t j = 0; j < run.count; j++) {
            const int32_t exponent = reading->system.columns[run.column + j];
            exponents[run.place + j + (run.has_pivots ? 0 : form->rank)] =
                run.has_pivots ? exponent : -exponent;
        }
    hp_view on_host = *reduced;
    on_host.buffer = reading->system.a.buffer; /* which is no longer needed */
    hp_view_make_dense(&on_host);
    const hp_status status = hp_scratch_fetch(device, reduced, &on_host, error);
    if (status == HP_OK)
        hp_apply_scaling(&on_host, exponents, exponents + form->rank);
    free(exponents);
    HP_TRY(status);
    HP_TRY(hp_require_finite(&reading->system.host, &on_host,
                             "the reduced form has entries too large for its type", error));
    return hp_scratch_put(device, &on_host, reduced, error);
}

static hp_status write_rref(const hp_device *device, const hp_reading *reading, const hp_view *rref,
                            hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    const hp_echelon *form = &reading->form;
    const hp_view upper = hp_block(&reading->work, 0, form->rank, 0, form->rank);
    const hp_view reduced =
        hp_block(&reading->free_columns, 0, form->rank, 0, rref->shape[1] - form->rank);
    HP_TRY(primitives->scale(device, 0, rref, error));
    if (!hp_view_is_empty(&reduced)) {
        HP_TRY(
            primitives->substitute(device, &upper, (hp_triangle){.upper = true}, &reduced, error));
        HP_TRY(unscale(device, reading, &reduced, error));
        HP_TRY(move_free_columns(device, rref, form, &reduced, false, error));
    }
    for (hp_run run = hp_run_before(0, 0); hp_run_next(&run, form, rref->shape[1]);)
        if (run.has_pivots)
            HP_TRY(write_ones(device, rref, run.place, run.column, run.count, error));
    return HP_OK;
}

static hp_status write_results(const hp_device *device, const hp_reading *reading,
                               const hp_system_views *system, hp_echelon *form, hp_error *error) {
    form->rank = reading->form.rank, form->consistent = reading->form.consistent;
    memcpy(form->pivots, reading->form.pivots, form->rank * sizeof *form->pivots);
    HP_TRY(hp_system_deliver(device, &reading->system, &system->solution, error));
    if (form->consistent)
        HP_TRY(
            hp_require_finite(&reading->system.host, &reading->system.x, HP_OVERFLOWED_X, error));
    return write_rref(device, reading, &system->rref, error);
}

/* Scaling that is free of units can make a banded matrix far worse than its own units do. So those
 * get a second look, and win if they clearly show more pivots, or give a solution that fits. */
static hp_status read_in_own_units(const hp_device *device, const hp_system_views *system,
                                   hp_reading *reading, hp_error *error) {
    const int64_t rank = reading->form.rank, rows = system->a.shape[0];
    const bool misfits = reading->form.consistent && !reading->system.fits;
    const bool has_all = (rank == rows || rank == system->a.shape[1]) &&
                         (rank == 0 || reading->form.pivots[rank - 1] == rank - 1);
    if (hp_scaling_is_even(&reading->system) || (has_all && !misfits))
        return HP_OK;
    hp_reading own;
    const hp_status status = hp_read_system(
        device, system, (hp_reading_rules){HP_NEAR_OWN_UNITS, -1, .is_wary = true}, &own, error);
    const bool wins = status == HP_OK && (own.form.rank > rank ||
                                          (own.form.rank == rank && misfits && own.system.fits));
    hp_reading_free(device, wins ? reading : &own);
    if (wins)
        *reading = own;
    return status == HP_ERROR_VALUE ? HP_OK : status;
}

/* The given units also win if they have the same rank, and null vectors that fit far better. */
static hp_status mend_nulls(const hp_device *device, const hp_system_views *system,
                            hp_reading *reading, hp_doubt *doubt, hp_error *error) {
    const double far = 0x1p12;
    double misfit = 0, of_own = 0;
    HP_TRY(hp_misfit_of_nulls(reading, &misfit, error));
    if (misfit <= far || reading->scaling == HP_NEAR_OWN_UNITS)
        return HP_OK;
    hp_reading own;
    const hp_reading_rules rules = {.scaling = HP_NEAR_OWN_UNITS, .tol = -1};
    hp_status status = hp_read_system(device, system, rules, &own, error);
    if (status == HP_OK)
        status = hp_review(device, system, &own, NULL, error);
    if (status == HP_OK)
        status = hp_misfit_of_nulls(&own, &of_own, error);
    const bool wins =
        status == HP_OK && own.form.rank == reading->form.rank && far * of_own < misfit;
    if (wins && doubt && doubt->reason == HP_NO_DOUBT &&
        own.form.consistent != reading->form.consistent)
        *doubt = (hp_doubt){HP_BORDERLINE, own.form.rank, reading->form.consistent};
    hp_reading_free(device, wins ? reading : &own);
    if (wins)
        *reading = own;
    return status == HP_ERROR_VALUE ? HP_OK : status;
}

/* Small entries are taken as meant, and the verdict without them is a doubt. */
static hp_status doubt_noise(const hp_device *device, const hp_system_views *system,
                             const hp_echelon *form, hp_doubt *doubt, hp_error *error) {
    const hp_reading_rules without_noise = {HP_FREE_OF_UNITS, -1, .drops_noise = true};
    hp_reading other;
    const hp_status status = hp_read_system(device, system, without_noise, &other, error);
    if (status == HP_OK && hp_is_milder(&other.form, form))
        *doubt = (hp_doubt){HP_IF_NOISE, other.form.rank, other.form.consistent};
    hp_reading_free(device, &other);
    return status == HP_ERROR_VALUE ? HP_OK : status;
}

hp_status hp_eliminate(const hp_device *device, const hp_system_views *system, double tol,
                       hp_echelon *form, hp_doubt *doubt, hp_error *error) {
    if ((double)(system->a.shape[0] + HP_PROBES) *
            (double)(system->a.shape[1] + system->b.shape[1]) >
        0x1p57)
        return hp_fail_memory(error, "the elimination");
    const hp_reading_rules rules = {.scaling = tol < 0 ? HP_FREE_OF_UNITS : HP_IN_OWN_UNITS,
                                    .tol = tol};
    hp_reading reading;
    if (doubt)
        *doubt = (hp_doubt){.reason = HP_NO_DOUBT};
    hp_status status = hp_read_system(device, system, rules, &reading, error);
    if (status == HP_OK && tol < 0)
        status = read_in_own_units(device, system, &reading, error);
    if (status == HP_OK && tol < 0)
        status = hp_review(device, system, &reading, doubt, error);
    if (status == HP_OK && tol < 0)
        status = mend_nulls(device, system, &reading, doubt, error);
    if (status == HP_OK)
        status = write_results(device, &reading, system, form, error);
    hp_reading_free(device, &reading);
    if (status != HP_OK || !doubt || tol >= 0)
        return status;
    if (doubt->reason == HP_NO_DOUBT && reading.is_borderline)
        *doubt = (hp_doubt){HP_BORDERLINE, form->rank, !form->consistent};
    return reading.has_noise && doubt->reason != HP_IF_PRECISE
               ? doubt_noise(device, system, form, doubt, error)
               : HP_OK;
}

static hp_status fill_null_space(const hp_device *device, const hp_view *rref,
                                 const hp_echelon *form, const hp_view *packed,
                                 const hp_view *basis, hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    HP_TRY(move_free_columns(device, rref, form, packed, true, error));
    HP_TRY(primitives->scale(device, -1, packed, error));
    HP_TRY(primitives->scale(device, 0, basis, error));
    HP_TRY(spread_rows(device, packed, form, basis, error));
    for (hp_run run = hp_run_before(0, 0); hp_run_next(&run, form, basis->shape[0]);)
        if (!run.has_pivots)
            HP_TRY(write_ones(device, basis, run.column, run.place, run.count, error));
    return HP_OK;
}

hp_status hp_null_space(const hp_device *device, const hp_view *rref, const hp_echelon *form,
                        const hp_view *basis, hp_error *error) {
    hp_view packed = {.dtype = rref->dtype, .ndim = 2, .shape = {form->rank, basis->shape[1]}};
    HP_TRY(hp_scratch_allocate(device, &packed, error));
    const hp_status status = fill_null_space(device, rref, form, &packed, basis, error);
    hp_device_release(device, packed.buffer);
    return status;
}
