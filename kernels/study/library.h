/* The files of this folder are scalar code in float64, which the host and a GPU both run. This is
 * what they need of the C library on a device, and csrc/chart/study.h is the same for the host.
 * Buffers hold numbers of the chart's own precision, which has HP_STORED_BYTES. A function that
 * returns a struct is out of line: inlined, it leaves an intrinsic that Oclgrind does not know. */

#include "kernels/target/lane.h"

#if HP_STORED_BYTES == 8
typedef double hp_stored;
#else
typedef float hp_stored;
#endif

#ifndef NAN
#define NAN (HP_ZERO * HP_INFINITE)
#define INFINITY HP_INFINITE
#endif
#ifndef DBL_EPSILON
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#endif

/* The host's programs have no headers, and nor have those of OpenMP offload. */
#if defined(HP_IS_ON_DEVICE) && !HP_IS_ON_DEVICE && !defined(HP_MATH)
#define HP_MATH(name) __builtin_##name
#define HP_ON_GPU 0
#define fabs __builtin_fabs
#define sqrt __builtin_sqrt
#undef HP_OUT_OF_LINE /* the compiler chooses better, for code this small */
#define HP_OUT_OF_LINE static __attribute__((unused))
#endif
#ifdef HP_MATH
typedef __SIZE_TYPE__ size_t;
#define bool _Bool
#define true 1
#define false 0
#define copysign HP_MATH(copysign)
#define floor HP_MATH(floor)
#define fmax HP_MATH(fmax)
#define frexp HP_MATH(frexp)
#define ilogb HP_MATH(ilogb)
#define ldexp HP_MATH(ldexp)
#define log HP_MATH(log)
#define remainder HP_MATH(remainder)
#ifndef isnan
#define isnan __builtin_isnan
#define isinf __builtin_isinf
#define isfinite __builtin_isfinite
#endif
/* As prelude_omp.h says, GCC 12 crashes on a call that returns a pair of numbers. */
#if HP_ON_GPU && !defined(__clang__)
#undef HP_OUT_OF_LINE
#define HP_OUT_OF_LINE HP_FUNCTION
#endif
#endif
