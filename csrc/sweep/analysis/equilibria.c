/* The results of a chart of equilibria. Its points take no steps: see sweep/equilibria.h. */
#include "sweep/analysis.h"

#include "kernels/study/stability.h"

enum { STATE = HP_OWN_RESULTS, EIGENVALUES, UNSTABLE, TYPE, SADDLE_INDEX };

/* The point's fields are its report. */
static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    (void)run, (void)schedule;
    const hp_result *results = analysis->results;
    const int n = analysis->variables;
    const bool is_found = point->status == HP_POINT_OK;
    const double *report = point->fields;
    hp_result_set(&results[HP_RESULT_STATUS], point, 0, point->status);
    for (int i = 0; i < n; i++) {
        hp_result_set(&results[HP_RESULT_FINAL], point, i, point->final[i]);
        hp_result_set(&results[STATE], point, i, is_found ? point->final[i] + 0.0 : NAN);
    }
    for (int k = 0; k < 2 * n; k++)
        hp_result_set(&results[EIGENVALUES], point, k,
                      is_found ? report[HP_REPORT_STATE + n + k] : NAN);
    hp_result_set(&results[UNSTABLE], point, 0, is_found ? report[HP_REPORT_UNSTABLE] : -1);
    hp_result_set(&results[TYPE], point, 0, is_found ? report[HP_REPORT_TYPE] : HP_TYPE_UNDEFINED);
    hp_result_set(&results[SADDLE_INDEX], point, 0, is_found ? report[HP_REPORT_INDEX] : NAN);
}

static hp_analysis plan(const hp_system *system, const hp_run *run, const void *given) {
    (void)run, (void)given;
    const int n = hp_system_describe(system).variables;
    hp_analysis analysis = {.seeks_equilibria = true, .store = store};
    analysis.results[STATE] = HP_VECTOR("state", HP_FLOAT64, n);
    analysis.results[EIGENVALUES] = HP_MATRIX("eigenvalues", HP_FLOAT64, n, 2);
    analysis.results[UNSTABLE] = HP_SCALAR("unstable", HP_INT32);
    analysis.results[TYPE] = HP_SCALAR("type", HP_INT8);
    analysis.results[SADDLE_INDEX] = HP_SCALAR("saddle_index", HP_FLOAT64);
    return analysis;
}

static const hp_setting declared[] = {{0}};
const hp_kind hp_equilibria_kind = {"equilibria", declared, plan};
