#include "sweep/equilibrium.h"

#include <float.h>
#include <math.h>

/* An eigenvalue this near the edge of stability, relative to the fastest rate, is neutral. */
static const double neutral_share = 1e-10;
/* Newton's method has converged once it has cut each component of the residual by this. */
static const double newton_gain = 1e-12;
static const double root_share = 4 * DBL_EPSILON; /* of the terms that make up a residual */
enum { MOST_NEWTON_ROUNDS = 50, VECTORS = 6 };

size_t hp_linearisation_count(const hp_system *system) {
    const size_t n = (size_t)hp_system_describe(system).variables;
    return VECTORS * n + 2 * n * n;
}

hp_linearisation hp_linearisation_create(hp_model model, double t, double *room) {
    const hp_system_shape shape = hp_system_describe(model.system);
    const size_t n = (size_t)shape.variables;
    double *matrices = room + VECTORS * n;
    for (size_t i = 0; i < n; i++)
        room[i] = 1;
    return (hp_linearisation){.model = model,
                              .roles = hp_model_role_values(&model),
                              .is_map = shape.is_map,
                              .t = t,
                              .units = room,
                              .residual = room + n,
                              .jacobian = {n, matrices, matrices + n * n, room + 2 * n},
                              .spare = {room + 3 * n, room + 4 * n, room + 5 * n}};
}

void hp_find_residual(const hp_linearisation *at, const double *x) {
    hp_model_sides(&at->model, at->t, x, at->residual);
    for (size_t i = 0; i < at->jacobian.n; i++) {
        const double turn = at->roles.turns[i];
        if (hp_system_role(at->model.system, (int)i) == HP_ROLE_CLOCK)
            at->residual[i] = 0;
        else if (at->is_map)
            at->residual[i] = remainder(at->residual[i] - x[i], turn > 0 ? turn : INFINITY);
    }
}

void hp_linearize_at(const hp_linearisation *at, const double *x) {
    hp_model_jacobian(&at->model, at->t, x, at->jacobian.entries);
    hp_dense_shift(&at->jacobian, at->is_map ? -1 : 0);
    hp_dense_balance(&at->jacobian, at->units);
}

bool hp_is_root(const hp_linearisation *at, const double *x, double share, const double *slack) {
    double *magnitudes = NULL; /* they take long, and are seldom needed */
    hp_find_residual(at, x);
    for (size_t i = 0; i < at->jacobian.n; i++) {
        const double excess = fabs(at->residual[i]) - (slack ? slack[i] : 0);
        if (excess <= 0)
            continue;
        if (!magnitudes)
            hp_model_magnitudes(&at->model, at->t, x, magnitudes = at->spare[0]);
        if (!(excess <= share * magnitudes[i] && isfinite(excess)))
            return false;
    }
    return true;
}

static double neutral_margin(const hp_linearisation *at) {
    const size_t n = at->jacobian.n;
    const double rate = at->is_map + hp_largest_entry(at->jacobian.entries, n * n);
    return rate == 0 ? DBL_MIN / DBL_EPSILON : neutral_share * rate;
}

/* No step can remove a residual that is mere rounding, and the attempt would stir the others. */
static void drop_rounding(const hp_linearisation *at, const double *x) {
    double *magnitudes = at->spare[0];
    hp_model_magnitudes(&at->model, at->t, x, magnitudes);
    for (size_t i = 0; i < at->jacobian.n; i++)
        if (fabs(at->residual[i]) <= root_share * magnitudes[i] && isfinite(magnitudes[i]))
            at->residual[i] = 0;
}

/* The margin keeps the step finite along a line of equilibria. */
static bool take_newton_step(const hp_linearisation *at, double *x, double *slack) {
    const hp_dense *a = &at->jacobian;
    const size_t n = a->n;
    double *step = at->spare[1];
    hp_linearize_at(at, x);
    hp_dense_shift(a, -neutral_margin(at));
    if (!hp_dense_invert(a))
        return false;
    for (size_t i = 0; i < n; i++) {
        step[i] = 0;
        for (size_t j = 0; j < n; j++)
            step[i] += a->inverse[i * n + j] * (at->residual[j] / at->units[j]);
        x[i] -= at->units[i] * step[i];
    }
    for (size_t i = 0; i < n; i++) {
        double terms = 0;
        for (size_t j = 0; j < n; j++)
            terms += fabs(a->entries[i * n + j] * step[j]);
        slack[i] = fmax(slack[i], newton_gain * at->units[i] * terms);
    }
    return isfinite(hp_largest_entry(x, n));
}

bool hp_find_root(const hp_linearisation *at, double *x, double *slack) {
    for (size_t i = 0; i < at->jacobian.n; i++)
        slack[i] = 0;
    for (int round = 0; round < MOST_NEWTON_ROUNDS; round++) {
        if (hp_is_root(at, x, root_share, slack))
            return true;
        drop_rounding(at, x);
        if (!take_newton_step(at, x, slack))
            return false;
    }
    return false;
}

/* Makes the unstable eigenvalues just those with a positive real part. A map's multiplier m, which
 * the matrix has as m - 1, becomes (m + 1) / (m - 1). */
static bool move_to_half_plane(const hp_linearisation *at, double margin) {
    const hp_dense *a = &at->jacobian;
    hp_dense_shift(a, -margin);
    if (!at->is_map)
        return true;
    if (!hp_dense_invert(a))
        return false;
    for (size_t i = 0; i < a->n * a->n; i++)
        a->entries[i] = 2 * (1 + margin) * a->inverse[i];
    hp_dense_shift(a, 1);
    return true;
}

/* (I + sign J) / 2 projects on the unstable directions, so its trace counts them. */
int hp_count_unstable(const hp_linearisation *at, hp_neutral neutral) {
    const hp_dense *a = &at->jacobian;
    if (!move_to_half_plane(at, neutral * neutral_margin(at)) || !hp_dense_take_sign(a))
        return -1;
    hp_dense_shift(a, 1);
    double twice = 0;
    for (size_t i = 0; i < a->n; i++)
        twice += a->entries[i * a->n + i];
    return (int)lround(twice / 2);
}

hp_determinant hp_characteristic(const hp_linearisation *at, const double *x, double rate) {
    hp_linearize_at(at, x);
    hp_dense_shift(&at->jacobian, -rate);
    return hp_dense_determinant(&at->jacobian);
}

double hp_determinant_ratio(hp_determinant a, hp_determinant b) {
    return ldexp(a.mantissa / b.mantissa, a.power - b.power);
}

typedef struct {
    const hp_linearisation *at;
    const double *x, *direction;
    double rate;
    hp_determinant here;
} ray;

static bool is_linear_to(const ray *along, int power) {
    double *there = along->at->spare[2];
    const double distance = ldexp(1, power);
    for (size_t i = 0; i < along->at->jacobian.n; i++)
        there[i] = along->x[i] + distance * along->direction[i];
    const hp_determinant value = hp_characteristic(along->at, there, along->rate);
    return fabs(hp_determinant_ratio(value, along->here) - 1) <= 1e-3;
}

/* The distance is a power of two. It is bracketed in strides that double, and then bisected. */
double hp_linear_reach(const hp_linearisation *at, const double *x, const double *direction,
                       double rate) {
    enum { FIRST_POWER = -3, RESOLUTION = 3, MOST_POWER = 400 };
    const ray along = {at, x, direction, rate, hp_characteristic(at, x, rate)};
    const bool starts_inside = is_linear_to(&along, FIRST_POWER);
    int near = FIRST_POWER, stride = starts_inside ? RESOLUTION : -RESOLUTION;
    for (; is_linear_to(&along, near + stride) == starts_inside; stride *= 2) {
        near += stride;
        if (near > MOST_POWER || near < -MOST_POWER)
            return NAN;
    }
    while (stride > RESOLUTION || stride < -RESOLUTION) {
        stride /= 2;
        near += is_linear_to(&along, near + stride) == starts_inside ? stride : 0;
    }
    return ldexp(1, starts_inside ? near : near + stride);
}
