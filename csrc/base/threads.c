#include "base/threads.h"

#ifdef _OPENMP
#include <omp.h>

#include "base/os.h"

int hp_thread_limit(void) {
    return hp_os_is_forked_child() || omp_in_parallel() ? 1 : omp_get_max_threads();
}

void hp_keep_to_one_thread(void) {
    omp_set_num_threads(1);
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

void hp_keep_to_one_thread(void) {}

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
