#include "sweep/curves/trace.h"

static const double longest_step = 0.005, first_step = 1e-4, shortest_step = 1e-9;
static const double most_turn = 0.05; /* in radians */
static const double least_gap = 1e-4; /* between rows, as the steps close in on an end */
static const double same_point = 1e-7, most_doubt = 5e-9;
static const double squeezed_share = 0.01;
static const double least_unit = 1e-5; /* for telling curves apart, above the rounding of a share */
static const double drift_of_rounding = 1e-4; /* of a tangent, across the edge on which it lies */
enum { MOST_STEPS = 20000, MOST_FAILURES = 300 };

static double *row_at(const hp_curves *found, int n, int64_t row) {
    return (double *)found->rows.data + row * (HP_ROW_STATE + n);
}

static int64_t count_rows(const hp_curves *found, int n) {
    return (int64_t)(found->rows.length / sizeof(double)) / (HP_ROW_STATE + n);
}

void hp_append_row(const hp_family *family, const hp_curve_point *point, double sag, int count,
                   hp_text *rows) {
    const double *place = point->z;
    double row[HP_ROW_STATE + HP_MOST_CURVE_VARIABLES] = {[HP_ROW_SAG] = sag};
    for (int axis = 0; axis < 2; axis++) {
        row[HP_ROW_SHARES + axis] = fmin(fmax(place[family->n + axis], 0), 1);
        row[HP_ROW_SCALES + axis] = fmax(point->scales[family->n + axis], least_unit);
        row[axis] = hp_window_value(family->window, axis, row[HP_ROW_SHARES + axis]);
    }
    for (int i = 0; i < family->n; i++)
        row[HP_ROW_STATE + i] = place[i] - hp_whole_turns(&family->at, (size_t)i, place[i]);
    hp_text_append(rows, row, (size_t)count * sizeof *row);
}

static double distance_to_chord(const double *a, const double *b, const double *p,
                                const double *units) {
    const double chord[] = {(b[0] - a[0]) / units[0], (b[1] - a[1]) / units[1]};
    const double off[] = {(p[0] - a[0]) / units[0], (p[1] - a[1]) / units[1]};
    const double along =
        (chord[0] * off[0] + chord[1] * off[1]) / (chord[0] * chord[0] + chord[1] * chord[1]);
    const double share = along > 0 ? along < 1 ? along : 1 : 0;
    const double across[] = {off[0] - share * chord[0], off[1] - share * chord[1]};
    return sqrt(across[0] * across[0] + across[1] * across[1]);
}

/* Whether the rows from `first` to `last` pass these shares within a margin, in their scales. */
static bool passes_by(const hp_curves *found, int n, int64_t first, int64_t last,
                      const double *shares, double margin) {
    for (int64_t i = first; i < last; i++) {
        const double *a = row_at(found, n, i), *b = row_at(found, n, i + 1);
        const double sag = fmax(a[HP_ROW_SAG], b[HP_ROW_SAG]);
        const double units[] = {sag + margin * fmin(a[HP_ROW_SCALES], b[HP_ROW_SCALES]),
                                sag + margin * fmin(a[HP_ROW_SCALES + 1], b[HP_ROW_SCALES + 1])};
        if (distance_to_chord(a + HP_ROW_SHARES, b + HP_ROW_SHARES, shares, units) <= 1)
            return true;
    }
    return false;
}

bool hp_is_on_curve(const hp_curves *found, int n, int kind, const double *shares, double margin) {
    const hp_curve *curve = (const hp_curve *)found->curves.data;
    for (size_t k = 0; k < found->curves.length / sizeof *curve; k++)
        if ((kind < 0 || curve[k].kind == kind) &&
            passes_by(found, n, curve[k].first, curve[k].first + curve[k].count - 1, shares,
                      margin))
            return true;
    return false;
}

/* A bound on how far a step of this length strays from its chord, in the window's plane. */
static double sag_of(const hp_curve_point *from, const hp_curve_point *to, int n, double length) {
    const double *a = from->tangent + n, *b = to->tangent + n;
    const double chord[] = {to->z[n] - from->z[n], to->z[n + 1] - from->z[n + 1]};
    const double size = hypot(chord[0], chord[1]);
    if (a[0] * b[0] + a[1] * b[1] <= 0 || size == 0)
        return length * (hypot(a[0], a[1]) + hypot(b[0], b[1]));
    return length / size / 2 *
           (fabs(a[0] * chord[1] - a[1] * chord[0]) + fabs(b[0] * chord[1] - b[1] * chord[0]));
}

/* Whether a curve lies on the edge of this axis, which rounding may put it outside. */
static bool runs_along_edge(const hp_family *family, const hp_curve_point *point, int axis) {
    const int j = family->n + axis;
    return fabs(hp_gap_to_edge(point->z[j])) <= hp_window_slack(family->window) &&
           fabs(point->tangent[j]) < drift_of_rounding * point->scales[j];
}

static bool is_inside(const hp_family *family, const hp_curve_point *point) {
    for (int axis = 0; axis < 2; axis++)
        if (hp_gap_to_edge(point->z[family->n + axis]) < 0 && !runs_along_edge(family, point, axis))
            return false;
    return true;
}

/* Whether the equations pin a point down. They do not where an eigenvalue hardly changes. */
static bool is_sharp(const hp_family *family, const hp_curve_point *point) {
    return point->doubt <= most_doubt + hp_window_slack(family->window);
}

/* Takes a step that keeps to the same curve, and to the same eigenvectors. */
static bool steps_well(hp_solver *solver, const hp_curve_point *from, hp_curve_step *step,
                       hp_curve_point *to) {
    const int n = solver->family.n;
    const hp_unknowns parts = hp_unknowns_of(from->kind, n);
    if (!hp_take_step(solver, from, step, to) || step->turn > most_turn ||
        step->correction > most_turn * step->length + 1e-12 || !is_inside(&solver->family, to) ||
        !is_sharp(&solver->family, to))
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

/* A step of this length, or a shorter one that ends on the edge. */
static hp_curve_step plan_step(const hp_family *family, const hp_curve_point *from, double length) {
    const int n = family->n;
    hp_curve_step step = {length, HP_ACROSS_TANGENT, .turn = 0};
    for (int axis = 0; axis < 2; axis++) {
        const double to_edge = hp_length_to_edge(from, n, axis);
        if (to_edge <= step.length && !runs_along_edge(family, from, axis))
            step.length = to_edge, step.kept_axis = axis;
    }
    return step;
}

/* Appends the rows that follow the start, up to the window's edge or to where the curve ends.
 * Returns whether it has come back to the start instead. */
static bool follow(hp_solver *solver, const hp_curve_point *start, hp_curves *found) {
    const hp_family *family = &solver->family;
    const int n = family->n, width = HP_ROW_STATE + n;
    const double farthest = fmax(hp_out_of_reach, 100 * hp_family_remoteness(family, start->z));
    hp_curve_point from = *start, to;
    double length = fmax(first_step / hp_magnified(start, n, 1), shortest_step),
           gap = INFINITY; /* between the last two rows */
    for (int steps = 0, failures = 0;
         steps < MOST_STEPS && failures < MOST_FAILURES && length >= shortest_step; steps++) {
        hp_curve_step step = plan_step(family, &from, length);
        if (!steps_well(solver, &from, &step, &to)) {
            length = step.length / 2, failures++;
            continue;
        }
        const bool is_closed = closes(family, start, &from, step.length, &to);
        const bool replaces =
            hp_magnified(&from, n, gap + step.length) < least_gap && !found->rows.failed;
        found->rows.length -= replaces ? width * sizeof(double) : 0;
        gap = step.length + (replaces ? gap : 0);
        hp_append_row(family, &to, sag_of(&from, &to, n, gap), width, &found->rows);
        if (is_closed || step.kept_axis >= 0 || hp_is_at_infinity(family, &to) ||
            (hp_is_in_noise(to.z + n) && hp_family_remoteness(family, to.z) > farthest))
            return is_closed;
        from = to;
        length = fmin(step.turn < most_turn / 2.5 ? 2 * length : length, longest_step);
    }
    return false;
}

static void reverse(hp_curves *found, int n, int64_t first) {
    for (int64_t a = first, b = count_rows(found, n) - 1; a < b; a++, b--)
        hp_swap_lines(row_at(found, n, a), row_at(found, n, b), HP_ROW_STATE + (size_t)n, 1);
}

static bool turns_back_at(const hp_curves *found, int n, int64_t row) {
    const double *a = row_at(found, n, row - 1) + HP_ROW_SHARES,
                 *b = row_at(found, n, row) + HP_ROW_SHARES,
                 *c = row_at(found, n, row + 1) + HP_ROW_SHARES;
    return (b[0] - a[0]) * (c[0] - b[0]) + (b[1] - a[1]) * (c[1] - b[1]) < 0;
}

/* Where a curve meets a pitchfork, it goes on to its own mirror image, and so back over itself.
 * This drops the last leg of the rows from `first` on, if the others cover it. */
static void drop_retraced_leg(hp_curves *found, int n, int64_t first) {
    const int64_t last = count_rows(found, n) - 1;
    int64_t tip = last - 1;
    while (tip > first && !turns_back_at(found, n, tip))
        tip--;
    for (int64_t row = last; row > tip; row--)
        if (!passes_by(found, n, first, tip, row_at(found, n, row) + HP_ROW_SHARES, same_point))
            return;
    found->rows.length -= (size_t)(last - tip) * (HP_ROW_STATE + (size_t)n) * sizeof(double);
}

/* Whether the rows from `first` on are more than a dot. */
static bool has_length(const hp_curves *found, int n, int64_t first, const double *shares) {
    const double close[] = {fmax(hp_closeness(shares[0]), least_unit),
                            fmax(hp_closeness(shares[1]), least_unit)};
    for (int64_t row = first; row < count_rows(found, n); row++)
        if (distance_to_chord(shares, shares, row_at(found, n, row) + HP_ROW_SHARES, close) >
            least_gap)
            return true;
    return false;
}

bool hp_trace(hp_solver *solver, const hp_curve_point *start, hp_curves *found) {
    const int n = solver->family.n;
    if (!is_inside(&solver->family, start) ||
        hp_is_on_curve(found, n, start->kind, start->z + n, same_point))
        return true;
    if (!is_sharp(&solver->family, start))
        return false;
    const int64_t first = count_rows(found, n);
    hp_curve_point backward = *start;
    hp_turn_back(&backward, n);
    hp_append_row(&solver->family, start, 0, HP_ROW_STATE + n, &found->rows);
    const bool is_closed = follow(solver, &backward, found);
    reverse(found, n, first);
    if (!is_closed)
        follow(solver, start, found);
    if (!has_length(found, n, first, start->z + n))
        return false;
    for (int end = 0; end < 2; end++) {
        drop_retraced_leg(found, n, first);
        reverse(found, n, first);
    }
    const hp_curve curve = {start->kind, first, count_rows(found, n) - first};
    hp_text_append(&found->curves, &curve, sizeof curve);
    return true;
}

/* How far a curve gets from the edge at this share of an axis. */
static double farthest_from(const hp_curves *found, int n, const hp_curve *curve, int axis,
                            double edge) {
    double farthest = 0;
    for (int64_t row = curve->first; row < curve->first + curve->count; row++)
        farthest = fmax(farthest, fabs(row_at(found, n, row)[HP_ROW_SHARES + axis] - edge));
    return farthest;
}

void hp_drop_curves_on_edge(const hp_family *family, int axis, double edge, hp_curves *found) {
    hp_curve *curves = (hp_curve *)found->curves.data;
    for (size_t k = 0; k < found->curves.length / sizeof *curves; k++) {
        const double farthest = farthest_from(found, family->n, curves + k, axis, edge);
        if (farthest <= hp_window_slack(family->window) &&
            !hp_has_pair((hp_curve_kind)curves[k].kind) && curves[k].kind != HP_FLIP)
            curves[k].count = 0;
    }
}

double hp_squeezed_share(const hp_curves *found, int n, int axis) {
    const hp_curve *curves = (const hp_curve *)found->curves.data;
    double most = 0;
    for (size_t k = 0; k < found->curves.length / sizeof *curves; k++) {
        const double farthest = farthest_from(found, n, curves + k, axis, 0);
        most = farthest < squeezed_share ? fmax(most, farthest) : most;
    }
    return most;
}

static int64_t public_kind(int64_t kind) {
    return kind == HP_MULTIPLE_BRANCH ? HP_BRANCH : kind;
}

/* Whether a curve is a dot in the whole window, as one that clips a corner may be. */
static bool is_dot(const hp_curves *found, int n, const hp_curve *curve) {
    const double *first = row_at(found, n, curve->first) + HP_ROW_SHARES, plain[] = {1, 1};
    for (int64_t row = curve->first; row < curve->first + curve->count; row++)
        if (distance_to_chord(first, first, row_at(found, n, row) + HP_ROW_SHARES, plain) >
            least_gap)
            return false;
    return true;
}

/* The other sheets that end at a multiple branch point show pieces of it as folds. In a singular
 * corner, a dot of a fold may pass for a branch point. */
static bool covers(const hp_curves *found, int n, const hp_curve *whole, const hp_curve *part) {
    const bool is_multiple = whole->kind == HP_MULTIPLE_BRANCH;
    const bool may_be_false =
        whole->kind == HP_FOLD && part->kind == HP_BRANCH && is_dot(found, n, part);
    if (public_kind(whole->kind) != public_kind(part->kind) && !may_be_false &&
        !(is_multiple && part->kind == HP_FOLD))
        return false;
    const double margin = may_be_false ? 0.01 : is_multiple ? 100 * same_point : same_point;
    bool is_clear = false, strays = false; /* rounding may bend a tail beside the edge */
    for (int64_t row = part->first; row < part->first + part->count; row++) {
        const double *shares = row_at(found, n, row) + HP_ROW_SHARES;
        const bool is_inner = hp_gap_of_shares(shares) > least_gap;
        is_clear |= is_inner;
        if (passes_by(found, n, whole->first, whole->first + whole->count - 1, shares, margin))
            continue;
        if (is_inner)
            return false;
        strays = true;
    }
    return is_clear || !strays;
}

void hp_drop_covered_curves(hp_curves *found, int n) {
    hp_curve *curves = (hp_curve *)found->curves.data;
    const size_t count = found->curves.length / sizeof *curves;
    size_t kept = 0;
    for (size_t k = count; k-- > 0;)
        for (size_t j = 0; j < count && curves[k].count > 0; j++)
            if (j != k && covers(found, n, curves + j, curves + k))
                curves[k].count = 0;
    for (size_t k = 0; k < count; k++)
        if (curves[k].count > 0)
            curves[kept++] =
                (hp_curve){public_kind(curves[k].kind), curves[k].first, curves[k].count};
    found->curves.length = kept * sizeof *curves;
}
