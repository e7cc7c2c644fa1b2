#include "sweep/schedule.h"

#include <math.h>

#include "base/real.h"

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
    return exp2(5 * floor(log2(1e-7 * fmin(run->time, run->usual_time)) / 5));
}

static void plan_adaptive(hp_schedule *schedule, const hp_run *run) {
    schedule->settings[HP_IN_STEP] = first_step_of(run);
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
    const double tolerance = run->tolerance > 0 ? run->tolerance : 1e-7;
    settings[HP_IN_TOLERANCE] = run->tolerance;
    settings[HP_IN_UNDAMPED_TOLERANCE] = run->undamped_tolerance;
    settings[HP_IN_REST] = fmax(fmin(30 * run->tolerance, 3e-5), rounding);
    settings[HP_IN_PRECISION] = fmax(fmin(tolerance, 1e-9), rounding);
    /* The results come from quintics, whose error goes as the cubics' to the power 3/2. */
    settings[HP_IN_FIDELITY] = fmin(20 * pow(tolerance, 2.0 / 3), 0.01);
}

hp_schedule hp_schedule_plan(const hp_run *run, bool is_map) {
    hp_schedule schedule = {.arguments.max_steps = run->max_steps};
    schedule.method = is_map               ? HP_METHOD_MAP
                      : run->tolerance > 0 ? HP_METHOD_VERNER
                                           : HP_METHOD_RK4;
    const double dt = is_map ? 1 : run->dt;
    hp_run finite = *run;
    if (isinf(run->time))
        finite.time = schedule.method == HP_METHOD_VERNER ? 1e15 * run->usual_time : 0x1p46 * dt;
    if (schedule.method == HP_METHOD_VERNER)
        plan_adaptive(&schedule, &finite);
    else
        plan_fixed(&schedule, &finite, dt);
    plan_accuracy(schedule.settings, run);
    /* Products of two numbers within the bound stay finite, at least in float64. */
    const double vast = run->real == HP_FLOAT32 ? 0x1p110 : 0x1p500;
    schedule.settings[HP_IN_BOUND] = run->bound > 0 ? run->bound : vast;
    schedule.settings[HP_IN_TELLS_ESCAPE] = run->bound == 0;
    schedule.settings[HP_IN_BATCH] = (isinf(run->time) ? run->usual_time : run->time) / HP_BATCHES;
    schedule.settings[HP_IN_DURATION] = run->transient + finite.time + run->tail;
    schedule.settings[HP_IN_TRANSIENT] = run->transient;
    schedule.settings[HP_IN_STEP_RATE] = run->step_rate;
    schedule.settings[HP_IN_PATIENCE] = isinf(run->time) ? run->usual_time : INFINITY;
    schedule.settings[HP_IN_STATUS] = HP_POINT_PENDING;
    return schedule;
}
