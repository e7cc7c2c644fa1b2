/* The lane type in CUDA: one point for each thread. */

#if HP_REAL_BYTES == 8
typedef double real;
typedef unsigned long long hp_word;
#define HP_REAL(number) number
#define hp_to_bits(value) ((hp_word)__double_as_longlong(value))
#define hp_from_bits(bits) __longlong_as_double((long long)(bits))
#else
typedef float real;
typedef unsigned hp_word;
#define HP_REAL(number) number##f
#define hp_to_bits __float_as_uint
#define hp_from_bits __uint_as_float
#endif

typedef real lane;
typedef int mask;
typedef hp_word hp_bits;

/* Records are made of these, whose bytes may alias any member. */
typedef struct {
    alignas(8) unsigned char bytes[8];
} hp_chunk;

/* An assignment would hold the whole record in registers at once, and so set the kernel's need. */
HP_FUNCTION void hp_copy_record(void *to, const void *from, int bytes) {
#pragma unroll 4
    for (int i = 0; i < bytes / (int)sizeof(hp_chunk); i++)
        ((hp_chunk *)to)[i] = ((const hp_chunk *)from)[i];
}

HP_FUNCTION void hp_clear_record(void *record, long long bytes) {
#pragma unroll 4
    for (long long i = 0; i < bytes / (int)sizeof(hp_chunk); i++)
        ((hp_chunk *)record)[i] = hp_chunk{};
}

/* A thread's own copy is interleaved with its neighbours', so their accesses coalesce. But the
 * driver sets such memory aside for every thread that the GPU can hold: large records stay put. */
#define HP_IS_SMALL(type) (sizeof(type) <= 8192)
#define HP_DECLARE_RECORD(type, name, address)                                                     \
    static_assert(alignof(type) == alignof(hp_chunk), "a record must be whole chunks");            \
    hp_chunk name##_copy[HP_IS_SMALL(type) ? sizeof(type) / sizeof(hp_chunk) : 1];                 \
    auto *const name = HP_IS_SMALL(type) ? (type *)name##_copy : (address)
#define HP_OPEN_RECORD(type, name, address)                                                        \
    HP_DECLARE_RECORD(type, name, address);                                                        \
    hp_copy_record(name, address, HP_IS_SMALL(type) ? sizeof(type) : 0)
/* The parts that an analysis leaves unused are copied too, so nothing may be left unwritten. */
#define HP_OPEN_NEW_RECORD(type, name, address)                                                    \
    HP_DECLARE_RECORD(type, name, address);                                                        \
    hp_clear_record(name, sizeof(type))
#define HP_CLOSE_RECORD(name, address)                                                             \
    hp_copy_record(address, name, HP_IS_SMALL(*(name)) ? sizeof *(name) : 0)

HP_FUNCTION int hp_any(mask chosen) {
    return chosen;
}

/* It is written on the types above. */
#include "kernels/target/lanes_builtin.h"
