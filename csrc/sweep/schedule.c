#include "sweep/schedule.h"

#include <math.h>

#include "base/real.h"

const hp_setting hp_run_settings[] = {HP_SETTING(hp_run, time),
                                      HP_SETTING(hp_run, transient),
                                      HP_SETTING(hp_run, tail),
                                      HP_SETTING(hp_run, tolerance),
                                      HP_SETTING(hp_run, undamped_tolerance),
                                      HP_SETTING(hp_run, dt),
                                      HP_SETTING(hp_run, bound),
                                      HP_SETTING(hp_run, max_steps),
                                      HP_SETTING(hp_run, history),
                                      HP_SETTING(hp_run, step_rate),
                                      HP_SETTING(hp_run, usual_time),
                                      HP_SETTING(hp_run, spare_bytes),
                                      HP_SETTING(hp_run, finds_stiffness),
                                      {0}};

/* What stands in for the time of a run with no end: so many usual times, or so many fixed steps. */
static const double endless_times = 1e15, endless_steps = 0x1p46;
static const double first_step_share = 1e-7; /* of the run */
/* Explicit steps are costly past this many in the system's usual time, or the second in the whole
 * run. Within the last they never are, since stiff steps take a compile of their own. */
static const double costly_in_usual_time = 1e5, costly_in_run = 2e7, cheap_in_run = 2e4;
/* Fixed steps have no tolerance, and are taken to be as exact as adaptive ones with this. */
static const double tolerance_of_fixed_steps = 1e-7;
/* The loosest tolerances of a rest, of a hit's place in its step, and of an observable. */
static const double loosest_for_rest = 3e-5, loosest_for_events = 1e-9, loosest_for_observer = 0.01;

/* The last step is cut short, unless only rounding keeps `dt` from dividing the length. */
static int64_t count_steps(double length, double dt) {
    return (int64_t)ceil(length / dt * (1 - 0x1p-50));
}

static void plan_segment(hp_schedule *schedule, int segment, int64_t steps, double length) {
    schedule->arguments.steps[segment] = steps;
    schedule->lengths[segment] = length;
    schedule->settings[HP_IN_SEGMENT + segment] =
        length - (double)(steps - 1) * schedule->settings[HP_IN_STEP];
}

static void plan_fixed(hp_schedule *schedule, const hp_run *run, double dt) {
    schedule->settings[HP_IN_STEP] = dt;
    plan_segment(schedule, 0, count_steps(run->transient, dt), run->transient);
    plan_segment(schedule, HP_TAIL, count_steps(run->tail, dt), run->tail);
    const int64_t total = count_steps(run->time, dt);
    for (int batch = 0; batch < HP_BATCHES; batch++) {
        const int64_t first = total * batch / HP_BATCHES, end = total * (batch + 1) / HP_BATCHES;
        const bool is_last = batch == HP_BATCHES - 1;
        plan_segment(schedule, 1 + batch, end - first,
                     is_last ? run->time - (double)first * dt : (double)(end - first) * dt);
        if (!is_last)
            schedule->settings[HP_IN_SEGMENT + 1 + batch] = dt;
    }
}

/* The first step is far too short, which costs a few doublings, and loses no early hit. It is a
 * power of 32, so that similar systems and runs share it. */
static double first_step_of(const hp_run *run) {
    return exp2(5 * floor(log2(first_step_share * fmin(run->time, run->usual_time)) / 5));
}

static double costly_step_of(const hp_run *run) {
    const double duration = run->transient + (isinf(run->time) ? run->usual_time : run->time);
    const double step = fmax(run->usual_time / costly_in_usual_time, duration / costly_in_run);
    return run->finds_stiffness ? fmin(step, duration / cheap_in_run) : 0;
}

static void plan_adaptive(hp_schedule *schedule, const hp_run *run) {
    schedule->settings[HP_IN_STEP] = run->dt > 0 ? run->dt : first_step_of(run);
    for (int segment = 0; segment < HP_SEGMENTS; segment++) {
        schedule->lengths[segment] = segment == 0         ? run->transient
                                     : segment == HP_TAIL ? run->tail
                                                          : run->time / HP_BATCHES;
        schedule->settings[HP_IN_SEGMENT + segment] = schedule->lengths[segment];
    }
}

/* What looks inside the steps is about as exact as they are. Fixed steps have no tolerance: their
 * error is smooth, so a state comes to rest as exactly as rounding allows. */
static void plan_accuracy(double *settings, const hp_run *run) {
    const double rounding = 32 * hp_real_epsilon(run->real);
    const double tolerance = run->tolerance > 0 ? run->tolerance : tolerance_of_fixed_steps;
    settings[HP_IN_TOLERANCE] = hp_run_is_adaptive(run) ? tolerance : 0;
    settings[HP_IN_UNDAMPED_TOLERANCE] = run->tolerance > 0 ? run->undamped_tolerance : tolerance;
    settings[HP_IN_REST_TOLERANCE] = fmax(fmin(30 * run->tolerance, loosest_for_rest), rounding);
    settings[HP_IN_EVENT_TOLERANCE] = fmax(fmin(tolerance, loosest_for_events), rounding);
    /* The results come from quintics, whose error goes as the cubics' to the power 3/2. */
    settings[HP_IN_OBSERVER_TOLERANCE] = fmin(20 * pow(tolerance, 2.0 / 3), loosest_for_observer);
}

hp_schedule hp_schedule_plan(const hp_run *run) {
    hp_schedule schedule = {.arguments = {.max_steps = run->max_steps,
                                          .longest_block = INT64_MAX,
                                          .history_slots = run->history}};
    const double dt = hp_run_is_map(run) ? 1 : run->dt;
    hp_run finite = *run;
    if (isinf(run->time))
        finite.time =
            hp_run_is_adaptive(run) ? endless_times * run->usual_time : endless_steps * dt;
    if (hp_run_is_adaptive(run))
        plan_adaptive(&schedule, &finite);
    else
        plan_fixed(&schedule, &finite, dt);
    plan_accuracy(schedule.settings, run);
    /* Products of two numbers within the bound stay finite, at least in float64. */
    const double vast = run->real == HP_FLOAT32 ? 0x1p110 : 0x1p500;
    schedule.settings[HP_IN_BOUND] = run->bound > 0 ? run->bound : vast;
    schedule.settings[HP_IN_HAS_DEFAULT_BOUND] = run->bound == 0;
    schedule.settings[HP_IN_BATCH] = (isinf(run->time) ? run->usual_time : run->time) / HP_BATCHES;
    schedule.settings[HP_IN_DURATION] = run->transient + finite.time + run->tail;
    schedule.settings[HP_IN_TRANSIENT] = run->transient;
    schedule.settings[HP_IN_STEP_RATE] = run->step_rate;
    schedule.settings[HP_IN_COSTLY_STEP] = costly_step_of(run);
    schedule.settings[HP_IN_STALLING_STEP] =
        schedule.settings[HP_IN_DURATION] / (double)run->max_steps;
    schedule.settings[HP_IN_LONGEST_WAIT] = isinf(run->time) ? run->usual_time : INFINITY;
    schedule.settings[HP_IN_STATUS] = HP_POINT_PENDING;
    return schedule;
}
