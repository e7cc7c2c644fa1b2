/* Room for some numbers in each thread of a team, with no cache line shared. */
#ifndef HP_SWEEP_SCRATCH_H
#define HP_SWEEP_SCRATCH_H

#include "base/os.h"
#include "base/threads.h"

typedef struct {
    double *memory; /* NULL if there is none; the caller gives it to hp_os_free */
    size_t stride;
    int threads;
} hp_scratch;

static inline hp_scratch hp_scratch_create(int threads, size_t count) {
    const size_t stride = (count + 15) / 16 * 16;
    return (hp_scratch){hp_os_allocate(stride * (size_t)threads * sizeof(double)), stride, threads};
}

static inline double *hp_scratch_of_thread(const hp_scratch *room) {
    return room->memory + room->stride * (size_t)hp_team_index();
}

#endif
