/* Whether a flow is forced in short pulses.
 *
 * Adaptive steps grow during a pause, and can then pass over a pulse without seeing it, whatever
 * the tolerance. Pulses are typed in too many ways to know them by their form, so every
 * subexpression that depends on time is sampled at one fixed state. */
#include <math.h>
#include <stdlib.h>

#include "expr/model.h"

enum { MOST_SAMPLES = 16384, WORK_LIMIT = 4000000 /* steps of the interpreter */ };
/* A pulse that takes more of the time is wider than the gaps between a step's stages. */
static const double LARGEST_DUTY = 0.2;

typedef struct {
    double low, high, sum, last, variation;
} signal;

static void record(signal *s, double value, bool is_first) {
    if (is_first)
        *s = (signal){.low = value, .high = value, .last = value};
    s->low = fmin(s->low, value);
    s->high = fmax(s->high, value);
    s->sum += value;
    s->variation += fabs(value - s->last);
    s->last = value;
}

/* It keeps near one end of its range, and comes back from the other, as a step or a decay does not.
 */
static bool is_pulsed(const signal *s, int samples) {
    const double range = s->high - s->low, mean = s->sum / samples;
    return range > 1e-9 * fabs(mean) && s->variation > 1.9 * range &&
           fmin(mean - s->low, s->high - mean) < LARGEST_DUTY * range;
}

static bool any_is_pulsed(const hp_program *program, hp_inputs inputs, double span, double *values,
                          signal *signals) {
    const int samples = (int)fmin(MOST_SAMPLES, 16 + (double)WORK_LIMIT / program->step_count);
    const double from = inputs.time, golden = (sqrt(5) - 1) / 2;
    for (int k = 0; k < samples; k++) {
        /* Even samples could keep in step with the forcing. */
        inputs.time = from + span * (k + fmod(golden * k * k, 1)) / samples;
        hp_program_run(program, &inputs, 0, values);
        for (int i = 0; i < program->step_count; i++)
            if (program->steps[i].traits & HP_USES_TIME)
                record(&signals[i], values[i], k == 0);
    }
    for (int i = 0; i < program->step_count; i++)
        if (is_pulsed(&signals[i], samples))
            return true;
    return false;
}

hp_status hp_system_find_pulses(const hp_system *system, const double *parameters, double from,
                                double to, bool *found, hp_error *error) {
    *found = false;
    if (system->shape.is_map || !system->shape.is_forced)
        return HP_OK;
    const hp_program *program = &system->side_program;
    double state[HP_MAX_VARIABLES];
    for (int i = 0; i < system->shape.variables; i++)
        state[i] = 1 / (i + sqrt(2));
    double *values = calloc((size_t)program->step_count, sizeof *values);
    signal *signals = calloc((size_t)program->step_count, sizeof *signals);
    const hp_status status = values && signals ? HP_OK : hp_fail_memory(error, "the equations");
    if (status == HP_OK)
        *found = any_is_pulsed(program, (hp_inputs){parameters, state, from, 0}, to - from, values,
                               signals);
    free(values);
    free(signals);
    return status;
}
