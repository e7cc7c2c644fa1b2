/* Compares what hp_inspect has seen of a point with what the interpreter gives. Whatever the
 * interpreter cannot tell counts as agreement, so that a sound device is not refused. */
#ifndef HP_SWEEP_SPOT_CHECK_COMPARISON_H
#define HP_SWEEP_SPOT_CHECK_COMPARISON_H

#include "sweep/spot_check/reference.h"
#include "sweep/task.h"

typedef struct {
    hp_reference reference;
    hp_dtype real;
    double tolerance;    /* of the kernel's steps */
    const double *turns; /* each variable's period, or 0 */
    double *room;
} hp_comparison;

typedef struct {
    char what[96];
    double time, found, expected;
} hp_miss;

/* The numbers that a point's model and its comparison take together. */
size_t hp_comparison_count(const hp_task *task);
/* The comparison's numbers follow those of the model. */
hp_comparison hp_comparison_of(const hp_task *task, hp_model model);

/* Each of these describes a miss if it returns false. */
bool hp_start_agrees(const hp_comparison *self, const double *start, const double *seen,
                     hp_miss *miss);
bool hp_block_agrees(const hp_comparison *self, const double *before, const double *after,
                     hp_miss *miss);
/* For the last block: whether the point has a status, and has moved if nothing kept it from that.
 */
bool hp_end_agrees(const hp_comparison *self, const double *before, const double *after,
                   double first_step, hp_miss *miss);

#endif
