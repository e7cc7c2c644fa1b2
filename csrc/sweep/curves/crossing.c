#include "sweep/curves/crossing.h"

hp_signature hp_signature_of(hp_solver *solver, const hp_curve_point *point) {
    const hp_linearisation *at = &solver->family.at;
    const size_t n = at->jacobian.n;
    hp_signature signature = {point->tangent[n + 1 - point->fixed_axis] > 0,
                              hp_dense_determinant(&solver->matrix).mantissa > 0,
                              .pair = {NAN, NAN}, .margin = NAN};
    double values[2 * HP_MOST_CURVE_VARIABLES] = {0}, nearest = INFINITY;
    hp_copy_numbers(at->units, point->scales, n);
    const double fastest = hp_balanced_jacobian(at, solver->family.inputs);
    if (!hp_dense_eigenvalues(&at->jacobian, values))
        return signature;
    const double rounding = hp_growth_of_rounding(values, n, at->is_map, fastest);
    for (const double *value = values; value < values + 2 * n; value += 2) {
        const double growth = hp_growth_of(value, at->is_map);
        signature.unstable += growth > rounding;
        signature.stable += growth < -rounding;
        signature.margin = fmin(signature.margin, fabs(growth) > rounding ? fabs(growth) : NAN);
        signature.flips ^= at->is_map && value[1] == 0 && value[0] < -1;
        if (value[1] > 0 && hp_turns_about(value, at->is_map) && growth > rounding &&
            growth / value[1] < nearest) {
            nearest = growth / value[1];
            signature.pair[0] = value[0] - at->is_map;
            signature.pair[1] = value[1];
        }
    }
    return signature;
}

hp_curve_kind hp_kind_between(const hp_signature *a, const hp_signature *b, bool is_map) {
    const int change = a->unstable - b->unstable;
    if (a->is_positive != b->is_positive)
        return change * change >= 9 ? HP_MULTIPLE_BRANCH : HP_BRANCH;
    if (a->goes_up != b->goes_up)
        return HP_FOLD;
    if (a->flips != b->flips)
        return HP_FLIP;
    if (change * change <= 1)
        return HP_GRID_LINE;
    /* Without damping, eigenvalues meet on the edge and leave it to both sides. None crosses. */
    return change * (a->stable - b->stable) > 0 ? HP_MULTIPLE_BRANCH : is_map ? HP_TORUS : HP_HOPF;
}

/* A fold solves the equations of a multiple branch point too. */
static bool has_several_zeros(const hp_family *family, const hp_curve_point *point) {
    const hp_linearisation *at = &family->at;
    double values[2 * HP_MOST_CURVE_VARIABLES] = {0};
    hp_balanced_jacobian(at, family->inputs);
    if (!hp_dense_eigenvalues(&at->jacobian, values))
        return false;
    int zeros = 0;
    for (size_t i = 0; i < at->jacobian.n; i++)
        zeros += hypot(values[2 * i] - at->is_map, values[2 * i + 1]) <= 1e-3 * point->shift;
    return zeros > 1;
}

bool hp_locate(hp_solver *solver, const hp_curve_point *near, const hp_signature *signature,
               hp_curve_kind kind, double distance, hp_curve_point *point) {
    const double real[] = {kind == HP_FLIP ? -2 : 0, 0};
    *point = *near;
    return hp_guess_bifurcation(solver, point, kind, hp_has_pair(kind) ? signature->pair : real) &&
           hp_correct(solver, point, point->fixed_axis) &&
           hp_family_distance(&solver->family, near->z, point->z) <= distance &&
           (kind != HP_MULTIPLE_BRANCH || has_several_zeros(&solver->family, point));
}

/* A tangent is a null vector of the slopes. Along it, the second derivative of the residual has
 * no part that the slopes cannot reach either, which is a quadratic equation. */
bool hp_find_branches(hp_solver *solver, const hp_curve_point *point,
                      double tangents[2][HP_LONGEST_PLACE]) {
    const int n = solver->family.n, m = n + 2, fixed = n + point->fixed_axis;
    const double *left = solver->inverse + (solver->matrix.n - 1) * solver->matrix.n;
    double vectors[2][HP_LONGEST_PLACE] = {{0}}, form[2][2] = {{0}};
    for (int a = 0; a < 2; a++) {
        const double *own = point->z + (ptrdiff_t)(a + 1) * m;
        for (int j = 0; j < m; j++)
            vectors[a][j] = own[j] - own[fixed] / point->tangent[fixed] * point->tangent[j];
        vectors[a][fixed] = 0;
    }
    for (int a = 0; a < 2; a++) {
        hp_family_bend(&solver->family, vectors[a], m, solver->bends);
        for (int k = 0; k < 2 * n; k++)
            for (int j = 0; j < m; j++)
                form[a][k / n] += left[k % n] * solver->row_scales[k % n] *
                                  solver->bends[k % n][j] * vectors[k / n][j];
    }
    const double square = form[0][1] * form[0][1] - form[0][0] * form[1][1];
    const double root = -form[0][1] - copysign(sqrt(square), form[0][1]);
    for (int j = 0; j < m; j++) {
        tangents[0][j] = vectors[0][j] + form[0][0] / root * vectors[1][j];
        tangents[1][j] = vectors[1][j] + form[1][1] / root * vectors[0][j];
    }
    return square > 0;
}

/* Whether there is another equilibrium a little way along a vector, with the same parameters. */
static bool has_neighbour(hp_family *family, const hp_curve_point *point, const double *way) {
    const int n = family->n;
    const double length = 0.01, norm = sqrt(hp_scaled_dot(point, way, way, n));
    double place[HP_LONGEST_PLACE] = {0}, slack[HP_MOST_CURVE_VARIABLES];
    hp_copy_numbers(place, point->z, (size_t)n + 2);
    for (int i = 0; i < n; i++)
        place[i] += length / norm * way[i];
    if (!hp_find_root(&family->at, place, slack))
        return false;
    const double distance = hp_family_distance(family, point->z, place);
    return distance > 0.1 * length && distance < 3 * length;
}

bool hp_is_in_line_on_edge(hp_family *family, const hp_curve_point *point) {
    const int n = family->n, axis = 1 - point->fixed_axis;
    double shares[] = {point->z[n], point->z[n + 1]};
    if (hp_gap_to_edge(shares[axis]) > hp_window_slack(family->window))
        return false;
    shares[axis] = round(shares[axis]);
    hp_family_move(family, shares);
    const hp_unknowns parts = hp_unknowns_of(point->kind, n);
    for (int k = parts.first_vector; k < parts.first_extra; k += parts.length)
        if (has_neighbour(family, point, point->z + k))
            return true;
    return false;
}
