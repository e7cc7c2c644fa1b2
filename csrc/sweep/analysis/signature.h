/* The host's half of kernels/measure/signature.h. It makes an orbit's signature: some traits that
 * all orbits on one attractor share, and then for each trait the doubt in it. */
#ifndef HP_SWEEP_SIGNATURE_H
#define HP_SWEEP_SIGNATURE_H

#include "sweep/analysis.h"

int hp_count_coordinates(const hp_system *system);

/* Each coordinate has its mean and its standard deviation. Its third moment and its correlations
 * are with the coordinates that follow it, and have no unit. */
enum { HP_TRAIT_MEAN, HP_TRAIT_SPREAD, HP_TRAIT_THIRD, HP_TRAIT_MIXED };
#define HP_TRAITS_EACH(coordinates) (HP_TRAIT_MIXED + HP_PARTNERS(coordinates))

/* How the windows give the traits and their doubts. */
typedef enum {
    HP_READ_LAP,     /* a settled cycle has one exact window */
    HP_READ_LAST,    /* an orbit that converges has the last, and what is left of its changes */
    HP_READ_AVERAGE, /* one that never repeats has the mean of all, and their scatter */
} hp_signature_reading;

typedef struct {
    const hp_run *run;
    const hp_point *point;
    int variables, coordinates;
    const double *fields;    /* those of signature.h */
    const hp_result *result; /* the traits, and then the doubts */
} hp_signing;

/* `changes_left` is the sum of all the changes to come, over the last one. These return whether all
 * of the signature is finite. */
bool hp_sign_motion(const hp_signing *signing, hp_signature_reading reading, double changes_left);
/* Angles count from the variable `origin`, or from 0 if that is -1. */
bool hp_sign_rest(const hp_signing *signing, const double *root, int origin);

/* Whether the signature that was written shows no motion beyond its doubts. */
bool hp_seems_still(const hp_signing *signing);
/* Whether some mean is in doubt by more than a small share of the motion about it. */
bool hp_is_blurred(const hp_signing *signing);
/* Whether the spread of some coordinate grows or shrinks at an even pace. */
bool hp_drifts(const hp_signing *signing);
/* Whether its angles count from the first of them, so that a common rotation does not show. */
bool hp_turns_freely(const hp_signing *signing);
/* The number of the tangent vector that kernels/measure/subspace.h has found. */
int hp_vector_across(const hp_signing *signing);

#endif
