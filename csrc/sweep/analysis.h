/* What a job needs to know of an analysis: its part of the kernel, and where its results go. */
#ifndef HP_SWEEP_ANALYSIS_H
#define HP_SWEEP_ANALYSIS_H

#include "expr/system.h"
#include "sweep/schedule.h"

enum { HP_MAX_RESULTS = 8 };

typedef struct hp_analysis hp_analysis;

/* One finished point, in float64 whatever the kernel's precision. */
typedef struct {
    int64_t index; /* in the grid, in C order */
    int status;
    double step;
    const double *final, *fields;
    double *scratch; /* as long as `fields` */
} hp_point;

struct hp_analysis {
    const char *name, *kernel_file;
    int variables;
    int vectors;           /* tangent vectors to integrate */
    bool integrates_trace; /* of the Jacobian */
    int fields;            /* the kernel's HP_FIELDS */

    /* Contiguous host arrays, in an order of the analysis' own. Reals have the run's precision. */
    void *results[HP_MAX_RESULTS];
    /* Called for each point, from several threads at once. */
    void (*store)(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point);
};

/* Results: exponents and errors (`count` reals a point), and the hp_motion (an int8 a point). */
enum { HP_LYAPUNOV_EXPONENTS, HP_LYAPUNOV_ERRORS, HP_LYAPUNOV_MOTION };
hp_analysis hp_lyapunov_analysis(const hp_system *system, int count);

#endif
