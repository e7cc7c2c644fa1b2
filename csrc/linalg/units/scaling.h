/* Powers of two for the rows and columns of a matrix, under which elimination sees all its entries.
 * Matrices here are on the host, finite and in C order. */
#ifndef HP_LINALG_UNITS_SCALING_H
#define HP_LINALG_UNITS_SCALING_H

#include "base/error.h"
#include "base/view.h"

typedef enum {
    HP_FREE_OF_UNITS,  /* the scaled matrix is the same in any units */
    HP_NEAR_OWN_UNITS, /* the given units are changed as little as will do */
    HP_IN_OWN_UNITS    /* one factor serves all, to keep them in range */
} hp_scaling_kind;

/* Finds the exponents, which start as 0. Unless the kind is the last, they make the largest entry
 * of each row and column about 1. */
hp_status hp_find_scaling(const hp_view *a, hp_scaling_kind kind, int32_t *rows, int32_t *columns,
                          hp_error *error);

/* Multiplies each entry by 2^(its row's exponent + its column's). */
void hp_apply_scaling(const hp_view *a, const int32_t *rows, const int32_t *columns);

/* The exponent of the largest entries of right sides. It leaves most of the range below them. */
int hp_top_exponent(hp_dtype dtype);

#endif
