/* The host's half of `basins` and `attractors`: a Lyapunov chart whose orbits also have a
 * signature, which chart/grouping.h then compares. */
#include <math.h>
#include <string.h>

#include "chart/grouping.h"
#include "sweep/analysis/cycle.h"
#include "sweep/analysis/forcing.h"
#include "sweep/analysis/lyapunov.h"
#include "sweep/analysis/signature.h"
#include "sweep/analysis/spectrum.h"

typedef struct {
    int64_t count; /* of exponents */
} options;

enum { SIGNATURE = HP_LYAPUNOV_RESULTS, STANDING, EARLY_RATE, STATE };

/* What the signature depends on, of the summary. */
typedef struct {
    hp_regime regime;
    bool has_settled, may_attract;
    double changes_left;
} verdict;

/* An orbit that starts on a saddle stays there, and a system that keeps volumes has no attractor.
 * The approach to a regular attractor dies at the rate of the first negative exponent. */
static verdict read_verdict(const hp_spectrum_plan *plan, const double *summary) {
    const double *exponents = summary + HP_SUMMARY_EXPONENTS;
    verdict found = {(hp_regime)((int)summary[HP_SUMMARY_CODE] % HP_CODE_UNDAMPED),
                     summary[HP_SUMMARY_SETTLING + HP_SETTLED_CYCLE] != HP_NOT_SETTLED, true, 1};
    if (found.has_settled || found.regime == HP_REGIME_UNDEFINED)
        return found;
    double sum = 0;
    for (int64_t k = plan->count - 1; k >= 0; k--) {
        sum += exponents[k];
        if (exponents[k] * plan->time < -hp_least_resolved)
            found.changes_left = fmax(1 / expm1(-exponents[k] * plan->batch), 1);
    }
    const double most = found.regime == HP_REGIME_EQUILIBRIUM ? hp_least_resolved : hp_least_chaos;
    const bool repels = found.regime < HP_REGIME_CHAOTIC && exponents[0] * plan->time > most;
    const bool keeps_volumes = plan->count == plan->variables && !plan->has_delay &&
                               plan->variables - plan->passive > 1 &&
                               fabs(sum) * plan->time < hp_least_resolved;
    found.may_attract = !repels && !keeps_volumes;
    return found;
}

/* The largest rate of growth that the orbit kept through its first two batches. */
static double early_rate(const hp_spectrum_plan *plan, const double *fields) {
    const double *growth = fields + hp_first_growth_field(plan);
    double largest = 0;
    for (int64_t k = 0; k < plan->vectors; k++, growth += HP_BATCHES)
        largest = fmax(largest, fmin(growth[0], growth[1]));
    return largest / plan->batch;
}

/* Where a switch holds the orbit, the equations have no root to show for it. */
static bool find_rest(const hp_signing *signing, double *root) {
    const hp_point *point = signing->point;
    const size_t n = (size_t)signing->variables;
    if (hp_system_describe(point->model.system).jumps || n > HP_MOST_DENSE_VARIABLES)
        return false;
    const hp_run *run = signing->run;
    const hp_linearisation at =
        hp_linearisation_create(point->model, run->transient + run->time, root + 2 * n);
    return hp_find_root(&at, memcpy(root, point->final, n * sizeof *root), root + n);
}

/* Writes the signature, and sets a state on the attractor. */
static hp_standing sign(const hp_signing *signing, verdict found, const double **state) {
    const hp_point *point = signing->point;
    if (found.regime == HP_REGIME_EQUILIBRIUM) {
        if (find_rest(signing, point->room))
            *state = point->room;
        if (*state == point->room || found.has_settled)
            return hp_sign_rest(signing, *state) ? HP_STANDING_PROVED : HP_STANDING_NONE;
    }
    const hp_signature_reading reading = found.has_settled                         ? HP_READ_LAP
                                         : found.regime >= HP_REGIME_QUASIPERIODIC ? HP_READ_AVERAGE
                                                                                   : HP_READ_LAST;
    if (!hp_sign_motion(signing, reading, found.changes_left))
        return HP_STANDING_NONE;
    const hp_system_shape shape = hp_system_describe(point->model.system);
    if (shape.is_driven && !shape.is_map && !shape.has_trend) {
        const double period = hp_forcing_period(&point->model, signing->run->time);
        if (period > 0 && (found.has_settled || period < signing->run->time / 3))
            *state = signing->fields + signing->variables;
    }
    return found.has_settled                     ? HP_STANDING_PROVED
           : found.regime == HP_REGIME_UNDEFINED ? HP_STANDING_UNJUDGED
           : found.regime < HP_REGIME_CHAOTIC    ? HP_STANDING_REGULAR
                                                 : HP_STANDING_CHAOTIC;
}

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    (void)schedule;
    const hp_spectrum_plan *plan = &analysis->spectrum;
    const hp_result *results = analysis->results;
    const verdict found = read_verdict(plan, hp_store_lyapunov(analysis, run, point));
    const hp_signing signing = {run,
                                point,
                                analysis->variables,
                                analysis->coordinates,
                                point->fields + hp_spectrum_field_count(plan) +
                                    HP_SETTLED_EXPONENTS + hp_exponents_found(plan),
                                &results[SIGNATURE]};
    const double *state = point->final;
    const bool is_signed =
        point->status == HP_POINT_OK && found.may_attract && analysis->coordinates > 0;
    const hp_standing standing = is_signed ? sign(&signing, found, &state) : HP_STANDING_NONE;
    for (int64_t k = 0; standing == HP_STANDING_NONE && k < hp_result_length(signing.result); k++)
        hp_result_set(signing.result, point, k, NAN);
    /* The kernel proves no fixed point whose multipliers are lost in rounding, as Newton's are. */
    if (standing == HP_STANDING_REGULAR && plan->is_map && hp_seems_still(&signing) &&
        hp_prove_cycle(&point->model, run->transient + run->time, point->final, 1, point->room))
        hp_result_set(&results[HP_RESULT_CYCLE_TIME], point, 0, 1);
    hp_result_set(&results[STANDING], point, 0, standing);
    hp_result_set(&results[EARLY_RATE], point, 0, early_rate(plan, point->fields));
    for (int i = 0; i < analysis->variables; i++)
        hp_result_set(&results[STATE], point, i, state[i]);
}

static hp_analysis plan(const hp_system *system, const hp_run *run, const void *given) {
    hp_analysis analysis = hp_plan_lyapunov(system, run, (int)((const options *)given)->count);
    const int64_t count = analysis.coordinates = hp_count_coordinates(system);
    analysis.results[SIGNATURE] =
        HP_MATRIX("signature", run->real, 2, count * HP_TRAITS_EACH(count));
    analysis.results[STANDING] = HP_SCALAR("standing", HP_INT8);
    analysis.results[EARLY_RATE] = HP_SCALAR("early_rate", run->real);
    analysis.results[STATE] = HP_VECTOR("state", run->real, hp_system_describe(system).variables);
    analysis.store = store;
    analysis.store_summary = NULL;
    return analysis;
}

static const hp_setting declared[] = {HP_SETTING(options, count), {0}};
const hp_kind hp_basins_kind = {"basins", declared, plan};
const hp_kind hp_attractors_kind = {"attractors", declared, plan};
