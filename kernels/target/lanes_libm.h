/* Elementary functions of lanes on the host: glibc's vector library where there is one, else those
 * of lanes_host_math.h or a scalar call for each lane. In any case a lane's result does not depend
 * on its neighbours. */

#include "kernels/target/lanes_simd.h"

#define HP_LANEWISE_1(name, function)                                                              \
    HP_FUNCTION lane hp_##name(lane a) {                                                           \
        HP_EACH_LANE (i)                                                                           \
            HP_AT(a, i) = HP_BUILTIN(function)(HP_AT(a, i));                                       \
        return a;                                                                                  \
    }
#define HP_LANEWISE_2(name, function)                                                              \
    HP_FUNCTION lane hp_##name(lane a, lane b) {                                                   \
        HP_EACH_LANE (i)                                                                           \
            HP_AT(a, i) = HP_BUILTIN(function)(HP_AT(a, i), HP_AT(b, i));                          \
        return a;                                                                                  \
    }

/* A compiler that runs without the C library's headers is told the version: see device/zig.c. */
#if HP_WIDTH == 1 || !defined(__x86_64__)
#undef HP_GLIBC_VERSION
#elif !defined(HP_GLIBC_VERSION) && __has_include(<features.h>)
#include <features.h>
#ifdef __GLIBC__
#define HP_GLIBC_VERSION (100 * __GLIBC__ + __GLIBC_MINOR__)
#endif
#endif

#ifdef HP_GLIBC_VERSION
/* The x86 vector ABI names a function _ZGV<isa>N<width><a v for each argument>_<name>. */
#define HP_QUOTE(text) #text
#define HP_QUOTE_VALUE(macro) HP_QUOTE(macro)
#if HP_VECTOR_BYTES == 64
#define HP_ABI_ISA "e"
#elif HP_VECTOR_BYTES == 32
#define HP_ABI_ISA "d"
#else
#define HP_ABI_ISA "b"
#endif
#if HP_REAL_BYTES == 4
#define HP_ABI_SUFFIX "f"
#else
#define HP_ABI_SUFFIX ""
#endif
#define HP_ABI_NAME(arguments, function)                                                           \
    __asm__("_ZGV" HP_ABI_ISA "N" HP_QUOTE_VALUE(HP_WIDTH) arguments "_" #function HP_ABI_SUFFIX)  \
        __attribute__((const))
#define HP_VECTOR_1(name, function) lane hp_##name(lane) HP_ABI_NAME("v", function);
#define HP_VECTOR_2(name, function) lane hp_##name(lane, lane) HP_ABI_NAME("vv", function);
#else
#define HP_GLIBC_VERSION 0
#endif

#if HP_GLIBC_VERSION >= 222
#define HP_COMMON_1 HP_VECTOR_1
#define HP_COMMON_2 HP_VECTOR_2
#else
#define HP_COMMON_1 HP_LANEWISE_1
#define HP_COMMON_2 HP_LANEWISE_2
#endif

#if HP_GLIBC_VERSION >= 235
#define HP_OTHER_1 HP_VECTOR_1
#define HP_OTHER_2 HP_VECTOR_2
#else
#define HP_OTHER_1 HP_LANEWISE_1
#define HP_OTHER_2 HP_LANEWISE_2
#endif

/* Our own functions need a fused multiply-add. No library has a vector function for a sine with its
 * cosine, and two calls take longer. */
#if HP_WIDTH > 1 && (defined(__FMA__) || defined(__ARM_FEATURE_FMA))
#if HP_PAIRS_SINES
#define HP_USES_OWN_SINCOS
#endif
#if HP_GLIBC_VERSION < 222
#define HP_USES_OWN_SIN_AND_EXP
#endif
#endif

#if defined(HP_USES_OWN_SINCOS) || defined(HP_USES_OWN_SIN_AND_EXP)
#define HP_USES_OWN_SERIES
#endif

/* The compiler turns these loops into single instructions. */
HP_LANEWISE_1(abs, fabs)
HP_LANEWISE_1(sqrt, sqrt)
HP_LANEWISE_1(floor, floor)

#ifndef HP_USES_OWN_SIN_AND_EXP
HP_COMMON_1(sin, sin)
HP_COMMON_1(cos, cos)
HP_COMMON_1(exp, exp)
#endif
HP_COMMON_1(log, log)
HP_COMMON_2(pow, pow)

HP_OTHER_1(tan, tan)
HP_OTHER_1(asin, asin)
HP_OTHER_1(acos, acos)
HP_OTHER_1(atan, atan)
HP_OTHER_1(sinh, sinh)
HP_OTHER_1(cosh, cosh)
HP_OTHER_1(tanh, tanh)
HP_OTHER_1(log10, log10)
HP_OTHER_1(cbrt, cbrt)
HP_OTHER_2(atan2, atan2)
