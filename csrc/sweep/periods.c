/* The host's half of kernels/periods.h. docs/methods.md states the rules. */
#include "sweep/rest.h"

enum { LONGEST, MATCH, RELATIVE_MATCH, BY_MAXIMA }; /* options */
enum { PERIOD };                                    /* the result, an int32 */
/* In a larger system, Newton's method at every point would take longer than the runs. */
enum { MOST_VARIABLES_SUSPECTED = 16 };

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    int32_t *period = (int32_t *)analysis->results[PERIOD] + point->index;
    *period = point->status == HP_POINT_OK ? (int32_t)point->fields[HP_PERIODS_PERIOD] : 0;
    const bool is_map = schedule->method == HP_METHOD_MAP;
    if (point->status != HP_POINT_OK || (is_map && *period == 1))
        return;
    /* A slow spiral into a focus may return within `match`, or fail to. */
    const bool is_suspect = !is_map && analysis->variables <= MOST_VARIABLES_SUSPECTED;
    if (hp_is_at_rest(run, point, point->fields + HP_PERIODS_TREND, is_suspect))
        *period = is_map ? 1 : -1;
}

hp_analysis hp_periods_analysis(const hp_system *system, const hp_run *run, const double *options) {
    (void)run;
    const char *const files[] = {"periods.h", "returns.h", NULL};
    hp_analysis analysis = hp_analysis_of_hits(
        system, files, options[BY_MAXIMA] != 0 ? HP_HITS_OR_TURNS : HP_HITS_UPWARD);
    analysis.name = "periods";
    analysis.fields = HP_PERIODS_TREND + HP_TREND_EXTENTS + analysis.variables;
    analysis.counts[HP_PERIODS_LONGEST] = (int64_t)options[LONGEST];
    analysis.counts[HP_PERIODS_RING] = 2 * (int64_t)options[LONGEST] + 1;
    analysis.store_length = analysis.counts[HP_PERIODS_RING] * analysis.variables;
    analysis.ignores_store = true;
    analysis.own_inputs[0] = options[MATCH];
    analysis.own_inputs[1] = options[RELATIVE_MATCH];
    analysis.studies_end = true;
    analysis.store = store;
    return analysis;
}
