#include "base/team.h"

#include <stdatomic.h>

#include "base/float_mode.h"
#include "base/interruption.h"
#include "base/os.h"
#include "base/threads.h"

/* A waiting member spins for about a microsecond, then offers its core to others for about a
 * millisecond, and then sleeps. On a busy machine it sleeps at once: another process would take
 * the offer, and keep the core for a whole turn. */
enum { SPINS = 512, YIELDS = 2048 };
static const double NAP_SECONDS = 5e-5;
/* A shorter job is seldom put off its core, so its members can read the cheaper clock. */
static const double LONG_JOB_SECONDS = 2e-4;

void hp_team_pause(int *turns) {
    if (*turns >= SPINS + YIELDS || (*turns >= SPINS && hp_machine_is_busy())) {
        hp_os_sleep(NAP_SECONDS);
        hp_should_stop(NAP_SECONDS);
    } else if (++*turns > SPINS) {
        hp_os_yield();
        hp_should_stop(NAP_SECONDS);
    }
}

typedef struct {
    void (*job)(void *context, hp_member member);
    void *context;
    hp_heed heed;
    double (*clock)(void);
    _Atomic int64_t finished;
    _Atomic double longest; /* of the members' times in the job */
} team;

static void run_member(team *self, hp_member member) {
    HP_STANDARD_FLOATS();
    const hp_heed earlier =
        hp_heed_replace((hp_heed){self->heed.interruption, self->heed.asks && member.index == 0});
    const double start = self->clock();
    self->job(self->context, member);
    const double taken = self->clock() - start;
    for (double longest = 0;
         taken > longest && !atomic_compare_exchange_weak(&self->longest, &longest, taken);)
        continue;
    self->finished++;
    /* At OpenMP's own barrier it could not ask for Ctrl-C, and would spin against a member that
     * shares its core. */
    if (member.index == 0)
        hp_team_await(&self->finished, member.team_size);
    hp_heed_replace(earlier);
}

void hp_team_run(int threads, double seconds, void (*job)(void *context, hp_member member),
                 void *context) {
    threads = threads > 1 ? hp_team_afford(hp_threads_beside_others(threads, seconds)) : 1;
    if (threads == 1) {
        job(context, (hp_member){0, 1});
        return;
    }
    team self = {job,
                 context,
                 hp_heed_current(),
                 seconds > LONG_JOB_SECONDS ? hp_os_thread_seconds : hp_os_seconds,
                 0,
                 0};
    const double start = hp_os_seconds();
#pragma omp parallel num_threads(threads)
    run_member(&self, (hp_member){hp_team_index(), hp_team_size()});
    hp_note_times_of_team(hp_os_seconds() - start, self.longest);
}
