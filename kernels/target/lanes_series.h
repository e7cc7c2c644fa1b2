/* What our own sines and exponentials share: rounding to whole numbers, and Taylor series. */

#ifdef HP_USES_OWN_SERIES

/* Adding HP_ROUNDER leaves the nearest integer in the last bits. */
#if HP_REAL_BYTES == 8
#define HP_ROUNDER 0x1.8p52
#else
#define HP_ROUNDER 0x1.8p23f
#endif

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

/* The sum of x^k / (first + 4 k)!, up to this degree. */
HP_FUNCTION lane hp_every_other_term(lane x, int first, int degree) {
    const int last = degree - (degree - first) % 4;
    lane sum = hp_splat(HP_INVERSE_FACTORIALS[last]);
    HP_UNROLL
    for (int n = last - 4; n >= first; n -= 4)
        sum = HP_INVERSE_FACTORIALS[n] + x * sum;
    return sum;
}

#endif
