#include "sweep/analysis.h"

hp_analysis hp_analysis_of_hits(const hp_system *system, const char *kernel_file, bool both_ways) {
    const hp_system_shape shape = hp_system_describe(system);
    const char *hits = shape.is_map        ? "hits_map.h"
                       : shape.has_section ? "hits_section.h"
                                           : "hits_clock.h";
    return (hp_analysis){
        .kernel_files = {"hit.h", "rest.h", "trend.h", hits, kernel_file, "events.h"},
        .definitions = {{"HP_BLOCK_STEPS", 1},
                        {"HP_BOTH_WAYS", both_ways},
                        {"HP_LEADING", shape.leading},
                        {"HP_STROBES", shape.has_strobe}},
        .variables = shape.variables,
    };
}
