/* From the fields of kernels/tangent/spectrum.h to exponents and a regime. */
#ifndef HP_KERNELS_STUDY_VERDICT_H
#define HP_KERNELS_STUDY_VERDICT_H

#include "kernels/study/regime.h"

/* What all the points of a chart have in common. Devices get it too, so each member has 8 bytes. */
typedef struct {
    hp_long variables, vectors, has_trace;
    hp_long has_delay;                          /* and so has exponents without end */
    hp_long count;                              /* of the exponents that are wanted */
    hp_long passive, is_map, folds, names_time; /* as in hp_evidence */
    double time, transient, batch, lengths[HP_BATCHES];
    double
        bias_per_step; /* about how much its error may add to the logarithm of a vector's length */
} hp_spectrum_plan;

/* The kernel may find more exponents than are wanted. */
HP_FUNCTION int hp_exponents_found(const hp_spectrum_plan *plan) {
    return (int)(plan->vectors + plan->has_trace);
}

/* The fields begin with those of fields.h and a trend's extents, and end with the growth. */
HP_FUNCTION int hp_first_growth_field(const hp_spectrum_plan *plan) {
    return HP_SPECTRUM_HEAD + HP_TREND_EXTENTS + (int)plan->variables;
}

#define HP_GROWTH_FIELDS(exponents) ((exponents) * (HP_BATCHES + HP_WINDOWS) + HP_WINDOWS)

/* One exponent's growth in each batch, and under each window. */
typedef struct {
    double batches[HP_BATCHES], windows[HP_WINDOWS];
} hp_history;

HP_OUT_OF_LINE hp_history hp_read_history(const double *growth, size_t count, size_t k) {
    hp_history read;
    for (size_t batch = 0; batch < HP_BATCHES; batch++)
        read.batches[batch] = growth[k * HP_BATCHES + batch];
    for (size_t window = 0; window < HP_WINDOWS; window++)
        read.windows[window] = growth[count * HP_BATCHES + k * HP_WINDOWS + window];
    return read;
}

HP_FUNCTION void hp_add_growth(hp_history *sum, double sign, const hp_history *term) {
    for (int batch = 0; batch < HP_BATCHES; batch++)
        sum->batches[batch] += sign * term->batches[batch];
    for (int window = 0; window < HP_WINDOWS; window++)
        sum->windows[window] += sign * term->windows[window];
}

/* The growth that the vectors leave of the volume's. A map's can outgrow its vector for long only
 * if both are rounding errors, or collapsed; it is then as small as the vector's. So is a flow's,
 * if a vector has collapsed. */
HP_OUT_OF_LINE hp_history hp_growth_left(hp_history volume, const hp_history *vectors,
                                         bool is_map) {
    hp_add_growth(&volume, -1, vectors);
    const double lead_of_rounding = 72; /* twice the logarithm of 1 / eps */
    double lead = 0;
    for (int batch = 0; batch < HP_BATCHES; batch++)
        lead += volume.batches[batch] - vectors->batches[batch];
    return (is_map ? !(lead < lead_of_rounding) : isinf(vectors->batches[HP_BATCHES - 1]))
               ? *vectors
               : volume;
}

/* Fills in all the exponents that were found, with the largest first. */
HP_OUT_OF_LINE void hp_read_spectrum(const hp_spectrum_plan *plan, const double *head,
                                     const double *growth, hp_exponent *spectrum) {
    const int count = hp_exponents_found(plan);
    const double *window_batches = growth + (HP_GROWTH_FIELDS(count) - HP_WINDOWS);
    hp_history all_vectors = {{0}, {0}};
    for (int k = 0; k < count; k++) {
        hp_history own = hp_read_history(growth, count, k);
        if (k == plan->vectors)
            own = hp_growth_left(own, &all_vectors, plan->is_map);
        hp_add_growth(&all_vectors, 1, &own);
        spectrum[k] = hp_exponent_from_batches(own.batches, plan->lengths, HP_BATCHES);
        double rates[HP_BATCHES];
        for (int batch = 0; batch < HP_BATCHES; batch++)
            rates[batch] = own.batches[batch] / plan->lengths[batch];
        spectrum[k].last_batch = rates[HP_BATCHES - 1];
        spectrum[k].earlier_batches = hp_rate_of(rates, HP_BATCHES - 1);
        for (int window = 0; window < HP_WINDOWS; window++) {
            const double time = window_batches[window] * plan->batch;
            spectrum[k].windows[window] =
                isinf(spectrum[k].value) ? spectrum[k].value : own.windows[window] / time;
        }
    }
    spectrum[0].is_along_flow = head[HP_SPECTRUM_FOLLOWS_FLOW] != 0;
    hp_spectrum_sort(spectrum, count);
}

/* The run may have ended the watch. A torus may come back once or twice, among many returns. */
HP_OUT_OF_LINE hp_closure_seen hp_closure_of(const double *head) {
    const double returns = head[HP_SPECTRUM_RETURNS], closures = head[HP_SPECTRUM_CLOSURES];
    if (closures > 2 || (closures > 0 && returns < 4 * (closures + 1)))
        return HP_CLOSURE_CLOSED;
    return closures == 0 && returns >= HP_ENOUGH_CLOSURES ? HP_CLOSURE_OPEN : HP_CLOSURE_UNKNOWN;
}

/* It leaves open whether the orbit is at rest. */
HP_OUT_OF_LINE hp_evidence hp_gather_evidence(const hp_spectrum_plan *plan, const double *head,
                                              const hp_exponent *spectrum, hp_forcing forcing) {
    hp_evidence evidence;
    evidence.spectrum = spectrum;
    evidence.count = (int)plan->count;
    evidence.variables =
        (int)(plan->has_delay ? plan->variables + 2 * plan->count + 2 : plan->variables);
    evidence.passive = (int)plan->passive;
    evidence.is_map = plan->is_map;
    evidence.folds = plan->folds;
    evidence.names_time = plan->names_time;
    evidence.forcing = forcing;
    evidence.time = plan->time;
    evidence.bias = head[HP_SPECTRUM_STEPS] * plan->bias_per_step;
    evidence.growth = head[HP_SPECTRUM_HEAD + HP_TREND_GROWTH];
    evidence.drifts = head[HP_SPECTRUM_HEAD + HP_TREND_DRIFTS] != 0;
    evidence.closure = hp_closure_of(head);
    evidence.is_at_rest = false;
    return evidence;
}

/* Factors by which the motion has grown from one stretch to the next. */
HP_CONSTANT double hp_unchanged_motion = 1.02, hp_shrinking_motion = 0.9;

/* Motion that shrinks too slowly to be seen is looked into only if a rest is suspected. */
HP_FUNCTION bool hp_may_be_dying(double growth, bool is_suspect) {
    return growth < (is_suspect ? hp_unchanged_motion : hp_shrinking_motion);
}

/* Whether the verdict must wait for the host's attempt to prove a rest. */
HP_FUNCTION bool hp_needs_proof_of_rest(const hp_evidence *evidence) {
    return hp_rest_matters(evidence) &&
           hp_may_be_dying(evidence->growth, hp_suspects_rest(evidence));
}

/* What stiff steps or rounding have left of the other vectors shows their sign, not their size. */
HP_FUNCTION int hp_exponents_known(const hp_spectrum_plan *plan, const double *head) {
    const int resolved = (int)head[HP_SPECTRUM_RESOLVED];
    return resolved < plan->count ? resolved : (int)plan->count;
}

/* Gives the verdict, and improves the exponents by what that says of the orbit. */
HP_OUT_OF_LINE hp_verdict hp_conclude_spectrum(const hp_spectrum_plan *plan, const double *head,
                                               const hp_evidence *evidence, hp_exponent *spectrum) {
    const int found = hp_exponents_found(plan), known = hp_exponents_known(plan, head);
    hp_verdict verdict = hp_judge(evidence);
    if (plan->transient > 0 && verdict.settled_windows)
        hp_spectrum_settle(spectrum, found, verdict.settled_windows, plan->time);
    if (verdict.regime >= HP_REGIME_PERIODIC)
        hp_spectrum_zero_flow(spectrum, found, found == plan->variables);
    if (verdict.regime >= HP_REGIME_CHAOTIC && known < plan->count && verdict.dimension >= known)
        verdict.dimension = NAN;
    return verdict;
}

#endif
