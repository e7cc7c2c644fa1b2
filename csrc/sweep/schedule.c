#include "sweep/schedule.h"

#include <math.h>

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

static void plan_adaptive(hp_schedule *schedule, const hp_run *run) {
    schedule->settings[HP_IN_STEP] = fmin(0.01, run->time / 100);
    for (int segment = 0; segment < HP_SEGMENTS; segment++) {
        schedule->lengths[segment] = segment == 0 ? run->transient : run->time / HP_BATCHES;
        schedule->settings[HP_IN_SEGMENT + segment] = schedule->lengths[segment];
    }
}

hp_schedule hp_schedule_plan(const hp_run *run, bool is_map) {
    hp_schedule schedule = {.arguments.max_steps = run->max_steps};
    schedule.method = is_map               ? HP_METHOD_MAP
                      : run->tolerance > 0 ? HP_METHOD_VERNER
                                           : HP_METHOD_RK4;
    schedule.settings[HP_IN_TOLERANCE] = run->tolerance;
    schedule.settings[HP_IN_BOUND] = run->bound;
    if (schedule.method == HP_METHOD_VERNER)
        plan_adaptive(&schedule, run);
    else
        plan_fixed(&schedule, run, is_map ? 1 : run->dt);
    return schedule;
}
