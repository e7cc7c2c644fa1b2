/* Small dense matrices, by rows, for the host's work on one point. */
#ifndef HP_SWEEP_DENSE_H
#define HP_SWEEP_DENSE_H

#include <stdbool.h>
#include <stddef.h>

/* A matrix, and the room that its inverse takes. */
typedef struct {
    size_t n;
    double *entries, *inverse, *pivots;
} hp_dense;

/* A determinant may be far outside the range of a double. */
typedef struct {
    double mantissa;
    int power; /* of two */
} hp_determinant;

double hp_largest_entry(const double *values, size_t count); /* NaN if any entry is */
void hp_dense_shift(const hp_dense *a, double value);        /* adds it to the diagonal */

/* Changes the variables' units, by powers of two, until each is driven about as strongly as it
 * drives. `units` come as a first guess, and entry (i, j) is multiplied by units[j] / units[i]. The
 * largest entry is then a rate of the system itself, whatever units it came in. */
void hp_dense_balance(const hp_dense *a, double *units);

/* Returns false for a singular matrix. */
bool hp_dense_invert(const hp_dense *a);
hp_determinant hp_dense_determinant(const hp_dense *a); /* overwrites the inverse */

/* Replaces the matrix by its sign function, whose eigenvalues are +1 or -1 as the real parts of the
 * matrix's are positive or negative. Returns false if one is too near the imaginary axis. */
bool hp_dense_take_sign(const hp_dense *a);

/* The exponential of the matrix times a number, by repeated squaring. It overwrites the matrix and
 * the inverse, and lies in one of them. */
const double *hp_dense_exponential(const hp_dense *a, double factor);

#endif
