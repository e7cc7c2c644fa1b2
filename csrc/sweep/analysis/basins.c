/* The host's half of `basins` and `attractors`: a Lyapunov chart whose orbits also have a
 * signature, which chart/grouping.h then compares. */
#include <math.h>

#include "chart/grouping.h"
#include "sweep/analysis/cycle.h"
#include "sweep/analysis/forcing.h"
#include "sweep/analysis/lyapunov.h"
#include "sweep/analysis/signature.h"
#include "sweep/analysis/spectrum.h"

typedef struct {
    int64_t count; /* of exponents */
} options;

enum { SIGNATURE = HP_LYAPUNOV_RESULTS, STANDING, EARLY_RATES, STATE };

/* What a common turn of the angles may leave of a right side's terms. */
static const double rounding_of_turn = 1e-12;
/* The first exponent of chaos that shows an attractor is more than this many of its errors. */
static const double errors_in_plain_chaos = 5;
/* How far the windows of a zero exponent may scatter, in growth over the run. */
static const double scatter_of_clean_zero = 1;
/* What errors may leave of a conserved quantity's exponent, in the same measure. */
static const double change_of_exact_zero = 0.025;

/* A contraction over the whole run that no signature shows, and the epsilons by which a neutral
 * cycle's exponent may miss 0. */
static const double unseen_growth = 1e-3, rounding_of_exponent = 16;

/* What the signature depends on, of the summary. */
typedef struct {
    hp_regime regime;
    bool has_settled, repels, keeps_volumes;
    /* As weak chaos does, or the way to a long cycle that is barely stable. */
    bool stretches_a_little, has_noisy_zero, changes_slowly;
    bool creeps; /* a cycle of a map that is not neutral, but too nearly so to show where it goes */
    bool may_rest_but_for_totals; /* only clocks and totals have exponents that are not negative */
    double changes_left;
} verdict;

/* The growth of the volume between the first `vectors` tangent vectors, in some batches. */
static double volume_growth(const hp_spectrum_plan *plan, const double *fields, int vectors,
                            int batch, int end) {
    const double *growth = fields + hp_first_growth_field(plan);
    const int first = vectors > plan->vectors ? vectors - 1 : 0; /* the trace has the whole */
    double sum = 0;
    for (int k = first; k < vectors; k++)
        for (int b = batch; b < end; b++)
            sum += growth[k * HP_BATCHES + b];
    return sum;
}

/* That of the fastest volume, which goes with the sum of the positive exponents. */
static double top_growth(const hp_spectrum_plan *plan, const double *fields, int batch, int end) {
    double largest = 0;
    for (int vectors = 1; vectors <= hp_exponents_found(plan); vectors++) {
        const double growth = volume_growth(plan, fields, vectors, batch, end);
        largest = growth > largest ? growth : largest;
    }
    return largest;
}

/* Whether the orbit itself grew about as its tangent vectors did, in the opening batches. Chaos
 * folds what it stretches. */
static bool runs_away(const hp_spectrum_plan *plan, const double *fields) {
    double fastest = 0;
    for (int k = 0; k < hp_exponents_found(plan); k++)
        fastest = fmax(fastest, volume_growth(plan, fields, k + 1, 0, HP_OPENING_BATCHES) -
                                    volume_growth(plan, fields, k, 0, HP_OPENING_BATCHES));
    return log(fields[HP_SPECTRUM_HEAD + HP_TREND_OPENING]) > fastest / 2;
}

/* The rate of the first two batches, or 0 unless they were chaotic and that went on in the third.
 * Then the rate of the sixth. */
static void store_early_rates(const hp_result *result, const hp_spectrum_plan *plan,
                              const hp_point *point) {
    const double *fields = point->fields, growth = top_growth(plan, fields, 0, HP_OPENING_BATCHES);
    const bool has_lasted = growth > hp_least_chaos &&
                            top_growth(plan, fields, 2, 3) > growth / 4 && !runs_away(plan, fields);
    hp_result_set(result, point, 0, has_lasted ? growth / (HP_OPENING_BATCHES * plan->batch) : 0);
    hp_result_set(result, point, 1, top_growth(plan, fields, 5, 6) / plan->batch);
}

/* Whether the growth is steady, and beyond doubt in the late batches alone, which the signature is
 * from. */
static bool is_plain_chaos(const hp_spectrum_plan *plan, const double *fields,
                           const double *exponents) {
    return exponents[0] > errors_in_plain_chaos * exponents[plan->count] &&
           top_growth(plan, fields, HP_EARLY_BATCHES, HP_BATCHES) >
               hp_plain_chaos * (HP_BATCHES - HP_EARLY_BATCHES) / HP_BATCHES;
}

/* Whether an exponent may be 0 only by a scatter that is wide enough to hide weak chaos. Smooth
 * windows even out the swings of regular motion. */
static bool has_noisy_zero(const hp_spectrum_plan *plan, const hp_exponent *spectrum) {
    int spare = !plan->is_map && !plan->names_time; /* the flow's own zero */
    for (int64_t k = 0; k < plan->count; k++) {
        const hp_rate growth = hp_window_growth(&spectrum[k], HP_WINDOWS, plan->time);
        spare -= spectrum[k].is_along_flow ||
                 growth.scatter > fmax(scatter_of_clean_zero, fabs(growth.mean) / 2);
    }
    return spare < 0;
}

/* Whether an exponent beyond the regime's zeros is small, as beside a bifurcation. More of the way
 * is then left than that exponent says: the approach follows a power of time, or has not begun. */
static bool changes_slowly(const hp_spectrum_plan *plan, const double *exponents,
                           hp_regime regime) {
    int64_t zeros = (!plan->is_map && !plan->names_time) + (regime == HP_REGIME_QUASIPERIODIC);
    bool changes = false;
    for (int64_t k = 0; k < plan->count; k++) {
        const double change = fabs(exponents[k]) * plan->time;
        zeros -= change < hp_least_chaos;
        changes |= change < hp_least_chaos && change > change_of_exact_zero;
    }
    return changes && zeros + plan->passive < 0;
}

/* Whether one vector has grown in each of the last two batches. */
static bool grows_to_end(const hp_spectrum_plan *plan, const double *fields) {
    const double *growth = fields + hp_first_growth_field(plan) + HP_BATCHES - 2;
    bool grows = false;
    for (int64_t k = 0; k < plan->vectors; k++, growth += HP_BATCHES)
        grows |= growth[0] > 0 && growth[1] > 0;
    return grows;
}

/* Whether the orbit is held in an invariant subspace that its neighbours leave. */
static bool repels_across(const hp_spectrum_plan *plan, const hp_signing *signing) {
    const double *fields = signing->point->fields;
    const int k = hp_vector_across(signing);
    return k < hp_exponents_found(plan) &&
           volume_growth(plan, fields, k + 1, HP_EARLY_BATCHES, HP_BATCHES) -
                   volume_growth(plan, fields, k, HP_EARLY_BATCHES, HP_BATCHES) >
               hp_most_shear;
}

/* An orbit that starts on a saddle stays there, and its vectors grow to the end, unlike those of
 * one that has come through chaos. */
static bool repels(const hp_spectrum_plan *plan, const hp_signing *signing, const hp_stored *stored,
                   hp_regime regime) {
    if (stored->eigenvalues)
        return stored->eigenvalues[0] * plan->time > hp_least_resolved;
    if (regime == HP_REGIME_UNDEFINED || regime >= HP_REGIME_CHAOTIC)
        return repels_across(plan, signing);
    const double most = regime == HP_REGIME_EQUILIBRIUM ? hp_least_resolved : hp_least_chaos;
    return stored->summary[HP_SUMMARY_EXPONENTS] * plan->time > most &&
           grows_to_end(plan, signing->point->fields);
}

/* The approach to a regular attractor dies at the rate of the first negative exponent. */
static verdict read_verdict(const hp_spectrum_plan *plan, const hp_signing *signing,
                            const hp_stored *stored) {
    const double *fields = signing->point->fields;
    const double *summary = stored->summary, *exponents = summary + HP_SUMMARY_EXPONENTS;
    verdict found = {.regime = (hp_regime)((int)summary[HP_SUMMARY_CODE] % HP_CODE_UNDAMPED),
                     .has_settled =
                         summary[HP_SUMMARY_SETTLING + HP_SETTLED_CYCLE] != HP_NOT_SETTLED,
                     .changes_left = 1};
    if (found.has_settled || signing->point->status != HP_POINT_OK || signing->coordinates == 0)
        return found;
    found.repels = repels(plan, signing, stored, found.regime);
    const double growth = exponents[0] * plan->time;
    found.stretches_a_little = found.regime >= HP_REGIME_CHAOTIC
                                   ? !is_plain_chaos(plan, fields, exponents)
                                   : growth > hp_most_shear;
    found.has_noisy_zero =
        found.regime < HP_REGIME_CHAOTIC && has_noisy_zero(plan, stored->spectrum);
    found.changes_slowly = changes_slowly(plan, exponents, found.regime);
    found.creeps = plan->is_map && found.regime == HP_REGIME_PERIODIC && growth > -unseen_growth &&
                   exponents[0] < -rounding_of_exponent * hp_real_epsilon(signing->run->real);
    found.may_rest_but_for_totals = plan->passive > 0 && plan->passive < plan->count &&
                                    growth < hp_least_chaos &&
                                    exponents[plan->passive] * plan->time < -hp_least_chaos;
    if (found.regime == HP_REGIME_UNDEFINED)
        return found;
    double sum = 0;
    for (int64_t k = plan->count - 1; k >= 0; k--) {
        sum += exponents[k];
        if (exponents[k] * plan->time < -hp_least_resolved)
            found.changes_left = fmax(1 / expm1(-exponents[k] * plan->batch), 1);
    }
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

/* Signs an orbit that is known to rest. Where there is no root to go by, as where a switch holds
 * the orbit, its end serves. */
static hp_standing sign_rest(const hp_signing *signing, const hp_stored *stored) {
    const double *root = stored->root;
    const int origin =
        root ? find_origin_of_angles(&stored->at, root, root + signing->variables) : -1;
    return hp_sign_rest(signing, root ? root : signing->point->final, origin) ? HP_STANDING_PROVED
                                                                              : HP_STANDING_NONE;
}

static hp_standing standing_in_motion(const hp_signing *signing, verdict found) {
    if (found.has_settled)
        return HP_STANDING_PROVED;
    if (found.regime == HP_REGIME_UNDEFINED || found.stretches_a_little)
        return HP_STANDING_UNJUDGED;
    if (found.regime >= HP_REGIME_CHAOTIC)
        return HP_STANDING_CHAOTIC;
    if (found.regime == HP_REGIME_EQUILIBRIUM)
        return HP_STANDING_REGULAR;
    /* Only a cycle's doubts allow for a drift, and only if a slow contraction explains that. */
    const bool may_drift = found.regime == HP_REGIME_PERIODIC && found.changes_left > 1;
    if (found.creeps || (!may_drift && hp_drifts(signing)))
        return HP_STANDING_VAGUE;
    const hp_standing regular =
        found.has_noisy_zero || found.changes_slowly ? HP_STANDING_TENTATIVE : HP_STANDING_REGULAR;
    if (hp_run_is_map(signing->run))
        return regular;
    if (hp_seems_still(signing) && !hp_turns_freely(signing))
        return HP_STANDING_UNJUDGED;
    return hp_is_blurred(signing) ? HP_STANDING_VAGUE : regular;
}

/* Writes the signature, and sets a state on the attractor. */
static hp_standing sign(const hp_signing *signing, const hp_result *results,
                        const hp_stored *stored, verdict found, const double **state) {
    const hp_point *point = signing->point;
    if (found.repels)
        return HP_STANDING_NONE;
    if (found.regime == HP_REGIME_EQUILIBRIUM && (stored->root || found.has_settled))
        return sign_rest(signing, stored);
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
    const hp_signing signing = {run,
                                point,
                                analysis->variables,
                                analysis->coordinates,
                                point->fields + hp_spectrum_field_count(plan) +
                                    HP_SETTLED_EXPONENTS + hp_exponents_found(plan),
                                &results[SIGNATURE]};
    hp_stored stored;
    hp_store_lyapunov(analysis, run, point, &stored);
    const verdict found = read_verdict(plan, &signing, &stored);
    const double *state = stored.root ? stored.root : point->final;
    const bool is_signed =
        point->status == HP_POINT_OK && !found.keeps_volumes && analysis->coordinates > 0;
    const hp_standing standing =
        is_signed ? sign(&signing, results, &stored, found, &state) : HP_STANDING_NONE;
    for (int64_t k = 0; standing == HP_STANDING_NONE && k < hp_result_length(signing.result); k++)
        hp_result_set(signing.result, point, k, NAN);
    /* The kernel proves no fixed point whose multipliers are lost in rounding, as Newton's are. */
    if (standing == HP_STANDING_REGULAR && plan->is_map && hp_seems_still(&signing) &&
        hp_prove_cycle(&point->model, run->transient + run->time, point->final, 1, point->room))
        hp_result_set(&results[HP_RESULT_CYCLE_TIME], point, 0, 1);
    hp_result_set(&results[STANDING], point, 0, standing);
    store_early_rates(&results[EARLY_RATES], plan, point);
    store_state(&results[STATE], point, state);
}

static hp_analysis plan(const hp_system *system, const hp_run *run, const void *given) {
    hp_analysis analysis = hp_plan_lyapunov(system, run, (int)((const options *)given)->count);
    const int64_t count = analysis.coordinates = hp_count_coordinates(system);
    analysis.results[SIGNATURE] =
        HP_MATRIX("signature", run->real, 2, count * HP_TRAITS_EACH(count));
    analysis.results[STANDING] = HP_SCALAR("standing", HP_INT8);
    analysis.results[EARLY_RATES] = HP_VECTOR("early_rates", run->real, 2);
    analysis.results[STATE] = HP_VECTOR("state", run->real, hp_system_describe(system).variables);
    analysis.store = store;
    analysis.store_summary = NULL;
    return analysis;
}

static const hp_setting declared[] = {HP_SETTING(options, count), {0}};
const hp_kind hp_basins_kind = {"basins", declared, plan};
const hp_kind hp_attractors_kind = {"attractors", declared, plan};
