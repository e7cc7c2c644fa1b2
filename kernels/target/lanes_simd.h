/* The type `lane` for a C compiler: HP_WIDTH points in one SIMD vector. At width 1 it is a plain
 * scalar, as on a GPU. A `mask` is the result of comparing lanes. Only the files of this folder
 * look inside one, since a true scalar is 1 and a true element of a vector is -1. */

/* Since version 13, GCC follows the ranges of scalar floats to thread jumps. Through the stages of
 * a step with abs or sign in it, that takes exponential time. */
#if HP_WIDTH == 1 && __GNUC__ >= 13
#pragma GCC optimize("no-thread-jumps")
#endif

#if HP_REAL_BYTES == 8
typedef double real;
typedef __INT64_TYPE__ hp_signed;
typedef __UINT64_TYPE__ hp_word;
#define HP_REAL(number) number
#define HP_BUILTIN(name) __builtin_##name
#else
typedef float real;
typedef __INT32_TYPE__ hp_signed;
typedef __UINT32_TYPE__ hp_word;
#define HP_REAL(number) number##f
#define HP_BUILTIN(name) __builtin_##name##f
#endif

#if HP_WIDTH == 1
typedef real lane;
typedef int mask;
typedef hp_word hp_bits;
#define HP_AT(vector, index) (vector)
#else
#define HP_VECTOR_BYTES (HP_WIDTH * HP_REAL_BYTES)
typedef real lane __attribute__((vector_size(HP_VECTOR_BYTES)));
typedef hp_signed mask __attribute__((vector_size(HP_VECTOR_BYTES)));
typedef hp_word hp_bits __attribute__((vector_size(HP_VECTOR_BYTES)));
#define HP_AT(vector, index) (vector)[index]
#endif

/* GCC makes one instruction of such a loop. Clang does so only once it is unrolled. */
#ifdef __clang__
#define HP_EACH_LANE(i)                                                                            \
    HP_UNROLL                                                                                      \
    for (int(i) = 0; (i) < HP_WIDTH; (i)++)
#else
#define HP_EACH_LANE(i) for (int(i) = 0; (i) < HP_WIDTH; (i)++)
#endif

/* The host works on a state record where it lies. */
#define HP_OPEN_RECORD(type, name, address) __typeof__(type) *const name = (address)
#define HP_CLOSE_RECORD(name, address) ((void)0)

HP_FUNCTION lane hp_splat(real value) {
    return value - (lane){0};
}

HP_FUNCTION hp_bits hp_to_bits(lane value) {
    hp_bits bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

HP_FUNCTION lane hp_from_bits(hp_bits bits) {
    lane value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

HP_FUNCTION mask hp_lt(lane a, lane b) {
    return (mask)(a < b);
}

HP_FUNCTION mask hp_le(lane a, lane b) {
    return (mask)(a <= b);
}

HP_FUNCTION mask hp_eq(lane a, lane b) {
    return (mask)(a == b);
}

HP_FUNCTION mask hp_ne(lane a, lane b) {
    return (mask)(a != b);
}

HP_FUNCTION mask hp_and(mask a, mask b) {
    return a & b;
}

HP_FUNCTION mask hp_or(mask a, mask b) {
    return a | b;
}

HP_FUNCTION mask hp_and_not(mask a, mask b) {
    return a & ~b;
}

HP_FUNCTION mask hp_all_if(int condition) {
    return hp_ne(hp_splat((real)condition), hp_splat(0));
}

HP_FUNCTION lane hp_select(mask chosen, lane a, lane b) {
#if HP_WIDTH == 1
    return chosen ? a : b;
#else
    return (lane)(((mask)a & chosen) | ((mask)b & ~chosen));
#endif
}

HP_FUNCTION int hp_any(mask chosen) {
#if defined(__AVX512DQ__) && HP_VECTOR_BYTES == 64
    typedef int words __attribute__((vector_size(64)));
    return __builtin_ia32_cvtd2mask512((words)chosen) != 0;
#elif defined(__AVX__) && HP_VECTOR_BYTES == 32
    typedef float floats __attribute__((vector_size(32)));
    return __builtin_ia32_movmskps256((floats)chosen) != 0;
#else
    hp_signed any = 0;
    HP_EACH_LANE (i)
        any |= HP_AT(chosen, i);
    return any != 0;
#endif
}

/* The maximum in one instruction. It gives b if either is NaN; hp_max of lane.h keeps any NaN. */
HP_FUNCTION lane hp_fast_max(lane a, lane b) {
    lane result = b;
    HP_EACH_LANE (i)
        HP_AT(result, i) = HP_AT(a, i) > HP_AT(b, i) ? HP_AT(a, i) : HP_AT(b, i);
    return result;
}

/* Likewise the minimum. */
HP_FUNCTION lane hp_fast_min(lane a, lane b) {
    lane result = b;
    HP_EACH_LANE (i)
        HP_AT(result, i) = HP_AT(a, i) < HP_AT(b, i) ? HP_AT(a, i) : HP_AT(b, i);
    return result;
}

/* a b + c, rounded once. On ARM, Clang finds two lanes too few to make a vector of the loop. */
HP_FUNCTION lane hp_fma(lane a, lane b, lane c) {
#if defined(__clang__) && defined(__aarch64__) && HP_REAL_BYTES == 8 && HP_WIDTH == 2
    __asm__("fmla %0.2d, %1.2d, %2.2d" : "+w"(c) : "w"(a), "w"(b));
#else
    HP_EACH_LANE (i)
        HP_AT(c, i) = HP_BUILTIN(fma)(HP_AT(a, i), HP_AT(b, i), HP_AT(c, i));
#endif
    return c;
}
