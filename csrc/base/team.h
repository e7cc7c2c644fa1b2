/* Teams of the host's threads, and how their members wait for each other. */
#ifndef HP_BASE_TEAM_H
#define HP_BASE_TEAM_H

#include <stdint.h>

typedef struct {
    int index, team_size;
} hp_member;

/* Calls `job` on each member of a team of at most `threads`. `seconds` is about how long one thread
 * would take. On a busy machine the team is smaller, so no result may depend on its size. */
void hp_team_run(int threads, double seconds, void (*job)(void *context, hp_member member),
                 void *context);

/* Spends one turn of a loop that waits for another member. `turns` starts as 0. */
void hp_team_pause(int *turns);

static inline void hp_team_await(const _Atomic int64_t *counter, int64_t least) {
    for (int turns = 0; *counter < least;)
        hp_team_pause(&turns);
}

#endif
