#include "linalg/reading.h"

#include <stdlib.h>

#include "base/integer.h"
#include "linalg/entries.h"
#include "linalg/scratch.h"

/* All are multiples of the type's epsilon. */
typedef struct {
    /* A pivot must be this many times its estimated rounding error, and for a wary reading many
     * times more. In rounded products of positive factors, whose errors do not cancel, the error
     * reaches about 20 times the estimate. Only double precision can afford a wide margin. */
    double pivot, wary_pivot;
    /* The same for what is left of a right side, if that is to contradict the rest. With free
     * unknowns, b may have been summed from a far larger solution than the one that is found, so
     * there the limit is higher, and verdicts within a factor of it are borderline. */
    double remainder, free_remainder, borderline;
} margins;

static const margins MARGINS[] = {{32, 0x1p9, 0x1p5, 0x1p8, 0x1p2},
                                  {128, 0x1p20, 0x1p10, 0x1p21, 0x1p4}};
/* An entry under this share of the largest may be a rounding error of numbers like that one. */
static const double NOISE_EPSILONS = 64;

static margins margins_of(const hp_reading *self) {
    return MARGINS[self->system.terms.dtype == HP_FLOAT64];
}

static double epsilon_of(const hp_reading *self) {
    return hp_real_epsilon(self->system.terms.dtype);
}

/* A number that stands out in its own column counts, however ill-conditioned the pivots are. */
static double most_noise_of(const hp_reading *self) {
    return 16 * sqrt(epsilon_of(self));
}

/* The least size other than 0 and the largest, among the parts of a matrix in C order. */
typedef struct {
    double least, most;
} extremes;

static extremes extremes_of(const hp_view *m) {
    const hp_dtype real = hp_part_of(m);
    const void *parts = hp_host_address(m->buffer);
    double least = INFINITY, most = 0;
    const int64_t length = m->shape[1] * hp_dtype_parts(m->dtype);
    for (int64_t i = 0; hp_has_row(m, i); i++)
        for (int64_t j = 0; j < length; j++) {
            const double size = fabs(hp_real_get(parts, real, i * length + j));
            least = size < least && size > 0 ? size : least;
            most = size > most ? size : most;
        }
    return (extremes){least, most};
}

static bool drop_under(const hp_view *m, double limit, bool drops) {
    bool has_any = false;
    for (int64_t i = 0; hp_has_row(m, i); i++)
        for (int64_t j = 0; j < m->shape[1]; j++) {
            const double size = hp_entry_size(m, i, j);
            has_any |= size > 0 && size <= limit;
            if (drops && size <= limit)
                hp_set_entry(m, i, j, 0);
        }
    return has_any;
}

/* Looks for possible noise in the given units. Each right side has its own largest entry. */
static void find_noise(hp_reading *self, extremes of_a, bool drops) {
    const hp_scaled_system *system = &self->system;
    const double share = NOISE_EPSILONS * epsilon_of(self);
    self->has_noise = of_a.least <= share * of_a.most;
    if (drops)
        drop_under(&system->a, share * of_a.most, true);
    for (int64_t k = 0; k < system->b.shape[1]; k++) {
        const hp_view side = hp_block(&system->b, 0, INT64_MAX, k, 1);
        self->has_noise |= drop_under(&side, share * hp_largest_in_column(&side, 0), drops);
    }
}

static bool is_triangular(const hp_view *a) {
    bool has_lower = false, has_upper = false;
    for (int64_t i = 0; hp_has_row(a, i) && !(has_lower && has_upper); i++)
        for (int64_t j = 0; j < i; j++) {
            has_lower |= hp_entry_size(a, i, j) > 0;
            has_upper |= hp_entry_size(a, j, i) > 0;
        }
    return !(has_lower && has_upper);
}

/* A triangle's pivots are its own entries, and have no errors to be compared with. */
static bool may_have_losses(const hp_view *a, hp_reading_rules rules) {
    return rules.tol < 0 && !(a->shape[0] == a->shape[1] && is_triangular(a));
}

static int64_t diagonal_length(const hp_reading *self) {
    return hp_min(self->system.a.shape[0], self->system.a.shape[1]);
}

static hp_status scale(hp_reading *self, hp_reading_rules rules, hp_error *error) {
    hp_scaled_system *system = &self->system;
    if (may_have_losses(&system->a, rules)) {
        self->first_row = hp_first_row_of_diagonal(&system->a);
        const hp_view rest = hp_block(&system->a, self->first_row, INT64_MAX, 0, INT64_MAX);
        hp_find_lost_digits(&rest, rules.loss ? rules.loss : HP_POSSIBLE_LOSS, self->losses);
    }
    HP_TRY(hp_system_scale(system, rules.scaling, error));
    for (int64_t i = 0; i < diagonal_length(self); i++) {
        self->losses[i] =
            ldexp(self->losses[i], system->rows[self->first_row + i] + system->columns[i]);
        if (self->losses[i] > self->largest_loss)
            self->largest_loss = self->losses[i];
    }
    return HP_OK;
}

/* The share of its estimated rounding error that a pivot must exceed. */
static double noise_of(const hp_reading *self) {
    return margins_of(self).pivot * epsilon_of(self);
}

static hp_pivot_rule rule_for(const hp_reading *self, hp_reading_rules rules) {
    const hp_view *a = &self->system.a;
    if (rules.tol >= 0) {
        double largest = 0;
        for (int64_t i = 0; hp_has_row(a, i); i++)
            for (int64_t j = 0; j < a->shape[1]; j++)
                largest = fmax(largest, hp_scalar_modulus(hp_entry(a, i, j)));
        return (hp_pivot_rule){.floor = rules.tol * largest};
    }
    const double epsilon = epsilon_of(self), size = (double)hp_max(a->shape[0], a->shape[1]);
    const double floor = fmin(size * epsilon, sqrt(epsilon));
    /* A large matrix in single precision has no room to let the estimate grow without a bound. */
    if (rules.loss)
        return (hp_pivot_rule){floor, noise_of(self),
                               size * epsilon < 1e-5 ? 1 : most_noise_of(self)};
    return rules.is_wary ? (hp_pivot_rule){floor, margins_of(self).wary_pivot * epsilon, 1}
                         : (hp_pivot_rule){floor, noise_of(self), most_noise_of(self)};
}

/* The probes carry each column's error to the columns that depend on it, so they start with the
 * losses. */
static hp_status put_losses(const hp_device *device, const hp_reading *self, hp_error *error) {
    const hp_view probes =
        hp_block(&self->work, self->system.a.shape[0], HP_PROBES, 0, diagonal_length(self));
    hp_view on_host = probes;
    HP_TRY(hp_scratch_allocate(&self->system.host, &on_host, error));
    uint64_t state = 0;
    for (int64_t i = 0; i < HP_PROBES; i++)
        for (int64_t j = 0; j < probes.shape[1]; j++)
            hp_set_entry(&on_host, i, j,
                         copysign(self->losses[j] / noise_of(self), hp_next_uniform(&state)));
    const hp_status status = hp_scratch_put(device, &on_host, &probes, error);
    hp_device_release(&self->system.host, on_host.buffer);
    return status;
}

static hp_status eliminate(const hp_device *device, hp_reading *self, hp_reading_rules rules,
                           hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    HP_TRY(hp_echelon_allocate(device, &self->system.a, &self->work, &self->free_columns, error));
    const hp_view matrix = hp_block(&self->work, 0, self->system.a.shape[0], 0, INT64_MAX);
    HP_TRY(hp_scratch_put(device, &self->system.a, &matrix, error));
    if (rules.loss)
        HP_TRY(put_losses(device, self, error));
    const hp_pivot_rule rule = rule_for(self, rules);
    self->basis = (hp_basis){.device = device, .primitives = primitives};
    return hp_echelon_forward(&self->work, &self->free_columns, rule, &self->form, &self->basis,
                              error);
}

/* Under each pivot, the probes hold its estimated rounding error as a share of it. */
static hp_status find_weak_pivots(const hp_device *device, hp_reading *self, hp_error *error) {
    const int64_t rank = self->form.rank;
    if (rank == 0 || self->largest_loss == 0)
        return HP_OK;
    const hp_view probes = hp_block(&self->work, self->system.a.shape[0], HP_PROBES, 0, rank);
    hp_view on_host = probes;
    HP_TRY(hp_scratch_allocate(&self->system.host, &on_host, error));
    const hp_status status = hp_scratch_fetch(device, &probes, &on_host, error);
    const double noise = noise_of(self) + self->largest_loss;
    for (int64_t j = 0; status == HP_OK && j < rank; j++)
        self->is_fragile |= !(hp_largest_in_column(&on_host, j) * noise < 0.25);
    hp_device_release(&self->system.host, on_host.buffer);
    return status;
}

/* With a tolerance, what is left of a side must be under that share of the eliminated side. */
static hp_status judge_by_tolerance(hp_reading *self, double tol, hp_error *error) {
    const hp_scaled_system *system = &self->system;
    const hp_view *sides = &system->residuals;
    HP_TRY(hp_cpu_primitives.copy(&system->host, &system->b, sides, error));
    HP_TRY(hp_basis_eliminate(&self->basis, sides, false, error));
    const hp_view rest = hp_block(sides, self->form.rank, INT64_MAX, 0, INT64_MAX);
    for (int64_t k = 0; k < sides->shape[1]; k++)
        self->form.consistent &=
            hp_largest_in_column(&rest, k) <= tol * hp_largest_in_column(sides, k);
    return HP_OK;
}

/* The largest remainder of any equation, in the rounding errors that can reach that equation. */
static double largest_remainder(const hp_reading *self, double most_noise) {
    const hp_scaled_system *system = &self->system;
    double largest = 0;
    for (int64_t k = 0; k < system->b.shape[1]; k++) {
        const double most = most_noise * hp_largest_in_column(&system->b, k);
        for (int64_t i = self->form.rank; i < system->b.shape[0]; i++) {
            const double size = hp_entry_size(&system->residuals, i, k);
            if (!(size <= most))
                return INFINITY;
            largest = fmax(largest, size / hp_entry_size(&system->terms, i, k));
        }
    }
    return largest / epsilon_of(self);
}

/* Adds to each equation's terms what would round as much as its diagonal entry has lost. */
static void add_losses_to_terms(const hp_reading *self, double rounding) {
    const hp_scaled_system *system = &self->system;
    for (int64_t i = 0; i < diagonal_length(self); i++)
        for (int64_t k = 0; k < system->b.shape[1]; k++)
            hp_set_entry(&system->terms, self->first_row + i, k,
                         hp_entry_size(&system->terms, self->first_row + i, k) +
                             self->losses[i] * hp_entry_size(&system->x, i, k) / rounding);
}

static hp_status judge_by_rounding(hp_reading *self, hp_loss loss, hp_error *error) {
    const margins limits = margins_of(self);
    const bool has_free = self->form.rank < self->system.a.shape[1];
    const double limit = has_free ? limits.free_remainder : limits.remainder;
    const double rounding = limit * epsilon_of(self);
    if (loss)
        add_losses_to_terms(self, rounding);
    HP_TRY(hp_basis_eliminate(&self->basis, &self->system.residuals, false, error));
    HP_TRY(hp_system_spread_rounding(&self->system, &self->basis, error));
    const double ratio =
        largest_remainder(self, most_noise_of(self) + self->largest_loss * !!loss) / limit;
    self->form.consistent = ratio <= 1;
    self->is_fragile |= ratio > 1 && self->largest_loss > rounding;
    self->is_borderline = has_free && ratio * limits.borderline > 1 && ratio < limits.borderline;
    return HP_OK;
}

hp_status hp_read_system(const hp_device *device, const hp_system_views *system,
                         hp_reading_rules rules, hp_reading *reading, hp_error *error) {
    const int64_t rows = system->a.shape[0], room = hp_min(rows, system->a.shape[1]) + 1;
    *reading = (hp_reading){.form = {.pivots = malloc(room * sizeof(int64_t)), .consistent = true},
                            .losses = calloc(room, sizeof(double))};
    HP_TRY(hp_system_fetch(device, &system->a, &system->b, system->rref.dtype, &reading->system,
                           error));
    if (!reading->form.pivots || !reading->losses)
        return hp_fail_memory(error, "the pivots");
    find_noise(reading, extremes_of(&reading->system.a), rules.drops_noise);
    HP_TRY(scale(reading, rules, error));
    HP_TRY(eliminate(device, reading, rules, error));
    HP_TRY(find_weak_pivots(device, reading, error));
    if (extremes_of(&reading->system.b).most == 0) {
        reading->system.fits = true;
        return hp_cpu_primitives.scale(&reading->system.host, 0, &reading->system.x, error);
    }
    HP_TRY(hp_system_solve(&reading->system, &reading->basis, error));
    if (reading->form.rank == rows)
        return HP_OK;
    return rules.tol >= 0 ? judge_by_tolerance(reading, rules.tol, error)
                          : judge_by_rounding(reading, rules.loss, error);
}

void hp_reading_free(const hp_device *device, hp_reading *reading) {
    hp_scaled_system_free(&reading->system);
    hp_device_release(device, reading->work.buffer);
    hp_device_release(device, reading->free_columns.buffer);
    hp_device_release(device, reading->basis.swaps.buffer);
    free(reading->form.pivots);
    free(reading->losses);
}
