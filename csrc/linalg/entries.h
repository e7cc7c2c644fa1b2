/* Single entries of a floating-point matrix on the host, for passes that cost little in all. */
#ifndef HP_LINALG_ENTRIES_H
#define HP_LINALG_ENTRIES_H

#include "base/interruption.h"
#include "base/real.h"
#include "linalg/scalar.h"

static inline void *hp_entry_address(const hp_view *m, int64_t row, int64_t column) {
    return (char *)hp_host_address(m->buffer) + row * m->strides[0] + column * m->strides[1];
}

static inline hp_dtype hp_part_of(const hp_view *m) {
    return m->dtype == HP_FLOAT32 || m->dtype == HP_COMPLEX64 ? HP_FLOAT32 : HP_FLOAT64;
}

static inline hp_scalar hp_entry(const hp_view *m, int64_t row, int64_t column) {
    const void *place = hp_entry_address(m, row, column);
    return hp_scalar_of(hp_real_get(place, hp_part_of(m), 0),
                        hp_dtype_is_complex(m->dtype) ? hp_real_get(place, hp_part_of(m), 1) : 0);
}

static inline void hp_set_entry(const hp_view *m, int64_t row, int64_t column, hp_scalar value) {
    void *place = hp_entry_address(m, row, column);
    hp_real_set(place, hp_part_of(m), 0, creal(value));
    if (hp_dtype_is_complex(m->dtype))
        hp_real_set(place, hp_part_of(m), 1, cimag(value));
}

/* The larger of its parts' sizes, which cannot overflow. */
static inline double hp_entry_size(const hp_view *m, int64_t row, int64_t column) {
    const hp_scalar value = hp_entry(m, row, column);
    return fabs(cimag(value)) > fabs(creal(value)) ? fabs(cimag(value)) : fabs(creal(value));
}

/* The condition of a loop over all the rows, which ends early after an interruption. */
static inline bool hp_has_row(const hp_view *m, int64_t row) {
    return row < m->shape[0] && !hp_should_stop(2e-9 * (double)m->shape[1]);
}

/* With fmax, this loop crashes the vectoriser of GCC 12 for aarch64. */
static inline double hp_largest_in_column(const hp_view *m, int64_t column) {
    double largest = 0;
    for (int64_t i = 0; i < m->shape[0]; i++) {
        const double size = hp_entry_size(m, i, column);
        largest = size > largest ? size : largest;
    }
    return largest;
}

#endif
