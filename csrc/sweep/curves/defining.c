#include "sweep/curves/defining.h"

static const double most_unfolding = 1e-11;
/* Where a symmetry doubles the critical eigenvalue, its vectors are free to turn. This share of it
 * on the matrix's diagonal keeps them still, and leaves the residual as it is. */
static const double stiffening = 1e-7;

static const double shift_in_rates = 5e-4;

bool hp_has_pair(hp_curve_kind kind) {
    return kind == HP_HOPF || kind == HP_TORUS;
}

hp_unknowns hp_unknowns_of(hp_curve_kind kind, int n) {
    const int vectors = kind == HP_GRID_LINE ? 0 : hp_has_pair(kind) || kind == HP_BRANCH ? 2 : 1;
    const int length = kind == HP_BRANCH ? n + 2 : n, first_extra = n + 2 + vectors * length;
    const int extras = hp_has_pair(kind) ? 4 : kind == HP_BRANCH;
    return (hp_unknowns){vectors, length, n + 2, first_extra, first_extra + extras};
}

double hp_scale_of_unknown(const hp_curve_point *point, int n, int k) {
    const hp_unknowns parts = hp_unknowns_of(point->kind, n);
    if (k < parts.first_extra)
        return point->scales[k < parts.first_vector ? k : (k - parts.first_vector) % parts.length];
    return hp_has_pair(point->kind) ? hp_largest_entry(point->z + parts.first_extra, 4) : 1;
}

double hp_scaled_dot(const hp_curve_point *point, const double *a, const double *b, int length) {
    double sum = 0;
    for (int j = 0; j < length; j++)
        sum += a[j] / point->scales[j] * (b[j] / point->scales[j]);
    return sum;
}

static double dot(const double *a, const double *b, int length) {
    double sum = 0;
    for (int j = 0; j < length; j++)
        sum += a[j] * b[j];
    return sum;
}

void hp_clear_matrix(hp_solver *solver, int order) {
    solver->matrix = (hp_dense){(size_t)order, solver->entries, solver->inverse, solver->pivots};
    memset(solver->entries, 0, (size_t)order * (size_t)order * sizeof *solver->entries);
}

static double *row_of(hp_solver *solver, int row) {
    return solver->entries + (size_t)row * solver->matrix.n;
}

/* The n equations of vector a, from this row on. */
static void define_vector(hp_solver *solver, const hp_curve_point *point, int a, int row) {
    hp_family *family = &solver->family;
    const hp_unknowns parts = hp_unknowns_of(point->kind, family->n);
    const int own = parts.first_vector + a * parts.length;
    hp_family_bend(family, point->z + own, parts.length, solver->bends);
    for (int i = 0; i < family->n; i++) {
        double *entries = row_of(solver, row + i), *residual = &solver->residual[row + i];
        hp_copy_numbers(entries, solver->bends[i], (size_t)family->n + 2);
        hp_copy_numbers(entries + own, family->slopes[i], (size_t)parts.length);
        entries[own + i] += point->kind == HP_FLIP ? 2 : 0;
        *residual = dot(entries + own, point->z + own, parts.length);
        entries[own + i] -=
            point->shift + stiffening * (hp_has_pair(point->kind)
                                             ? hp_largest_entry(point->z + parts.first_extra, 4)
                                             : point->kind == HP_FLIP);
        for (int b = 0; b < 2 && hp_has_pair(point->kind); b++) {
            const int other = parts.first_vector + b * parts.length + i;
            const int weight = parts.first_extra + 2 * b + a;
            *residual -= point->z[other] * point->z[weight];
            entries[other] -= point->z[weight];
            entries[weight] = -point->z[other];
        }
    }
}

/* The trace of B, to which a map adds its determinant. */
static void define_edge(hp_solver *solver, const hp_curve_point *point, int first, int row) {
    const double *b = point->z + first, is_map = point->kind == HP_TORUS;
    const double slopes[] = {1 + is_map * b[3], -is_map * b[2], -is_map * b[1], 1 + is_map * b[0]};
    hp_copy_numbers(row_of(solver, row) + first, slopes, 4);
    solver->residual[row] = b[0] + b[3] + is_map * (b[0] * b[3] - b[1] * b[2]);
}

void hp_define(hp_solver *solver, const hp_curve_point *point) {
    const hp_family *family = &solver->family;
    const int n = family->n;
    const hp_unknowns parts = hp_unknowns_of(point->kind, n);
    hp_clear_matrix(solver, parts.count);
    memset(solver->residual, 0, (size_t)parts.count * sizeof *solver->residual);
    int row = 0;
    for (; row < n; row++) {
        hp_copy_numbers(row_of(solver, row), family->slopes[row], (size_t)n + 2);
        row_of(solver, row)[row] -= point->shift;
        solver->residual[row] = family->at.residual[row];
        if (point->kind == HP_BRANCH) {
            row_of(solver, row)[parts.first_extra] = point->unfolding[row];
            solver->residual[row] += point->z[parts.first_extra] * point->unfolding[row];
        }
    }
    for (int a = 0; a < parts.vectors; a++) {
        const int own = parts.first_vector + a * parts.length;
        define_vector(solver, point, a, row);
        row += n;
        for (int c = 0; c < parts.vectors + (point->kind == HP_BRANCH); c++, row++) {
            hp_copy_numbers(row_of(solver, row) + own, point->borders[c], (size_t)parts.length);
            solver->residual[row] = dot(point->borders[c], point->z + own, parts.length) - (a == c);
        }
    }
    if (hp_has_pair(point->kind))
        define_edge(solver, point, parts.first_extra, row);
    if (point->kind == HP_GRID_LINE)
        row_of(solver, row)[n + point->fixed_axis] = 1;
}

static void take_out(const hp_curve_point *point, double *vector, const double *unit, int length) {
    const double part = hp_scaled_dot(point, vector, unit, length);
    for (int j = 0; j < length; j++)
        vector[j] -= part * unit[j];
}

/* Scales a vector to length 1, and makes the border whose product with it is 1. */
static void normalise(const hp_curve_point *point, double *vector, int length, double *border) {
    const double norm = sqrt(hp_scaled_dot(point, vector, vector, length));
    for (int j = 0; j < length; j++) {
        vector[j] /= norm;
        border[j] = vector[j] / point->scales[j] / point->scales[j];
    }
}

void hp_rebase(hp_solver *solver, hp_curve_point *point) {
    hp_family *family = &solver->family;
    const int n = family->n;
    const hp_unknowns parts = hp_unknowns_of(point->kind, n);
    double *const vectors[] = {point->z + n + 2, point->z + n + 2 + parts.length};
    hp_family_scales(family, point->z, point->scales);
    normalise(point, point->tangent, n + 2, point->borders[2]);
    for (int a = 0; a < 2 && a < parts.vectors; a++) {
        if (point->kind == HP_BRANCH)
            take_out(point, vectors[a], point->tangent, n + 2);
        if (a == 1)
            take_out(point, vectors[1], vectors[0], parts.length);
        normalise(point, vectors[a], parts.length, point->borders[a]);
    }
    for (int k = 0; k < 4 && hp_has_pair(point->kind); k++) {
        double *entry = &point->z[parts.first_extra + k];
        *entry = 0;
        for (int i = 0; i < n; i++)
            *entry += point->borders[k / 2][i] * dot(family->slopes[i], vectors[k % 2], n);
    }
}

static double largest_scaled(const hp_curve_point *point, const double *row, int length) {
    double most = 0;
    for (int j = 0; j < length; j++)
        most = fmax(most, fabs(row[j]) * point->scales[j]);
    return most;
}

/* How much each equation changes over the scales. All its slopes may vanish at a branch point, so
 * their own changes along some vectors count too. */
static void size_equations(hp_solver *solver, const hp_curve_point *point, const double *vectors,
                           int count, double *sizes) {
    hp_family *family = &solver->family;
    const int m = family->n + 2;
    for (int i = 0; i < family->n; i++)
        sizes[i] = largest_scaled(point, family->slopes[i], m);
    for (int a = 0; a < count; a++) {
        hp_family_bend(family, vectors + (ptrdiff_t)a * m, m, solver->bends);
        for (int i = 0; i < family->n; i++)
            sizes[i] = fmax(sizes[i], largest_scaled(point, solver->bends[i], m));
    }
}

void hp_aim_unfolding(hp_solver *solver, hp_curve_point *point, const double *left) {
    const int n = solver->family.n;
    double sizes[HP_MOST_CURVE_VARIABLES] = {0}, shares[HP_MOST_CURVE_VARIABLES] = {0};
    size_equations(solver, point, point->z + n + 2, 2, sizes);
    for (int i = 0; i < n; i++)
        shares[i] = left[i] * sizes[i];
    const double most = hp_largest_entry(shares, (size_t)n);
    for (int i = 0; i < n; i++)
        point->unfolding[i] = shares[i] / most * sizes[i];
}

/* The inverse of a matrix that is all but singular is a null vector times a left one. Gives the
 * row and the column of its largest entry. */
static bool find_null_vectors(hp_solver *solver, size_t *row, size_t *column) {
    const hp_dense *a = &solver->matrix;
    hp_dense_shift(a, DBL_EPSILON * hp_largest_entry(a->entries, a->n * a->n) + 1e-200);
    if (!hp_dense_invert(a))
        return false;
    *row = *column = 0;
    for (size_t i = 0; i < a->n; i++)
        for (size_t j = 0; j < a->n; j++)
            if (fabs(a->inverse[i * a->n + j]) > fabs(a->inverse[*row * a->n + *column]))
                *row = i, *column = j;
    return true;
}

/* One of the two vectors is the line's tangent. The other is across it, and along the line. */
static bool guess_branch(hp_solver *solver, hp_curve_point *point, double *left) {
    const hp_family *family = &solver->family;
    const int n = family->n, m = n + 2;
    double sizes[HP_MOST_CURVE_VARIABLES] = {0};
    size_equations(solver, point, point->tangent, 1, sizes);
    hp_clear_matrix(solver, m);
    for (int j = 0; j < m; j++) {
        for (int i = 0; i < n; i++)
            row_of(solver, i)[j] = family->slopes[i][j] * point->scales[j] / sizes[i];
        row_of(solver, n)[j] = j == n + point->fixed_axis;
        row_of(solver, n + 1)[j] = point->tangent[j] / point->scales[j];
    }
    size_t row, column;
    if (!find_null_vectors(solver, &row, &column))
        return false;
    for (int j = 0; j < m; j++) {
        point->z[m + j] = point->tangent[j];
        point->z[2 * m + j] = solver->inverse[(size_t)j * m + column] * point->scales[j];
    }
    point->z[(ptrdiff_t)3 * m] = 0;
    for (int i = 0; i < n; i++)
        left[i] = solver->inverse[row * m + i] / sizes[i];
    return true;
}

/* An eigenvector, or the real and the imaginary part of one, by a step of inverse iteration. */
static bool guess_eigenvectors(hp_solver *solver, hp_curve_point *point, const double value[2]) {
    const hp_family *family = &solver->family;
    const int n = family->n, order = hp_unknowns_of(point->kind, n).vectors * n;
    hp_clear_matrix(solver, order);
    for (int k = 0; k < order; k++) {
        const int i = k % n;
        double *entries = row_of(solver, k);
        for (int j = 0; j < n; j++)
            entries[k - i + j] = family->slopes[i][j] * point->scales[j] / point->scales[i];
        entries[k] -= value[0];
        if (order > n)
            entries[(k + n) % order] = k < n ? value[1] : -value[1];
    }
    size_t row, column;
    if (!find_null_vectors(solver, &row, &column))
        return false;
    const double largest = solver->inverse[row * order + column];
    for (int k = 0; k < order; k++)
        point->z[n + 2 + k] =
            solver->inverse[(size_t)k * order + column] / largest * point->scales[k % n];
    return true;
}

bool hp_guess_bifurcation(hp_solver *solver, hp_curve_point *point, hp_curve_kind kind,
                          const double value[2]) {
    const int n = solver->family.n;
    double left[HP_MOST_CURVE_VARIABLES] = {0};
    point->kind = kind;
    if (!hp_family_evaluate(&solver->family, point->z) ||
        !(kind == HP_BRANCH ? guess_branch(solver, point, left)
                            : guess_eigenvectors(solver, point, value)))
        return false;
    for (int j = 0; j < n + 2; j++)
        point->tangent[j] = j == n + point->fixed_axis;
    hp_rebase(solver, point);
    if (kind == HP_BRANCH)
        hp_aim_unfolding(solver, point, left);
    if (kind == HP_MULTIPLE_BRANCH)
        point->shift =
            shift_in_rates * hp_balanced_jacobian(&solver->family.at, solver->family.inputs);
    return true;
}

bool hp_is_genuine(const hp_curve_point *point, int n) {
    const double *b = point->z + hp_unknowns_of(point->kind, n).first_extra;
    if (point->kind == HP_BRANCH)
        return fabs(b[0]) <= most_unfolding;
    return !hp_has_pair(point->kind) || (b[0] - b[3]) * (b[0] - b[3]) + 4 * b[1] * b[2] < 0;
}
