#include "linalg/lost_digits.h"

#include <float.h>

#include "base/integer.h"
#include "linalg/entries.h"

/* An entry may be wrong by some of its last bits. A computed eigenvalue is wrong by as many
 * roundings of the largest one. But a small entry may also be in other units, so that counts only
 * up to a limit, which is in last bits too. Single precision has little room for it. */
typedef struct {
    double roundings, limit[2];
} allowance;

static const allowance ALLOWANCES[] = {
    [HP_LIKELY_LOSS] = {32, {32, 0x1p10}}, [HP_POSSIBLE_LOSS] = {128, {0x1p10, 0x1p17}}};
/* Any number ends in a few zeros by chance. So many more on a whole diagonal are no chance. */
enum { CHANCE_BITS = 4, TELLING_BITS = 10 };

/* A number as an odd integer times a power of two. */
typedef struct {
    uint64_t odd;
    int length; /* of that integer, in bits */
    double last_bit;
} digits;

static digits digits_of(double size) {
    int exponent = 0;
    const uint64_t bits = (uint64_t)ldexp(frexp(size, &exponent), DBL_MANT_DIG);
    const int zeros = bits ? __builtin_ctzll(bits) : DBL_MANT_DIG;
    return (digits){bits >> zeros, DBL_MANT_DIG - zeros, ldexp(1, exponent - DBL_MANT_DIG + zeros)};
}

typedef struct {
    hp_loss loss;
    bool is_double, may_have_rounded;
    double epsilon;
    int precision;  /* in bits */
    double largest; /* on the diagonal */
} setting;

/* Exact data, such as whole numbers in any power of two, leaves bits unused in every entry. */
static bool has_rounded_entry(const hp_view *a, const setting *type) {
    for (int64_t i = 0; hp_has_row(a, i); i++)
        for (int64_t j = 0; j < a->shape[1]; j++)
            if (digits_of(hp_entry_size(a, i, j)).length > type->precision - 8)
                return true;
    return false;
}

/* A difference of close numbers ends in a zero for each bit that it has lost. But so does a number
 * that was typed, such as 1234.5 or 1 + 2^-30, or that came from a narrower type. So a short number
 * counts only if its last bit is about the rounding of 1, or of an entry beside it. */
static bool is_difference(digits number, const setting *type) {
    if (!type->may_have_rounded || number.length == 0 || number.last_bit > 0x1p-8)
        return false;
    const bool looks_random = __builtin_popcountll(number.odd ^ number.odd >> 1) > 4;
    if (number.last_bit <= 256 * type->epsilon * fmax(1, type->largest))
        return looks_random || type->loss == HP_POSSIBLE_LOSS;
    return looks_random && 2 * number.length > type->precision + 1;
}

/* Also adds to `evidence` the zeros that chance does not explain. */
static double error_of(double size, const setting *type, int64_t *evidence) {
    const allowance *allowed = &ALLOWANCES[type->loss];
    const digits number = digits_of(size);
    double grain = type->epsilon * size;
    if (is_difference(number, type)) {
        grain = number.last_bit;
        *evidence += hp_max(type->precision - number.length - CHANCE_BITS, 0);
    }
    return fmax(allowed->roundings * grain, fmin(allowed->roundings * type->epsilon * type->largest,
                                                 allowed->limit[type->is_double] * grain));
}

bool hp_find_lost_digits(const hp_view *a, hp_loss loss, double *errors) {
    const int64_t count = hp_min(a->shape[0], a->shape[1]);
    setting type = {loss, hp_part_of(a) == HP_FLOAT64, .epsilon = hp_real_epsilon(hp_part_of(a))};
    type.precision = type.is_double ? DBL_MANT_DIG : FLT_MANT_DIG;
    type.may_have_rounded = loss == HP_POSSIBLE_LOSS || has_rounded_entry(a, &type);
    for (int64_t i = 0; i < count; i++) {
        const double size = hp_entry_size(a, i, i);
        type.largest = size > type.largest ? size : type.largest;
    }
    int64_t evidence = 0;
    for (int64_t i = 0; i < count; i++) {
        const hp_scalar entry = hp_entry(a, i, i);
        errors[i] = fmax(error_of(fabs(creal(entry)), &type, &evidence),
                         error_of(fabs(cimag(entry)), &type, &evidence));
    }
    return evidence >= TELLING_BITS + count / 4;
}
