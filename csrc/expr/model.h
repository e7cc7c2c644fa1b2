/* The inside of an hp_system, for the files of this layer. */
#ifndef HP_EXPR_MODEL_H
#define HP_EXPR_MODEL_H

#include "expr/graph.h"
#include "expr/program.h"
#include "expr/system.h"

struct hp_system {
    hp_system_shape shape;
    hp_text names[HP_NAME_LISTS];
    double *defaults;
    hp_graph graph;
    /* One per variable. The period of a variable that is no angle is HP_ZERO. */
    hp_id sides[HP_MAX_VARIABLES], starts[HP_MAX_VARIABLES], periods[HP_MAX_VARIABLES];
    /* Each probe's value, and its rate of change along a flow. An absent one is HP_ZERO. */
    hp_id probes[HP_MAX_PROBES], probe_rates[HP_MAX_PROBES];
    /* From roles.c. A turn is the period of an angle, a phase or a remainder, and a rate is that of
     * a clock; other variables have HP_ZERO. */
    hp_role roles[HP_MAX_VARIABLES];
    hp_id turns[HP_MAX_VARIABLES], rates[HP_MAX_VARIABLES], frequencies[HP_MAX_FREQUENCIES];
    bool probes_count_turns[HP_MAX_VARIABLES]; /* some probe does not repeat with this phase */
    hp_program side_program, tangent_program, start_program, strobe_program;
    hp_program role_program; /* the turns, then the rates, then the frequencies */
};

#endif
