/* The host's half of kernels/lyapunov.h. */
#include <float.h>
#include <math.h>

#include "base/real.h"
#include "chart/regime.h"
#include "chart/spectrum.h"
#include "sweep/analysis.h"

/* A flow's exponents add up to the mean trace of its Jacobian, so a full spectrum needs one tangent
 * vector fewer. Past this size that saves under a tenth, and the sum is worth more as a check. */
enum { LARGEST_SYSTEM_USING_TRACE = 8 };

static hp_motion motion_of(const hp_analysis *analysis, const hp_run *run, const hp_point *point) {
    double square = 0;
    for (int i = 0; i < analysis->variables; i++)
        square += point->final[i] * point->final[i];
    _Static_assert(HP_BATCHES == 10, "the rule for motion is stated in tenths");
    return hp_motion_of(&(hp_ending){
        .squared_speeds = point->fields + HP_LYAPUNOV_SPEED,
        .step = point->step,
        .size = sqrt(square),
        .time = run->time,
        .tolerance = run->tolerance,
        .epsilon = run->real == HP_FLOAT32 ? FLT_EPSILON : DBL_EPSILON,
    });
}

static void compute_spectrum(const hp_analysis *analysis, const double *lengths,
                             const double *growth, hp_exponent *spectrum) {
    double all_vectors[HP_BATCHES] = {0};
    for (int k = 0; k < analysis->vectors; k++, growth += HP_BATCHES) {
        spectrum[k] = hp_exponent_from_batches(growth, lengths, HP_BATCHES);
        for (int batch = 0; batch < HP_BATCHES; batch++)
            all_vectors[batch] += growth[batch];
    }
    if (analysis->integrates_trace) {
        double rest[HP_BATCHES];
        for (int batch = 0; batch < HP_BATCHES; batch++)
            rest[batch] = growth[batch] - all_vectors[batch];
        spectrum[analysis->vectors] = hp_exponent_from_batches(rest, lengths, HP_BATCHES);
    }
    hp_spectrum_sort(spectrum, analysis->vectors + analysis->integrates_trace);
}

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    const bool ok = point->status == HP_POINT_OK;
    const int count = analysis->vectors + analysis->integrates_trace;
    hp_exponent *spectrum = (hp_exponent *)point->scratch;
    if (ok)
        compute_spectrum(analysis, schedule->lengths + 1, point->fields + HP_LYAPUNOV_GROWTH,
                         spectrum);
    for (int k = 0; k < count; k++) {
        const hp_exponent exponent = ok ? spectrum[k] : (hp_exponent){NAN, NAN};
        const int64_t place = point->index * count + k;
        hp_real_set(analysis->results[HP_LYAPUNOV_EXPONENTS], run->real, place, exponent.value);
        hp_real_set(analysis->results[HP_LYAPUNOV_ERRORS], run->real, place, exponent.error);
    }
    const bool has_speed = ok && schedule->method != HP_METHOD_MAP;
    int8_t *motion = analysis->results[HP_LYAPUNOV_MOTION];
    motion[point->index] = (int8_t)(has_speed ? motion_of(analysis, run, point) : HP_MOTION_STEADY);
}

hp_analysis hp_lyapunov_analysis(const hp_system *system, int count) {
    const hp_system_shape shape = hp_system_describe(system);
    const bool uses_trace = !shape.is_map && count == shape.variables && count > 1 &&
                            count <= LARGEST_SYSTEM_USING_TRACE;
    return (hp_analysis){
        .name = "lyapunov",
        .kernel_file = "lyapunov.h",
        .variables = shape.variables,
        .vectors = count - uses_trace,
        .integrates_trace = uses_trace,
        .fields = HP_LYAPUNOV_GROWTH + count * HP_BATCHES,
        .store = store,
    };
}
