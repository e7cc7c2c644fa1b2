/* The number type with one matrix in each SIMD lane, and the copies of a bundle into the lanes and
 * back. */
#ifndef HP_LINALG_CPU_TYPED_SMALL_LANES_H
#define HP_LINALG_CPU_TYPED_SMALL_LANES_H

#include <float.h>
#include <math.h>

#include "linalg/cpu/typed/shuffles.h"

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

/* Selects a where the mask is set, and else b. GCC makes one blend of this form, and two operations
 * of the usual one. */
SPECIALISED real choose(hp_mask mask, real a, real b) {
    return (real)((~mask | (hp_mask)a) & (mask | (hp_mask)b));
}

SPECIALISED bool is_any_set(hp_mask mask) {
    part_bits any = 0;
    for (int lane = 0; lane < LANES; lane++)
        any |= mask[lane];
    return any != 0;
}

#define HP_REAL(value) ((part)(value) - (real){0})
#define HP_CHOOSE(mask, a, b) choose((hp_mask)(mask), a, b)
#define HP_ABS(x) ((real)((hp_mask)(x) & ~(hp_mask)HP_REAL(-0.0)))
#define HP_SQRT square_roots
#define HP_INFINITY HP_REAL(INFINITY)
#define HP_REAL_EPSILON HP_REAL(sizeof(part) == 4 ? FLT_EPSILON : DBL_EPSILON)
#define HP_REAL_TINY HP_REAL(sizeof(part) == 4 ? FLT_MIN : DBL_MIN)
#define HP_ANY(mask) is_any_set((hp_mask)(mask))
#define HP_SMALL_UNROLL
#include "kernels/linalg/arithmetic.h"

/* Returns a with one lane replaced by that of b. */
SPECIALISED element with_lane(element a, element b, int lane) {
    lane_numbers sources = {0};
    HP_UNROLL
    for (int i = 0; i < LANES; i++)
        sources[i] = i == lane ? LANES + i : i;
    return hp_number(shuffle(hp_re(a), hp_re(b), sources), shuffle(hp_im(a), hp_im(b), sources));
}

/* Swaps rows by visiting only the row that each lane has chosen. That is quicker only with fewer
 * lanes than rows to choose from; otherwise it does nothing, and returns false. */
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
#include "kernels/linalg/small_checks.h"

static int64_t count_parts(const hp_bundle *bundle) {
    return (int64_t)bundle->rows * bundle->columns * HP_PARTS;
}

/* Gathers one number from each lane's matrix. It is put together in a register, since a vector that
 * is stored lane by lane is slow to load. */
SPECIALISED real part_of_each(const hp_bundle *bundle, int64_t index) {
    real parts = {0};
    HP_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        parts[lane] = ((const part *)bundle->items[lane])[index];
    return parts;
}

/* The gather and the scatter transpose squares of LANES parts, of which the last may overlap the
 * one before it. */

SPECIALISED void gather_parts(const hp_bundle *bundle, int64_t count, element *matrix) {
    real *to = (real *)matrix;
    for (int64_t i = 0; count < LANES && i < count; i++)
        to[i] = part_of_each(bundle, i);
    for (int64_t next = 0; count >= LANES && next < count; next += LANES) {
        const int64_t first = hp_min(next, count - LANES);
        real square[LANES];
        HP_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            square[lane] = *(const unaligned_real *)((const part *)bundle->items[lane] + first);
        transpose_vectors(square, 1);
        HP_UNROLL
        for (int i = 0; i < LANES; i++)
            to[first + i] = square[i];
    }
}

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): it cannot know that shapes agree */
SPECIALISED void scatter_parts(const element *matrix, int64_t count, const hp_bundle *bundle) {
    const real *from = (const real *)matrix;
    for (int64_t i = 0; count < LANES && i < count; i++)
        for (int lane = 0; lane < LANES; lane++)
            ((part *)bundle->items[lane])[i] = from[i][lane];
    for (int64_t next = 0; count >= LANES && next < count; next += LANES) {
        const int64_t first = hp_min(next, count - LANES);
        real square[LANES];
        HP_UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = from[first + i];
        transpose_vectors(square, 1);
        HP_UNROLL
        for (int lane = 0; lane < LANES; lane++)
            *(unaligned_real *)((part *)bundle->items[lane] + first) = square[lane];
    }
}
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

__attribute__((noinline)) static void gather(const hp_bundle *bundle, element *matrix) {
    gather_parts(bundle, count_parts(bundle), matrix);
}

__attribute__((noinline)) static void scatter(const element *matrix, const hp_bundle *bundle) {
    scatter_parts(matrix, count_parts(bundle), bundle);
}

/* Where the next bundle lies, if the stack is dense. */
static const char *end_of(const hp_bundle *bundle) {
    return bundle->items[LANES - 1] + count_parts(bundle) * sizeof(part);
}

SPECIALISED void prefetch(const char *first, int64_t bytes) {
    for (int64_t offset = 0; offset < bytes; offset += HP_CACHE_LINE)
        __builtin_prefetch(first + offset);
}

#endif
