#include "linalg/hidden_digits.h"

#include "linalg/belief.h"
#include "linalg/entries.h"
#include "linalg/origin.h"

/* Sources and sinks under this share of the flows are likelier to be errors than to be meant. */
static const double SLIGHT = 0x1p-16;
/* The share of a diagonal entry under which a coupling is weak. */
static const double WEAK = 0x1p-6;
/* An entry of so few last bits may be too rough to leave the matrix near to singular. */
static const double SPENT = 0x1p16;

/* The sums of P - I miss 0 on both sides, where leaks would all have one sign. */
static bool infer_from_sums(const hp_scaled_system *system, bool of_columns, hp_losses *losses) {
    const hp_sums sums = hp_sums_of(system, losses, of_columns, SLIGHT);
    if (!sums.has_loss || !sums.has_gain || sums.largest > SLIGHT)
        return false;
    for (int64_t j = 0; j < losses->diagonal_length && hp_has_row(&system->a, j); j++) {
        const hp_line_sum line = hp_sum_of_line(system, losses, of_columns, j);
        losses->grains[j] = (hp_entry_error){losses->first_row + j, 2 * fabs(line.excess)};
    }
    losses->evidence = fmax(losses->evidence, HP_LIKELY_BITS);
    return true;
}

/* A state that is left at a rate under the last bit keeps a 1 in P, and so has a 0 in P - I. */
static void infer_from_zeros(const hp_scaled_system *system, hp_losses *losses) {
    const int64_t n = losses->diagonal_length, top = losses->first_row;
    double finest = INFINITY;
    for (int64_t j = 0; j < n; j++)
        if (hp_entry(&system->a, top + j, j) != 0 && losses->grains[j].size < finest)
            finest = losses->grains[j].size;
    for (int64_t j = 0; j < n && isfinite(finest) && !hp_should_stop(5e-8 * (double)n); j++)
        for (int is_column = 0; is_column < 2 && hp_entry(&system->a, top + j, j) == 0;
             is_column++) {
            const double links = hp_sum_of_line(system, losses, is_column, j).links;
            if (links > 0 && links <= finest)
                losses->grains[j] = (hp_entry_error){top + j, finest};
        }
}

static double size_at(const hp_scaled_system *system, const hp_losses *losses, int64_t i,
                      int64_t j) {
    return hp_scalar_modulus(hp_own_entry(system, losses->first_row + i, j));
}

static double coupling_of(const hp_scaled_system *system, const hp_losses *losses, int64_t i,
                          int64_t j) {
    return i == j ? 0 : fmax(size_at(system, losses, i, j), size_at(system, losses, j, i));
}

/* The largest coupling among the unknowns other than one, or infinity unless all of theirs are
 * weak. */
static double coupling_of_others(const hp_scaled_system *system, const hp_losses *losses,
                                 int64_t one) {
    const int64_t n = losses->diagonal_length;
    double largest = 0;
    for (int64_t j = 0; j < n && !hp_should_stop(5e-8 * (double)n); j++) {
        const double most = WEAK * size_at(system, losses, j, j);
        for (int64_t i = 0; j != one && i < n; i++) {
            const double size = coupling_of(system, losses, i, j);
            if (size > most)
                return INFINITY;
            largest = i == one ? largest : fmax(largest, size);
        }
    }
    return largest;
}

/* An eigenvalue of a nearly diagonal matrix cancels one entry until it is far under its couplings.
 * A poor unit for that unknown looks the same, but does not weaken the couplings of the others. */
static void infer_from_couplings(const hp_scaled_system *system, hp_losses *losses) {
    int64_t least = 0;
    double own = 0;
    for (int64_t j = 1; j < losses->diagonal_length; j++)
        least = size_at(system, losses, j, j) < size_at(system, losses, least, least) ? j : least;
    for (int64_t j = 0; j < losses->diagonal_length; j++)
        own = fmax(own, coupling_of(system, losses, least, j));
    if (!(size_at(system, losses, least, least) < WEAK * own))
        return;
    const double of_others = coupling_of_others(system, losses, least);
    if (isinf(of_others) || hp_is_typed(system))
        return;
    const bool are_alike = of_others > WEAK * own && own > WEAK * of_others;
    const bool is_spent = size_at(system, losses, least, least) <= SPENT * losses->shift;
    if ((are_alike || is_spent) && losses->grains[least].size < losses->shift / HP_MOST_GRAINS)
        losses->grains[least] = (hp_entry_error){losses->first_row + least, losses->shift};
    if (are_alike)
        losses->evidence = fmax(losses->evidence, HP_LIKELY_BITS);
}

void hp_infer_losses(const hp_scaled_system *system, hp_losses *losses) {
    if (losses->diagonal_length == 0)
        return;
    if (losses->evidence >= HP_CERTAIN_BITS)
        infer_from_zeros(system, losses);
    else if (!infer_from_sums(system, false, losses) && !infer_from_sums(system, true, losses))
        infer_from_couplings(system, losses);
}
