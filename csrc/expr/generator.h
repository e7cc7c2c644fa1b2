/* This file declares the state that code.c and code_events.c share while they write a kernel's
 * equations. */
#ifndef HP_EXPR_GENERATOR_H
#define HP_EXPR_GENERATOR_H

#include "expr/code.h"
#include "expr/plan.h"
#include "expr/watch.h"

typedef struct {
    const hp_system *system;
    hp_code_options options;
    hp_text *source;
    hp_graph graph;
    hp_constants constants;
    hp_frozen frozen;       /* empty unless the options ask for events */
    hp_watch_list features; /* of the right sides, their switches and the section */
    hp_watch_list observed_features;
    hp_id *sides;            /* lowered and frozen, but not yet shaped */
    int64_t uncounted_lines; /* of the functions that the kernel's limit leaves out */
    hp_error *error;
} hp_generator;

/* Shapes the roots, appends their function, and counts that towards the kernel's limit. */
hp_status hp_generate_function(hp_generator *g, const char *name, hp_id *roots, int count);

/* Freezes the branches of the right sides (watch.h), and finds what the steps must watch in
 * them. */
hp_status hp_prepare_events(hp_generator *g);
/* Appends all that code.h lists for events, or only its sizes if there are none. */
hp_status hp_generate_events(hp_generator *g);

#endif
