#include "sweep/analysis/spectrum.h"

#include <math.h>
#include <string.h>

#include "base/real.h"
#include "sweep/analysis/forcing.h"
#include "sweep/analysis/rest.h"

_Static_assert((int)HP_WINDOWS == (int)HP_EXPONENT_WINDOWS, "the kernel's windows are the rules'");

/* One exponent's growth in each batch, and under each window. */
typedef struct {
    double batches[HP_BATCHES], windows[HP_WINDOWS];
} growth;

static growth read_growth(const double *fields, int count, int k) {
    growth read;
    memcpy(read.batches, fields + (ptrdiff_t)k * HP_BATCHES, sizeof read.batches);
    memcpy(read.windows, fields + (ptrdiff_t)count * HP_BATCHES + (ptrdiff_t)k * HP_WINDOWS,
           sizeof read.windows);
    return read;
}

static void add_growth(growth *sum, double sign, const growth *term) {
    for (int batch = 0; batch < HP_BATCHES; batch++)
        sum->batches[batch] += sign * term->batches[batch];
    for (int window = 0; window < HP_WINDOWS; window++)
        sum->windows[window] += sign * term->windows[window];
}

/* The growth that the vectors leave of the volume's. A map's can outgrow its vector for long only
 * if both are rounding errors, or collapsed; it is then as small as the vector's. So is a flow's,
 * if a vector has collapsed. */
static growth growth_left(growth volume, const growth *vectors, bool is_map) {
    add_growth(&volume, -1, vectors);
    const double lead_of_rounding = 72; /* twice the logarithm of 1 / eps */
    double lead = 0;
    for (int batch = 0; batch < HP_BATCHES; batch++)
        lead += volume.batches[batch] - vectors->batches[batch];
    return (is_map ? !(lead < lead_of_rounding) : isinf(vectors->batches[HP_BATCHES - 1]))
               ? *vectors
               : volume;
}

/* `fields` begin with the growth. */
static void compute_spectrum(const hp_analysis *analysis, const hp_run *run,
                             const hp_schedule *schedule, const double *fields,
                             hp_exponent *spectrum) {
    const int count = analysis->vectors + analysis->integrates_trace;
    const double *window_batches = fields + (ptrdiff_t)count * (HP_BATCHES + HP_WINDOWS);
    growth all_vectors = {0};
    for (int k = 0; k < count; k++) {
        growth own = read_growth(fields, count, k);
        if (k == analysis->vectors)
            own = growth_left(own, &all_vectors, hp_run_is_map(run));
        add_growth(&all_vectors, 1, &own);
        spectrum[k] = hp_exponent_from_batches(own.batches, schedule->lengths + 1, HP_BATCHES);
        double rates[HP_BATCHES];
        for (int batch = 0; batch < HP_BATCHES; batch++)
            rates[batch] = own.batches[batch] / schedule->lengths[1 + batch];
        spectrum[k].last_batch = rates[HP_BATCHES - 1];
        spectrum[k].earlier_batches = hp_rate_of(rates, HP_BATCHES - 1);
        for (int window = 0; window < HP_WINDOWS; window++) {
            const double time = window_batches[window] * schedule->settings[HP_IN_BATCH];
            spectrum[k].windows[window] =
                isinf(spectrum[k].value) ? spectrum[k].value : own.windows[window] / time;
        }
    }
}

/* The run may have ended the watch. A torus may come back once or twice, among many returns. */
static hp_closure closure_of(const double *fields) {
    const double returns = fields[HP_SPECTRUM_RETURNS], closures = fields[HP_SPECTRUM_CLOSURES];
    if (closures > 2 || (closures > 0 && returns < 4 * (closures + 1)))
        return HP_CLOSURE_CLOSED;
    return closures == 0 && returns >= HP_ENOUGH_CLOSURES ? HP_CLOSURE_OPEN : HP_CLOSURE_UNKNOWN;
}

/* About how much one step's error may add to the logarithm of a tangent vector's length. Fixed
 * steps have no tolerance, and are taken to be as good as the default ones. */
static double bias_per_step(const hp_run *run) {
    const double of_fixed_step = hp_run_is_map(run) ? 0 : 1e-7;
    const double of_method = run->tolerance > 0 ? run->tolerance / 10 : of_fixed_step;
    return of_method + hp_real_epsilon(run->real) / 10;
}

static hp_evidence gather_evidence(const hp_run *run, const hp_point *point, const double *fields,
                                   hp_exponent *spectrum, int count) {
    const hp_system_shape shape = hp_system_describe(point->model.system);
    const double *trend = fields + HP_SPECTRUM_HEAD;
    hp_evidence evidence = {.spectrum = spectrum,
                            .count = count,
                            .variables = shape.variables,
                            .is_map = shape.is_map,
                            .folds = shape.is_map || shape.jumps_in_state,
                            .names_time = shape.is_forced,
                            .forcing = hp_forcing_of(run, point),
                            .time = run->time,
                            .bias = fields[HP_SPECTRUM_STEPS] * bias_per_step(run),
                            .growth = trend[HP_TREND_GROWTH],
                            .drifts = trend[HP_TREND_DRIFTS] != 0,
                            .closure = closure_of(fields)};
    for (int i = 0; i < shape.variables; i++) {
        const hp_role role = hp_system_role(point->model.system, i);
        evidence.passive += role == HP_ROLE_CLOCK || role == HP_ROLE_TOTAL;
    }
    evidence.is_at_rest =
        hp_rest_matters(&evidence) && hp_is_at_rest(run, point, trend, hp_suspects_rest(&evidence));
    return evidence;
}

hp_verdict hp_store_spectrum(const hp_analysis *analysis, const hp_run *run,
                             const hp_schedule *schedule, const hp_point *point,
                             const double *fields, hp_spectrum_results results) {
    const bool ok = point->status == HP_POINT_OK;
    const int found = analysis->vectors + analysis->integrates_trace;
    const int count = (int)results.exponents->shape[0];
    hp_exponent *spectrum = (hp_exponent *)point->scratch;
    hp_verdict verdict = {.regime = HP_REGIME_UNDEFINED, .dimension = NAN};
    if (ok) {
        const int first_growth = HP_SPECTRUM_HEAD + HP_TREND_EXTENTS + analysis->variables;
        compute_spectrum(analysis, run, schedule, fields + first_growth, spectrum);
        spectrum[0].is_along_flow = fields[HP_SPECTRUM_FOLLOWS_FLOW] != 0;
        hp_spectrum_sort(spectrum, found);
        const hp_evidence evidence = gather_evidence(run, point, fields, spectrum, count);
        verdict = hp_judge(&evidence);
        if (run->transient > 0 && verdict.settled_windows)
            hp_spectrum_settle(spectrum, found, verdict.settled_windows, run->time);
        if (verdict.regime >= HP_REGIME_PERIODIC)
            hp_spectrum_zero_flow(spectrum, found, found == analysis->variables);
    }
    /* What stiff steps or rounding have left of the other vectors shows their sign, not their size.
     */
    const int vectors = (int)fields[HP_SPECTRUM_RESOLVED];
    const int known = !ok ? 0 : vectors == analysis->vectors ? count : vectors;
    if (verdict.regime >= HP_REGIME_CHAOTIC && known < count && verdict.dimension >= known)
        verdict.dimension = NAN;
    for (int k = 0; k < count; k++) {
        hp_result_set(results.exponents, point, k, k < known ? spectrum[k].value : NAN);
        if (results.errors)
            hp_result_set(results.errors, point, k, k < known ? spectrum[k].error : NAN);
    }
    hp_result_set(results.undamped, point, 0, fields[HP_SPECTRUM_UNDAMPED]);
    return verdict;
}
