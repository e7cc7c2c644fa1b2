/* The eigenvalues of a small real matrix, by Francis's QR iteration with double shifts. */
#ifndef HP_KERNELS_STUDY_EIGENVALUES_H
#define HP_KERNELS_STUDY_EIGENVALUES_H

#include "kernels/study/dense.h"

enum { HP_QR_PATIENCE = 10, HP_MOST_QR_SWEEPS = 300 }; /* sweeps, for one eigenvalue or pair */

/* Applies a Householder reflection from both sides to the block of rows and columns `low` to
 * `high`. It acts on `count` lines from line k on, and takes the vector in `pivots` to an axis. */
HP_FUNCTION void hp_reflect(const hp_dense *matrix, size_t low, size_t high, size_t k,
                            size_t count) {
    const size_t n = hp_order_of(matrix), last_row = k + count < high ? k + count : high;
    double *const a = matrix->entries, *const v = matrix->pivots, tail = 0;
    for (size_t i = 1; i < count; i++)
        tail += v[i] * v[i];
    if (tail < DBL_MIN)
        return;
    const double norm = sqrt(v[0] * v[0] + tail);
    v[0] += copysign(norm, v[0]);
    const double weight = 1 / (norm * fabs(v[0]));
    for (size_t j = k > low ? k - 1 : low; j <= high; j++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += v[i] * a[(k + i) * n + j];
        for (size_t i = 0; i < count; i++)
            a[(k + i) * n + j] -= weight * sum * v[i];
    }
    for (size_t row = low; row <= last_row; row++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += v[i] * a[row * n + k + i];
        for (size_t i = 0; i < count; i++)
            a[row * n + k + i] -= weight * sum * v[i];
    }
}

/* Clears column k - 1 below row k, where it has `count` - 1 entries. */
HP_FUNCTION void hp_clear_below(const hp_dense *a, size_t low, size_t high, size_t k,
                                size_t count) {
    const size_t n = hp_order_of(a);
    for (size_t i = 0; i < count; i++)
        a->pivots[i] = a->entries[(k + i) * n + k - 1];
    hp_reflect(a, low, high, k, count);
    for (size_t i = 1; i < count; i++)
        a->entries[(k + i) * n + k - 1] = 0;
}

/* One sweep over a Hessenberg block of three rows or more. The shifts are the eigenvalues of its
 * last two, except that a sweep now and then takes others, to break a cycle. */
HP_FUNCTION void hp_qr_sweep(const hp_dense *a, size_t low, size_t high, int sweep) {
    const size_t n = hp_order_of(a);
    const double *const top = a->entries + low * (n + 1), *const end =
                                                              a->entries + (high - 1) * (n + 1);
    const bool is_stuck = sweep % HP_QR_PATIENCE == HP_QR_PATIENCE - 1;
    const double kick = fabs(end[n]) + fabs(*(end - 1));
    /* The shifts are the eigenvalues of a block with this diagonal, less the first entry. */
    const double first = (is_stuck ? end[n + 1] + 0.75 * kick : end[0]) - top[0],
                 second = is_stuck ? first : end[n + 1] - top[0],
                 across = is_stuck ? -0.4375 * kick * kick : end[1] * end[n];
    a->pivots[0] = (first * second - across) / top[n] + top[1];
    a->pivots[1] = top[n + 1] - top[0] - first - second;
    a->pivots[2] = top[2 * n + 1];
    hp_reflect(a, low, high, low, 3);
    for (size_t k = low + 1; k + 1 < high; k++)
        hp_clear_below(a, low, high, k, 3);
    hp_clear_below(a, low, high, high - 1, 2);
}

/* The first row of the block that ends at `high`, and that no negligible entry splits. The matrix
 * has entries of at most about 1, and one that is slow to split is judged against that. */
HP_FUNCTION size_t hp_start_of_block(const hp_dense *a, size_t high, int sweep) {
    const size_t n = hp_order_of(a);
    for (size_t low = high; low > 0; low--) {
        double *const corner = a->entries + (low - 1) * (n + 1);
        const double beside =
            fabs(corner[0]) + fabs(corner[n + 1]) + (sweep < HP_QR_PATIENCE ? DBL_EPSILON : 1);
        if (fabs(corner[n]) <= DBL_EPSILON * beside) {
            corner[n] = 0;
            return low;
        }
    }
    return 0;
}

HP_FUNCTION void hp_eigenvalues_of_two(const double *block, size_t n, double *values) {
    const double last = block[n + 1], offset = (block[0] - last) / 2, across = block[1] * block[n];
    const double square = offset * offset + across, root = sqrt(fabs(square));
    const double larger = offset + copysign(root, offset);
    values[0] = last + (square < 0 ? offset : larger);
    values[1] = square < 0 ? root : 0;
    values[2] = square < 0 || larger == 0 ? values[0] : last - across / larger;
    values[3] = square < 0 ? -root : 0;
}

/* `values` gets the real and the imaginary part of each, in no order but that a complex one is
 * followed by its conjugate. The matrix should be balanced, and is overwritten. Returns false if it
 * is not finite, or the iteration fails. */
HP_OUT_OF_LINE bool hp_dense_eigenvalues(const hp_dense *a, double *values) {
    const size_t n = hp_order_of(a);
    const double largest = hp_largest_entry(a->entries, n * n);
    if (!isfinite(largest))
        return false;
    const double scale = largest < DBL_MIN ? 1 : ldexp(1.0, ilogb(largest)), inverse = 1 / scale;
    for (size_t i = 0; i < n * n; i++)
        a->entries[i] *= inverse;
    for (size_t k = 1; k + 1 < n; k++)
        hp_clear_below(a, 0, n - 1, k, n - k);
    int sweep = 0;
    for (size_t left = n; left > 0;) {
        const size_t low = hp_start_of_block(a, left - 1, sweep);
        if (n > 2 && left - low > 2) {
            if (sweep == HP_MOST_QR_SWEEPS)
                return false;
            hp_qr_sweep(a, low, left - 1, sweep++);
            continue;
        }
        values[2 * low] = a->entries[low * (n + 1)];
        values[2 * low + 1] = 0;
        if (n > 1 && left - low == 2)
            hp_eigenvalues_of_two(a->entries + low * (n + 1), n, values + 2 * low);
        left = low;
        sweep = 0;
    }
    for (size_t i = 0; i < 2 * n; i++)
        values[i] *= scale;
    return true;
}

#endif
