/* The host's half of kernels/analysis/periods.h. docs/methods.md states the rules. */
#include <math.h>

#include "base/integer.h"
#include "sweep/analysis/cycle.h"
#include "sweep/analysis/rest.h"
#include "sweep/analysis/settled.h"

typedef struct {
    int64_t max_period;
    double match, relative_match; /* one of them is 0 */
    bool by_maxima;               /* of the leading variable, and not by the user's hits */
    bool is_conservative;         /* so that its orbits approach no cycle */
} options;

enum { PERIOD = HP_OWN_RESULTS, SETTLED };
enum { AT_REST = -1 }; /* the period of such a flow */
/* In a larger system, Newton's method at every point would take longer than the runs. */
enum { MOST_VARIABLES_SUSPECTED = 16 };

static double period_of(const hp_analysis *analysis, const hp_run *run, const hp_point *point) {
    double found = point->fields[HP_PERIODS_PERIOD];
    const bool is_map = hp_run_is_map(run);
    if (is_map && found > 0 && ((const options *)&analysis->options)->relative_match > 0)
        found = (double)hp_prove_cycle(&point->model, run->transient + run->time, point->final,
                                       (int64_t)found, point->room);
    if (is_map && found == 1)
        return 1;
    /* A slow spiral into a focus may return within `match`, or fail to. */
    const bool is_suspect = !is_map && analysis->variables <= MOST_VARIABLES_SUSPECTED;
    if (hp_is_at_rest(run, point, point->fields + HP_PERIODS_TREND, is_suspect))
        return is_map ? 1 : AT_REST;
    return found;
}

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    (void)schedule;
    const double cycle =
        hp_store_settling(analysis, point, point->fields + HP_PERIODS_SETTLED, SETTLED, NULL);
    double period = cycle == 0 ? AT_REST : point->fields[HP_PERIODS_PERIOD];
    if (isnan(cycle))
        period = point->status == HP_POINT_OK ? period_of(analysis, run, point) : 0;
    hp_result_set(&analysis->results[PERIOD], point, 0, period);
}

/* Two laps confirm a period. Ten show a slow approach, which only the shorter periods get room for.
 */
static int64_t ring_length(int64_t max_period) {
    const int64_t longest_approached = 32;
    return hp_max(2 * max_period, 10 * hp_min(max_period, longest_approached)) + 1;
}

static hp_analysis plan(const hp_system *system, const hp_run *run, const void *given) {
    const options *chosen = given;
    hp_analysis analysis =
        hp_analysis_of_hits(system, chosen->by_maxima ? HP_HITS_OR_TURNS : HP_HITS_UPWARD);
    analysis.results[PERIOD] = HP_SCALAR("period", HP_INT32);
    analysis.store = store;
    analysis.studies_end = true;
    analysis.kernel = "analysis/periods.h";
    analysis.counts[HP_PERIODS_LONGEST] = chosen->max_period;
    analysis.counts[HP_PERIODS_RING] = ring_length(chosen->max_period);
    const hp_system_shape shape = hp_system_describe(system);
    /* The state at a section shows neither the phase of a forcing, nor a history. */
    const bool times_hits = (shape.is_driven || shape.delays > 0) && shape.has_section;
    hp_analysis_define(&analysis, "HP_TIMES_HITS", times_hits);
    hp_analysis_define(&analysis, "HP_MAY_APPROACH", !chosen->is_conservative);
    analysis.store_length = analysis.counts[HP_PERIODS_RING] * (shape.variables + times_hits);
    analysis.ignores_store = true;
    analysis.own_inputs[HP_PERIODS_MATCH - HP_IN_OWN] = chosen->match;
    analysis.own_inputs[HP_PERIODS_RELATIVE_MATCH - HP_IN_OWN] = chosen->relative_match;
    /* A given match defines the period in its own way. A free cycle has none in a strobe's ticks.
     */
    hp_plan_settling(&analysis, system, run, SETTLED,
                     chosen->relative_match > 0 && (shape.is_driven || !shape.has_strobe));
    return analysis;
}

static const hp_setting declared[] = {
    HP_SETTING(options, max_period),      HP_SETTING(options, match),
    HP_SETTING(options, relative_match),  HP_SETTING(options, by_maxima),
    HP_SETTING(options, is_conservative), {0}};
const hp_kind hp_periods_kind = {"periods", declared, plan};
