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

/* A thread's own copy is interleaved with its neighbours', so their accesses coalesce. But the
 * driver sets such memory aside for every thread that the GPU can hold: large records stay put. */
#define HP_IS_SMALL(type) (sizeof(type) <= 8192)
#define HP_OPEN_RECORD(type, name, address)                                                        \
    lane name##_copy[HP_IS_SMALL(type) ? sizeof(type) / sizeof(lane) : 1]                          \
        __attribute__((aligned(8)));                                                               \
    type *const name = HP_IS_SMALL(type) ? (type *)name##_copy : (address);                        \
    if (HP_IS_SMALL(type))                                                                         \
    *(name) = *(address)
#define HP_CLOSE_RECORD(name, address)                                                             \
    if (HP_IS_SMALL(*(name)))                                                                      \
    *(address) = *(name)

HP_FUNCTION int hp_any(mask chosen) {
    return chosen;
}
