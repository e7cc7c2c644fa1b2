/* An orbit with its first tangent vectors and its volume, followed by the interpreter for one short
 * stretch. A flow takes the midpoint rule, which is of a lower order than any kernel's method, so
 * that its own error bounds theirs. */
#ifndef HP_SWEEP_SPOT_CHECK_REFERENCE_H
#define HP_SWEEP_SPOT_CHECK_REFERENCE_H

#include "expr/system.h"

typedef struct {
    hp_model model;
    int n, vectors;
    bool has_volume;
    double *room; /* for hp_reference_room() numbers */
} hp_reference;

/* A state holds the variables, then each vector, then the volume, and last the size of the terms
 * that have changed the volume, which sets its rounding. */
static inline int hp_volume_place(const hp_reference *self) {
    return self->n * (1 + self->vectors);
}

static inline int hp_state_length(const hp_reference *self) {
    return hp_volume_place(self) + 2;
}

static inline size_t hp_reference_room(const hp_reference *self) {
    return 2 * (size_t)hp_state_length(self) + (self->has_volume ? (size_t)self->n * self->n : 0);
}

/* Takes a flow's state from time t to t + h in so many steps, or a map's through one iteration.
 * Returns false if a flow has met a switch or a reset on the way. */
bool hp_reference_follow(const hp_reference *self, double t, double h, int steps, double *state);

#endif
