#include "linalg/units/mend.h"

#include <stdlib.h>

#include "linalg/batches.h"
#include "linalg/entries.h"
#include "linalg/scratch.h"
#include "linalg/units/system.h"

/* The scaled copy is on the host, and a device would not repay its launches up to this order. */
enum { LARGEST_ON_HOST = 64 };

bool hp_is_healthy(const hp_health *health, hp_dtype dtype) {
    return hp_has_good_pivots(health->pivots) && !health->misfits &&
           health->rcond >= hp_real_epsilon(hp_dtype_real(dtype));
}

typedef struct {
    hp_scaled_system system;
    hp_lu_workspace room;
    hp_basis basis;
    int64_t *columns;
    hp_health health;
} attempt;

static void swap_columns(const hp_view *a, int64_t one, int64_t other) {
    for (int64_t i = 0; i < a->shape[0]; i++) {
        const hp_scalar kept = hp_entry(a, i, one);
        hp_set_entry(a, i, one, hp_entry(a, i, other));
        hp_set_entry(a, i, other, kept);
    }
}

/* Large growth needs a particular order of the columns, and a random one has none. */
static void shuffle(const hp_view *a, int64_t *columns) {
    uint64_t state = 0;
    for (int64_t j = a->shape[1] - 1; j > 0; j--) {
        const int64_t other = (int64_t)(fabs(hp_next_uniform(&state)) * (double)j),
                      kept = columns[j];
        columns[j] = columns[other], columns[other] = kept;
        swap_columns(a, j, other);
    }
}

/* Puts the columns back, by following the cycles of their order. `places` is used up. */
static void unshuffle(const hp_view *a, int64_t *places) {
    for (int64_t j = 0; j < a->shape[1]; j++)
        while (places[j] != j) {
            const int64_t other = places[j];
            swap_columns(a, j, other);
            places[j] = places[other], places[other] = other;
        }
}

static hp_status load(attempt *self, bool shuffles, hp_error *error) {
    const hp_view *a = &self->system.a;
    const int64_t n = a->shape[0];
    hp_basis *basis = &self->basis;
    basis->columns = self->columns = malloc(2 * n * sizeof *self->columns);
    if (!self->columns)
        return hp_fail_memory(error, "the pivots");
    for (int64_t j = 0; j < n; j++)
        self->columns[j] = j;
    if (shuffles)
        shuffle(a, self->columns);
    HP_TRY(hp_lu_workspace_open(&self->room, a, &basis->lu, &basis->swaps, error));
    HP_TRY(hp_scratch_put(basis->device, a, &basis->lu, error));
    for (int64_t j = 0; j < n; j++)
        self->columns[n + j] = self->columns[j];
    unshuffle(a, self->columns + n);
    return HP_OK;
}

/* Whether rounding leaves each solution a digit in the given units. A good condition in other units
 * does not prove that: an unknown that is small there may be the largest here. */
static bool keeps_digits(const attempt *self) {
    const hp_scaled_system *system = &self->system;
    const double digits = -log2(hp_real_epsilon(system->terms.dtype));
    for (int64_t k = 0; k < system->x.shape[1]; k++) {
        double size = -INFINITY, noise = -INFINITY;
        for (int64_t i = 0; i < system->x.shape[0]; i++) {
            const int64_t j = self->columns[i];
            size = fmax(size, logb(hp_entry_size(&system->x, j, k)) + system->columns[j]);
            noise = fmax(noise, logb(hp_entry_size(&system->terms, i, k)) + system->columns[j]);
        }
        if (noise - digits + 2 > size)
            return false;
    }
    return true;
}

/* Sets `cures` if the result is healthy, and has digits. */
static hp_status solve(attempt *self, bool *cures, hp_error *error) {
    const hp_basis *basis = &self->basis;
    const hp_view *lu = &basis->lu;
    double norm = 0;
    HP_TRY(basis->primitives->norm(basis->device, lu, hp_norm_weight(lu), &norm, error));
    HP_TRY(basis->primitives->factor(basis->device, lu, &basis->swaps, error));
    HP_TRY(hp_factors_inspect(basis->device, lu, &self->health.pivots, error));
    self->health.misfits = !self->health.pivots.finite;
    if (!hp_has_good_pivots(self->health.pivots))
        return HP_OK;
    HP_TRY(hp_factors_estimate_rcond(basis->device, lu, &norm, &self->health.rcond, error));
    HP_TRY(hp_system_solve(&self->system, basis, error));
    self->health.misfits = !self->system.fits;
    if (!hp_is_healthy(&self->health, lu->dtype))
        return HP_OK;
    HP_TRY(hp_system_spread_rounding(&self->system, basis, error));
    *cures = keeps_digits(self);
    return HP_OK;
}

typedef struct {
    const hp_device *device;
    const hp_view *a;
    const hp_right_sides *sides;
    hp_health *health;
    bool is_cured, is_even, has_grown; /* as the last attempt has found */
} patient;

/* A solution that is no cure still replaces one that has failed outright, with its warning. But an
 * exact zero pivot stays an error. */
static hp_status try_in(patient *self, attempt *next, hp_scaling_kind kind, bool shuffles,
                        hp_error *error) {
    const hp_dtype dtype = self->sides->x.dtype;
    const bool has_failed = self->health->misfits || !self->health->pivots.finite;
    HP_TRY(hp_system_fetch(self->device, self->a, &self->sides->b, dtype, &next->system, error));
    HP_TRY(hp_system_scale(&next->system, kind, error));
    const hp_device *device =
        next->system.a.shape[0] > LARGEST_ON_HOST ? self->device : &next->system.host;
    next->room = (hp_lu_workspace){.device = device, .dtype = dtype, .capacity = 1};
    next->basis.device = device, next->basis.primitives = hp_primitives_of(device);
    HP_TRY(load(next, shuffles, error));
    HP_TRY(solve(next, &self->is_cured, error));
    self->is_even = hp_scaling_is_even(&next->system);
    self->has_grown = next->health.misfits;
    const bool is_better = has_failed && self->health->pivots.zero_column < 0 &&
                           !next->health.misfits &&
                           (next->health.pivots.zero_column < 0 || !self->health->pivots.finite);
    if (!self->is_cured && !is_better)
        return HP_OK;
    const double rcond =
        self->is_cured ? next->health.rcond : fmin(self->health->rcond, next->health.rcond);
    *self->health = (hp_health){next->health.pivots, rcond, false};
    return hp_system_deliver(self->device, &next->system, &self->sides->x, error);
}

static hp_status try_once(patient *self, hp_scaling_kind kind, bool shuffles, hp_error *error) {
    attempt next = {.columns = NULL};
    const hp_status status = try_in(self, &next, kind, shuffles, error);
    if (next.room.device)
        hp_lu_workspace_free(&next.room);
    hp_scaled_system_free(&next.system);
    free(next.columns);
    return status;
}

/* Scaling that is free of units can make a banded matrix far worse than its own units do. */
hp_status hp_mend(const hp_device *device, const hp_view *a, const hp_right_sides *sides,
                  hp_health *health, hp_error *error) {
    patient self = {device, a, sides, health, false, false, false};
    HP_TRY(try_once(&self, HP_FREE_OF_UNITS, false, error));
    if (self.has_grown)
        HP_TRY(try_once(&self, HP_FREE_OF_UNITS, true, error));
    if (self.is_cured || self.is_even)
        return HP_OK;
    return try_once(&self, HP_NEAR_OWN_UNITS, self.has_grown, error);
}
