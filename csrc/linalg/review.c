#include "linalg/review.h"

#include <stdlib.h>

#include "base/integer.h"
#include "base/real.h"
#include "linalg/distance.h"
#include "linalg/origin.h"

/* What the numbers say of a milder verdict. */
typedef enum { RULED_OUT, POSSIBLE, LIKELY, CERTAIN } belief;

/* Distances, as in hp_distance, that errors usually stay under, and that they hardly ever pass. */
static const double USUAL_ROUNDINGS = 16, USUAL = 32, MOST_GRAINS = 256, MOST_SHIFTS = 128;
/* The evidence of lost digits, in bits, that makes a loss likely and certain. */
static const double LIKELY_BITS = 8, CERTAIN_BITS = 20;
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
/* Pivots within so many roundings of singular have no clear gap to those that count as zero. */
static const double FADING[] = {0x1p8, 0x1p23};
/* A gap between singular values that few regular matrices have, and the least contrast of the
 * pivots that goes with one. */
static const double CLEAR_GAP = 0x1p12, CONTRAST = 0x1p7;
static const double WORK_OF_TRIALS = 0x1p28;
enum { TRIES = 3, MOST_TRIALS = 64 };

typedef struct {
    const hp_device *device;
    const hp_system_views *system;
    hp_losses losses;
    double epsilon;
    bool seeks_doubt;
    int64_t replacements; /* of the reading, so far */
    hp_error *error;
} review;

static double hidden_of(const hp_reading *reading) {
    return HIDDEN[reading->system.terms.dtype == HP_FLOAT64];
}

/* Or 0, if no pivot is missing. */
static double fading_of(const hp_reading *reading) {
    const hp_view *a = &reading->system.a;
    const bool has_all = reading->form.rank == hp_min(a->shape[0], a->shape[1]);
    return has_all ? 0 : FADING[reading->system.terms.dtype == HP_FLOAT64];
}

/* Whether the errors that the entries' last bits show reach the distance. */
static bool is_explained(hp_distance d, bool is_close) {
    return (is_close && d.grains <= USUAL) ||
           (d.shifts <= USUAL && d.grains <= SHOWN_SHIFT * fmin(1, 4 * d.shifts));
}

/* Whether errors that leave no trace might reach it. */
static bool is_conceivable(const review *self, const hp_reading *reading, hp_distance d,
                           bool is_close) {
    const double hidden = hidden_of(reading);
    const double of_shift = d.stands_alone ? cbrt(self->epsilon) / self->epsilon : hidden;
    return d.grains <= (is_close ? MOST_GRAINS : USUAL) ||
           (d.shifts <= MOST_SHIFTS && d.grains <= of_shift) ||
           (d.stands_alone && d.roundings <= hidden / 2);
}

/* A small eigenvalue of a graded matrix has the error of the largest, which its own bits do not
 * show. The same numbers are also a regular matrix in poor units. But that is seldom near to
 * singular in one direction alone, and by just the error of an eigenvalue. */
static belief belief_in(const review *self, const hp_reading *reading, hp_distance d) {
    const double evidence = self->losses.evidence;
    const bool is_close = d.roundings * self->epsilon <= CLOSE;
    const bool is_shown = is_explained(d, is_close) && (is_close || self->replacements == 0);
    const bool is_proved =
        is_shown && is_close && evidence >= CERTAIN_BITS && (d.stands_alone || d.grains <= USUAL);
    if (d.roundings <= USUAL_ROUNDINGS || is_proved)
        return CERTAIN;
    if (d.roundings <= USUAL)
        return LIKELY;
    const bool has_gap = d.stands_alone && reading->form.rank > 2;
    const bool is_graded =
        is_close && d.stands_alone && d.shifts <= USUAL && d.grains <= GRADING * d.shifts;
    if ((is_shown || (is_graded && d.grains <= hidden_of(reading) * fmin(1, 4 * d.shifts))) &&
        evidence + GAP_BITS * has_gap >= LIKELY_BITS)
        return LIKELY;
    if (is_graded && (has_gap || is_shown) && hp_has_like_units(&reading->system, &self->losses))
        return LIKELY;
    return is_conceivable(self, reading, d, is_close) ? POSSIBLE : RULED_OUT;
}

/* Whether lost digits that a change of units has hidden may be all that keeps the matrix from a
 * lower rank. It is then near to that, and has a gap where a merely ill-conditioned one has none.
 * A chain with many classes may show none, so for a balance a weak pivot is enough. */
static bool may_hide_pivot(const review *self, const hp_reading *reading, hp_distance d) {
    const hp_scaled_system *system = &reading->system;
    const double share = d.roundings * self->epsilon;
    return share <= CLOSE &&
           (d.gap >= CLEAR_GAP || (reading->contrast >= CONTRAST && hp_is_balance(system))) &&
           !hp_is_network(system) && !hp_is_typed(system);
}

/* The same for a contradiction, where lost digits have already cost a pivot, or a few equations
 * have been added to a square matrix. */
static bool may_hide_solution(const review *self, const hp_reading *reading, hp_distance d) {
    const int64_t n = reading->system.a.shape[1], added = reading->system.a.shape[0] - n;
    const double share = d.roundings * self->epsilon;
    return share <= CLOSE && (self->replacements > 0 || (added > 0 && 2 * added <= n)) &&
           (share * CLEAR_GAP <= 1 || hp_is_balance(&reading->system)) &&
           !hp_is_typed(&reading->system);
}

/* A bound from the elimination's own estimates, which spares most matrices all the rest. */
static bool is_firm(const review *self, const hp_reading *reading) {
    const hp_allowance lost = {&self->losses, .grains = 1}, shifted = {&self->losses, .shifts = 1};
    double grain = self->epsilon, shift = 0;
    for (int64_t j = 0; j < reading->system.a.shape[1]; j++) {
        grain = fmax(grain, hp_scaled_error(&reading->system, lost, j).size);
        shift = fmax(shift, hp_scaled_error(&reading->system, shifted, j).size);
    }
    const double roundings = fmax(hidden_of(reading), fading_of(reading));
    const double largest =
        fmax(fmax(roundings * self->epsilon, MOST_GRAINS * grain),
             fmin(MOST_SHIFTS * shift, grain * cbrt(self->epsilon) / self->epsilon));
    return reading->weakness * largest < 0.25;
}

/* The reading is kept, for the caller to free, if it has fewer pivots than `rank`. */
static hp_status try_rules(const review *self, hp_reading_rules rules, int64_t rank,
                           hp_reading *other, bool *is_kept) {
    const hp_status status = hp_read_system(self->device, self->system, rules, other, self->error);
    *is_kept = status == HP_OK && other->form.rank < rank;
    if (!*is_kept)
        hp_reading_free(self->device, other);
    return status == HP_ERROR_VALUE ? HP_OK : status;
}

static int64_t first_lost_pivot(const hp_echelon *form, const hp_echelon *fewer) {
    int64_t k = 0;
    while (k < fewer->rank && fewer->pivots[k] <= form->pivots[k])
        k++;
    return form->pivots[k];
}

/* Replaces `other` if the rules give as many pivots or more, up to `most`, and those hold. */
static hp_status try_more_pivots(const review *self, hp_reading_rules rules, int64_t most,
                                 hp_reading *other, bool *holds) {
    hp_reading trial;
    HP_TRY(try_rules(self, rules, most + 1, &trial, holds));
    if (!*holds)
        return HP_OK;
    hp_distance d;
    const hp_status status = hp_distance_of_pivots(&trial, &self->losses, 0, &d, self->error);
    *holds = status == HP_OK && trial.form.rank >= other->form.rank &&
             belief_in(self, &trial, d) < LIKELY;
    hp_reading_free(self->device, *holds ? other : &trial);
    if (*holds)
        *other = trial;
    return status;
}

/* Each pivot that was lost gets a trial, and stays out only if the matrix is singular with it. */
static hp_status try_lost_pivots(const review *self, const hp_echelon *form, hp_reading_rules rules,
                                 bool *struck, hp_reading *other) {
    for (int64_t j = 0; j < other->system.a.shape[1]; j++)
        struck[j] = true;
    for (int64_t k = 0; k < other->form.rank; k++)
        struck[other->form.pivots[k]] = false;
    for (int64_t k = form->rank - 1; k >= 0; k--)
        if (struck[form->pivots[k]]) {
            bool holds = false;
            struck[form->pivots[k]] = false;
            HP_TRY(try_more_pivots(self, rules, form->rank, other, &holds));
            struck[form->pivots[k]] = !holds;
        }
    return HP_OK;
}

/* An error that has grown as large as its column may take further pivots with it. Where only one
 * direction is weak, the first is struck alone. */
static hp_status take_back_pivots(const review *self, const hp_reading *reading, bool is_single,
                                  hp_reading_rules rules, hp_reading *other, bool *is_kept) {
    const hp_echelon *form = &reading->form;
    bool *struck = calloc(reading->system.a.shape[1], sizeof *struck);
    if (!struck)
        return hp_fail_memory(self->error, "the pivots");
    rules.most_noise = 0, rules.struck = struck, rules.is_eager = rules.allowed.grains > 0;
    if (is_single) {
        struck[first_lost_pivot(form, &other->form)] = true;
        hp_reading_free(self->device, other);
    }
    const hp_status status = is_single ? try_rules(self, rules, form->rank, other, is_kept)
                                       : try_lost_pivots(self, form, rules, struck, other);
    free(struck);
    return status;
}

/* Reads the system with errors that reach the distance, and more each time, until it loses a pivot.
 * The trials may win all back, and then only the choice of columns was poor. */
static hp_status drop_pivots(const review *self, const hp_reading *reading, hp_distance d,
                             belief *milder, hp_reading *other, bool *is_kept) {
    const int64_t rank = reading->form.rank;
    const bool is_rounding = d.roundings <= USUAL_ROUNDINGS;
    const bool needs_shift = d.grains > USUAL && d.shifts <= MOST_SHIFTS;
    const double share = fmin(1, 16 * fmax(d.roundings * self->epsilon, sqrt(self->epsilon)));
    hp_reading_rules rules = {.scaling = reading->scaling, .tol = -1};
    for (int k = 0; k < TRIES && !*is_kept; k++) {
        const double margin = is_rounding ? 0 : 2 * pow(4, k);
        rules.allowed = (hp_allowance){&self->losses, margin * fmax(1, needs_shift ? 0 : d.grains),
                                       needs_shift ? margin * d.shifts : 0};
        rules.most_noise = pow(share, 1 - (double)k / (TRIES - 1));
        HP_TRY(try_rules(self, rules, rank, other, is_kept));
    }
    if (!*is_kept)
        return HP_OK;
    const int64_t lost = rank - other->form.rank;
    if (d.stands_alone && rank == reading->system.a.shape[1])
        return lost > 1 ? take_back_pivots(self, reading, true, rules, other, is_kept) : HP_OK;
    /* Errors that explain small pivots seldom take others with them, so only cheap trials pay. */
    const bool is_costly = (double)lost * pow((double)rank, 3) > WORK_OF_TRIALS;
    const bool is_plain = rules.most_noise < 1 && !is_rounding && (lost == 1 || is_costly);
    if (is_plain || *milder < LIKELY)
        return HP_OK;
    if (lost > MOST_TRIALS) {
        *milder = LIKELY;
        return HP_OK;
    }
    HP_TRY(take_back_pivots(self, reading, false, rules, other, is_kept));
    *milder = other->form.rank == rank ? CERTAIN : *milder;
    return HP_OK;
}

/* The errors change no pivot here, so the reading serves for both verdicts. */
static hp_status review_sides(const review *self, hp_reading *reading, hp_doubt *doubt) {
    if (reading->form.consistent)
        return HP_OK;
    hp_distance distance;
    HP_TRY(hp_distance_of_sides(reading, &self->losses, &distance, self->error));
    belief milder = belief_in(self, reading, distance);
    if (milder == RULED_OUT && may_hide_solution(self, reading, distance))
        milder = POSSIBLE;
    reading->form.consistent = milder >= LIKELY;
    reading->is_borderline &= milder != CERTAIN;
    if (doubt->reason == HP_NO_DOUBT && (milder == POSSIBLE || milder == LIKELY))
        *doubt = (hp_doubt){milder == LIKELY ? HP_IF_PRECISE : HP_IF_ROUGH, reading->form.rank,
                            milder == POSSIBLE};
    return HP_OK;
}

/* Poor pivots make the solution so large that its rounding may hide a contradiction, or feign one.
 * The verdict then comes from the best columns that span as much. */
static hp_status judge_sides(const review *self, hp_reading *reading, hp_doubt *doubt) {
    const hp_view *a = &reading->system.a;
    const int64_t rank = reading->form.rank;
    if (!reading->has_sides || rank == hp_min(a->shape[0], a->shape[1]) ||
        !(reading->contrast >= CLEAR_GAP))
        return review_sides(self, reading, doubt);
    bool *is_spare = calloc(a->shape[1], sizeof *is_spare), is_kept = false;
    const hp_reading_rules rules = {.scaling = reading->scaling, .tol = -1, .cleared = is_spare};
    hp_reading best;
    hp_status status = is_spare ? hp_find_spare_columns(reading, is_spare, self->error)
                                : hp_fail_memory(self->error, "the pivots");
    if (status == HP_OK)
        status = try_rules(self, rules, rank + 1, &best, &is_kept);
    free(is_spare);
    HP_TRY(status);
    hp_reading *judge = is_kept && best.form.rank == rank ? &best : reading;
    status = review_sides(self, judge, doubt);
    reading->form.consistent = judge->form.consistent;
    reading->is_borderline = judge->is_borderline;
    if (is_kept)
        hp_reading_free(self->device, &best);
    return status;
}

/* Where the pivots shrink step by step into the rounding errors, those that were left out may be as
 * real as the last that was taken. */
static hp_status doubt_zeros(const review *self, const hp_reading *reading, hp_doubt *doubt) {
    const hp_reading_rules eager = {reading->scaling, -1, .is_eager = true};
    hp_reading other;
    const hp_status status = hp_read_system(self->device, self->system, eager, &other, self->error);
    if (status == HP_OK && other.form.rank > reading->form.rank)
        *doubt = (hp_doubt){HP_IF_PRECISE, other.form.rank, other.form.consistent};
    hp_reading_free(self->device, &other);
    return status == HP_ERROR_VALUE ? HP_OK : status;
}

/* Keeps the likelier of two readings and frees the other, whose verdict is the doubt. */
static hp_status choose(review *self, belief milder, hp_reading *reading, hp_reading other,
                        hp_doubt *doubt) {
    if (milder >= LIKELY) {
        const hp_reading earlier = *reading;
        *reading = other, other = earlier, self->replacements++;
    }
    hp_status status = HP_OK;
    if (milder != CERTAIN && doubt->reason == HP_NO_DOUBT) {
        status = review_sides(self, &other, doubt);
        *doubt = (hp_doubt){milder == LIKELY ? HP_IF_PRECISE : HP_IF_ROUGH, other.form.rank,
                            other.form.consistent};
    }
    hp_reading_free(self->device, &other);
    return status;
}

static hp_status review_pivots(review *self, hp_reading *reading, hp_doubt *doubt) {
    const int64_t rank = reading->form.rank;
    const bool firm = rank == 0 || is_firm(self, reading);
    if (firm && !(self->seeks_doubt && reading->contrast >= CONTRAST))
        return HP_OK;
    const double least_gap = firm && !hp_is_balance(&reading->system) ? CONTRAST : 0;
    hp_distance distance;
    HP_TRY(hp_distance_of_pivots(reading, &self->losses, least_gap, &distance, self->error));
    belief milder = belief_in(self, reading, distance);
    if (milder < LIKELY) {
        if (self->seeks_doubt && doubt->reason == HP_NO_DOUBT &&
            distance.roundings < fading_of(reading) && distance.gap < CLEAR_GAP)
            HP_TRY(doubt_zeros(self, reading, doubt));
        if (!self->seeks_doubt || doubt->reason != HP_NO_DOUBT ||
            (milder == RULED_OUT && !may_hide_pivot(self, reading, distance)))
            return HP_OK;
        milder = POSSIBLE;
    }
    hp_reading other;
    bool is_kept = false;
    const hp_status status = drop_pivots(self, reading, distance, &milder, &other, &is_kept);
    if (is_kept && status == HP_OK)
        return choose(self, milder, reading, other, doubt);
    if (is_kept)
        hp_reading_free(self->device, &other);
    if (doubt->reason == HP_NO_DOUBT) /* no one column is to blame */
        *doubt = (hp_doubt){HP_IF_ROUGH, rank - 1, reading->form.consistent};
    return status;
}

hp_status hp_review(const hp_device *device, const hp_system_views *system, hp_reading *reading,
                    hp_doubt *doubt, hp_error *error) {
    review self = {device, system, .epsilon = hp_real_epsilon(reading->system.terms.dtype),
                   .seeks_doubt = doubt != NULL, .error = error};
    hp_doubt found = {.reason = HP_NO_DOUBT};
    hp_status status = hp_find_losses(&reading->system, &self.losses, error);
    /* Each new reading is reviewed in its turn, but only one that has kept the rank. */
    for (int kept = 0, again = 1; status == HP_OK && again && kept < 2;) {
        const int64_t rank = reading->form.rank, earlier = self.replacements;
        status = review_pivots(&self, reading, &found);
        again = self.replacements > earlier, kept += reading->form.rank == rank;
    }
    if (status == HP_OK)
        status = judge_sides(&self, reading, &found);
    free(self.losses.grains);
    if (doubt)
        *doubt = found;
    return status;
}
