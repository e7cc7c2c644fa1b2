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
bool hp_is_network(const hp_scaled_system *system) {
    const hp_view *a = &system->a;
    const double rounding = 8 * hp_real_epsilon(hp_part_of(a));
    bool has_sum = false;
    for (int64_t i = 0; a->shape[0] == a->shape[1] && hp_has_row(a, i); i++) {
        double links = 0;
        for (int64_t j = 0; j < a->shape[1]; j++) {
            const double link = creal(hp_own_entry(system, i, j));
            if (fabs(link - creal(hp_own_entry(system, j, i))) > rounding * fabs(link))
                return false;
            links += i == j ? 0 : fabs(link);
        }
        const double excess = fabs(creal(hp_own_entry(system, i, i))) - links;
        if (excess < -rounding * links)
            return false;
        has_sum |= excess < rounding * links;
    }
    return has_sum;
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
