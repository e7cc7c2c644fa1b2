/* What a sweep computes, and the passage of its points to and from the kernel's layout. */
#ifndef HP_SWEEP_TASK_H
#define HP_SWEEP_TASK_H

#include "base/integer.h"
#include "expr/code.h"
#include "sweep/analysis.h"
#include "sweep/roster.h"
#include "sweep/separatrix.h"

/* Whatever this points to must outlive the job. */
typedef struct {
    const hp_system *system;
    hp_run run;
    hp_analysis analysis;
    int64_t points;
    /* Each point of a chain starts where the one before it ended. Its links lie this far apart in
     * the grid. Without inheritance a chain has one link. */
    int64_t chain_length, chain_stride;
    /* The chains in a group, or 0 for all. A history stays in its tape from link to link, so with
     * delays a group is what is in flight at once. */
    int64_t group;
    /* Float64 host views of the grid's shape: one for each parameter, then one for each variable's
     * start. A start whose handle is NULL comes from the system's text. */
    const hp_view *inputs;
    hp_separatrix separatrix;
    bool leaves_saddles; /* to the device */
    int own_fields;      /* the length of the record's `fields`, once the kernel has told it */
} hp_task;

static inline int64_t hp_task_chains(const hp_task *task) {
    return task->points / task->chain_length;
}

/* The place in the grid of one link of one chain. */
static inline int64_t hp_chain_point(int64_t length, int64_t stride, int64_t chain, int64_t link) {
    return (chain / stride * length + link) * stride + chain % stride;
}

/* Points take their turns in the grid's order, except that all first links of a group of chains
 * come before all its second ones, and so on. */
typedef struct {
    int64_t chain, link;
    int64_t before, chains; /* in its group: how many chains come before its own, and all */
} hp_turn;

static inline hp_turn hp_task_turn(const hp_task *task, int64_t turn) {
    const int64_t all = hp_task_chains(task), most = task->group ? task->group : all;
    const int64_t first = turn / (most * task->chain_length) * most;
    const int64_t chains = hp_max(hp_min(most, all - first), 1);
    const int64_t place = turn - first * task->chain_length;
    return (hp_turn){first + place % chains, place / chains, place % chains, chains};
}

/* The place in the grid of the point whose turn this is. */
static inline int64_t hp_task_point(const hp_task *task, int64_t turn) {
    if (task->chain_length == 1)
        return turn;
    const hp_turn own = hp_task_turn(task, turn);
    return hp_chain_point(task->chain_length, task->chain_stride, own.chain, own.link);
}

static inline int64_t hp_task_store_bytes(const hp_task *task) { /* of a point */
    return task->analysis.store_length * hp_dtype_size(task->run.real);
}

/* Constants that are rounded one by one may turn a line of equilibria into none. */
static inline hp_dtype hp_task_input_type(const hp_task *task) {
    return task->leaves_saddles ? HP_FLOAT64 : task->run.real;
}

/* That of the run, with the analysis' own settings. */
hp_schedule hp_task_schedule(const hp_task *task);

/* Of each point. */
int hp_task_input_fields(const hp_task *task, const hp_code *code);
int hp_task_output_fields(const hp_task *task);
int hp_task_common_fields(const hp_task *task); /* the outputs ahead of the analysis' own */

size_t hp_task_input_bytes(const hp_task *task, const hp_code *code, const hp_wave *wave,
                           hp_input_layout layout);

/* Fills the kernel's inputs for some more items, after the `packed` ones, and counts them in. */
hp_status hp_task_pack_more(const hp_task *task, const hp_code *code, const hp_schedule *schedule,
                            const hp_wave *wave, int64_t *packed, void *inputs, hp_error *error);

/* Closes up the inputs of these items, by leaving out the fields in which all are like the first.
 */
hp_input_layout hp_task_compact(const hp_task *task, const hp_code *code, const hp_wave *wave,
                                void *inputs);

/* An ended point. Its slot is the number of its seat among the rows. */
typedef struct {
    int64_t turn;
    int32_t home, slot;
} hp_parcel;

/* The outputs of some items, on the host. */
typedef struct {
    const void *outputs, *stores;
    int width, fields;
    bool are_summaries;
} hp_rows;

/* Moves the points' outputs and stores into the result arrays. It skips a point that is in doubt.
 */
hp_status hp_task_unpack(const hp_task *task, const hp_schedule *schedule, const hp_parcel *parcels,
                         int64_t count, const hp_rows *rows, hp_error *error);

#endif
