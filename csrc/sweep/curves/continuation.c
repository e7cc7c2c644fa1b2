#include "sweep/curves/continuation.h"

#include "base/interruption.h"

enum { MOST_ITERATIONS = 10 };
/* The last step of Newton's method is within these, so the error is far below them. */
static const double share_tolerance = 1e-10, state_tolerance = 1e-7, vector_tolerance = 1e-6;
static const double grains_in_tolerance = 1000; /* for a narrow window */
static const double tight_gap = 1e-8, polished_gap = 1e-5;
/* What is left of a residual, or of a variable that is 0 on the curve, as an absent species is. */
static const double mere_rounding = 1e-15;

/* Completes the matrix, takes it into the scales, and inverts it. */
static bool invert(hp_solver *solver, const hp_curve_point *point, int kept_axis,
                   const double *scales) {
    const int n = solver->family.n;
    const size_t count = solver->matrix.n;
    double *last = solver->entries + (count - 1) * count;
    for (int j = 0; j < n + 2; j++)
        last[j] = kept_axis < 0 ? point->tangent[j] / scales[j] / scales[j] : j == n + kept_axis;
    for (size_t i = 0; i < count; i++) {
        double *row = solver->entries + i * count;
        double terms = 0;
        for (size_t j = 0; j < count; j++) {
            terms += j < (size_t)n || j >= (size_t)n + 2 ? fabs(row[j] * point->z[j]) : 0;
            row[j] *= scales[j];
        }
        solver->row_scales[i] = 1 / hp_largest_entry(row, count);
        for (size_t j = 0; j < count; j++)
            row[j] *= solver->row_scales[i];
        solver->residual[i] *= solver->row_scales[i];
        solver->terms[i] = terms * solver->row_scales[i];
    }
    solver->is_interrupted |= hp_should_stop(1e-9 * (double)(count * count * count));
    return !solver->is_interrupted && hp_dense_invert(&solver->matrix);
}

static double tolerance_of_unknown(const hp_family *family, int k, double scale) {
    if (k < family->n)
        return state_tolerance;
    if (k >= family->n + 2)
        return vector_tolerance;
    return share_tolerance +
           grains_in_tolerance *
               (hp_window_grain(family->window, 0) + hp_window_grain(family->window, 1)) / scale;
}

static bool keeps_axis(const hp_curve_point *point, int kept_axis, int axis) {
    return axis >= 0 &&
           (axis == kept_axis || (point->kind == HP_GRID_LINE && axis == point->fixed_axis));
}

/* The least gap between the window's edge and a share that Newton's method moves. */
static double free_gap(const hp_curve_point *point, int n, int kept_axis) {
    double least = 1;
    for (int axis = 0; axis < 2; axis++)
        if (!keeps_axis(point, kept_axis, axis))
            least = fmin(least, fabs(hp_gap_to_edge(point->z[n + axis])));
    return least;
}

/* How far the rounding of the residuals moves the shares, by the matrix that has been inverted. */
static double doubt_of_shares(const hp_solver *solver, const double *scales) {
    const size_t n = (size_t)solver->family.n, count = solver->matrix.n;
    double doubt = 0;
    for (size_t k = n; k < n + 2; k++)
        for (size_t i = 0; i + 1 < count; i++)
            doubt += fabs(solver->inverse[k * count + i]) * solver->terms[i] * scales[k];
    return DBL_EPSILON * doubt;
}

/* Takes one of Newton's steps, unless the residual is within `rounding`, and returns its size in
 * tolerances. */
static double iterate(hp_solver *solver, hp_curve_point *point, int kept_axis, double rounding) {
    const int n = solver->family.n;
    double scales[HP_MOST_UNKNOWNS] = {0}, step[HP_MOST_UNKNOWNS] = {0};
    if (!hp_family_evaluate(&solver->family, point->z))
        return NAN;
    solver->iterations++;
    hp_define(solver, point);
    const int count = (int)solver->matrix.n;
    for (int k = 0; k < count; k++)
        scales[k] = hp_scale_of_unknown(point, n, k);
    if (!invert(solver, point, kept_axis, scales))
        return NAN;
    hp_apply_inverse(&solver->matrix, solver->residual, step);
    point->doubt = doubt_of_shares(solver, scales);
    /* Where the matrix is singular, a step for mere rounding could lead anywhere. But where all
     * terms are small, as under a weak damping, so is a residual that matters. */
    const double shift = hypot(step[n] * scales[n], step[n + 1] * scales[n + 1]);
    if (hp_largest_entry(solver->residual, (size_t)count) <= rounding &&
        (isinf(rounding) || !(shift > point->doubt + share_tolerance)))
        return 0;
    for (int k = 0; k < count; k++) {
        point->z[k] -= keeps_axis(point, kept_axis, k - n) ? 0 : step[k] * scales[k];
        if (k < n && fabs(point->z[k]) < mere_rounding * scales[k])
            point->z[k] = 0;
        step[k] /= tolerance_of_unknown(&solver->family, k, scales[k]);
    }
    return hp_largest_entry(step, (size_t)count);
}

/* The tangent is the last column of the inverse. At a branch point, the row of the unfolding is a
 * left null vector of the slopes. */
static void read_inverse(hp_solver *solver, hp_curve_point *point) {
    const int n = solver->family.n;
    const size_t count = solver->matrix.n;
    double tangent[HP_LONGEST_PLACE] = {0}, left[HP_MOST_CURVE_VARIABLES];
    for (int j = 0; j < n + 2; j++)
        tangent[j] = solver->inverse[j * count + count - 1] * point->scales[j];
    const double sign = copysign(1, hp_scaled_dot(point, tangent, point->tangent, n + 2));
    for (int j = 0; j < n + 2; j++)
        point->tangent[j] = sign * tangent[j];
    if (point->kind == HP_GRID_LINE)
        point->tangent[n + point->fixed_axis] = 0;
    hp_rebase(solver, point);
    if (point->kind != HP_BRANCH)
        return;
    for (int i = 0; i < n; i++)
        left[i] = solver->inverse[(count - 1) * count + i] * solver->row_scales[i];
    hp_aim_unfolding(solver, point, left);
}

/* Beside an edge, a share needs its digits however small it is. */
static void polish(hp_solver *solver, hp_curve_point *point, int kept_axis) {
    for (int iteration = 0; iteration < 2; iteration++) {
        hp_curve_point better = *point;
        if (iterate(solver, &better, kept_axis, 0) <= 1)
            *point = better;
        else /* for the matrix */
            iterate(solver, point, kept_axis, INFINITY);
    }
}

bool hp_correct(hp_solver *solver, hp_curve_point *point, int kept_axis) {
    const int n = solver->family.n;
    /* Beside a pole on the edge, even steps that diverge are as small as the gap. */
    const double gap = free_gap(point, n, kept_axis), allowed = fmin(0.01 + gap / tight_gap, 1);
    double size = INFINITY;
    for (int iteration = 0; size > allowed; iteration++) {
        const double before = size;
        size = iteration < MOST_ITERATIONS ? iterate(solver, point, kept_axis, mere_rounding) : NAN;
        if (isnan(size) || (iteration > 1 && size > before))
            return false;
    }
    if (gap < polished_gap && point->kind != HP_GRID_LINE)
        polish(solver, point, kept_axis);
    if (!hp_family_evaluate(&solver->family, point->z))
        return false;
    read_inverse(solver, point);
    return isfinite(hp_largest_entry(point->tangent, (size_t)n + 2)) && hp_is_genuine(point, n);
}

bool hp_take_step(hp_solver *solver, const hp_curve_point *from, hp_curve_step *step,
                  hp_curve_point *to) {
    const int n = solver->family.n;
    double predicted[HP_LONGEST_PLACE] = {0};
    *to = *from;
    for (int j = 0; j < n + 2; j++)
        predicted[j] = from->z[j] + step->length * from->tangent[j];
    if (step->kept_axis >= 0)
        predicted[n + step->kept_axis] = round(predicted[n + step->kept_axis]);
    hp_copy_numbers(to->z, predicted, (size_t)n + 2);
    if (!hp_correct(solver, to, step->kept_axis))
        return false;
    const double cosine = hp_scaled_dot(from, from->tangent, to->tangent, n + 2) /
                          sqrt(hp_scaled_dot(from, to->tangent, to->tangent, n + 2));
    step->correction = hp_family_distance(&solver->family, predicted, to->z);
    step->turn = acos(fmin(cosine, 1));
    return true;
}

double hp_gap_ahead(const hp_curve_point *point, int n, int axis) {
    return point->tangent[n + axis] > 0 ? 1 - point->z[n + axis] : point->z[n + axis];
}

double hp_length_to_edge(const hp_curve_point *point, int n, int axis) {
    const double speed = fabs(point->tangent[n + axis]);
    return speed > 0 ? fmax(hp_gap_ahead(point, n, axis), 0) / speed : INFINITY;
}

static double speed_of_shares(const hp_curve_point *point, int n) {
    return fmax(fabs(point->tangent[n]) / hp_closeness(point->z[n]),
                fabs(point->tangent[n + 1]) / hp_closeness(point->z[n + 1]));
}

double hp_magnified(const hp_curve_point *point, int n, double length) {
    return fmax(speed_of_shares(point, n), 1) * length;
}

bool hp_is_at_infinity(const hp_family *family, const hp_curve_point *point) {
    return hp_family_remoteness(family, point->z) > hp_out_of_reach &&
           speed_of_shares(point, family->n) < 1e-6;
}

void hp_turn_back(hp_curve_point *point, int n) {
    for (int j = 0; j < n + 2; j++)
        point->tangent[j] = -point->tangent[j];
}
