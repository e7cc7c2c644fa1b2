/* This file prints a plan as the source that code.h describes.
 *
 * A node's level says where it is computed: a constant on the host, a value that depends on the
 * time or the state in hp_rhs, and one that depends on the tangent vector in hp_tangent. */
#include <stdlib.h>

#include "expr/emitter.h"

/* A function of more lines is rolled into loops, if that leaves at most half of them. */
enum { MOST_LINES_UNROLLED = 600 };

static hp_level level_of(const hp_emitter *e, hp_id id) {
    return hp_graph_level(e->graph, id);
}

/* Gives a slot to a value that is read by a later stage than the one that computes it. */
static void hand_over(hp_emitter *e, hp_id id, hp_level reader) {
    const hp_level level = level_of(e, id);
    if (level == HP_LEVEL_NUMBER || level >= reader || e->places[id].slot)
        return;
    if (level == HP_LEVEL_CONSTANT)
        e->constants->nodes[e->constants->count++] = id;
    e->places[id].slot = level == HP_LEVEL_CONSTANT ? e->constants->count : ++e->linear_count;
}

static hp_id trace_of(const hp_emitter *e) {
    return e->roots[e->root_count - 1];
}

static bool lacks_name(const hp_emitter *e, hp_id id) {
    return level_of(e, id) >= HP_LEVEL_POINT && !e->places[id].local;
}

/* Gives a local variable to each node that a root needs and that has none yet, right after those of
 * its arguments. */
static void name_locals(hp_emitter *e, hp_id root) {
    int depth = 0;
    if (lacks_name(e, root))
        e->path[depth++] = root;
    while (depth > 0) {
        const hp_id id = e->path[depth - 1], *args = e->graph->nodes[id].args;
        int next = 0;
        while (next < HP_MAX_ARITY && !lacks_name(e, args[next]))
            next++;
        if (next < HP_MAX_ARITY) {
            e->path[depth++] = args[next];
            continue;
        }
        depth--;
        e->order[e->local_count++] = id;
        e->places[id].local = e->local_count;
        if (e->graph->nodes[id].op == HP_OP_SIN)
            e->places[args[0]].sine = id;
        if (e->graph->nodes[id].op == HP_OP_COS)
            e->places[args[0]].cosine = id;
        for (int k = 0; k < HP_MAX_ARITY; k++)
            hand_over(e, args[k], level_of(e, id));
    }
}

/* Orders the nodes so that one equation is finished before the next begins, which keeps few values
 * live at once. A compiler keeps much of the source's order, and in the graph's order a large
 * system would spill most of its values to memory. */
static void assign_places(hp_emitter *e) {
    const bool has_tangent = e->root_count > e->results;
    for (int i = 0; i < e->results; i++) {
        name_locals(e, e->roots[i]);
        if (has_tangent)
            name_locals(e, e->roots[e->results + i]);
    }
    if (has_tangent)
        name_locals(e, trace_of(e));
    for (int i = 0; i < e->root_count; i++)
        hand_over(e, e->roots[i], i < e->results ? HP_LEVEL_POINT : HP_LEVEL_TANGENT);
}

/* Writes the nodes of one level, and stores each result as soon as it exists. With all stores at
 * the end, a large system's values would all be live at once, and it would take several times as
 * long to compile. */
static void write_lines(const hp_emitter *e) {
    for (int i = 0; i < e->local_count; i++)
        if (level_of(e, e->order[i]) == e->level) {
            hp_write_node(e, e->order[i]);
            hp_write_stores(e, e->order[i]);
        }
    for (int i = 0; i < e->results; i++)
        if (hp_is_stored_apart(e, i))
            hp_write_store(e, e->array, i, e->outputs[i]);
}

static void write_body(hp_emitter *e, hp_level level, char array, const hp_id *outputs) {
    int lines = 0, stores = 0;
    e->level = level, e->array = array, e->outputs = outputs;
    for (int i = 0; i < e->results; i++)
        if (level_of(e, outputs[i]) == level)
            e->places[outputs[i]].result = i + 1;
    for (int i = 0; i < e->results; i++)
        stores += hp_is_stored_apart(e, i);
    for (int i = 0; i < e->local_count; i++)
        lines += level_of(e, e->order[i]) == level;
    const int in_loops =
        lines + stores > MOST_LINES_UNROLLED ? hp_write_in_pieces(e, (lines + stores) / 2) : 0;
    e->constants->size.lines += in_loops ? in_loops : lines;
    if (!in_loops)
        write_lines(e);
}

static void write_rhs(hp_emitter *e, const char *name) {
    hp_text_printf(e->out,
                   "HP_EQUATIONS void %s(const lane *c, hp_sum t, const lane *x, "
                   "lane *f, lane *s) {\n    (void)c, (void)t, (void)x;\n",
                   name);
    write_body(e, HP_LEVEL_POINT, 'f', e->roots);
    if (e->linear_count == 0)
        hp_write_store(e, 's', 0, HP_ZERO);
    hp_text_printf(e->out, "}\n\n");
}

static void write_tangent(hp_emitter *e, const char *name) {
    hp_text_printf(e->out,
                   "HP_EQUATIONS void %s(const lane *c, const lane *s, "
                   "const lane *v, lane *w) {\n    (void)c, (void)s, (void)v;\n",
                   name);
    write_body(e, HP_LEVEL_TANGENT, 'w', e->roots + e->results);
    hp_text_printf(e->out, "}\n\n");
}

/* It follows hp_tangent, and reads s as that does. */
static void write_trace(const hp_emitter *e) {
    hp_text_printf(e->out, "HP_EQUATIONS lane hp_trace(const lane *c, const lane *s) {\n"
                           "    (void)c, (void)s;\n    return ");
    hp_write_operand(e, trace_of(e));
    hp_text_printf(e->out, ";\n}\n");
}

static void write_sizes(const hp_emitter *e) {
    hp_text_printf(e->out,
                   "#define HP_VARIABLES %d\n#define HP_LINEAR %d\n"
                   "#define HP_OPERATIONS %d\n#define HP_TRACE_IS_CONSTANT %d\n\n",
                   e->results, e->linear_count ? e->linear_count : 1, e->local_count,
                   level_of(e, trace_of(e)) < HP_LEVEL_POINT);
}

/* Allocates the emitter's arrays, and returns whether that succeeded. It also makes room in the
 * list of constants for all that these roots may need, and for `spare` more. */
static bool begin(hp_emitter *e, hp_graph *graph, int spare) {
    e->graph = graph;
    const size_t extent = (size_t)hp_graph_extent(e->roots, e->root_count);
    e->places = hp_graph_allocate(graph, extent, sizeof *e->places);
    e->order = hp_graph_allocate(graph, extent, sizeof *e->order);
    e->path = hp_graph_allocate(graph, extent, sizeof *e->path);
    const size_t room = (size_t)e->constants->count + extent + (size_t)spare;
    hp_id *nodes = realloc(e->constants->nodes, room * sizeof *nodes);
    if (nodes)
        e->constants->nodes = nodes;
    else
        graph->status = HP_ERROR_MEMORY;
    return graph->status == HP_OK;
}

static void end(hp_emitter *e, hp_graph *graph) {
    if (e->out->failed)
        graph->status = HP_ERROR_MEMORY;
    free(e->places);
    free(e->order);
    free(e->path);
}

void hp_emit(hp_graph *graph, const hp_plan *plan, const hp_id *of_roles, hp_constants *constants,
             hp_text *source) {
    hp_emitter e = {.roots = plan->roots,
                    .root_count = hp_plan_root_count(plan),
                    .results = plan->variables,
                    .constants = constants,
                    .out = source};
    if (begin(&e, graph, plan->variables + constants->modes + constants->for_past)) {
        for (int i = 0; i < plan->variables; i++)
            if (of_roles[i] != HP_ZERO)
                constants->nodes[constants->count++] = of_roles[i];
        constants->first_mode = constants->count;
        for (int k = 0; k < constants->modes + constants->for_past; k++)
            constants->nodes[constants->count++] = HP_ZERO;
        assign_places(&e);
        if (constants->count == 0)
            constants->nodes[constants->count++] = HP_ZERO;
        write_sizes(&e);
        write_rhs(&e, "hp_rhs");
        write_tangent(&e, "hp_tangent");
        write_trace(&e);
    }
    end(&e, graph);
}

void hp_emit_stiff(hp_graph *graph, const hp_plan *plan, hp_constants *constants, hp_text *source) {
    hp_emitter e = {.roots = plan->roots,
                    .root_count = hp_plan_root_count(plan),
                    .results = plan->variables,
                    .constants = constants,
                    .out = source};
    if (begin(&e, graph, 0)) {
        assign_places(&e);
        hp_text_printf(source, "\n#define HP_STIFF_LINEAR %d\n\n",
                       e.linear_count + !e.linear_count);
        write_rhs(&e, "hp_stiff_rhs");
        write_tangent(&e, "hp_stiff_tangent");
    }
    end(&e, graph);
}

void hp_emit_probes(hp_graph *graph, const hp_probe_plan *plan, hp_constants *constants,
                    hp_text *source) {
    hp_emitter e = {.roots = plan->roots,
                    .root_count = plan->count,
                    .results = plan->count,
                    .constants = constants,
                    .out = source};
    if (begin(&e, graph, 0)) {
        assign_places(&e);
        hp_text_printf(source,
                       "\nHP_EQUATIONS void %s(const lane *c, hp_sum t, const lane *x, lane *f) {\n"
                       "    (void)c, (void)t, (void)x, (void)f;\n",
                       plan->name);
        write_body(&e, HP_LEVEL_POINT, 'f', e.roots);
        hp_text_printf(source, "}\n");
    }
    end(&e, graph);
}
