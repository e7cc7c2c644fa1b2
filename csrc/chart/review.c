#include "chart/review.h"

#include <math.h>
#include <stdlib.h>

#include "base/integer.h"
#include "base/interruption.h"

#include "kernels/sweep/layout.h"

/* Chaos is transient if orbits that were as chaotic at first have left it: the first share of its
 * orbits' number, or the second at a steady pace. */
static const double leaving_share = 0.25, steadily_leaving_share = 1e-3;
/* An early rate is as chaotic within this many errors of the whole run's, which is three standard
 * deviations of its own; but within no less and no more than these shares of that rate. */
static const double errors_of_early_rate = 7, least_early_share = 0.02, most_early_share = 0.5;
/* Regular motion has no regime unless this share of its panel agree. */
static const double agreeing_share = 0.75;
static const double seconds_per_orbit = 1e-8;

typedef struct {
    int64_t orbit;
    double exponent;
} witness;

static int by_exponent(const void *one, const void *other) {
    const witness *a = one, *b = other;
    return a->exponent != b->exponent ? (a->exponent > b->exponent ? 1 : -1)
                                      : (a->orbit > b->orbit ? 1 : -1);
}

static hp_standing standing_of(const hp_labelled_set *self, int64_t orbit) {
    return hp_standing_of(self->orbits, self->first + orbit);
}

static hp_regime regime_of(const hp_labelled_set *self, int64_t orbit) {
    return standing_of(self, orbit) == HP_STANDING_UNJUDGED
               ? HP_REGIME_UNDEFINED
               : (hp_regime)self->orbits->regimes[self->first + orbit];
}

/* The commonest regime, and the middle exponent of those that have it. One orbit may have come
 * late, or have closed by chance. */
static void hear_panel(const hp_labelled_set *self, hp_attractor *known) {
    const hp_orbits *orbits = self->orbits;
    witness panel[HP_PANEL];
    int votes[HP_REGIME_HYPERCHAOTIC + 1] = {0}, heard = 0, kept = 0;
    for (int64_t orbit = 0; orbit < orbits->size && heard < hp_min(known->members, HP_PANEL);
         orbit++)
        if (self->labels[orbit] == known->place && standing_of(self, orbit) != HP_STANDING_VAGUE) {
            const int64_t place = (self->first + orbit) * orbits->exponents_each;
            panel[heard++] = (witness){
                orbit, fmax(hp_real_get(orbits->exponents, orbits->real, place), -INFINITY)};
            votes[regime_of(self, orbit)]++;
        }
    for (int regime = HP_REGIME_EQUILIBRIUM; regime <= HP_REGIME_HYPERCHAOTIC; regime++)
        known->regime = votes[regime] > votes[known->regime] ? (hp_regime)regime : known->regime;
    for (int k = 0; k < heard; k++)
        if (regime_of(self, panel[k].orbit) == known->regime)
            panel[kept++] = panel[k];
    qsort(panel, (size_t)kept, sizeof *panel, by_exponent);
    known->leader = kept > 0 ? panel[(kept - 1) / 2].orbit : known->leader;
    if (!known->is_chaotic && kept < agreeing_share * heard)
        known->regime = HP_REGIME_UNDEFINED;
}

static void read_rate(const hp_labelled_set *self, hp_attractor *known) {
    const hp_orbits *orbits = self->orbits;
    const int64_t first = (self->first + known->leader) * orbits->exponents_each;
    double error = 0;
    for (int64_t k = first; k < first + orbits->exponents_each; k++) {
        const double exponent = hp_real_get(orbits->exponents, orbits->real, k);
        known->rate += exponent > 0 ? exponent : 0;
        error += exponent > 0 ? hp_real_get(orbits->errors, orbits->real, k) : 0;
    }
    known->leeway = fmin(fmax(errors_of_early_rate * error, least_early_share * known->rate),
                         most_early_share * known->rate);
}

/* Whether an orbit has escaped, or is on an attractor whose rate is plainly another. */
static bool has_left(const hp_labelled_set *self, int64_t orbit, const hp_attractor *chaos) {
    if (self->labels[orbit] < 0)
        return self->orbits->status[self->first + orbit] == HP_POINT_ESCAPED;
    const hp_attractor *own = &self->found[self->labels[orbit]];
    return !own->is_chaotic || fabs(own->rate - chaos->rate) > chaos->leeway + 2 * own->leeway;
}

/* Whether chaos that has lasted through some runs is seen to end in others. A transient ends at a
 * steady pace, so many short runs show that as well as one long run would. Orbits also leave the
 * neighbourhood of an attractor whose basin is riddled, but ever fewer do. */
static bool is_transient(const hp_labelled_set *self, const hp_attractor *known) {
    const hp_orbits *orbits = self->orbits;
    double soon = 0, late = 0; /* in two parts of the run that are about equally long */
    for (int64_t orbit = 0; orbit < orbits->size; orbit++) {
        const int64_t place = 2 * (self->first + orbit);
        const double first = hp_real_get(orbits->early_rates, orbits->real, place);
        if (!(fabs(first - known->rate) <= known->leeway && has_left(self, orbit, known)))
            continue;
        const bool is_late = hp_real_get(orbits->early_rates, orbits->real, place + 1) > first / 2;
        late += is_late;
        soon += !is_late;
    }
    const bool slackens = soon > 2 * late && soon - late >= 2 * sqrt(soon + late);
    return soon + late >=
           (slackens ? leaving_share : steadily_leaving_share) * (double)known->members;
}

hp_status hp_review_attractors(const hp_labelled_set *set, hp_error *error) {
    const double seconds = seconds_per_orbit * (double)set->orbits->size;
    for (hp_attractor *known = set->found; known < set->found + set->count; known++) {
        HP_TRY(hp_check_interruption(seconds, error));
        known->regime = regime_of(set, known->leader);
        if (standing_of(set, known->leader) != HP_STANDING_PROVED)
            hear_panel(set, known);
        if (known->is_chaotic)
            read_rate(set, known);
    }
    for (hp_attractor *known = set->found; known < set->found + set->count; known++) {
        HP_TRY(hp_check_interruption(seconds, error));
        if (known->is_chaotic && is_transient(set, known))
            known->members = 0;
    }
    return HP_OK;
}
