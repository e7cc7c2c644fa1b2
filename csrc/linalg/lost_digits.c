#include "linalg/lost_digits.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "linalg/entries.h"

/* A number whose last bit is over 2^TYPED_BIT may have been typed as it is. Down to 2^PLAIN_BIT, so
 * may one that does not look random, or has nothing but such numbers around it. */
enum { TYPED_BIT = -8, PLAIN_BIT = -16 };
/* The most evidence that a plain number, such as 3 / 2^50, can give. */
enum { PLAIN_EVIDENCE = 14 };
/* Half of all numbers end in a zero, and a quarter in two. */
enum { CHANCE_ZEROS = 2 };

/* A number's bits: `length` of them up to the last 1, which is worth 2^last_bit, and then `zeros`.
 */
typedef struct {
    uint64_t odd;
    int length, zeros, last_bit;
} digits;

static inline digits digits_of(double value, int precision) {
    const uint64_t one = (uint64_t)1 << (DBL_MANT_DIG - 1);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const int top = (int)(bits << 1 >> DBL_MANT_DIG) - (DBL_MAX_EXP - 1);
    bits = (bits & (one - 1)) | one;
    const int unused = __builtin_ctzll(bits), length = DBL_MANT_DIG - unused;
    return (digits){bits >> unused, length, precision - length, top + 1 - length};
}

static inline bool looks_random(digits number) {
    uint64_t changes = number.odd ^ number.odd >> 1;
    for (int k = 0; k < 4; k++)
        changes &= changes - 1;
    return changes != 0;
}

bool hp_looks_random(double value) {
    return looks_random(digits_of(value, DBL_MANT_DIG));
}

/* The two largest counts of zeros among the entries of a row or a column that do not look typed, or
 * -1, and the place of the first. */
typedef struct {
    int most, next;
    int64_t place;
} line;

typedef struct {
    const hp_scaled_system *system;
    int precision;
    double epsilon;
    line *rows, *columns;
    bool has_rounded; /* exact data leaves bits unused in every entry */
} survey;

static bool is_rounded(const survey *self, int zeros) {
    return zeros < (self->precision == DBL_MANT_DIG ? 13 : 8);
}

/* One diagonal, and the largest size on it. */
typedef struct {
    int64_t first_row;
    double largest;
    bool has_rounded;
} diagonal;

static inline void enter(line *self, int zeros, int64_t place) {
    if (zeros > self->most)
        *self = (line){zeros, self->most, place};
    else if (zeros > self->next)
        self->next = zeros;
}

/* Gives the fewest zeros of the entries in one row that do not look typed. */
static inline int survey_row(const survey *self, int64_t i, hp_dtype real, int parts) {
    const hp_scaled_system *system = self->system;
    const void *values = hp_entry_address(&system->a, i, 0);
    const int precision = real == HP_FLOAT64 ? DBL_MANT_DIG : FLT_MANT_DIG;
    const int plain_bit = PLAIN_BIT + system->rows[i];
    line row = {-1, -1, -1}, *columns = self->columns;
    int fewest = precision;
    for (int64_t j = 0, n = system->a.shape[1]; j < n; j++) {
        const double value = hp_real_get(values, real, j * parts);
        const digits number = digits_of(value, precision);
        if (self->has_rounded && number.zeros <= hp_min(row.next, columns[j].next))
            continue;
        const bool is_random = looks_random(number);
        if (is_random | ((value != 0) & (number.last_bit - system->columns[j] <= plain_bit))) {
            enter(&row, number.zeros, j);
            enter(&columns[j], number.zeros, i);
            fewest = is_random && number.zeros < fewest ? number.zeros : fewest;
        }
    }
    self->rows[i] = row;
    return fewest;
}

static void survey_entries(survey *self) {
    const hp_view *a = &self->system->a;
    for (int64_t j = 0; j < a->shape[1]; j++)
        self->columns[j] = (line){-1, -1, -1};
    for (int64_t i = 0; hp_has_row(a, i); i++) {
        const int fewest = a->dtype == HP_FLOAT64 /* the same, but compiled for that type alone */
                               ? survey_row(self, i, HP_FLOAT64, 1)
                               : survey_row(self, i, hp_part_of(a), hp_dtype_parts(a->dtype));
        self->has_rounded |= is_rounded(self, fewest);
    }
}

/* The most zeros of any other such entry in the row and the column of one, or -1. */
static int rival_of(const survey *self, int64_t i, int64_t j) {
    const line *row = &self->rows[i], *column = &self->columns[j];
    return (int)hp_max(row->place == j ? row->next : row->most,
                       column->place == i ? column->next : column->most);
}

static double in_own_units(const hp_scaled_system *system, int64_t i, int64_t j, double value) {
    return ldexp(value, -system->rows[i] - system->columns[j]);
}

hp_scalar hp_own_entry(const hp_scaled_system *system, int64_t row, int64_t column) {
    const hp_scalar entry = hp_entry(&system->a, row, column);
    return entry == 0 ? 0
                      : hp_scalar_of(in_own_units(system, row, column, creal(entry)),
                                     in_own_units(system, row, column, cimag(entry)));
}

static double own_size(const hp_scaled_system *system, int64_t i, int64_t j) {
    return in_own_units(system, i, j, hp_entry_size(&system->a, i, j));
}

static int64_t diagonal_length(const hp_view *a) {
    return hp_min(a->shape[0], a->shape[1]);
}

static diagonal diagonal_from(const survey *self, int64_t first_row) {
    diagonal found = {first_row, 0, false};
    for (int64_t j = 0; j < diagonal_length(&self->system->a); j++) {
        const double size = own_size(self->system, first_row + j, j);
        found.largest = size > found.largest ? size : found.largest;
        found.has_rounded |= is_rounded(self, digits_of(size, self->precision).zeros);
    }
    return found;
}

/* An entry's last bit when it was rounded, and how many of its zeros speak for that. */
typedef struct {
    double grain;
    int zeros;
} loss;

/* Whether a last bit is the rounding of a number like the diagonal's largest, or like 1. The more
 * typed an entry looks, the nearer it must be. */
static bool is_in_place(const survey *self, const diagonal *chosen, int exponent, bool is_random,
                        bool has_rival) {
    const double origin = ldexp(1, exponent) / self->epsilon, chance = 0x1p12;
    if (exponent > PLAIN_BIT && !(is_random && has_rival))
        return has_rival && origin <= 32 * chosen->largest;
    const bool stands_out = ldexp(chance, exponent) <= chosen->largest;
    return origin <= chance * chosen->largest ||
           (origin <= chance && (is_random || origin >= 0.25 || stands_out));
}

/* Typed numbers and those of a narrower type end in zeros too. So unless it is a long one on the
 * diagonal, a number counts only as far as it is shorter than its neighbours, and only if its last
 * bit is in place or it looks random. */
static loss loss_of_part(const survey *self, const diagonal *chosen, int64_t i, int64_t j,
                         double part) {
    const digits number = digits_of(part, self->precision);
    const int exponent = number.last_bit - self->system->rows[i] - self->system->columns[j];
    if (part == 0 || exponent > TYPED_BIT)
        return (loss){0};
    const int rival = rival_of(self, i, j), lead = number.zeros - (int)hp_max(rival, 0);
    const bool is_random = looks_random(number), is_long = number.length > number.zeros + 1;
    if (is_long && is_random && i == chosen->first_row + j && (self->has_rounded || rival < 0))
        return (loss){ldexp(1, exponent), number.zeros};
    if (!self->has_rounded || lead <= 0 || (is_long && !is_random))
        return (loss){0};
    if (is_in_place(self, chosen, exponent, is_random, rival >= 0))
        return (loss){ldexp(1, exponent), is_random ? lead : (int)hp_min(lead, PLAIN_EVIDENCE)};
    if (!is_random || (rival < 0 && !is_long))
        return (loss){0};
    /* Zeros that the neighbours share are the data's own, if there are more than chance gives. And
     * one regular matrix in 2^length is singular to the last bit of a typed entry. */
    const double by_chance = 16 * (double)(self->system->a.shape[0] + self->system->a.shape[1]);
    return (loss){ldexp(fmin(1, ldexp(by_chance, lead - number.zeros)), exponent),
                  (int)hp_min(lead, number.length - 4)};
}

/* An eigenvalue cancels a whole entry if that is barely coupled to the rest. */
static bool may_have_vanished(const survey *self, const diagonal *chosen, int64_t i, int64_t j) {
    const hp_view *a = &self->system->a;
    const double share = sqrt(sqrt(self->epsilon));
    bool is_weak = i == chosen->first_row + j && rival_of(self, i, j) >= 0;
    for (int64_t k = 0; is_weak && k < diagonal_length(a); k++) {
        const double weak = share * own_size(self->system, chosen->first_row + k, k);
        is_weak = k == j || (own_size(self->system, i, k) < weak &&
                             own_size(self->system, chosen->first_row + k, j) < weak);
    }
    return is_weak;
}

static loss loss_of(const survey *self, const diagonal *chosen, int64_t i, int64_t j) {
    const hp_scalar entry = hp_entry(&self->system->a, i, j);
    if (entry == 0)
        return (loss){may_have_vanished(self, chosen, i, j) ? self->epsilon * chosen->largest : 0,
                      0};
    const loss re = loss_of_part(self, chosen, i, j, creal(entry));
    const loss im = cimag(entry) == 0 ? (loss){0} : loss_of_part(self, chosen, i, j, cimag(entry));
    return re.grain >= im.grain ? re : im;
}

/* Takes one entry of each column for a difference: the diagonal's, or else the shortest. Either one
 * of them or all may have lost digits. Returns the evidence,
 * and fills `grains` unless that is NULL. */
static double weigh(const survey *self, const diagonal *chosen, bool is_shuffled,
                    hp_entry_error *grains) {
    const hp_view *a = &self->system->a;
    int64_t most = 0, total = 0, count = 0;
    for (int64_t j = 0; j < (is_shuffled ? a->shape[1] : diagonal_length(a)); j++) {
        const int64_t i = is_shuffled ? self->columns[j].place : chosen->first_row + j;
        const loss lost = i < 0 ? (loss){0} : loss_of(self, chosen, i, j);
        most = hp_max(most, lost.zeros), total += lost.zeros - CHANCE_ZEROS, count++;
        /* An entry that has vanished has no zeros to show, and stays. */
        if (grains && (grains[j].size == 0 || hp_entry(a, grains[j].row, j) != 0))
            grains[j] = (hp_entry_error){hp_max(i, 0), lost.grain};
    }
    return fmax((double)most - log2((double)count), (double)total);
}

/* The last bit that all of the diagonal has lost, where enough is left to tell, or 0. */
static double common_grain(const survey *self, const hp_losses *losses) {
    double finest = INFINITY;
    for (int64_t j = 0; j < losses->diagonal_length; j++) {
        const hp_entry_error grain = losses->grains[j];
        if (grain.size < finest && 256 * grain.size <= own_size(self->system, grain.row, j))
            finest = grain.size;
    }
    return isinf(finest) ? 0 : finest;
}

/* The diagonal from the top is the first guess, and another must be better than by chance. */
static void choose_losses(const survey *self, hp_losses *losses) {
    const hp_view *a = &self->system->a;
    diagonal chosen = diagonal_from(self, 0);
    if (a->shape[0] > a->shape[1]) {
        const diagonal lower = diagonal_from(self, a->shape[0] - a->shape[1]);
        const double of_upper = weigh(self, &chosen, false, NULL);
        if (weigh(self, &lower, false, NULL) > fmax(of_upper, 0) + CHANCE_ZEROS)
            chosen = lower;
    }
    losses->first_row = chosen.first_row, losses->diagonal_length = diagonal_length(a);
    losses->evidence = weigh(self, &chosen, false, losses->grains);
    if (chosen.has_rounded || losses->evidence > 0)
        losses->shift = fmax(self->epsilon * chosen.largest, common_grain(self, losses));
    const double least = fmax(losses->evidence, 0) + CHANCE_ZEROS;
    double shuffled = weigh(self, &chosen, true, NULL);
    if (shuffled > least && hp_is_hermitian(self->system, losses, true))
        shuffled /= 2; /* each entry has been counted twice */
    if (shuffled > least) {
        weigh(self, &chosen, true, losses->grains);
        losses->evidence = shuffled;
    }
}

static bool is_triangular(const hp_view *a) {
    bool has_lower = false, has_upper = false;
    for (int64_t i = 0; hp_has_row(a, i) && !(has_lower && has_upper); i++)
        for (int64_t j = 0; j < i; j++) {
            has_lower |= hp_entry_size(a, i, j) > 0;
            has_upper |= hp_entry_size(a, j, i) > 0;
        }
    return !(has_lower && has_upper);
}

hp_status hp_find_losses(const hp_scaled_system *system, hp_losses *losses, hp_error *error) {
    const hp_view *a = &system->a;
    const int64_t m = a->shape[0], n = a->shape[1];
    const hp_dtype real = hp_part_of(a);
    *losses = (hp_losses){.grains = calloc(n + 1, sizeof *losses->grains)};
    line *lines = calloc(m + n + 1, sizeof *lines);
    const bool has_room = losses->grains && lines;
    /* A triangle's pivots are its own entries, and have no errors to be compared with. */
    if (has_room && m > 0 && n > 0 && !(m == n && is_triangular(a))) {
        survey self = {system,
                       real == HP_FLOAT64 ? DBL_MANT_DIG : FLT_MANT_DIG,
                       hp_real_epsilon(real),
                       lines,
                       lines + m,
                       false};
        survey_entries(&self);
        choose_losses(&self, losses);
    }
    free(lines);
    return has_room ? hp_check_interruption(0, error) : hp_fail_memory(error, "the lost digits");
}

hp_entry_error hp_allowed_error(hp_allowance allowed, int64_t column) {
    const hp_losses *losses = allowed.losses;
    const hp_entry_error grain = losses->grains[column];
    const hp_entry_error lost = {grain.row, allowed.grains * grain.size};
    const hp_entry_error shift = {losses->first_row + column, allowed.shifts * losses->shift};
    const bool is_shifted = column < losses->diagonal_length && shift.size > 0;
    return is_shifted && (lost.row != shift.row || lost.size < shift.size) ? shift : lost;
}

hp_entry_error hp_scaled_error(const hp_scaled_system *system, hp_allowance allowed,
                               int64_t column) {
    hp_entry_error error = hp_allowed_error(allowed, column);
    if (error.size > 0)
        error.size = ldexp(error.size, system->rows[error.row] + system->columns[column]);
    return error;
}

bool hp_is_hermitian(const hp_scaled_system *system, const hp_losses *losses, bool with_imaginary) {
    const hp_view *a = &system->a;
    const int64_t top = losses->first_row;
    const double rounding = 8 * hp_real_epsilon(hp_part_of(a));
    for (int64_t i = 0; i < losses->diagonal_length && hp_has_row(a, i); i++)
        for (int64_t j = 0; j < i; j++) {
            const hp_scalar lower = hp_own_entry(system, top + i, j);
            const hp_scalar upper = hp_own_entry(system, top + j, i);
            const hp_scalar miss = with_imaginary ? lower - conj(upper) : creal(lower - upper);
            if (!(hp_scalar_modulus(miss) <= rounding * hp_scalar_modulus(lower)))
                return false;
        }
    return true;
}
