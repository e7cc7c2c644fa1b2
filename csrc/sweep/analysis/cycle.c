/* A near return proves nothing: a torus has them too, and so has the ghost of a cycle. There are
 * two proofs, both in float64. The orbit closes to within rounding, now or a little later. Or
 * Newton's method finds a stable cycle, and the orbit is in that part of its basin where the
 * contraction is at least half the linear one. */
#include "sweep/analysis/cycle.h"

#include "sweep/dense.h"
#include "sweep/iteration.h"

enum { MOST_VARIABLES_OF_NEWTON = 32, MOST_LATER_ITERATIONS = 1 << 14 };
/* How many times the rounding of a root an iteration may have. Those of a lap add up at random. */
static const double roundings_per_iteration = 64;
/* Two states may be the same if they differ by no more than this many of a lap's roundings. */
static const double near_state = 0x1p12;

/* Some iterations of the map, taken as one. */
typedef struct {
    const hp_model *once;
    hp_role_values roles;
    size_t n;
    int64_t period;
    double *state, *spare; /* vectors that each evaluation overwrites */
} lap;

/* A total need not come back, any more than a clock. */
static hp_role lap_role(const lap *self, int i) {
    const hp_role role = hp_system_role(self->once->system, i);
    return role == HP_ROLE_TOTAL ? HP_ROLE_CLOCK : role;
}

static void iterate(const lap *self, double t, int64_t count, double *x) {
    for (int64_t k = 0; k < count; k++)
        hp_iterate_map(self->once, self->roles.turns, t + (double)k, x, self->spare);
}

static void lap_sides(const lap *self, double t, const double *x, double *image) {
    iterate(self, t, self->period, hp_copy_numbers(image, x, self->n));
}

/* Those of the last iteration stand for all, so that a population in a deep dip keeps its digits.
 * It leaves the lap's image in `state`. */
static void lap_magnitudes(const lap *self, double t, const double *x, double *magnitudes) {
    const double last = t + (double)self->period - 1;
    iterate(self, t, self->period - 1, hp_copy_numbers(self->state, x, self->n));
    hp_model_magnitudes(self->once, last, self->state, magnitudes);
    /* Just before the wrap of a `mod`, its jump would pass for rounding. */
    double *beside = self->spare;
    for (size_t i = 0; i < self->n; i++)
        beside[i] = (1 - 0x1p-20) * self->state[i];
    hp_model_magnitudes(self->once, last, beside, beside);
    for (size_t i = 0; i < self->n; i++)
        magnitudes[i] = roundings_per_iteration * sqrt((double)self->period) *
                        fmax(fmin(magnitudes[i], 4 * beside[i]), self->roles.turns[i]);
    iterate(self, last, 1, self->state);
}

/* Clocks and totals get rows of zeros, so that their multipliers of 1 do not count. */
static void lap_jacobian(const lap *self, double t, const double *x, double *product) {
    const size_t n = self->n;
    double factor[MOST_VARIABLES_OF_NEWTON * MOST_VARIABLES_OF_NEWTON];
    for (size_t i = 0; i < n * n; i++)
        product[i] = i % (n + 1) == 0;
    hp_copy_numbers(self->state, x, n);
    for (int64_t k = 0; k < self->period; k++) {
        hp_model_jacobian(self->once, t + (double)k, self->state, factor);
        for (size_t j = 0; j < n; j++) {
            for (size_t i = 0; i < n; i++) {
                self->spare[i] = 0;
                for (size_t l = 0; l < n; l++)
                    self->spare[i] += factor[i * n + l] * product[l * n + j];
            }
            for (size_t i = 0; i < n; i++)
                product[i * n + j] = lap_role(self, (int)i) == HP_ROLE_CLOCK ? 0 : self->spare[i];
        }
        iterate(self, t + (double)k, 1, self->state);
    }
}

/* A cycle is a fixed point of its lap. */
#define hp_model lap
#define hp_model_role lap_role
#define hp_model_sides lap_sides
#define hp_model_jacobian lap_jacobian
#define hp_model_magnitudes lap_magnitudes
#include "kernels/study/equilibrium.h"
#undef hp_model

static double difference(const lap *self, size_t i, double a, double b) {
    if (lap_role(self, (int)i) == HP_ROLE_CLOCK)
        return 0;
    return self->roles.turns[i] > 0 ? remainder(a - b, self->roles.turns[i]) : a - b;
}

/* A state of a cycle, or one that may turn out to be. */
typedef struct {
    double t, *x;
    double *errors;     /* of each variable; NULL in a system too large for Newton's method */
    double *magnitudes; /* room for a vector */
} anchor;

/* The largest miss of a lap beyond the anchor's errors, in the lap's roundings. */
static double miss_of(const lap *self, const anchor *from) {
    lap_magnitudes(self, from->t, from->x, from->magnitudes);
    for (size_t i = 0; i < self->n; i++) {
        const double miss = fabs(difference(self, i, self->state[i], from->x[i])) -
                            (from->errors ? 2 * from->errors[i] : 0);
        self->spare[i] =
            miss <= DBL_MIN ? 0 : miss / (hp_root_share * fmin(from->magnitudes[i], DBL_MAX));
    }
    return hp_largest_entry(self->spare, self->n);
}

/* Iterates for as long as the miss shrinks fast enough to vanish in time. That needs no Jacobian,
 * and holds also for a neutral cycle, and for an unstable one on which a symmetry keeps the orbit.
 */
static bool closes_later(const lap *self, anchor *orbit) {
    enum { LEAST_ITERATIONS = 128 };
    const double first = miss_of(self, orbit);
    double miss = first;
    for (int64_t done = 0, more = self->period; miss > 1; more = done) {
        const double needed = log(first) * (double)done / (2 * MOST_LATER_ITERATIONS);
        if (done >= MOST_LATER_ITERATIONS ||
            (done >= LEAST_ITERATIONS && !(log(first / miss) > needed)))
            return false;
        iterate(self, orbit->t, more, orbit->x);
        orbit->t += (double)more;
        done += more;
        miss = miss_of(self, orbit);
    }
    return miss <= 1;
}

static double distance_between(const hp_linearisation *at, const double *a, const double *b) {
    double largest = 0;
    for (size_t i = 0; i < at->jacobian.n; i++)
        largest = fmax(largest, fabs(difference(&at->model, i, a[i], b[i])) / at->units[i]);
    return largest;
}

/* Even a triple root is only three first steps away. So where Newton's method goes much farther,
 * there is no root near. */
static bool find_near_root(const hp_linearisation *at, const double *end, double *x) {
    const double most_first_steps = 8;
    double first[MOST_VARIABLES_OF_NEWTON] = {0}, slack[MOST_VARIABLES_OF_NEWTON];
    for (int round = 0; round < HP_MOST_NEWTON_ROUNDS; round++) {
        if (hp_is_root(at, x, hp_root_share, round > 0 ? slack : NULL))
            return true;
        hp_drop_rounding(at, x);
        for (size_t i = 0; i < at->jacobian.n; i++)
            slack[i] = 0;
        if (!hp_take_newton_step(at, x, slack))
            return false;
        if (round == 0)
            hp_copy_numbers(first, x, at->jacobian.n);
        if (distance_between(at, x, end) > most_first_steps * distance_between(at, first, end))
            return false;
    }
    return false;
}

/* The orbit's miss, through the inverse at the root, would be its offset from the root if the map
 * were linear. Half of that must be left: on a torus or a cycle around the root, nothing is. This
 * also sets the root's errors. */
static bool draws_in(const hp_linearisation *at, const double *end, const anchor *root) {
    const hp_dense *a = &at->jacobian;
    hp_linearize_at(at, root->x);
    if (!hp_dense_invert(a))
        return false;
    lap_magnitudes(&at->model, root->t, root->x, root->magnitudes);
    hp_find_residual(at, end);
    double surplus = 0;
    for (size_t i = 0; i < a->n; i++) {
        double step = 0, error = 0;
        for (size_t j = 0; j < a->n; j++) {
            const double weight = a->inverse[i * a->n + j] / at->units[j];
            step += weight * at->residual[j];
            if (lap_role(&at->model, (int)j) != HP_ROLE_CLOCK)
                error += fabs(weight) * hp_root_share * root->magnitudes[j];
        }
        const double offset = difference(&at->model, i, end[i], root->x[i]) / at->units[i];
        surplus += (step - offset / 2) * offset + error * error;
        root->errors[i] = error * at->units[i];
    }
    return surplus >= 0;
}

/* If there is one, it takes the orbit's place. */
static bool find_attractor(const lap *self, const anchor *orbit) {
    double room[HP_LINEARISATION_ROOM(MOST_VARIABLES_OF_NEWTON)];
    double x[MOST_VARIABLES_OF_NEWTON] = {0}, errors[MOST_VARIABLES_OF_NEWTON] = {0};
    const hp_linearisation at =
        hp_linearisation_in(room, self->n, *self, self->roles, true, orbit->t);
    const anchor root = {orbit->t, hp_copy_numbers(x, orbit->x, self->n), errors,
                         orbit->magnitudes};
    if (!find_near_root(&at, orbit->x, x) || !draws_in(&at, orbit->x, &root) ||
        hp_count_unstable(&at, HP_NEUTRAL_IS_UNSTABLE) != 0)
        return false;
    hp_copy_numbers(orbit->x, x, self->n);
    hp_copy_numbers(orbit->errors, errors, self->n);
    return true;
}

/* Takes the orbit to its cycle, if that has this period or a divisor of it. */
static bool reach_cycle(const lap *self, anchor *orbit) {
    return miss_of(self, orbit) <= 1 || (orbit->errors && find_attractor(self, orbit)) ||
           closes_later(self, orbit);
}

/* Under a forcing the cycle must also close in later laps, of which some are far off. */
static bool repeats(const lap *self, anchor from) {
    enum { LAST_LAP = 1000 };
    if (!hp_system_describe(self->once->system).is_driven)
        return true;
    const double start = from.t;
    bool closes = true;
    for (int64_t laps = 1; closes && laps < LAST_LAP; laps += laps / 2 + 1) {
        const double t = start + (double)(laps * self->period);
        for (size_t i = 0; i < self->n; i++)
            from.x[i] += self->roles.rates[i] * (t - from.t);
        from.t = t;
        closes = miss_of(self, &from) <= near_state;
    }
    for (size_t i = 0; i < self->n; i++)
        from.x[i] -= self->roles.rates[i] * (from.t - start);
    return closes;
}

int64_t hp_prove_cycle(const hp_model *model, double t, const double *end, int64_t period,
                       double *room) {
    const size_t n = (size_t)hp_system_describe(model->system).variables;
    const lap whole = {model, hp_model_role_values(model), n, period, room, room + n};
    double errors[MOST_VARIABLES_OF_NEWTON] = {0};
    anchor orbit = {t, hp_copy_numbers(room + 2 * n, end, n),
                    n <= MOST_VARIABLES_OF_NEWTON ? errors : NULL, room + 3 * n};
    iterate(&whole, orbit.t++, 1, orbit.x); /* which takes the turns off a phase */
    if (!reach_cycle(&whole, &orbit))
        return 0;
    lap part = whole;
    for (part.period = 1; part.period < period; part.period++)
        if (period % part.period == 0 && miss_of(&part, &orbit) <= near_state &&
            reach_cycle(&part, &orbit) && repeats(&part, orbit))
            return part.period;
    return repeats(&whole, orbit) ? period : 0;
}
