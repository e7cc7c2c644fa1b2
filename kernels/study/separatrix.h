/* A start next to a saddle, on its one unstable direction. */
#ifndef HP_KERNELS_STUDY_SEPARATRIX_H
#define HP_KERNELS_STUDY_SEPARATRIX_H

#include "kernels/study/equilibrium.h"
#include "kernels/sweep/layout.h"

/* The start's share of the distance over which the equations are linear. It misses the separatrix
 * by the square of its distance, an error which then contracts. */
HP_CONSTANT double hp_share_of_reach = 1e-4;
/* Equations that are linear at any distance have no scale, and any start will do. */
HP_CONSTANT double hp_distance_without_scale = 1e-6;
enum { HP_ROUNDINGS_FROM_SADDLE = 2048 }; /* between the saddle and the start */

/* The unstable direction, and what one rounding of the saddle amounts to along it. */
typedef struct {
    double *vector, rounding;
} hp_way_out;

/* From twice the projection, which is the direction times a row: its longest column, on the
 * branch's side. */
HP_OUT_OF_LINE hp_way_out hp_choose_direction(const hp_linearisation *at, int branch,
                                              const double *saddle, double *vector) {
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
    const hp_way_out out = {vector, rounding};
    return out;
}

/* The eigenvalue of the Jacobian at the saddle that belongs to this vector. */
HP_OUT_OF_LINE double hp_rate_along(const hp_linearisation *at, const double *saddle,
                                    const double *vector) {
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

/* Finds the saddle, from the guess that comes in its place, and the start. Returns for how long a
 * flow then stays where its equations are linear, or NaN if there is no such saddle. `branch` is
 * the sign of the direction's first component that is not zero, and `epsilon` that of the precision
 * that will integrate. */
HP_OUT_OF_LINE double hp_find_separatrix(const hp_linearisation *at, int branch, double epsilon,
                                         double *saddle, double *start) {
    const size_t n = at->jacobian.n;
    /* A second search takes off the errors that the first has allowed. */
    if (!hp_find_root(at, saddle, start) ||
        (hp_largest_entry(start, n) > 0 && !hp_find_root(at, saddle, start)))
        return NAN;
    hp_linearize_at(at, saddle);
    if (hp_count_unstable(at, HP_NEUTRAL_IS_STABLE) != 1)
        return NAN;
    const hp_way_out out = hp_choose_direction(at, branch, saddle, start);
    const double rate = hp_rate_along(at, saddle, out.vector);
    /* Twice the one unstable eigenvalue is well away from all of them. */
    const double reach = hp_linear_reach(at, saddle, out.vector, 2 * rate);
    const double distance =
        fmax(isnan(reach) ? hp_distance_without_scale : hp_share_of_reach * reach,
             HP_ROUNDINGS_FROM_SADDLE * epsilon * out.rounding);
    for (size_t i = 0; i < n; i++)
        start[i] = saddle[i] + distance * out.vector[i];
    return reach > distance ? log(reach / distance) / fabs(rate) : 0;
}

/* Puts what that has found among a point's input fields. */
HP_FUNCTION void hp_note_separatrix(double linear_time, double centre, int variables,
                                    double *fields, double *start) {
    if (!isnan(linear_time)) {
        fields[HP_IN_LINEAR_TIME] = linear_time;
        fields[HP_IN_CENTRE] = centre;
        return;
    }
    fields[HP_IN_STATUS] = HP_POINT_NO_SADDLE;
    for (int i = 0; i < variables; i++)
        start[i] = NAN;
}

#endif
