/* The programs of kernels/study/. With them a GPU does for each point what the host does for other
 * devices, and would be too slow at: it finds the saddle, and gives the verdict. */
#ifndef HP_SWEEP_STUDIES_H
#define HP_SWEEP_STUDIES_H

#include "sweep/kernels.h"

/* Whether a GPU's thread has room to work on the system's Jacobian. */
bool hp_fits_in_thread(const hp_system *system);
bool hp_can_leave_saddles(const hp_task *task, const hp_code *code, const hp_device *device);

/* Loads those that the task can use. */
hp_status hp_studies_load(const hp_task *task, const hp_code *code, hp_sweep_kernels *kernels,
                          hp_error *error);

/* Makes the workspace's `starts` from these inputs. */
hp_status hp_launch_saddles(const hp_task *task, const hp_sweep_kernels *kernels, hp_buffer inputs,
                            hp_input_layout layout, int64_t items, hp_error *error);

/* Launches a kernel of summaries.c, whose third buffer is `exchange`. */
hp_status hp_launch_summaries(const hp_task *task, const hp_sweep_kernels *kernels,
                              const char *kernel, int64_t items, hp_buffer outputs,
                              hp_buffer summaries, hp_error *error);

#endif
