/* Small matrices, one in each SIMD lane, for one element type and SIMD level. kernels.h has the
 * contract. */
#include <math.h>

#include "linalg/cpu/typed/variant.h"

typedef HP_PART part;
typedef part real __attribute__((vector_size(HP_VECTOR_BYTES)));
typedef part unaligned_real __attribute__((vector_size(HP_VECTOR_BYTES), aligned(sizeof(part))));
typedef __typeof__(_Generic((part)0, float : 0, default : 0LL)) part_bits;
typedef part_bits hp_mask __attribute__((vector_size(HP_VECTOR_BYTES)));

enum { LANES = HP_VECTOR_BYTES / sizeof(part), ROOM = HP_SMALL * HP_SMALL };

SPECIALISED real square_roots(real x) {
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = _Generic(x[0], float : sqrtf, default : sqrt)(x[lane]);
    return x;
}

SPECIALISED real choose(hp_mask mask, real a, real b) {
    return (real)((mask & (hp_mask)a) | (~mask & (hp_mask)b));
}

#define HP_REAL(value) ((part)(value) - (real){0})
#define HP_CHOOSE(mask, a, b) choose((hp_mask)(mask), a, b)
#define HP_ABS(x) ((real)((hp_mask)(x) & ~(hp_mask)HP_REAL(-0.0)))
#define HP_SQRT square_roots
#define HP_INFINITY HP_REAL(INFINITY)
#define HP_SMALL_UNROLL
#include "kernels/linalg/arithmetic.h"

/* Lane i is lane sources[i] of a and b laid end to end. Clang finds the instruction by itself. */
SPECIALISED real shuffle(real a, real b, hp_mask sources) {
#ifdef __clang__
    real result = a;
    HP_UNROLL
    for (int i = 0; i < LANES; i++)
        result[i] = (sources[i] < LANES ? a : b)[sources[i] % LANES];
    return result;
#else
    return __builtin_shuffle(a, b, sources);
#endif
}

/* a, but for one lane of b. */
SPECIALISED element with_lane(element a, element b, int lane) {
    hp_mask sources = {0};
    HP_UNROLL
    for (int i = 0; i < LANES; i++)
        sources[i] = i == lane ? LANES + i : i;
    return hp_number(shuffle(hp_re(a), hp_re(b), sources), shuffle(hp_im(a), hp_im(b), sources));
}

/* With fewer lanes than rows to choose from, it is quicker to visit only the row that each lane has
 * chosen. False if that is not so. */
SPECIALISED bool swap_by_lane(element *column, int64_t step, int n, int j, real pivot) {
    if (n - j <= LANES)
        return false;
    const element displaced = column[j * step];
    element raised = displaced;
    HP_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        element *const chosen = column + (int64_t)pivot[lane] * step;
        raised = with_lane(raised, *chosen, lane);
        *chosen = with_lane(*chosen, displaced, lane);
    }
    column[j * step] = raised;
    return true;
}

#define HP_SMALL_SWAP_BY_LANE swap_by_lane
#include "kernels/linalg/small.h"

/* Lane i comes from a, or from b where it has the bit `span`, and from the lane that has that bit
 * as `side` has. */
SPECIALISED real interleave(real a, real b, int span, int side) {
    hp_mask sources = {0};
    HP_UNROLL
    for (int i = 0; i < LANES; i++)
        sources[i] = (i & span ? LANES : 0) + ((i & ~span) | side);
    return shuffle(a, b, sources);
}

SPECIALISED void exchange_blocks(real square[LANES], int span) {
    HP_UNROLL
    for (int i = 0; i < LANES; i++) {
        if (span >= LANES || i & span)
            continue;
        const real upper = square[i], lower = square[i + span];
        square[i] = interleave(upper, lower, span, 0);
        square[i + span] = interleave(upper, lower, span, span);
    }
}

SPECIALISED void transpose(real square[LANES]) {
    exchange_blocks(square, 1);
    exchange_blocks(square, 2);
    exchange_blocks(square, 4);
    exchange_blocks(square, 8);
}

static int64_t count_parts(const hp_bundle *bundle) {
    return (int64_t)bundle->rows * bundle->columns * HP_PARTS;
}

/* Both go by squares of LANES parts, of which the last may overlap the one before it. */

static void gather(const hp_bundle *bundle, element *matrix) {
    real *to = (real *)matrix;
    const int64_t count = count_parts(bundle);
    for (int64_t i = 0; count < LANES && i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            to[i][lane] = ((const part *)bundle->items[lane])[i];
    for (int64_t next = 0; count >= LANES && next < count; next += LANES) {
        const int64_t first = hp_min(next, count - LANES);
        real square[LANES];
        HP_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            square[lane] = *(const unaligned_real *)((const part *)bundle->items[lane] + first);
        transpose(square);
        HP_UNROLL
        for (int i = 0; i < LANES; i++)
            to[first + i] = square[i];
    }
}

static void scatter(const element *matrix, const hp_bundle *bundle) {
    const real *from = (const real *)matrix;
    const int64_t count = count_parts(bundle);
    for (int64_t i = 0; count < LANES && i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            ((part *)bundle->items[lane])[i] = from[i][lane];
    for (int64_t next = 0; count >= LANES && next < count; next += LANES) {
        const int64_t first = hp_min(next, count - LANES);
        real square[LANES];
        HP_UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = from[first + i];
        transpose(square);
        HP_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            *(unaligned_real *)((part *)bundle->items[lane] + first) = square[lane];
    }
}

enum { BLOCK_ROWS = 4 / HP_PARTS, BLOCK_COLUMNS = HP_VECTOR_BYTES == 64 ? 4 : 3 };

/* Past an edge, the last row or column is repeated. */
SPECIALISED void multiply_block(const element *a, const element *b, element *c, int64_t m,
                                int64_t depth, int64_t n, int64_t top, int64_t left) {
    element sums[BLOCK_ROWS][BLOCK_COLUMNS];
    HP_UNROLL
    for (int i = 0; i < BLOCK_ROWS * BLOCK_COLUMNS; i++)
        sums[i / BLOCK_COLUMNS][i % BLOCK_COLUMNS] = hp_zero();
    for (int64_t p = 0; p < depth; p++) {
        HP_UNROLL
        for (int k = 0; k < BLOCK_ROWS * BLOCK_COLUMNS; k++) {
            const int i = k / BLOCK_COLUMNS, j = k % BLOCK_COLUMNS;
            sums[i][j] = hp_add_product(sums[i][j], a[hp_min(top + i, m - 1) * depth + p],
                                        b[p * n + hp_min(left + j, n - 1)]);
        }
    }
    HP_UNROLL
    for (int k = 0; k < BLOCK_ROWS * BLOCK_COLUMNS; k++) {
        const int i = k / BLOCK_COLUMNS, j = k % BLOCK_COLUMNS;
        c[hp_min(top + i, m - 1) * n + hp_min(left + j, n - 1)] = sums[i][j];
    }
}

static element from_scalar(hp_scalar value) {
    return hp_number(HP_REAL(creal(value)), HP_REAL(cimag(value)));
}

static void multiply(const hp_bundle *a, const hp_bundle *b, hp_weights weights,
                     const hp_bundle *c) {
    element left[ROOM], right[ROOM], result[ROOM];
    const int count = c->rows * c->columns;
    gather(a, left);
    gather(b, right);
    for (int i = 0; i < c->rows; i += BLOCK_ROWS)
        for (int j = 0; j < c->columns; j += BLOCK_COLUMNS)
            multiply_block(left, right, result, c->rows, b->rows, c->columns, i, j);
    for (int i = 0; weights.alpha != 1 && i < count; i++)
        result[i] = hp_times(from_scalar(weights.alpha), result[i]);
    if (weights.beta != 0) {
        gather(c, left);
        for (int i = 0; i < count; i++)
            result[i] = hp_add_product(result[i], from_scalar(weights.beta), left[i]);
    }
    scatter(result, c);
}

__attribute__((noinline)) static void factor_gathered(element *lu, int n, real *pivots) {
    hp_small_factor(lu, n, pivots);
}

static void factor(const hp_bundle *a, int32_t *const *pivots) {
    element lu[ROOM];
    real rows[HP_SMALL];
    gather(a, lu);
    factor_gathered(lu, a->rows, rows);
    scatter(lu, a);
    for (int lane = 0; lane < LANES; lane++)
        for (int j = 0; j < a->rows; j++)
            pivots[lane][j] = (int32_t)rows[j][lane];
}

static void solve(const hp_bundle *a, const hp_bundle *x, const hp_bundle *findings) {
    element lu[ROOM], columns[ROOM], found[HP_FINDINGS];
    real pivots[HP_SMALL];
    const int n = a->rows;
    gather(a, lu);
    gather(x, columns);
    const real norm = findings ? hp_small_norm(lu, n) : HP_REAL(0);
    factor_gathered(lu, n, pivots);
    const real verdict = hp_small_verdict(lu, n);
    for (int c = 0; c < x->columns; c++)
        hp_small_solve(lu, n, pivots, verdict, columns + c, x->columns);
    scatter(columns, x);
    if (!findings)
        return;
    found[HP_FOUND_NORM] = hp_from_real(norm);
    found[HP_FOUND_VERDICT] = hp_from_real(verdict);
    found[HP_FOUND_RCOND] = hp_from_real(hp_small_rcond(lu, n, norm, columns));
    scatter(found, findings);
}

const hp_small_kernels HP_TABLE = {
    .lanes = LANES,
    .multiply = multiply,
    .factor = factor,
    .solve = solve,
};
