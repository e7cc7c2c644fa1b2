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
/* The parts that an analysis leaves unused are copied too. */
#define HP_OPEN_NEW_RECORD(type, name, address) type name##_copy = {0}, *const name = &name##_copy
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

#define HP_HAS_OWN_TRIGONOMETRY_AND_POW /* in lanes_opencl_math.h */
#define HP_USES_OWN_SERIES

typedef union {
    mask whole;
    HP_SIGNED_NAME lanes[HP_WIDTH];
} hp_each_mask;

HP_FUNCTION int hp_any(mask chosen) {
#if HP_IS_POCL /* whose any() branches on each pair of lanes, where this loop becomes one test */
    const hp_each_mask each = {chosen};
    HP_SIGNED_NAME any_set = 0;
    HP_UNROLL
    for (int i = 0; i < HP_WIDTH; i++)
        any_set |= each.lanes[i];
    return any_set < 0;
#else
    return any(chosen);
#endif
}

#endif

/* These are written on the types above. */
#include "kernels/target/lanes_builtin.h"
#include "kernels/target/lanes_opencl_math.h"
