#include "linalg/cpu/errands.h"

#include <stdatomic.h>

#include "linalg/cpu/parallel.h"

/* The work of a part. Less would not pay for its way to another core's cache, and more would keep
 * Ctrl-C waiting. */
static const double LEAST_WORK = 1 << 16, MOST_WORK = 1 << 27;

static int64_t rows_in_part(hp_row_job job, int team_size) {
    const double even = (double)job.rows * job.row_work / team_size;
    const double work = even < LEAST_WORK ? LEAST_WORK : even < MOST_WORK ? even : MOST_WORK;
    return hp_round_up((int64_t)(work / job.row_work) + 1, job.grain);
}

static void run_part(hp_row_job job, int64_t first, int64_t count) {
    if (!hp_stops_before((double)count * job.row_work))
        job.run(job.context, (hp_range){first, hp_min(count, job.rows - first)});
}

static bool run_one(hp_errands *board) {
    int64_t number = board->claimed;
    if (number >= board->posted ||
        !atomic_compare_exchange_strong(&board->claimed, &number, number + 1))
        return false;
    run_part(board->job, (number - board->first) * board->step, board->step);
    board->done++;
    return true;
}

void hp_errands_await(hp_errands *board, const _Atomic int64_t *counter, int64_t least) {
    for (int turns = 0; *counter < least;)
        if (run_one(board))
            turns = 0;
        else
            hp_team_pause(&turns);
}

static void lead(hp_errands *board, hp_row_job job, int64_t step) {
    board->job = job;
    board->step = step;
    board->first = board->posted;
    board->posted += hp_divide_up(job.rows, step);
    hp_errands_await(board, &board->done, board->posted);
}

void hp_errands_run(hp_errands *board, hp_errand_role role, hp_row_job job) {
    const int64_t step = rows_in_part(job, role == HP_ALONE ? 1 : board->team_size);
    if (role == HP_LEADING && step < job.rows) {
        lead(board, job, step);
        return;
    }
    for (int64_t first = 0; first < job.rows; first += step) {
        while (role == HP_HELPING && run_one(board))
            continue;
        run_part(job, first, step);
    }
}
