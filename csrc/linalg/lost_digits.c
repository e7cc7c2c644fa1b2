#include "linalg/lost_digits.h"

#include <float.h>

#include "base/integer.h"
#include "linalg/entries.h"
#include "linalg/scratch.h"

/* An entry may be wrong by some of its last bits. A computed eigenvalue is wrong by as many
 * roundings of the largest one. But a small entry may also be in other units, so that counts only
 * up to a limit, which is in last bits too. Single precision has little room for it. */
typedef struct {
    double roundings, limit[2];
} allowance;

static const allowance ALLOWANCES[] = {[HP_PLAIN_LOSS] = {8, {8, 8}},
                                       [HP_LIKELY_LOSS] = {32, {32, 0x1p10}},
                                       [HP_POSSIBLE_LOSS] = {128, {0x1p10, 0x1p17}}};

/* A number whose last bit is larger may have been typed as it is. */
static const double TYPED_BIT = 0x1p-8;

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

static int precision_of(const hp_view *a) {
    return hp_part_of(a) == HP_FLOAT64 ? DBL_MANT_DIG : FLT_MANT_DIG;
}

/* Exact data, such as whole numbers in any power of two, leaves bits unused in every entry. */
static bool has_rounded_entry(hp_view block) {
    for (int64_t i = 0; hp_has_row(&block, i); i++)
        for (int64_t j = 0; j < block.shape[1]; j++)
            if (digits_of(hp_entry_size(&block, i, j)).length > precision_of(&block) - 8)
                return true;
    return false;
}

typedef struct {
    const hp_view *a;
    hp_loss loss;
    double epsilon, largest; /* on the diagonal */
    bool has_rounded;        /* entries anywhere, if that matters */
} diagonal;

static diagonal diagonal_of(const hp_view *a, hp_loss loss) {
    diagonal self = {a, loss, hp_real_epsilon(hp_part_of(a)), 0, false};
    bool is_typed = true;
    for (int64_t i = 0; i < hp_min(a->shape[0], a->shape[1]); i++) {
        const double size = hp_entry_size(a, i, i);
        self.largest = size > self.largest ? size : self.largest;
        is_typed &=
            size == 0 || (!hp_dtype_is_complex(a->dtype) && digits_of(size).last_bit > TYPED_BIT);
    }
    self.has_rounded = !is_typed && has_rounded_entry(*a);
    return self;
}

/* A difference of close numbers ends in a zero for each bit that it has lost. But so does a number
 * that was typed, such as 1234.5 or 1 + 2^-30, or that came from a narrower type. So a short one
 * counts only beside rounded numbers, and if its last bit is the rounding of 1 or of the largest.
 */
static bool is_difference(const diagonal *self, int64_t i, digits number) {
    if (!self->has_rounded || number.length == 0 || number.last_bit > TYPED_BIT)
        return false;
    const bool looks_random = __builtin_popcountll(number.odd ^ number.odd >> 1) > 4;
    if (2 * number.length > precision_of(self->a) + 1)
        return looks_random;
    return (looks_random || self->loss == HP_POSSIBLE_LOSS) &&
           number.last_bit <= 256 * self->epsilon * fmax(1, self->largest) &&
           (has_rounded_entry(hp_block(self->a, i, 1, 0, INT64_MAX)) ||
            has_rounded_entry(hp_block(self->a, 0, INT64_MAX, i, 1)));
}

/* The last bit that a part of entry i had when it was rounded. */
static double grain_of(const diagonal *self, int64_t i, double size) {
    const digits number = digits_of(size);
    return is_difference(self, i, number) ? number.last_bit : self->epsilon * size;
}

static int64_t count_lost_bits(hp_view a) {
    const diagonal self = diagonal_of(&a, HP_LIKELY_LOSS);
    int64_t bits = 0;
    for (int64_t i = 0; i < a.shape[1]; i++) {
        const digits number = digits_of(hp_entry_size(&a, i, i));
        bits += is_difference(&self, i, number) ? precision_of(&a) - number.length : 0;
    }
    return bits;
}

int64_t hp_first_row_of_diagonal(const hp_view *a) {
    const int64_t n = a->shape[1], spare = a->shape[0] - n;
    if (spare <= 0)
        return 0;
    return count_lost_bits(hp_block(a, spare, n, 0, n)) > count_lost_bits(hp_block(a, 0, n, 0, n))
               ? spare
               : 0;
}

void hp_find_lost_digits(const hp_view *a, hp_loss loss, double *errors) {
    const diagonal self = diagonal_of(a, loss);
    const allowance *allowed = &ALLOWANCES[loss];
    const double of_largest = allowed->roundings * self.epsilon * self.largest;
    const double limit = allowed->limit[hp_part_of(a) == HP_FLOAT64];
    for (int64_t i = 0; i < hp_min(a->shape[0], a->shape[1]); i++) {
        const hp_scalar entry = hp_entry(a, i, i);
        const double grain =
            fmax(grain_of(&self, i, fabs(creal(entry))), grain_of(&self, i, fabs(cimag(entry))));
        errors[i] = fmax(allowed->roundings * grain, fmin(of_largest, limit * grain));
    }
}
