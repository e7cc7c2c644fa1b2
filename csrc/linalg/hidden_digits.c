#include "linalg/hidden_digits.h"

#include "linalg/belief.h"
#include "linalg/entries.h"
#include "linalg/origin.h"

/* Sources and sinks under this share of the flows are likelier to be errors than to be meant. */
static const double SLIGHT = 0x1p-16;
/* The share of a diagonal entry under which a coupling is weak. */
static const double WEAK = 0x1p-6;

/* The sums of P - I miss 0 on both sides, where leaks would all have one sign. */
static bool infer_from_sums(const hp_scaled_system *system, bool of_columns, hp_losses *losses) {
    const hp_sums sums = hp_sums_of(system, losses, of_columns);
    if (!sums.has_loss || !sums.has_gain || sums.largest > SLIGHT)
        return false;
    for (int64_t j = 0; j < losses->diagonal_length && hp_has_row(&system->a, j); j++) {
        const hp_line_sum line = hp_sum_of_line(system, losses, of_columns, j);
        losses->grains[j] = (hp_entry_error){losses->first_row + j, 2 * fabs(line.excess)};
    }
    losses->evidence = HP_LIKELY_BITS;
    return true;
}

static double size_at(const hp_scaled_system *system, const hp_losses *losses, int64_t i,
                      int64_t j) {
    return hp_scalar_modulus(hp_own_entry(system, losses->first_row + i, j));
}

/* An eigenvalue of a nearly diagonal matrix cancels one entry until it is far under its couplings.
 * A poor unit for that unknown looks the same, but does not weaken the couplings of the others. */
static void infer_from_couplings(const hp_scaled_system *system, hp_losses *losses) {
    const int64_t n = losses->diagonal_length;
    int64_t least = 0;
    for (int64_t j = 1; j < n; j++)
        least = size_at(system, losses, j, j) < size_at(system, losses, least, least) ? j : least;
    double to_least = 0, among_others = 0;
    for (int64_t j = 0; j < n; j++) {
        const double most = WEAK * size_at(system, losses, j, j);
        for (int64_t i = 0; j != least && i < n; i++) {
            const double size =
                i == j ? 0 : fmax(size_at(system, losses, i, j), size_at(system, losses, j, i));
            if (size > most)
                return;
            double *largest = i == least ? &to_least : &among_others;
            *largest = fmax(*largest, size);
        }
        if (hp_should_stop(5e-8 * (double)n))
            return;
    }
    if (!(size_at(system, losses, least, least) < WEAK * to_least) || hp_is_typed(system))
        return;
    if (losses->grains[least].size < losses->shift / HP_MOST_GRAINS)
        losses->grains[least] = (hp_entry_error){losses->first_row + least, losses->shift};
    if (among_others > WEAK * to_least && to_least > WEAK * among_others)
        losses->evidence = fmax(losses->evidence, HP_LIKELY_BITS);
}

void hp_infer_losses(const hp_scaled_system *system, hp_losses *losses) {
    if (losses->diagonal_length == 0 || losses->evidence >= HP_LIKELY_BITS)
        return;
    if (!infer_from_sums(system, false, losses) && !infer_from_sums(system, true, losses))
        infer_from_couplings(system, losses);
}
