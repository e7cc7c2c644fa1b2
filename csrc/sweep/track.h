/* The orbit of the pilot run, followed by the interpreter and kept step by step. */
#ifndef HP_SWEEP_TRACK_H
#define HP_SWEEP_TRACK_H

#include "sweep/equilibrium.h"

typedef struct {
    const hp_linearisation *at; /* its units are those of the start */
    size_t n;
    int count;              /* of samples; the first is the start */
    int tries_left;         /* of steps */
    double *times, *states; /* angles are not wrapped here */
    double *least, *most;   /* of each variable, over all samples */
    double *x, *noise, *stages;
    double step;
} hp_track;

/* How many steps the pilot can afford, and the numbers that a track of so many takes. */
int hp_track_tries(const hp_system *system);
size_t hp_track_count(const hp_system *system);

hp_track hp_track_start(const hp_linearisation *at, const double *start, double first_step,
                        double *room);

static inline double hp_track_time(const hp_track *track) {
    return track->times[track->count - 1];
}

static inline const double *hp_track_state(const hp_track *track, int sample) {
    return track->states + (size_t)sample * track->n;
}

/* Goes on until it has passed this time, or has no tries left. Returns false if the orbit has left
 * the range of numbers, or the equations' domain. */
bool hp_track_extend(hp_track *track, double time);

#endif
