/* The settings of a run, and their division into segments and steps. */
#ifndef HP_SWEEP_SCHEDULE_H
#define HP_SWEEP_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

#include "chart/study.h"
#include "sweep/methods.h"
#include "sweep/settings.h"

#include "kernels/sweep/layout.h"

/* The caller has checked these: not negative, and under 2^48 steps. The time is infinite for a run
 * that only its analysis ends. */
typedef struct {
    const hp_method *method;
    hp_dtype real;
    double time, transient, tail;
    double tolerance;          /* of steps whose error is controlled, and otherwise 0 */
    double undamped_tolerance; /* for points that turn out to have no damping */
    double dt;                 /* the length of the others, and otherwise 0 */
    double bound;              /* 0 leaves it to the kernel to tell an escape */
    int64_t max_steps;
    int64_t history;      /* the steps that a point with delays can keep: a power of two */
    double step_rate;     /* max_steps grows by this with each unit of time */
    double usual_time;    /* of the system: how long a run with no end waits for a hit */
    double spare_bytes;   /* of the host's memory, beside the results; may be infinite */
    bool finds_stiffness; /* whether a stiff point is to end as such, for another method to take;
                             likewise one that needs a longer history */
} hp_run;

/* Its numbers. The method and the type are set apart. */
extern const hp_setting hp_run_settings[];

static inline bool hp_run_is_adaptive(const hp_run *run) {
    return run->method->control == HP_STEPS_ADAPTIVE;
}

static inline bool hp_run_is_map(const hp_run *run) {
    return run->method->control == HP_STEPS_ITERATED;
}

typedef struct {
    hp_sweep_arguments arguments;
    double settings[HP_IN_CONSTANTS]; /* the input fields that all points share */
    double lengths[HP_SEGMENTS];
} hp_schedule;

hp_schedule hp_schedule_plan(const hp_run *run);

#endif
