/* How far to believe in a milder verdict, given its distance and what the entries show. */
#ifndef HP_LINALG_BELIEF_H
#define HP_LINALG_BELIEF_H

#include "linalg/distance.h"

typedef enum { HP_RULED_OUT, HP_POSSIBLE, HP_LIKELY, HP_CERTAIN } hp_belief;

/* Distances, as in hp_distance, that errors usually stay under, and that they hardly ever pass. */
enum { HP_USUAL_ROUNDINGS = 16, HP_USUAL = 32, HP_MOST_GRAINS = 256, HP_MOST_SHIFTS = 128 };
/* A gap between singular values that few regular matrices have, and the least contrast of the
 * pivots that goes with one. */
enum { HP_CLEAR_GAP = 4096, HP_CONTRAST = 128 };

/* The evidence of lost digits, in bits, that makes a loss likely and certain. */
enum { HP_LIKELY_BITS = 8, HP_CERTAIN_BITS = 20 };

/* What is known of the matrix, beside any one reading. */
typedef struct {
    hp_losses losses;
    double epsilon;
    int64_t replacements; /* of the reading by a milder one, so far */
} hp_history;

/* Pivots within so many roundings of singular have no clear gap to those that count as zero. It is
 * 0 if no pivot is missing. */
double hp_fading_of(const hp_reading *reading);

/* What the distance says of a verdict with a pivot or a contradiction less. */
hp_belief hp_belief_in(const hp_history *self, const hp_reading *reading, hp_distance d);

/* Whether lost digits that a change of units has hidden may be all that keeps the matrix from a
 * lower rank. It is then near to that, and has a gap where a merely ill-conditioned one has none.
 * A chain with many classes may show none, so for a balance a weak pivot is enough. */
bool hp_may_hide_pivot(const hp_history *self, const hp_reading *reading, hp_distance d);

/* The same for a contradiction, where lost digits have already cost a pivot, or a few equations
 * have been added to a square matrix. */
bool hp_may_hide_solution(const hp_history *self, const hp_reading *reading, hp_distance d);

/* A bound from the elimination's own estimates, which spares most matrices all the rest. */
bool hp_is_firm(const hp_history *self, const hp_reading *reading);

#endif
