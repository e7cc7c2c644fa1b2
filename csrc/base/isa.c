/* Detects the CPU's SIMD level, and applies the cap of HPDEV_ISA. */
#include "base/isa.h"

#include <stdlib.h>

#include "base/os.h"
#include "base/text.h"

static const char *const names[HP_ISA_COUNT] = {"scalar", "portable", "avx2", "avx512"};

static hp_isa best_supported(void) {
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return HP_ISA_PORTABLE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
        return HP_ISA_AVX512;
    return HP_ISA_AVX2;
#else
    return HP_ISA_PORTABLE;
#endif
}

hp_status hp_isa_select(hp_isa *isa, hp_error *error) {
    *isa = best_supported();
    const char *cap = hp_os_variable("HPDEV_ISA");
    if (!cap || !*cap)
        return HP_OK;
    for (hp_isa level = 0; level < HP_ISA_COUNT; level++) {
        if (hp_is_spelt(cap, names[level])) {
            *isa = level < *isa ? level : *isa;
            return HP_OK;
        }
    }
    return hp_fail(error, HP_ERROR_VALUE,
                   "HPDEV_ISA is '%s': use avx512, avx2, portable or scalar, or unset it", cap);
}

const char *hp_isa_name(hp_isa isa) {
    return names[isa];
}

bool hp_isa_has_separate_adders(void) {
#if defined(__x86_64__)
    return __builtin_cpu_is("amd");
#else
    return false;
#endif
}
