/* The interpreter follows each block five times: in 8, 3 and 1 steps, and in 1 step from two starts
 * that differ by rounding. Their spread is its doubt. Two lengths of step would not do, since in a
 * long block their results often meet by chance. */
#include "sweep/spot_check/comparison.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/real.h"

enum { START, FINE, MEDIUM, COARSE, NUDGED_UP, NUDGED_DOWN, DOUBT, LARGEST, SPARE, STATES };
/* Allowed beside the doubt: so many roundings and tolerances of a value, and a share of its
 * change. */
enum { ROUNDINGS = 256, TOLERANCES = 16, ROUNDINGS_IN_NUDGE = 8 };
static const double share_in_float64 = 1e-4, share_in_float32 = 1e-2;
/* A change is resolved if the doubt is under this share of it. Others are not judged. */
static const double resolved_share = 0.05;

/* With delays, the tangent vectors have a history that the interpreter lacks. */
static hp_reference reference_of(const hp_task *task) {
    return (hp_reference){
        .n = task->analysis.variables,
        .vectors = task->analysis.has_delay ? 0 : HP_SEEN_VECTORS(task->analysis.vectors),
        .has_volume = task->analysis.integrates_trace};
}

size_t hp_comparison_count(const hp_task *task) {
    const hp_reference reference = reference_of(task);
    return hp_system_describe(task->system).parameters + hp_system_scratch_count(task->system) +
           hp_reference_room(&reference) + STATES * (size_t)hp_state_length(&reference);
}

hp_comparison hp_comparison_of(const hp_task *task, hp_model model) {
    hp_reference reference = reference_of(task);
    reference.model = model;
    reference.room = model.scratch + hp_system_scratch_count(task->system);
    return (hp_comparison){reference, task->run.real, task->run.tolerance,
                           hp_model_role_values(&model).turns,
                           reference.room + hp_reference_room(&reference)};
}

static double *state_of(const hp_comparison *self, int which) {
    return self->room + (size_t)which * hp_state_length(&self->reference);
}

static double time_of(const double *seen) {
    return seen[HP_SEEN_TIME] + seen[HP_SEEN_TIME_LOW];
}

/* Its growth follows it. */
static const double *vector_of(const hp_comparison *self, const double *seen, int k) {
    return seen + HP_SEEN_VECTOR(self->reference.n, k);
}

static void load(const hp_comparison *self, const double *seen, double *state) {
    const size_t n = self->reference.n;
    memcpy(state, seen + HP_SEEN_STATE, n * sizeof *state);
    for (int k = 0; k < self->reference.vectors; k++)
        memcpy(state + (1 + k) * n, vector_of(self, seen, k), n * sizeof *state);
    state[hp_volume_place(&self->reference)] = 1;
    state[hp_volume_place(&self->reference) + 1] = 0;
}

/* Fills the states. Returns false if the way was not smooth. */
static bool follow(const hp_comparison *self, const double *seen, double h) {
    const hp_reference *reference = &self->reference;
    bool is_smooth = true;
    load(self, seen, state_of(self, START));
    for (int which = FINE; which <= NUDGED_DOWN; which++) {
        const double nudge = ROUNDINGS_IN_NUDGE * hp_real_epsilon(self->real) *
                             ((which == NUDGED_UP) - (which == NUDGED_DOWN));
        double *state = state_of(self, which);
        load(self, seen, state);
        for (int i = 0; i < reference->n; i++) /* unevenly, so that equal variables part */
            state[i] *= 1 + nudge / (1 + i % 3);
        is_smooth &= hp_reference_follow(reference, time_of(seen) * (1 + nudge), h,
                                         which == FINE     ? 8
                                         : which == MEDIUM ? 3
                                                           : 1,
                                         state);
    }
    const double *coarse = state_of(self, COARSE);
    for (int i = 0; i < hp_state_length(reference); i++)
        state_of(self, DOUBT)[i] = 2 * fabs(coarse[i] - state_of(self, FINE)[i]) +
                                   16 * fabs(state_of(self, MEDIUM)[i] - state_of(self, FINE)[i]) +
                                   fabs(coarse[i] - state_of(self, NUDGED_UP)[i]) +
                                   fabs(coarse[i] - state_of(self, NUDGED_DOWN)[i]);
    return is_smooth;
}

/* One quantity at the end of a block. `size` is that of the numbers that round into it. */
typedef struct {
    double error, change, doubt, size;
} outcome;

static bool is_resolved(outcome of) {
    return of.doubt < resolved_share * of.change && isfinite(of.change + of.size);
}

static bool is_miss(const hp_comparison *self, outcome of) {
    const bool is_single = self->real == HP_FLOAT32;
    const double epsilon = hp_real_epsilon(self->real);
    const double allowed = of.doubt +
                           (is_single ? share_in_float32 : share_in_float64) * of.change +
                           (ROUNDINGS * epsilon + TOLERANCES * self->tolerance) * of.size +
                           (is_single ? FLT_MIN : DBL_MIN) / epsilon;
    return is_resolved(of) && of.size < (is_single ? 0x1p100 : INFINITY) && !(of.error <= allowed);
}

static bool report(hp_miss *miss, const char *what, double found, double expected) {
    snprintf(miss->what, sizeof miss->what, "%s", what);
    miss->found = found;
    miss->expected = expected;
    return false;
}

static bool report_variable(const hp_comparison *self, int i, double found, double expected,
                            hp_miss *miss) {
    const char *name = hp_system_names(self->reference.model.system, HP_VARIABLE_NAMES);
    for (; i > 0; i--)
        name = strchr(name, ' ') + 1;
    report(miss, name, found, expected);
    miss->what[strcspn(miss->what, " ")] = '\0';
    return false;
}

static double distance(const hp_comparison *self, int i, double a, double b) {
    return fabs(self->turns[i] > 0 ? remainder(a - b, self->turns[i]) : a - b);
}

static outcome outcome_of_variable(const hp_comparison *self, int i, double found, double terms) {
    const double start = state_of(self, START)[i], end = state_of(self, FINE)[i];
    return (outcome){distance(self, i, found, end), fabs(end - start), state_of(self, DOUBT)[i],
                     state_of(self, LARGEST)[i] + fabs(end) + fabs(self->turns[i]) + terms};
}

static bool variables_agree(const hp_comparison *self, const double *before, const double *after,
                            hp_miss *miss) {
    const double h = time_of(after) - time_of(before), *found = after + HP_SEEN_STATE;
    double *terms = state_of(self, SPARE);
    hp_model_magnitudes(&self->reference.model, time_of(before), before + HP_SEEN_STATE, terms);
    for (int i = 0; i < self->reference.n; i++)
        if (is_miss(self, outcome_of_variable(self, i, found[i], h * terms[i])))
            return report_variable(self, i, found[i], state_of(self, FINE)[i], miss);
    return true;
}

/* The inner product of the kernel's frame. */
static double dot(const hp_comparison *self, const double *seen, const double *a, const double *b) {
    const double *metric = seen + HP_SEEN_STATE + self->reference.n;
    double sum = 0;
    for (int i = 0; i < self->reference.n; i++)
        sum += metric[i] * a[i] * b[i];
    return sum;
}

static double length_of(const hp_comparison *self, const double *seen, const double *a) {
    return sqrt(dot(self, seen, a, a));
}

/* The rounding of the Jacobian times vector k over a block, in units of the machine epsilon. */
static double noise_of_vector(const hp_comparison *self, const double *before, const double *after,
                              int k) {
    double *terms = state_of(self, SPARE);
    hp_model_tangent_magnitudes(&self->reference.model, time_of(before), before + HP_SEEN_STATE,
                                vector_of(self, before, k), terms);
    return (time_of(after) - time_of(before)) * length_of(self, after, terms);
}

/* A vector times its growth is its image, less the parts of that along the vectors before it. */
static bool vector_agrees(const hp_comparison *self, const double *before, const double *after,
                          int k, hp_miss *miss) {
    const size_t n = self->reference.n, place = (1 + k) * n;
    const double *start = state_of(self, START) + place, *image = state_of(self, FINE) + place;
    const double *found = vector_of(self, after, k), *first = vector_of(self, after, 0);
    const double earlier = vector_of(self, before, k)[n], growth = exp(found[n] - earlier);
    const double overlap = k > 0 ? dot(self, after, first, image) : 0;
    const double size = length_of(self, after, start) + length_of(self, after, image) +
                        noise_of_vector(self, before, after, k);
    double *error = state_of(self, SPARE), *change = error + n;
    size_t worst = 0;
    for (size_t i = 0; i < n; i++) {
        error[i] = growth * found[i] - (image[i] - overlap * first[i]);
        change[i] = image[i] - start[i];
        worst = fabs(error[i]) <= fabs(error[worst]) ? worst : i;
    }
    const outcome of = {length_of(self, after, error), length_of(self, after, change),
                        length_of(self, after, state_of(self, DOUBT) + place),
                        size * (1 + fabs(earlier))};
    return !is_miss(self, of) ||
           report(miss, "a component of a tangent vector", growth * found[worst],
                  image[worst] - overlap * first[worst]);
}

static bool volume_agrees(const hp_comparison *self, const double *before, const double *after,
                          hp_miss *miss) {
    const int place = hp_volume_place(&self->reference);
    const double earlier = before[HP_SEEN_LOG_VOLUME], *end = state_of(self, FINE) + place;
    const double found = exp(after[HP_SEEN_LOG_VOLUME] - earlier);
    const outcome of = {fabs(found - *end), fabs(*end - 1), state_of(self, DOUBT)[place],
                        (1 + end[0] + end[1]) *
                            (1 + fabs(earlier) + noise_of_vector(self, before, after, 0))};
    return !is_miss(self, of) || report(miss, "the growth of a volume", found, *end);
}

static bool is_known(double status) {
    return status >= 0 && status <= HP_POINT_STIFF && status == floor(status);
}

bool hp_start_agrees(const hp_comparison *self, const double *start, const double *seen,
                     hp_miss *miss) {
    const double rounding = ROUNDINGS * hp_real_epsilon(self->real), *found = seen + HP_SEEN_STATE;
    miss->time = 0;
    memset(state_of(self, LARGEST), 0, self->reference.n * sizeof(double));
    if (time_of(seen) != 0)
        return report(miss, "the orbit's own time", time_of(seen), 0);
    if (!is_known(seen[HP_SEEN_STATUS]))
        return report(miss, "the point's status", seen[HP_SEEN_STATUS], HP_POINT_PENDING);
    for (int i = 0; seen[HP_SEEN_STATUS] == HP_POINT_PENDING && i < self->reference.n; i++)
        if (!(distance(self, i, found[i], start[i]) <=
              rounding * (fabs(start[i]) + fabs(self->turns[i])) + FLT_MIN))
            return report_variable(self, i, found[i], start[i], miss);
    return true;
}

/* Whether float32 holds the terms of the equations, their derivatives and their reciprocals. */
static bool is_in_range(const hp_comparison *self, const double *seen) {
    return self->real != HP_FLOAT32 || hp_model_largest_term(&self->reference.model, time_of(seen),
                                                             seen + HP_SEEN_STATE) < 0x1p120;
}

bool hp_block_agrees(const hp_comparison *self, const double *before, const double *after,
                     hp_miss *miss) {
    const double h = time_of(after) - time_of(before);
    const bool has_jumped = after[HP_SEEN_CALM] - before[HP_SEEN_CALM] < 0.99 * h;
    double *largest = state_of(self, LARGEST); /* a variable's past sizes set its tolerance too */
    for (int i = 0; i < self->reference.n; i++)
        largest[i] = fmax(largest[i], fabs(before[HP_SEEN_STATE + i]));
    if (after[HP_SEEN_STATUS] != HP_POINT_PENDING || after[HP_SEEN_SEGMENT] != 0)
        return true;
    miss->time = time_of(before);
    if (!(h >= 0))
        return report(miss, "the length of a step", h, fabs(h));
    if (h == 0 || has_jumped || !follow(self, before, h) || !is_in_range(self, before))
        return true;
    miss->time = time_of(after);
    bool agrees = variables_agree(self, before, after, miss);
    for (int k = 0; agrees && k < self->reference.vectors; k++)
        agrees = vector_agrees(self, before, after, k, miss);
    return agrees && (!self->reference.has_volume || volume_agrees(self, before, after, miss));
}

/* Whether the first step is so plain that the device must have taken it. In float32 the equations
 * may overflow where the interpreter's do not, so nothing is. */
static bool can_set_off(const hp_comparison *self, const double *seen, double h) {
    if (self->real == HP_FLOAT32 || !follow(self, seen, h))
        return false;
    bool moves = false;
    for (int i = 0; i < self->reference.n; i++)
        moves |= is_resolved(outcome_of_variable(self, i, 0, 0));
    for (int i = 0; i < hp_state_length(&self->reference); i++)
        moves &= state_of(self, DOUBT)[i] <=
                 32 * (fabs(state_of(self, START)[i]) + fabs(state_of(self, FINE)[i]));
    return moves;
}

bool hp_end_agrees(const hp_comparison *self, const double *before, const double *after,
                   double first_step, hp_miss *miss) {
    const double status = after[HP_SEEN_STATUS];
    const bool is_stuck =
        time_of(before) == 0 &&
        (status == HP_POINT_INVALID || (status == HP_POINT_PENDING && time_of(after) == 0));
    miss->time = time_of(before);
    if (!is_known(status))
        return report(miss, "the point's status", status, HP_POINT_PENDING);
    if (is_stuck && !hp_system_describe(self->reference.model.system).jumps &&
        can_set_off(self, before, first_step))
        return report(miss, "the longest step with a finite result", 0, first_step);
    return true;
}
