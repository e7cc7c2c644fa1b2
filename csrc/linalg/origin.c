#include "linalg/origin.h"

#include "linalg/entries.h"

/* A random number is so near to one of this many digits once in a few thousand times, or in single
 * precision once in a hundred. */
static const double TYPED_DIGITS[] = {4, 11};

static bool is_short(double value, hp_dtype real) {
    if (value == 0 || !hp_looks_random(value))
        return true;
    const double places = TYPED_DIGITS[real == HP_FLOAT64] - 1 - floor(log10(fabs(value)));
    const double whole = fabs(value) * pow(10, places);
    return fabs(whole - round(whole)) <= 2 * hp_real_epsilon(real) * whole;
}

bool hp_is_typed(const hp_scaled_system *system) {
    const hp_view *a = &system->a;
    for (int64_t i = 0; hp_has_row(a, i); i++)
        for (int64_t j = 0; j < a->shape[1]; j++) {
            const hp_scalar entry = hp_own_entry(system, i, j);
            if (!is_short(creal(entry), hp_part_of(a)) || !is_short(cimag(entry), hp_part_of(a)))
                return false;
        }
    return true;
}

/* Capacitors and coils stand in the imaginary parts, and change nothing here. */
hp_line_sum hp_sum_of_line(const hp_scaled_system *system, const hp_losses *losses, bool is_column,
                           int64_t k) {
    const int64_t top = losses->first_row;
    const double own = creal(hp_own_entry(system, top + k, k));
    hp_line_sum line = {0};
    for (int64_t other = 0; other < losses->diagonal_length; other++) {
        const double link =
            creal(hp_own_entry(system, top + (is_column ? other : k), is_column ? k : other));
        if (other == k || link == 0)
            continue;
        if (own != 0 && (link > 0) == (own > 0))
            return (hp_line_sum){NAN, NAN};
        line.links += fabs(link);
    }
    line.excess = fabs(own) - line.links;
    return line;
}

hp_sums hp_sums_of(const hp_scaled_system *system, const hp_losses *losses, bool of_columns,
                   double most) {
    const int64_t n = losses->diagonal_length;
    const double rounding = (8 + sqrt((double)n)) * hp_real_epsilon(hp_part_of(&system->a));
    hp_sums sums = {0};
    for (int64_t k = 0; k < n && sums.largest <= most && !hp_should_stop(3e-8 * (double)n); k++) {
        const hp_line_sum line = hp_sum_of_line(system, losses, of_columns, k);
        if (isnan(line.excess))
            return (hp_sums){true, true, false, INFINITY};
        if (line.links == 0 && line.excess == 0)
            continue;
        const double share = line.excess / line.links;
        sums.has_loss |= share > rounding, sums.has_gain |= share < -rounding;
        sums.has_zero |= fabs(share) <= rounding;
        sums.largest = fmax(sums.largest, fabs(share));
    }
    return sums;
}

bool hp_has_like_units(const hp_scaled_system *system, const hp_losses *losses) {
    const int64_t top = losses->first_row;
    double bits = 0, pairs = 0;
    for (int64_t i = 0; i < losses->diagonal_length && hp_has_row(&system->a, i); i++)
        for (int64_t j = 0; j < i; j++) {
            const double lower = hp_scalar_modulus(hp_own_entry(system, top + i, j));
            const double upper = hp_scalar_modulus(hp_own_entry(system, top + j, i));
            if (lower > 0 && upper > 0)
                bits += fabs(logb(lower) - logb(upper)), pairs++;
        }
    return bits < 4 * pairs;
}

bool hp_is_balance(const hp_scaled_system *system) {
    const hp_view *a = &system->a;
    for (int64_t j = 0; j < a->shape[1] && !hp_should_stop(2e-9 * (double)a->shape[0]); j++) {
        int64_t positive = 0, negative = 0;
        for (int64_t i = 0; i < a->shape[0]; i++) {
            const double entry = creal(hp_entry(a, i, j));
            positive += entry > 0, negative += entry < 0;
        }
        if (positive != 1 && negative != 1 && positive + negative > 0)
            return false;
    }
    return true;
}

bool hp_has_positive_diagonal(const hp_scaled_system *system) {
    for (int64_t j = 0; j < system->a.shape[0]; j++)
        if (!(creal(hp_entry(&system->a, j, j)) > 0))
            return false;
    return true;
}
