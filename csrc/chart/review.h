/* Judges the attractors that grouping.h has found by all their orbits together: what regime each
 * has, which orbit stands for it, and whether its chaos is only a long transient. */
#ifndef HP_CHART_REVIEW_H
#define HP_CHART_REVIEW_H

#include "chart/grouping.h"
#include "chart/study.h"

#include "kernels/study/regime.h"

/* So many of an attractor's orbits are asked about it. */
enum { HP_PANEL = 63 };

typedef struct {
    double *signature;
    int64_t leader, members;
    int32_t place; /* in the order of founding */
    bool is_chaotic, is_dropped;
    /* The review sets these. */
    hp_regime regime;
    double rate,
        leeway; /* the sum of its positive exponents, and how far an early one may be off */
} hp_attractor;

/* The set that begins with the orbit `first`. Its labels are places. */
typedef struct {
    const hp_orbits *orbits;
    int64_t first;
    const int32_t *labels;
    hp_attractor *found;
    int32_t count;
} hp_labelled_set;

/* A transient is left with no members. */
hp_status hp_review_attractors(const hp_labelled_set *set, hp_error *error);

#endif
