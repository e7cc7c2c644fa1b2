/* Whole numbers of any size, put together from their residues by Garner's method. */
#ifndef HP_LINALG_EXACT_REMAINDERS_H
#define HP_LINALG_EXACT_REMAINDERS_H

#include "base/text.h"
#include "linalg/exact/modular.h"

/* Number e is the sum of digits[k][e] times the product of the primes before k. Digits have either
 * sign, so they are 0 once that product is over twice the number. It starts as {0}. */
typedef struct {
    int64_t count;
    hp_text primes, digits; /* of doubles */
    int64_t idle_primes;    /* how many of the last have changed no number */
} hp_whole_numbers;

/* Takes in the residues of all `count` numbers for a new prime, and overwrites them. */
hp_status hp_add_residues(hp_whole_numbers *numbers, const hp_field *field, double *residues,
                          hp_error *error);

/* The ratio of two of the numbers, rounded. */
double hp_ratio_of(const hp_whole_numbers *numbers, int64_t above, int64_t below);

void hp_whole_numbers_clear(hp_whole_numbers *numbers);

#endif
