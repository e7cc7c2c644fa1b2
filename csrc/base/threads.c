/* Decides how many OpenMP threads a parallel region can safely have. */
#include "base/threads.h"

#ifdef _OPENMP
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "base/os.h"

static bool forked_before_import; /* from a process that may have had threads in OpenMP's pool */
static size_t stack_bytes;        /* of such a thread; 0 for the system's usual */
static _Thread_local int safe_team = 1; /* each caller has a pool of its own */

/* Parses a size as OMP_STACKSIZE gives it: a number and a unit, which is K by default. */
static size_t read_size(const char *setting) {
    static const char units[] = "bBkKmMgG";
    char *rest = NULL;
    const size_t number = strtoul(setting, &rest, 10);
    rest += strspn(rest, " ");
    const char *unit = *rest ? strchr(units, *rest) : NULL;
    return number << 10 * (unit ? (unit - units) / 2 : 1);
}

__attribute__((constructor)) static void meet_openmp(void) {
    const char *stack = hp_os_variable("OMP_STACKSIZE");
    stack_bytes = stack ? read_size(stack) : 0;
    forked_before_import =
        hp_os_was_loaded_before_us((const void *)omp_get_max_threads) && hp_os_began_by_fork();
}

int hp_thread_limit(void) {
    const bool is_forked = hp_os_is_forked_child() || forked_before_import;
    return is_forked || omp_in_parallel() ? 1 : omp_get_max_threads();
}

/* Finds how large a team the system allows, by starting threads. The trial asks for spare ones, as
 * its own take a moment to end. Where not all can start, half of the room is left for the work's
 * memory. */
static int try_team(int wanted) {
    const int spare = 2;
    const int possible = safe_team + hp_os_try_threads(wanted - safe_team + spare, stack_bytes);
    if (possible == wanted + spare)
        return wanted;
    return (int)hp_max(safe_team, hp_min(possible / 2, wanted));
}

/* Remembers the largest team that is known to fit. Under a limit on the address space that size
 * falls again with a smaller team: libgomp ends the threads that it leaves out, and arrays may take
 * their room. */
int hp_team_afford(int wanted) {
    if (wanted > safe_team)
        safe_team = try_team(wanted);
    else if (wanted > 1 && wanted < safe_team && hp_os_address_space() < INT64_MAX)
        safe_team = wanted;
    return wanted < safe_team ? wanted : safe_team;
}

void hp_set_thread_limit(int threads) {
    omp_set_num_threads(threads);
}

int hp_team_size(void) {
    return omp_get_num_threads();
}

int hp_team_index(void) {
    return omp_get_thread_num();
}

bool hp_has_openmp(void) {
    return true;
}

#else

int hp_thread_limit(void) {
    return 1;
}

int hp_team_afford(int wanted) {
    return wanted;
}

void hp_set_thread_limit(int threads) {
    (void)threads;
}

int hp_team_size(void) {
    return 1;
}

int hp_team_index(void) {
    return 0;
}

bool hp_has_openmp(void) {
    return false;
}

#endif
