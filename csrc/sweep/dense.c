#include "sweep/dense.h"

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
