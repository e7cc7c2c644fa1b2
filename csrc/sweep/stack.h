/* Whether the host's threads have the stack that a sweep's kernel takes. */
#ifndef HP_SWEEP_STACK_H
#define HP_SWEEP_STACK_H

#include "sweep/task.h"

/* Of this thread, which is about to write the kernel's source. */
hp_status hp_sweep_check_stack_for_source(const hp_system *system, hp_error *error);

/* Of this thread, and of OpenMP's if the task has work for them. Only Linux tells. */
hp_status hp_sweep_check_stacks(const hp_task *task, const hp_code *code, int width,
                                hp_error *error);

#endif
