/* This file defines the members of an hp_system, which only the files of csrc/expr may see. */
#ifndef HP_EXPR_MODEL_H
#define HP_EXPR_MODEL_H

#include "expr/graph.h"
#include "expr/program.h"
#include "expr/system.h"

/* One assignment of a `when` statement. The assignments of one reset are adjacent in their list. */
typedef struct {
    int reset, variable;
} hp_assignment;

/* A variable at one of the delays. `next` is its next lag, counted from 1, or 0. */
typedef struct {
    int variable, delay, next;
} hp_lag;

struct hp_system {
    hp_system_shape shape;
    hp_text names[HP_NAME_LISTS];
    double *defaults;
    hp_graph graph;
    /* Each variable's right side, start and period. The period is HP_ZERO unless it is an angle. */
    hp_id sides[HP_MAX_VARIABLES], starts[HP_MAX_VARIABLES], periods[HP_MAX_VARIABLES];
    /* The resets of a flow, each of which fires when its condition turns positive. A map has none
     * here, since its resets are merged into its right sides. */
    hp_id conditions[HP_MAX_RESETS];
    bool is_strict[HP_MAX_RESETS];   /* whether the condition has < or >, rather than <= or >= */
    bool must_cross[HP_MAX_RESETS];  /* whether the word `crossing` follows it */
    bool is_reset[HP_MAX_VARIABLES]; /* whether some reset assigns the variable */
    hp_assignment *assignments;
    hp_id *assigned_values;
    int assignment_count;
    hp_id delays[HP_MAX_DELAYS];
    hp_lag lags[HP_MAX_LAGS];
    int first_lags[HP_MAX_VARIABLES]; /* each variable's, counted from 1, or 0 */
    /* Each probe's value, and its rate of change along a flow. An absent one is HP_ZERO. */
    hp_id probes[HP_MAX_PROBES], probe_rates[HP_MAX_PROBES];
    /* roles.c fills in these. A variable's turn is its period, if it is an angle, a phase or a
     * remainder. Its rate is its speed, if it is a clock. Otherwise they are HP_ZERO. */
    hp_role roles[HP_MAX_VARIABLES];
    hp_id turns[HP_MAX_VARIABLES], rates[HP_MAX_VARIABLES], frequencies[HP_MAX_FREQUENCIES];
    bool probes_count_turns[HP_MAX_VARIABLES]; /* some probe does not repeat with this phase */
    bool jumps_at_wrap[HP_MAX_VARIABLES];      /* a flow may not repeat with this angle's period */
    hp_program condition_program, assignment_program;
    hp_program side_program, tangent_program, start_program, strobe_program, delay_program;
    int start_chain;         /* the most starts that wait for each other in a row */
    hp_program role_program; /* the turns, then the rates, then the frequencies */
};

/* Returns the right sides, the conditions and the assigned values in one list, which the caller
 * frees. If memory runs out, it records that in the graph and returns NULL. */
hp_id *hp_dynamics_of(hp_system *system, int *count);

/* Sets `start_chain`. Returns a variable whose start needs itself or too long a chain, or -1. */
int hp_order_starts(hp_system *system);
/* As hp_system_start. `values` has room for the steps of the starts' program. */
void hp_complete_start(const hp_system *system, const double *parameters, double *start,
                       double *values);

/* Puts a map's resets into its right sides. A failure is recorded in the graph. */
void hp_merge_resets(hp_system *system);

/* Fills in `jumps`, `jumps_in_state` and `watched` of the shape. The roles must be known. */
void hp_survey_switches(hp_system *system);

#endif
