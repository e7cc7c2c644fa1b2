#include "sweep/dense.h"

#include <math.h>
#include <string.h>

enum { MOST_SWEEPS = 64, MOST_SIGN_ROUNDS = 200 };

double hp_largest_entry(const double *values, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fabs(values[i]) > largest || isnan(values[i]) ? fabs(values[i]) : largest;
    return largest;
}

void hp_dense_shift(const hp_dense *a, double value) {
    for (size_t i = 0; i < a->n; i++)
        a->entries[i * a->n + i] += value;
}

/* How strongly variable i is driven by the others, and how strongly it drives them. */
typedef struct {
    double row, column;
} coupling;

static coupling coupling_of(const hp_dense *a, size_t i) {
    coupling sums = {0, 0};
    for (size_t j = 0; j < a->n; j++) {
        sums.row += j == i ? 0 : fabs(a->entries[i * a->n + j]);
        sums.column += j == i ? 0 : fabs(a->entries[j * a->n + i]);
    }
    return sums;
}

static double fastest_rate(const hp_dense *a) {
    double square = 0;
    for (size_t i = 0; i < a->n; i++) {
        const coupling sums = coupling_of(a, i);
        const double own = a->entries[i * a->n + i], loop = sums.row * sums.column;
        square = own * own > square ? own * own : square;
        square = loop > square ? loop : square;
    }
    return sqrt(square);
}

/* The factor for a variable's unit. A coupling that goes one way is brought to the rate. */
static double factor_for(coupling sums, double rate) {
    const double factor = sums.column == 0 ? sums.row / rate
                          : sums.row == 0  ? rate / sums.column
                                           : sqrt(sums.row / sums.column);
    const bool is_off = isnormal(factor) && (factor > 4 || factor < 0.25);
    return is_off ? ldexp(1, ilogb(M_SQRT2 * factor)) : 1;
}

static void change_unit(const hp_dense *a, size_t i, double factor) {
    const double inverse = 1 / factor;
    for (size_t j = 0; j < a->n; j++) {
        a->entries[i * a->n + j] *= j == i ? 1 : inverse;
        a->entries[j * a->n + i] *= j == i ? 1 : factor;
    }
}

void hp_dense_balance(const hp_dense *a, double *units) {
    for (size_t i = 0; i < a->n; i++)
        if (units[i] != 1)
            change_unit(a, i, units[i]);
    bool has_changed = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && has_changed; sweep++) {
        const double rate = fastest_rate(a);
        has_changed = false;
        for (size_t i = 0; i < a->n; i++) {
            const double factor = factor_for(coupling_of(a, i), rate), unit = factor * units[i];
            /* The limits keep the products of units in range. */
            if (factor == 1 || unit > 0x1p300 || unit < 0x1p-300)
                continue;
            change_unit(a, i, factor);
            units[i] = unit;
            has_changed = true;
        }
    }
}

static inline void swap_lines(double *first, double *second, size_t count, size_t stride) {
    for (size_t i = 0; i < count * stride; i += stride) {
        const double held = first[i];
        first[i] = second[i];
        second[i] = held;
    }
}

/* Returns the row that had the largest entry of column k, from row k down. */
static inline size_t raise_pivot(double *a, size_t n, size_t k) {
    size_t best = k;
    for (size_t i = k + 1; i < n; i++)
        best = fabs(a[i * n + k]) > fabs(a[best * n + k]) ? i : best;
    swap_lines(a + k * n, a + best * n, n, 1);
    return best;
}

static inline void eliminate_column(double *a, size_t n, size_t k) {
    double *pivot_row = a + k * n;
    const double scale = 1 / pivot_row[k];
    pivot_row[k] = 1;
    for (size_t j = 0; j < n; j++)
        pivot_row[j] *= scale;
    for (double *row = a; row < a + n * n; row += n) {
        if (row == pivot_row)
            continue;
        const double factor = row[k];
        row[k] = 0;
        for (size_t j = 0; j < n; j++)
            row[j] -= factor * pivot_row[j];
    }
}

/* By Gauss-Jordan elimination. Returns the inverse's largest entry. */
static inline double invert(const hp_dense *matrix, size_t n) {
    double *a = memcpy(matrix->inverse, matrix->entries, n * n * sizeof *a);
    for (size_t k = 0; k < n; k++) {
        matrix->pivots[k] = (double)raise_pivot(a, n, k);
        eliminate_column(a, n, k);
    }
    for (size_t k = n; k-- > 0;)
        swap_lines(a + k, a + (size_t)matrix->pivots[k], n, n);
    return hp_largest_entry(a, n * n);
}

bool hp_dense_invert(const hp_dense *a) {
    return isfinite(invert(a, a->n));
}

hp_determinant hp_dense_determinant(const hp_dense *matrix) {
    const size_t n = matrix->n;
    double *a = memcpy(matrix->inverse, matrix->entries, n * n * sizeof *a);
    hp_determinant product = {1, 0};
    for (size_t k = 0; k < n && product.mantissa != 0; k++) {
        const double sign = raise_pivot(a, n, k) == k ? 1 : -1, *pivot_row = a + k * n;
        int power = 0;
        product.mantissa = frexp(product.mantissa * sign * pivot_row[k], &power);
        product.power += power;
        for (double *row = a + (k + 1) * n; row < a + n * n; row += n) {
            const double factor = row[k] / pivot_row[k];
            for (size_t j = k + 1; j < n; j++)
                row[j] -= factor * pivot_row[j];
        }
    }
    return product;
}

/* Newton's iteration (Roberts, 1980), scaled for speed while it is far from its end. */
static inline bool take_sign(const hp_dense *a, size_t n) {
    for (int round = 0; round < MOST_SIGN_ROUNDS; round++) {
        const double largest = hp_largest_entry(a->entries, n * n), inverse_largest = invert(a, n);
        if (!isfinite(largest + inverse_largest))
            return false;
        const double scale = sqrt(inverse_largest / largest), inverse_scale = 1 / scale;
        double change = 0;
        for (size_t i = 0; i < n * n; i++) {
            const double next = (scale * a->entries[i] + inverse_scale * a->inverse[i]) / 2;
            change += fabs(next - a->entries[i]);
            a->entries[i] = next;
        }
        if (change <= 1e-7 * largest)
            return true;
    }
    return false;
}

/* A short word takes hardly longer than the search for its saddle. So the loops get a copy with
 * constant bounds for three variables, the fewest with which a flow has anything to knead. */
__attribute__((flatten)) bool hp_dense_take_sign(const hp_dense *a) {
    return a->n == 3 ? take_sign(a, 3) : take_sign(a, a->n);
}

/* to = weight m m + own m */
static void take_square(const double *m, size_t n, double weight, double own, double *to) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            double sum = 0;
            for (size_t k = 0; k < n; k++)
                sum += m[i * n + k] * m[k * n + j];
            to[i * n + j] = weight * sum + own * m[i * n + j];
        }
}

/* Two terms of the series start it. The identity is left out at first, so that they keep their
 * digits. */
const double *hp_dense_exponential(const hp_dense *a, double factor) {
    enum { SQUARINGS_NEAR_IDENTITY = 16 };
    const size_t n = a->n;
    int power = 0;
    (void)frexp(factor * hp_largest_entry(a->entries, n * n), &power);
    const int squarings = SQUARINGS_NEAR_IDENTITY + (power > 0 ? power : 0);
    const double step = ldexp(factor, -squarings);
    double *both[] = {a->inverse, a->entries};
    take_square(a->entries, n, step * step / 2, step, both[0]);
    for (int k = 0; k < squarings; k++) {
        take_square(both[k % 2], n, 1, k < SQUARINGS_NEAR_IDENTITY ? 2 : 0, both[(k + 1) % 2]);
        if (k + 1 == SQUARINGS_NEAR_IDENTITY)
            hp_dense_shift(&(hp_dense){.n = n, .entries = both[(k + 1) % 2]}, 1);
    }
    return both[squarings % 2];
}
