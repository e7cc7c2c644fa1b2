/* The real parts of a small matrix's eigenvalues. */
#ifndef HP_SWEEP_EIGENVALUES_H
#define HP_SWEEP_EIGENVALUES_H

#include "sweep/dense.h"

/* Sets them with the largest first, or returns false. It overwrites the matrix and its inverse,
 * which must follow it in memory. */
bool hp_dense_real_parts(const hp_dense *matrix, double *parts);

#endif
