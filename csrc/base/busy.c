/* Tells when other work holds the cores. A thread that must wait for its turn there delays its team
 * by milliseconds, which is many times the length of a small job. So after such a delay, small jobs
 * stay on one thread for long enough that the next try costs little. */
#include <math.h>

#include "base/os.h"
#include "base/threads.h"

static const double LEAST_DELAY = 5e-4; /* seconds; waking an idle core takes a tenth of it */
static const double CALM_PER_DELAY = 40, LONGEST_CALM = 1;

static _Atomic double busy_until;

void hp_note_times_of_team(double taken, double run) {
    const double delay = taken - run;
    if (delay > LEAST_DELAY && delay > taken / 4)
        busy_until = hp_os_seconds() + fmin(CALM_PER_DELAY * delay, LONGEST_CALM);
}

bool hp_machine_is_busy(void) {
    return hp_os_seconds() < busy_until;
}

int hp_threads_beside_others(int wanted, double seconds) {
    const double worthwhile = seconds / HP_SECONDS_OF_TURN;
    return worthwhile >= wanted || !hp_machine_is_busy() ? wanted : (int)fmax(worthwhile, 1);
}
