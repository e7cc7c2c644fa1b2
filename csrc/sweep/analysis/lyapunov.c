/* The host's half of kernels/analysis/lyapunov.h. */
#include "sweep/analysis/lyapunov.h"

#include <string.h>

#include "chart/threshold.h"
#include "expr/code.h"
#include "sweep/analysis/collapse.h"
#include "sweep/analysis/forcing.h"
#include "sweep/analysis/rest.h"
#include "sweep/analysis/settled.h"
#include "sweep/analysis/spectrum.h"

typedef struct {
    int64_t count; /* of exponents */
} options;

enum { EXPONENTS = HP_OWN_RESULTS, ERRORS, MOTION, REGIME, DIMENSION, UNDAMPED, SETTLED };
_Static_assert(SETTLED + 1 == HP_RESULT_CYCLE_TIME, "settling has the last two results");
_Static_assert((int)EXPONENTS == HP_RESULT_EXPONENTS && (int)REGIME == HP_RESULT_REGIME,
               "lyapunov.h names these");

static void store_summary(const hp_analysis *analysis, const hp_point *point) {
    const hp_result *results = analysis->results;
    const double *summary = point->fields, *exponents = summary + HP_SUMMARY_EXPONENTS;
    const int code = (int)summary[HP_SUMMARY_CODE], regime = code % HP_CODE_UNDAMPED;
    const int64_t count = analysis->spectrum.count;
    for (int64_t k = 0; k < count; k++)
        hp_result_set(&results[EXPONENTS], point, k, exponents[k]);
    const int64_t known = hp_check_collapses(&analysis->spectrum, &results[EXPONENTS], point,
                                             summary[HP_SUMMARY_SETTLING + HP_SETTLED_CYCLE]);
    for (int64_t k = 0; k < count; k++)
        hp_result_set(&results[ERRORS], point, k, k < known ? exponents[count + k] : NAN);
    const bool hides_dimension = known < count && regime >= HP_REGIME_CHAOTIC &&
                                 summary[HP_SUMMARY_DIMENSION] >= (double)known;
    hp_result_set(&results[MOTION], point, 0,
                  regime == HP_REGIME_EQUILIBRIUM ? HP_MOTION_NONE : HP_MOTION_STEADY);
    const bool is_belied = known == 0 && hp_has_lasting_survivor(&results[EXPONENTS], point);
    hp_result_set(&results[REGIME], point, 0, is_belied ? HP_REGIME_UNDEFINED : regime);
    hp_result_set(&results[DIMENSION], point, 0,
                  hides_dimension ? NAN : summary[HP_SUMMARY_DIMENSION]);
    hp_result_set(&results[UNDAMPED], point, 0, code >= HP_CODE_UNDAMPED);
    hp_store_settling(analysis, point, summary + HP_SUMMARY_SETTLING, SETTLED, &results[EXPONENTS]);
}

/* Whether only the host has seen that a smooth flow is at rest, as on a line of equilibria. The
 * slow rates of a stiff one would be lost among its eigenvalues' errors. */
static bool needs_eigenvalues(const hp_run *run, hp_system_shape shape, const double *summary) {
    return summary[HP_SUMMARY_SETTLING + HP_SETTLED_CYCLE] == HP_NOT_SETTLED &&
           run->transient > 0 && !run->method->is_stiff && !shape.is_driven && !shape.delays;
}

/* A rest's eigenvalues replace the run's exponents, in which two may have changed places half way.
 * A signature needs the root of any rest. */
static void study_rest(const hp_analysis *analysis, const hp_run *run, const hp_point *point,
                       hp_stored *stored) {
    const hp_system_shape shape = hp_system_describe(point->model.system);
    const bool replaces = needs_eigenvalues(run, shape, stored->summary);
    const size_t n = (size_t)shape.variables;
    if (shape.jumps || n > HP_MOST_DENSE_VARIABLES || !(replaces || analysis->coordinates > 0))
        return;
    double *root = memcpy(point->room, point->final, n * sizeof *root);
    stored->at = hp_linearisation_create(point->model, run->transient + run->time, root + 2 * n);
    if (!hp_find_rest(&stored->at, run, root, root + n))
        return;
    stored->root = root;
    if (!replaces || !hp_store_eigenvalues(&stored->at, root, &analysis->results[EXPONENTS], point))
        return;
    stored->eigenvalues = stored->at.residual;
    for (int64_t k = 0; k < analysis->spectrum.count; k++)
        hp_result_set(&analysis->results[ERRORS], point, k, 0);
}

/* The scratch is as long as the fields, which is room for the spectrum and then its summary. */
void hp_store_lyapunov(const hp_analysis *analysis, const hp_run *run, const hp_point *point,
                       hp_stored *stored) {
    const hp_spectrum_plan *plan = &analysis->spectrum;
    const double *fields = point->fields, *settling = fields + hp_spectrum_field_count(plan);
    hp_exponent *spectrum = (hp_exponent *)point->scratch;
    double *summary = (double *)(spectrum + hp_exponents_found(plan));
    if (!hp_summarise_at_once(plan, point->status == HP_POINT_OK, fields, settling, spectrum,
                              summary))
        hp_summarise(plan, fields, settling, hp_judge_spectrum(plan, run, point, fields), spectrum,
                     hp_exponents_known(plan, fields), summary);
    hp_point summarised = *point;
    summarised.fields = stored->summary = summary;
    store_summary(analysis, &summarised);
    stored->spectrum = spectrum;
    stored->eigenvalues = stored->root = NULL;
    if ((int)summary[HP_SUMMARY_CODE] % HP_CODE_UNDAMPED == HP_REGIME_EQUILIBRIUM)
        study_rest(analysis, run, point, stored);
}

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    (void)schedule;
    hp_stored stored;
    hp_store_lyapunov(analysis, run, point, &stored);
}

/* A planar flow keeps its one integrated vector, whose error limits the steps near a rest. */
static bool may_follow_flow(hp_system_shape shape, const hp_run *run) {
    return !shape.is_map && !shape.is_driven && !shape.jumps && !shape.delays &&
           shape.variables > 2 && !run->method->is_stiff;
}

/* The flow's direction is an extra vector, since its exponent may not be among the largest.
 *
 * A flow's exponents add up to the mean trace of its Jacobian, so a full spectrum needs one tangent
 * vector fewer. In a large system that saves under a tenth, and the sum is worth more as a check.
 * A planar map has its determinant for that. A larger one's is noise if the rank falls by two. */
hp_analysis hp_plan_lyapunov(const hp_system *system, const hp_run *run, int count) {
    const hp_system_shape shape = hp_system_describe(system);
    const int n = shape.variables;
    const bool follows = may_follow_flow(shape, run) && (count == n || run->transient > 0);
    const bool has_trace =
        !shape.delays && n > 1 && n <= (shape.is_map ? 2 : HP_MOST_VARIABLES_WITH_TRACE);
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
    hp_plan_spectrum(&analysis, system, run, count);
    if (hp_forcing_is_plain(shape, &analysis.forcing) &&
        hp_exponents_found(&analysis.spectrum) <= HP_MOST_SUMMARISED)
        analysis.store_summary = store_summary;
    /* Stiff steps do not resolve every vector. */
    hp_plan_settling(&analysis, system, run, SETTLED, !run->method->is_stiff);
    return analysis;
}

static hp_analysis plan(const hp_system *system, const hp_run *run, const void *given) {
    return hp_plan_lyapunov(system, run, (int)((const options *)given)->count);
}

static const hp_setting declared[] = {HP_SETTING(options, count), {0}};
const hp_kind hp_lyapunov_kind = {"lyapunov", declared, plan};
