#include "linalg/reading.h"

#include <float.h>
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
     * there the limit is higher. From the first limit to a factor past it, a verdict is borderline.
     */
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

/* Sizes are in the order of their bits, which compare faster. Less 1, those of 0 are the largest.
 */
static inline extremes extremes_in(const hp_view *m, hp_dtype real) {
    const void *parts = hp_host_address(m->buffer);
    typedef union {
        double size;
        uint64_t bits;
    } number;
    uint64_t least = (number){INFINITY}.bits - 1, most = 0;
    const int64_t length = m->shape[1] * hp_dtype_parts(m->dtype);
    for (int64_t i = 0; hp_has_row(m, i); i++)
        for (int64_t j = 0; j < length; j++) {
            const uint64_t bits = (number){fabs(hp_real_get(parts, real, i * length + j))}.bits;
            least = bits - 1 < least ? bits - 1 : least;
            most = bits > most ? bits : most;
        }
    return (extremes){(number){.bits = least + 1}.size, (number){.bits = most}.size};
}

static extremes extremes_of(const hp_view *m) {
    return hp_part_of(m) == HP_FLOAT64 ? extremes_in(m, HP_FLOAT64) : extremes_in(m, HP_FLOAT32);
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

/* The share of its estimated rounding error that a pivot must exceed. */
static double noise_of(const hp_reading *self, hp_allowance allowed) {
    return fmax(margins_of(self).pivot, allowed.grains) * epsilon_of(self);
}

/* Gives each entry that has an error the size whose rounding that would be. */
static void enlarge(const hp_reading *self, hp_allowance allowed, hp_scalar *kept) {
    const hp_view *a = &self->system.a;
    const double most = hp_part_of(a) == HP_FLOAT64 ? DBL_MAX : FLT_MAX;
    for (int64_t j = 0; j < a->shape[1]; j++) {
        const hp_entry_error error = hp_allowed_error(allowed, j);
        const double size = fmin(error.size / noise_of(self, allowed), most);
        kept[j] = hp_entry(a, error.row, j);
        if (size > hp_entry_size(a, error.row, j))
            hp_set_entry(a, error.row, j, size);
    }
}

/* Pivots are best told from errors in units that make the errors alike. */
static hp_status scale(hp_reading *self, hp_reading_rules rules, hp_error *error) {
    hp_scaled_system *system = &self->system;
    if (!rules.allowed.losses)
        return hp_system_scale(system, rules.scaling, error);
    hp_scalar *kept = malloc(system->a.shape[1] * sizeof *kept);
    if (!kept)
        return hp_fail_memory(error, "the scaling");
    enlarge(self, rules.allowed, kept);
    const hp_status status =
        hp_find_scaling(&system->a, rules.scaling, system->rows, system->columns, error);
    for (int64_t j = 0; j < system->a.shape[1]; j++)
        hp_set_entry(&system->a, hp_allowed_error(rules.allowed, j).row, j, kept[j]);
    free(kept);
    return status == HP_OK ? hp_system_apply_scaling(system, error) : status;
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
    if (rules.is_eager)
        return (hp_pivot_rule){0};
    if (rules.allowed.losses)
        return (hp_pivot_rule){floor, noise_of(self, rules.allowed),
                               fmax(rules.most_noise, most_noise_of(self))};
    return rules.is_wary
               ? (hp_pivot_rule){floor, margins_of(self).wary_pivot * epsilon, 1}
               : (hp_pivot_rule){floor, noise_of(self, rules.allowed), most_noise_of(self)};
}

/* The probes carry each column's error to the columns that depend on it, so they start with the
 * losses. */
static hp_status put_losses(const hp_device *device, const hp_reading *self, hp_allowance allowed,
                            hp_error *error) {
    const hp_view probes = hp_block(&self->work, self->system.a.shape[0], HP_PROBES, 0, INT64_MAX);
    hp_view on_host = probes;
    HP_TRY(hp_scratch_allocate(&self->system.host, &on_host, error));
    uint64_t state = 0;
    for (int64_t j = 0; j < probes.shape[1]; j++) {
        const double size =
            hp_scaled_error(&self->system, allowed, j).size / noise_of(self, allowed);
        for (int64_t i = 0; i < HP_PROBES; i++)
            hp_set_entry(&on_host, i, j, copysign(size, hp_next_uniform(&state)));
    }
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
    if (rules.allowed.losses)
        HP_TRY(put_losses(device, self, rules.allowed, error));
    const hp_pivot_rule rule = rule_for(self, rules);
    self->basis = (hp_basis){.device = device, .primitives = primitives};
    return hp_echelon_forward(&self->work, &self->free_columns, rule, rules.struck, &self->form,
                              &self->basis, error);
}

/* Under each pivot, the probes hold its estimated rounding error as a share of it. */
static hp_status find_weakness(const hp_device *device, hp_reading *self, hp_error *error) {
    const int64_t rank = self->form.rank;
    if (rank == 0)
        return HP_OK;
    const hp_view probes = hp_block(&self->work, self->system.a.shape[0], HP_PROBES, 0, rank);
    hp_view on_host = probes;
    HP_TRY(hp_scratch_allocate(&self->system.host, &on_host, error));
    const hp_status status = hp_scratch_fetch(device, &probes, &on_host, error);
    double strength = 0;
    for (int64_t j = 0; status == HP_OK && j < rank; j++) {
        const double weakness = hp_largest_in_column(&on_host, j);
        self->weakness = fmax(self->weakness, weakness), strength += 1 / weakness;
    }
    self->contrast = self->weakness * strength / (double)rank;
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

/* The largest remainder of any equation, in the rounding errors that can reach that equation, or in
 * those of its side if it stands out there. Clears the remainders that are under the limit. */
static double largest_remainder(const hp_reading *self, double limit) {
    const hp_scaled_system *system = &self->system;
    double largest = 0;
    for (int64_t k = 0; k < system->b.shape[1]; k++) {
        const double side = hp_largest_in_column(&system->b, k);
        for (int64_t i = self->form.rank; i < system->b.shape[0]; i++) {
            const double size = hp_entry_size(&system->residuals, i, k);
            if (!isfinite(size))
                return INFINITY;
            const double terms = hp_entry_size(&system->terms, i, k);
            const double level = size > self->most_remainder * side ? fmin(terms, side) : terms;
            const double roundings = size / level / epsilon_of(self);
            largest = fmax(largest, roundings);
            if (!(roundings > limit))
                hp_set_entry(&system->residuals, i, k, 0);
        }
    }
    return largest;
}

static hp_status judge_by_rounding(hp_reading *self, hp_error *error) {
    const margins limits = margins_of(self);
    const bool has_free = self->form.rank < self->system.a.shape[1];
    const double limit = has_free ? limits.free_remainder : limits.remainder;
    HP_TRY(hp_basis_eliminate(&self->basis, &self->system.residuals, false, error));
    HP_TRY(hp_system_spread_rounding(&self->system, &self->basis, error));
    self->most_remainder = most_noise_of(self);
    self->remainder = largest_remainder(self, limit);
    const double ratio = self->remainder / limit;
    self->form.consistent = ratio <= 1;
    self->is_borderline =
        has_free && self->remainder > limits.remainder && ratio < limits.borderline;
    return HP_OK;
}

hp_status hp_read_system(const hp_device *device, const hp_system_views *system,
                         hp_reading_rules rules, hp_reading *reading, hp_error *error) {
    const int64_t rows = system->a.shape[0], room = hp_min(rows, system->a.shape[1]) + 1;
    *reading = (hp_reading){.form = {.pivots = malloc(room * sizeof(int64_t)), .consistent = true},
                            .scaling = rules.scaling};
    HP_TRY(hp_system_fetch(device, &system->a, &system->b, system->rref.dtype, &reading->system,
                           error));
    if (!reading->form.pivots)
        return hp_fail_memory(error, "the pivots");
    find_noise(reading, extremes_of(&reading->system.a), rules.drops_noise);
    HP_TRY(scale(reading, rules, error));
    for (int64_t j = 0; rules.cleared && j < system->a.shape[1]; j++)
        for (int64_t i = 0; rules.cleared[j] && i < rows; i++)
            hp_set_entry(&reading->system.a, i, j, 0);
    HP_TRY(eliminate(device, reading, rules, error));
    HP_TRY(find_weakness(device, reading, error));
    reading->has_sides = extremes_of(&reading->system.b).most > 0;
    if (!reading->has_sides) {
        reading->system.fits = true;
        return hp_cpu_primitives.scale(&reading->system.host, 0, &reading->system.x, error);
    }
    HP_TRY(hp_system_solve(&reading->system, &reading->basis, error));
    if (reading->form.rank == rows)
        return HP_OK;
    return rules.tol >= 0 ? judge_by_tolerance(reading, rules.tol, error)
                          : judge_by_rounding(reading, error);
}

void hp_reading_free(const hp_device *device, hp_reading *reading) {
    hp_scaled_system_free(&reading->system);
    hp_device_release(device, reading->work.buffer);
    hp_device_release(device, reading->free_columns.buffer);
    hp_device_release(device, reading->basis.swaps.buffer);
    free(reading->form.pivots);
}
