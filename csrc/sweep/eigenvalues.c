/* The QR algorithm, in complex numbers so that single shifts will do. */
#include "sweep/eigenvalues.h"

#include <complex.h>
#include <stdlib.h>

typedef double complex number;

enum { MOST_SWEEPS = 100, SWEEPS_PER_ODD_SHIFT = 10 }; /* for each eigenvalue */

static double size_of(number z) {
    return fabs(creal(z)) + fabs(cimag(z));
}

/* Turns the plane of variables i and i + 1, by the rotation that takes (x, y) to its first axis. */
static void rotate(number *a, size_t n, size_t i, number x, number y) {
    const double length = sqrt(creal(x * conj(x) + y * conj(y)));
    if (y == 0 || length < 0x1p-500)
        return;
    const number c = x / length, s = y / length;
    for (number *u = a + i * n; u < a + (i + 1) * n; u++) {
        const number first = u[0], second = u[n];
        u[0] = conj(c) * first + conj(s) * second;
        u[n] = c * second - s * first;
    }
    for (number *u = a + i; u < a + n * n; u += n) {
        const number first = u[0], second = u[1];
        u[0] = first * c + second * s;
        u[1] = second * conj(c) - first * conj(s);
    }
}

/* Wilkinson's: that eigenvalue of the last two rows which is nearer to their last entry. */
static number shift_at(const number *a, size_t n, size_t last) {
    const number *corner = a + last * n + last, *above = corner - n;
    const number half = (above[-1] - corner[0]) / 2;
    const number root = csqrt(half * half + above[0] * corner[-1]);
    return corner[0] + half + (size_of(half + root) < size_of(half - root) ? root : -root);
}

/* Sweeps a Hessenberg matrix, whose entries are about 1, until this row has its eigenvalue. */
static bool split_off(number *a, size_t n, size_t last) {
    for (int sweep = 1; sweep <= MOST_SWEEPS; sweep++) {
        size_t first = last;
        while (first > 0 && size_of(a[first * n + first - 1]) > DBL_EPSILON)
            first--;
        if (first > 0)
            a[first * n + first - 1] = 0;
        if (first == last)
            return true;
        /* A cyclic matrix stays as it is under Wilkinson's shift. */
        const number odd =
            sweep % SWEEPS_PER_ODD_SHIFT ? 0 : (0.6 + 0.5 * I) * a[last * n + last - 1];
        rotate(a, n, first, a[first * n + first] - shift_at(a, n, last) - odd,
               a[(first + 1) * n + first]);
        for (size_t i = first + 1; i < last; i++)
            rotate(a, n, i, a[i * n + i - 1], a[(i + 1) * n + i - 1]);
    }
    return false;
}

static int compare_descending(const void *first, const void *second) {
    const double a = *(const double *)first, b = *(const double *)second;
    return (a < b) - (a > b);
}

bool hp_dense_real_parts(const hp_dense *matrix, double *parts) {
    const size_t n = matrix->n;
    const double largest = hp_largest_entry(matrix->entries, n * n);
    if (!isnormal(largest))
        return false;
    for (size_t i = n * n; i-- > 0;) {
        matrix->entries[2 * i] = matrix->entries[i] / largest;
        matrix->entries[2 * i + 1] = 0;
    }
    number *a = (number *)matrix->entries;
    for (size_t j = 0; j + 2 < n; j++)
        for (size_t i = n - 2; i > j; i--)
            rotate(a, n, i, a[i * n + j], a[(i + 1) * n + j]);
    for (size_t last = n; last-- > 0;) {
        if (!split_off(a, n, last))
            return false;
        parts[last] = largest * creal(a[last * n + last]);
    }
    qsort(parts, n, sizeof *parts, compare_descending);
    return true;
}
