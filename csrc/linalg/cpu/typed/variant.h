/* The type and the SIMD level of one compilation. setup.py chooses them with the macros below; the
 * defaults serve editors and linters. */
#ifndef HP_LINALG_CPU_TYPED_VARIANT_H
#define HP_LINALG_CPU_TYPED_VARIANT_H

#include "linalg/cpu/kernels.h"

#ifndef HP_TABLE
#define HP_TABLE hp_table /* the name of the one exported symbol */
#define HP_PART double
#define HP_DTYPE HP_COMPLEX128
#define HP_IS_FLOAT 1
#define HP_IS_COMPLEX 1
#define HP_IS_BOOLEAN 0
#define HP_VECTOR_BYTES 16
#endif

/* For functions whose loops must unroll around the constants of each call. */
#define SPECIALISED static inline __attribute__((always_inline, unused))

/* The words that the headers of kernels/linalg are written in. */
#define HP_FUNCTION SPECIALISED
#define HP_UNROLL _Pragma("GCC unroll 16")

#endif
