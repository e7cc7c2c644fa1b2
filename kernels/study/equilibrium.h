/* Equilibria of a flow and fixed points of a map, in any units.
 *
 * The includer supplies the equations, as csrc/expr/system.h has them: hp_model, hp_role_values,
 * hp_model_sides, hp_model_jacobian, hp_model_magnitudes and hp_model_role. */
#ifndef HP_KERNELS_STUDY_EQUILIBRIUM_H
#define HP_KERNELS_STUDY_EQUILIBRIUM_H

#include "kernels/study/dense.h"

/* The equations at one state. The residual is what is zero at an equilibrium: a flow's right side,
 * or a map's less the state. A clock has none, since it is only a name for time. */
typedef struct {
    hp_model model;
    hp_role_values roles;
    bool is_map;
    double t;
    double *residual;
    hp_dense jacobian; /* of the residual, in the units */
    double *units;
    double *spare[3]; /* vectors that the functions below overwrite */
} hp_linearisation;

typedef enum { HP_NEUTRAL_IS_STABLE = 1, HP_NEUTRAL_IS_UNSTABLE = -1 } hp_neutral;

/* An eigenvalue this near the edge of stability, relative to the fastest rate, is neutral. */
HP_CONSTANT double hp_neutral_share = 1e-10;
/* Newton's method has converged once it has cut each component of the residual by this. */
HP_CONSTANT double hp_newton_gain = 1e-12;
HP_CONSTANT double hp_cancelled_share = 1e-8;       /* of a component, that the margin may leave */
HP_CONSTANT double hp_root_share = 4 * DBL_EPSILON; /* of the terms that make up a residual */
enum { HP_MOST_NEWTON_ROUNDS = 50, HP_LINEARISATION_VECTORS = 6 };

/* `room` has HP_LINEARISATION_ROOM(n) numbers. */
#define HP_LINEARISATION_ROOM(n) ((n) * (HP_LINEARISATION_VECTORS + 2 * (n)))

HP_OUT_OF_LINE hp_linearisation hp_linearisation_in(double *room, size_t n, hp_model model,
                                                    hp_role_values roles, bool is_map, double t) {
    double *matrices = room + HP_LINEARISATION_VECTORS * n;
    for (size_t i = 0; i < n; i++)
        room[i] = 1;
    const hp_linearisation at = {model,    roles,
                                 is_map,   t,
                                 room + n, {n, matrices, matrices + n * n, room + 2 * n},
                                 room,     {room + 3 * n, room + 4 * n, room + 5 * n}};
    return at;
}

HP_OUT_OF_LINE void hp_find_residual(const hp_linearisation *at, const double *x) {
    hp_model_sides(&at->model, at->t, x, at->residual);
    for (size_t i = 0; i < hp_order_of(&at->jacobian); i++) {
        const double turn = at->roles.turns[i];
        if (hp_model_role(&at->model, (int)i) == HP_ROLE_CLOCK)
            at->residual[i] = 0;
        else if (at->is_map)
            at->residual[i] = remainder(at->residual[i] - x[i], turn > 0 ? turn : (double)INFINITY);
    }
}

/* Finds only the Jacobian. */
HP_OUT_OF_LINE void hp_linearize_at(const hp_linearisation *at, const double *x) {
    hp_model_jacobian(&at->model, at->t, x, at->jacobian.entries);
    hp_dense_shift(&at->jacobian, at->is_map ? -1 : 0);
    hp_dense_balance(&at->jacobian, at->units);
}

/* Whether each component of the residual at x is within this share of the terms that make it up,
 * or within its slack. That may be NULL. */
HP_OUT_OF_LINE bool hp_is_root(const hp_linearisation *at, const double *x, double share,
                               const double *slack) {
    double *magnitudes = 0; /* they take long, and are seldom needed */
    hp_find_residual(at, x);
    for (size_t i = 0; i < hp_order_of(&at->jacobian); i++) {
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

HP_OUT_OF_LINE double hp_neutral_margin(const hp_linearisation *at) {
    const size_t n = hp_order_of(&at->jacobian);
    const double rate = at->is_map + hp_largest_entry(at->jacobian.entries, n * n);
    return rate == 0 ? DBL_MIN / DBL_EPSILON : hp_neutral_share * rate;
}

/* No step can remove a residual that is mere rounding, and the attempt would stir the others. */
HP_OUT_OF_LINE void hp_drop_rounding(const hp_linearisation *at, const double *x) {
    double *magnitudes = at->spare[0];
    hp_model_magnitudes(&at->model, at->t, x, magnitudes);
    for (size_t i = 0; i < hp_order_of(&at->jacobian); i++)
        if (fabs(at->residual[i]) <= hp_root_share * magnitudes[i] && isfinite(magnitudes[i]))
            at->residual[i] = 0;
}

/* The margin keeps the step finite along a line of equilibria. A component that is left as mere
 * error becomes 0, as an absent species is: else it would couple what is not coupled. */
HP_OUT_OF_LINE bool hp_take_newton_step(const hp_linearisation *at, double *x, double *slack) {
    const hp_dense *a = &at->jacobian;
    const size_t n = hp_order_of(a);
    double *step = at->spare[1];
    hp_linearize_at(at, x);
    hp_dense_shift(a, -hp_neutral_margin(at));
    if (!hp_dense_invert(a))
        return false;
    for (size_t i = 0; i < n; i++) {
        step[i] = 0;
        for (size_t j = 0; j < n; j++)
            step[i] += a->inverse[i * n + j] * (at->residual[j] / at->units[j]);
    }
    const double rounding = 16 * DBL_EPSILON * hp_largest_entry(step, n);
    for (size_t i = 0; i < n; i++) {
        const double next = x[i] - at->units[i] * step[i];
        x[i] = fabs(next) <= at->units[i] * rounding + hp_cancelled_share * fabs(x[i]) &&
                       isfinite(next)
                   ? 0
                   : next;
        double terms = 0;
        for (size_t j = 0; j < n; j++)
            terms += fabs(a->entries[i * n + j] * step[j]);
        slack[i] = fmax(slack[i], hp_newton_gain * at->units[i] * terms);
    }
    return isfinite(hp_largest_entry(x, n));
}

/* Newton's method, which also finds a point on a line of equilibria. The slack tells hp_is_root how
 * exact the root is. */
HP_OUT_OF_LINE bool hp_find_root(const hp_linearisation *at, double *x, double *slack) {
    for (size_t i = 0; i < hp_order_of(&at->jacobian); i++)
        slack[i] = 0;
    for (int round = 0; round < HP_MOST_NEWTON_ROUNDS; round++) {
        if (hp_is_root(at, x, hp_root_share, slack))
            return true;
        hp_drop_rounding(at, x);
        if (!hp_take_newton_step(at, x, slack))
            return false;
    }
    return false;
}

/* Makes the unstable eigenvalues just those with a positive real part. A map's multiplier m, which
 * the matrix has as m - 1, becomes (m + 1) / (m - 1). */
HP_OUT_OF_LINE bool hp_move_to_half_plane(const hp_linearisation *at, double margin) {
    const hp_dense *a = &at->jacobian;
    hp_dense_shift(a, -margin);
    if (!at->is_map)
        return true;
    if (!hp_dense_invert(a))
        return false;
    for (size_t i = 0; i < hp_order_of(a) * hp_order_of(a); i++)
        a->entries[i] = 2 * (1 + margin) * a->inverse[i];
    hp_dense_shift(a, 1);
    return true;
}

/* How many directions of the last Jacobian are unstable, or -1. It leaves twice the projection on
 * them in its place.
 * (I + sign J) / 2 projects on the unstable directions, so its trace counts them. */
HP_OUT_OF_LINE int hp_count_unstable(const hp_linearisation *at, hp_neutral neutral) {
    const hp_dense *a = &at->jacobian;
    if (!hp_move_to_half_plane(at, (int)neutral * hp_neutral_margin(at)) || !hp_dense_take_sign(a))
        return -1;
    hp_dense_shift(a, 1);
    double twice = 0;
    for (size_t i = 0; i < hp_order_of(a); i++)
        twice += a->entries[i * hp_order_of(a) + i];
    return (int)floor(twice / 2 + 0.5);
}

/* The determinant of the Jacobian at x, less a rate times the identity. It is the product of the
 * eigenvalues' distances from that rate, so its change from state to state says how far the
 * equations are from linear, whatever their units. */
HP_OUT_OF_LINE hp_determinant hp_characteristic(const hp_linearisation *at, const double *x,
                                                double rate) {
    hp_linearize_at(at, x);
    hp_dense_shift(&at->jacobian, -rate);
    return hp_dense_determinant(&at->jacobian);
}

HP_FUNCTION double hp_determinant_ratio(hp_determinant a, hp_determinant b) {
    return ldexp(a.mantissa / b.mantissa, a.power - b.power);
}

typedef struct {
    const hp_linearisation *at;
    const double *x, *direction;
    double rate;
    hp_determinant here;
} hp_ray;

HP_OUT_OF_LINE bool hp_is_linear_to(const hp_ray *along, int power) {
    double *there = along->at->spare[2];
    const double distance = ldexp(1.0, power);
    for (size_t i = 0; i < hp_order_of(&along->at->jacobian); i++)
        there[i] = along->x[i] + distance * along->direction[i];
    const hp_dense *a = &along->at->jacobian;
    hp_model_jacobian(&along->at->model, along->at->t, there, a->entries);
    hp_dense_shift(a, (along->at->is_map ? -1 : 0) - along->rate);
    hp_dense_take_units(a, along->at->units);
    const hp_determinant value = hp_dense_determinant(a);
    return fabs(hp_determinant_ratio(value, along->here) - 1) <= 1e-3;
}

/* How far from x, in multiples of a direction, the equations stay linear to about 1e-3. NaN if they
 * do at any distance, or at none. The last Jacobian must be that at x.
 * The distance is a power of two. It is bracketed in strides that double, and then bisected. */
HP_OUT_OF_LINE double hp_linear_reach(const hp_linearisation *at, const double *x,
                                      const double *direction, double rate) {
    enum { FIRST_POWER = -3, RESOLUTION = 3, MOST_POWER = 400 };
    hp_dense_shift(&at->jacobian, -rate);
    const hp_ray along = {at, x, direction, rate, hp_dense_determinant(&at->jacobian)};
    const bool starts_inside = hp_is_linear_to(&along, FIRST_POWER);
    int near = FIRST_POWER, stride = starts_inside ? RESOLUTION : -RESOLUTION;
    for (; hp_is_linear_to(&along, near + stride) == starts_inside; stride *= 2) {
        near += stride;
        if (near > MOST_POWER || near < -MOST_POWER)
            return NAN;
    }
    while (stride > RESOLUTION || stride < -RESOLUTION) {
        stride /= 2;
        near += hp_is_linear_to(&along, near + stride) == starts_inside ? stride : 0;
    }
    return ldexp(1.0, starts_inside ? near : near + stride);
}

#endif
