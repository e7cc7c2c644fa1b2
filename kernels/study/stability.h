/* All that a chart says of one equilibrium: its state, its eigenvalues and its type.
 *
 * The includer supplies hp_model_tangent, beside hp_model_jacobian, hp_model_magnitudes and the
 * rest that equilibrium.h needs. */
#ifndef HP_KERNELS_STUDY_STABILITY_H
#define HP_KERNELS_STUDY_STABILITY_H

#include "kernels/study/descent.h"
#include "kernels/study/eigenvalues.h"
#include "kernels/sweep/layout.h"

/* hpdev.EquilibriumType */
enum {
    HP_TYPE_UNDEFINED,
    HP_TYPE_STABLE_NODE,
    HP_TYPE_STABLE_FOCUS,
    HP_TYPE_SADDLE,
    HP_TYPE_SADDLE_FOCUS,
    HP_TYPE_UNSTABLE_NODE,
    HP_TYPE_UNSTABLE_FOCUS,
    HP_TYPE_NONHYPERBOLIC
};

/* A point's report. The state is followed by the eigenvalues, as pairs of numbers. */
enum { HP_REPORT_STATUS, HP_REPORT_TYPE, HP_REPORT_UNSTABLE, HP_REPORT_INDEX, HP_REPORT_STATE };
#define HP_REPORT_LENGTH(n) (HP_REPORT_STATE + 3 * (n))

/* Rounding may move an eigenvalue by this share of the fastest rate, or a double one by the second.
 * An imaginary part that is below the third share of its eigenvalue may be such an error. */
HP_CONSTANT double hp_simple_error = 1e-12, hp_double_error = 1e-7, hp_least_turning = 1e-4;

/* Numbers from 1/2 to 1 with no simple relation between them. */
HP_FUNCTION double hp_uneven(size_t i) {
    const double place = (double)i * 0.6180339887498949;
    return 1 - (place - floor(place)) / 2;
}

/* How the residual changes from one side of x to the other, and after that how the Jacobian's image
 * of some vector does. */
HP_OUT_OF_LINE void hp_change_across(const hp_linearisation *at, const double *x, double share,
                                     double *change) {
    const size_t n = hp_order_of(&at->jacobian);
    double *const there = at->spare[0], *const vector = at->spare[1], *const image = at->spare[2];
    for (int side = -1; side <= 1; side += 2) {
        for (size_t i = 0; i < n; i++) {
            const double size = fabs(x[i]) + 1e-100 * at->units[i];
            there[i] = x[i] + side * share * hp_uneven(i) * size;
            vector[i] = hp_uneven(i + 1) * at->units[i];
        }
        hp_find_residual(at, there);
        hp_model_tangent(&at->model, at->t, there, vector, image);
        for (size_t i = 0; i < n; i++) {
            change[i] = side < 0 ? at->residual[i] : at->residual[i] - change[i];
            change[n + i] = side < 0 ? image[i] : image[i] - change[n + i];
        }
    }
}

/* Whether the equations or their slopes jump at x, to within rounding. A smooth change grows with
 * the distance, and a jump does not. `room` has five vectors. */
HP_OUT_OF_LINE bool hp_lies_on_switch(const hp_linearisation *at, const double *x, double fastest,
                                      double *room) {
    const size_t n = hp_order_of(&at->jacobian);
    double *const inner = room, *const outer = room + 2 * n, *const magnitudes = room + 4 * n;
    bool has_outer = false;
    hp_model_magnitudes(&at->model, at->t, x, magnitudes);
    hp_change_across(at, x, 0x1p-45, inner);
    for (size_t k = 0; k < 2 * n; k++) {
        const double noise = k < n ? 1e-11 * magnitudes[k] + 1e-100 * fastest * at->units[k]
                                   : 1e-9 * fastest * at->units[k - n];
        if (!(fabs(inner[k]) > noise))
            continue;
        if (!has_outer)
            hp_change_across(at, x, 0x1p-35, outer);
        has_outer = true;
        if (fabs(inner[k]) > fabs(outer[k]) / 4)
            return true;
    }
    return false;
}

/* How far an eigenvalue is on the unstable side: its real part, or a multiplier's modulus less 1.
 */
HP_FUNCTION double hp_growth_of(const double *value, bool is_map) {
    return is_map ? sqrt(value[0] * value[0] + value[1] * value[1]) - 1 : value[0];
}

/* The least stable first. Equal ones keep their order. */
HP_FUNCTION void hp_sort_eigenvalues(double *values, size_t n, bool is_map) {
    for (size_t k = 1; k < n; k++)
        for (double *place = values + 2 * k;
             place > values && hp_growth_of(place, is_map) > hp_growth_of(place - 2, is_map);
             place -= 2)
            hp_swap_lines(place, place - 2, 2, 1);
}

/* Finds the Jacobian itself, also for a map, and returns its largest entry when balanced. */
HP_OUT_OF_LINE double hp_balanced_jacobian(const hp_linearisation *at, const double *x) {
    const size_t n = hp_order_of(&at->jacobian);
    hp_model_jacobian(&at->model, at->t, x, at->jacobian.entries);
    hp_dense_balance(&at->jacobian, at->units);
    return hp_largest_entry(at->jacobian.entries, n * n);
}

/* How many sorted eigenvalues have a growth above this. */
HP_FUNCTION size_t hp_count_above(const double *values, size_t n, bool is_map, double growth) {
    size_t count = 0;
    while (count < n && hp_growth_of(values + 2 * count, is_map) > growth)
        count++;
    return count;
}

/* The growth that rounding can fake. It splits a double zero, such as a chain of free masses has,
 * by much more than it moves a simple eigenvalue. The parts of such a one still sum to 0. */
HP_FUNCTION double hp_growth_of_rounding(const double *values, size_t n, bool is_map,
                                         double fastest) {
    const double rate = is_map + fastest;
    int near_zero = 0;
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        const double part = values[2 * i] - is_map;
        const bool is_near = fabs(part) + fabs(values[2 * i + 1]) < hp_double_error * rate;
        near_zero += is_near;
        sum += is_near ? part : 0;
    }
    const bool is_split = near_zero > 1 && fabs(sum) <= 16 * DBL_EPSILON * rate;
    return (is_split ? hp_double_error : hp_simple_error) * rate;
}

HP_FUNCTION double hp_exponent_of_value(const double *value, bool is_map) {
    return is_map ? log(value[0] * value[0] + value[1] * value[1]) / 2 : value[0];
}

HP_FUNCTION bool hp_turns_about(const double *value, bool is_map) {
    return fabs(value[1]) > hp_least_turning * fabs(value[0] - is_map);
}

/* The leading eigenvalues are the nearest to the edge of stability, on each side of it. They make
 * a node or a focus, and give a saddle its index. */
HP_FUNCTION void hp_classify(const double *values, size_t n, bool is_map, double rounding,
                             double *report) {
    const size_t unstable = hp_count_above(values, n, is_map, rounding);
    const double *const stable = values + 2 * unstable;
    report[HP_REPORT_UNSTABLE] = (double)unstable;
    if (unstable < n && hp_growth_of(stable, is_map) >= -rounding) {
        report[HP_REPORT_TYPE] = HP_TYPE_NONHYPERBOLIC;
        return;
    }
    const bool is_focus = (unstable < n && hp_turns_about(stable, is_map)) ||
                          (unstable > 0 && hp_turns_about(stable - 2, is_map));
    report[HP_REPORT_TYPE] = (int)is_focus + (int)(unstable == 0   ? HP_TYPE_STABLE_NODE
                                                   : unstable == n ? HP_TYPE_UNSTABLE_NODE
                                                                   : HP_TYPE_SADDLE);
    if (unstable > 0 && unstable < n)
        report[HP_REPORT_INDEX] =
            -hp_exponent_of_value(stable, is_map) / hp_exponent_of_value(stable - 2, is_map);
}

/* Where nothing is at rest, a search may drift along a singular direction until rounding swallows
 * the residual. Its terms are then vast beside those at the guess. */
HP_OUT_OF_LINE bool hp_has_drifted(const hp_linearisation *at, const double *guess,
                                   const double *x) {
    double before = 0, after = 0;
    hp_model_magnitudes(&at->model, at->t, guess, at->spare[0]);
    hp_model_magnitudes(&at->model, at->t, x, at->spare[1]);
    for (size_t i = 0; i < hp_order_of(&at->jacobian); i++) {
        before = fmax(before, at->spare[0][i] / at->units[i]);
        after = fmax(after, at->spare[1][i] / at->units[i]);
    }
    return after > 1e12 * before;
}

/* Fills a report. `room` has HP_DESCENT_VECTORS vectors. */
HP_OUT_OF_LINE void hp_report_equilibrium(const hp_linearisation *at, const double *guess,
                                          double *room, double *report) {
    const size_t n = hp_order_of(&at->jacobian);
    double *const x = report + HP_REPORT_STATE, *const values = x + n;
    report[HP_REPORT_STATUS] = HP_POINT_NO_EQUILIBRIUM;
    report[HP_REPORT_TYPE] = HP_TYPE_UNDEFINED;
    report[HP_REPORT_UNSTABLE] = -1;
    for (size_t k = HP_REPORT_INDEX; k < HP_REPORT_LENGTH(n); k++)
        report[k] = NAN;
    if (!isfinite(hp_largest_entry(guess, n)) || !hp_seek_equilibrium(at, guess, x, room))
        return;
    report[HP_REPORT_STATUS] = HP_POINT_NOT_SMOOTH;
    const double fastest = hp_balanced_jacobian(at, x);
    if (hp_lies_on_switch(at, x, fastest, room) || !hp_dense_eigenvalues(&at->jacobian, values))
        return;
    report[HP_REPORT_STATUS] = HP_POINT_OK;
    hp_sort_eigenvalues(values, n, at->is_map);
    hp_classify(values, n, at->is_map, hp_growth_of_rounding(values, n, at->is_map, fastest),
                report);
    if (report[HP_REPORT_TYPE] == HP_TYPE_NONHYPERBOLIC && hp_has_drifted(at, guess, x))
        report[HP_REPORT_STATUS] = HP_POINT_NO_EQUILIBRIUM;
}

#endif
