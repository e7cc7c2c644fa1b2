/* The words of prelude_host.h in OpenCL C 1.2, and those of grouped kernels:
 *
 *   HP_GROUP_KERNEL(name, arguments_type, shared_type, size) { ... }
 *
 * runs in groups of `size` members. Its body sees `group`, `member`, `arguments`, HP_BUFFER, and a
 * pointer `shared` to the group's local memory. */

#if HP_HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef long hp_long;
typedef ulong hp_ulong;

/* Other drivers get only what the standard defines, and hints that any compiler may ignore. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define HP_IS_POCL 1
#else
#define HP_IS_POCL 0
#endif

#define HP_UNUSED __attribute__((unused))
/* PoCL is twice as fast if it must inline. Told that, Mesa drops stores and Intel's runtime
 * crashes. */
#if HP_IS_POCL
#define HP_FUNCTION static inline __attribute__((always_inline)) HP_UNUSED
#else
#define HP_FUNCTION static inline HP_UNUSED
#endif
#define HP_OUT_OF_LINE static __attribute__((noinline)) HP_UNUSED
#define HP_CONSTANT HP_UNUSED __constant
#define HP_GLOBAL __global
#define HP_LOCAL __local
#define HP_RESTRICT restrict
#define HP_UNROLL _Pragma("unroll")
#define HP_NO_UNROLL _Pragma("unroll 1")
#define HP_RARELY(condition) (condition)

/* All members must reach the same barrier. It orders their use of local and of global memory. */
#define HP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* NOLINTBEGIN(bugprone-macro-parentheses): these macros take types */

/* The host cannot add an offset to a buffer, so each is a parameter of its own. */
#define HP_PARAMETERS(arguments_type)                                                              \
    const hp_long items, const arguments_type arguments, __global char *b0, const hp_long o0,      \
        __global char *b1, const hp_long o1, __global char *b2, const hp_long o2,                  \
        __global char *b3, const hp_long o3
#define HP_PLACES b0 + o0, b1 + o1, b2 + o2, b3 + o3
#define HP_BUFFERS                                                                                 \
    HP_UNUSED __global char *buffer0, HP_UNUSED __global char *buffer1,                            \
        HP_UNUSED __global char *buffer2, HP_UNUSED __global char *buffer3
#define HP_BUFFER(type, index) ((__global type *)buffer##index)

#define HP_FLAT_BODY(name, arguments_type)                                                         \
    HP_FUNCTION void name##_body(HP_UNUSED hp_long item,                                           \
                                 HP_UNUSED const arguments_type *arguments, HP_BUFFERS)
#define HP_KERNEL(name, arguments_type)                                                            \
    HP_FLAT_BODY(name, arguments_type);                                                            \
    __kernel void name(HP_PARAMETERS(arguments_type)) {                                            \
        const hp_long item = get_global_id(0);                                                     \
        if (item < items)                                                                          \
            name##_body(item, &arguments, HP_PLACES);                                              \
    }                                                                                              \
    HP_FLAT_BODY(name, arguments_type)

#define HP_GROUP_BODY(name, arguments_type, shared_type)                                           \
    HP_FUNCTION void name##_body(hp_long group, int member, const arguments_type *arguments,       \
                                 __local shared_type *shared, HP_BUFFERS)
/* The remainder tells the compiler a member's range, so that divisions of it become shifts. */
#define HP_GROUP_KERNEL(name, arguments_type, shared_type, size)                                   \
    HP_GROUP_BODY(name, arguments_type, shared_type);                                              \
    __kernel __attribute__((reqd_work_group_size(size, 1, 1))) void name(                          \
        HP_PARAMETERS(arguments_type)) {                                                           \
        __local shared_type shared;                                                                \
        name##_body(get_group_id(0), get_local_id(0) % (size), &arguments, &shared, HP_PLACES);    \
    }                                                                                              \
    HP_GROUP_BODY(name, arguments_type, shared_type)

/* NOLINTEND(bugprone-macro-parentheses) */
