/* The 1-norm of the inverse of L U, which pivoting does not change, for a whole stack in step.
 *
 * The method is Hager's as refined by Higham (ACM TOMS 14, 1988): the inverse is applied to a few
 * probes, each chosen from the last answer to be stretched more. The first is pseudo-random, since
 * their uniform one is blind to two equations that are nearly the same. That one starts a second
 * ascent, where a warning may depend on it. Small matrices are probed with the whole identity
 * instead, which is both cheaper and exact.
 *
 * A probe is scaled by the square root of its matrix's norm. Neither it nor its image can then
 * leave the floating-point range unless the matrix is ill-conditioned. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/real.h"
#include "linalg/factors.h"
#include "linalg/primitives.h"
#include "linalg/scratch.h"

enum { EXACT_ORDER = 24, MAX_ASCENTS = 4 };

typedef struct {
    double scale;
    double stretch; /* the largest image so far of a probe whose norm is `scale` */
    double earlier; /* the same in the ascent before */
    int64_t column; /* of the identity: the last probe */
    bool settled;
} estimate;

typedef struct {
    const hp_device *device;
    const hp_view *lu;
    int64_t items, order;
    hp_view probes;    /* on the device */
    hp_scalar *values; /* the same on the host */
    estimate *estimates;
} estimator;

static hp_status apply_inverse(estimator *self, bool transposed, hp_error *error) {
    HP_TRY(hp_scratch_write(self->device, self->values, &self->probes, error));
    HP_TRY(hp_factors_substitute(self->device, self->lu, transposed, &self->probes, error));
    return hp_scratch_read(self->device, &self->probes, self->values, error);
}

/* Each function below takes one item's answer in x, or leaves its next probe there, or both. */
typedef void (*item_step)(estimate *item, hp_scalar *x, int64_t order);

static void start_random(estimate *item, hp_scalar *x, int64_t order) {
    uint64_t state = 0;
    for (int64_t i = 0; i < order; i++)
        x[i] = hp_next_uniform(&state) * item->scale / (double)order;
}

static void start_uniform(estimate *item, hp_scalar *x, int64_t order) {
    *item = (estimate){.scale = item->scale, .earlier = item->stretch, .column = -1};
    for (int64_t i = 0; i < order; i++)
        x[i] = item->scale / (double)order;
}

/* Records the norm of the image, and makes its signs the next probe. The method applies the
 * conjugate transpose next; the plain transpose gives the same moduli from conjugated signs. */
static void measure_and_take_signs(estimate *item, hp_scalar *x, int64_t order) {
    double norm = 0;
    for (int64_t i = 0; i < order; i++) {
        norm += hp_scalar_modulus(x[i]);
        x[i] = item->scale * conj(hp_scalar_sign(x[i]));
    }
    if (item->settled)
        return;
    item->settled = !isfinite(norm) || norm <= item->stretch;
    item->stretch = isnan(norm) ? INFINITY : fmax(norm, item->stretch);
}

static void take_steepest_column(estimate *item, hp_scalar *x, int64_t order) {
    int64_t steepest = item->column < 0 ? 0 : item->column;
    for (int64_t i = 0; i < order; i++)
        steepest = hp_scalar_modulus(x[i]) > hp_scalar_modulus(x[steepest]) ? i : steepest;
    item->settled |= steepest == item->column;
    item->column = steepest;
    memset(x, 0, order * sizeof *x);
    x[steepest] = item->scale;
}

/* Applies a step to every item, and returns whether any is still unsettled. */
static bool step_all(estimator *self, item_step step) {
    bool unsettled = false;
    for (int64_t item = 0; item < self->items; item++) {
        step(&self->estimates[item], self->values + item * self->order, self->order);
        unsettled |= !self->estimates[item].settled;
    }
    return unsettled;
}

static double rcond_of(const estimator *self, estimate item) {
    const double product = item.scale * fmax(item.stretch, item.earlier);
    return product > 0 ? hp_norm_weight(self->lu) / product : 0;
}

/* Whether the first probe shows that all the matrices are well-conditioned. For entries uniform in
 * -1 to 1, the chance that the image is under r times the norm is at most r. Double precision
 * usually has room for that margin, which spares the ascent. */
static bool is_clear(const estimator *self) {
    const double margin = (double)self->order / HP_SCREEN_RISK;
    bool all = hp_dtype_real(self->lu->dtype) == HP_FLOAT64;
    for (int64_t item = 0; item < self->items; item++)
        all &= rcond_of(self, self->estimates[item]) > margin * DBL_EPSILON;
    return all;
}

static hp_status ascend(estimator *self, item_step start, hp_error *error) {
    step_all(self, start);
    HP_TRY(apply_inverse(self, false, error));
    for (int ascent = 0; step_all(self, measure_and_take_signs) && ascent < MAX_ASCENTS; ascent++) {
        if (ascent == 0 && is_clear(self))
            break;
        HP_TRY(apply_inverse(self, true, error));
        if (!step_all(self, take_steepest_column))
            break;
        HP_TRY(apply_inverse(self, false, error));
    }
    return HP_OK;
}

static hp_status probe_by_ascent(estimator *self, hp_error *error) {
    HP_TRY(ascend(self, start_random, error));
    const double near_warning = 16 * hp_real_epsilon(hp_dtype_real(self->lu->dtype));
    for (int64_t item = 0; item < self->items; item++)
        if (rcond_of(self, self->estimates[item]) < near_warning)
            return ascend(self, start_uniform, error);
    return HP_OK;
}

static hp_status probe_with_identity(estimator *self, double *stretches, hp_error *error) {
    const hp_device *device = self->device;
    const hp_primitives *primitives = hp_primitives_of(device);
    for (int64_t item = 0; item < self->items; item++)
        for (int64_t i = 0; i < self->order; i++)
            self->values[item * self->order + i] = self->estimates[item].scale;
    hp_view diagonal;
    hp_view_copy(&diagonal, &self->probes);
    hp_view_take_diagonal(&diagonal);
    HP_TRY(primitives->scale(device, 0, &self->probes, error));
    HP_TRY(hp_scratch_write(device, self->values, &diagonal, error));
    HP_TRY(hp_factors_substitute(device, self->lu, false, &self->probes, error));
    HP_TRY(primitives->norm(device, &self->probes, 1, stretches, error));
    for (int64_t item = 0; item < self->items; item++)
        self->estimates[item].stretch = stretches[item];
    return HP_OK;
}

static hp_status estimate_all(estimator *self, const double *norms, double *rconds,
                              hp_error *error) {
    const bool exact = self->order <= EXACT_ORDER;
    for (int64_t item = 0; item < self->items; item++)
        self->estimates[item] = (estimate){.scale = sqrt(norms[item]), .column = -1};
    hp_view_copy(&self->probes, self->lu);
    self->probes.shape[self->probes.ndim - 1] = exact ? self->order : 1;
    HP_TRY(hp_scratch_allocate(self->device, &self->probes, error));
    const hp_status status =
        exact ? probe_with_identity(self, rconds, error) : probe_by_ascent(self, error);
    hp_device_release(self->device, self->probes.buffer);
    for (int64_t item = 0; item < self->items; item++)
        rconds[item] = rcond_of(self, self->estimates[item]);
    return status;
}

hp_status hp_factors_estimate_rcond(const hp_device *device, const hp_view *lu, const double *norms,
                                    double *rconds, hp_error *error) {
    estimator self = {.device = device,
                      .lu = lu,
                      .items = hp_view_count(lu, lu->ndim - 2),
                      .order = lu->shape[lu->ndim - 1]};
    self.values = malloc(self.items * self.order * sizeof *self.values);
    self.estimates = malloc(self.items * sizeof *self.estimates);
    const hp_status status = self.values && self.estimates
                                 ? estimate_all(&self, norms, rconds, error)
                                 : hp_fail_memory(error, "the condition estimate");
    free(self.values);
    free(self.estimates);
    return status;
}
