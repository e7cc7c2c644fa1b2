/* Loops over operands that are already packed. They run on the calling thread. */
#ifndef HP_LINALG_CPU_PACKED_H
#define HP_LINALG_CPU_PACKED_H

#include "linalg/cpu/kernels.h"

/* The room that a packed operand takes, in bytes: a multiple of HP_PACK_ALIGNMENT. */
int64_t hp_packed_left_bytes(const hp_product_kernels *kernels, int64_t rows, int64_t depth);
int64_t hp_packed_right_bytes(const hp_product_kernels *kernels, int64_t depth, int64_t columns);

/* Stores left * right into c, which has any strides. */
void hp_packed_multiply(const hp_product_kernels *kernels, int64_t depth, const char *left,
                        const char *right, hp_weights weights, hp_matrix c);

/* Overwrites x with lower^-1 x, and leaves a packed copy of that in `right`. `lower` is a square
 * left operand, of which the part above the diagonal is ignored. */
void hp_packed_substitute(hp_kernels kernels, const char *lower, bool unit, hp_matrix x,
                          char *right);

#endif
