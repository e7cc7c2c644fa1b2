#include "linalg/null_fit.h"

#include <stdlib.h>

#include "base/integer.h"
#include "linalg/entries.h"
#include "linalg/scratch.h"

enum { BATCH = 64, HARMLESS_BITS = 10 };

typedef struct {
    const hp_reading *reading;
    double *units;  /* of each scaled unknown, but for one factor */
    hp_scalar *sum; /* of all null vectors, scaled, with random weights */
    hp_view sides;
    uint64_t state;
} fit;

/* Adds the null vectors of some free columns, each with its largest entry made 1. As in the reduced
 * form, later pivots have no part in them. */
static hp_status add_nulls(fit *self, const int64_t *columns, int64_t count, hp_error *error) {
    const hp_reading *reading = self->reading;
    const int64_t *pivots = reading->form.pivots;
    hp_view sides = self->sides;
    sides.shape[1] = count;
    hp_view_make_dense(&sides);
    for (int64_t i = 0; hp_has_row(&sides, i); i++)
        for (int64_t k = 0; k < count; k++)
            hp_set_entry(&sides, i, k, hp_entry(&reading->system.a, i, columns[k]));
    HP_TRY(hp_basis_eliminate(&reading->basis, &sides, true, error));
    for (int64_t k = 0; k < count; k++) {
        double largest = self->units[columns[k]];
        for (int64_t i = 0; i < reading->form.rank && pivots[i] < columns[k]; i++)
            largest = fmax(largest, hp_entry_size(&sides, i, k) * self->units[pivots[i]]);
        const double weight = (1 + hp_next_uniform(&self->state) / 2) / largest;
        self->sum[columns[k]] = -weight;
        for (int64_t i = 0; i < reading->form.rank && pivots[i] < columns[k]; i++)
            self->sum[pivots[i]] += weight * hp_entry(&sides, i, k);
    }
    return HP_OK;
}

static hp_status measure(fit *self, double *misfit, hp_error *error) {
    const hp_view *a = &self->reading->system.a;
    int64_t columns[BATCH], count = 0;
    for (hp_run run = hp_run_before(0, 0); hp_run_next(&run, &self->reading->form, a->shape[1]);)
        for (int64_t j = 0; !run.has_pivots && j < run.count; j++) {
            columns[count++] = run.column + j;
            if (count == BATCH || run.place + j + 1 == a->shape[1] - self->reading->form.rank) {
                HP_TRY(add_nulls(self, columns, count, error));
                count = 0;
            }
        }
    for (int64_t i = 0; hp_has_row(a, i); i++) {
        hp_scalar residual = 0;
        double largest = 0;
        for (int64_t j = 0; j < a->shape[1]; j++) {
            const double size = hp_entry_size(a, i, j) / self->units[j];
            residual += hp_entry(a, i, j) * self->sum[j];
            largest = size > largest ? size : largest;
        }
        const double share = hp_scalar_modulus(residual) / largest;
        *misfit = fmax(*misfit, share / hp_real_epsilon(hp_part_of(a)));
    }
    return HP_OK;
}

hp_status hp_misfit_of_nulls(const hp_reading *reading, double *misfit, hp_error *error) {
    const hp_scaled_system *system = &reading->system;
    const int64_t m = system->a.shape[0], n = system->a.shape[1], rank = reading->form.rank;
    int64_t least = INT32_MAX, most = INT32_MIN;
    for (int64_t j = 0; j < n; j++)
        least = hp_min(least, system->columns[j]), most = hp_max(most, system->columns[j]);
    *misfit = 0;
    const bool is_plain = rank == n || (rank == m && m > 0 && reading->form.pivots[m - 1] == m - 1);
    if (is_plain || most - least <= HARMLESS_BITS)
        return HP_OK;
    fit self = {reading, .sides = {.dtype = system->a.dtype, .ndim = 2, .shape = {m, BATCH}}};
    self.sides.shape[1] = hp_min(BATCH, n - rank);
    HP_TRY(hp_scratch_allocate(&system->host, &self.sides, error));
    self.units = calloc(n, sizeof *self.units), self.sum = calloc(n, sizeof *self.sum);
    for (int64_t j = 0; self.units && j < n; j++)
        self.units[j] = ldexp(1, (int)(system->columns[j] - (least + most) / 2));
    const hp_status status = self.units && self.sum ? measure(&self, misfit, error)
                                                    : hp_fail_memory(error, "the null space");
    free(self.units);
    free(self.sum);
    hp_device_release(&system->host, self.sides.buffer);
    return status;
}
