#include "linalg/review.h"

#include <stdlib.h>

#include "base/integer.h"
#include "base/real.h"
#include "linalg/belief.h"
#include "linalg/hidden_digits.h"
#include "linalg/origin.h"

/* Trials of lost pivots cost an elimination each: the multiply-adds that count as few. */
static const double WORK_OF_TRIALS = 0x1p28;
enum { TRIES = 3, MOST_TRIALS = 64 };

typedef struct {
    const hp_device *device;
    const hp_system_views *system;
    hp_history history;
    bool seeks_doubt;
    hp_error *error;
} review;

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
    const hp_status status =
        hp_distance_of_pivots(&trial, &self->history.losses, 0, &d, self->error);
    *holds = status == HP_OK && trial.form.rank >= other->form.rank &&
             hp_belief_in(&self->history, &trial, d) < HP_LIKELY;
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
    bool *struck = calloc(reading->system.a.shape[1] + 1, sizeof *struck);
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
                             hp_belief *milder, hp_reading *other, bool *is_kept) {
    const int64_t rank = reading->form.rank;
    const bool is_rounding = d.roundings <= HP_USUAL_ROUNDINGS;
    const bool needs_shift = d.grains > HP_USUAL && d.shifts <= HP_MOST_SHIFTS;
    const double share =
        fmin(1, 16 * fmax(d.roundings * self->history.epsilon, sqrt(self->history.epsilon)));
    hp_reading_rules rules = {.scaling = reading->scaling, .tol = -1};
    for (int k = 0; k < TRIES && !*is_kept; k++) {
        const double margin = is_rounding ? 0 : 2 * pow(4, k);
        rules.allowed =
            (hp_allowance){&self->history.losses, margin * fmax(1, needs_shift ? 0 : d.grains),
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
    if (is_plain || *milder < HP_LIKELY)
        return HP_OK;
    if (lost > MOST_TRIALS) {
        *milder = HP_LIKELY;
        return HP_OK;
    }
    HP_TRY(take_back_pivots(self, reading, false, rules, other, is_kept));
    *milder = other->form.rank == rank ? HP_CERTAIN : *milder;
    return HP_OK;
}

/* The errors change no pivot here, so the reading serves for both verdicts. */
static hp_status review_sides(const review *self, hp_reading *reading, hp_doubt *doubt) {
    if (reading->form.consistent)
        return HP_OK;
    hp_distance distance;
    HP_TRY(hp_distance_of_sides(reading, &self->history.losses, &distance, self->error));
    hp_belief milder = hp_belief_in(&self->history, reading, distance);
    if (milder == HP_RULED_OUT && hp_may_hide_solution(&self->history, reading, distance))
        milder = HP_POSSIBLE;
    reading->form.consistent = milder >= HP_LIKELY;
    reading->is_borderline &= milder != HP_CERTAIN;
    if (doubt->reason == HP_NO_DOUBT && (milder == HP_POSSIBLE || milder == HP_LIKELY))
        *doubt = (hp_doubt){milder == HP_LIKELY ? HP_IF_PRECISE : HP_IF_ROUGH, reading->form.rank,
                            milder == HP_POSSIBLE};
    return HP_OK;
}

/* Whether the solution meets the sides to half their own digits, so that it hides nothing. Under an
 * uneven scaling, a side's largest entry says nothing of the others. */
static bool is_plainly_met(const review *self, const hp_reading *reading) {
    return reading->form.consistent && !reading->is_borderline &&
           hp_scaling_is_even(&reading->system) &&
           hp_largest_remainder(reading, true) <= sqrt(self->history.epsilon);
}

/* Poor pivots make the solution so large that its rounding may hide a contradiction, or feign one.
 * The verdict then comes from the best columns that span as much. */
static hp_status judge_sides(const review *self, hp_reading *reading, hp_doubt *doubt) {
    const hp_view *a = &reading->system.a;
    const int64_t rank = reading->form.rank;
    if (!reading->has_sides || rank == hp_min(a->shape[0], a->shape[1]) ||
        !(reading->contrast >= HP_CONTRAST) || is_plainly_met(self, reading))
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
static hp_status choose(review *self, hp_belief milder, hp_reading *reading, hp_reading other,
                        hp_doubt *doubt) {
    if (milder >= HP_LIKELY) {
        const hp_reading earlier = *reading;
        *reading = other, other = earlier, self->history.replacements++;
    }
    hp_status status = HP_OK;
    if (milder != HP_CERTAIN && doubt->reason == HP_NO_DOUBT) {
        status = review_sides(self, &other, doubt);
        *doubt = (hp_doubt){milder == HP_LIKELY ? HP_IF_PRECISE : HP_IF_ROUGH, other.form.rank,
                            other.form.consistent};
    }
    hp_reading_free(self->device, &other);
    return status;
}

static hp_status review_pivots(review *self, hp_reading *reading, hp_doubt *doubt) {
    const int64_t rank = reading->form.rank;
    const bool firm = rank == 0 || hp_is_firm(&self->history, reading);
    if (firm && !(self->seeks_doubt && reading->contrast >= HP_CONTRAST))
        return HP_OK;
    const double least_gap = firm && !hp_is_balance(&reading->system) ? HP_CONTRAST : 0;
    hp_distance distance;
    HP_TRY(
        hp_distance_of_pivots(reading, &self->history.losses, least_gap, &distance, self->error));
    hp_belief milder = hp_belief_in(&self->history, reading, distance);
    if (milder < HP_LIKELY) {
        if (self->seeks_doubt && doubt->reason == HP_NO_DOUBT &&
            distance.roundings < hp_fading_of(reading) && distance.gap < HP_CLEAR_GAP)
            HP_TRY(doubt_zeros(self, reading, doubt));
        if (!self->seeks_doubt || doubt->reason != HP_NO_DOUBT ||
            (milder == HP_RULED_OUT && !hp_may_hide_pivot(&self->history, reading, distance)))
            return HP_OK;
        milder = HP_POSSIBLE;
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
    review self = {device,
                   system,
                   {.epsilon = hp_real_epsilon(reading->system.terms.dtype)},
                   .seeks_doubt = doubt != NULL,
                   .error = error};
    hp_doubt found = {.reason = HP_NO_DOUBT};
    hp_status status = hp_find_losses(&reading->system, &self.history.losses, error);
    if (status == HP_OK)
        hp_infer_losses(&reading->system, &self.history.losses);
    /* Each new reading is reviewed in its turn, but only one that has kept the rank. */
    for (int kept = 0, again = 1; status == HP_OK && again && kept < 2;) {
        const int64_t rank = reading->form.rank, earlier = self.history.replacements;
        status = review_pivots(&self, reading, &found);
        again = self.history.replacements > earlier, kept += reading->form.rank == rank;
    }
    if (status == HP_OK)
        status = judge_sides(&self, reading, &found);
    free(self.history.losses.grains);
    if (doubt)
        *doubt = found;
    return status;
}
