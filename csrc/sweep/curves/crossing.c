#include "sweep/curves/crossing.h"

hp_signature hp_signature_of(hp_solver *solver, const hp_curve_point *point) {
    const hp_linearisation *at = &solver->family.at;
    const size_t n = at->jacobian.n;
    hp_signature signature = {point->tangent[n + 1 - point->fixed_axis] > 0,
                              hp_dense_determinant(&solver->matrix).mantissa > 0,
                              .pair = {NAN, NAN}};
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

/* Whether a step along a line of the grid leads to a state that is an equilibrium on the edge. */
static bool leads_along_edge(hp_solver *solver, const hp_curve_point *point, const double *way) {
    hp_family *family = &solver->family;
    const int n = family->n;
    hp_curve_point from = {HP_GRID_LINE, .fixed_axis = point->fixed_axis}, to;
    hp_copy_numbers(from.z, point->z, (size_t)n + 2);
    hp_copy_numbers(from.tangent, way, (size_t)n + 2);
    hp_rebase(solver, &from);
    hp_curve_step step = {1e-3, HP_ACROSS_TANGENT, .turn = 0};
    double *share = &to.z[n + 1 - point->fixed_axis];
    if (!hp_take_step(solver, &from, &step, &to) || fabs(hp_gap_to_edge(*share)) > hp_window_slack(family->window))
        return false;
    *share = round(*share);
    double slack[HP_MOST_CURVE_VARIABLES] = {0};
    const bool is_defined = hp_family_evaluate(family, to.z);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            slack[i] += 1e-9 * fabs(family->slopes[i][j]) * to.scales[j];
    return is_defined && hp_is_root(&family->at, family->inputs, hp_root_share, slack);
}

bool hp_is_in_line_on_edge(hp_solver *solver, const hp_curve_point *point) {
    const int n = solver->family.n;
    if (hp_gap_to_edge(point->z[n + 1 - point->fixed_axis]) > hp_window_slack(solver->family.window))
        return false;
    double ways[2][HP_LONGEST_PLACE] = {{0}};
    hp_copy_numbers(ways[0], point->z + n + 2, (size_t)n);
    if (point->kind == HP_BRANCH)
        hp_find_branches(solver, point, ways);
    return leads_along_edge(solver, point, ways[0]) ||
           (point->kind == HP_BRANCH && leads_along_edge(solver, point, ways[1]));
}
