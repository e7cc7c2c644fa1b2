/* The host's threads. Every parallel region takes its size from hp_thread_limit(). */
#ifndef HP_BASE_THREADS_H
#define HP_BASE_THREADS_H

#include <stdbool.h>
#include <stdint.h>

enum { HP_LEAST_POINTS_FOR_THREADS = 256 };

/* OpenMP's limit, as OMP_NUM_THREADS and threadpoolctl set it. It is 1 inside a parallel region,
 * without OpenMP, and in a forked child, where libgomp would hang. */
int hp_thread_limit(void);
/* Sets OpenMP's limit for the calling thread alone. A new thread starts with the default. */
void hp_set_thread_limit(int threads);

/* The size for a parallel region that is about to start: `wanted`, or less if the system has no
 * room for so many threads. libgomp would end the process if it could not start them. */
int hp_team_afford(int wanted);

/* busy.c */

/* About how long a thread waits for its turn on a core that it shares. */
#define HP_SECONDS_OF_TURN 5e-3

/* Takes note of how long a team has taken, and for how long its busiest member has run. */
void hp_note_times_of_team(double taken, double run);
bool hp_machine_is_busy(void);
/* How many threads to use for work that would take one thread so long: all that are wanted, but on
 * a busy machine only as many as get a turn's worth each. */
int hp_threads_beside_others(int wanted, double seconds);

/* The number of threads for a cheap pass over this many points of a chart. */
static inline int hp_threads_for_points(int64_t points) {
    const double seconds = 1e-7 * (double)points;
    return points >= HP_LEAST_POINTS_FOR_THREADS
               ? hp_team_afford(hp_threads_beside_others(hp_thread_limit(), seconds))
               : 1;
}

/* Inside a parallel region, these give the size of the team, which may be below the request, and
 * this thread's number in it. */
int hp_team_size(void);
int hp_team_index(void);

bool hp_has_openmp(void);

#endif
