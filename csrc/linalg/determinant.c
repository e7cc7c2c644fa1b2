/* Determinants, as the products of the pivots. The host forms them: a device may lack float64. */
#include <stdlib.h>

#include "linalg/batches.h"
#include "linalg/primitives.h"
#include "linalg/scratch.h"

enum { MOST_EXPONENT = 4096 }; /* scaling by more takes any double to 0 or to infinity */

/* mantissa * 2^exponent, which neither overflows nor underflows. */
typedef struct {
    hp_scalar mantissa;
    int64_t exponent;
} wide_number;

static hp_scalar times_power_of_two(hp_scalar z, int64_t exponent) {
    const int bounded = (int)fmax(fmin((double)exponent, MOST_EXPONENT), -MOST_EXPONENT);
    return hp_scalar_of(ldexp(creal(z), bounded), ldexp(cimag(z), bounded));
}

/* Brings a finite z into a range where the product of two cannot leave that of doubles. */
static hp_scalar moderated(hp_scalar z, int64_t *exponent) {
    const double size = fabs(creal(z)) / 2 + fabs(cimag(z)) / 2;
    if (z == 0 || (size > 0x1p-400 && size < 0x1p400))
        return z;
    const int shift = ilogb(fmax(fabs(creal(z)), fabs(cimag(z))));
    *exponent += shift;
    return times_power_of_two(z, -shift);
}

static wide_number multiply_pivots(const hp_scalar *pivots, const int32_t *rows, int64_t order) {
    wide_number product = {1, 0};
    for (int64_t j = 0; j < order; j++) {
        if (!hp_scalar_is_finite(pivots[j]))
            return (wide_number){hp_scalar_of(NAN, NAN), 0};
        const hp_scalar factor =
            moderated(rows[j] == j ? pivots[j] : -pivots[j], &product.exponent);
        product.mantissa = moderated(product.mantissa * factor, &product.exponent);
    }
    return product.mantissa == 0 ? (wide_number){0, 0} : product;
}

typedef struct {
    hp_lu_workspace room;
    const hp_view *results, *logarithms;
    /* On the host, for a batch. */
    hp_scalar *pivots, *values;
    int32_t *rows;
} determinants;

/* Writes values to the items of a result from `first` on. */
static hp_status write_items(const hp_device *device, const hp_scalar *values, int64_t first,
                             int64_t items, const hp_view *result, hp_error *error) {
    hp_view row = {result->buffer, result->dtype, 2, {1, first + items}, {0}};
    hp_view_make_dense(&row);
    hp_view_slice(&row, 1, first, items);
    return hp_scratch_write(device, values, &row, error);
}

static hp_status read_pivots(determinants *self, const hp_view *a, hp_error *error) {
    const hp_device *device = self->room.device;
    hp_view lu, rows;
    HP_TRY(hp_lu_workspace_load(&self->room, a, &lu, &rows, error));
    HP_TRY(hp_primitives_of(device)->factor(device, &lu, &rows, error));
    hp_view_take_diagonal(&lu);
    HP_TRY(hp_scratch_read(device, &lu, self->pivots, error));
    return hp_device_download(device, self->rows, rows.buffer,
                              hp_view_count(&rows, rows.ndim) * sizeof *self->rows, error);
}

static hp_status take_batch(void *context, const hp_view *a, const hp_right_sides *sides,
                            int64_t first, hp_error *error) {
    (void)sides;
    determinants *self = context;
    const int64_t items = hp_view_items(a), order = a->shape[a->ndim - 1];
    hp_scalar *const logarithms = self->values + items;
    if (order > 0)
        HP_TRY(read_pivots(self, a, error));
    for (int64_t item = 0; item < items; item++) {
        const wide_number det =
            multiply_pivots(self->pivots + item * order, self->rows + item * order, order);
        if (self->logarithms) {
            self->values[item] = det.mantissa == 0 ? 0 : hp_scalar_sign(det.mantissa);
            logarithms[item] = log(hp_scalar_modulus(det.mantissa)) + (double)det.exponent * M_LN2;
        } else {
            self->values[item] =
                det.exponent ? times_power_of_two(det.mantissa, det.exponent) : det.mantissa;
        }
    }
    if (self->logarithms)
        HP_TRY(write_items(self->room.device, logarithms, first, items, self->logarithms, error));
    return write_items(self->room.device, self->values, first, items, self->results, error);
}

hp_status hp_determinant(const hp_device *device, const hp_view *a, const hp_view *results,
                         const hp_view *logarithms, hp_error *error) {
    if (hp_view_items(a) == 0)
        return HP_OK;
    const int64_t capacity = hp_batch_capacity(device, a, HP_COMPLEX128);
    const size_t pivots = capacity * a->shape[a->ndim - 1] + 1;
    determinants self = {{.device = device, .dtype = results->dtype, .capacity = capacity},
                         results,
                         logarithms,
                         calloc(pivots, sizeof *self.pivots),
                         calloc(2 * capacity, sizeof *self.values),
                         calloc(pivots, sizeof *self.rows)};
    const hp_status status =
        self.pivots && self.values && self.rows
            ? hp_for_each_batch(a, &(hp_right_sides){*a, *a}, capacity, take_batch, &self, error)
            : hp_fail_memory(error, "the pivots");
    hp_lu_workspace_free(&self.room);
    free(self.pivots);
    free(self.values);
    free(self.rows);
    return status;
}
