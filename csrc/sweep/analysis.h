/* What a job needs to know of an analysis: its part of the kernel, and where its results go. */
#ifndef HP_SWEEP_ANALYSIS_H
#define HP_SWEEP_ANALYSIS_H

#include <string.h>

#include "sweep/equilibrium.h"
#include "sweep/schedule.h"

enum { HP_MAX_OPTIONS = 4, HP_MAX_RESULTS = 8 };

typedef struct hp_analysis hp_analysis;

/* One finished point, in float64 whatever the kernel's precision. */
typedef struct {
    int64_t index; /* in the grid, in C order */
    int status;
    const double *final, *fields;
    const void *store; /* in the run's precision */
    double *scratch;   /* as long as `fields` */
    /* For an analysis that studies the end: the equations at the point's parameters, and room for a
     * linearisation of them and two more vectors. */
    hp_model model;
    double *room;
} hp_point;

/* A macro that an analysis' kernel files need. */
typedef struct {
    const char *name;
    int value;
} hp_definition;

struct hp_analysis {
    const char *name;
    const char *kernel_files[10];
    hp_definition definitions[6];
    int variables;
    int vectors;           /* tangent vectors to integrate */
    bool integrates_trace; /* of the Jacobian, or a map's determinant */
    int fields;            /* the kernel's HP_FIELDS */
    bool studies_end;      /* on the host, with the equations */

    /* See sweep_layout.h. */
    int64_t counts[2];
    double own_inputs[2];
    int64_t store_length, tape_length;
    bool ignores_store;      /* it then stays on the device */
    double first_tick, tick; /* of a clock that is not a strobe */

    /* Contiguous host arrays, in an order of the analysis' own. Reals have the run's precision. */
    void *results[HP_MAX_RESULTS];
    /* Called for each point, from several threads at once. */
    void (*store)(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point);
};

/* The caller has checked the options. Each analysis' file lists them, and its results. */
typedef hp_analysis hp_analysis_maker(const hp_system *system, const hp_run *run,
                                      const double *options);
hp_analysis_maker hp_lyapunov_analysis, hp_angles_analysis, hp_kneadings_analysis,
    hp_periods_analysis, hp_orbit_analysis;

static inline hp_analysis_maker *hp_analysis_find(const char *name) { /* or NULL */
    static const struct {
        const char *name;
        hp_analysis_maker *make;
    } known[] = {{"lyapunov", hp_lyapunov_analysis},
                 {"angles", hp_angles_analysis},
                 {"kneadings", hp_kneadings_analysis},
                 {"periods", hp_periods_analysis},
                 {"orbit", hp_orbit_analysis}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(name, known[i].name) == 0)
            return known[i].make;
    return NULL;
}

/* Which zeros of a section are hits. The last is for the maxima of the leading variable, whose
 * turns take their place if it only goes round. */
typedef enum { HP_HITS_UPWARD, HP_HITS_BOTH_WAYS, HP_HITS_OR_TURNS } hp_hit_rule;

/* What the analyses of kernels/events.h share. The hits are a map's iterations, else the system's
 * section's, else a clock's. `files` are the analysis's own, up to a null. */
hp_analysis hp_analysis_of_hits(const hp_system *system, const char *const files[],
                                hp_hit_rule rule);

#endif
