/* C++: what NVRTC knows without a header, for the host's compiler. __CUDA_ARCH__ is not defined,
 * so inline PTX is left out. translate.c deals with __global__, __launch_bounds__ and __shared__.
 */
#include "kernel.h"

static const stand_in_thread *stand_in_now;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define __device__
#define __constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#define threadIdx (stand_in_now->thread)
#define blockIdx (stand_in_now->block)
#define blockDim (stand_in_now->block_size)
#define gridDim (stand_in_now->grid_size)
#define __syncthreads() stand_in_now->barrier(__COUNTER__)

#define STAND_IN_CAST(name, to, from)                                                              \
    static inline to name(from value) {                                                            \
        to result;                                                                                 \
        __builtin_memcpy(&result, &value, sizeof result);                                          \
        return result;                                                                             \
    }
STAND_IN_CAST(__double_as_longlong, long long, double)
STAND_IN_CAST(__longlong_as_double, double, long long)
STAND_IN_CAST(__float_as_uint, unsigned, float)
STAND_IN_CAST(__uint_as_float, float, unsigned)
/* NOLINTEND(bugprone-reserved-identifier) */

/* With -fsanitize=thread, GCC calls these before each load and each store. */
#if STAND_IN_CHECKS_READS
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define STAND_IN_HOOK extern "C" __attribute__((no_sanitize("thread"), used)) void
#define STAND_IN_HOOKS(name, writes)                                                               \
    STAND_IN_HOOK __tsan_##name##_range(void *at, long bytes) {                                    \
        if (stand_in_now)                                                                          \
            stand_in_now->access(at, bytes, writes);                                               \
    }                                                                                              \
    STAND_IN_HOOK __tsan_##name##1(void *at) {                                                     \
        __tsan_##name##_range(at, 1);                                                              \
    }                                                                                              \
    STAND_IN_HOOK __tsan_##name##2(void *at) {                                                     \
        __tsan_##name##_range(at, 2);                                                              \
    }                                                                                              \
    STAND_IN_HOOK __tsan_##name##4(void *at) {                                                     \
        __tsan_##name##_range(at, 4);                                                              \
    }                                                                                              \
    STAND_IN_HOOK __tsan_##name##8(void *at) {                                                     \
        __tsan_##name##_range(at, 8);                                                              \
    }                                                                                              \
    STAND_IN_HOOK __tsan_##name##16(void *at) {                                                    \
        __tsan_##name##_range(at, 16);                                                             \
    }
STAND_IN_HOOKS(read, 0)
STAND_IN_HOOKS(write, 1)
STAND_IN_HOOK __tsan_init() {}
STAND_IN_HOOK __tsan_func_entry(void *) {}
STAND_IN_HOOK __tsan_func_exit() {}
/* NOLINTEND(bugprone-reserved-identifier) */
#endif

#define STAND_IN_VECTORS(name, type)                                                               \
    struct alignas(2 * sizeof(type)) name##2 {                                                     \
        type x, y;                                                                                 \
    };                                                                                             \
    struct alignas(16) name##4 {                                                                   \
        type x, y, z, w;                                                                           \
    };
STAND_IN_VECTORS(int, int)
STAND_IN_VECTORS(uint, unsigned)
STAND_IN_VECTORS(float, float)
STAND_IN_VECTORS(double, double)

/* <cmath> would take longer to compile than most kernels. */
namespace stand_in_math {
#define STAND_IN_MATH(name)                                                                        \
    template <class... T> static inline float name(float first, T... rest) {                       \
        return __builtin_##name##f(first, rest...);                                                \
    }                                                                                              \
    template <class... T> static inline double name(double first, T... rest) {                     \
        return __builtin_##name(first, rest...);                                                   \
    }
/* clang-format off */
STAND_IN_MATH(fma) STAND_IN_MATH(fabs) STAND_IN_MATH(fmax) STAND_IN_MATH(fmin) STAND_IN_MATH(sqrt)
STAND_IN_MATH(floor) STAND_IN_MATH(sin) STAND_IN_MATH(cos) STAND_IN_MATH(tan) STAND_IN_MATH(asin)
STAND_IN_MATH(acos) STAND_IN_MATH(atan) STAND_IN_MATH(atan2) STAND_IN_MATH(sinh)
STAND_IN_MATH(cosh) STAND_IN_MATH(tanh) STAND_IN_MATH(exp) STAND_IN_MATH(log) STAND_IN_MATH(log10)
STAND_IN_MATH(cbrt) STAND_IN_MATH(pow) STAND_IN_MATH(copysign) STAND_IN_MATH(ldexp)
STAND_IN_MATH(frexp) STAND_IN_MATH(remainder)
/* clang-format on */
#define ilogb __builtin_ilogb
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
                        typedef __SIZE_TYPE__ size_t;
} // namespace stand_in_math
using namespace stand_in_math;

template <class T> static inline T &stand_in_shared(int site) {
    static_assert(sizeof(T) <= MAX_SHARED_BYTES, "uses too much shared data");
    return *static_cast<T *>(stand_in_now->shared(site, sizeof(T)));
}

template <class T> constexpr int stand_in_is_pointer = 0;
template <class T> constexpr int stand_in_is_pointer<T *> = 1;

/* Calls a kernel with the values that `parameters` points to, taking one at a time. */
template <auto kernel, class... Left> struct stand_in_call {
    template <class... Taken> static void with(void *const *, const Taken &...taken) {
        kernel(taken...);
    }
};

template <auto kernel, class Next, class... Left> struct stand_in_call<kernel, Next, Left...> {
    template <class... Taken> static void with(void *const *parameters, const Taken &...taken) {
        stand_in_call<kernel, Left...>::with(parameters + 1, taken..., *(const Next *)*parameters);
    }
};

template <auto kernel, class... T>
static void stand_in_run(const stand_in_thread *thread, void *const *parameters) {
    stand_in_now = thread;
    stand_in_call<kernel, T...>::with(parameters);
}

template <auto kernel, class... T>
constexpr stand_in_kernel stand_in_describe(void (*)(T...), int threads = MAX_THREADS, int = 1) {
    static_assert((sizeof(T) + ... + 0) <= MAX_PARAMETER_BYTES, "parameter space overflowed");
    return {stand_in_run<kernel, T...>,
            threads,
            STAND_IN_FLUSHES,
            sizeof...(T),
            {{sizeof(T), stand_in_is_pointer<T>}...}};
}
