/* Least squares remove the units, but a few tiny entries pull them far off. Ruiz's iteration then
 * brings the largest entries to 1, and treats rows and columns alike. That may leave several rows
 * with their only large entry in one column, which the matching cures. */
#include "linalg/units/scaling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "base/interruption.h"
#include "base/os.h"
#include "base/real.h"
#include "linalg/units/logarithms.h"

enum { MOST_SWEEPS = 24, FRACTION_BITS = 6 };
_Static_assert(HP_BIT == 1 << FRACTION_BITS, "a logarithm is the top of a number's bits");

static int most_exponent(hp_dtype dtype) {
    return hp_dtype_real(dtype) == HP_FLOAT32 ? FLT_MAX_EXP : DBL_MAX_EXP;
}

int hp_top_exponent(hp_dtype dtype) {
    return most_exponent(dtype) / 4;
}

/* Between powers of two it is linear, which is at most 0.09 bits too low. */
static inline int32_t logarithm_of(double size) {
    const bool is_small = size < 0x1p-900;
    const double normal = is_small ? size * 0x1p128 : size;
    uint64_t bits = 0;
    memcpy(&bits, &normal, sizeof bits);
    const int32_t biased = (int32_t)(bits >> (DBL_MANT_DIG - 1 - FRACTION_BITS));
    return size == 0 ? HP_LOG_OF_ZERO : biased - (DBL_MAX_EXP - 1 + 128 * is_small) * HP_BIT;
}

static inline void take_logarithms(const hp_view *a, hp_dtype real, int parts, int32_t *entries) {
    const int64_t m = a->shape[0], n = a->shape[1];
    const void *values = hp_host_address(a->buffer);
    for (int64_t i = 0; i < m && !hp_should_stop(1e-9 * (double)n); i++)
        for (int64_t j = 0; j < n; j++) {
            const double re = fabs(hp_real_get(values, real, (i * n + j) * parts));
            const double im = fabs(hp_real_get(values, real, (i * n + j + 1) * parts - 1));
            entries[m > n ? j * m + i : i * n + j] = logarithm_of(re > im ? re : im);
        }
}

/* Finds the largest scaled logarithm of each row and column. */
static void find_largest(const hp_logarithms *logs, int32_t *of_rows,
                         int32_t *restrict of_columns) {
    const int64_t n = logs->columns;
    const int32_t *restrict shifts = logs->column_shifts;
    for (int64_t j = 0; j < n; j++)
        of_columns[j] = HP_LOG_OF_ZERO;
    for (int64_t i = 0; i < logs->rows && !hp_should_stop(1e-9 * (double)n); i++) {
        const int32_t *restrict row = logs->entries + i * n, own = logs->row_shifts[i];
        int32_t largest = HP_LOG_OF_ZERO;
        for (int64_t j = 0; j < n; j++) {
            const int32_t scaled = row[j] + own + shifts[j];
            largest = scaled > largest ? scaled : largest;
            of_columns[j] = scaled > of_columns[j] ? scaled : of_columns[j];
        }
        of_rows[i] = largest;
    }
}

/* Takes a part of each line's largest logarithm off its shift. Returns the largest such part. */
static int64_t lower(int32_t *shifts, const int32_t *largest, int64_t count, int parts) {
    int64_t most = 0;
    for (int64_t k = 0; k < count; k++) {
        const int32_t step = largest[k] > HP_LEAST_LOG ? largest[k] / parts : 0;
        shifts[k] -= step;
        most = hp_max(most, abs(step));
    }
    return most;
}

static hp_status balance(const hp_logarithms *logs, int32_t *largest, hp_error *error) {
    int32_t *of_columns = largest + logs->rows;
    for (int64_t sweep = 0, change = INT64_MAX;
         sweep < MOST_SWEEPS && (sweep < 2 || change > HP_BIT / 2); sweep++) {
        find_largest(logs, largest, of_columns);
        change = hp_max(lower(logs->row_shifts, largest, logs->rows, 2),
                        lower(logs->column_shifts, of_columns, logs->columns, 2));
    }
    HP_TRY(hp_match_rows(logs, error));
    if (logs->rows < logs->columns) { /* the matching has left some columns out */
        find_largest(logs, largest, of_columns);
        lower(logs->column_shifts, of_columns, logs->columns, 1);
    }
    return HP_OK;
}

static void shift_alike(const hp_logarithms *logs, int32_t *largest, int top) {
    find_largest(logs, largest, largest + logs->rows);
    int64_t most = HP_LOG_OF_ZERO;
    for (int64_t i = 0; i < logs->rows; i++)
        most = hp_max(most, largest[i]);
    for (int64_t i = 0; most > HP_LEAST_LOG && i < logs->rows; i++)
        logs->row_shifts[i] = top * HP_BIT - (int32_t)most;
}

static void round_to_bits(int32_t *shifts, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        shifts[k] = (int32_t)floor((double)shifts[k] / HP_BIT + 0.5);
}

static hp_status find_shifts(const hp_view *a, hp_scaling_kind kind, const hp_logarithms *logs,
                             int32_t *largest, hp_error *error) {
    if (a->dtype == HP_FLOAT64) /* the same, but compiled for that type alone */
        take_logarithms(a, HP_FLOAT64, 1, logs->entries);
    else
        take_logarithms(a, hp_dtype_real(a->dtype), hp_dtype_parts(a->dtype), logs->entries);
    HP_TRY(hp_check_interruption(0, error));
    if (kind == HP_IN_OWN_UNITS) {
        shift_alike(logs, largest, hp_top_exponent(a->dtype));
        return HP_OK;
    }
    /* Along a band the fitted shifts may drift without end. They must not take the larger entries
     * of a right side or a solution out of range. */
    if (kind == HP_FREE_OF_UNITS)
        HP_TRY(hp_fit_shifts(logs, most_exponent(a->dtype), error));
    return balance(logs, largest, error);
}

hp_status hp_find_scaling(const hp_view *a, hp_scaling_kind kind, int32_t *rows, int32_t *columns,
                          hp_error *error) {
    const int64_t m = a->shape[0], n = a->shape[1];
    if (m == 0 || n == 0)
        return HP_OK;
    int32_t *entries = hp_os_allocate((m * n + m + n) * sizeof *entries);
    if (!entries)
        return hp_fail_memory(error, "the scaling");
    const hp_logarithms logs = {hp_min(m, n), hp_max(m, n), entries, m > n ? columns : rows,
                                m > n ? rows : columns};
    const hp_status status = find_shifts(a, kind, &logs, entries + m * n, error);
    hp_os_free(entries);
    round_to_bits(rows, m);
    round_to_bits(columns, n);
    return status;
}

static inline double times_power_of_two(double value, int exponent) {
    if (abs(exponent) >= DBL_MAX_EXP - 1)
        return ldexp(value, exponent);
    const uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return value * power;
}

void hp_apply_scaling(const hp_view *a, const int32_t *rows, const int32_t *columns) {
    const hp_dtype real = hp_dtype_real(a->dtype);
    const int64_t is_complex = hp_dtype_is_complex(a->dtype), length = a->shape[1] << is_complex;
    void *values = hp_host_address(a->buffer);
    for (int64_t i = 0; i < a->shape[0] && !hp_should_stop(1e-9 * (double)length); i++)
        for (int64_t j = 0; j < length; j++) {
            const double value = hp_real_get(values, real, i * length + j);
            /* Adding 0 turns -0 into 0. */
            hp_real_set(values, real, i * length + j,
                        times_power_of_two(value, rows[i] + columns[j >> is_complex]) + 0.0);
        }
}
