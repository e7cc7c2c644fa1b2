/* A flow takes the steps of a chart's kernel, with a simpler control of the error: the pilot needs
 * only the pace of the orbit, and not its digits. */
#include "sweep/track.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/integer.h"
#include "sweep/schedule.h"

typedef double real;
#define HP_REAL(number) number
#define HP_CONSTANT static const
#define HP_METHOD HP_METHOD_VERNER
#include "kernels/tableau.h"

/* The interpreter takes some 40 ms for these. A map's pace shows well before that. */
enum { MOST_OPERATIONS = 5000000, MOST_ITERATIONS = 1 << 15 };
enum { OPERATIONS_PER_VARIABLE = 40 }; /* in a step, beside the right sides */
static const double tolerance = 1e-7, vast = 1e150;

int hp_track_tries(const hp_system *system) {
    const hp_system_shape shape = hp_system_describe(system);
    const int64_t sides = (shape.is_map ? 1 : HP_STAGES) * hp_system_side_steps(system);
    const int64_t each = sides + (int64_t)OPERATIONS_PER_VARIABLE * shape.variables;
    return (int)hp_min(MOST_OPERATIONS / each, shape.is_map ? MOST_ITERATIONS : MOST_OPERATIONS);
}

size_t hp_track_count(const hp_system *system) {
    const size_t n = (size_t)hp_system_describe(system).variables;
    return ((size_t)hp_track_tries(system) + 1) * (n + 1) + (4 + HP_STAGES + 1) * n;
}

hp_track hp_track_start(const hp_linearisation *at, const double *start, double first_step,
                        double *room) {
    const size_t n = at->jacobian.n;
    const int tries = hp_track_tries(at->model.system);
    double *times = room + (4 + HP_STAGES + 1) * n;
    const hp_track track = {.at = at,
                            .n = n,
                            .count = 1,
                            .tries_left = tries,
                            .least = memcpy(room, start, n * sizeof *room),
                            .most = memcpy(room + n, start, n * sizeof *room),
                            .x = memcpy(room + 2 * n, start, n * sizeof *room),
                            .noise = memset(room + 3 * n, 0, n * sizeof *room),
                            .stages = room + 4 * n,
                            .times = times,
                            .states = memcpy(times + tries + 1, start, n * sizeof *room),
                            .step = first_step};
    times[0] = 0;
    return track;
}

/* Takes the orbit to this state. A map's angle is taken to have gone the short way round. */
static void append(hp_track *track, double h, const double *x) {
    const hp_linearisation *at = track->at;
    double *sample = track->states + (size_t)track->count * track->n;
    const double *before = sample - track->n;
    track->times[track->count] = hp_track_time(track) + h;
    track->count++;
    for (size_t i = 0; i < track->n; i++) {
        const double turn = at->roles.turns[i], moved = x[i] - track->x[i];
        const bool is_angle = hp_system_role(at->model.system, (int)i) == HP_ROLE_ANGLE;
        sample[i] = x[i];
        if (turn > 0)
            sample[i] = before[i] + (at->is_map ? remainder(moved, turn) : moved);
        track->x[i] = is_angle ? x[i] - turn * floor(x[i] / turn) : x[i];
        track->least[i] = sample[i] < track->least[i] ? sample[i] : track->least[i];
        track->most[i] = sample[i] > track->most[i] ? sample[i] : track->most[i];
    }
}

/* One row of the tableau times the stages, for variable i. */
static double weigh(const hp_track *track, int row, size_t i) {
    double sum = 0;
    for (int s = 0; s < HP_STAGES && s < row; s++)
        sum += hp_tableau[row][s] * track->stages[(size_t)s * track->n + i];
    return sum;
}

static void take_stages(const hp_track *track, double h, double *x) {
    for (int row = 0; row <= HP_STAGES; row++) {
        for (size_t i = 0; i < track->n; i++)
            x[i] = track->x[i] + h * weigh(track, row, i);
        if (row < HP_STAGES)
            hp_model_sides(&track->at->model, hp_track_time(track) + hp_nodes[row] * h, x,
                           track->stages + (size_t)row * track->n);
    }
}

static double range_with(const hp_track *track, const double *x, size_t i) {
    return track->most[i] - track->least[i] + fabs(x[i] - track->x[i]);
}

/* A variable that has hardly moved yet is left out: at the far end of a chain it grows as a high
 * power of t, which no step follows to the tolerance. */
static double error_of(const hp_track *track, double h, const double *x) {
    const double *units = track->at->units;
    double widest = 0, worst = 0;
    for (size_t i = 0; i < track->n; i++)
        if (hp_system_role(track->at->model.system, (int)i) != HP_ROLE_CLOCK)
            widest = fmax(widest, range_with(track, x, i) / units[i]);
    for (size_t i = 0; i < track->n; i++) {
        const double size = fabs(track->x[i]) + fabs(x[i]), range = range_with(track, x, i);
        const double allowed = tolerance * (size < range ? size : range) + DBL_EPSILON * size +
                               h * track->noise[i] + 1e-290;
        const double error = fabs(h * weigh(track, HP_ERROR_ROW, i)) / allowed;
        if (!isfinite(error))
            return INFINITY;
        worst = error > worst && range >= 1e-9 * widest * units[i] ? error : worst;
    }
    return worst;
}

/* A right side that is far smaller than its terms is mostly rounding. */
static void find_noise(const hp_track *track) {
    hp_model_magnitudes(&track->at->model, hp_track_time(track), track->x, track->noise);
    for (size_t i = 0; i < track->n; i++) {
        const bool cancels = track->noise[i] > 1e6 * fabs(track->stages[i]);
        track->noise[i] = cancels ? 4 * DBL_EPSILON * track->noise[i] : 0;
    }
}

static bool try_step(hp_track *track, double *x) {
    const double h = track->step;
    take_stages(track, h, x);
    const double error = error_of(track, h, x);
    /* No step is short enough for a jump from rest. */
    const bool is_shortest = h <= 1e-12 * hp_track_time(track) || h < 1 / vast;
    track->step *= fmin(fmax(0.8 * pow(error, -1.0 / 7), is_shortest ? 2 : 0.2), 3);
    if (error > 1 && !is_shortest)
        find_noise(track);
    else if (isfinite(error))
        append(track, h, x);
    return isfinite(error) || !is_shortest;
}

static bool iterate(hp_track *track, double *x) {
    hp_model_sides(&track->at->model, hp_track_time(track), track->x, x);
    append(track, 1, x);
    return true;
}

bool hp_track_extend(hp_track *track, double time) {
    double *x = track->stages + HP_STAGES * track->n;
    while (track->tries_left > 0 && hp_track_time(track) < time) {
        track->tries_left--;
        const bool goes_on = track->at->is_map ? iterate(track, x) : try_step(track, x);
        if (!goes_on || !(hp_largest_entry(track->x, track->n) < vast))
            return false;
    }
    return hp_track_time(track) < vast;
}
