/* The part of a kernel's source that serves switches, resets and features. */
#include <stdlib.h>

#include "expr/derive.h"
#include "expr/generator.h"

enum { SLIDING_FUNCTIONS = 3 }; /* the two pushes, and the surface */

hp_status hp_prepare_events(hp_generator *g) {
    hp_graph *graph = &g->graph;
    g->frozen = hp_freeze(g->system, graph, g->sides);
    hp_watch_touches(&g->frozen, g->sides);
    g->features.items = hp_graph_allocate(graph, HP_MOST_FEATURES, sizeof(hp_watched));
    g->observed_features.items = hp_graph_allocate(graph, HP_MOST_FEATURES, sizeof(hp_watched));
    HP_TRY(hp_graph_check(graph, g->error));
    if (g->frozen.has_too_many)
        return hp_fail(g->error, HP_ERROR_EQUATION,
                       "this system is too large to chart: it has more than %d switches and resets",
                       HP_MOST_SWITCHES);
    const hp_watch_list *switches = &g->frozen.switches;
    hp_id functions[HP_MOST_SWITCHES];
    for (int k = 0; k < switches->count; k++)
        functions[k] = switches->items[k].function;
    hp_find_features(g->system, graph, functions, switches->count, HP_ROOTS_ARE_WATCHED,
                     &g->features);
    /* A stiff step of any length is exact for a variable that only follows a sine. */
    const hp_root_kind of_sides = g->options.is_stiff ? HP_ROOTS_ARE_WATCHED : HP_ROOTS_ARE_SIDES;
    hp_find_features(g->system, graph, g->sides, g->system->shape.variables, of_sides,
                     &g->features);
    hp_add_sliding(&g->frozen, g->sides);
    g->constants.modes = switches->count ? HP_MODE_OF_SWITCHES + switches->count : 0;
    return hp_graph_check(graph, g->error);
}

static bool needs_magnitude(hp_watch_kind kind) {
    return kind != HP_WATCH_PHASE && kind != HP_WATCH_SIGMOID && kind != HP_WATCH_DIP;
}

/* A function that gives each one's value, then each one's rate, and then each one's magnitude. */
static hp_status generate_readings(hp_generator *g, const char *name, const hp_watch_list *list) {
    const int count = list->count;
    hp_id *roots = hp_graph_allocate(&g->graph, 3 * (size_t)count, sizeof *roots);
    if (!roots)
        return hp_graph_check(&g->graph, g->error);
    hp_id *rates = roots + count, *magnitudes = rates + count;
    for (int k = 0; k < count; k++) {
        roots[k] = list->items[k].function;
        magnitudes[k] = needs_magnitude(list->items[k].kind) ? roots[k] : HP_ZERO;
    }
    hp_derive_in_time(&g->graph, roots, count, g->sides, rates);
    hp_derive_magnitudes(&g->graph, magnitudes, count, magnitudes);
    const hp_status status = hp_generate_function(g, name, roots, 3 * count);
    free(roots);
    return status;
}

static int kind_of(const hp_generator *g, const hp_watched *watched) {
    (void)g;
    return (int)watched->kind;
}

static int bounces(const hp_generator *g, const hp_watched *watched) {
    (void)g;
    return watched->wall == HP_WALL_BOUNCE;
}

static int slides(const hp_generator *g, const hp_watched *watched) {
    (void)g;
    return watched->can_slide;
}

static int holds_at_zero(const hp_generator *g, const hp_watched *watched) {
    return watched->kind == HP_WATCH_RESET && !g->system->is_strict[watched->reset];
}

static int must_cross(const hp_generator *g, const hp_watched *watched) {
    return watched->kind == HP_WATCH_RESET && g->system->must_cross[watched->reset];
}

static int is_in_condition(const hp_generator *g, const hp_watched *watched) {
    (void)g;
    return watched->is_in_condition;
}

static int turn_of(const hp_generator *g, const hp_watched *watched) {
    (void)g;
    return watched->turn;
}

static int uses_time(const hp_generator *g, const hp_watched *watched) {
    return (g->graph.nodes[watched->function].traits & HP_USES_TIME) != 0;
}

static void define_table(const hp_generator *g, const char *name, const hp_watch_list *list,
                         int value_of(const hp_generator *, const hp_watched *)) {
    hp_text_printf(g->source, "\nHP_FUNCTION int %s(int i) {\n    switch (i) {\n", name);
    for (int k = 0; k < list->count; k++)
        if (value_of(g, &list->items[k]))
            hp_text_printf(g->source, "    case %d: return %d;\n", k, value_of(g, &list->items[k]));
    hp_text_printf(g->source, "    default: return 0;\n    }\n}\n");
}

/* The switches, the functions of sliding, and the features, in one list. */
static hp_status generate_watched(hp_generator *g) {
    const hp_frozen *frozen = &g->frozen;
    const size_t most = HP_MOST_WATCHED + SLIDING_FUNCTIONS;
    hp_watch_list all = {.items = hp_graph_allocate(&g->graph, most, sizeof(hp_watched))};
    if (!all.items)
        return hp_graph_check(&g->graph, g->error);
    const hp_id of_sliding[SLIDING_FUNCTIONS] = {frozen->pushes[0], frozen->pushes[1],
                                                 frozen->surface};
    for (int k = 0; k < frozen->switches.count; k++)
        all.items[all.count++] = frozen->switches.items[k];
    for (int k = 0; k < SLIDING_FUNCTIONS && frozen->may_slide; k++)
        all.items[all.count++] = (hp_watched){.function = of_sliding[k], .kind = HP_WATCH_KINK};
    for (int k = 0; k < g->features.count; k++)
        all.items[all.count++] = g->features.items[k];
    define_table(g, "hp_watch_kind", &all, kind_of);
    define_table(g, "hp_watch_bounces", &all, bounces);
    define_table(g, "hp_watch_slides", &all, slides);
    define_table(g, "hp_watch_holds_at_zero", &all, holds_at_zero);
    define_table(g, "hp_watch_must_cross", &all, must_cross);
    define_table(g, "hp_watch_is_in_condition", &all, is_in_condition);
    define_table(g, "hp_watch_turn", &all, turn_of);
    define_table(g, "hp_watch_uses_time", &all, uses_time);
    const hp_status status = generate_readings(g, "hp_watched", &all);
    free(all.items);
    return status;
}

/* The functions below take a tangent vector and a delay after the state, as further variables. */
static hp_id seed_tangent(hp_generator *g, hp_id *seeds) {
    const int n = g->system->shape.variables;
    for (int i = 0; i < n; i++)
        seeds[i] = hp_leaf(&g->graph, HP_OP_VARIABLE, n + i);
    return hp_leaf(&g->graph, HP_OP_VARIABLE, 2 * n);
}

static hp_status generate_gradients(hp_generator *g) {
    const hp_frozen *frozen = &g->frozen;
    hp_id seeds[g->system->shape.variables], roots[] = {HP_ZERO, frozen->surface};
    for (int k = 0; k < frozen->switches.count; k++)
        if (frozen->switches.items[k].kind != HP_WATCH_KINK ||
            frozen->switches.items[k].is_in_condition)
            roots[0] = hp_if_switch(frozen, HP_MODE_FIRING, k, frozen->switches.items[k].function,
                                    roots[0]);
    seed_tangent(g, seeds);
    hp_derive_along(&g->graph, roots, 2, seeds, HP_ZERO, roots);
    return hp_generate_function(g, "hp_switch_gradients", roots, 2);
}

static hp_status generate_reset(hp_generator *g) {
    const hp_system *system = g->system;
    const int n = system->shape.variables, first = g->frozen.switches.count - system->shape.resets;
    hp_id seeds[n], roots[2 * n];
    for (int i = 0; i < n; i++)
        roots[i] = hp_leaf(&g->graph, HP_OP_VARIABLE, i);
    for (int k = 0; k < system->assignment_count; k++) {
        hp_id *value = &roots[system->assignments[k].variable];
        *value = hp_if_switch(&g->frozen, HP_MODE_FIRING, first + system->assignments[k].reset,
                              g->frozen.assigned_values[k], *value);
    }
    const hp_id delay = seed_tangent(g, seeds);
    hp_derive_along(&g->graph, roots, n, seeds, delay, roots + n);
    return hp_generate_function(g, "hp_reset", roots, 2 * n);
}

static void define_names(const hp_generator *g) {
#define DEFINE(name) hp_text_printf(g->source, "#define %s %d\n", #name, name);
#define DEFINE_KIND(kind) DEFINE(HP_WATCH_##kind)
    HP_WATCH_KINDS(DEFINE_KIND)
    DEFINE(HP_MODE_SLIDING)
    DEFINE(HP_MODE_OTHER_SIDE)
    DEFINE(HP_MODE_FIRING)
    DEFINE(HP_MODE_OF_SWITCHES)
}

hp_status hp_generate_events(hp_generator *g) {
    const int switches = g->frozen.switches.count;
    hp_text_printf(g->source,
                   "\n#define HP_SWITCHES %d\n#define HP_RESETS %d\n#define HP_MAY_SLIDE %d\n"
                   "#define HP_MAY_COLLAPSE %d\n#define HP_FIRST_MODE %d\n#define HP_FEATURES %d\n"
                   "#define HP_OBSERVED_FEATURES %d\n",
                   switches, switches ? g->system->shape.resets : 0, g->frozen.may_slide,
                   switches && (g->frozen.may_slide || g->system->shape.resets),
                   g->constants.first_mode, g->features.count, g->observed_features.count);
    if (switches + g->features.count + g->observed_features.count == 0)
        return HP_OK;
    define_names(g);
    HP_TRY(generate_watched(g));
    define_table(g, "hp_observed_feature_kind", &g->observed_features, kind_of);
    HP_TRY(generate_readings(g, "hp_observed_features", &g->observed_features));
    if (switches == 0)
        return HP_OK;
    HP_TRY(generate_gradients(g));
    return generate_reset(g);
}
