/* A kernel sees only that a vector has become 0. The interpreter goes on from the orbit's end, and
 * must meet a Jacobian that is singular though nothing in it has left the range of numbers. */
#include "sweep/analysis/collapse.h"

#include <fenv.h>

#include "sweep/iteration.h"

/* A larger system's determinants would take longer than its run. */
enum { MOST_VARIABLES = 64, MOST_ITERATIONS = 2048 };

/* Returns whether that is within the range of the kernel's numbers. */
static bool find_jacobian(const hp_linearisation *at, hp_dtype real, const double *x) {
    const hp_dense *a = &at->jacobian;
    (void)feclearexcept(FE_UNDERFLOW | FE_OVERFLOW);
    hp_model_jacobian(&at->model, at->t, x, a->entries);
    bool is_in_range = !fetestexcept(FE_UNDERFLOW | FE_OVERFLOW);
    for (size_t i = 0; i < a->n * a->n && real == HP_FLOAT32; i++)
        is_in_range &= a->entries[i] == 0 || fabs(a->entries[i]) >= FLT_MIN;
    return is_in_range;
}

static bool is_ever_singular(const hp_spectrum_plan *plan, hp_dtype real, const hp_point *point,
                             double cycle) {
    const size_t n = (size_t)plan->variables;
    if (n > MOST_VARIABLES)
        return false;
    double *x = hp_copy_numbers(point->room, point->final, n);
    hp_linearisation at =
        hp_linearisation_create(point->model, plan->transient + plan->time, x + n);
    for (int64_t left = cycle > 0 ? (int64_t)cycle : MOST_ITERATIONS; left > 0; left--) {
        if (!find_jacobian(&at, real, x))
            return false;
        if (hp_dense_determinant(&at.jacobian).mantissa == 0)
            return true;
        hp_iterate_map(&at.model, at.roles.turns, at.t++, x, at.residual);
    }
    return false;
}

int64_t hp_check_collapses(const hp_spectrum_plan *plan, const hp_result *exponents,
                           const hp_point *point, double cycle) {
    const int64_t count = plan->count;
    int64_t finite = plan->is_map ? 0 : count;
    while (finite < count && hp_real_get(exponents->data, exponents->type,
                                         point->index * count + finite) != -INFINITY)
        finite++;
    if (finite == count || is_ever_singular(plan, exponents->type, point, cycle))
        return count;
    for (int64_t k = finite; k < count; k++)
        hp_result_set(exponents, point, k, NAN);
    return finite;
}
