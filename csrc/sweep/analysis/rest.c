/* Slowness proves nothing: a neuron between two spikes is slow too. An orbit is at rest if Newton's
 * method finds an equilibrium from its end, that equilibrium is stable, and the equations are
 * nearly linear over the orbit's last stretch, so that its stability decides. */
#include "sweep/analysis/rest.h"

#include <math.h>
#include <string.h>

#include "base/real.h"

/* Factors by which the motion has grown from one stretch to the next. */
static const double halved = 0.5, dying = 1e-3;
/* By this factor, the rates of the orbit's last stretch may differ from the equilibrium's. */
static const double nearly_linear = 1.5;
/* A variable that a whole run would move by this share of its size stands still. */
static const double unseen_in_run = 1e-11;
enum { TIMES_TRIED = 32 };

/* The share of its terms that a right side may have at an orbit that stands still. */
static double rounding_at_rest(hp_dtype real) {
    return (real == HP_FLOAT32 ? 32 : 1024) * hp_real_epsilon(real);
}

/* An orbit that stands still, to the last digits, rests even where the equilibrium is unstable or
 * the equations have a kink. A variable that has decayed to the end of the range is 0. */
static bool stands_on_root(const hp_linearisation *at, hp_dtype real, double *x) {
    for (size_t i = 0; i < at->jacobian.n; i++)
        x[i] = fabs(x[i]) < (real == HP_FLOAT32 ? 0x1p-90 : 0x1p-890) ? 0 : x[i];
    return hp_is_root(at, x, rounding_at_rest(real), NULL);
}

/* Along a line of equilibria, as free rotors have, a speed is known only to the rounding of the
 * forces, and Newton's method cannot make it 0. It is none if it would hardly move its position,
 * or if that rounding explains it, in the time of the fastest rate. */
bool hp_find_rest(const hp_linearisation *at, const hp_run *run, double *root, double *slack) {
    const size_t n = at->jacobian.n;
    if (hp_find_root(at, root, slack))
        return true;
    hp_linearize_at(at, root);
    double *magnitudes = at->spare[1];
    hp_model_magnitudes(&at->model, at->t, root, magnitudes);
    const double share = rounding_at_rest(HP_FLOAT64);
    const double rate = hp_neutral_margin(at) / hp_neutral_share;
    for (size_t i = 0; i < n; i++) {
        slack[i] = unseen_in_run * (at->roles.turns[i] > 0 ? at->roles.turns[i] : fabs(root[i])) /
                   run->time;
        for (size_t j = 0; j < n; j++)
            slack[i] += share * magnitudes[j] / at->units[j] * at->units[i] *
                        fabs(at->jacobian.entries[i * n + j]) / rate;
    }
    return isfinite(hp_largest_entry(root, n) + hp_largest_entry(slack, n)) &&
           hp_is_root(at, root, share, slack);
}

/* Whether the forcing leaves the root alone, at times all over another such run. */
static bool stays_root(hp_linearisation at, const hp_run *run, double *x, const double *slack) {
    for (int tried = 1; tried <= TIMES_TRIED; tried++) {
        const double share = fmod(tried * 0.6180339887498949, 1) / (TIMES_TRIED / 2.0);
        const double later = at.is_map ? ceil(share * run->time) + tried % 2 : share * run->time;
        at.t += later;
        for (size_t i = 0; i < at.jacobian.n; i++)
            x[i] += at.roles.rates[i] * later;
        if (!hp_is_root(&at, x, rounding_at_rest(run->real), slack))
            return false;
    }
    return true;
}

static bool has_like_rates(hp_determinant a, hp_determinant b) {
    const double ratio = hp_determinant_ratio(a, b);
    return ratio < nearly_linear && ratio > 1 / nearly_linear;
}

/* Tries the orbit's end, and the corner of its last box on that side. Rates that are slow beside
 * the run count as alike. */
static bool is_nearly_linear(const hp_linearisation *at, const hp_run *run, const double *root,
                             const double *end, const double *extents) {
    const double slow = 10 / run->time;
    const hp_determinant at_root = hp_characteristic(at, root, slow);
    double *corner = at->spare[2];
    for (size_t i = 0; i < at->jacobian.n; i++)
        corner[i] = root[i] + copysign(extents[i] / 2, end[i] - root[i]);
    return has_like_rates(hp_characteristic(at, end, slow), at_root) &&
           has_like_rates(hp_characteristic(at, corner, slow), at_root);
}

/* Under a forcing or a delay the eigenvalues mean nothing, and the motion must be seen to die.
 * Otherwise a neutral direction is allowed only where it is seen to shrink, since a centre has one
 * too. */
static bool attracts(const hp_linearisation *at, const double *root, double growth) {
    const hp_system_shape shape = hp_system_describe(at->model.system);
    if ((shape.is_driven || shape.delays > 0) && growth < halved)
        return true;
    if (shape.delays > 0 || (shape.is_driven && growth >= hp_shrinking_motion))
        return false;
    hp_linearize_at(at, root);
    const hp_neutral neutral =
        growth < hp_shrinking_motion ? HP_NEUTRAL_IS_STABLE : HP_NEUTRAL_IS_UNSTABLE;
    return hp_count_unstable(at, neutral) == 0;
}

/* Whether the equations are in motion whatever the state: they are all clocks, or they have a clock
 * that drives nothing, and so may be an angle or a position. */
static bool has_free_clock(const hp_linearisation *at) {
    const bool is_driven = hp_system_describe(at->model.system).is_driven;
    return !is_driven && hp_largest_entry(at->roles.rates, at->jacobian.n) != 0;
}

bool hp_is_at_rest(const hp_run *run, const hp_point *point, const double *trend, bool is_suspect) {
    const double growth = trend[HP_TREND_GROWTH];
    if (!hp_may_be_dying(growth, is_suspect))
        return false;
    const hp_system_shape shape = hp_system_describe(point->model.system);
    const size_t n = (size_t)shape.variables;
    double *root = memcpy(point->room, point->final, n * sizeof *root);
    double *slack = memset(root + n, 0, n * sizeof *slack);
    const hp_linearisation at =
        hp_linearisation_create(point->model, run->transient + run->time + run->tail, slack + n);
    if (has_free_clock(&at))
        return false;
    if (growth == HP_TREND_HAS_RESTED)
        return true;
    /* Where a switch holds the orbit, the equations have no root to show for it. */
    const double switches = trend[HP_TREND_SWITCHES];
    if (switches == HP_STRETCH_SLIDES ||
        (switches == HP_STRETCH_JUMPS && (growth == 0 || growth >= dying)))
        return growth < dying;
    if (n > HP_MOST_DENSE_VARIABLES)
        return growth < dying && (!shape.is_driven || growth == 0);
    const bool is_proved =
        (growth == 0 && stands_on_root(&at, run->real, root)) ||
        (hp_find_rest(&at, run, root, slack) &&
         !hp_lies_past_reset(&at.model, at.t, root, point->final) &&
         ((growth > 0 && growth < dying) ||
          is_nearly_linear(&at, run, root, point->final, trend + HP_TREND_EXTENTS)) &&
         attracts(&at, root, growth));
    return is_proved && (!shape.is_driven || stays_root(at, run, root, slack));
}
