/* The element type, vectors and tile of one compilation. setup.py chooses them with the macros
 * below; the defaults serve editors and linters. */
#ifndef HP_LINALG_CPU_TYPED_ELEMENT_H
#define HP_LINALG_CPU_TYPED_ELEMENT_H

#include <string.h>

#include "linalg/cpu/kernels.h"

#ifndef HP_TABLE
#define HP_TABLE hp_table /* the name of the one exported symbol */
#define HP_ELEMENT double
#define HP_DTYPE HP_FLOAT64
#define HP_IS_BOOLEAN 0
#define HP_VECTOR_BYTES 16
#endif

typedef HP_ELEMENT element;
typedef element vector __attribute__((vector_size(HP_VECTOR_BYTES)));
typedef element unaligned_vector __attribute__((vector_size(HP_VECTOR_BYTES), aligned(1)));

#define SIZE ((int64_t)sizeof(element))
#define LANES (HP_VECTOR_BYTES / SIZE)

#define IS_FLOATING (HP_DTYPE == HP_FLOAT32 || HP_DTYPE == HP_FLOAT64)
/* Products of 8-bit and 64-bit integers take several instructions, and registers to match. */
#define HAS_MULTIPLY (HP_DTYPE != HP_UINT8 && HP_DTYPE != HP_UINT64)

/* The sums fill 12 of 16 registers, or 24 of AVX-512's 32. */
#define TILE_VECTORS 2
#define TILE_ROWS ((int64_t)(HAS_MULTIPLY ? 6 : 3) * (HP_VECTOR_BYTES == 64 ? 2 : 1))
#define TILE_COLUMNS (TILE_VECTORS * LANES)

_Static_assert(HP_MAX_TILE_BYTES >= TILE_ROWS * TILE_COLUMNS * SIZE, "the tile is too large");

/* For functions whose loops must unroll around the constants of each call. */
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED vector load_vector(const element *from) {
    return *(const unaligned_vector *)from;
}

SPECIALISED void store_vector(element *to, vector value) {
    *(unaligned_vector *)to = value;
}

/* Subtracting zero, unlike adding it, keeps the sign of a zero, and so compiles to nothing. */
SPECIALISED vector broadcast(element value) {
    return value - (vector){0};
}

SPECIALISED element *element_at(const hp_matrix *m, int64_t row, int64_t column) {
    return (element *)hp_matrix_at(*m, row, column);
}

#endif
