#include "sweep/analysis.h"

#include <string.h>

/* Each is defined by a file of analysis/. */
#define HP_KINDS(X)                                                                                \
    X(lyapunov) X(angles) X(kneadings) X(periods) X(orbit) X(equilibria) X(basins) X(attractors)

#define DECLARE(name) extern const hp_kind hp_##name##_kind;
#define LIST(name) &hp_##name##_kind,
HP_KINDS(DECLARE)

const hp_kind *hp_kind_find(const char *name) {
    static const hp_kind *const kinds[] = {HP_KINDS(LIST) NULL};
    const hp_kind *const *kind = kinds;
    while (*kind && strcmp(name, (*kind)->name) != 0)
        kind++;
    return *kind;
}

hp_analysis hp_analysis_plan(const hp_kind *kind, const hp_system *system, const hp_run *run,
                             const hp_options *options) {
    const hp_system_shape shape = hp_system_describe(system);
    hp_analysis analysis = kind->plan(system, run, options);
    analysis.name = kind->name;
    analysis.options = *options;
    analysis.variables = shape.variables;
    if ((analysis.has_delay = shape.delays > 0))
        analysis.tape_length =
            HP_RING_SLOTS + run->history * HP_CELLS_IN_SLOT(shape.delayed, analysis.vectors);
    analysis.results[HP_RESULT_STATUS] = HP_SCALAR("status", HP_INT8);
    analysis.results[HP_RESULT_FINAL] = HP_VECTOR("final", run->real, shape.variables);
    analysis.results[HP_RESULT_OBSERVED] =
        HP_MATRIX("observed", run->real, shape.observed, HP_OBSERVED_FIELDS);
    return analysis;
}

void hp_analysis_define(hp_analysis *analysis, const char *name, int value) {
    hp_definition *place = analysis->definitions;
    while (place->name)
        place++;
    *place = (hp_definition){name, value};
}

hp_analysis hp_analysis_of_hits(const hp_system *system, hp_hit_rule rule) {
    const hp_system_shape shape = hp_system_describe(system);
    const hp_role role = hp_system_role(system, shape.leading);
    const bool may_turn = role == HP_ROLE_ANGLE || role == HP_ROLE_PHASE;
    return (hp_analysis){
        .detector = shape.is_map        ? "events/iterations.h"
                    : shape.has_section ? "events/section.h"
                                        : "events/clock.h",
        .block_steps = 1,
        .definitions = {{"HP_BOTH_WAYS", rule == HP_HITS_BOTH_WAYS},
                        {"HP_MAY_COUNT_TURNS", rule == HP_HITS_OR_TURNS && may_turn},
                        {"HP_HITS_ARE_MAXIMA", rule != HP_HITS_UPWARD},
                        {"HP_LEADING", shape.leading},
                        {"HP_STROBES", shape.has_strobe}},
    };
}
