/* The equations name the frequencies, but a parameter may have switched one off, and a term such as
 * exp(-t) may have died away. So each period that they suggest is tried on the right side. */
#include "sweep/analysis/forcing.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_MULTIPLES = 1000, TIMES_TRIED = 4, MOST_ROUNDINGS = 1024 };

/* The least multiple of a period that is a period of this frequency too, and fits twice in the run.
 * Otherwise 0. */
static double common_period(double period, double frequency, double time) {
    for (int multiple = 1; multiple <= MOST_MULTIPLES; multiple++) {
        const double turns = fabs(multiple * period * frequency / (2 * M_PI));
        if (multiple > 1 && 2 * multiple * period > time)
            break;
        if (fabs(turns - round(turns)) <= 16 * DBL_EPSILON * turns)
            return multiple * period;
    }
    return 0;
}

/* The period of frequency k and of all that are commensurate with it. A map's is a whole number. */
static double period_with(hp_system_shape shape, const double *frequencies, int k, double time) {
    double period = 2 * M_PI / fabs(frequencies[k]);
    if (shape.is_map)
        period = common_period(1, frequencies[k], time);
    for (int other = 0; other < shape.frequencies; other++)
        period = fmax(period, common_period(period, frequencies[other], time));
    return period;
}

double hp_forcing_period(const hp_model *model, double time) {
    const hp_system_shape shape = hp_system_describe(model->system);
    const double *frequencies = hp_model_role_values(model).frequencies;
    double period = 0;
    for (int k = 0; k < shape.frequencies; k++) {
        if (frequencies[k] == 0)
            continue;
        period = period > 0 ? common_period(period, frequencies[k], time)
                            : 2 * M_PI / fabs(frequencies[k]);
        if (!(period > 0))
            return 0;
    }
    return period;
}

static void sides_later(const hp_point *point, hp_role_values roles, double end, double later,
                        double *x, double *sides) {
    for (int i = 0; i < hp_system_describe(point->model.system).variables; i++)
        x[i] = point->final[i] + roles.rates[i] * later;
    hp_model_sides(&point->model, end + later, x, sides);
}

static bool repeats_after(const hp_run *run, const hp_point *point, hp_role_values roles,
                          double period) {
    const hp_system_shape shape = hp_system_describe(point->model.system);
    const size_t n = (size_t)shape.variables;
    const double end = run->transient + run->time + run->tail;
    double *x = point->room, *first = x + n, *second = first + n, *magnitudes = second + n;
    for (int tried = 1; tried <= TIMES_TRIED; tried++) {
        const double later = shape.is_map ? tried : period * fmod(tried * 0.6180339887498949, 1);
        sides_later(point, roles, end, later, x, first);
        sides_later(point, roles, end, later + period, x, second);
        hp_model_magnitudes(&point->model, end + later + period, x, magnitudes);
        for (size_t i = 0; i < n; i++)
            if (hp_system_role(point->model.system, (int)i) != HP_ROLE_CLOCK &&
                !(fabs(first[i] - second[i]) <= MOST_ROUNDINGS * DBL_EPSILON * magnitudes[i]))
                return false;
    }
    return true;
}

bool hp_forcing_is_plain(hp_system_shape shape, hp_forcing *forcing) {
    *forcing = shape.is_driven ? HP_FORCING_PERIODIC : HP_FORCING_NONE;
    return !shape.is_driven || (!shape.is_map && !shape.has_trend && shape.frequencies == 1);
}

hp_forcing hp_forcing_of(const hp_run *run, const hp_point *point) {
    const hp_system_shape shape = hp_system_describe(point->model.system);
    hp_forcing forcing = HP_FORCING_NONE;
    if (hp_forcing_is_plain(shape, &forcing))
        return forcing;
    const hp_role_values roles = hp_model_role_values(&point->model);
    /* A forcing that has died away repeats after any time. */
    if (repeats_after(run, point, roles, shape.is_map ? 1 : run->time / M_PI))
        return HP_FORCING_PERIODIC;
    for (int k = 0; k < shape.frequencies; k++) {
        const double period = period_with(shape, roles.frequencies, k, run->time);
        if (period > 0 && isfinite(period) && repeats_after(run, point, roles, period))
            return HP_FORCING_PERIODIC;
    }
    return shape.has_trend ? HP_FORCING_IRREGULAR : HP_FORCING_QUASIPERIODIC;
}
