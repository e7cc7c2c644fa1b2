#include "sweep/analysis/settled.h"

#include <math.h>
#include <string.h>

#include "sweep/eigenvalues.h"

/* A proof keeps three more frames, and a rest takes a dense exponential. */
enum { MOST_VARIABLES = 64, MOST_COMPONENTS_OF_FRAME = 128 };

/* A total, or a clock that drives nothing, makes no cycle. A history cannot be skipped ahead. */
static bool can_close(const hp_system *system) {
    const hp_system_shape shape = hp_system_describe(system);
    for (int i = 0; i < shape.variables; i++) {
        const hp_role role = hp_system_role(system, i);
        if (role == HP_ROLE_TOTAL || (role == HP_ROLE_CLOCK && !shape.is_driven))
            return false;
    }
    return !shape.delays && (!shape.is_driven || (!shape.is_map && !shape.has_trend));
}

/* A fixed step cannot end a lap. */
void hp_plan_settling(hp_analysis *analysis, const hp_system *system, const hp_run *run, int place,
                      bool allows) {
    const int n = hp_system_describe(system).variables;
    const bool is_small = n <= MOST_VARIABLES && n * analysis->vectors <= MOST_COMPONENTS_OF_FRAME;
    analysis->results[place] = HP_SCALAR("settled", HP_BOOL);
    analysis->results[place + 1] = HP_SCALAR("cycle_time", run->real);
    analysis->may_settle = allows && is_small && run->dt == 0 && can_close(system);
}

/* Eigenvalues that nearly coincide would magnify the errors of the kernel's steps. */
bool hp_store_eigenvalues(const hp_linearisation *at, const double *root,
                          const hp_result *exponents, const hp_point *point) {
    hp_linearize_at(at, root);
    if (!hp_dense_real_parts(&at->jacobian, at->residual))
        return false;
    for (int64_t k = 0; k < hp_result_length(exponents); k++)
        hp_result_set(exponents, point, k, at->residual[k]);
    return true;
}

/* The kernel has stopped so near to the equilibrium that the equations are linear. So the offset
 * from it is multiplied by an exponential, for the time that was left. */
static void carry_rest_on(const hp_analysis *analysis, const hp_point *point, double time,
                          const hp_result *exponents) {
    const size_t n = (size_t)analysis->variables;
    double *root = memcpy(point->room, point->final, n * sizeof *root), *offset = root + n;
    const hp_linearisation at = hp_linearisation_create(point->model, 0, offset + n);
    if (!hp_find_root(&at, root, offset))
        return;
    if (exponents)
        hp_store_eigenvalues(&at, root, exponents, point);
    hp_linearize_at(&at, root);
    for (size_t i = 0; i < n; i++) {
        const double error_of_root = 1e-6 * fabs(point->final[i] - root[i]);
        root[i] = fabs(root[i]) < error_of_root ? 0 : root[i];
        offset[i] = (point->final[i] - root[i]) / at.units[i];
    }
    const double *decay = hp_dense_exponential(&at.jacobian, time);
    for (size_t i = 0; i < n; i++) {
        double left = 0;
        for (size_t j = 0; j < n; j++)
            left += decay[i * n + j] * offset[j];
        root[i] += at.units[i] * left;
        if (hp_system_role(point->model.system, (int)i) == HP_ROLE_ANGLE)
            root[i] = fmod(root[i] + at.roles.turns[i] * (root[i] < 0), at.roles.turns[i]);
    }
    for (size_t i = 0; i < n && isfinite(hp_largest_entry(root, n)); i++)
        hp_result_set(&analysis->results[HP_RESULT_FINAL], point, (int64_t)i, root[i]);
}

double hp_store_settling(const hp_analysis *analysis, const hp_point *point, const double *fields,
                         int place, const hp_result *exponents) {
    const bool has_settled =
        point->status == HP_POINT_OK && fields[HP_SETTLED_CYCLE] != HP_NOT_SETTLED;
    const double cycle = has_settled ? fields[HP_SETTLED_CYCLE] : NAN;
    hp_result_set(&analysis->results[place], point, 0, has_settled);
    hp_result_set(&analysis->results[place + 1], point, 0, cycle);
    if (cycle == 0)
        carry_rest_on(analysis, point, fields[HP_SETTLED_TIME_LEFT], exponents);
    return cycle;
}
