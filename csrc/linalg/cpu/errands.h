/* Rows of one member's task that others may take, since they all wait for it. */
#ifndef HP_LINALG_CPU_ERRANDS_H
#define HP_LINALG_CPU_ERRANDS_H

#include "linalg/cpu/matrix.h"

typedef struct {
    void (*run)(const void *context, hp_range rows);
    const void *context;
    int64_t rows, grain; /* a part starts at a multiple of the grain */
    double row_work;
} hp_row_job;

/* A board of errands, which starts as {0} but for the size of its team. They are numbered on from
 * job to job, so that a late claim cannot take a part of the next. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each counter has its own cache line */
typedef struct {
    int team_size;
    hp_row_job job;
    int64_t first, step;
    _Alignas(HP_CACHE_LINE) _Atomic int64_t claimed, posted, done;
} hp_errands;

/* How a member stands to the board: it ignores it, takes errands between the parts of its own jobs,
 * or posts its jobs there. One member at a time may lead. */
typedef enum { HP_ALONE, HP_HELPING, HP_LEADING } hp_errand_role;

/* Runs a job to its end, in parts. */
void hp_errands_run(hp_errands *board, hp_errand_role role, hp_row_job job);

/* Runs errands until the counter has reached `least`. */
void hp_errands_await(hp_errands *board, const _Atomic int64_t *counter, int64_t least);

#endif
