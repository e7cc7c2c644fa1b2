/* Which point lies in which lane of which record, while a job runs.
 *
 * Points end at different times. So the running ones are gathered into full records, records whose
 * points have all ended leave the launches, and new points take their places. */
#ifndef HP_SWEEP_ROSTER_H
#define HP_SWEEP_ROSTER_H

#include "base/error.h"
#include "sweep/schedule.h"

/* One lane of one record. */
typedef struct {
    int64_t turn; /* of its point */
    int32_t home; /* the number of the point's store; -1 in a spare lane, which repeats a point */
    float share;  /* as hp_advance last reported it */
} hp_seat;

/* Some records, as the work items of a launch. Points that have no seats yet are one to an item,
 * from `turn` on. */
typedef struct {
    const hp_seat *seats; /* of all records */
    const int32_t *records;
    int64_t items;
    int width;
    int64_t turn;
} hp_wave;

static inline hp_seat hp_wave_seat(const hp_wave *wave, int64_t item, int lane) {
    return wave->seats ? wave->seats[(int64_t)wave->records[item] * wave->width + lane]
                       : (hp_seat){.turn = wave->turn + item};
}

typedef struct {
    int width;
    int64_t points; /* the most that it holds */
    hp_seat *seats;
    /* The records' numbers: first the running ones, then the ended ones, and then the free. */
    int32_t *order;
    int64_t running, ended;
    /* How many points have left the running records and are done, and how much of the others is. */
    int64_t retired;
    double reached;
    struct hp_gap *gaps;
} hp_roster;

/* The caller keeps the room for the order. Free it after a failure too. */
hp_status hp_roster_create(int64_t points, int width, int32_t *order, hp_roster *roster,
                           hp_error *error);
void hp_roster_free(const hp_roster *roster);

/* The records from this place in the order on. */
hp_wave hp_roster_wave(const hp_roster *roster, int64_t first, int64_t items);

/* Seats as many as fit of `count` points, from this turn on, and returns their number. No record
 * may be among the ended. */
int64_t hp_roster_admit(hp_roster *roster, int64_t turn, int64_t count);

/* Takes note of the shares that the running records have reported. */
void hp_roster_note(hp_roster *roster, const float *shares);

/* Exchanges lanes so that fewer records run. Only records that have taken the same number of blocks
 * can do that. `exchanges` gets the pairs of seats, and the result is their number. */
int64_t hp_roster_gather(hp_roster *roster, const hp_long *blocks, int32_t *exchanges);

/* Moves the records whose points have all ended. Returns whether the order has changed. */
bool hp_roster_retire(hp_roster *roster);

#endif
