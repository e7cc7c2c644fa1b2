#include "linalg/exact/modular.h"

#include "base/integer.h"
#include "linalg/entries.h"
#include "linalg/scratch.h"

/* So many products of two residues sum to under 2^52. */
enum { MOST_TERMS = 2048, LEAF_ORDER = 16 };

double hp_next_prime(double prime) {
    for (int number = prime > 0 ? (int)prime - 2 : 2076543; number > 1 << HP_PRIME_BITS;
         number -= 2) {
        int divisor = 3;
        while (divisor * divisor <= number && number % divisor)
            divisor += 2;
        if (divisor * divisor > number)
            return number;
    }
    return 0;
}

/* By Fermat's little theorem. */
double hp_modular_inverse(double x, double prime) {
    double power = 1;
    for (int exponent = (int)prime - 2; exponent; exponent /= 2, x = hp_modulo(x * x, prime))
        power = exponent % 2 ? hp_modulo(power * x, prime) : power;
    return power;
}

static double prime_of(const hp_device *device) {
    return ((const hp_field *)device)->prime;
}

static void reduce_run(double *run, int64_t count, double factor, double prime) {
    for (int64_t j = 0; j < count; j++)
        run[j] = hp_modulo(factor * run[j], prime);
}

static void subtract_run(double *restrict run, const double *restrict other, int64_t count,
                         double factor) {
    for (int64_t j = 0; j < count; j++)
        run[j] -= factor * other[j];
}

static hp_status gemm(const hp_device *device, hp_scalar alpha, const hp_view *a, const hp_view *b,
                      hp_scalar beta, const hp_view *c, hp_error *error) {
    for (int64_t p = 0; p < a->shape[1]; p += MOST_TERMS) {
        const hp_view left = hp_block(a, 0, INT64_MAX, p, MOST_TERMS);
        const hp_view right = hp_block(b, p, MOST_TERMS, 0, INT64_MAX);
        HP_TRY(hp_cpu_primitives.gemm(device, alpha, &left, &right, p ? 1 : beta, c, error));
        for (int64_t i = 0; i < c->shape[0]; i++)
            reduce_run(hp_entry_address(c, i, 0), c->shape[1], 1, prime_of(device));
    }
    return HP_OK;
}

static void substitute_leaf(const hp_view *t, hp_triangle triangle, const hp_view *x,
                            double prime) {
    const int64_t n = t->shape[0];
    for (int64_t step = 0; step < n; step++) {
        const int64_t i = triangle.upper ? n - 1 - step : step;
        const double *factors = hp_entry_address(t, i, 0);
        double *row = hp_entry_address(x, i, 0);
        for (int64_t p = triangle.upper ? i + 1 : 0; p < (triangle.upper ? n : i); p++)
            subtract_run(row, hp_entry_address(x, p, 0), x->shape[1], factors[p]);
        reduce_run(row, x->shape[1], 1, prime);
        if (!triangle.unit)
            reduce_run(row, x->shape[1], hp_modular_inverse(factors[i], prime), prime);
    }
}

static hp_status substitute(const hp_device *device, const hp_view *t, hp_triangle triangle,
                            const hp_view *x, hp_error *error) {
    const int64_t n = t->shape[0], half = n / 2;
    if (n <= LEAF_ORDER) {
        substitute_leaf(t, triangle, x, prime_of(device));
        return HP_OK;
    }
    const int64_t early = triangle.upper ? n - half : 0, late = triangle.upper ? 0 : half;
    const hp_view first = hp_block(t, early, half, early, half);
    const hp_view second = hp_block(t, late, n - half, late, n - half);
    const hp_view coupling = hp_block(t, late, n - half, early, half);
    const hp_view known = hp_block(x, early, half, 0, INT64_MAX);
    const hp_view rest = hp_block(x, late, n - half, 0, INT64_MAX);
    HP_TRY(substitute(device, &first, triangle, &known, error));
    HP_TRY(gemm(device, -1, &coupling, &known, 1, &rest, error));
    return substitute(device, &second, triangle, &rest, error);
}

/* Eliminates under a pivot. Later columns are reduced only when their turn comes. */
static void clear_column(const hp_view *leaf, int64_t top, int64_t j, int64_t row, double prime) {
    const int64_t below = leaf->shape[0] - HP_PROBES - top - 1;
    for (int64_t c = 0; c < leaf->shape[1]; c++) {
        double *column = hp_entry_address(leaf, 0, c);
        const double raised = column[row];
        column[row] = column[top], column[top] = hp_modulo(raised, prime);
    }
    double *factors = hp_entry_address(leaf, top, j);
    reduce_run(factors + 1, below, hp_modular_inverse(*factors, prime), prime);
    for (int64_t c = j + 1; c < leaf->shape[1]; c++) {
        double *column = hp_entry_address(leaf, top, c);
        subtract_run(column + 1, factors + 1, below, *column);
    }
}

/* A pivot is the first entry that is not 0, so that all but unlucky primes choose the same. */
static hp_status reduce(const hp_device *device, const hp_view *leaf, int64_t top,
                        const hp_pivot_rule *rule, hp_buffer choices, hp_error *error) {
    (void)rule, (void)error;
    const int64_t rows = leaf->shape[0] - HP_PROBES;
    int32_t *chosen = hp_host_address(choices);
    for (int64_t j = 0; j < leaf->shape[1]; j++) {
        double *column = hp_entry_address(leaf, 0, j);
        reduce_run(column + top, rows - top, 1, prime_of(device));
        int64_t row = top;
        while (row < rows && column[row] == 0)
            row++;
        chosen[j] = row < rows ? (int32_t)row : HP_FREE_COLUMN;
        if (row < rows)
            clear_column(leaf, top++, j, row, prime_of(device));
    }
    return HP_OK;
}

hp_primitives hp_modular_primitives(void) {
    return (hp_primitives){.copy = hp_cpu_primitives.copy,
                           .swap_rows = hp_cpu_primitives.swap_rows,
                           .gemm = gemm,
                           .substitute = substitute,
                           .reduce = reduce};
}
