#include "sweep/analysis/spectrum.h"

#include <string.h>

#include "sweep/analysis/forcing.h"
#include "sweep/analysis/rest.h"

/* Fixed steps have no tolerance, and are taken to be as good as the default ones. */
static double bias_per_step(const hp_run *run) {
    const double of_fixed_step = hp_run_is_map(run) ? 0 : 1e-7;
    const double of_method = run->tolerance > 0 ? run->tolerance / 10 : of_fixed_step;
    return of_method + hp_real_epsilon(run->real) / 10;
}

void hp_plan_spectrum(hp_analysis *analysis, const hp_system *system, const hp_run *run,
                      int count) {
    const hp_system_shape shape = hp_system_describe(system);
    const hp_schedule schedule = hp_schedule_plan(run);
    hp_spectrum_plan *plan = &analysis->spectrum;
    *plan = (hp_spectrum_plan){.variables = shape.variables,
                               .vectors = analysis->vectors,
                               .has_trace = analysis->integrates_trace,
                               .has_delay = shape.delays > 0,
                               .count = count,
                               .is_map = shape.is_map,
                               .folds = shape.is_map || shape.jumps_in_state,
                               .names_time = shape.is_forced && shape.is_driven,
                               .time = run->time,
                               .transient = run->transient,
                               .batch = schedule.settings[HP_IN_BATCH],
                               .bias_per_step = bias_per_step(run)};
    memcpy(plan->lengths, schedule.lengths + 1, sizeof plan->lengths);
    for (int i = 0; i < shape.variables; i++) {
        const hp_role role = hp_system_role(system, i);
        plan->passive += role == HP_ROLE_CLOCK || role == HP_ROLE_TOTAL;
    }
}

hp_verdict hp_judge_spectrum(const hp_spectrum_plan *plan, const hp_run *run, const hp_point *point,
                             const double *fields) {
    hp_exponent *spectrum = (hp_exponent *)point->scratch;
    hp_read_spectrum(plan, fields, fields + hp_first_growth_field(plan), spectrum);
    hp_evidence evidence = hp_gather_evidence(plan, fields, spectrum, hp_forcing_of(run, point));
    evidence.is_at_rest =
        hp_needs_proof_of_rest(&evidence) &&
        hp_is_at_rest(run, point, fields + HP_SPECTRUM_HEAD, hp_suspects_rest(&evidence));
    return hp_conclude_spectrum(plan, fields, &evidence, spectrum);
}
