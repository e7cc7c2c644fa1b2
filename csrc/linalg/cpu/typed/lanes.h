/* Moves of some of a vector's lanes: to and from memory, and between vectors. */
#ifndef HP_LINALG_CPU_TYPED_LANES_H
#define HP_LINALG_CPU_TYPED_LANES_H

#include "linalg/cpu/typed/element.h"

#define HAS_MASKS (HP_VECTOR_BYTES == 64)
#if HAS_MASKS
#include <immintrin.h>
#endif

/* A mask costs less than a branch. */
SPECIALISED bool is_whole_vector(int64_t count) {
    return (!HAS_MASKS || __builtin_constant_p(count)) && count == LANES;
}

/* The first `count` elements, from 1 to LANES, and then zeros. No other memory is touched. */
SPECIALISED vector load_part(const element *from, int64_t count) {
    if (is_whole_vector(count))
        return load_vector(from);
#if HAS_MASKS
    return (vector)_mm512_maskz_loadu_epi8(UINT64_MAX >> (64 - count * SIZE), from);
#else
    vector value = {0};
    HP_UNROLL
    for (int i = 0; i < HP_REAL_LANES - HP_PARTS; i++)
        value[i] = i < count * HP_PARTS ? ((const real *)from)[i] : 0;
    return value;
#endif
}

SPECIALISED void store_part(element *to, vector value, int64_t count) {
    if (is_whole_vector(count)) {
        store_vector(to, value);
        return;
    }
#if HAS_MASKS
    _mm512_mask_storeu_epi8(to, UINT64_MAX >> (64 - count * SIZE), (__m512i)value);
#else
    HP_UNROLL
    for (int i = 0; i < HP_REAL_LANES - HP_PARTS; i++)
        if (i < count * HP_PARTS)
            ((real *)to)[i] = value[i];
#endif
}

/* Runs of `span` elements, from a and b in turn: their even runs, or their odd ones. */
SPECIALISED vector interleaved(vector a, vector b, int span, bool odd) {
    const int run = span * HP_PARTS, skip = odd ? run : 0;
#ifdef __clang__
    vector result = a;
#pragma GCC unroll 64
    for (int i = 0; i < HP_REAL_LANES; i++)
        result[i] = i & run ? b[i - run + skip] : a[i + skip];
    return result;
#else
    typedef __typeof__((a == b)[0]) index;
    index __attribute__((vector_size(HP_VECTOR_BYTES))) sources = {0};
#pragma GCC unroll 64
    for (int i = 0; i < HP_REAL_LANES; i++)
        sources[i] = (i & run ? HP_REAL_LANES + i - run : i) + skip;
    return __builtin_shuffle(a, b, sources);
#endif
}

#endif
