/* A kernel sees only that a vector has become 0, which may be an underflow, or may spare another
 * direction that has underflowed. Nor does it see that the m steps of a nilpotent Jacobian leave
 * only rounding, which then has an exponent of about log(eps) / m. So the interpreter goes on from
 * the orbit's end, and counts the directions that survive. */
#include "sweep/analysis/collapse.h"

#include <fenv.h>
#include <stdlib.h>

#include "sweep/analysis/survivors.h"
#include "sweep/iteration.h"

enum { MOST_ITERATIONS = 2048, ITERATIONS_TO_ALIGN = 256 };
static const double error_of_measure = 0.1; /* at most, of an exponent over those iterations */

typedef struct {
    hp_linearisation at;
    double *x;
    hp_dtype real;
    hp_survivors survivors;
    int falls; /* the iterations in which their number fell */
} sequel;

/* Returns whether the Jacobian is within the range of the kernel's numbers. */
static bool iterate(sequel *self) {
    hp_linearisation *at = &self->at;
    const hp_dense *a = &at->jacobian;
    (void)feclearexcept(FE_UNDERFLOW | FE_OVERFLOW);
    hp_model_jacobian(&at->model, at->t, self->x, a->entries);
    bool is_in_range = !fetestexcept(FE_UNDERFLOW | FE_OVERFLOW) &&
                       isfinite(hp_largest_entry(a->entries, a->n * a->n));
    for (size_t i = 0; i < a->n * a->n && self->real == HP_FLOAT32; i++)
        is_in_range &= a->entries[i] == 0 || fabs(a->entries[i]) >= FLT_MIN;
    if (!is_in_range)
        return false;
    hp_survivors_advance(&self->survivors, a->entries);
    hp_iterate_map(&at->model, at->roles.turns, at->t++, self->x, at->residual);
    return true;
}

/* Goes on until their number has stood for `patience` iterations, and until it is no more than
 * `awaited`, since a collapse may be rare. */
static void count_survivors(sequel *self, int patience, size_t awaited) {
    const hp_survivors *survivors = &self->survivors;
    for (int taken = 0, quiet = 0; taken < MOST_ITERATIONS && survivors->exact_count > 0; taken++) {
        const size_t before = survivors->count + survivors->exact_count, count = survivors->count;
        if ((quiet >= patience && count <= awaited) || !iterate(self))
            return;
        quiet = survivors->count + survivors->exact_count < before ? 0 : quiet + 1;
        self->falls += survivors->count < count;
    }
}

static int larger_first(const void *a, const void *b) {
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* The survivors' own exponents, or NaN. */
static void measure_survivors(sequel *self, double *exponents) {
    const hp_survivors *survivors = &self->survivors;
    int taken = -ITERATIONS_TO_ALIGN;
    for (size_t count = survivors->count; count > 0 && taken < MOST_ITERATIONS && iterate(self);
         taken++) {
        taken = survivors->count < count ? -ITERATIONS_TO_ALIGN : taken;
        count = survivors->count;
        for (size_t k = 0; k < count; k++)
            exponents[k] =
                taken < 0 ? 0 : exponents[k] + log(survivors->factors[k]) / MOST_ITERATIONS;
    }
    qsort(exponents, survivors->count, sizeof *exponents, larger_first);
    for (size_t k = 0; k < survivors->count && taken < MOST_ITERATIONS; k++)
        exponents[k] = NAN;
}

/* Whether an exponent is so low that this many steps might leave only rounding of its vector. */
static bool may_be_rounding(double exponent, int64_t steps, hp_dtype real) {
    return exponent * (double)steps < (real == HP_FLOAT32 ? -4 : -9);
}

/* What becomes of the kernel's exponent k. `measured` has those of the survivors. */
static double revise(const sequel *self, size_t k, double exponent, const double *measured) {
    if (k >= self->survivors.count)
        return k >= self->survivors.exact_count || exponent == -INFINITY ? -INFINITY : NAN;
    if (isnan(measured[k]))
        return exponent == -INFINITY ? NAN : exponent;
    return measured[k];
}

/* Revises the exponents in place. */
static void check(const hp_spectrum_plan *plan, hp_dtype real, const hp_point *point, double cycle,
                  double *exponents) {
    const size_t n = (size_t)plan->variables, count = (size_t)plan->count;
    sequel self; /* most of it is room for larger systems */
    self.x = hp_copy_numbers(point->room, point->final, n), self.real = real, self.falls = 0;
    self.at = hp_linearisation_create(point->model, plan->transient + plan->time, self.x + n);
    hp_survivors_start(&self.survivors, n);
    size_t awaited = n;
    for (size_t k = count; k-- > 0 && !(cycle > 0);)
        awaited = exponents[k] == -INFINITY ? k : awaited;
    count_survivors(&self, (int)(cycle > 0 ? cycle : (double)n), awaited);

    double measured[HP_MOST_SURVIVORS] = {0};
    bool is_in_doubt = false;
    for (size_t k = 0; k < n; k++) {
        measured[k] = NAN;
        is_in_doubt |= k < count && k < self.survivors.count && self.falls > 0 &&
                       may_be_rounding(exponents[k] / 2, self.falls, real);
    }
    /* Without a transient, the exponents are to be those of the run itself. */
    if (is_in_doubt && plan->transient > 0)
        measure_survivors(&self, measured);
    for (size_t k = 0; k < count; k++)
        exponents[k] = k > 0 && exponents[k - 1] == -INFINITY
                           ? -INFINITY
                           : revise(&self, k, exponents[k], measured);
}

int64_t hp_check_collapses(const hp_spectrum_plan *plan, const hp_result *exponents,
                           const hp_point *point, double cycle) {
    const int64_t count = plan->count, first = point->index * count, n = plan->variables;
    if (!plan->is_map || point->status != HP_POINT_OK)
        return count;
    const double last = hp_real_get(exponents->data, exponents->type, first + count - 1);
    if (isfinite(last) && !(may_be_rounding(last, n, exponents->type) && plan->time >= (double)n))
        return count;
    double revised[HP_MOST_SURVIVORS] = {0};
    for (int64_t k = 0; k < count && n <= HP_MOST_SURVIVORS; k++)
        revised[k] = hp_real_get(exponents->data, exponents->type, first + k);
    if (n <= HP_MOST_SURVIVORS) /* a larger system's would take longer than its run */
        check(plan, exponents->type, point, cycle, revised);
    int64_t kept = count;
    for (int64_t k = count; k-- > 0;) {
        const double old = hp_real_get(exponents->data, exponents->type, first + k);
        const double now = n <= HP_MOST_SURVIVORS ? revised[k] : old == -INFINITY ? NAN : old;
        hp_result_set(exponents, point, k, now);
        kept = now == old ? kept : k;
    }
    return kept;
}

bool hp_has_lasting_survivor(const hp_result *exponents, const hp_point *point) {
    const int64_t first = point->index * hp_result_length(exponents);
    return hp_real_get(exponents->data, exponents->type, first) > -error_of_measure;
}
