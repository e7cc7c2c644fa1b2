/* The pivot columns of one matrix in factored form, from an LU or from an echelon form. */
#ifndef HP_LINALG_BASIS_H
#define HP_LINALG_BASIS_H

#include "linalg/primitives.h"

typedef struct {
    const hp_device *device;
    const hp_primitives *primitives;
    hp_view lu;             /* has all the rows, and a column for each pivot */
    hp_view swaps;          /* a row for each pivot */
    const int64_t *columns; /* on the host: the unknown of each pivot */
} hp_basis;

/* Eliminates in right sides, which are on the host and in C order. The rows after the pivots' get
 * what the basis cannot account for. With `solves`, the pivots' rows get their unknowns. */
hp_status hp_basis_eliminate(const hp_basis *basis, const hp_view *sides, bool solves,
                             hp_error *error);

#endif
