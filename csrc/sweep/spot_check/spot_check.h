/* The check of a chart's kernel that a device has just compiled. A few points of the chart take
 * their first steps, and the interpreter repeats each step from where the device began it. */
#ifndef HP_SWEEP_SPOT_CHECK_SPOT_CHECK_H
#define HP_SWEEP_SPOT_CHECK_SPOT_CHECK_H

#include "sweep/kernels.h"

/* Fails with HP_ERROR_MISCOMPILE if the device is wrong. Clears `was_tried` if no point could
 * start. */
hp_status hp_spot_check(const hp_sweep_kernels *kernels, const hp_task *task, const hp_code *code,
                        int width, bool *was_tried, hp_error *error);

#endif
