#include "sweep/analysis.h"

hp_analysis hp_analysis_of_hits(const hp_system *system, const char *const files[],
                                hp_hit_rule rule) {
    const hp_system_shape shape = hp_system_describe(system);
    const char *hits = shape.is_map        ? "hits_map.h"
                       : shape.has_section ? "hits_section.h"
                                           : "hits_clock.h";
    const hp_role role = hp_system_role(system, shape.leading);
    const bool may_turn = role == HP_ROLE_ANGLE || role == HP_ROLE_PHASE;
    hp_analysis analysis = {
        .kernel_files = {"hit.h", "rest.h", "trend.h", hits},
        .definitions = {{"HP_BLOCK_STEPS", 1},
                        {"HP_BOTH_WAYS", rule == HP_HITS_BOTH_WAYS},
                        {"HP_TAKES_TURNS", rule == HP_HITS_OR_TURNS && may_turn},
                        {"HP_LEADING", shape.leading},
                        {"HP_STROBES", shape.has_strobe}},
        .variables = shape.variables,
    };
    const char **next = analysis.kernel_files;
    while (*next)
        next++;
    while (*files)
        *next++ = *files++;
    *next = "events.h";
    return analysis;
}
