#include "sweep/pilot/pilot.h"

#include <math.h>
#include <stdlib.h>

#include "base/os.h"
#include "expr/code.h"
#include "sweep/pilot/conservation.h"
#include "sweep/pilot/steps.h"
#include "sweep/pilot/time_scales.h"

/* A system keeps the usual time if it settles within the transient, and a flow if its period is in
 * this range too. */
static const double usual_flow_time = 1000, usual_map_time = 10000;
static const double shortest_usual_period = 0.1, longest_usual_period = 30;
/* A run lasts the most periods if that takes no more than the usual steps, and else the fewest.
 * Its transient is a tenth of it, and must cover the settling. */
enum { FEWEST_PERIODS = 40, MOST_PERIODS = 500, USUAL_STEPS = 20000, SETTLINGS = 10 };
enum { MOST_SETTLINGS = 100 }; /* in the run of an orbit that has no period */
enum { FEWEST_DELAYS = 100 };
enum { LONG_AFTER = 1000 }; /* times the last time that the equations name */
/* A system is stiff if stiff steps take it this many times as far as explicit ones. */
static const double gain_of_stiff_steps = 10;
/* Where the orbit shows no time scale, it is taken to settle in this many of the Jacobian's. */
static const double settling_per_rate = 5;
/* A system for which the interpreter would take longer keeps the usual settings. */
enum { MOST_JACOBIAN_OPERATIONS = 8000000, FEWEST_STEPS = 64 };

/* The next of 1, 2, 5, 10, 20, ..., so that a parameter's last digits seldom change a default. */
static double round_up(double value) {
    const int power = (int)floor(log10(value));
    const double unit = pow(10, abs(power)), leading = power < 0 ? value * unit : value / unit;
    const double digit = leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10;
    return power < 0 ? digit / unit : digit * unit;
}

static double time_of_flow(hp_orbit_times times, double step) {
    const double least = fmax(FEWEST_PERIODS * times.period, SETTLINGS * times.settling);
    const double period = times.period > 0 ? times.period : times.settling;
    const bool is_near_one = period >= shortest_usual_period &&
                             times.period <= longest_usual_period &&
                             SETTLINGS * times.settling <= usual_flow_time;
    if (least == 0 || is_near_one)
        return usual_flow_time;
    const double most = (times.period > 0 ? MOST_PERIODS : MOST_SETTLINGS) * period;
    const double affordable = step > 0 ? USUAL_STEPS * step : INFINITY;
    return round_up(fmax(least, fmin(most, affordable)));
}

/* A map's iterations are their own unit, so its run is only ever lengthened. */
static double time_of_map(hp_orbit_times times) {
    const double least = fmax(FEWEST_PERIODS * times.period, SETTLINGS * times.settling);
    return times.is_complete && least > usual_map_time ? round_up(least) : usual_map_time;
}

typedef struct {
    double slowest, fastest; /* 0 if there is none */
} frequency_range;

static frequency_range frequencies_of(const hp_linearisation *at) {
    frequency_range range = {0, 0};
    for (int k = 0; k < hp_system_describe(at->model.system).frequencies; k++) {
        const double frequency = fabs(at->roles.frequencies[k]);
        if (!isnormal(frequency))
            continue;
        range.slowest = range.slowest > 0 ? fmin(range.slowest, frequency) : frequency;
        range.fastest = fmax(range.fastest, frequency);
    }
    return range;
}

/* An orbit that only creeps, as at a bifurcation, takes long steps that say nothing of a chart's
 * other points. The Jacobian's rate does, as far as those can be afforded. */
static double step_elsewhere(double step, double rate, double time) {
    const double most_steps = 1e6, step_per_rate = 0.2;
    return fmin(step, fmax(step_per_rate / rate, time / most_steps));
}

/* What one run of the pilot has shown. */
typedef struct {
    hp_time_scale scale;
    double reached; /* its time, or 0 if it has run away */
    bool is_cut_short;
} finding;

static finding follow_flow(const hp_linearisation *at, const hp_pilot_steps *steps,
                           const double *start, double *room) {
    const size_t n = at->jacobian.n;
    const frequency_range forcing = frequencies_of(at);
    hp_linearize_at(at, start);
    double rate = hp_largest_entry(at->jacobian.entries, n * n);
    rate = fmax(isnormal(rate) ? rate : 0, forcing.fastest);
    hp_trajectory orbit = hp_trajectory_start(
        at, steps, start, rate > 0 ? HP_FIRST_STEP_PER_RATE / rate : 1e-20, room);
    hp_orbit_times times = {0};
    if (orbit.tries_left >= FEWEST_STEPS)
        times = hp_find_orbit_times(&orbit);
    const bool shows_scale = times.period > 0 || times.settling > 0;
    const double step =
        shows_scale ? steps->step_gain * hp_trajectory_time(&orbit) / orbit.count : 0;
    if (!shows_scale && rate > 0)
        times.settling = settling_per_rate / rate;
    const double motion = times.period > 0 ? 2 * M_PI / times.period : 0;
    /* The forcing may be off or weak at these parameters, and strong elsewhere in a chart. */
    if (forcing.slowest > 0)
        times.period = fmax(times.period, 2 * M_PI / forcing.slowest);
    const double time = time_of_flow(times, step);
    const hp_time_scale scale = {time, 0, motion > 0 ? step : step_elsewhere(step, rate, time),
                                 hp_is_conservative(&orbit, times.last_window, motion,
                                                    room + hp_trajectory_count(at->model.system))};
    return (finding){scale, shows_scale || orbit.tries_left == 0 ? hp_trajectory_time(&orbit) : 0,
                     !times.is_complete && orbit.tries_left == 0};
}

static hp_time_scale scale_of_orbit(const hp_linearisation *at, const double *start, double *room) {
    const finding plain = follow_flow(at, &hp_explicit_pilot_steps, start, room);
    if (!plain.is_cut_short || at->jacobian.n > HP_MOST_STIFF_VARIABLES)
        return plain.scale;
    const finding stiff = follow_flow(at, &hp_stiff_pilot_steps, start, room);
    return stiff.reached > gain_of_stiff_steps * plain.reached ? stiff.scale : plain.scale;
}

/* Whether the right side at the start is the same at t = 0 and long after a stimulus at this time.
 */
static bool is_as_at_first(const hp_linearisation *at, const double *start, double moment) {
    const double alike = 1e-6; /* beside its size then, and at the stimulus */
    double *before = at->spare[0], *after = at->spare[1], *during = at->spare[2];
    hp_model_sides(&at->model, 0, start, before);
    hp_model_sides(&at->model, LONG_AFTER * moment, start, after);
    hp_model_sides(&at->model, moment, start, during);
    for (size_t i = 0; i < at->jacobian.n; i++)
        if (!(fabs(after[i] - before[i]) <= alike * (fabs(after[i]) + fabs(during[i]))))
            return false;
    return true;
}

/* A stimulus that passes is what the user wants to see, so the measured run covers it. One that
 * stays, such as a step of current, makes the system that is to be measured, so the transient
 * covers it. */
static hp_time_scale scale_of_flow(const hp_linearisation *at, const double *start, double *room) {
    const hp_moments moments = hp_model_moments(&at->model, start);
    const bool stays = moments.last > 0 && !is_as_at_first(at, start, moments.last);
    hp_linearisation later = *at;
    later.t = stays ? 2 * moments.last : 0;
    hp_time_scale scale = scale_of_orbit(&later, start, room);
    const double least = 2 * moments.last * (stays ? SETTLINGS : 1);
    scale.time = least > scale.time ? round_up(least) : scale.time;
    scale.first_pulse = stays ? 0 : moments.first;
    return scale;
}

static hp_time_scale scale_of_map(const hp_linearisation *at, const double *start, double *room) {
    hp_trajectory orbit = hp_trajectory_start(at, &hp_explicit_pilot_steps, start, 1, room);
    return (hp_time_scale){.time = time_of_map(hp_find_orbit_times(&orbit))};
}

/* The pilot follows a flow without its delays. With them it swings once in a few delays at best,
 * and is not conservative. */
static hp_time_scale with_delays(hp_time_scale scale, hp_delay_range delays) {
    const double affordable = scale.step > 0 ? SETTLINGS * USUAL_STEPS * scale.step : INFINITY;
    const double least =
        fmax(FEWEST_DELAYS * delays.longest, fmin(MOST_PERIODS * delays.longest, affordable));
    if (!(delays.longest > 0 && isfinite(least)))
        return scale;
    scale.time = least > scale.time ? round_up(least) : scale.time;
    scale.step = fmin(scale.step > 0 ? scale.step / 2 : INFINITY,
                      delays.shortest > 0 ? delays.shortest : delays.longest);
    scale.is_conservative = false;
    return scale;
}

hp_status hp_pilot(const hp_system *system, const double *parameters, const double *start,
                   hp_time_scale *scale, hp_error *error) {
    const hp_system_shape shape = hp_system_describe(system);
    *scale = (hp_time_scale){.time = shape.is_map ? usual_map_time : usual_flow_time};
    const bool is_affordable =
        shape.variables <= HP_MOST_DENSE_VARIABLES &&
        shape.variables * hp_system_column_steps(system) <= MOST_JACOBIAN_OPERATIONS;
    const size_t for_model = hp_system_scratch_count(system);
    const size_t for_linearisation = hp_linearisation_count(system);
    const size_t for_run =
        is_affordable ? hp_trajectory_count(system) + hp_conservation_count(system) : 0;
    double *room = hp_os_allocate((for_model + for_linearisation + for_run) * sizeof *room);
    if (!room)
        return hp_fail_memory(error, "finding the system's time scale");
    const hp_linearisation at =
        hp_linearisation_create((hp_model){system, parameters, room, NULL}, 0, room + for_model);
    if (is_affordable)
        *scale = (shape.is_map ? scale_of_map
                               : scale_of_flow)(&at, start, room + for_model + for_linearisation);
    *scale = with_delays(*scale, hp_model_delays(&at.model));
    hp_os_free(room);
    return HP_OK;
}
