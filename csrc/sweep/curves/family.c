#include "sweep/curves/family.h"

#include <stdlib.h>

static const double logarithmic_ratio = 100;
static const double spreads_in_scale = 4, same_share = 1e-8;

hp_status hp_family_create(const hp_window *window, hp_family *family, hp_error *error) {
    const hp_system *system = window->system;
    const hp_system_shape shape = hp_system_describe(system);
    const size_t count = (size_t)shape.parameters, for_model = hp_system_scratch_count(system);
    family->window = window;
    family->n = shape.variables;
    family->extents[0] = family->extents[1] = 1;
    double *block = malloc((count + for_model + hp_linearisation_count(system)) * sizeof *block);
    if (!block)
        return hp_fail_memory(error, "bifurcation curves");
    family->parameters = hp_copy_numbers(block, window->parameters, count);
    family->at = hp_linearisation_create((hp_model){system, block, block + count, NULL}, 0,
                                         block + count + for_model);
    hp_copy_numbers(family->start, window->guess, (size_t)family->n);
    HP_TRY(hp_system_start(system, block, family->start, error));
    return hp_jets_create(system, window->varied, &family->jets, error);
}

void hp_family_free(hp_family *family) {
    hp_jets_free(&family->jets);
    free(family->parameters);
}

/* The logarithm of the ratio of an axis' ends, or 0 if it is shared out evenly. */
static double span_of(const hp_window *window, int axis) {
    const double ratio = window->high[axis] / window->low[axis];
    const bool is_wide = ratio >= logarithmic_ratio || ratio <= 1 / logarithmic_ratio;
    return ratio > 0 && isfinite(ratio) && is_wide ? log(ratio) : 0;
}

double hp_window_value(const hp_window *window, int axis, double share) {
    const double low = window->low[axis], high = window->high[axis], span = span_of(window, axis);
    return share == 1 ? high : span != 0 ? low * exp(share * span) : low + share * (high - low);
}

double hp_window_grain(const hp_window *window, int axis) {
    const double low = window->low[axis], high = window->high[axis];
    return DBL_EPSILON * fmax(fabs(low), fabs(high)) / fabs(high - low);
}

double hp_window_slack(const hp_window *window) {
    return 1e-12 + 1000 * (hp_window_grain(window, 0) + hp_window_grain(window, 1));
}

/* How fast an axis' parameter changes with its share, at this value. */
static double stretch_at(const hp_window *window, int axis, double value) {
    const double span = span_of(window, axis);
    return span != 0 ? span * value : window->high[axis] - window->low[axis];
}

/* The same at the last place. */
static double stretch_of(const hp_family *family, int axis) {
    return stretch_at(family->window, axis, family->inputs[family->n + axis]);
}

void hp_family_move(hp_family *family, const double *shares) {
    for (int axis = 0; axis < 2; axis++)
        family->inputs[family->n + axis] = family->parameters[family->window->varied[axis]] =
            hp_window_value(family->window, axis, shares[axis]);
    family->at.roles = hp_model_role_values(&family->at.model);
}

/* Takes the jets' matrix from the parameters to their shares. */
static void unpack(const hp_family *family, hp_slopes matrix) {
    const int n = family->n;
    const double stretches[] = {stretch_of(family, 0), stretch_of(family, 1)};
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n + 2; j++)
            matrix[i][j] = family->packed[i * (n + 2) + j] * (j < n ? 1 : stretches[j - n]);
}

bool hp_family_evaluate(hp_family *family, const double *place) {
    const hp_linearisation *at = &family->at;
    const size_t n = (size_t)family->n;
    hp_family_move(family, place + n);
    for (size_t i = 0; i < n; i++)
        family->inputs[i] = place[i] - hp_whole_turns(at, i, place[i]);
    hp_find_residual(at, family->inputs);
    hp_jets_slopes(&family->jets, family->parameters, family->inputs, family->packed);
    unpack(family, family->slopes);
    for (size_t i = 0; i < n; i++)
        family->slopes[i][i] -= at->is_map;
    return isfinite(hp_largest_entry(at->residual, n) +
                    hp_largest_entry(family->packed, n * (n + 2))) &&
           !hp_lies_past_reset(&at->model, 0, family->inputs, family->start);
}

void hp_family_bend(hp_family *family, const double *vector, int length, hp_slopes bends) {
    const int n = family->n;
    for (int j = 0; j < n + 2; j++)
        family->inputs[n + 2 + j] =
            j >= length ? 0 : vector[j] * (j < n ? 1 : stretch_of(family, j - n));
    hp_jets_bends(&family->jets, family->parameters, family->inputs, family->packed);
    unpack(family, bends);
    for (int j = n; j < length; j++)
        for (int i = 0; i < n; i++)
            bends[i][j] += family->slopes[i][j] * span_of(family->window, j - n) * vector[j];
}

static double offset_of(const hp_family *family, int i, const double *place) {
    return fabs(hp_family_difference(family, i, family->centres, place));
}

/* Beside an edge, a share's scale is as small as its closeness if the equations are that sensitive
 * to it. They are tried a little aside, since at an equilibrium the terms that show it may be 0. */
static void narrow_shares(hp_family *family, const double *place, double *scales) {
    const int n = family->n;
    double aside[HP_LONGEST_PLACE] = {0};
    for (int j = 0; j < n + 2; j++)
        aside[j] = j < n ? place[j] + 0.1 * hp_uneven((size_t)j) * scales[j]
                         : hp_window_value(family->window, j - n, place[j]);
    hp_jets_slopes(&family->jets, family->parameters, aside, family->packed);
    for (int i = 0; i < n; i++) {
        const double *row = family->packed + (ptrdiff_t)i * (n + 2);
        double size = 0;
        for (int j = 0; j < n; j++)
            size += fabs(row[j] - (i == j && family->at.is_map)) * scales[j];
        for (int j = n; j < n + 2; j++) {
            const double reach =
                10 * size / fabs(row[j] * stretch_at(family->window, j - n, aside[j]));
            if (reach < scales[j])
                scales[j] = fmax(reach, hp_closeness(place[j]));
        }
    }
}

void hp_family_scales(hp_family *family, const double *place, double *scales) {
    for (int i = 0; i < family->n; i++)
        scales[i] = spreads_in_scale * (family->spreads[i] + offset_of(family, i, place));
    scales[family->n] = scales[family->n + 1] = 1;
    if (hp_closeness(hp_gap_of_shares(place + family->n)) < 1)
        narrow_shares(family, place, scales);
}

double hp_family_difference(const hp_family *family, int i, const double *a, const double *b) {
    const double turn = i < family->n ? family->at.roles.turns[i] : 0;
    return turn > 0 ? remainder(b[i] - a[i], turn) : b[i] - a[i];
}

double hp_family_distance(hp_family *family, const double *a, const double *b) {
    double scales[HP_LONGEST_PLACE], square = 0;
    hp_family_scales(family, a, scales);
    for (int i = 0; i < family->n + 2; i++) {
        const double part = hp_family_difference(family, i, a, b) / scales[i];
        square += part * part;
    }
    return sqrt(square);
}

static bool has_same_sizes(const hp_family *family, const double *a, const double *b) {
    bool is_taken[HP_MOST_CURVE_VARIABLES] = {0};
    for (int i = 0, j = 0; i < family->n; i++) {
        for (j = 0; j < family->n; j++)
            if (!is_taken[j] && fabs(fabs(a[i]) - fabs(b[j])) <=
                                    same_share * fmin(family->spreads[i], family->spreads[j]))
                break;
        if (j == family->n)
            return false;
        is_taken[j] = true;
    }
    return true;
}

bool hp_family_has_mirrored(hp_family *family, const double *a, const double *b) {
    const hp_linearisation *at = &family->at;
    if (!has_same_sizes(family, a, b))
        return false;
    hp_family_move(family, a + family->n);
    hp_linearize_at(at, a);
    const double fastest = hp_neutral_margin(at) / hp_neutral_share;
    for (int decades = 0; decades <= 12; decades += 3) {
        const double rate = fastest * pow(10, -decades) * hp_uneven(1);
        const double ratio =
            hp_determinant_ratio(hp_characteristic(at, a, rate), hp_characteristic(at, b, rate));
        if (!(fabs(ratio - 1) <= same_share))
            return false;
    }
    return true;
}

double hp_family_remoteness(const hp_family *family, const double *place) {
    double most = 0;
    for (int i = 0; i < family->n; i++)
        most = fmax(most, offset_of(family, i, place) / family->spreads[i]);
    return most;
}
