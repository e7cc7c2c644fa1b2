#include "sweep/curves/seeds.h"

#include <stdlib.h>

#include "base/interruption.h"

enum { MOST_NODES = 9 * 9, STARTS_AT_NODE = 32 };
static const double mere_rounding = 1e-9;
static const double reaches_in_spread = 1000;
static const double farthest_seed = 1e5; /* in spreads */
static const double slacks_to_rim = 777;

double hp_share_of_line(const hp_family *family, int axis, int line) {
    const int last = hp_last_line(family->n);
    const double extent = family->extents[axis];
    if (line > 0 && line < last)
        return extent * (line + (hp_uneven(2 * (size_t)line + (size_t)axis + 1) - 0.75) / 4) / last;
    const double gap_of_rim =
        fmin(slacks_to_rim * hp_window_slack(family->window), hp_grid_margin / 2);
    const double gap =
        line == 0 || line == last ? fmax(extent * hp_grid_margin, 2 * gap_of_rim) : gap_of_rim;
    return line <= 0 ? gap : extent - gap;
}

static bool is_isolated(const hp_linearisation *at, const double *values) {
    const size_t n = at->jacobian.n;
    const double rounding =
        hp_growth_of_rounding(values, n, at->is_map, hp_largest_entry(values, 2 * n));
    for (size_t i = 0; i < n; i++)
        if (fabs(values[2 * i] - at->is_map) + fabs(values[2 * i + 1]) <= rounding)
            return false;
    return true;
}

/* Seeks an equilibrium from the seed's state, where the family has its parameters. */
static bool settle(hp_family *family, hp_seed *seed, hp_curves *found) {
    const hp_linearisation *at = &family->at;
    const size_t n = at->jacobian.n;
    double room[HP_DESCENT_VECTORS * HP_MOST_CURVE_VARIABLES],
        report[HP_REPORT_LENGTH(HP_MOST_CURVE_VARIABLES)] = {0};
    double *const state = report + HP_REPORT_STATE;
    for (size_t i = 0; i < n; i++)
        at->units[i] = 1;
    hp_report_equilibrium(at, seed->place, room, report);
    if (report[HP_REPORT_STATUS] == HP_POINT_NO_EQUILIBRIUM || hp_has_running_clock(&at->model) ||
        hp_lies_past_reset(&at->model, 0, state, family->start))
        return false;
    const bool is_smooth = report[HP_REPORT_STATUS] == HP_POINT_OK;
    const bool is_seed = is_smooth && is_isolated(at, state + n);
    ++*(is_seed ? &found->isolated : is_smooth ? &found->in_lines : &found->on_switches);
    hp_take_off_turns(at, family->start, state);
    hp_copy_numbers(seed->place, state, n);
    return is_seed;
}

/* The nodes at which seeds are sought: a coarser grid with `side` along each axis, from its line
 * `first` on. That is -1 for the rim, which has no middle node. */
typedef struct {
    int side, first;
} lattice;

static const lattice rim = {3, -1};

static int count_nodes(lattice nodes) {
    return nodes.side * nodes.side + nodes.first;
}

/* The middle node comes first. */
static hp_seed move_to_node(hp_family *family, lattice nodes, int k) {
    const int n = family->n, side = nodes.side;
    const int node = (k - nodes.first + side * side / 2) % (side * side);
    const int stride = (hp_last_line(n) - 2 * nodes.first) / (side - 1);
    hp_seed seed = {
        .lines = {nodes.first + node / side * stride, nodes.first + node % side * stride}};
    for (int axis = 0; axis < 2; axis++)
        seed.place[n + axis] = hp_share_of_line(family, axis, seed.lines[axis]);
    hp_family_move(family, seed.place + n);
    return seed;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    return count ? values[count / 2] : 0;
}

/* Medians, since equilibria may run to infinity within the window. */
static void measure_variable(hp_family *family, const hp_seed *seeds, size_t count, int i) {
    double values[MOST_NODES];
    for (size_t k = 0; k < count; k++)
        values[k] = seeds[k].place[i];
    const double centre = family->centres[i] = median(values, count);
    size_t moved = 0;
    for (size_t k = 0; k < count; k++) {
        values[moved] = fabs(hp_family_difference(family, i, family->centres, seeds[k].place));
        moved += values[moved] > mere_rounding * fabs(centre);
    }
    family->spreads[i] = median(values, moved);
}

/* A spread is mere rounding if it is far below what other variables drive that one by. */
static void drop_noise(hp_family *family, double rate) {
    const int n = family->n;
    double driven[HP_MOST_CURVE_VARIABLES] = {0};
    for (int round = 0; round < n; round++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                const double weight = j == i ? 0 : fabs(family->slopes[i][j]) / rate;
                driven[i] = fmax(driven[i], weight * fmax(driven[j], family->spreads[j]));
            }
    for (int i = 0; i < n; i++)
        family->spreads[i] =
            family->spreads[i] > mere_rounding * driven[i] ? family->spreads[i] : 0;
}

/* A variable that the equilibria do not move, such as a velocity, takes its spread from those that
 * it is coupled to. Returns whether any has gained one. */
static bool pass_on_spreads(hp_family *family, double rate) {
    double *spreads = family->spreads;
    bool has_gained = false;
    for (int i = 0; i < family->n; i++) {
        double driven = 0, driving = 0; /* by how much, and the inverse of by how much it must */
        for (int j = 0; j < family->n && spreads[i] == 0; j++)
            if (spreads[j] > 0) {
                driven += fabs(family->slopes[i][j]) * spreads[j] / rate;
                driving += fabs(family->slopes[j][i]) / spreads[j] / rate;
            }
        const double spread = driving == 0  ? driven
                              : driven == 0 ? 1 / driving
                                            : sqrt(driven / driving);
        if (spread > 0 && isfinite(spread)) {
            spreads[i] = spread;
            has_gained = true;
        }
    }
    return has_gained;
}

/* The distance along a variable over which the equations are linear, or NaN if they are at any. The
 * test at one rate sees only how the eigenvalues of about that size change. */
static double reach_of(const hp_family *family, const double *place, int i, double rate) {
    double axis[HP_MOST_CURVE_VARIABLES] = {0}, least = NAN;
    axis[i] = 1;
    for (int decades = 0; decades <= 12; decades += 2) {
        const double own = 2 * family->n * rate * pow(10, -decades);
        hp_linearize_at(&family->at, place);
        least = fmin(least, hp_linear_reach(&family->at, place, axis, own));
    }
    return least;
}

/* Lowers each variable's reach to that at a seed, and returns the fastest rate there. */
static double lower_reaches(hp_family *family, const hp_seed *seed, double *reaches) {
    hp_family_evaluate(family, seed->place);
    hp_linearize_at(&family->at, seed->place);
    const double rate = hp_neutral_margin(&family->at) / hp_neutral_share;
    for (int i = 0; i < family->n; i++)
        reaches[i] = fmin(reaches[i], reach_of(family, seed->place, i, rate));
    return rate;
}

/* Across a narrow window the seeds hardly move. Their spreads then grow by a common factor, until
 * the equations bend within one of them, so that other equilibria are as near as in a wide window.
 */
static void widen_spreads(hp_family *family, const double *reaches) {
    double factor = INFINITY;
    for (int i = 0; i < family->n; i++)
        factor = fmin(factor, reaches_in_spread * reaches[i] / family->spreads[i]);
    factor = factor > 1 && factor < 1 / mere_rounding ? factor : 1;
    for (int i = 0; i < family->n; i++) {
        const double spread = factor * family->spreads[i];
        family->spreads[i] = spread < reaches[i] ? reaches_in_spread * reaches[i] : spread;
    }
}

/* A spread comes from the seeds, else from the reach, else from the couplings. Where none of those
 * gives one, the variable's own size or 1 will do. */
static void find_spreads(hp_family *family, const hp_seed *seeds, size_t count) {
    double *spreads = family->spreads, reaches[HP_MOST_CURVE_VARIABLES] = {0};
    const hp_seed *lowest = seeds; /* far up a wide window, the equations may seem linear */
    for (const hp_seed *seed = seeds; seed < seeds + count; seed++)
        if (seed->lines[0] + seed->lines[1] < lowest->lines[0] + lowest->lines[1])
            lowest = seed;
    for (int i = 0; i < family->n; i++)
        reaches[i] = NAN;
    lower_reaches(family, lowest, reaches);
    const double rate = lower_reaches(family, seeds, reaches);
    for (int i = 0; i < family->n; i++)
        measure_variable(family, seeds, count < MOST_NODES ? count : MOST_NODES, i);
    widen_spreads(family, reaches);
    drop_noise(family, rate);
    for (int i = 0; i < family->n; i++) {
        while (pass_on_spreads(family, rate)) {
        }
        const double turn = family->at.roles.turns[i], size = fabs(family->centres[i]);
        spreads[i] = spreads[i] > 0 ? fmax(spreads[i], 1e-6 * size) : size > 0 ? size : 1;
        spreads[i] = turn > 0 ? fmin(spreads[i], turn / 8) : spreads[i];
    }
}

static double random_share(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return ldexp((double)(*state >> 11), -53);
}

/* Starts up to hundreds of spreads from the centre: in turn on any side, on the positive side, and
 * with some variables at 0. The very first is the origin. */
static void scatter(const hp_family *family, int number, uint64_t *state, double *x) {
    const double distance = pow(10, 3.5 * random_share(state) - 1);
    for (int i = 0; i < family->n; i++) {
        const double share = random_share(state), reach = distance * family->spreads[i];
        x[i] = family->centres[i] + reach * (number % 3 == 1 ? 2 * share - 1 : share);
        if (number == 0 || (number % 3 == 0 && random_share(state) < 0.5))
            x[i] = 0;
    }
}

static hp_status look_further(hp_family *family, lattice nodes, hp_text *seeds, hp_curves *found,
                              hp_error *error) {
    const int count = family->window->looks_further ? count_nodes(nodes) : 0;
    const bool has_spreads = seeds->length > 0;
    uint64_t state = 0;
    for (int k = 0; k < count * STARTS_AT_NODE; k++) {
        hp_seed seed = move_to_node(family, nodes, k % count);
        scatter(family, k / count, &state, seed.place);
        if (settle(family, &seed, found) &&
            !(has_spreads && hp_family_remoteness(family, seed.place) > farthest_seed))
            hp_text_append(seeds, &seed, sizeof seed);
        HP_TRY(hp_check_interruption(1e-3, error));
    }
    return HP_OK;
}

/* `seed` is left with the last try. */
static hp_status try_guess(hp_family *family, lattice nodes, hp_seed *seed, hp_text *seeds,
                           hp_curves *found, hp_error *error) {
    for (int k = 0; k < count_nodes(nodes); k++) {
        *seed = move_to_node(family, nodes, k);
        hp_copy_numbers(seed->place, family->window->guess, (size_t)family->n);
        HP_TRY(hp_system_start(family->window->system, family->parameters, seed->place, error));
        if (settle(family, seed, found))
            hp_text_append(seeds, seed, sizeof *seed);
        HP_TRY(hp_check_interruption(1e-3, error));
    }
    return HP_OK;
}

/* The first seeds that are found give the spreads. */
static hp_status sow(hp_family *family, lattice for_guess, lattice for_others, hp_text *seeds,
                     hp_curves *found, hp_error *error) {
    const bool has_spreads = seeds->length > 0;
    hp_seed last = {0};
    HP_TRY(try_guess(family, for_guess, &last, seeds, found, error));
    if (seeds->length == 0) { /* with the scales of the guess itself */
        find_spreads(family, &last, 1);
        HP_TRY(look_further(family, for_others, seeds, found, error));
    }
    if (seeds->length == 0)
        return HP_OK;
    if (!has_spreads)
        find_spreads(family, (const hp_seed *)seeds->data, seeds->length / sizeof last);
    return look_further(family, for_others, seeds, found, error);
}

hp_status hp_find_seeds(hp_family *family, hp_text *seeds, hp_curves *found, hp_error *error) {
    const bool is_fine = hp_last_line(family->n) > 16;
    const lattice for_guess = {is_fine ? 9 : 5, 0}, for_others = {is_fine ? 5 : 3, 0};
    HP_TRY(sow(family, for_guess, for_others, seeds, found, error));
    return sow(family, rim, rim, seeds, found, error);
}
