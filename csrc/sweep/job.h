/* A sweep in progress on one device. The caller's loop drives it, so progress, interruption and
 * checkpoints need no callback. */
#ifndef HP_SWEEP_JOB_H
#define HP_SWEEP_JOB_H

#include "device/device.h"
#include "sweep/task.h"

typedef struct hp_job hp_job;

/* Compiles the program, or finds it in the cache, and allocates a bounded workspace. */
hp_status hp_job_create(const hp_task *task, const hp_device *device, hp_job **job,
                        hp_error *error);
void hp_job_free(hp_job *job);

/* Works for about this long, and at least for one launch. Points reach the task's result arrays as
 * they finish. After a failure the job can only be freed. */
hp_status hp_job_advance(hp_job *job, double seconds, hp_error *error);

bool hp_job_is_done(const hp_job *job);
double hp_job_progress(const hp_job *job); /* in points, counting parts of those in flight */

#endif
