/* Elimination modulo a prime, on the host. Residues are doubles between -p/2 and p/2, so the usual
 * product serves, and is exact. */
#ifndef HP_LINALG_EXACT_MODULAR_H
#define HP_LINALG_EXACT_MODULAR_H

#include "linalg/primitives.h"

enum { HP_PRIME_BITS = 20 }; /* each prime has one more */

/* The primitives below take a pointer to the first member. */
typedef struct {
    hp_device host;
    double prime;
} hp_field;

/* It has only what echelon.h and basis.h use. */
hp_primitives hp_modular_primitives(void);

/* The next prime down, after 0 the first, and 0 after the last. */
double hp_next_prime(double prime);

/* For a whole number under 2^52. Adding the constant rounds to the nearest whole number. */
static inline double hp_modulo(double x, double prime) {
    return x - prime * ((x * (1 / prime) + 0x1.8p52) - 0x1.8p52);
}

double hp_modular_inverse(double x, double prime);

#endif
