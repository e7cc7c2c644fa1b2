/* Detects the CPU's SIMD level, and applies the cap of HPDEV_ISA. */
#include "base/isa.h"

#include <stdlib.h>

#include "base/os.h"
#include "base/text.h"

static const char *const names[HP_ISA_COUNT] = {"scalar", "portable", "avx2", "avx512"};

/* The CPU is asked directly, since under Zig __builtin_cpu_supports denies everything. */
#if defined(__x86_64__)
#include <cpuid.h>

static bool has_all(unsigned found, unsigned wanted) {
    return (found & wanted) == wanted;
}

/* The registers that the operating system keeps for each thread, and so lets us use. */
static unsigned kept_registers(void) {
    unsigned low = 0, high = 0;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

static hp_isa best_supported(void) {
    const unsigned ymm = 0x06, zmm = 0xe0;
    const unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL;
    unsigned basic = 0, extended = 0, unused = 0;
    __get_cpuid(1, &unused, &unused, &basic, &unused);
    __get_cpuid_count(7, 0, &unused, &extended, &unused, &unused);
    if (!has_all(basic, bit_OSXSAVE | bit_FMA) || !has_all(extended, bit_AVX2) ||
        !has_all(kept_registers(), ymm))
        return HP_ISA_PORTABLE;
    return has_all(extended, avx512) && has_all(kept_registers(), zmm) ? HP_ISA_AVX512
                                                                       : HP_ISA_AVX2;
}

bool hp_isa_has_separate_adders(void) {
    unsigned vendor = 0, unused = 0;
    __get_cpuid(0, &unused, &vendor, &unused, &unused);
    return vendor == signature_AMD_ebx;
}

#else

static hp_isa best_supported(void) {
    return HP_ISA_PORTABLE;
}

bool hp_isa_has_separate_adders(void) {
    return false;
}

#endif

hp_status hp_isa_select(hp_isa *isa, hp_error *error) {
    static _Atomic hp_isa best = HP_ISA_COUNT; /* asking takes longer than a small product */
    if (best == HP_ISA_COUNT)
        best = best_supported();
    *isa = best;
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
