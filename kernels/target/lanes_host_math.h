/* Our own functions of the host's vectors: sines and exponentials where the C library has none for
 * vectors, and a sine with its cosine. lanes_libm.h chooses them. */

#include "kernels/target/lanes_circle.h"
#include "kernels/target/lanes_libm.h"

#ifdef HP_USES_OWN_SIN_AND_EXP

/* A huge angle gets the library's scalar call. */
#define HP_SHIFTED_SINE(name, quarters)                                                            \
    HP_LANEWISE_1(library_##name, name)                                                            \
    HP_OUT_OF_LINE lane hp_##name(lane angle) {                                                    \
        const lane usual = hp_shifted_sine(angle, quarters);                                       \
        const mask huge = hp_is_huge_angle(angle);                                                 \
        return HP_RARELY(hp_any(huge)) ? hp_select(huge, hp_library_##name(angle), usual) : usual; \
    }
HP_SHIFTED_SINE(sin, 0)
HP_SHIFTED_SINE(cos, 1)

/* Beyond HP_HUGE_POWER an exponential is 0 or infinite, while its square root is still normal. Two
 * parts of ln 2 reduce any smaller power to full precision. */
#if HP_REAL_BYTES == 8
#define HP_HUGE_POWER 1000
HP_CONSTANT real HP_LOG_OF_TWO[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
enum { HP_EXP_DEGREE = 13, HP_FRACTION_BITS = 52, HP_EXPONENT_BIAS = 1023 };
#else
#define HP_HUGE_POWER 150
HP_CONSTANT real HP_LOG_OF_TWO[] = {0x1.62e43p-1f, -0x1.05c61p-29f};
enum { HP_EXP_DEGREE = 7, HP_FRACTION_BITS = 23, HP_EXPONENT_BIAS = 127 };
#endif

/* The Taylor series of exp r, as four sums side by side. */
HP_FUNCTION lane hp_exp_series(lane r) {
    const lane square = r * r;
    lane sums[4];
    HP_UNROLL
    for (int i = 0; i < 4; i++)
        sums[i] = hp_every_other_term(square * square, 2 + i, HP_EXP_DEGREE);
    return 1 + (r + square * (sums[0] + r * sums[1] + square * (sums[2] + r * sums[3])));
}

/* 2^n, from the bits of n + HP_ROUNDER. Only their last few count. */
HP_FUNCTION lane hp_two_to_the(hp_bits rounded) {
    return hp_from_bits((rounded + HP_EXPONENT_BIAS) << HP_FRACTION_BITS);
}

/* exp x = 2^n exp(x - n ln 2). With 2^n in two factors, the last product overflows or underflows
 * just where it should. NaN passes through. */
HP_OUT_OF_LINE lane hp_exp(lane power) {
    const lane most = hp_splat(HP_HUGE_POWER);
    lane rest = hp_select(hp_lt(most, power), most, hp_select(hp_lt(power, -most), -most, power));
    const lane rounded = rest * (1 / HP_LOG_OF_TWO[0]) + HP_ROUNDER;
    HP_UNROLL
    for (int part = 0; part < 2; part++)
        rest = hp_fma(rounded - HP_ROUNDER, hp_splat(-HP_LOG_OF_TWO[part]), rest);
    const hp_bits whole = hp_to_bits(rounded), half = whole >> 1;
    return hp_exp_series(rest) * hp_two_to_the(half) * hp_two_to_the(whole - half);
}

#endif

#ifdef HP_USES_OWN_SINCOS
/* Returns the sine. A copy in each stage is hardly faster, and takes twice as long to compile. */
HP_OUT_OF_LINE lane hp_sincos(lane angle, lane *cosine) {
    const lane sine = hp_shifted_sine(angle, 0);
    *cosine = hp_shifted_sine(angle, 1);
    const mask huge = hp_is_huge_angle(angle);
    if (!HP_RARELY(hp_any(huge)))
        return sine;
    *cosine = hp_select(huge, hp_cos(angle), *cosine);
    return hp_select(huge, hp_sin(angle), sine);
}
#endif
