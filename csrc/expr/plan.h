/* This file declares the stages that turn a system into kernel source. In order, they are lower.c,
 * linearize.c, shape.c and emit.c. */
#ifndef HP_EXPR_PLAN_H
#define HP_EXPR_PLAN_H

#include "expr/code.h"
#include "expr/model.h"
#include "expr/sequence.h"

/* A plan lists what a kernel computes for n variables: n right sides, then the n components of J v
 * (the Jacobian times a tangent vector), and then the trace of J. */
typedef struct {
    int variables;
    hp_id *roots;
} hp_plan;

#define HP_PLAN_ROOTS(variables) (2 * (variables) + 1)

static inline int hp_plan_root_count(const hp_plan *plan) {
    return HP_PLAN_ROOTS(plan->variables);
}

static inline hp_id *hp_clear_ids(hp_id *ids, int count) {
    for (int i = 0; i < count; i++)
        ids[i] = HP_ZERO;
    return ids;
}

/* The plan of a further function of the kernel, which computes its roots at a time and a state. */
typedef struct {
    const char *name;
    int count;
    hp_id *roots;
} hp_probe_plan;

/* Copies some of a system's expressions to another graph, in the form that kernels need. Periodic
 * forcing goes through HP_OP_PHASE, and a flow multiplies by the reciprocal of a constant instead
 * of dividing by it. A clock becomes its start plus its rate times t, which makes it as accurate as
 * t. */
void hp_lower(const hp_system *system, const hp_id *roots, int count, hp_graph *graph,
              hp_id *lowered);
/* Lowers the right sides. The state holds only a clock's start, so a clock gets a right side that
 * leaves it unchanged. */
void hp_lower_sides(const hp_system *system, hp_graph *graph, hp_id *sides);

/* Adds J v and the trace to a plan that has its right sides, in the cheapest form that it finds. */
void hp_linearize(hp_graph *graph, const hp_system_shape *shape, hp_plan *plan);

/* Rewrites the roots for fused multiply-adds. A map's right sides keep the order of their
 * arithmetic, since its exact cycles depend on it. */
void hp_shape(hp_graph *graph, bool is_map, hp_id *roots, int count);

/* The constants of a kernel, in the order of c. Those of the variables' roles come first, then the
 * places of the modes, and then those of the lags' parts and of the delays. */
typedef struct {
    hp_id *nodes;
    int count;
    int first_mode, modes, for_past;
    hp_tables tables; /* of the loops */
    hp_source_size size;
} hp_constants;

/* Appends the source of the equations, and lists their constants. `of_roles` has each variable's
 * turn or rate, or HP_ZERO. On entry, `constants` has only `modes` and `for_past` set. The caller
 * frees its `nodes`. */
void hp_emit(hp_graph *graph, const hp_plan *plan, const hp_id *of_roles, hp_constants *constants,
             hp_text *source);

/* Appends hp_stiff_rhs and hp_stiff_tangent (code.h). The plan holds the values of the first in
 * place of the right sides, and those of the second in place of J v. */
void hp_emit_stiff(hp_graph *graph, const hp_plan *plan, hp_constants *constants, hp_text *source);

/* Appends the source of a function of probes, and adds its constants to the list. */
void hp_emit_probes(hp_graph *graph, const hp_probe_plan *plan, hp_constants *constants,
                    hp_text *source);

#endif
