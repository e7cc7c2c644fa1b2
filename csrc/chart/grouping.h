/* Groups orbits into attractors by their signatures (sweep/analysis/signature.h). The result
 * depends only on the orbits and their order. docs/attractors.md states the rules. */
#ifndef HP_CHART_GROUPING_H
#define HP_CHART_GROUPING_H

#include "base/error.h"
#include "base/real.h"

/* What an orbit's own run has shown. Result files keep these numbers. */
typedef enum {
    HP_STANDING_NONE,    /* it failed, or is on no attractor */
    HP_STANDING_PROVED,  /* it has settled on a cycle, or its equilibrium is known */
    HP_STANDING_REGULAR, /* its verdict is regular, with no such proof */
    HP_STANDING_CHAOTIC, /* or hyperchaotic */
    /* The others get one longer run. If they are left so, only the last shows an attractor. */
    HP_STANDING_UNJUDGED,  /* it has no verdict to build on */
    HP_STANDING_VAGUE,     /* it is regular, but its signature is blurred or drifts */
    HP_STANDING_TENTATIVE, /* it is regular, but far from its end, or may hide weak chaos */
} hp_standing;

enum { HP_MOST_ATTRACTORS = 1024 };

/* Sets of orbits, each of which has attractors of its own. All arrays are contiguous. */
typedef struct {
    int64_t sets, size; /* the orbits in each */
    int64_t traits, exponents_each;
    hp_dtype real;
    const int8_t *status, *standing, *regimes;
    const void *signatures, *exponents, *errors, *cycle_times;
    const void *early_rates; /* two each: at the run's start, and in its middle */
} hp_orbits;

/* The standing by which an orbit is grouped. */
static inline hp_standing hp_standing_of(const hp_orbits *orbits, int64_t orbit) {
    const hp_standing standing = (hp_standing)orbits->standing[orbit];
    return standing == HP_STANDING_TENTATIVE ? HP_STANDING_REGULAR : standing;
}

/* Each set has room for the smaller of its size and HP_MOST_ATTRACTORS, by falling share. */
typedef struct {
    int32_t *labels;  /* of each orbit, or -1 */
    int64_t *members; /* of each attractor; 0 in the room that is left */
    int64_t *leaders; /* the orbit that stands for it */
    int8_t *regimes;  /* of each attractor */
} hp_grouping;

/* `is_crowded` tells whether some set has more attractors than room. */
hp_status hp_group_orbits(const hp_orbits *orbits, hp_grouping grouping, bool *is_crowded,
                          hp_error *error);

#endif
