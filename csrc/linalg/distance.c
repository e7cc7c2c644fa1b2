/* Errors E can make a matrix B singular about where the spectral radius of |B^-1| E reaches 1
 * (Bauer, 1966; Rump, 1999), which is the same in any units. A few steps of the power method
 * estimate it from the factors, with random signs in place of the moduli. */
#include "linalg/distance.h"

#include <stdlib.h>

#include "base/integer.h"
#include "linalg/entries.h"
#include "linalg/scratch.h"

enum { STEPS = 4, COLUMNS = 8 };

typedef struct {
    const hp_reading *reading;
    hp_allowance allowed; /* or without losses, the rounding of every entry */
    hp_scalar *unknowns;  /* the vector of the power method, whose largest entry is 1 */
    hp_scalar *image;     /* what the errors make of it, in each row */
    hp_view sides;        /* a few columns on their way through the basis */
} iteration;

static double epsilon_of(const hp_reading *reading) {
    return hp_real_epsilon(reading->system.terms.dtype);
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
    const hp_reading *reading = self->reading;
    const int64_t m = reading->system.a.shape[0], n = reading->system.a.shape[1];
    const bool is_shift = self->allowed.shifts > 0;
    apply_errors(self);
    *growth = normalise(self->image, m);
    uint64_t state = 0;
    for (int64_t i = 0; i < m; i++)
        for (int64_t k = 0; k < self->sides.shape[1]; k++)
            hp_set_entry(&self->sides, i, k,
                         self->image[i] * (is_shift ? 1 : sqrt(3) * hp_next_uniform(&state)));
    HP_TRY(hp_basis_eliminate(&reading->basis, &self->sides, true, error));
    for (int64_t i = 0; i < reading->form.rank; i++) {
        double squares = 0;
        for (int64_t k = 0; k < self->sides.shape[1]; k++)
            squares += hp_entry_size(&self->sides, i, k) * hp_entry_size(&self->sides, i, k);
        self->unknowns[reading->form.pivots[i]] =
            is_shift ? hp_entry(&self->sides, i, 0) : sqrt(squares / (double)self->sides.shape[1]);
    }
    *growth *= normalise(self->unknowns, n);
    return HP_OK;
}

/* The growth may alternate, so the last two steps count. An overflow shows nothing. */
static hp_status iterate(iteration *self, hp_allowance allowed, double *distance, hp_error *error) {
    const hp_echelon *form = &self->reading->form;
    double growth[STEPS];
    uint64_t state = 0;
    self->allowed = allowed;
    for (int64_t i = 0; i < form->rank; i++)
        self->unknowns[form->pivots[i]] = 1 + hp_next_uniform(&state) / 2;
    for (int step = 0; step < STEPS; step++)
        HP_TRY(take_step(self, &growth[step], error));
    const double radius = sqrt(growth[STEPS - 2] * growth[STEPS - 1]);
    *distance = radius > 0 && isfinite(radius) ? 1 / radius : INFINITY;
    return HP_OK;
}

static hp_scalar product_of_columns(const hp_view *m, int64_t one, int64_t other) {
    hp_scalar sum = 0;
    for (int64_t i = 0; i < m->shape[0]; i++)
        sum += conj(hp_entry(m, i, one)) * hp_entry(m, i, other);
    return sum;
}

/* Solves for random sides, and last for a random sum of the free columns. */
static hp_status solve_for_random_sides(const iteration *self, hp_error *error) {
    const hp_view *a = &self->reading->system.a;
    uint64_t state = 0;
    for (int64_t i = 0; hp_has_row(a, i); i++) {
        for (int64_t k = 0; k < COLUMNS - 1; k++)
            hp_set_entry(&self->sides, i, k, hp_next_uniform(&state));
        hp_scalar sum = 0;
        uint64_t weights = 0;
        for (hp_run run = hp_run_before(0, 0);
             hp_run_next(&run, &self->reading->form, a->shape[1]);)
            for (int64_t j = 0; !run.has_pivots && j < run.count; j++)
                sum += hp_entry(a, i, run.column + j) * hp_next_uniform(&weights);
        hp_set_entry(&self->sides, i, COLUMNS - 1, sum);
    }
    return hp_basis_eliminate(&self->reading->basis, &self->sides, true, error);
}

/* The solutions for random sides all lie in the weakest direction, but for the ratio of the two
 * least singular values. */
static void study_weakest_direction(const hp_reading *reading, const hp_view *x,
                                    hp_distance *distance) {
    int64_t longest = 0;
    for (int64_t k = 1; k < COLUMNS - 1; k++)
        longest = hp_largest_in_column(x, k) > hp_largest_in_column(x, longest) ? k : longest;
    const double square = creal(product_of_columns(x, longest, longest));
    double rest = 0;
    for (int64_t k = 0; k < COLUMNS - 1; k++) {
        const hp_scalar share = product_of_columns(x, longest, k) / square;
        for (int64_t i = 0; i < x->shape[0]; i++)
            rest += pow(hp_scalar_modulus(hp_entry(x, i, k) - share * hp_entry(x, i, longest)), 2);
    }
    const double of_free = hp_scalar_modulus(product_of_columns(x, longest, COLUMNS - 1)) / square;
    /* Each free column adds to the sum, and a small gain is chance. */
    const double by_chance = 8 * sqrt((double)hp_max(reading->system.a.shape[1] - x->shape[0], 1));
    distance->gain = fmax(1, of_free * hp_largest_in_column(x, longest) / by_chance);
    const double epsilon = epsilon_of(reading);
    distance->stands_alone = sqrt(rest / square) < pow(fmax(distance->roundings, 1) * epsilon, 0.7);
}

static hp_status measure_pivots(iteration *self, const hp_losses *losses, hp_distance *distance,
                                hp_error *error) {
    HP_TRY(iterate(self, (hp_allowance){0}, &distance->roundings, error));
    HP_TRY(iterate(self, (hp_allowance){losses, .grains = 1}, &distance->grains, error));
    HP_TRY(iterate(self, (hp_allowance){losses, .shifts = 1}, &distance->shifts, error));
    distance->grains = fmin(distance->grains, distance->roundings);
    HP_TRY(solve_for_random_sides(self, error));
    const hp_view x = hp_block(&self->sides, 0, self->reading->form.rank, 0, COLUMNS);
    study_weakest_direction(self->reading, &x, distance);
    return HP_OK;
}

hp_status hp_distance_of_pivots(const hp_reading *reading, const hp_losses *losses,
                                hp_distance *distance, hp_error *error) {
    const hp_view *a = &reading->system.a;
    iteration self = {reading,
                      .sides = {.dtype = a->dtype, .ndim = 2, .shape = {a->shape[0], COLUMNS}}};
    HP_TRY(hp_scratch_allocate(&reading->system.host, &self.sides, error));
    hp_scalar *vectors = calloc(a->shape[0] + a->shape[1], sizeof *vectors);
    self.unknowns = vectors, self.image = vectors ? vectors + a->shape[1] : NULL;
    const hp_status status = vectors ? measure_pivots(&self, losses, distance, error)
                                     : hp_fail_memory(error, "the lost digits");
    free(vectors);
    hp_device_release(&reading->system.host, self.sides.buffer);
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

/* The largest remainder, as a share of its side or else of its terms. */
static double largest_remainder(const hp_reading *reading, bool of_side) {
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
    *distance =
        share > 0 ? (largest_remainder(reading, true) - reading->most_remainder) / share : INFINITY;
    if (*distance > 0x1p18)
        return HP_OK;
    HP_TRY(hp_system_spread_rounding(system, &reading->basis, error));
    *distance = fmax(*distance, largest_remainder(reading, false));
    return HP_OK;
}

hp_status hp_distance_of_sides(const hp_reading *reading, const hp_losses *losses,
                               hp_distance *distance, hp_error *error) {
    *distance = (hp_distance){.roundings = reading->remainder, .gain = 1};
    HP_TRY(measure_sides(reading, (hp_allowance){losses, .grains = 1}, &distance->grains, error));
    HP_TRY(measure_sides(reading, (hp_allowance){losses, .shifts = 1}, &distance->shifts, error));
    distance->grains = fmin(distance->grains, distance->roundings);
    distance->stands_alone = hp_is_hermitian(&reading->system, losses);
    return HP_OK;
}
