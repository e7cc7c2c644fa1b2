/* The lane type in OpenCL: a scalar on a GPU, and a vector of HP_WIDTH points on a CPU. */

/* Generated equations have one operation in each statement, and by default Clang fuses a product
 * and a sum only within one. */
#ifdef __clang__
#pragma clang fp contract(fast)
#endif

#if HP_REAL_BYTES == 8
#define HP_REAL_NAME double
#define HP_SIGNED_NAME long
#define HP_WORD_NAME ulong
#define HP_REAL(number) number
#else
#define HP_REAL_NAME float
#define HP_SIGNED_NAME int
#define HP_WORD_NAME uint
#define HP_REAL(number) number##f
#endif

#define HP_JOIN_NOW(first, second) first##second
#define HP_JOIN(first, second) HP_JOIN_NOW(first, second)

#if HP_WIDTH == 1
#define HP_WIDE(name) name
typedef int mask;
#else
#define HP_WIDE(name) HP_JOIN(name, HP_WIDTH)
typedef HP_WIDE(HP_SIGNED_NAME) mask;
#endif

typedef HP_REAL_NAME real;
typedef HP_WORD_NAME hp_word;
typedef HP_WIDE(HP_REAL_NAME) lane;
typedef HP_WIDE(HP_WORD_NAME) hp_bits;

/* OpenCL 1.2 has no pointer to both private and global memory, so the work is done on a copy. */
#define HP_OPEN_RECORD(type, name, address)                                                        \
    type name##_copy = *(address), *const name = &name##_copy
#define HP_CLOSE_RECORD(name, address) (*(address) = *(name))

HP_FUNCTION hp_bits hp_to_bits(lane value) {
    return HP_JOIN(as_, HP_WIDE(HP_WORD_NAME))(value);
}

HP_FUNCTION lane hp_from_bits(hp_bits bits) {
    return HP_JOIN(as_, HP_WIDE(HP_REAL_NAME))(bits);
}

#if HP_WIDTH == 1

HP_FUNCTION int hp_any(mask chosen) {
    return chosen;
}

#else

typedef union {
    mask whole;
    HP_SIGNED_NAME lanes[HP_WIDTH];
} hp_each_mask;

typedef union {
    lane whole;
    real lanes[HP_WIDTH];
} hp_each_lane;

/* PoCL's any() branches on each pair of lanes, where this loop becomes one test of a mask. */
HP_FUNCTION int hp_any(mask chosen) {
    const hp_each_mask each = {chosen};
    HP_SIGNED_NAME any_set = 0;
    HP_UNROLL
    for (int i = 0; i < HP_WIDTH; i++)
        any_set |= each.lanes[i];
    return any_set < 0;
}

/* In PoCL's vector sin, cos, tan and pow, one lane with an extreme argument spoils the others'
 * results. So they never see one. A huge angle gets a scalar call. */
#define HP_OF_ANGLE(name)                                                                          \
    HP_OUT_OF_LINE lane hp_mend_##name(lane angle, mask huge, lane others) {                       \
        const hp_each_lane angles = {angle};                                                       \
        const hp_each_mask chosen = {huge};                                                        \
        hp_each_lane results = {others};                                                           \
        for (int i = 0; i < HP_WIDTH; i++)                                                         \
            if (chosen.lanes[i])                                                                   \
                results.lanes[i] = name(angles.lanes[i]);                                          \
        return results.whole;                                                                      \
    }                                                                                              \
    HP_FUNCTION lane hp_##name(lane angle) {                                                       \
        const mask usual = fabs(angle) < HP_REAL(0x1p23), huge = ~usual & isfinite(angle);         \
        const lane others = usual ? name(usual ? angle : (lane)0) : (lane)NAN;                     \
        return hp_any(huge) ? hp_mend_##name(angle, huge, others) : others;                        \
    }
HP_OF_ANGLE(sin)
HP_OF_ANGLE(cos)
HP_OF_ANGLE(tan)

/* A power of zero, infinity or NaN takes only its sign from pow. A subnormal counts as zero. */
HP_FUNCTION lane hp_pow(lane base, lane exponent) {
    const mask usual = isnormal(base) | (exponent == 0);
    const lane power = pow(isnormal(base) ? base : copysign((lane)1, base), exponent);
    const lane size = isfinite(base) ? (lane)0 : fabs(base);
    const lane extreme = exponent > 0 ? size : exponent < 0 ? 1 / size : exponent;
    return usual ? power : power < 0 ? -extreme : extreme;
}
#define HP_HAS_OWN_TRIGONOMETRY_AND_POW

#endif
