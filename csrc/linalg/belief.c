#include "linalg/belief.h"

#include "base/integer.h"
#include "base/real.h"
#include "linalg/origin.h"

/* What it adds that a matrix of some size is near to singular in one direction alone. */
static const double GAP_BITS = 4;
/* How many times its last bit the error of an eigenvalue may be, if the bits are to show it. */
static const double SHOWN_SHIFT = 0x1p10;
/* The ratio of the largest eigenvalue to another, up to which a matrix is taken for graded. */
static const double GRADING = 0x1p24;
/* Errors of more than this share of their entries would explain many a regular matrix too. */
static const double CLOSE = 0x1p-8;
/* How many last bits an error that shows no trace may be: in single and in double precision. */
static const double HIDDEN[] = {0x1p10, 0x1p17};
/* The same two, for hp_fading_of. */
static const double FADING[] = {0x1p8, 0x1p23};

/* The most roundings that other units are believed to hide, in a matrix that has the look of an
 * everyday regular one: a covariance, compartments of which some leak, and of which all do. */
static const double IN_COVARIANCE = 0x1p38, WITH_SOME_LEAKS = 0x1p32, WITH_ALL_LEAKS = 0x1p40;

static double hidden_of(const hp_reading *reading) {
    return HIDDEN[reading->system.terms.dtype == HP_FLOAT64];
}

double hp_fading_of(const hp_reading *reading) {
    const hp_view *a = &reading->system.a;
    const bool has_all = reading->form.rank == hp_min(a->shape[0], a->shape[1]);
    return has_all ? 0 : FADING[reading->system.terms.dtype == HP_FLOAT64];
}

/* Whether the errors that the entries' last bits show reach the distance. */
static bool is_explained(hp_distance d, bool is_close) {
    return (is_close && d.grains <= HP_USUAL) ||
           (d.shifts <= HP_USUAL && d.grains <= SHOWN_SHIFT * fmin(1, 4 * d.shifts));
}

/* Whether errors that leave no trace might reach it. */
static bool is_conceivable(const hp_history *self, const hp_reading *reading, hp_distance d,
                           bool is_close) {
    const double hidden = hidden_of(reading);
    const double of_shift = d.stands_alone ? cbrt(self->epsilon) / self->epsilon : hidden;
    return d.grains <= (is_close ? HP_MOST_GRAINS : HP_USUAL) ||
           (d.shifts <= HP_MOST_SHIFTS && d.grains <= of_shift) ||
           (d.stands_alone && d.roundings <= hidden / 2);
}

/* A small eigenvalue of a graded matrix has the error of the largest, which its own bits do not
 * show. The same numbers are also a regular matrix in poor units. But that is seldom near to
 * singular in one direction alone, and by just the error of an eigenvalue. */
hp_belief hp_belief_in(const hp_history *self, const hp_reading *reading, hp_distance d) {
    const double evidence = self->losses.evidence;
    const bool is_close = d.roundings * self->epsilon <= CLOSE;
    const bool is_shown = is_explained(d, is_close) && (is_close || self->replacements == 0);
    const bool is_proved = is_shown && is_close && evidence >= HP_CERTAIN_BITS &&
                           (d.stands_alone || d.grains <= HP_USUAL);
    if (d.roundings <= HP_USUAL_ROUNDINGS || is_proved)
        return HP_CERTAIN;
    if (d.roundings <= HP_USUAL)
        return HP_LIKELY;
    const bool has_gap = d.stands_alone && reading->form.rank > 2;
    const bool is_graded =
        is_close && d.stands_alone && d.shifts <= HP_USUAL && d.grains <= GRADING * d.shifts;
    if ((is_shown || (is_graded && d.grains <= hidden_of(reading) * fmin(1, 4 * d.shifts))) &&
        evidence + GAP_BITS * has_gap >= HP_LIKELY_BITS)
        return HP_LIKELY;
    if (is_graded && (has_gap || is_shown) && hp_has_like_units(&reading->system, &self->losses))
        return HP_LIKELY;
    return is_conceivable(self, reading, d, is_close) ? HP_POSSIBLE : HP_RULED_OUT;
}

/* In a network whose diagonal was summed from its links, no digit has been lost. */
static double most_hidden(const hp_history *self, const hp_scaled_system *system, hp_distance d) {
    const hp_losses *losses = &self->losses;
    if (system->a.shape[0] != system->a.shape[1])
        return INFINITY;
    const bool is_symmetric = hp_is_hermitian(system, losses, false);
    for (int of_columns = 0; of_columns < 2; of_columns++) {
        const hp_sums sums = hp_sums_of(system, losses, of_columns, INFINITY);
        if (sums.has_loss != sums.has_gain)
            return !sums.has_zero ? WITH_ALL_LEAKS : is_symmetric ? 0 : WITH_SOME_LEAKS;
        if (sums.largest <= 4 * CLOSE)
            return sums.has_loss || !is_symmetric ? INFINITY : 0;
    }
    const bool has_lost = losses->evidence >= HP_LIKELY_BITS || d.shifts <= SHOWN_SHIFT;
    return is_symmetric && !has_lost && hp_has_positive_diagonal(system) ? IN_COVARIANCE : INFINITY;
}

bool hp_may_hide_pivot(const hp_history *self, const hp_reading *reading, hp_distance d) {
    const hp_scaled_system *system = &reading->system;
    const double share = d.roundings * self->epsilon;
    return share <= CLOSE &&
           (d.gap >= HP_CLEAR_GAP || (reading->contrast >= HP_CONTRAST && hp_is_balance(system))) &&
           !hp_is_typed(system) && d.roundings <= most_hidden(self, system, d);
}

bool hp_may_hide_solution(const hp_history *self, const hp_reading *reading, hp_distance d) {
    const int64_t n = reading->system.a.shape[1], added = reading->system.a.shape[0] - n;
    const double share = d.roundings * self->epsilon;
    return share <= CLOSE && (self->replacements > 0 || (added > 0 && 2 * added <= n)) &&
           (share * HP_CLEAR_GAP <= 1 || hp_is_balance(&reading->system)) &&
           !hp_is_typed(&reading->system);
}

bool hp_is_firm(const hp_history *self, const hp_reading *reading) {
    const hp_allowance lost = {&self->losses, .grains = 1}, shifted = {&self->losses, .shifts = 1};
    double grain = self->epsilon, shift = 0;
    for (int64_t j = 0; j < reading->system.a.shape[1]; j++) {
        grain = fmax(grain, hp_scaled_error(&reading->system, lost, j).size);
        shift = fmax(shift, hp_scaled_error(&reading->system, shifted, j).size);
    }
    const double roundings = fmax(hidden_of(reading), hp_fading_of(reading));
    const double largest =
        fmax(fmax(roundings * self->epsilon, HP_MOST_GRAINS * grain),
             fmin(HP_MOST_SHIFTS * shift, grain * cbrt(self->epsilon) / self->epsilon));
    return reading->weakness * largest < 0.25;
}
