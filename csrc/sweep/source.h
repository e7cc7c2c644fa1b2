/* The complete source of a sweep's program. */
#ifndef HP_SWEEP_SOURCE_H
#define HP_SWEEP_SOURCE_H

#include "device/device.h"
#include "expr/code.h"
#include "sweep/analysis.h"

/* How many points a lane holds. */
int hp_sweep_width(const hp_device *device, const hp_analysis *analysis, const hp_run *run);

hp_status hp_sweep_source(const hp_device *device, const hp_code *code, const hp_analysis *analysis,
                          const hp_run *run, hp_text *source, hp_error *error);

/* The equations as this run's method needs them. */
hp_status hp_sweep_code(const hp_system *system, const hp_run *run, hp_code **code,
                        hp_error *error);

/* A program of kernels/study/. Without `code` it is the same for every system. */
hp_status hp_study_source(const hp_device *device, const char *file, const hp_code *code,
                          const hp_analysis *analysis, const hp_run *run, hp_text *source,
                          hp_error *error);

#endif
