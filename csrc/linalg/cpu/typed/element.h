/* The elements, vectors and tile of one compilation. */
#ifndef HP_LINALG_CPU_TYPED_ELEMENT_H
#define HP_LINALG_CPU_TYPED_ELEMENT_H

#include <math.h>
#include <string.h>

#include "linalg/cpu/typed/variant.h"

typedef HP_PART real;
#define HP_ABS(x) _Generic((real)0, float : fabsf, default : fabs)(x)
#define HP_SQRT(x) _Generic((real)0, float : sqrtf, default : sqrt)(x)
#include "kernels/linalg/arithmetic.h"
#include "kernels/linalg/vector.h"

typedef real vector __attribute__((vector_size(HP_VECTOR_BYTES)));

#define SIZE ((int64_t)sizeof(element))
#define LANES (HP_VECTOR_BYTES / SIZE)

/* Products of 8-bit and 64-bit integers take several instructions, and registers to match. */
#define HAS_MULTIPLY (HP_DTYPE != HP_UINT8 && HP_DTYPE != HP_UINT64)

/* The sums fill 12 of 16 registers, or 24 of AVX-512's 32. A complex row has two rows of them. Six
 * rows, unlike more, share no cache set to excess whatever their stride. */
#define TILE_VECTORS (HP_VECTOR_BYTES == 64 ? 4 : 2)
#define SUM_ROWS ((int64_t)(HAS_MULTIPLY ? 6 : 3))
#define TILE_ROWS (SUM_ROWS / HP_PARTS)
#define TILE_COLUMNS (TILE_VECTORS * LANES)

_Static_assert(HP_MAX_TILE_BYTES >= TILE_ROWS * TILE_COLUMNS * SIZE, "the tile is too large");

SPECIALISED vector load_vector(const element *from) {
    return *(const hp_vector *)from;
}

SPECIALISED void store_vector(element *to, vector value) {
    *(hp_vector *)to = value;
}

SPECIALISED element *element_at(const hp_matrix *m, int64_t row, int64_t column) {
    return (element *)hp_matrix_at(*m, row, column);
}

SPECIALISED element from_scalar(hp_scalar value) {
    return hp_number((real)creal(value), (real)cimag(value));
}

#endif
