/* The host's half of `basins` and `attractors`: a Lyapunov chart whose orbits also have a
 * signature, which chart/grouping.h then compares. */
#include <math.h>
#include <string.h>

#include "chart/grouping.h"
#include "sweep/analysis/cycle.h"
#include "sweep/analysis/forcing.h"
#include "sweep/analysis/lyapunov.h"
#include "sweep/analysis/rest.h"
#include "sweep/analysis/settled.h"
#include "sweep/analysis/signature.h"
#include "sweep/analysis/spectrum.h"

typedef struct {
    int64_t count; /* of exponents */
} options;

enum { SIGNATURE = HP_LYAPUNOV_RESULTS, STANDING, EARLY_RATE, STATE };

/* What a common turn of the angles may leave of a right side's terms. */
static const double rounding_of_turn = 1e-12;

/* What the signature depends on, of the summary. */
typedef struct {
    hp_regime regime;
    bool has_settled, repels, keeps_volumes;
    bool may_rest_but_for_totals; /* only clocks and totals have exponents that are not negative */
    double changes_left;
} verdict;

/* The largest rate of growth that one vector kept through two batches from this one on. */
static double rate_from(const hp_spectrum_plan *plan, const double *fields, int batch) {
    const double *growth = fields + hp_first_growth_field(plan) + batch;
    double largest = 0;
    for (int64_t k = 0; k < plan->vectors; k++, growth += HP_BATCHES)
        largest = fmax(largest, fmin(growth[0], growth[1]));
    return largest / plan->batch;
}

/* An orbit that starts on a saddle stays there, and its vectors grow to the end, unlike those of
 * one that has come through chaos. The approach to a regular attractor dies at the rate of the
 * first negative exponent. */
static verdict read_verdict(const hp_spectrum_plan *plan, const double *fields,
                            const double *summary) {
    const double *exponents = summary + HP_SUMMARY_EXPONENTS;
    verdict found = {.regime = (hp_regime)((int)summary[HP_SUMMARY_CODE] % HP_CODE_UNDAMPED),
                     .has_settled =
                         summary[HP_SUMMARY_SETTLING + HP_SETTLED_CYCLE] != HP_NOT_SETTLED,
                     .changes_left = 1};
    if (found.has_settled)
        return found;
    found.may_rest_but_for_totals = plan->passive > 0 && plan->passive < plan->count &&
                                    exponents[0] * plan->time < hp_least_chaos &&
                                    exponents[plan->passive] * plan->time < -hp_least_chaos;
    if (found.regime == HP_REGIME_UNDEFINED)
        return found;
    double sum = 0;
    for (int64_t k = plan->count - 1; k >= 0; k--) {
        sum += exponents[k];
        if (exponents[k] * plan->time < -hp_least_resolved)
            found.changes_left = fmax(1 / expm1(-exponents[k] * plan->batch), 1);
    }
    const double most = found.regime == HP_REGIME_EQUILIBRIUM ? hp_least_resolved : hp_least_chaos;
    found.repels = found.regime < HP_REGIME_CHAOTIC && exponents[0] * plan->time > most &&
                   rate_from(plan, fields, HP_BATCHES - 2) > 0;
    found.keeps_volumes = plan->count == plan->variables && !plan->has_delay &&
                          plan->variables - plan->passive > 1 &&
                          fabs(sum) * plan->time < hp_least_resolved;
    return found;
}

/* Coupled oscillators know only the differences of their angles, so all the equilibria that a
 * common turn gives are one. Returns the first angle then, and otherwise -1. */
static int find_origin_of_angles(const hp_linearisation *at, const double *root,
                                 const double *slack) {
    const double *turns = at->roles.turns;
    const int n = (int)at->jacobian.n;
    int origin = -1, angles = 0;
    for (int i = 0; i < n; i++) {
        if (turns[i] > 0 && angles++ == 0)
            origin = i;
        if (turns[i] > 0 && turns[i] != turns[origin])
            return -1;
    }
    if (angles < 2)
        return -1;
    double *turned = at->spare[2];
    for (int i = 0; i < n; i++)
        turned[i] = root[i] + (turns[i] > 0) * HP_UNEVEN_TURN(double) * turns[origin];
    return hp_is_root(at, turned, rounding_of_turn, slack) ? origin : -1;
}

/* Signs an equilibrium by its root, whose eigenvalues are better than the run's exponents. Returns
 * false if there is none to go by, as where a switch holds the orbit. */
static bool sign_root(const hp_signing *signing, const hp_result *exponents, verdict found,
                      double *root, hp_standing *standing) {
    const hp_point *point = signing->point;
    const hp_run *run = signing->run;
    const hp_system_shape shape = hp_system_describe(point->model.system);
    const size_t n = (size_t)signing->variables;
    if (shape.jumps || n > HP_MOST_DENSE_VARIABLES)
        return false;
    double *slack = root + n;
    const hp_linearisation at =
        hp_linearisation_create(point->model, run->transient + run->time, slack + n);
    if (!hp_find_rest(&at, run, memcpy(root, point->final, n * sizeof *root), slack))
        return false;
    const int origin = find_origin_of_angles(&at, root, slack);
    if (!found.has_settled && !shape.is_driven && !shape.delays &&
        hp_store_eigenvalues(&at, root, exponents, point))
        found.repels = at.residual[0] * run->time > hp_least_resolved;
    *standing = !found.repels && hp_sign_rest(signing, root, origin) ? HP_STANDING_PROVED
                                                                     : HP_STANDING_NONE;
    return true;
}

static hp_standing standing_in_motion(const hp_signing *signing, verdict found) {
    if (found.has_settled)
        return HP_STANDING_PROVED;
    if (found.regime == HP_REGIME_UNDEFINED)
        return HP_STANDING_UNJUDGED;
    if (found.regime >= HP_REGIME_CHAOTIC)
        return HP_STANDING_CHAOTIC;
    if (found.regime == HP_REGIME_EQUILIBRIUM || hp_run_is_map(signing->run))
        return HP_STANDING_REGULAR;
    if (hp_seems_still(signing) && !hp_turns_freely(signing))
        return HP_STANDING_UNJUDGED;
    return hp_is_blurred(signing) ? HP_STANDING_VAGUE : HP_STANDING_REGULAR;
}

/* Writes the signature, and sets a state on the attractor. */
static hp_standing sign(const hp_signing *signing, const hp_result *results, verdict found,
                        const double **state) {
    const hp_point *point = signing->point;
    hp_standing standing = HP_STANDING_NONE;
    if (found.regime == HP_REGIME_EQUILIBRIUM) {
        if (sign_root(signing, &results[HP_RESULT_EXPONENTS], found, point->room, &standing)) {
            *state = point->room;
            return standing;
        }
        if (found.has_settled)
            return hp_sign_rest(signing, *state, -1) ? HP_STANDING_PROVED : HP_STANDING_NONE;
    }
    const hp_signature_reading reading = found.has_settled                         ? HP_READ_LAP
                                         : found.regime >= HP_REGIME_QUASIPERIODIC ? HP_READ_AVERAGE
                                                                                   : HP_READ_LAST;
    if (found.repels || !hp_sign_motion(signing, reading, found.changes_left))
        return HP_STANDING_NONE;
    const hp_system_shape shape = hp_system_describe(point->model.system);
    if (shape.is_driven && !shape.is_map && !shape.has_trend) {
        const double period = hp_forcing_period(&point->model, signing->run->time);
        if (period > 0 && (found.has_settled || period < signing->run->time / 3))
            *state = signing->fields + signing->variables;
    }
    if (!found.may_rest_but_for_totals || shape.is_driven || shape.is_map ||
        !hp_seems_still(signing))
        return standing_in_motion(signing, found);
    if (found.regime == HP_REGIME_UNDEFINED)
        hp_result_set(&results[HP_RESULT_REGIME], point, 0, HP_REGIME_EQUILIBRIUM);
    return HP_STANDING_REGULAR;
}

/* A phase is given without its turns. */
static void store_state(const hp_result *result, const hp_point *point, const double *state) {
    const double *turns = NULL;
    for (int i = 0; i < hp_result_length(result); i++) {
        double value = state[i];
        if (hp_system_role(point->model.system, i) == HP_ROLE_PHASE) {
            turns = turns ? turns : hp_model_role_values(&point->model).turns;
            value = remainder(value, turns[i]);
        }
        hp_result_set(result, point, i, value);
    }
}

static void store(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point) {
    (void)schedule;
    const hp_spectrum_plan *plan = &analysis->spectrum;
    const hp_result *results = analysis->results;
    const verdict found =
        read_verdict(plan, point->fields, hp_store_lyapunov(analysis, run, point));
    const hp_signing signing = {run,
                                point,
                                analysis->variables,
                                analysis->coordinates,
                                point->fields + hp_spectrum_field_count(plan) +
                                    HP_SETTLED_EXPONENTS + hp_exponents_found(plan),
                                &results[SIGNATURE]};
    const double *state = point->final;
    const bool is_signed =
        point->status == HP_POINT_OK && !found.keeps_volumes && analysis->coordinates > 0;
    const hp_standing standing =
        is_signed ? sign(&signing, results, found, &state) : HP_STANDING_NONE;
    for (int64_t k = 0; standing == HP_STANDING_NONE && k < hp_result_length(signing.result); k++)
        hp_result_set(signing.result, point, k, NAN);
    /* The kernel proves no fixed point whose multipliers are lost in rounding, as Newton's are. */
    if (standing == HP_STANDING_REGULAR && plan->is_map && hp_seems_still(&signing) &&
        hp_prove_cycle(&point->model, run->transient + run->time, point->final, 1, point->room))
        hp_result_set(&results[HP_RESULT_CYCLE_TIME], point, 0, 1);
    hp_result_set(&results[STANDING], point, 0, standing);
    hp_result_set(&results[EARLY_RATE], point, 0, rate_from(plan, point->fields, 0));
    store_state(&results[STATE], point, state);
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
