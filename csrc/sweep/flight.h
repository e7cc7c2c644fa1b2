/* Takes a job's points through its kernels: it starts them as room comes free, advances them in
 * timed launches, and stores the results of those that have ended. */
#ifndef HP_SWEEP_FLIGHT_H
#define HP_SWEEP_FLIGHT_H

#include "sweep/inbox.h"
#include "sweep/outbox.h"

typedef struct {
    const hp_task *task;
    const hp_code *code;
    const hp_sweep_kernels *kernels;
    hp_schedule schedule;
    hp_roster roster;
    hp_inbox inbox;
    hp_outbox outbox;
    int64_t admitted; /* points, in the order of their turns */
    /* The last of the running records have yet to start. Without the inbox, this many are packed.
     */
    int64_t newcomers, packed;
    double age;      /* the seconds of launches that each record has had since the last came */
    double expected; /* the seconds that the next launch should take */
} hp_flight;

/* Free it after a failure too. */
hp_status hp_flight_create(const hp_task *task, const hp_code *code,
                           const hp_sweep_kernels *kernels, hp_flight *flight, hp_error *error);
void hp_flight_free(const hp_flight *flight);

/* Does the next piece of work, which takes about this long at most. */
hp_status hp_flight_go_on(hp_flight *flight, double seconds, hp_error *error);

static inline bool hp_flight_is_over(const hp_flight *flight) {
    return flight->admitted == flight->task->points &&
           flight->roster.running + flight->roster.ended == 0;
}

#endif
