/* Reads and sets the floating-point control register of x86-64 and AArch64. */
#include "base/float_mode.h"

#include <stdint.h>

#if defined(__x86_64__)

static bool is_standard(void) {
    const unsigned raised_flags = 0x3f, traps_masked = 0x1f80;
    return (__builtin_ia32_stmxcsr() & ~raised_flags) == traps_masked;
}

static void flush_subnormals(void) {
    const unsigned flush_outputs = 0x8000, flush_inputs = 0x40;
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flush_outputs | flush_inputs);
}

#elif defined(__aarch64__)

static uint64_t read_control(void) {
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

static bool is_standard(void) {
    return read_control() == 0;
}

static void flush_subnormals(void) {
    __asm__ volatile("msr fpcr, %0" : : "r"(read_control() | 1U << 24));
}

#else

static bool is_standard(void) {
    return false;
}

static void flush_subnormals(void) {}

#endif

/* Leaves a mode that is already standard untouched. To save and set the whole environment takes as
 * long as a small product. */
void hp_float_mode_enter(hp_float_mode *mode, bool flushes) {
    mode->is_changed = flushes || !is_standard();
    if (!mode->is_changed)
        return;
    fegetenv(&mode->found);
    fesetenv(FE_DFL_ENV);
    if (flushes)
        flush_subnormals();
}

void hp_float_mode_leave(const hp_float_mode *mode) {
    if (mode->is_changed)
        fesetenv(&mode->found);
}

#if defined(__x86_64__)

void hp_long_doubles_leave(unsigned found) {
    const uint16_t control = (uint16_t)found;
    __asm__ volatile("fldcw %0" : : "m"(control));
}

unsigned hp_long_doubles_enter(void) {
    const unsigned all_digits = 0x300;
    uint16_t control = 0;
    __asm__ volatile("fnstcw %0" : "=m"(control));
    hp_long_doubles_leave(control | all_digits);
    return control;
}

#else

unsigned hp_long_doubles_enter(void) {
    return 0;
}

void hp_long_doubles_leave(unsigned found) {
    (void)found;
}

#endif
