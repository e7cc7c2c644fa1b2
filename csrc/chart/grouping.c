#include "chart/grouping.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "base/interruption.h"
#include "chart/review.h"

/* An attractor is chosen among this many orbits that the known ones do not explain. */
enum { JURY = 32 };
/* So many orbits from all over a set come first, so that large attractors are found first. */
enum { SCOUTS = 4096 };
/* An orbit is inside an attractor within this many of the attractor's doubts. */
static const double doubts_inside = 2;
static const double seconds_per_comparison = 1e-8;

/* The work on one set. A signature has `traits` numbers, and then their doubts. */
typedef struct {
    const hp_orbits *orbits;
    int64_t first, traits;
    int32_t *labels;
    hp_attractor *found;
    int32_t count, room, last_match;
    double *pool; /* the signatures of the attractors */
    double *jury; /* and of the orbits that wait */
    int64_t jurors[JURY];
    int seated;
    bool is_crowded;
} census;

static hp_standing standing_of(const census *self, int64_t orbit) {
    return hp_standing_of(self->orbits, self->first + orbit);
}

static double value_of(const census *self, const void *array, int64_t orbit) {
    return hp_real_get(array, self->orbits->real, self->first + orbit);
}

static double *juror(const census *self, int seat) {
    return self->jury + 2 * self->traits * seat;
}

/* Into the first free seat. */
static double *read_signature(const census *self, int64_t orbit) {
    double *signature = juror(self, self->seated);
    const int64_t length = 2 * self->traits, start = (self->first + orbit) * length;
    for (int64_t k = 0; k < length; k++)
        signature[k] = hp_real_get(self->orbits->signatures, self->orbits->real, start + k);
    return signature;
}

/* Whether an orbit may be on this attractor, for all that its own doubts leave open. */
static bool explains(const census *self, const hp_attractor *known, const double *signature,
                     bool is_chaotic) {
    const int64_t n = self->traits;
    bool fits = known->is_chaotic == is_chaotic;
    for (int64_t k = 0; fits && k < n; k++)
        fits = fabs(signature[k] - known->signature[k]) <=
               signature[n + k] + doubts_inside * known->signature[n + k];
    return fits;
}

/* Neighbours mostly share their attractor, so the last match is tried first. Returns -1 for none.
 */
static int32_t find_explanation(census *self, const double *signature, bool is_chaotic) {
    if (self->count > 0 && explains(self, &self->found[self->last_match], signature, is_chaotic))
        return self->last_match;
    for (int32_t k = 0; k < self->count; k++)
        if (explains(self, &self->found[k], signature, is_chaotic))
            return self->last_match = k;
    return -1;
}

/* Whether each of two orbits is inside the other's doubts. */
static bool agree(const census *self, const double *a, const double *b) {
    const int64_t n = self->traits;
    bool fits = true;
    for (int64_t k = 0; fits && k < n; k++)
        fits = fabs(a[k] - b[k]) <= doubts_inside * (a[n + k] < b[n + k] ? a[n + k] : b[n + k]);
    return fits;
}

/* The juror that most others agree with. So a few vague orbits cannot merge two attractors, and a
 * few that stayed in one part of an attractor cannot split it. */
static int elect(const census *self) {
    int best = 0, most = 0;
    for (int seat = 0; seat < self->seated && 4 * most <= 3 * self->seated; seat++) {
        int votes = 0;
        for (int other = 0; other < self->seated; other++)
            votes += agree(self, juror(self, seat), juror(self, other));
        best = votes > most ? seat : best;
        most = votes > most ? votes : most;
    }
    return best;
}

/* The mean of the signatures that agree with one juror's. */
static void average_voters(const census *self, int seat, double *mean) {
    const int64_t length = 2 * self->traits;
    int voters = 1;
    memcpy(mean, juror(self, seat), (size_t)length * sizeof *mean);
    for (int other = 0; other < self->seated; other++) {
        if (other == seat || !agree(self, juror(self, seat), juror(self, other)))
            continue;
        voters++;
        for (int64_t k = 0; k < length; k++)
            mean[k] += (juror(self, other)[k] - mean[k]) / voters;
    }
}

/* Makes an attractor of the jury, and dismisses the jurors that it explains. */
static void found_attractor(census *self, bool is_chaotic) {
    const int chosen = elect(self);
    hp_attractor *fresh = &self->found[self->count];
    *fresh = (hp_attractor){.signature = self->pool + 2 * self->traits * self->count,
                            .leader = self->jurors[chosen],
                            .place = self->count,
                            .is_chaotic = is_chaotic};
    self->count++;
    average_voters(self, chosen, fresh->signature);
    int kept = 0;
    for (int seat = 0; seat < self->seated; seat++) {
        if (seat == chosen || explains(self, fresh, juror(self, seat), is_chaotic))
            continue;
        memmove(juror(self, kept), juror(self, seat), 2 * (size_t)self->traits * sizeof(double));
        self->jurors[kept++] = self->jurors[seat];
    }
    self->seated = kept;
}

static void empty_jury_to(census *self, int most, bool is_chaotic) {
    while (self->seated > most && self->count < self->room)
        found_attractor(self, is_chaotic);
    if (self->seated > most) {
        self->is_crowded = true;
        self->seated = 0;
    }
}

/* Finds the attractors of the orbits with one standing. A proved orbit needs no jury. */
static hp_status survey(census *self, hp_standing standing, hp_error *error) {
    const int64_t size = self->orbits->size, scouts = size > SCOUTS ? SCOUTS : 0;
    const bool is_chaotic = standing == HP_STANDING_CHAOTIC;
    for (int64_t turn = -scouts; turn < size && !self->is_crowded; turn++) {
        const int64_t orbit =
            turn < 0 ? (int64_t)(fmod((double)-turn * 0.6180339887498949, 1) * (double)size) : turn;
        if (standing_of(self, orbit) != standing)
            continue;
        HP_TRY(hp_check_interruption(seconds_per_comparison * (self->count + 1), error));
        const int32_t known = find_explanation(self, read_signature(self, orbit), is_chaotic);
        if (standing == HP_STANDING_PROVED)
            self->labels[orbit] = known;
        if (known >= 0)
            continue;
        self->jurors[self->seated++] = orbit;
        empty_jury_to(self, standing == HP_STANDING_PROVED ? 0 : JURY - 1, is_chaotic);
    }
    empty_jury_to(self, 0, is_chaotic);
    return HP_OK;
}

/* An orbit's distance from an attractor, which is 1 at its edge. It stops counting past `limit`. */
static double distance_from(const census *self, const hp_attractor *known, const double *signature,
                            double limit) {
    const int64_t n = self->traits;
    double distance = 0;
    for (int64_t k = 0; k < n && distance <= limit; k++) {
        const double gap = fabs(signature[k] - known->signature[k]);
        const double edge = doubts_inside * known->signature[n + k];
        if (!(gap <= distance * edge))
            distance = gap / edge;
    }
    return distance;
}

/* The nearest attractor that the orbit is inside. Failing that, an orbit with a verdict takes the
 * one that explains it, if no other does. */
static int32_t label_of(const census *self, int64_t orbit) {
    const hp_standing standing = standing_of(self, orbit);
    const bool is_chaotic = standing == HP_STANDING_CHAOTIC;
    const bool has_verdict = standing != HP_STANDING_UNJUDGED;
    const double *signature = read_signature(self, orbit);
    int32_t nearest = -1, explanation = -1, explanations = 0;
    double least = 1;
    for (int32_t k = 0; k < self->count; k++) {
        const hp_attractor *known = &self->found[k];
        const bool is_explained = explains(self, known, signature, is_chaotic);
        if (known->is_dropped || (!is_explained && has_verdict))
            continue;
        explanation = k;
        explanations++;
        const double distance = distance_from(self, known, signature, least);
        nearest = distance <= least ? k : nearest;
        least = distance <= least ? distance : least;
    }
    return nearest < 0 && explanations == 1 && has_verdict ? explanation : nearest;
}

/* Near a flip, a cycle may have been proved over two of its laps. */
static void enrol(const census *self, hp_attractor *known, int64_t orbit) {
    const void *times = self->orbits->cycle_times;
    known->members++;
    if (value_of(self, times, orbit) < 0.75 * value_of(self, times, known->leader))
        known->leader = orbit;
}

static hp_status label_orbits(census *self, hp_error *error) {
    for (int32_t k = 0; k < self->count; k++)
        self->found[k].members = 0;
    for (int64_t orbit = 0; orbit < self->orbits->size; orbit++) {
        HP_TRY(hp_check_interruption(seconds_per_comparison * (self->count + 1), error));
        const int32_t label = self->labels[orbit];
        if (label < 0 ? standing_of(self, orbit) != HP_STANDING_NONE
                      : self->found[label].is_dropped)
            self->labels[orbit] = label_of(self, orbit);
        if (self->labels[orbit] >= 0)
            enrol(self, &self->found[self->labels[orbit]], orbit);
    }
    return HP_OK;
}

/* Whether most of its orbits may as well be on another attractor. A few that are still on their way
 * there, as into a plane that attracts weakly, can seem steady by chance. */
static bool is_redundant(const census *self, const hp_attractor *known) {
    int heard = 0, shared = 0;
    for (int64_t orbit = 0; orbit < self->orbits->size && heard < HP_PANEL; orbit++) {
        if (self->labels[orbit] != known->place)
            continue;
        const double *signature = read_signature(self, orbit);
        bool is_shared = false;
        for (const hp_attractor *other = self->found; other < self->found + self->count; other++)
            is_shared |=
                other != known && !other->is_dropped && explains(self, other, signature, true);
        heard++;
        shared += is_shared;
    }
    return 2 * shared > heard;
}

static hp_status drop_redundant_chaos(census *self, hp_error *error) {
    bool has_dropped = false;
    for (int32_t k = self->count - 1; k >= 0; k--) {
        hp_attractor *known = &self->found[k];
        HP_TRY(hp_check_interruption(seconds_per_comparison * (double)self->orbits->size, error));
        known->is_dropped = known->is_chaotic && is_redundant(self, known);
        has_dropped |= known->is_dropped;
    }
    return has_dropped ? label_orbits(self, error) : HP_OK;
}

static int by_falling_share(const void *one, const void *other) {
    const hp_attractor *a = one, *b = other;
    return a->members != b->members ? (a->members < b->members ? 1 : -1) : a->place - b->place;
}

static void rank_attractors(census *self, hp_grouping grouping, int64_t set) {
    int64_t *members = grouping.members + set * self->room;
    int64_t *leaders = grouping.leaders + set * self->room;
    int8_t *regimes = grouping.regimes + set * self->room;
    qsort(self->found, (size_t)self->count, sizeof *self->found, by_falling_share);
    int32_t ranks[HP_MOST_ATTRACTORS];
    for (int32_t k = 0; k < self->room; k++) {
        members[k] = k < self->count ? self->found[k].members : 0;
        leaders[k] = members[k] ? self->found[k].leader : 0;
        regimes[k] = (int8_t)(members[k] ? self->found[k].regime : HP_REGIME_UNDEFINED);
        if (k < self->count)
            ranks[self->found[k].place] = members[k] ? k : -1;
    }
    for (int64_t orbit = 0; orbit < self->orbits->size; orbit++)
        self->labels[orbit] = self->labels[orbit] < 0 ? -1 : ranks[self->labels[orbit]];
}

static hp_status group_set(census *self, hp_grouping grouping, int64_t set, hp_error *error) {
    self->first = set * self->orbits->size;
    self->labels = grouping.labels + self->first;
    self->count = self->last_match = 0;
    self->is_crowded = false;
    for (int64_t orbit = 0; orbit < self->orbits->size; orbit++)
        self->labels[orbit] = -1;
    for (int standing = HP_STANDING_PROVED; standing <= HP_STANDING_CHAOTIC; standing++)
        HP_TRY(survey(self, (hp_standing)standing, error));
    HP_TRY(label_orbits(self, error));
    HP_TRY(drop_redundant_chaos(self, error));
    const hp_labelled_set labelled = {self->orbits, self->first, self->labels, self->found,
                                      self->count};
    HP_TRY(hp_review_attractors(&labelled, error));
    rank_attractors(self, grouping, set);
    return HP_OK;
}

hp_status hp_group_orbits(const hp_orbits *orbits, hp_grouping grouping, bool *is_crowded,
                          hp_error *error) {
    census self = {.orbits = orbits,
                   .traits = orbits->traits,
                   .room = (int32_t)hp_min(orbits->size, HP_MOST_ATTRACTORS)};
    const size_t length = 2 * (size_t)orbits->traits;
    self.found = malloc((size_t)(self.room + 1) * sizeof *self.found);
    self.jury = malloc((length * (size_t)(JURY + self.room) + 1) * sizeof *self.jury);
    hp_status status = HP_OK;
    *is_crowded = false;
    if (self.found && self.jury) {
        self.pool = self.jury + length * JURY;
        for (int64_t set = 0; set < orbits->sets && status == HP_OK; set++) {
            status = group_set(&self, grouping, set, error);
            *is_crowded |= self.is_crowded;
        }
    } else
        status = hp_fail_memory(error, "the attractors of a chart");
    free(self.found);
    free(self.jury);
    return status;
}
