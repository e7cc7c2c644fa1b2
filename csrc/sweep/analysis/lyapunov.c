/* The host's half of kernels/analysis/lyapunov.h. */
#include <math.h>

#include "chart/threshold.h"
#include "expr/code.h"
#include "sweep/analysis/settled.h"
#include "sweep/analysis/spectrum.h"

typedef struct {
    int64_t count; /* of exponents */
} options;

enum { EXPONENTS = HP_OWN_RESULTS, ERRORS, MOTION, REGIME, DIMENSION, UNDAMPED, SETTLED };

/* The exponents are the cycle's own, and have no sampling error. Like the exponents, the dimension
 * leaves out the phase of a forcing that is written in t. */
static hp_verdict store_cycle(const hp_analysis *analysis, const hp_point *point,
                              const double *fields, double cycle) {
    const hp_system_shape shape = hp_system_describe(point->model.system);
    const int found = analysis->vectors + analysis->integrates_trace;
    hp_exponent *spectrum = (hp_exponent *)point->scratch;
    for (int k = 0; k < found; k++)
        spectrum[k].value = fields[HP_SETTLED_EXPONENTS + k];
    hp_spectrum_sort(spectrum, found);
    for (int k = 0; k < analysis->results[EXPONENTS].shape[0]; k++) {
        hp_result_set(&analysis->results[EXPONENTS], point, k, spectrum[k].value);
        hp_result_set(&analysis->results[ERRORS], point, k, isnan(spectrum[k].value) ? NAN : 0);
    }
    hp_result_set(&analysis->results[UNDAMPED], point, 0, point->fields[HP_SPECTRUM_UNDAMPED]);
    return (hp_verdict){.regime = cycle > 0 ? HP_REGIME_PERIODIC : HP_REGIME_EQUILIBRIUM,
                        .dimension =
                            cycle > 0 && !shape.is_map && !(shape.is_driven && shape.is_forced)};
}

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    const hp_result *results = analysis->results;
    const double *settling = point->fields + hp_spectrum_field_count(analysis);
    const double cycle = hp_store_settling(analysis, point, settling, SETTLED);
    const hp_spectrum_results places = {&results[EXPONENTS], &results[ERRORS], &results[UNDAMPED]};
    const hp_verdict verdict =
        isnan(cycle) ? hp_store_spectrum(analysis, run, schedule, point, point->fields, places)
                     : store_cycle(analysis, point, settling, cycle);
    const bool rests = verdict.regime == HP_REGIME_EQUILIBRIUM;
    hp_result_set(&results[MOTION], point, 0, rests ? HP_MOTION_NONE : HP_MOTION_STEADY);
    hp_result_set(&results[REGIME], point, 0, verdict.regime);
    hp_result_set(&results[DIMENSION], point, 0, verdict.dimension);
}

/* A planar flow keeps its one integrated vector, whose error limits the steps near a rest. */
static bool may_follow_flow(hp_system_shape shape, const hp_run *run) {
    return !shape.is_map && !shape.is_driven && !shape.jumps && shape.variables > 2 &&
           !run->method->is_stiff;
}

/* The flow's direction is an extra vector, since its exponent may not be among the largest.
 *
 * A flow's exponents add up to the mean trace of its Jacobian, so a full spectrum needs one tangent
 * vector fewer. In a large system that saves under a tenth, and the sum is worth more as a check.
 * A planar map has its determinant for that. A larger one's is noise if the rank falls by two. */
static hp_analysis plan(const hp_system *system, const hp_run *run, const void *given) {
    const hp_system_shape shape = hp_system_describe(system);
    const int count = (int)((const options *)given)->count, n = shape.variables;
    const bool follows = may_follow_flow(shape, run) && (count == n || run->transient > 0);
    const bool has_trace = n > 1 && n <= (shape.is_map ? 2 : HP_MOST_VARIABLES_WITH_TRACE);
    const int wanted = count + (follows && count < n);
    const bool uses_trace = has_trace && wanted + follows >= n;
    hp_analysis analysis = {
        .results = {[EXPONENTS] = HP_VECTOR("exponents", run->real, count),
                    [ERRORS] = HP_VECTOR("error", run->real, count),
                    [MOTION] = HP_SCALAR("motion", HP_INT8),
                    [REGIME] = HP_SCALAR("regime", HP_INT8),
                    [DIMENSION] = HP_SCALAR("dimension", run->real),
                    [UNDAMPED] = HP_SCALAR("undamped", HP_BOOL)},
        .store = store,
        .studies_end = true,
        .kernel = "analysis/lyapunov.h",
        .vectors = uses_trace ? n - 1 : wanted,
        .integrates_trace = uses_trace,
        .may_follow_flow = follows,
    };
    /* Stiff steps do not resolve every vector. */
    hp_plan_settling(&analysis, system, run, SETTLED, !run->method->is_stiff);
    return analysis;
}

static const hp_setting declared[] = {HP_SETTING(options, count), {0}};
const hp_kind hp_lyapunov_kind = {"lyapunov", declared, plan};
