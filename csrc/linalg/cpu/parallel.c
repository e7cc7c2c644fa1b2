/* Divides a batch's items among a team. */
#include "linalg/cpu/parallel.h"

#include <stdlib.h>

#include "base/os.h"
#include "base/threads.h"
#include "linalg/cpu/kernels.h"

/* Items run side by side if that keeps busy this share of the threads that one item could use. */
static const double LEAST_BUSY_SHARE = 0.8;

/* The least work for which another thread is used. It takes about ten microseconds, which is
 * several times the cost of waking a thread that is still spinning. */
static const double WORK_PER_THREAD = 1 << 18;
/* What an item costs before it does any arithmetic. */
static const double WORK_PER_ITEM = 512;

int hp_threads_for(double work, int limit) {
    const double useful = work / WORK_PER_THREAD;
    return useful >= limit ? limit : useful >= 2 ? (int)useful : 1;
}

hp_range hp_member_share(hp_member member, int64_t count, int64_t grain) {
    if (member.team_size == 1)
        return (hp_range){0, count};
    const int64_t grains = hp_divide_up(count, grain);
    const int64_t first = grains * member.index / member.team_size * grain;
    const int64_t end = grains * (member.index + 1) / member.team_size * grain;
    return (hp_range){first, hp_min(end, count) - first};
}

typedef struct {
    const hp_batch *batch;
    int threads_per_item;
    int64_t bytes_per_item;
    char *workspace;
} batch_plan;

static void run_items(void *context, hp_member member) {
    const batch_plan *plan = context;
    const hp_resources resources = {plan->threads_per_item,
                                    plan->workspace + member.index * plan->bytes_per_item,
                                    hp_seconds_of(plan->batch->item_work + WORK_PER_ITEM)};
    const hp_range mine = hp_member_share(member, plan->batch->items, 1);
    for (int64_t item = mine.first;
         item < mine.first + mine.count && !hp_should_stop(resources.seconds); item++)
        plan->batch->run_item(plan->batch->context, item, resources);
}

/* How many items run side by side, on a thread each. That needs no synchronisation, so it is chosen
 * unless the last round would leave many threads idle that a single item could use. */
static int count_side_by_side(const hp_batch *batch, int limit) {
    const int64_t items = batch->items;
    const double work = (double)items * (batch->item_work + WORK_PER_ITEM);
    const int threads = hp_threads_for(work, (int)hp_min(limit, items));
    const double busy = (double)items / (double)hp_divide_up(items, threads);
    return busy >= LEAST_BUSY_SHARE * hp_threads_for(batch->item_work, limit) ? threads : 1;
}

hp_status hp_batch_run(const hp_batch *batch, hp_error *error) {
    if (batch->items == 0)
        return HP_OK;
    const double work = (double)batch->items * (batch->item_work + WORK_PER_ITEM);
    int limit = hp_thread_limit();
    if (batch->may_shrink && hp_threads_for(work, limit) > 1)
        limit = hp_threads_beside_others(limit, hp_seconds_of(work));
    const int side_by_side = batch->items > 1 ? count_side_by_side(batch, limit) : 1;
    batch_plan plan = {batch, side_by_side > 1 ? 1 : hp_threads_for(batch->item_work, limit), 0, 0};
    if (batch->workspace_bytes)
        plan.bytes_per_item = hp_round_up(
            batch->workspace_bytes(batch->context, plan.threads_per_item), HP_PACK_ALIGNMENT);

    _Alignas(HP_PACK_ALIGNMENT) char small[8192];
    const size_t bytes = (size_t)plan.bytes_per_item * side_by_side;
    plan.workspace = bytes <= sizeof small ? small : hp_os_allocate(bytes);
    if (!plan.workspace)
        return hp_fail(error, HP_ERROR_MEMORY, "out of memory for %zu bytes of workspace", bytes);
    hp_team_run(side_by_side, hp_seconds_of(work), run_items, &plan);
    if (plan.workspace != small)
        hp_os_free(plan.workspace);
    return hp_check_interruption(0, error);
}
