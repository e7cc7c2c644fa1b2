/* The functions that a flow's steps watch, so that they pass over no jump and no pulse.
 *
 * A switch is a place where the right side changes its formula, such as the zero of sign's
 * argument, or where a reset fires. Its branch is frozen through a step: the right side reads a
 * mode in its place, which the kernel changes once it has located the crossing
 * (kernels/events/watch.h).
 *
 * A feature is the argument of a smooth function that can be steep, such as tanh. It only keeps the
 * steps short where that function changes (kernels/events/features.h). */
#ifndef HP_EXPR_WATCH_H
#define HP_EXPR_WATCH_H

#include "expr/model.h"

/* Past the first two limits, further kinks and features are left to the control of the error. */
enum { HP_MOST_KINKS = 256, HP_MOST_FEATURES = 512, HP_MOST_SWITCHES = 1024 };
enum { HP_MOST_WATCHED = HP_MOST_SWITCHES + HP_MOST_FEATURES };

/* The generated source defines these names for the kernel. */
#define HP_WATCH_KINDS(X)                                                                          \
    X(KINK)    /* a switch at 0, across which the right side is continuous; its mode is a sign */  \
    X(JUMP)    /* one across which it may jump */                                                  \
    X(FLOOR)   /* such a switch at every whole number; its mode is the one below */                \
    X(RESET)   /* a condition, which fires as it turns positive */                                 \
    X(PHASE)   /* the argument of a sine inside any of these */                                    \
    X(SIGMOID) /* an argument near whose 0 a function rises or peaks */                            \
    X(DIP)     /* a sum of squares, near whose minimum its inverse peaks */                        \
    X(CORNER)  /* the switch of a probe, which is not frozen: a step must end at its zeros */
#define HP_NAME_KIND(kind) HP_WATCH_##kind,
typedef enum { HP_WATCH_KINDS(HP_NAME_KIND) HP_WATCH_KIND_COUNT } hp_watch_kind;

/* What a reset does to its own condition. */
typedef enum {
    HP_WALL_NONE,  /* nothing, or it moves the state away */
    HP_WALL_CLAMP, /* it puts the state back on the threshold */
    HP_WALL_BOUNCE /* it keeps the state there, and changes its speed across it */
} hp_wall;

/* The modes: the switch that the orbit slides on, counted from 1, or 0; that switch's mode on the
 * other side; the switch that is firing, likewise; and then that of each switch. */
enum { HP_MODE_SLIDING, HP_MODE_OTHER_SIDE, HP_MODE_FIRING, HP_MODE_OF_SWITCHES };

typedef struct {
    hp_id function;
    hp_watch_kind kind;
    int reset; /* its number, for a condition */
    hp_wall wall;
    bool can_slide;
    hp_id remainder; /* the mod that a floor wraps, or HP_ZERO */
    /* From hp_watch_touches: whether some condition reads this switch; and for a condition, the
     * switch at its extremes, counted from 1, or 0. */
    bool is_in_condition;
    int turn;
} hp_watched;

typedef struct {
    hp_watched *items;
    int count, capacity;
} hp_watch_list;

/* A flow with its branches frozen. All nodes are in the kernel's graph. */
typedef struct {
    const hp_system *system;
    hp_graph *graph;
    hp_watch_list switches; /* a switch comes after those inside its function */
    bool has_too_many;
    hp_id *wrap_modes;      /* of the switch at which an angle wraps, or HP_ZERO */
    hp_id *assigned_values; /* of the system's assignments */

    /* From hp_add_sliding. The field is the sides on one side of the surface, plus this share of
     * the way to those on the other side. The surface's function keeps its value under that field,
     * and the pushes are its rates on the two sides. */
    bool may_slide;
    hp_id share, surface, pushes[2];
    hp_id *other_modes;
} hp_frozen;

static inline hp_id hp_mode_of(const hp_frozen *frozen, int k) {
    return hp_leaf(frozen->graph, HP_OP_MODE, HP_MODE_OF_SWITCHES + k);
}

/* `then` where the mode holds switch k, and `otherwise` elsewhere. */
static inline hp_id hp_if_switch(const hp_frozen *frozen, int mode, int k, hp_id then,
                                 hp_id otherwise) {
    hp_graph *graph = frozen->graph;
    const hp_id held = hp_leaf(graph, HP_OP_MODE, mode), number = hp_number(graph, k + 1);
    return hp_apply(graph, HP_OP_IF_EQ, (const hp_id[]){held, number, then, otherwise});
}

/* Whether this operation can make a jump of continuous arguments. */
bool hp_may_jump(hp_graph *graph, const hp_node *node);

/* Freezes the lowered right sides in place, and lists the switches. Free the result afterwards. */
hp_frozen hp_freeze(const hp_system *system, hp_graph *graph, hp_id *sides);
void hp_frozen_free(hp_frozen *frozen);

/* Adds what it takes to judge a condition where it only touches its level. */
void hp_watch_touches(hp_frozen *frozen, const hp_id *sides);

/* Freezes those switches of a lowered probe that the right sides have too. */
void hp_freeze_probes(hp_frozen *frozen, hp_id *probes, int count);

/* Makes frozen right sides follow the surface that the orbit slides on, if it can slide at all. */
void hp_add_sliding(hp_frozen *frozen, hp_id *sides);
/* Likewise gives frozen probes their mean over the two sides of that surface. */
void hp_slide_probes(const hp_frozen *frozen, hp_id *probes, int count);

typedef enum { HP_ROOTS_ARE_SIDES, HP_ROOTS_ARE_WATCHED, HP_ROOTS_ARE_PROBES } hp_root_kind;

/* Appends the features of the roots to a list that has room for HP_MOST_FEATURES. */
void hp_find_features(const hp_system *system, hp_graph *graph, const hp_id *roots, int count,
                      hp_root_kind kind, hp_watch_list *features);

#endif
