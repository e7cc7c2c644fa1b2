/* The host's half of kernels/samples.h. */
#include <math.h>

#include "base/real.h"
#include "sweep/analysis.h"

enum { SAMPLES };       /* the option */
enum { TIMES, STATES }; /* results */

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    (void)schedule;
    const int64_t wanted = analysis->counts[HP_SAMPLES_WANTED], n = analysis->variables;
    const int64_t taken = (int64_t)point->fields[HP_SAMPLES_TAKEN];
    for (int64_t sample = 0; sample < wanted; sample++) {
        const int64_t row = point->index * wanted + sample;
        for (int64_t column = 0; column <= n; column++) {
            const double value =
                sample < taken ? hp_real_get(point->store, run->real, sample * (1 + n) + column)
                               : NAN;
            if (column == 0)
                hp_real_set(analysis->results[TIMES], run->real, row, value);
            else
                hp_real_set(analysis->results[STATES], run->real, row * n + column - 1, value);
        }
    }
}

hp_analysis hp_orbit_analysis(const hp_system *system, const hp_run *run, const double *options) {
    const char *const files[] = {"samples.h", NULL};
    hp_analysis analysis = hp_analysis_of_hits(system, files, HP_HITS_UPWARD);
    analysis.name = "orbit";
    analysis.fields = HP_SAMPLES_FIELDS;
    analysis.counts[HP_SAMPLES_WANTED] = (int64_t)options[SAMPLES];
    analysis.store_length = (int64_t)options[SAMPLES] * (1 + analysis.variables);
    analysis.first_tick = run->transient;
    analysis.tick = run->time / fmax(options[SAMPLES] - 1, 1);
    analysis.store = store;
    return analysis;
}
