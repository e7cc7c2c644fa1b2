#include "sweep/separatrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/real.h"

/* The start's share of the distance over which the equations are linear. It misses the separatrix
 * by the square of its distance, an error which then contracts. */
static const double share_of_reach = 1e-4;
/* Equations that are linear at any distance have no scale, and any start will do. */
static const double distance_without_scale = 1e-6;
enum { LEAST_ROUNDINGS = 2048 }; /* between the saddle and the start */

/* The unstable direction, and what one rounding of the saddle amounts to along it. */
typedef struct {
    double *vector, rounding;
} direction;

/* From twice the projection, which is the direction times a row: its longest column, on the
 * branch's side. */
static direction choose_direction(const hp_linearisation *at, int branch, const double *saddle,
                                  double *vector) {
    const size_t n = at->jacobian.n;
    const double *projection = at->jacobian.entries;
    size_t best = 0;
    for (size_t i = 1; i < n * n; i++)
        best = fabs(projection[i]) > fabs(projection[best]) ? i : best;
    double first = 0, rounding = 0;
    for (size_t i = 0; i < n; i++) {
        vector[i] = projection[i * n + best % n] / fabs(projection[best]);
        first = first == 0 && fabs(vector[i]) > 1e-9 ? vector[i] : first;
        rounding += fabs(projection[best / n * n + i] / 2 * saddle[i] / at->units[i]);
    }
    for (size_t i = 0; i < n; i++)
        vector[i] *= copysign(at->units[i], branch * first);
    return (direction){vector, rounding};
}

/* The eigenvalue of the Jacobian at the saddle that belongs to this vector. */
static double rate_along(const hp_linearisation *at, const double *saddle, const double *vector) {
    const size_t n = at->jacobian.n;
    hp_linearize_at(at, saddle);
    size_t row = 0;
    for (size_t i = 1; i < n; i++)
        row = fabs(vector[i] / at->units[i]) > fabs(vector[row] / at->units[row]) ? i : row;
    double image = 0;
    for (size_t j = 0; j < n; j++)
        image += at->jacobian.entries[row * n + j] * (vector[j] / at->units[j]);
    return image / (vector[row] / at->units[row]);
}

double hp_separatrix_find(const hp_separatrix *separatrix, const hp_linearisation *at,
                          hp_dtype real, double *saddle, double *start) {
    const size_t n = at->jacobian.n;
    memcpy(saddle, separatrix->guess, n * sizeof *saddle);
    if (!hp_find_root(at, saddle, start))
        return NAN;
    hp_linearize_at(at, saddle);
    if (hp_count_unstable(at, HP_NEUTRAL_IS_STABLE) != 1)
        return NAN;
    const direction out = choose_direction(at, separatrix->branch, saddle, start);
    const double rate = rate_along(at, saddle, out.vector);
    /* Twice the one unstable eigenvalue is well away from all of them. */
    const double reach = hp_linear_reach(at, saddle, out.vector, 2 * rate);
    const double distance = fmax(isnan(reach) ? distance_without_scale : share_of_reach * reach,
                                 LEAST_ROUNDINGS * hp_real_epsilon(real) * out.rounding);
    for (size_t i = 0; i < n; i++)
        start[i] = saddle[i] + distance * out.vector[i];
    return reach > distance ? log(reach / distance) / fabs(rate) : 0;
}

hp_status hp_separatrix_start(const hp_separatrix *separatrix, const hp_system *system,
                              const double *parameters, double *start, hp_error *error) {
    const size_t n = (size_t)hp_system_describe(system).variables;
    const size_t for_model = hp_system_scratch_count(system);
    double *saddle =
        hp_os_allocate((n + for_model + hp_linearisation_count(system)) * sizeof *start);
    if (!saddle)
        return hp_fail_memory(error, "finding a saddle");
    const hp_linearisation at = hp_linearisation_create((hp_model){system, parameters, saddle + n},
                                                        0, saddle + n + for_model);
    if (isnan(hp_separatrix_find(separatrix, &at, HP_FLOAT64, saddle, start)))
        start[0] = NAN;
    free(saddle);
    return HP_OK;
}
