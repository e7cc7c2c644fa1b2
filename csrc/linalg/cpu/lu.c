/* Right-looking LU over blocks of columns, with look-ahead and no barriers.
 *
 * Members draw numbered tasks from one counter, in this order:
 *   - factor panel 0;
 *   - for each panel, apply it to each block on its right. The first of these tasks goes on to
 *     factor its block, the next panel, while the others are still being updated;
 *   - for each panel, swap its rows as the later panels did.
 * A task waits only for tasks with lower numbers, so a team of any size gets through. The chain
 * of panels sets the pace of a large team, so other members take rows of the next panel's work. */
#include "linalg/cpu/lu.h"

#include <stdatomic.h>

#include "linalg/cpu/packed.h"
#include "linalg/cpu/panel.h"

enum {
    LEAST_WIDTH = 32, /* columns of a block */
    MOST_WIDTH = 192,
    LEAST_BLOCKS = 12, /* across the matrix, unless the least width allows fewer */
    BLOCKS_PER_THREAD = 4,
};

typedef _Atomic int64_t counter;

typedef struct {
    hp_kernels kernels;
    hp_matrix a;
    int32_t *pivots; /* each counts from its own panel's first row, until the end */
    int64_t width, blocks, panels;
    char *leaf;   /* panels take it in turn */
    char *packed; /* one for each member */
    int64_t leaf_bytes, packed_bytes;
    counter *applied; /* for each block, how many panels have been applied to it */
    counter factored, next_task;
    hp_errands board;
} lu_job;

/* Chooses the width of the blocks. Wide blocks make the updates efficient. Narrow ones shorten the
 * chain of panels, whose leaves are serial, and give more threads a block each. */
static int64_t choose_width(hp_kernels kernels, hp_matrix a, int threads) {
    const int64_t grain = kernels.product->tile_columns;
    const int64_t order = hp_min(a.rows, a.columns);
    const int64_t wanted = order / hp_max(LEAST_BLOCKS, BLOCKS_PER_THREAD * (int64_t)threads);
    return hp_min(hp_round_up(hp_min(hp_max(wanted, LEAST_WIDTH), MOST_WIDTH), grain), a.columns);
}

/* Block `block` from the first row of panel `panel` down. */
static hp_matrix block_at(const lu_job *job, int64_t panel, int64_t block) {
    return hp_matrix_columns(hp_matrix_rows_from(job->a, panel * job->width), block * job->width,
                             job->width);
}

static int64_t count_pivots(const lu_job *job, int64_t panel) {
    return hp_min(job->width, hp_min(job->a.rows, job->a.columns) - panel * job->width);
}

static void await(lu_job *job, const counter *value, int64_t least) {
    hp_errands_await(&job->board, value, least);
}

/* The member that works towards the next panel leads. The others help it as soon as too few blocks
 * are left to keep them busy meanwhile. */
static hp_panel_space space_for(lu_job *job, hp_member member, int64_t panel, bool leads) {
    const bool is_short =
        member.team_size > 1 && job->blocks - panel < BLOCKS_PER_THREAD * (int64_t)member.team_size;
    return (hp_panel_space){job->kernels, job->leaf, job->packed + member.index * job->packed_bytes,
                            &job->board,
                            !is_short ? HP_ALONE
                            : leads   ? HP_LEADING
                                      : HP_HELPING};
}

static void factor_panel(lu_job *job, int64_t panel, hp_member member) {
    if (!hp_should_stop(0))
        hp_panel_factor(space_for(job, member, panel, true), block_at(job, panel, panel),
                        job->pivots + panel * job->width);
    atomic_store_explicit(&job->factored, panel + 1, memory_order_release);
}

static void apply_panel(lu_job *job, int64_t panel, int64_t block, hp_member member) {
    const bool leads = block == panel + 1 && block < job->panels;
    await(job, &job->factored, panel + 1);
    await(job, &job->applied[block], panel);
    hp_panel_apply(space_for(job, member, panel, leads), block_at(job, panel, panel),
                   job->pivots + panel * job->width, block_at(job, panel, block));
    atomic_store_explicit(&job->applied[block], panel + 1, memory_order_release);
    if (leads)
        factor_panel(job, block, member);
}

static void apply_later_swaps(lu_job *job, int64_t block) {
    /* Other threads read this panel until it has been applied to every later block. */
    for (int64_t later = block + 1; later < job->blocks; later++)
        await(job, &job->applied[later], block + 1);
    for (int64_t panel = block + 1; panel < job->panels; panel++) {
        const hp_matrix rows = block_at(job, panel, block);
        await(job, &job->factored, panel + 1);
        if (hp_stops_before(HP_WORK_PER_ELEMENT * (double)(job->width * job->width)))
            return;
        job->kernels.elimination->swap_rows(&rows, job->pivots + panel * job->width, 0,
                                            count_pivots(job, panel));
    }
}

static void run_tasks(void *context, hp_member member) {
    lu_job *job = context;
    int64_t task = atomic_fetch_add(&job->next_task, 1), first = 1;
    if (task == 0) {
        factor_panel(job, 0, member);
        task = atomic_fetch_add(&job->next_task, 1);
    }
    for (int64_t panel = 0; panel < job->panels; panel++) {
        const int64_t end = first + job->blocks - panel - 1;
        for (; task < end; task = atomic_fetch_add(&job->next_task, 1))
            apply_panel(job, panel, panel + 1 + task - first, member);
        first = end;
    }
    for (; task < first + job->panels - 1; task = atomic_fetch_add(&job->next_task, 1))
        apply_later_swaps(job, task - first);
}

/* Fills in all of the job but its places in the workspace. */
static void plan_job(lu_job *job, int threads) {
    job->width = choose_width(job->kernels, job->a, threads);
    job->blocks = hp_divide_up(job->a.columns, job->width);
    job->panels = hp_divide_up(hp_min(job->a.rows, job->a.columns), job->width);
    job->leaf_bytes = hp_panel_leaf_bytes(job->kernels, job->a);
    job->packed_bytes = hp_packed_bytes(job->kernels.product, job->width, job->width);
}

int64_t hp_cpu_factor_workspace(hp_kernels kernels, hp_matrix a, int threads) {
    lu_job job = {.kernels = kernels, .a = a};
    plan_job(&job, threads);
    return job.leaf_bytes + threads * job.packed_bytes + job.blocks * (int64_t)sizeof(counter);
}

double hp_cpu_factor_work(hp_matrix a) {
    const double elements = (double)a.rows * (double)a.columns;
    return elements * ((double)hp_min(a.rows, a.columns) / 3 + HP_WORK_PER_ELEMENT);
}

void hp_cpu_factor(hp_kernels kernels, hp_matrix a, int32_t *pivots, hp_resources resources) {
    lu_job job = {.kernels = kernels, .a = a, .pivots = pivots, .leaf = resources.workspace};
    plan_job(&job, resources.threads);
    job.packed = job.leaf + job.leaf_bytes;
    job.applied = (counter *)(job.packed + resources.threads * job.packed_bytes);
    for (int64_t block = 0; block < job.blocks; block++)
        atomic_init(&job.applied[block], 0);
    job.board.team_size = (int)hp_min(resources.threads, hp_max(job.blocks - 1, 1));
    hp_team_run(job.board.team_size, hp_seconds_of(hp_cpu_factor_work(a)), run_tasks, &job);
    for (int64_t panel = 1; panel < job.panels && !hp_should_stop(0); panel++)
        for (int64_t i = 0; i < count_pivots(&job, panel); i++)
            pivots[panel * job.width + i] += (int32_t)(panel * job.width);
}
