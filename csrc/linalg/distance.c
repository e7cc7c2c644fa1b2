/* Errors E can make a matrix B singular about where the spectral radius of |B^-1| E reaches 1
 * (Bauer, 1966; Rump, 1999), which is the same in any units. A few steps of the power method
 * estimate it from the factors, with random signs in place of the moduli. */
#include "linalg/distance.h"

#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "linalg/entries.h"
#include "linalg/scratch.h"

/* The power method takes a few steps with a few columns. More columns find the weak directions, of
 * which the last are too rough to count. */
enum { STEPS = 4, COLUMNS = 8, DIRECTIONS = 16, SPARE = 4, MOST_COLUMNS = DIRECTIONS + SPARE };

typedef struct {
    const hp_reading *reading;
    int64_t m, n;
    hp_allowance allowed; /* or without losses, the rounding of every entry */
    hp_scalar *unknowns;  /* the vector of the power method, whose largest entry is 1 */
    hp_scalar *earlier;   /* the same, two steps before the last */
    hp_scalar *image;     /* what the errors make of the unknowns, in each row */
    hp_view sides;        /* a few columns on their way through the basis */
    hp_scalar *solutions; /* of those, one after the other */
    hp_scalar *nulls;     /* orthonormal solutions of a x = 0, likewise */
    int64_t null_count;
} iteration;

static int64_t most_columns(const hp_echelon *form) {
    return hp_min(form->rank, DIRECTIONS) + SPARE;
}

static double epsilon_of(const hp_reading *reading) {
    return hp_real_epsilon(reading->system.terms.dtype);
}

static double square_of(hp_scalar value) {
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static double length_of(const hp_scalar *vector, int64_t count) {
    double squares = 0;
    for (int64_t k = 0; k < count; k++)
        squares += square_of(vector[k]);
    return sqrt(squares);
}

/* Divides by the largest modulus, and returns that. */
static double normalise(hp_scalar *vector, int64_t count) {
    double largest = 0;
    for (int64_t k = 0; k < count; k++) {
        const double size = hp_scalar_modulus(vector[k]);
        largest = size <= largest ? largest : isnan(size) ? INFINITY : size;
    }
    for (int64_t k = 0; k < count; k++)
        vector[k] = largest > 0 && isfinite(largest) ? vector[k] / largest : 0;
    return largest;
}

static void project_out(const hp_scalar *unit, hp_scalar *vector, int64_t count) {
    hp_scalar share = 0;
    for (int64_t k = 0; k < count; k++)
        share += conj(unit[k]) * vector[k];
    for (int64_t k = 0; k < count; k++)
        vector[k] -= share * unit[k];
}

/* Gram and Schmidt's method, with the longest vector first. Gives the lengths that it finds, which
 * are near the singular values, and returns how many are not 0. */
static int64_t orthonormalise(hp_scalar *vectors, int64_t count, int64_t n, double *lengths) {
    for (int64_t k = 0; k < count; k++) {
        hp_scalar *next = vectors + k * n, *longest = next;
        lengths[k] = 0;
        for (hp_scalar *each = next; each < vectors + count * n; each += n) {
            const double length = length_of(each, n);
            if (length > lengths[k] && isfinite(length))
                lengths[k] = length, longest = each;
        }
        if (lengths[k] == 0)
            return k;
        for (int64_t j = 0; j < n; j++) {
            const hp_scalar entry = longest[j] / lengths[k];
            longest[j] = next[j], next[j] = entry;
        }
        for (int64_t later = k + 1; later < count; later++)
            project_out(next, vectors + later * n, n);
    }
    return count;
}

static hp_view some_sides(const iteration *self, int64_t count) {
    hp_view sides = self->sides;
    sides.shape[1] = count;
    hp_view_make_dense(&sides);
    return sides;
}

/* Finds the shortest solutions, as far as the null vectors are known. */
static hp_status solve(const iteration *self, const hp_view *sides, hp_error *error) {
    const hp_echelon *form = &self->reading->form;
    HP_TRY(hp_basis_eliminate(&self->reading->basis, sides, true, error));
    for (int64_t k = 0; k < sides->shape[1]; k++) {
        hp_scalar *x = self->solutions + k * self->n;
        memset(x, 0, self->n * sizeof *x);
        for (int64_t i = 0; i < form->rank; i++)
            x[form->pivots[i]] = hp_entry(sides, i, k);
        for (int64_t null = 0; null < self->null_count; null++)
            project_out(self->nulls + null * self->n, x, self->n);
    }
    return HP_OK;
}

static void apply_errors(const iteration *self) {
    const hp_scaled_system *system = &self->reading->system;
    const hp_view *a = &system->a;
    for (int64_t i = 0; hp_has_row(a, i); i++) {
        double squares = 0;
        for (int64_t j = 0; !self->allowed.losses && j < a->shape[1]; j++) {
            const double term = hp_entry_size(a, i, j) * creal(self->unknowns[j]);
            squares += term * term;
        }
        self->image[i] = epsilon_of(self->reading) * sqrt(squares);
    }
    for (int64_t j = 0; self->allowed.losses && j < a->shape[1]; j++) {
        const hp_entry_error error = hp_scaled_error(system, self->allowed, j);
        self->image[error.row] += fmin(error.size, 0x1p100) * self->unknowns[j];
    }
}

/* Solves for the image, and gives the factor by which the unknowns have grown. A shift is one error
 * of known signs. Other errors are independent, so their effects add as squares. */
static hp_status take_step(const iteration *self, double *growth, hp_error *error) {
    const bool is_shift = self->allowed.shifts > 0;
    const hp_view sides = some_sides(self, is_shift ? 1 : COLUMNS);
    apply_errors(self);
    *growth = normalise(self->image, self->m);
    uint64_t state = 0;
    for (int64_t i = 0; i < self->m; i++)
        for (int64_t k = 0; k < sides.shape[1]; k++)
            hp_set_entry(&sides, i, k,
                         self->image[i] * (is_shift ? 1 : sqrt(3) * hp_next_uniform(&state)));
    HP_TRY(solve(self, &sides, error));
    for (int64_t j = 0; j < self->n; j++) {
        double squares = 0;
        for (int64_t k = 0; k < sides.shape[1]; k++)
            squares += square_of(self->solutions[k * self->n + j]);
        self->unknowns[j] = is_shift ? self->solutions[j] : sqrt(squares / COLUMNS);
    }
    *growth *= normalise(self->unknowns, self->n);
    return HP_OK;
}

/* The growth may alternate, so the last two steps count. It is that of the unknown that grows most,
 * since parts of a matrix that do not touch each other start from any sizes. But under a shift an
 * unknown may be small by chance. An overflow shows nothing. */
static hp_status iterate(iteration *self, hp_allowance allowed, double *distance, hp_error *error) {
    double growth[STEPS], most = 1;
    uint64_t state = 0;
    self->allowed = allowed;
    for (int64_t j = 0; j < self->n; j++)
        self->unknowns[j] = 1 + hp_next_uniform(&state) / 2;
    for (int step = 0; step < STEPS; step++) {
        if (step == STEPS - 2)
            memcpy(self->earlier, self->unknowns, self->n * sizeof *self->earlier);
        HP_TRY(take_step(self, &growth[step], error));
    }
    for (int64_t j = 0; allowed.shifts == 0 && j < self->n; j++)
        if (creal(self->earlier[j]) > 0)
            most = fmax(most, creal(self->unknowns[j]) / creal(self->earlier[j]));
    const double radius = sqrt(most * growth[STEPS - 2] * growth[STEPS - 1]);
    *distance = radius > 0 && isfinite(radius) ? 1 / radius : INFINITY;
    return HP_OK;
}

/* Gives random values to the free unknowns. Any direction in which the pivots' columns are weak
 * only for want of a free column then stands out in the solutions. */
static hp_status find_nulls(iteration *self, hp_error *error) {
    const hp_echelon *form = &self->reading->form;
    const hp_view *a = &self->reading->system.a;
    const int64_t count = hp_min(self->n - form->rank, most_columns(form));
    const hp_view sides = some_sides(self, count);
    uint64_t state = 0;
    for (hp_run run = hp_run_before(0, 0); hp_run_next(&run, form, self->n);)
        for (int64_t j = run.column; !run.has_pivots && j < run.column + run.count; j++)
            for (int64_t k = 0; k < count; k++)
                self->nulls[k * self->n + j] = count == self->n - form->rank
                                                   ? k == run.place + j - run.column
                                                   : hp_next_uniform(&state);
    for (int64_t i = 0; hp_has_row(a, i); i++)
        for (int64_t k = 0; k < count; k++) {
            hp_scalar sum = 0;
            for (hp_run run = hp_run_before(0, 0); hp_run_next(&run, form, self->n);)
                for (int64_t j = run.column; !run.has_pivots && j < run.column + run.count; j++)
                    sum -= hp_entry(a, i, j) * creal(self->nulls[k * self->n + j]);
            hp_set_entry(&sides, i, k, sum);
        }
    HP_TRY(solve(self, &sides, error));
    for (int64_t e = 0; e < count * self->n; e++)
        self->nulls[e] += self->solutions[e];
    double lengths[MOST_COLUMNS];
    self->null_count = count;
    for (int pass = 0; pass < 2; pass++) /* one leaves nearly parallel vectors askew */
        self->null_count = orthonormalise(self->nulls, self->null_count, self->n, lengths);
    return HP_OK;
}

/* The solutions for random sides are long in the directions of the least singular values. */
static hp_status find_gap(const iteration *self, hp_distance *distance, hp_error *error) {
    const int64_t count = hp_min(self->reading->form.rank, DIRECTIONS);
    const hp_view sides = some_sides(self, count + SPARE);
    uint64_t state = 0;
    for (int64_t i = 0; i < self->m; i++)
        for (int64_t k = 0; k < sides.shape[1]; k++)
            hp_set_entry(&sides, i, k, hp_next_uniform(&state));
    HP_TRY(solve(self, &sides, error));
    double lengths[MOST_COLUMNS] = {0};
    orthonormalise(self->solutions, sides.shape[1], self->n, lengths);
    distance->gap = 1;
    for (int64_t k = 1; k < count; k++)
        distance->gap = fmax(distance->gap, lengths[k - 1] / lengths[k]);
    const double share = fmax(distance->roundings, 1) * epsilon_of(self->reading);
    distance->stands_alone = lengths[1] < pow(share, 0.7) * lengths[0];
    return HP_OK;
}

/* The leftmost pivots may be far worse than the matrix is. Its distance is at least theirs, and at
 * least that which the shortest solutions give. */
static hp_status measure_pivots(iteration *self, const hp_losses *losses, double least_gap,
                                hp_distance *distance, hp_error *error) {
    *distance = (hp_distance){INFINITY, INFINITY, INFINITY, false, 0};
    if (least_gap > 0)
        HP_TRY(find_gap(self, distance, error));
    if (distance->gap < least_gap)
        return HP_OK;
    HP_TRY(iterate(self, (hp_allowance){0}, &distance->roundings, error));
    if (self->reading->form.rank < self->n) {
        double of_shortest = 0;
        HP_TRY(find_nulls(self, error));
        HP_TRY(iterate(self, (hp_allowance){0}, &of_shortest, error));
        self->null_count *= of_shortest > distance->roundings;
        distance->roundings = fmax(distance->roundings, of_shortest);
    }
    HP_TRY(iterate(self, (hp_allowance){losses, .grains = 1}, &distance->grains, error));
    HP_TRY(iterate(self, (hp_allowance){losses, .shifts = 1}, &distance->shifts, error));
    distance->grains = fmin(distance->grains, distance->roundings);
    return find_gap(self, distance, error);
}

/* The iteration must be closed, after a failure too. */
static hp_status open_iteration(const hp_reading *reading, iteration *self, hp_error *error) {
    const hp_view *a = &reading->system.a;
    const int64_t m = a->shape[0], n = a->shape[1];
    const int64_t most = hp_max(most_columns(&reading->form), COLUMNS);
    *self = (iteration){reading, m, n, .image = calloc(m + (2 + 2 * most) * n, sizeof(hp_scalar)),
                        .sides = {.dtype = a->dtype, .ndim = 2, .shape = {m, most}}};
    if (!self->image)
        return hp_fail_memory(error, "the lost digits");
    self->unknowns = self->image + m, self->earlier = self->unknowns + n;
    self->solutions = self->earlier + n, self->nulls = self->solutions + most * n;
    return hp_scratch_allocate(&reading->system.host, &self->sides, error);
}

static void close_iteration(const iteration *self) {
    free(self->image);
    hp_device_release(&self->reading->system.host, self->sides.buffer);
}

hp_status hp_distance_of_pivots(const hp_reading *reading, const hp_losses *losses,
                                double least_gap, hp_distance *distance, hp_error *error) {
    iteration self;
    hp_status status = open_iteration(reading, &self, error);
    if (status == HP_OK)
        status = measure_pivots(&self, losses, least_gap, distance, error);
    close_iteration(&self);
    return status;
}

/* Elimination of the null vectors, with the largest entry of each as its pivot. */
static void mark_heaviest(const iteration *self, bool *is_spare) {
    const int64_t n = self->n;
    const hp_scalar *end = self->nulls + self->null_count * n;
    for (hp_scalar *null = self->nulls; null < end; null += n) {
        int64_t heaviest = 0;
        for (int64_t j = 1; j < n; j++)
            heaviest = square_of(null[j]) > square_of(null[heaviest]) ? j : heaviest;
        is_spare[heaviest] = true;
        for (hp_scalar *later = null + n; later < end; later += n) {
            const hp_scalar share =
                later[heaviest] * conj(null[heaviest]) / square_of(null[heaviest]);
            for (int64_t j = 0; j < n; j++)
                later[j] -= share * null[j];
        }
    }
}

hp_status hp_find_spare_columns(const hp_reading *reading, bool *is_spare, hp_error *error) {
    iteration self;
    hp_status status = open_iteration(reading, &self, error);
    if (status == HP_OK)
        status = find_nulls(&self, error);
    if (status == HP_OK)
        mark_heaviest(&self, is_spare);
    close_iteration(&self);
    return status;
}

/* Puts in the terms what the errors do to each equation. Returns the largest share of its entry
 * that an error is. */
static double find_terms(const hp_scaled_system *system, hp_allowance allowed) {
    double largest = 0;
    for (int64_t j = 0; j < system->a.shape[1]; j++) {
        const hp_entry_error error = hp_scaled_error(system, allowed, j);
        if (error.size == 0)
            continue;
        const double size = fmin(error.size, 1);
        largest = fmax(largest, fmin(size / hp_entry_size(&system->a, error.row, j), 1));
        for (int64_t k = 0; k < system->b.shape[1]; k++)
            hp_set_entry(&system->terms, error.row, k,
                         hp_entry_size(&system->terms, error.row, k) +
                             size * hp_entry_size(&system->x, j, k));
    }
    return largest;
}

double hp_largest_remainder(const hp_reading *reading, bool of_side) {
    const hp_scaled_system *system = &reading->system;
    double largest = 0;
    for (int64_t k = 0; k < system->b.shape[1]; k++) {
        const double side = hp_largest_in_column(&system->b, k);
        for (int64_t i = reading->form.rank; i < system->b.shape[0]; i++) {
            const double left = hp_entry_size(&system->residuals, i, k);
            const double ratio = left / (of_side ? side : hp_entry_size(&system->terms, i, k));
            if (left != 0 && !(ratio <= largest))
                largest = isnan(ratio) ? INFINITY : ratio;
        }
    }
    return largest;
}

/* A contradiction that stands out in its own side counts, however large the solution is. That
 * settles most of them. */
static hp_status measure_sides(const hp_reading *reading, hp_allowance allowed, double *distance,
                               hp_error *error) {
    const hp_scaled_system *system = &reading->system;
    HP_TRY(hp_cpu_primitives.scale(&system->host, 0, &system->terms, error));
    const double share = find_terms(system, allowed);
    *distance = share > 0 ? (hp_largest_remainder(reading, true) - reading->most_remainder) / share
                          : INFINITY;
    if (*distance > 0x1p18)
        return HP_OK;
    HP_TRY(hp_system_spread_rounding(system, &reading->basis, error));
    *distance = fmax(*distance, hp_largest_remainder(reading, false));
    return HP_OK;
}

hp_status hp_distance_of_sides(const hp_reading *reading, const hp_losses *losses,
                               hp_distance *distance, hp_error *error) {
    *distance = (hp_distance){.roundings = reading->remainder};
    HP_TRY(measure_sides(reading, (hp_allowance){losses, .grains = 1}, &distance->grains, error));
    HP_TRY(measure_sides(reading, (hp_allowance){losses, .shifts = 1}, &distance->shifts, error));
    distance->grains = fmin(distance->grains, distance->roundings);
    distance->stands_alone = hp_is_hermitian(&reading->system, losses, true);
    return HP_OK;
}
