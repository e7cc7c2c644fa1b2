/* The host's half of kernels/analysis/angles.h. */
#include <math.h>

#include "base/real.h"
#include "sweep/analysis/collapse.h"
#include "sweep/analysis/spectrum.h"

typedef struct {
    int64_t split, bins;
    double usual_step; /* about the length of adaptive steps */
} options;

enum { ANGLE = HP_OWN_RESULTS, ANGLE_EARLY, EXPONENTS, CONVERGED, HISTOGRAM, SPLITTING, UNDAMPED };

/* A subspace's error falls as exp(-gap * tail), which is then at the level of rounding. A frame
 * that starts again (departure.h) has at least half a tail, which leaves about 1e-8. */
static const double enough_gap_times_tail = 36;

/* The angle is taken after each block, so blocks are shorter than a spectrum alone would need. */
static const int steps_in_block[] = {
    [HP_STEPS_ITERATED] = 1, [HP_STEPS_FIXED] = 8, [HP_STEPS_ADAPTIVE] = 2};
enum { LEAST_REACH = 256, MOST_REACH = 1 << 23 };

/* Stiff steps may give up a fast contraction, but an angle needs the expanding vectors. */
static double angle_of(const hp_point *point, int split, int field) {
    const bool is_known = point->status == HP_POINT_OK && point->fields[field] >= 0 &&
                          point->fields[HP_ANGLES_FIELDS + HP_SPECTRUM_RESOLVED] >= split;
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
        hp_result_set(&analysis->results[HISTOGRAM], point, bin, time / total);
    }
}

static hp_verdict store_spectrum(const hp_analysis *analysis, const hp_run *run,
                                 const hp_point *point) {
    const hp_spectrum_plan *plan = &analysis->spectrum;
    const double *fields = point->fields + HP_ANGLES_FIELDS;
    const bool is_ok = point->status == HP_POINT_OK;
    const hp_verdict verdict = is_ok ? hp_judge_spectrum(plan, run, point, fields)
                                     : hp_verdict_of(HP_REGIME_UNDEFINED, NAN);
    const hp_exponent *spectrum = (const hp_exponent *)point->scratch;
    for (int k = 0, known = is_ok ? hp_exponents_known(plan, fields) : 0; k < plan->count; k++)
        hp_result_set(&analysis->results[EXPONENTS], point, k, k < known ? spectrum[k].value : NAN);
    hp_check_collapses(plan, &analysis->results[EXPONENTS], point, HP_NOT_SETTLED);
    hp_result_set(&analysis->results[UNDAMPED], point, 0, fields[HP_SPECTRUM_UNDAMPED]);
    return verdict;
}

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    (void)schedule;
    const hp_result *results = analysis->results;
    const int split = (int)((const options *)&analysis->options)->split;
    hp_result_set(&results[ANGLE], point, 0, angle_of(point, split, HP_ANGLES_COTANGENT));
    hp_result_set(&results[ANGLE_EARLY], point, 0,
                  angle_of(point, split, HP_ANGLES_COTANGENT_EARLY));
    const hp_verdict verdict = store_spectrum(analysis, run, point);
    const hp_exponent *spectrum = (const hp_exponent *)point->scratch;
    hp_result_set(&results[SPLITTING], point, 0,
                  verdict.expands && hp_has_splitting(spectrum, split, run->time));
    const int64_t next = point->index * analysis->variables + split;
    /* A map's exponent that rounding hides is no larger than it was measured. */
    const double lower = hp_run_is_map(run) && point->status == HP_POINT_OK
                             ? spectrum[split].value
                             : hp_real_get(results[EXPONENTS].data, run->real, next);
    const double gap = hp_real_get(results[EXPONENTS].data, run->real, next - 1) - lower;
    hp_result_set(&results[CONVERGED], point, 0,
                  gap * point->fields[HP_ANGLES_SHORTEST_TAIL] >= enough_gap_times_tail);
    store_histogram(analysis, run->real, point);
}

/* How many blocks a tail may take. Adaptive steps are not known beforehand; where they are shorter
 * than assumed here the flow is fast, and a part of the tail is usually enough. */
static int64_t reach_of(const hp_run *run, int block_steps, double usual_step) {
    const double step = hp_run_is_map(run) ? 1 : run->dt > 0 ? run->dt : usual_step;
    const double short_blocks = 2 * HP_SEGMENTS; /* at the ends of segments */
    const double blocks = ceil(run->tail / step / block_steps) + short_blocks;
    return (int64_t)fmin(fmax(blocks, LEAST_REACH), MOST_REACH);
}

static hp_analysis plan(const hp_system *system, const hp_run *run, const void *given) {
    const options *chosen = given;
    const int n = hp_system_describe(system).variables;
    const int block_steps = run->method->is_stiff ? 1 : steps_in_block[run->method->control];
    const int64_t reach = reach_of(run, block_steps, chosen->usual_step);
    hp_analysis analysis = {
        .results = {[ANGLE] = HP_SCALAR("angle", run->real),
                    [ANGLE_EARLY] = HP_SCALAR("angle_early", run->real),
                    [EXPONENTS] = HP_VECTOR("exponents", run->real, n),
                    [CONVERGED] = HP_SCALAR("converged", HP_BOOL),
                    [HISTOGRAM] = HP_VECTOR("histogram", run->real, chosen->bins),
                    [SPLITTING] = HP_SCALAR("splitting", HP_BOOL),
                    [UNDAMPED] = HP_SCALAR("undamped", HP_BOOL)},
        .store = store,
        .studies_end = true,
        .kernel = "analysis/angles.h",
        .definitions = {{"HP_SPLIT", (int)chosen->split}},
        .vectors = n,
        .block_steps = block_steps,
        .counts = {[HP_ANGLES_REACH] = reach, [HP_ANGLES_BINS] = chosen->bins},
        .own_inputs = {run->tail},
        .store_length = 2 * chosen->bins,
        .tape_length = 2 * reach * (HP_ENTRY_FACTOR + n * (n + 1) / 2),
    };
    hp_plan_spectrum(&analysis, system, run, n);
    return analysis;
}

static const hp_setting declared[] = {
    HP_SETTING(options, split), HP_SETTING(options, bins), HP_SETTING(options, usual_step), {0}};
const hp_kind hp_angles_kind = {"angles", declared, plan};
