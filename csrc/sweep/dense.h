/* Small dense matrices on the host. */
#ifndef HP_SWEEP_DENSE_H
#define HP_SWEEP_DENSE_H

#include "chart/study.h"

#include "kernels/study/dense.h"

/* The exponential of the matrix times a number, by repeated squaring. It overwrites the matrix and
 * the inverse, and lies in one of them. */
const double *hp_dense_exponential(const hp_dense *a, double factor);

#endif
