/* The settings of a run, and their division into segments and steps. */
#ifndef HP_SWEEP_SCHEDULE_H
#define HP_SWEEP_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/view.h"

typedef int64_t hp_long;
#include "kernels/sweep_layout.h"

/* The caller has checked these: not negative, and under 2^48 steps. The time is infinite for a run
 * that only its analysis ends. */
typedef struct {
    hp_dtype real;
    double time, transient, tail;
    double tolerance;          /* of a flow: positive for adaptive steps, 0 for fixed ones */
    double undamped_tolerance; /* for points that turn out to have no damping */
    double dt;
    double bound; /* 0 leaves it to the kernel to tell an escape */
    int64_t max_steps;
    double step_rate;   /* see sweep_layout.h */
    double usual_time;  /* of the system: the patience of a run with no end */
    double spare_bytes; /* of the host's memory, beside the results; may be infinite */
} hp_run;

typedef struct {
    int method; /* HP_METHOD_... */
    hp_sweep_arguments arguments;
    double settings[HP_IN_CONSTANTS]; /* the input fields that all points share */
    double lengths[HP_SEGMENTS];
} hp_schedule;

hp_schedule hp_schedule_plan(const hp_run *run, bool is_map);

#endif
