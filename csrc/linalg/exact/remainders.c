#include "linalg/exact/remainders.h"

#include <stdlib.h>

#include "base/integer.h"

static int64_t count_primes(const hp_whole_numbers *self) {
    return (int64_t)(self->primes.length / sizeof(double));
}

static hp_view matrix_at(void *values, int64_t rows, int64_t columns) {
    hp_view matrix = {{.handle = values}, HP_FLOAT64, 2, {rows, columns}, {0}};
    hp_view_make_dense(&matrix);
    return matrix;
}

hp_status hp_add_residues(hp_whole_numbers *numbers, const hp_field *field, double *residues,
                          hp_error *error) {
    const int64_t known = count_primes(numbers);
    const double *primes = (const double *)numbers->primes.data, prime = field->prime;
    double *places = malloc((known + 1) * sizeof *places);
    if (!places)
        return hp_fail_memory(error, "exact numbers");
    places[0] = 1;
    for (int64_t k = 0; k < known; k++)
        places[k + 1] = hp_modulo(places[k] * primes[k], prime);
    const double inverse = hp_modular_inverse(places[known], prime);
    const hp_view weights = matrix_at(places, 1, known),
                  rest = matrix_at(residues, 1, numbers->count);
    const hp_view digits = matrix_at(numbers->digits.data, known, numbers->count);
    const hp_status status =
        hp_modular_primitives().gemm(&field->host, -1, &weights, &digits, 1, &rest, error);
    free(places);
    HP_TRY(status);
    numbers->idle_primes++;
    for (int64_t e = 0; e < numbers->count; e++) {
        residues[e] = hp_modulo(residues[e] * inverse, prime);
        numbers->idle_primes *= residues[e] == 0;
    }
    hp_text_append(&numbers->primes, &prime, sizeof prime);
    hp_text_append(&numbers->digits, residues, numbers->count * sizeof *residues);
    return numbers->primes.failed || numbers->digits.failed ? hp_fail_memory(error, "exact numbers")
                                                            : HP_OK;
}

/* A number's leading digits, in units of the product of the primes before `place`. */
static long double leading_part(const hp_whole_numbers *self, int64_t e, int64_t *place) {
    const double *primes = (const double *)self->primes.data;
    const double *digits = (const double *)self->digits.data + e;
    long double value = 0;
    for (*place = count_primes(self); *place > 0 && fabsl(value) < 0x1p80L;) {
        --*place;
        value = value * primes[*place] + digits[*place * self->count];
    }
    return value;
}

double hp_ratio_of(const hp_whole_numbers *numbers, int64_t above, int64_t below) {
    const double *primes = (const double *)numbers->primes.data;
    int64_t top = 0, bottom = 0;
    long double ratio = leading_part(numbers, above, &top) / leading_part(numbers, below, &bottom);
    for (int64_t k = hp_min(top, bottom); k < hp_max(top, bottom) && ratio != 0; k++)
        ratio = top > bottom ? ratio * primes[k] : ratio / primes[k];
    return (double)ratio + 0.0; /* never -0 */
}

void hp_whole_numbers_clear(hp_whole_numbers *numbers) {
    hp_text_free(&numbers->primes);
    hp_text_free(&numbers->digits);
    *numbers = (hp_whole_numbers){0};
}
