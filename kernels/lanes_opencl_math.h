/* The functions that vectors in OpenCL cannot leave to the library. In PoCL's sin, cos, tan and
 * pow, one lane with an extreme argument spoils the others' results. Its sin and cos are also slow,
 * and a Jacobian needs both of one angle: here the compiler sees that they share all their work. */

#if HP_WIDTH > 1
#define HP_HAS_OWN_TRIGONOMETRY_AND_POW

/* Adding HP_ROUNDER leaves the nearest integer in the last bits. Three parts of pi / 2 reduce any
 * angle below HP_HUGE_ANGLE to full precision. */
#if HP_REAL_BYTES == 8
#define HP_ROUNDER 0x1.8p52
#define HP_HUGE_ANGLE 0x1p40
HP_CONSTANT real HP_QUARTER_TURN[] = {0x1.921fb54442d18p0, 0x1.1a62633145c06p-54,
                                      0x1.c1cd129024e08p-107};
enum { HP_SERIES_DEGREE = 17 };
#else
#define HP_ROUNDER 0x1.8p23f
#define HP_HUGE_ANGLE 0x1p20f
HP_CONSTANT real HP_QUARTER_TURN[] = {0x1.921fb4p0f, 0x1.4442dp-24f, 0x1.846988p-48f};
enum { HP_SERIES_DEGREE = 11 };
#endif

typedef union {
    lane whole;
    real lanes[HP_WIDTH];
} hp_each_lane;

#define HP_OVER(number) (HP_REAL(1.0) / (real)(number))
HP_CONSTANT real HP_INVERSE_FACTORIALS[] = {HP_OVER(1),
                                            HP_OVER(1),
                                            HP_OVER(2),
                                            HP_OVER(6),
                                            HP_OVER(24),
                                            HP_OVER(120),
                                            HP_OVER(720),
                                            HP_OVER(5040),
                                            HP_OVER(40320),
                                            HP_OVER(362880),
                                            HP_OVER(3628800),
                                            HP_OVER(39916800),
                                            HP_OVER(479001600),
                                            HP_OVER(6227020800),
                                            HP_OVER(87178291200),
                                            HP_OVER(1307674368000),
                                            HP_OVER(20922789888000),
                                            HP_OVER(355687428096000)};

/* The Taylor series of cos r for an even degree, and of sin(r) / r for an odd one. */
HP_FUNCTION lane hp_circle_series(lane square, int degree) {
    lane sum = HP_INVERSE_FACTORIALS[degree];
    HP_UNROLL
    for (int n = degree - 2; n >= 0; n -= 2)
        sum = HP_INVERSE_FACTORIALS[n] - square * sum;
    return sum;
}

/* sin(angle + quarters pi / 2) */
HP_FUNCTION lane hp_shifted_sine(lane angle, hp_word quarters) {
    const lane rounded = angle * (1 / HP_QUARTER_TURN[0]) + HP_ROUNDER;
    lane rest = angle;
    HP_UNROLL
    for (int part = 0; part < 3; part++)
        rest = fma(-(rounded - HP_ROUNDER), (lane)HP_QUARTER_TURN[part], rest);
    const lane sine = rest * hp_circle_series(rest * rest, HP_SERIES_DEGREE);
    const lane cosine = hp_circle_series(rest * rest, HP_SERIES_DEGREE - 1);
    const hp_bits quadrant = hp_to_bits(rounded) + quarters;
    const lane value = (quadrant & 1) == 0 ? sine : cosine;
    return (quadrant & 2) == 0 ? value : -value;
}

/* A huge angle gets a scalar call. */
#define HP_OF_ANGLE(name, usual)                                                                   \
    HP_OUT_OF_LINE lane hp_mend_##name(lane angle, mask huge, lane others) {                       \
        const hp_each_lane angles = {angle};                                                       \
        const hp_each_mask chosen = {huge};                                                        \
        hp_each_lane results = {others};                                                           \
        for (int i = 0; i < HP_WIDTH; i++)                                                         \
            if (chosen.lanes[i])                                                                   \
                results.lanes[i] = name(angles.lanes[i]);                                          \
        return results.whole;                                                                      \
    }                                                                                              \
    HP_FUNCTION lane hp_##name(lane angle) {                                                       \
        const mask huge = (angle >= HP_HUGE_ANGLE) | (angle <= -HP_HUGE_ANGLE);                    \
        const lane others = (usual);                                                               \
        return HP_RARELY(hp_any(huge)) ? hp_mend_##name(angle, huge, others) : others;             \
    }
HP_OF_ANGLE(sin, hp_shifted_sine(angle, 0))
HP_OF_ANGLE(cos, hp_shifted_sine(angle, 1))
HP_OF_ANGLE(tan, hp_shifted_sine(angle, 0) / hp_shifted_sine(angle, 1))

/* A power of zero, infinity or NaN takes only its sign from pow. A subnormal counts as zero. */
HP_FUNCTION lane hp_pow(lane base, lane exponent) {
    const mask usual = isnormal(base) | (exponent == 0);
    const lane power = pow(isnormal(base) ? base : copysign((lane)1, base), exponent);
    const lane size = isfinite(base) ? (lane)0 : fabs(base);
    const lane extreme = exponent > 0 ? size : exponent < 0 ? 1 / size : exponent;
    return usual ? power : power < 0 ? -extreme : extreme;
}

#endif
