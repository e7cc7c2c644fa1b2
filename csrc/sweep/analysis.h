/* The host's half of a kind of chart: its options, its results, its part of the kernel, and how a
 * finished point is stored. Each kind has a file in analysis/, and a row in analysis.c. */
#ifndef HP_SWEEP_ANALYSIS_H
#define HP_SWEEP_ANALYSIS_H

#include "base/real.h"
#include "sweep/equilibrium.h"
#include "sweep/schedule.h"

#include "kernels/study/summary.h"

enum { HP_MOST_RESULTS = 16, HP_MOST_DEFINITIONS = 8, HP_OPTIONS_BYTES = 64 };

/* One array of a chart. Python reads the declaration, allocates the array and passes it back. */
typedef struct {
    const char *name;
    hp_dtype type;
    int ndim;
    int64_t shape[2]; /* at one point; the grid's axes come before these */
    void *data;       /* contiguous */
} hp_result;

#define HP_SCALAR(name, type) ((hp_result){name, type, 0, {0}, NULL})
#define HP_VECTOR(name, type, length) ((hp_result){name, type, 1, {length}, NULL})
#define HP_MATRIX(name, type, rows, columns) ((hp_result){name, type, 2, {rows, columns}, NULL})

/* The results of every chart. A kind numbers its own from HP_OWN_RESULTS on. */
enum { HP_RESULT_STATUS, HP_RESULT_FINAL, HP_RESULT_OBSERVED, HP_OWN_RESULTS };

static inline int64_t hp_result_length(const hp_result *result) { /* at one point */
    return (result->ndim > 0 ? result->shape[0] : 1) * (result->ndim > 1 ? result->shape[1] : 1);
}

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

/* Sets one of a point's numbers in a result, which converts it to its own type. */
static inline void hp_result_set(const hp_result *result, const hp_point *point, int64_t place,
                                 double value) {
    const int64_t index = point->index * hp_result_length(result) + place;
    if (result->type == HP_BOOL)
        ((bool *)result->data)[index] = value != 0;
    else if (result->type == HP_INT8)
        ((int8_t *)result->data)[index] = (int8_t)value;
    else if (result->type == HP_INT32)
        ((int32_t *)result->data)[index] = (int32_t)value;
    else
        hp_real_set(result->data, result->type, index, value);
}

/* A macro that an analysis' kernel files need. */
typedef struct {
    const char *name;
    int value;
} hp_definition;

/* Room for any kind's struct of options. */
typedef union {
    max_align_t alignment;
    char bytes[HP_OPTIONS_BYTES];
} hp_options;

/* A kind of chart, planned for one system and one run. What a kind does not need stays zero. */
typedef struct hp_analysis hp_analysis;
struct hp_analysis {
    /* hp_analysis_plan sets these four, the first results, and the tape of a system with delays. */
    hp_options options;
    const char *name;
    int variables;
    bool has_delay;

    bool seeks_equilibria; /* and takes no steps: see equilibria.h */
    bool studies_end;      /* whether `store` needs the point's equations */
    bool ignores_store;    /* whether the kernel's store stays on the device */
    bool integrates_trace; /* of the Jacobian, or a map's determinant */
    bool may_follow_flow;  /* whether its direction may be the first tangent vector */
    bool may_settle;       /* see analysis/settled.h */

    hp_result results[HP_MOST_RESULTS]; /* up to one with no name */
    /* Called for each point, from several threads at once. */
    void (*store)(const hp_analysis *analysis, const hp_run *run, const hp_schedule *schedule,
                  const hp_point *point);

    /* A kind that measures a spectrum has its plan. If a device may make its summaries, it also has
     * the forcing of all points, and a `store` for fields that are a summary. */
    hp_spectrum_plan spectrum;
    hp_forcing forcing;
    void (*store_summary)(const hp_analysis *analysis, const hp_point *point);

    const char *kernel;   /* its file in kernels/: see sweep/entry.c there */
    const char *detector; /* that of its events, if it has any: see hp_analysis_of_hits */
    hp_definition definitions[HP_MOST_DEFINITIONS];
    int vectors;     /* tangent vectors to integrate */
    int coordinates; /* of each orbit's signature, if it has one: see analysis/signature.h */
    int block_steps; /* 0 leaves it to the controller */

    /* kernels/sweep/layout.h describes these. */
    int64_t counts[2];
    double own_inputs[2];
    int64_t store_length, tape_length;
    double first_tick, tick; /* of a clock that is not a strobe */
};

/* Adds one to the definitions. */
void hp_analysis_define(hp_analysis *analysis, const char *name, int value);

typedef struct {
    const char *name;
    const hp_setting *options; /* the members of its struct of options, which Python has checked */
    hp_analysis (*plan)(const hp_system *system, const hp_run *run, const void *options);
} hp_kind;

const hp_kind *hp_kind_find(const char *name); /* or NULL */

hp_analysis hp_analysis_plan(const hp_kind *kind, const hp_system *system, const hp_run *run,
                             const hp_options *options);

/* Which zeros of a section are hits. The last is for the maxima of the leading variable, whose
 * turns take their place if it only goes round. */
typedef enum { HP_HITS_UPWARD, HP_HITS_BOTH_WAYS, HP_HITS_OR_TURNS } hp_hit_rule;

/* The start of an analysis that uses kernels/events/events.h. Its hits are a map's iterations, else
 * the crossings of the system's section, else the ticks of a clock. */
hp_analysis hp_analysis_of_hits(const hp_system *system, hp_hit_rule rule);

#endif
