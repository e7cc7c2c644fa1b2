/* The host's half of kernels/lyapunov.h. */
#include "base/real.h"
#include "chart/threshold.h"
#include "sweep/spectrum.h"

enum { COUNT }; /* the option */
/* The results. MOTION (hp_motion) and REGIME (hp_regime) are int8, and UNDAMPED is a bool. */
enum { EXPONENTS, ERRORS, MOTION, REGIME, DIMENSION, UNDAMPED };

/* A flow's exponents add up to the mean trace of its Jacobian, so a full spectrum needs one tangent
 * vector fewer. Past this size that saves under a tenth, and the sum is worth more as a check.
 * A planar map has its determinant for that. A larger one's is noise if the rank falls by two. */
enum { LARGEST_SYSTEM_USING_TRACE = 8 };

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    void *const *results = analysis->results;
    const hp_verdict verdict = hp_store_spectrum(
        analysis, run, schedule, point, point->fields,
        (hp_spectrum_results){results[EXPONENTS], results[ERRORS], results[UNDAMPED]});
    const bool rests = verdict.regime == HP_REGIME_EQUILIBRIUM;
    ((int8_t *)results[MOTION])[point->index] = rests ? HP_MOTION_NONE : HP_MOTION_STEADY;
    ((int8_t *)results[REGIME])[point->index] = (int8_t)verdict.regime;
    hp_real_set(results[DIMENSION], run->real, point->index, verdict.dimension);
}

hp_analysis hp_lyapunov_analysis(const hp_system *system, const hp_run *run,
                                 const double *options) {
    (void)run;
    const hp_system_shape shape = hp_system_describe(system);
    const int count = (int)options[COUNT];
    const int largest = shape.is_map ? 2 : LARGEST_SYSTEM_USING_TRACE;
    const bool uses_trace = count == shape.variables && count > 1 && count <= largest;
    return (hp_analysis){
        .name = "lyapunov",
        .kernel_files = {HP_SPECTRUM_FILES, "lyapunov.h"},
        .variables = shape.variables,
        .vectors = count - uses_trace,
        .integrates_trace = uses_trace,
        .fields = hp_spectrum_fields(shape.variables, count),
        .studies_end = true,
        .store = store,
    };
}
