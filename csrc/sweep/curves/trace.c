#include "sweep/curves/trace.h"

static const double longest_step = 0.005, first_step = 1e-4, shortest_step = 1e-9;
static const double most_turn = 0.05; /* in radians */
static const double least_gap = 1e-4; /* between rows, as the steps close in on an end */
static const double same_point = 1e-7;
enum { MOST_STEPS = 20000, MOST_FAILURES = 300 };

static double *row_at(const hp_curves *found, int n, int64_t row) {
    return (double *)found->rows.data + row * (HP_ROW_STATE + n);
}

static int64_t count_rows(const hp_curves *found, int n) {
    return (int64_t)(found->rows.length / sizeof(double)) / (HP_ROW_STATE + n);
}

void hp_append_row(const hp_family *family, const double *place, double sag, int count,
                   hp_text *rows) {
    double row[HP_ROW_STATE + HP_MOST_CURVE_VARIABLES] = {[HP_ROW_SAG] = sag};
    for (int axis = 0; axis < 2; axis++) {
        row[HP_ROW_SHARES + axis] = place[family->n + axis];
        row[axis] = hp_window_value(family->window, axis, place[family->n + axis]);
    }
    for (int i = 0; i < family->n; i++)
        row[HP_ROW_STATE + i] = place[i] - hp_whole_turns(&family->at, (size_t)i, place[i]);
    hp_text_append(rows, row, (size_t)count * sizeof *row);
}

static double distance_to_chord(const double *a, const double *b, const double *p) {
    const double chord[] = {b[0] - a[0], b[1] - a[1]}, off[] = {p[0] - a[0], p[1] - a[1]};
    const double along =
        (chord[0] * off[0] + chord[1] * off[1]) / (chord[0] * chord[0] + chord[1] * chord[1]);
    const double share = along > 0 ? along < 1 ? along : 1 : 0;
    const double across[] = {off[0] - share * chord[0], off[1] - share * chord[1]};
    return sqrt(across[0] * across[0] + across[1] * across[1]);
}

bool hp_is_on_curve(const hp_curves *found, int n, int kind, const double *shares, double margin) {
    const hp_curve *curves = (const hp_curve *)found->curves.data;
    for (size_t k = 0; k < found->curves.length / sizeof *curves; k++)
        for (int64_t i = 1; i < curves[k].count && (kind < 0 || curves[k].kind == kind); i++) {
            const double *a = row_at(found, n, curves[k].first + i - 1), *b = a + HP_ROW_STATE + n;
            if (distance_to_chord(a + HP_ROW_SHARES, b + HP_ROW_SHARES, shares) <=
                margin + fmax(a[HP_ROW_SAG], b[HP_ROW_SAG]))
                return true;
        }
    return false;
}

static bool is_inside(const double *shares) {
    return shares[0] >= 0 && shares[0] <= 1 && shares[1] >= 0 && shares[1] <= 1;
}

/* Takes a step that keeps to the same curve, and to the same eigenvectors. */
static bool steps_well(hp_solver *solver, const hp_curve_point *from, hp_curve_step *step,
                       hp_curve_point *to) {
    const int n = solver->family.n;
    const hp_unknowns parts = hp_unknowns_of(from->kind, n);
    if (!hp_take_step(solver, from, step, to) || step->turn > most_turn ||
        step->correction > most_turn * step->length + 1e-12 || !is_inside(to->z + n))
        return false;
    for (int k = parts.first_vector; k < parts.first_extra; k += parts.length)
        if (!(hp_scaled_dot(to, from->z + k, to->z + k, parts.length) > 0.9))
            return false;
    return true;
}

/* Whether a step has passed the start, in the start's own direction. If so, it now ends there. */
static bool closes(const hp_family *family, const hp_curve_point *start, const hp_curve_point *from,
                   double length, hp_curve_point *to) {
    const int m = family->n + 2;
    double way[HP_LONGEST_PLACE] = {0};
    for (int j = 0; j < m; j++)
        way[j] = hp_family_difference(family, j, from->z, start->z);
    const double ahead = hp_scaled_dot(from, way, from->tangent, m);
    if (!(ahead > 0 && ahead <= length &&
          hp_scaled_dot(from, way, way, m) <= 1.01 * ahead * ahead &&
          hp_scaled_dot(from, start->tangent, from->tangent, m) > 0.9))
        return false;
    for (int j = 0; j < m; j++) {
        const double turns = from->z[j] + way[j] - start->z[j];
        to->z[j] = start->z[j] + (fabs(turns) > 1e-6 * from->scales[j] ? turns : 0);
    }
    return true;
}

/* Appends the rows that follow the start, up to the window's edge or to where the curve ends.
 * Returns whether it has come back to the start instead. */
static bool follow(hp_solver *solver, const hp_curve_point *start, hp_curves *found) {
    const hp_family *family = &solver->family;
    const int n = family->n, width = HP_ROW_STATE + n;
    hp_curve_point from = *start, to;
    double length = first_step, gap = INFINITY; /* between the last two rows */
    for (int steps = 0, failures = 0;
         steps < MOST_STEPS && failures < MOST_FAILURES && length >= shortest_step; steps++) {
        int axis = 0;
        const double to_edge = hp_length_to_edge(&from, n, 0, &axis);
        hp_curve_step step = {fmin(length, to_edge), length < to_edge ? HP_ACROSS_TANGENT : axis,
                              .turn = 0};
        if (!steps_well(solver, &from, &step, &to)) {
            length = step.length / 2, failures++;
            continue;
        }
        const bool is_closed = closes(family, start, &from, step.length, &to);
        const bool replaces = gap + step.length < least_gap && !found->rows.failed;
        found->rows.length -= replaces ? width * sizeof(double) : 0;
        gap = step.length + (replaces ? gap : 0);
        hp_append_row(family, to.z, (step.correction + step.turn * gap) / 4, width, &found->rows);
        if (is_closed || step.kept_axis >= 0 ||
            hp_family_remoteness(family, to.z) > hp_out_of_reach)
            return is_closed;
        from = to;
        length = fmin(step.turn < most_turn / 2.5 ? 2 * length : length, longest_step);
    }
    return false;
}

void hp_trace(hp_solver *solver, const hp_curve_point *start, hp_curves *found) {
    const int n = solver->family.n;
    if (!is_inside(start->z + n) || hp_is_on_curve(found, n, start->kind, start->z + n, same_point))
        return;
    const int64_t first = count_rows(found, n);
    hp_curve_point backward = *start;
    hp_turn_back(&backward, n);
    hp_append_row(&solver->family, start->z, 0, HP_ROW_STATE + n, &found->rows);
    const bool is_closed = follow(solver, &backward, found);
    for (int64_t a = first, b = count_rows(found, n) - 1; a < b; a++, b--)
        hp_swap_lines(row_at(found, n, a), row_at(found, n, b), HP_ROW_STATE + (size_t)n, 1);
    if (!is_closed)
        follow(solver, start, found);
    const hp_curve curve = {start->kind, first, count_rows(found, n) - first};
    if (curve.count > 1)
        hp_text_append(&found->curves, &curve, sizeof curve);
    else
        hp_append_row(&solver->family, start->z, 0, HP_ROW_STATE, &found->misses);
}
