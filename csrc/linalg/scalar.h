/* A number of any floating-point type, on the host. */
#ifndef HP_LINALG_SCALAR_H
#define HP_LINALG_SCALAR_H

#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef double _Complex hp_scalar;

/* Makes a complex number from its parts. re + im * I would turn an infinite part into two NaNs. */
static inline hp_scalar hp_scalar_of(double re, double im) {
    const union {
        double parts[2];
        hp_scalar whole;
    } number = {{re, im}};
    return number.whole;
}

static inline bool hp_scalar_is_finite(hp_scalar z) {
    return isfinite(creal(z)) && isfinite(cimag(z));
}

/* The modulus of z. A real number skips cabs, which is slow. */
static inline double hp_scalar_modulus(hp_scalar z) {
    return cimag(z) == 0 ? fabs(creal(z)) : cabs(z);
}

/* The number of modulus 1 in its direction; 1 for zero. */
static inline hp_scalar hp_scalar_sign(hp_scalar z) {
    return cimag(z) == 0 ? (creal(z) < 0 ? -1 : 1) : z / cabs(z);
}

/* Uniform in -1 to 1, from Knuth's linear congruential generator. The state starts as 0. */
static inline double hp_next_uniform(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-52 - 1;
}

#endif
