/* Sines of vectors, for a target that asks for them and has a fused multiply-add. A
 * Jacobian needs the sine and the cosine of one angle, and here they share all their work. */

#include "kernels/target/lanes_series.h"

#ifdef HP_USES_OWN_SERIES

/* Three parts of pi / 2 reduce any angle below HP_HUGE_ANGLE to full precision. */
#if HP_REAL_BYTES == 8
#define HP_HUGE_ANGLE 0x1p40
HP_CONSTANT real HP_QUARTER_TURN[] = {0x1.921fb54442d18p0, 0x1.1a62633145c06p-54,
                                      0x1.c1cd129024e08p-107};
enum { HP_SERIES_DEGREE = 17 };
#else
#define HP_HUGE_ANGLE 0x1p20f
HP_CONSTANT real HP_QUARTER_TURN[] = {0x1.921fb4p0f, 0x1.4442dp-24f, 0x1.846988p-48f};
enum { HP_SERIES_DEGREE = 11 };
#endif

/* The Taylor series of cos r for an even degree, and of sin(r) / r for an odd one. The next stage
 * waits for it, so its negative and positive terms are summed side by side. */
HP_FUNCTION lane hp_circle_series(lane square, int degree) {
    const lane negative = hp_every_other_term(square * square, 2 + degree % 2, degree);
    const lane positive = hp_every_other_term(square * square, 4 + degree % 2, degree);
    return 1 - square * (negative - square * positive);
}

/* sin(angle + quarters pi / 2), unless the angle is huge */
HP_FUNCTION lane hp_shifted_sine(lane angle, hp_word quarters) {
    const lane rounded = angle * (1 / HP_QUARTER_TURN[0]) + HP_ROUNDER;
    lane rest = angle;
    HP_UNROLL
    for (int part = 0; part < 3; part++)
        rest = hp_fma(rounded - HP_ROUNDER, hp_splat(-HP_QUARTER_TURN[part]), rest);
    const hp_bits sine = hp_to_bits(rest * hp_circle_series(rest * rest, HP_SERIES_DEGREE));
    const hp_bits cosine = hp_to_bits(hp_circle_series(rest * rest, HP_SERIES_DEGREE - 1));
    const hp_bits quadrant = hp_to_bits(rounded) + quarters;
    const hp_bits is_odd = -(quadrant & 1), sign = quadrant >> 1 << (8 * HP_REAL_BYTES - 1);
    return hp_from_bits(((cosine & is_odd) | (sine & ~is_odd)) ^ sign);
}

HP_FUNCTION mask hp_is_huge_angle(lane angle) {
    return hp_le(hp_splat(HP_HUGE_ANGLE), hp_abs(angle));
}

#endif
