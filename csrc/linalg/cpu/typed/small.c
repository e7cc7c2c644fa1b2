/* Small matrices, one in each SIMD lane, for one element type and SIMD level. kernels.h has the
 * contract. */
#include <string.h>

#include "linalg/cpu/typed/small_lanes.h"
#include "linalg/cpu/typed/small_steps.h"

enum { BLOCK_ROWS = 4 / HP_PARTS, BLOCK_COLUMNS = HP_VECTOR_BYTES == 64 ? 4 : 3 };

/* Computes one block of c in registers. Past an edge, the last row or column is repeated. */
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

static void factor(const hp_bundle *a, int32_t *const *pivots) {
    element lu[ROOM];
    real rows[HP_SMALL];
    gather(a, lu);
    eliminate(&(lane_system){.a = lu, .x = lu, .order = a->rows}, rows, end_of(a));
    sort_multipliers(lu, a->rows, rows);
    scatter(lu, a);
    for (int lane = 0; lane < LANES; lane++)
        for (int j = 0; j < a->rows; j++)
            pivots[lane][j] = (int32_t)rows[j][lane];
}

/* Checks and refines the solutions, and writes the findings. */
__attribute__((noinline)) static void examine(const lane_system *given, const lane_system *solved,
                                              const real *pivots, element *findings) {
    const int n = given->order, sides = given->sides;
    element b[HP_SMALL], x[HP_SMALL], room[HP_SMALL];
    real sizes[2 * HP_SMALL], misfits = HP_REAL(0), unsure = HP_REAL(0);
    const real norm = hp_small_norm(given->a, n), rcond = hp_small_rcond(solved->a, n, norm, room);
    for (int c = 0; c < sides; c++) {
        for (int i = 0; i < n; i++)
            b[i] = given->x[i * sides + c], x[i] = solved->x[i * sides + c];
        misfits += hp_small_refine(given->a, solved->a, n, pivots, b, x, room);
        if (HP_ANY(rcond < HP_REAL_EPSILON))
            unsure += hp_small_unsure(solved->a, n, x, room, sizes);
        for (int i = 0; i < n; i++)
            solved->x[i * sides + c] = x[i];
    }
    findings[HP_FOUND_NORM] = hp_from_real(norm);
    findings[HP_FOUND_RCOND] = hp_from_real(hp_small_cured(rcond, unsure));
    findings[HP_FOUND_MISFITS] = hp_from_real(misfits);
}

/* Solves a bundle of any order, and writes its findings unless they are NULL. */
__attribute__((noinline)) static void solve_in_steps(const hp_bundle *a, const hp_bundle *b,
                                                     const hp_bundle *x, element *findings) {
    element lu[ROOM], columns[ROOM], matrix[ROOM], sides[ROOM];
    real pivots[HP_SMALL];
    const int n = a->rows;
    const lane_system system = {lu, columns, n, x->columns};
    gather(a, lu);
    gather(b, columns);
    if (findings) {
        memcpy(matrix, lu, sizeof *lu * n * n);
        memcpy(sides, columns, sizeof *columns * n * x->columns);
    }
    eliminate(&system, pivots, end_of(a));
    const real verdict = hp_small_verdict(lu, n);
    for (int c = 0; c < x->columns; c++) {
        hp_small_substitute_back(lu, n, columns + c, x->columns);
        hp_small_spoil(verdict, n, columns + c, x->columns);
    }
    if (findings) {
        sort_multipliers(lu, n, pivots);
        findings[HP_FOUND_VERDICT] = hp_from_real(verdict);
        examine(&(lane_system){matrix, sides, n, x->columns}, &system, pivots, findings);
    }
    scatter(columns, x);
}

enum { TINY = 4 };

/* Solves a bundle of a constant order with one right side, wholly in registers. Loops and trips to
 * memory would otherwise be most of its time. */
SPECIALISED void solve_in_registers(const hp_bundle *a, const hp_bundle *b, const hp_bundle *x,
                                    int n) {
    element lu[TINY * TINY], column[TINY];
    gather_parts(a, (int64_t)n * n * HP_PARTS, lu);
    gather_parts(b, (int64_t)n * HP_PARTS, column);
    prefetch(end_of(a), (int64_t)sizeof(element) * n * n);
    HP_UNROLL
    for (int j = 0; j < n - 1; j++)
        take_short_step((lane_system){lu, column, n, 1}, j, n - j);
    hp_small_substitute_back(lu, n, column, 1);
    hp_small_spoil(hp_small_verdict(lu, n), n, column, 1);
    scatter_parts(column, (int64_t)n * HP_PARTS, x);
}

static void solve(const hp_bundle *a, const hp_bundle *b, const hp_bundle *x) {
    const bool is_simple = !HP_IS_COMPLEX && x->columns == 1;
    if (is_simple && a->rows == 2)
        solve_in_registers(a, b, x, 2);
    else if (is_simple && a->rows == 3)
        solve_in_registers(a, b, x, 3);
    else if (is_simple && a->rows == TINY)
        solve_in_registers(a, b, x, TINY);
    else
        solve_in_steps(a, b, x, NULL);
}

/* Solves a bundle, and returns whether all its systems are sound. A bad pivot, or input that is not
 * finite, shows as a misfit. */
static bool solve_and_examine(const hp_bundle *a, const hp_bundle *b, const hp_bundle *x,
                              const hp_bundle *findings) {
    element found[HP_FINDINGS];
    solve_in_steps(a, b, x, found);
    if (findings)
        scatter(found, findings);
    return !HP_ANY(~(hp_re(found[HP_FOUND_RCOND]) >= HP_REAL_EPSILON) |
                   (hp_re(found[HP_FOUND_MISFITS]) > 0));
}

const hp_small_kernels HP_TABLE = {
    .lanes = LANES,
    .multiply = multiply,
    .factor = factor,
    .solve = solve,
    .solve_and_examine = solve_and_examine,
};
