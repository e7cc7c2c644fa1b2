/* Shares threads and workspace among the items of a stack, and within one item. */
#ifndef HP_LINALG_CPU_PARALLEL_H
#define HP_LINALG_CPU_PARALLEL_H

#include <stdint.h>

#include "base/interruption.h"
#include "base/team.h"
#include "linalg/cpu/matrix.h"

/* The threads and the workspace that one item may use. */
typedef struct {
    int threads;
    char *workspace; /* aligned as a packed operand */
    double seconds;  /* that the item would take one thread */
} hp_resources;

/* Work is counted in multiply-adds of the micro-kernel. Touching an element costs about this. */
enum { HP_WORK_PER_ELEMENT = 16 };

typedef struct {
    int64_t items;
    double item_work;
    const void *context;
    int64_t (*workspace_bytes)(const void *context, int threads); /* NULL for none */
    void (*run_item)(const void *context, int64_t item, hp_resources resources);
    /* Whether a plan for fewer threads gives the same bits. A busy machine then gets such a plan,
     * with its smaller workspace. */
    bool may_shrink;
} hp_batch;

/* Runs every item: side by side on one thread each, or in turn on all that they can use. After
 * an interruption the rest is left undone. */
hp_status hp_batch_run(const hp_batch *batch, hp_error *error);

/* How many threads, up to `limit`, this much work pays for. */
int hp_threads_for(double work, int limit);

static inline double hp_seconds_of(double work) {
    return work / 2.5e10;
}

/* Whether to leave this much work undone, because the call has been interrupted. */
static inline bool hp_stops_before(double work) {
    return hp_should_stop(hp_seconds_of(work));
}

/* A member's even share of `count` things, in whole multiples of `grain`. It may be empty. */
hp_range hp_member_share(hp_member member, int64_t count, int64_t grain);

#endif
