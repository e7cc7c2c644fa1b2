#include "linalg/units/system.h"

#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "base/interruption.h"
#include "device/registry.h"
#include "linalg/checks.h"
#include "linalg/entries.h"
#include "linalg/scratch.h"

enum { EVEN_BITS = 6, BAND_ROWS = 96, ROUNDING_PROBES = 4 };

/* The same stack with its rows as the first axis, so that in C order its matrices lie side by side.
 */
static hp_view rows_first(const hp_view *stack) {
    hp_view moved = *stack;
    for (int axis = 0; axis < stack->ndim - 1; axis++) {
        const int from = axis == 0 ? stack->ndim - 2 : axis - 1;
        moved.shape[axis] = stack->shape[from], moved.strides[axis] = stack->strides[from];
    }
    return moved;
}

static hp_status allocate(const hp_scaled_system *self, hp_dtype dtype, int64_t rows,
                          int64_t columns, hp_view *matrix, hp_error *error) {
    *matrix = (hp_view){.dtype = dtype, .ndim = 2, .shape = {rows, columns}};
    return hp_scratch_allocate(&self->host, matrix, error);
}

hp_status hp_system_fetch(const hp_device *device, const hp_view *a, const hp_view *b,
                          hp_dtype dtype, hp_scaled_system *system, hp_error *error) {
    const int64_t m = a->shape[a->ndim - 2], n = a->shape[a->ndim - 1];
    const int64_t k = hp_view_items(b) * b->shape[b->ndim - 1];
    const hp_view sides = rows_first(b);
    *system = (hp_scaled_system){.host = *device, .rows = calloc(m + n + k + 1, sizeof(int32_t))};
    if (!hp_device_is_host(device))
        HP_TRY(hp_registry_open("cpu", &system->host, error));
    if (!system->rows)
        return hp_fail_memory(error, "the scaling");
    system->columns = system->rows + m, system->sides = system->columns + n;
    HP_TRY(allocate(system, dtype, m, n, &system->a, error));
    HP_TRY(allocate(system, dtype, m, k, &system->b, error));
    HP_TRY(allocate(system, dtype, n, k, &system->x, error));
    HP_TRY(allocate(system, dtype, m, k, &system->residuals, error));
    HP_TRY(allocate(system, hp_dtype_real(dtype), m, k, &system->terms, error));
    HP_TRY(hp_scratch_fetch(device, a, &system->a, error));
    HP_TRY(hp_scratch_fetch(device, &sides, &system->b, error));
    HP_TRY(hp_require_finite(&system->host, &system->a, HP_BAD_A, error));
    return hp_require_finite(&system->host, &system->b, HP_BAD_B, error);
}

void hp_scaled_system_free(hp_scaled_system *system) {
    const hp_view *all[] = {&system->a, &system->b, &system->x, &system->residuals, &system->terms};
    for (size_t i = 0; i < sizeof all / sizeof(const hp_view *); i++)
        hp_device_release(&system->host, all[i]->buffer);
    free(system->rows);
}

static void choose_units_of_sides(const hp_scaled_system *self) {
    const int top = hp_top_exponent(self->b.dtype);
    for (int64_t k = 0; k < self->b.shape[1]; k++)
        self->sides[k] = INT32_MAX;
    for (int64_t i = 0; i < self->b.shape[0]; i++)
        for (int64_t k = 0; k < self->b.shape[1]; k++) {
            const double size = hp_entry_size(&self->b, i, k);
            if (size > 0)
                self->sides[k] = (int32_t)hp_min(self->sides[k], top - ilogb(size) - self->rows[i]);
        }
    for (int64_t k = 0; k < self->b.shape[1]; k++)
        self->sides[k] *= self->sides[k] != INT32_MAX;
}

hp_status hp_system_apply_scaling(hp_scaled_system *system, hp_error *error) {
    choose_units_of_sides(system);
    hp_apply_scaling(&system->a, system->rows, system->columns);
    hp_apply_scaling(&system->b, system->rows, system->sides);
    return hp_check_interruption(0, error);
}

hp_status hp_system_scale(hp_scaled_system *system, hp_scaling_kind kind, hp_error *error) {
    HP_TRY(hp_find_scaling(&system->a, kind, system->rows, system->columns, error));
    return hp_system_apply_scaling(system, error);
}

static int64_t spread_of(const int32_t *exponents, int64_t count) {
    int64_t least = INT32_MAX, most = INT32_MIN;
    for (int64_t k = 0; k < count; k++)
        least = hp_min(least, exponents[k]), most = hp_max(most, exponents[k]);
    return count ? most - least : 0;
}

bool hp_scaling_is_even(const hp_scaled_system *system) {
    return spread_of(system->rows, system->a.shape[0]) +
               spread_of(system->columns, system->a.shape[1]) <=
           EVEN_BITS;
}

/* Both are in C order. */
static void take_sizes(const hp_view *from, const hp_view *to) {
    const hp_dtype real = to->dtype;
    const void *values = hp_host_address(from->buffer);
    void *sizes = hp_host_address(to->buffer);
    const bool is_complex = from->dtype != real;
    for (int64_t i = 0, count = hp_view_count(from, 2); i < count; i++)
        hp_real_set(sizes, real, i,
                    is_complex ? fabs(hp_real_get(values, real, 2 * i)) +
                                     fabs(hp_real_get(values, real, 2 * i + 1))
                               : fabs(hp_real_get(values, real, i)));
}

/* `room` is real, and has the rows of x. `band` takes some rows of a at a time. */
static hp_status measure_in(const hp_scaled_system *self, const hp_view *room, const hp_view *band,
                            hp_error *error) {
    const hp_primitives *host = &hp_cpu_primitives;
    HP_TRY(host->copy(&self->host, &self->b, &self->residuals, error));
    take_sizes(&self->b, &self->terms);
    take_sizes(&self->x, room);
    for (int64_t i = 0; self->a.shape[1] > 0 && i < self->a.shape[0]; i += band->shape[0]) {
        const hp_view rows = hp_block(&self->a, i, band->shape[0], 0, INT64_MAX);
        const hp_view sizes = hp_block(band, 0, rows.shape[0], 0, INT64_MAX);
        const hp_view residuals = hp_block(&self->residuals, i, rows.shape[0], 0, INT64_MAX);
        const hp_view terms = hp_block(&self->terms, i, rows.shape[0], 0, INT64_MAX);
        take_sizes(&rows, &sizes);
        HP_TRY(host->gemm(&self->host, -1, &rows, &self->x, 1, &residuals, error));
        HP_TRY(host->gemm(&self->host, 1, &sizes, room, 1, &terms, error));
    }
    return HP_OK;
}

static bool side_fits(const hp_scaled_system *self, int64_t k) {
    const double epsilon = hp_real_epsilon(self->terms.dtype);
    const int64_t roundings = HP_ROUNDINGS_OF_EQUATION(self->a.shape[1]);
    const double zeros =
        HP_NOISE_OF_ZEROS * epsilon * (double)self->a.shape[1] * hp_largest_in_column(&self->x, k);
    for (int64_t i = 0; i < self->b.shape[0]; i++) {
        const double allowed = (double)roundings * hp_entry_size(&self->terms, i, k) +
                               (hp_entry_size(&self->b, i, k) == 0 ? zeros : 0);
        if (!(hp_entry_size(&self->residuals, i, k) <= epsilon * allowed && isfinite(allowed)))
            return false;
    }
    return true;
}

static hp_status measure(hp_scaled_system *self, hp_error *error) {
    const int64_t m = self->a.shape[0], n = self->a.shape[1], k = self->b.shape[1];
    hp_view room;
    const int64_t height = hp_min(m, hp_max(BAND_ROWS, (1 << 16) / (n + 1)));
    HP_TRY(allocate(self, self->terms.dtype, 1, n * (k + height), &room, error));
    hp_view band = {room.buffer, room.dtype, 2, {height, n}, {0}};
    room.shape[0] = n, room.shape[1] = k;
    band.buffer.offset += hp_view_make_dense(&room);
    hp_view_make_dense(&band);
    const hp_status status = measure_in(self, &room, &band, error);
    hp_device_release(&self->host, room.buffer);
    self->fits = status == HP_OK;
    for (int64_t side = 0; side < k && self->fits; side++)
        self->fits = side_fits(self, side);
    return status;
}

hp_status hp_system_solve(hp_scaled_system *system, const hp_basis *basis, hp_error *error) {
    HP_TRY(hp_cpu_primitives.scale(&system->host, 0, &system->x, error));
    HP_TRY(hp_cpu_primitives.copy(&system->host, &system->b, &system->residuals, error));
    system->fits = hp_view_is_empty(&system->b);
    for (int step = 0; step <= HP_REFINEMENTS && !system->fits; step++) {
        HP_TRY(hp_basis_eliminate(basis, &system->residuals, true, error));
        for (int64_t i = 0; i < basis->lu.shape[1]; i++)
            for (int64_t k = 0; k < system->x.shape[1]; k++)
                hp_set_entry(&system->x, basis->columns[i], k,
                             hp_entry(&system->x, basis->columns[i], k) +
                                 hp_entry(&system->residuals, i, k));
        HP_TRY(measure(system, error));
    }
    return HP_OK;
}

/* A pseudo-random weight between 0.5 and 1.5 in size, of either sign. */
static double next_weight(uint64_t *state) {
    const double uniform = hp_next_uniform(state);
    return uniform + copysign(0.5, uniform);
}

/* Sends the terms through the basis with random weights. Each probe is a column of `probes`. */
static hp_status probe_side(const hp_scaled_system *self, const hp_basis *basis, int64_t first,
                            const hp_view *probes, hp_error *error) {
    uint64_t state = 0;
    for (int64_t i = 0; i < probes->shape[0]; i++)
        for (int64_t p = 0; p < probes->shape[1]; p++)
            hp_set_entry(probes, i, p,
                         next_weight(&state) *
                             hp_entry_size(&self->terms, i, first + p / ROUNDING_PROBES));
    HP_TRY(hp_basis_eliminate(basis, probes, true, error));
    for (int64_t i = 0; i < probes->shape[0]; i++)
        for (int64_t k = 0; k < probes->shape[1] / ROUNDING_PROBES; k++) {
            double sum = 0;
            for (int p = 0; p < ROUNDING_PROBES; p++)
                sum += hp_entry_size(probes, i, k * ROUNDING_PROBES + p);
            hp_set_entry(&self->terms, i, first + k, sum / ROUNDING_PROBES);
        }
    return HP_OK;
}

hp_status hp_system_spread_rounding(const hp_scaled_system *system, const hp_basis *basis,
                                    hp_error *error) {
    const int64_t most = 64;
    for (int64_t first = 0; first < system->b.shape[1]; first += most) {
        const int64_t count = hp_min(most, system->b.shape[1] - first);
        hp_view probes;
        HP_TRY(allocate(system, system->b.dtype, system->b.shape[0], ROUNDING_PROBES * count,
                        &probes, error));
        const hp_status status = probe_side(system, basis, first, &probes, error);
        hp_device_release(&system->host, probes.buffer);
        HP_TRY(status);
    }
    return HP_OK;
}

hp_status hp_system_deliver(const hp_device *device, const hp_scaled_system *system,
                            const hp_view *x, hp_error *error) {
    const hp_view target = rows_first(x);
    for (int64_t k = 0; k < system->b.shape[1]; k++)
        system->sides[k] = -system->sides[k];
    hp_apply_scaling(&system->x, system->columns, system->sides);
    return hp_scratch_put(device, &system->x, &target, error);
}
