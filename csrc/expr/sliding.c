/* The field of an orbit that slides along a switch (Filippov, 1960).
 *
 * Where the fields on both sides of a surface push towards it, the orbit follows that mixture of
 * them which keeps it on the surface. A wall on which a ball has bounced out is the same thing: its
 * surface is that of zero speed, and the field on the other side is that of endless small resets.
 */
#include <stdlib.h>

#include "expr/derive.h"
#include "expr/rewrite.h"
#include "expr/watch.h"

/* The state after a reset, or just the variables. */
static void state_after(const hp_frozen *frozen, int reset, hp_id *state) {
    const hp_system *system = frozen->system;
    for (int i = 0; i < system->shape.variables; i++)
        state[i] = hp_leaf(frozen->graph, HP_OP_VARIABLE, i);
    for (int k = 0; k < system->assignment_count; k++)
        if (system->assignments[k].reset == reset)
            state[system->assignments[k].variable] = frozen->assigned_values[k];
}

/* Whether it is zero by its form, as d - d is. */
static bool is_plainly_zero(const hp_graph *graph, hp_id id) {
    const hp_node *node = &graph->nodes[id];
    if (node->op == HP_OP_NEG)
        node = &graph->nodes[node->args[0]];
    return id == HP_ZERO || (node->op == HP_OP_SUB && node->args[0] == node->args[1]);
}

static hp_wall wall_of(const hp_frozen *frozen, const hp_watched *watched, hp_id rate) {
    hp_graph *graph = frozen->graph;
    const hp_id before[] = {watched->function, rate};
    hp_id state[frozen->system->shape.variables], after[2];
    state_after(frozen, watched->reset, state);
    hp_substitute(graph, before, 2, HP_OP_VARIABLE, state, after);
    const bool is_put_back = is_plainly_zero(graph, after[0]);
    if (after[0] != before[0] && after[0] != hp_neg(graph, before[0]) && !is_put_back)
        return HP_WALL_NONE;
    /* The rate may have changed only because the state was put back. */
    for (int i = 0; i < frozen->system->shape.variables; i++) {
        const hp_id variable = hp_leaf(graph, HP_OP_VARIABLE, i);
        hp_id slopes[2];
        if (state[i] == variable)
            continue;
        hp_derive(graph, before, 2, i, slopes);
        if (slopes[0] == HP_ZERO && slopes[1] != HP_ZERO)
            return HP_WALL_BOUNCE;
    }
    return is_put_back && !frozen->system->must_cross[watched->reset] ? HP_WALL_CLAMP
                                                                      : HP_WALL_NONE;
}

/* An orbit can slide only on a switch whose own rate jumps there. */
static bool can_slide_on(const hp_frozen *frozen, const hp_watched *watched, hp_id rate) {
    const hp_node *nodes = frozen->graph->nodes;
    if (watched->kind == HP_WATCH_RESET)
        return watched->wall >= HP_WALL_CLAMP;
    return watched->kind != HP_WATCH_KINK && (nodes[watched->function].traits & HP_USES_STATE) &&
           (nodes[rate].traits & HP_USES_MODE);
}

/* Adds to the other side's field how fast a wall's reset would change the state. */
static void add_wall(const hp_frozen *frozen, int k, const hp_id *sides, hp_id *other_sides) {
    const int n = frozen->system->shape.variables;
    hp_id state[n];
    state_after(frozen, frozen->switches.items[k].reset, state);
    hp_derive_in_time(frozen->graph, state, n, sides, state);
    for (int i = 0; i < n; i++)
        if (state[i] != sides[i])
            other_sides[i] = hp_if_switch(frozen, HP_MODE_SLIDING, k, state[i], other_sides[i]);
}

/* Sets the surface and the other side's modes. `rates` are those of the switches. */
static void choose_surfaces(hp_frozen *frozen, const hp_id *rates) {
    hp_graph *graph = frozen->graph;
    for (int mode = 0; mode < HP_MODE_OF_SWITCHES + frozen->switches.count; mode++)
        frozen->other_modes[mode] = hp_leaf(graph, HP_OP_MODE, mode);
    for (int k = 0; k < frozen->switches.count && graph->status == HP_OK; k++) {
        hp_watched *watched = &frozen->switches.items[k];
        if (watched->kind == HP_WATCH_RESET)
            watched->wall = wall_of(frozen, watched, rates[k]);
        watched->can_slide = can_slide_on(frozen, watched, rates[k]);
        if (!watched->can_slide)
            continue;
        const hp_id surface = watched->wall == HP_WALL_BOUNCE ? rates[k] : watched->function;
        frozen->surface = frozen->may_slide
                              ? hp_if_switch(frozen, HP_MODE_SLIDING, k, surface, frozen->surface)
                              : surface;
        frozen->may_slide = true;
        hp_id *mode = &frozen->other_modes[HP_MODE_OF_SWITCHES + k];
        *mode = hp_if_switch(frozen, HP_MODE_SLIDING, k, frozen->other_modes[HP_MODE_OTHER_SIDE],
                             *mode);
    }
}

/* A component that cancels is made exactly 0, so that what sticks does not creep. */
static hp_id mix(const hp_frozen *frozen, hp_id own, hp_id other) {
    hp_graph *graph = frozen->graph;
    if (own == other)
        return own;
    const hp_id sum = hp_add(graph, own, hp_mul(graph, frozen->share, hp_sub(graph, other, own)));
    const hp_id mixed = hp_binary(graph, HP_OP_FLUSH, sum, own);
    const hp_id sliding = hp_leaf(graph, HP_OP_MODE, HP_MODE_SLIDING);
    return hp_apply(graph, HP_OP_IF_EQ, (const hp_id[]){sliding, HP_ZERO, own, mixed});
}

static void mix_sides(hp_frozen *frozen, hp_id *sides) {
    hp_graph *graph = frozen->graph;
    const int n = frozen->system->shape.variables;
    hp_id other_sides[n], *pushes = frozen->pushes;
    hp_substitute(graph, sides, n, HP_OP_MODE, frozen->other_modes, other_sides);
    for (int k = 0; k < frozen->switches.count; k++)
        if (frozen->switches.items[k].wall >= HP_WALL_CLAMP)
            add_wall(frozen, k, sides, other_sides);
    hp_derive_in_time(graph, &frozen->surface, 1, sides, &pushes[0]);
    hp_derive_in_time(graph, &frozen->surface, 1, other_sides, &pushes[1]);
    const hp_id gap = hp_sub(graph, pushes[0], pushes[1]);
    frozen->share = hp_zero_with(graph, gap, hp_div(graph, pushes[0], gap));
    for (int i = 0; i < n; i++)
        sides[i] = mix(frozen, sides[i], other_sides[i]);
}

void hp_add_sliding(hp_frozen *frozen, hp_id *sides) {
    hp_graph *graph = frozen->graph;
    const int count = frozen->switches.count;
    hp_id rates[HP_MOST_SWITCHES];
    frozen->other_modes =
        hp_graph_allocate(graph, HP_MODE_OF_SWITCHES + (size_t)count, sizeof(hp_id));
    if (count == 0 || graph->status != HP_OK)
        return;
    for (int k = 0; k < count; k++)
        rates[k] = frozen->switches.items[k].function;
    hp_derive_in_time(graph, rates, count, sides, rates);
    choose_surfaces(frozen, rates);
    if (frozen->may_slide)
        mix_sides(frozen, sides);
}

void hp_slide_probes(const hp_frozen *frozen, hp_id *probes, int count) {
    hp_id others[HP_MAX_OBSERVED];
    if (!frozen->may_slide)
        return;
    hp_substitute(frozen->graph, probes, count, HP_OP_MODE, frozen->other_modes, others);
    for (int k = 0; k < count; k++)
        probes[k] = mix(frozen, probes[k], others[k]);
}
