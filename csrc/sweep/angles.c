/* The host's half of kernels/angles.h. */
#include <math.h>

#include "base/real.h"
#include "sweep/spectrum.h"

enum { SPLIT, BINS, USUAL_STEP }; /* options; the last is about that of adaptive steps */
/* The results. CONVERGED and the last two are bools. */
enum { ANGLE, ANGLE_EARLY, EXPONENTS, CONVERGED, HISTOGRAM, SPLITTING, UNDAMPED };

/* A subspace's error falls as exp(-gap * tail), which is then at the level of rounding. A frame
 * that starts again (departure.h) has at least half a tail, which leaves about 1e-8. */
static const double enough_gap_times_tail = 36;

/* The angle is taken after each block, so blocks are shorter than a spectrum alone would need. */
enum { ADAPTIVE_BLOCK_STEPS = 2, FIXED_BLOCK_STEPS = 8 };

static double angle_of(const hp_point *point, int field) {
    const bool is_known = point->status == HP_POINT_OK && point->fields[field] >= 0;
    return is_known ? atan2(1, sqrt(point->fields[field])) : NAN;
}

static void store_histogram(const hp_analysis *analysis, hp_dtype real, const hp_point *point) {
    const int64_t bins = analysis->counts[HP_ANGLES_BINS];
    double total = point->status == HP_POINT_OK ? 0 : NAN;
    for (int64_t part = 0; part < 2 * bins; part++)
        total += hp_real_get(point->store, real, part);
    for (int64_t bin = 0; bin < bins; bin++) {
        const double time =
            hp_real_get(point->store, real, 2 * bin) + hp_real_get(point->store, real, 2 * bin + 1);
        hp_real_set(analysis->results[HISTOGRAM], real, point->index * bins + bin, time / total);
    }
}

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    void *const *results = analysis->results;
    hp_real_set(results[ANGLE], run->real, point->index, angle_of(point, HP_ANGLES_STEEPEST));
    hp_real_set(results[ANGLE_EARLY], run->real, point->index,
                angle_of(point, HP_ANGLES_STEEPEST_EARLY));
    const hp_verdict verdict =
        hp_store_spectrum(analysis, run, schedule, point, point->fields + HP_ANGLES_FIELDS,
                          (hp_spectrum_results){results[EXPONENTS], NULL, results[UNDAMPED]});
    const int split = analysis->definitions[0].value;
    ((bool *)results[SPLITTING])[point->index] =
        verdict.expands && hp_has_splitting((const hp_exponent *)point->scratch, split, run->time);
    const int64_t next = point->index * analysis->variables + split;
    const double gap = hp_real_get(results[EXPONENTS], run->real, next - 1) -
                       hp_real_get(results[EXPONENTS], run->real, next);
    ((bool *)results[CONVERGED])[point->index] =
        gap * point->fields[HP_ANGLES_SHORTEST_TAIL] >= enough_gap_times_tail;
    store_histogram(analysis, run->real, point);
}

/* How many blocks a tail may take. Adaptive steps are not known beforehand; where they are shorter
 * than assumed here the flow is fast, and a part of the tail is usually enough. */
static int64_t reach_of(const hp_run *run, bool is_map, int block_steps, double usual_step) {
    const double step = is_map ? 1 : run->tolerance > 0 ? usual_step : run->dt;
    const double short_blocks = 2 * HP_SEGMENTS; /* at the ends of segments */
    return (int64_t)fmin(fmax(ceil(run->tail / step / block_steps) + short_blocks, 256), 0x1p23);
}

hp_analysis hp_angles_analysis(const hp_system *system, const hp_run *run, const double *options) {
    const hp_system_shape shape = hp_system_describe(system);
    const int n = shape.variables;
    const int block_steps = shape.is_map         ? 1
                            : run->tolerance > 0 ? ADAPTIVE_BLOCK_STEPS
                                                 : FIXED_BLOCK_STEPS;
    const int64_t reach = reach_of(run, shape.is_map, block_steps, options[USUAL_STEP]);
    const int64_t bins = (int64_t)options[BINS];
    return (hp_analysis){
        .name = "angles",
        .kernel_files = {HP_SPECTRUM_FILES, "plain_factor.h", "graph.h", "angles.h"},
        .definitions = {{"HP_SPLIT", (int)options[SPLIT]}, {"HP_BLOCK_STEPS", block_steps}},
        .variables = n,
        .vectors = n,
        .fields = HP_ANGLES_FIELDS + hp_spectrum_fields(n, n),
        .studies_end = true,
        .counts = {[HP_ANGLES_REACH] = reach, [HP_ANGLES_BINS] = bins},
        .own_inputs = {run->tail},
        .store_length = 2 * bins,
        .tape_length = 2 * reach * (HP_ENTRY_FACTOR + n * (n + 1) / 2),
        .store = store,
    };
}
