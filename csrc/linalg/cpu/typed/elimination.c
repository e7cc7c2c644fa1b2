/* The kernels of Gaussian elimination, for one element type and SIMD level. kernels.h has their
 * contract. */
#include <float.h>

#include "linalg/cpu/typed/lanes.h"

typedef int64_t hp_long;
#define HP_GLOBAL
#define HP_MEMBERS 1
#define HP_INFINITY ((real)INFINITY)
#define HP_REAL_EPSILON ((real)(sizeof(real) == 4 ? FLT_EPSILON : DBL_EPSILON))
#define HP_REAL_TINY ((real)(sizeof(real) == 4 ? FLT_MIN : DBL_MIN))
#include "kernels/linalg/team.h"

#include "kernels/linalg/echelon.h"
#include "kernels/linalg/misfit.h"

#define LEAF_COLUMNS (2 * LANES > 16 ? 2 * LANES : 16)

SPECIALISED void swap_elements(element *a, element *b) {
    const element kept = *a;
    *a = *b;
    *b = kept;
}

typedef struct {
    element *data;
    int64_t rows, columns;
    int64_t stride; /* elements from one column to the next */
} leaf;

SPECIALISED void subtract_vectors(leaf a, int64_t j, int64_t row, int64_t count) {
    element *column = a.data + j * a.stride;
    vector sums[4];
    for (int64_t v = 0; v < count; v++)
        sums[v] = load_vector(column + row + v * LANES);
    for (int64_t p = 0; p < j; p++)
        for (int64_t v = 0; v < count; v++)
            sums[v] = hp_vector_less_product(
                sums[v], load_vector(a.data + p * a.stride + row + v * LANES), column[p]);
    for (int64_t v = 0; v < count; v++)
        store_vector(column + row + v * LANES, sums[v]);
}

/* Applies to column j the eliminations of all the columns before it. */
static void update_column(leaf a, int64_t j) {
    element *column = a.data + j * a.stride;
    const int64_t aligned = hp_min(hp_round_up(j, LANES), a.rows);
    for (int64_t i = 1; i < aligned; i++) {
        element sum = column[i];
        for (int64_t p = 0; p < hp_min(i, j); p++)
            sum = hp_less_product(sum, a.data[p * a.stride + i], column[p]);
        column[i] = sum;
    }
    int64_t row = aligned;
    for (; row + 4 * LANES <= a.rows; row += 4 * LANES)
        subtract_vectors(a, j, row, 4);
    for (; row < a.rows; row += LANES)
        subtract_vectors(a, j, row, 1);
}

/* Whether any value is larger than the bound. A NaN counts as larger than everything. */
SPECIALISED bool any_exceeds(const element *values, int64_t count, real bound) {
    int64_t within = 0;
    for (int64_t i = 0; i < count; i++)
        within += hp_size(values[i]) <= bound;
    return within < count;
}

/* The place of the first NaN, else of the first element of the largest magnitude. Few stretches
 * hold a new record, and the others are dismissed by a test that vectorises. */
static int64_t find_pivot(const element *values, int64_t count) {
    const int64_t stretch = 32;
    int64_t best = 0;
    real largest = 0;
    for (int64_t first = 0; first < count; first += stretch) {
        if (first + stretch <= count && !any_exceeds(values + first, stretch, largest))
            continue;
        for (int64_t i = first; i < hp_min(first + stretch, count); i++) {
            const real size = hp_size(values[i]);
            if (isnan(size))
                return i;
            best = size > largest ? i : best;
            largest = size > largest ? size : largest;
        }
    }
    return best;
}

static int64_t eliminate_column(leaf a, int64_t j) {
    element *column = a.data + j * a.stride;
    const int64_t pivot_row = j + find_pivot(column + j, a.rows - j);
    for (int64_t p = 0; p < a.columns; p++)
        swap_elements(a.data + p * a.stride + j, a.data + p * a.stride + pivot_row);
    const hp_divisor pivot = hp_pivot_divisor(column[j]);
    for (int64_t i = j + 1; i < a.rows; i++)
        column[i] = hp_over(column[i], pivot);
    return pivot_row;
}

static void factor_leaf(const hp_matrix *a, int32_t *pivots) {
    const leaf whole = {element_at(a, 0, 0), a->rows, a->columns, a->column_stride / SIZE};
    for (int64_t j = 0; j < whole.columns; j++) {
        if (j > 0)
            update_column(whole, j);
        if (j < whole.rows)
            pivots[j] = (int32_t)eliminate_column(whole, j);
    }
}

enum { SWAPS_AHEAD = 4 };

static void swap_rows(const hp_matrix *matrix, const int32_t *pivots, int64_t first, int64_t end) {
    const hp_matrix a = *matrix;
    const int64_t step = first < end ? 1 : -1;
    for (int64_t i = first; i != end; i += step) {
        if (pivots[i] == i)
            continue;
        element *upper = element_at(&a, i, 0), *lower = element_at(&a, pivots[i], 0);
        /* No hardware prefetcher can guess the rows of the next pivots. */
        const int64_t later = (end - i) * step > SWAPS_AHEAD ? i + step * SWAPS_AHEAD : i;
        const element *next_upper = element_at(&a, later, 0);
        const element *next_lower = element_at(&a, pivots[later], 0);
        int64_t j = 0;
        for (; j + LANES <= a.columns; j += LANES) {
            const vector kept = load_vector(upper + j);
            __builtin_prefetch(next_upper + j, 1);
            __builtin_prefetch(next_lower + j, 1);
            store_vector(upper + j, load_vector(lower + j));
            store_vector(lower + j, kept);
        }
        if (j < a.columns) {
            const vector kept = load_part(upper + j, a.columns - j);
            store_part(upper + j, load_part(lower + j, a.columns - j), a.columns - j);
            store_part(lower + j, kept, a.columns - j);
        }
    }
}

static void substitute_tile(const hp_matrix *lower, bool unit, const hp_matrix *tile) {
    const hp_matrix l = *lower, x = *tile;
    for (int64_t j = 0; j < x.columns; j += LANES) {
        vector rows[TILE_ROWS];
        HP_UNROLL
        for (int64_t i = 0; i < TILE_ROWS; i++) {
            if (i >= x.rows)
                break;
            const element *factors = element_at(&l, i, 0);
            rows[i] = load_vector(element_at(&x, i, 0) + j);
            HP_UNROLL
            for (int64_t p = 0; p < i; p++)
                rows[i] = hp_vector_less_product(rows[i], rows[p], factors[p]);
            if (!unit)
                rows[i] = hp_vector_over(rows[i], hp_divisor_of(factors[i]));
            store_vector(element_at(&x, i, 0) + j, rows[i]);
        }
    }
}

static void substitute_column(const hp_matrix *lower, bool unit, const hp_matrix *column) {
    const hp_matrix l = *lower, x = *column;
    for (int64_t i = 0; i < x.rows; i++) {
        element sum = *element_at(&x, i, 0);
        for (int64_t p = 0; p < i; p++)
            sum = hp_less_product(sum, *element_at(&l, i, p), *element_at(&x, p, 0));
        *element_at(&x, i, 0) = unit ? sum : hp_over(sum, hp_divisor_of(*element_at(&l, i, i)));
    }
}

/* The modulus of a finite complex number may overflow, so it is weighted first. */
SPECIALISED double weighted_modulus(element value, double weight) {
    return HP_IS_COMPLEX ? hp_modulus(hp_weighted(value, (real)weight))
                         : weight * hp_modulus(value);
}

static double norm(const hp_matrix *a, double weight) {
    enum { STRIP = 1024 };
    double sums[STRIP], largest = 0;
    for (int64_t first = 0; first < a->columns; first += STRIP) {
        const hp_matrix strip = hp_matrix_columns(*a, first, STRIP);
        memset(sums, 0, strip.columns * sizeof *sums);
        for (int64_t i = 0; i < strip.rows; i++)
            for (int64_t j = 0; j < strip.columns; j++)
                sums[j] += weighted_modulus(element_at(&strip, i, 0)[j], weight);
        for (int64_t j = 0; j < strip.columns; j++) {
            if (!isfinite(sums[j]))
                return INFINITY;
            largest = sums[j] > largest ? sums[j] : largest;
        }
    }
    return largest;
}

/* The sums are taken in several strands, which the compiler puts into the lanes of vectors. */
static hp_equation sum_equation(const element *a, const element *x, int64_t n, element b) {
    enum { STRANDS = 2 * LANES };
    element residuals[STRANDS] = {0};
    real terms[STRANDS] = {0}, coefficients[STRANDS] = {0};
    int64_t j = 0;
    for (; j + STRANDS <= n; j += STRANDS)
#pragma omp simd
        for (int64_t s = 0; s < STRANDS; s++) {
            const hp_equation more = hp_add_term(
                (hp_equation){residuals[s], terms[s], coefficients[s]}, a[j + s], x[j + s]);
            residuals[s] = more.residual, terms[s] = more.terms,
            coefficients[s] = more.coefficients;
        }
    hp_equation sums = hp_equation_of(b);
    for (; j < n; j++)
        sums = hp_add_term(sums, a[j], x[j]);
    for (int64_t s = 0; s < STRANDS; s++)
        sums = (hp_equation){hp_plus(sums.residual, residuals[s]), sums.terms + terms[s],
                             sums.coefficients + coefficients[s]};
    return sums;
}

static void find_misfits(const hp_matrix *a, const hp_matrix *solutions, const hp_matrix *b) {
    for (int64_t side = 0; side < b->columns; side++) {
        const element *x = element_at(solutions, side, 0);
        const real x_size = sum_equation(x, x, a->columns, hp_zero()).coefficients;
        for (int64_t i = 0; i < a->rows; i++) {
            element *mark = element_at(b, i, side);
            const hp_equation sums = sum_equation(element_at(a, i, 0), x, a->columns, *mark);
            *mark = hp_from_real(hp_misfit(sums, *mark, x_size, (int)a->columns));
        }
    }
}

static void reduce(const hp_matrix *columns, int64_t top, const hp_pivot_rule *rule,
                   int32_t *choices) {
    const hp_echelon_leaf whole = {element_at(columns, 0, 0),
                                   columns->column_stride / SIZE,
                                   (int)top,
                                   (int)columns->rows - HP_PROBES,
                                   (int)columns->columns,
                                   (real)rule->floor,
                                   (real)rule->noise,
                                   (real)rule->most_noise};
    hp_surveys surveys;
    hp_reduce_leaf(&whole, 0, &surveys, choices);
}

const hp_elimination_kernels HP_TABLE = {
    .leaf_columns = LEAF_COLUMNS,
    .factor_leaf = factor_leaf,
    .swap_rows = swap_rows,
    .substitute_tile = substitute_tile,
    .substitute_column = substitute_column,
    .norm = norm,
    .find_misfits = find_misfits,
    .reduce = reduce,
};
