/* This process: its forks, its threads and their locks. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#include "base/os.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/syscall.h>
#endif

int64_t hp_os_process(void) {
    return getpid();
}

static int forks; /* between the process that loaded hpdev and this one */

static void note_fork(void) {
    forks++;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

bool hp_os_is_forked_child(void) {
    return forks > 0;
}

/* Reads the kernel's flag for a process that has forked without an exec. Linux lists a process's
 * flags as the seventh field after its name, which may hold anything. */
bool hp_os_began_by_fork(void) {
    const unsigned long forked_without_exec = 0x40;
    hp_text status = {0};
    const char *at =
        hp_os_read_file("/proc/self/stat", &status) == 0 ? strrchr(status.data, ')') : NULL;
    for (int field = 0; at && field < 7; field++)
        at = strchr(at + 1, ' ');
    const bool began_so = at && strtoul(at, NULL, 10) & forked_without_exec;
    hp_text_free(&status);
    return began_so;
}

const char *hp_os_variable(const char *name) {
    return getenv(name);
}

/* It starts itself. */
void hp_os_start_openmp(void) {}

void hp_os_at_exit(void (*function)(void)) {
    atexit(function);
}

void hp_os_yield(void) {
    sched_yield();
}

void hp_os_sleep(double seconds) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
}

static void *pass_gate(void *gate) {
    hp_os_lock_take(gate);
    hp_os_lock_release(gate);
    return NULL;
}

int hp_os_try_threads(int wanted, size_t stack_bytes) {
    pthread_t *threads = calloc((size_t)wanted, sizeof *threads);
    pthread_attr_t attributes;
    if (!threads || pthread_attr_init(&attributes) != 0) {
        free(threads);
        return 0;
    }
    if (stack_bytes)
        pthread_attr_setstacksize(&attributes, stack_bytes);
    hp_os_lock gate = {0};
    int started = 0;
    hp_os_lock_take(&gate);
    while (started < wanted && !pthread_create(&threads[started], &attributes, pass_gate, &gate))
        started++;
    hp_os_lock_release(&gate);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    hp_os_lock_free(&gate);
    pthread_attr_destroy(&attributes);
    free(threads);
    return started;
}

/* The main thread's stack grows on demand, so it counts as endless. */
int64_t hp_os_stack_left(void) {
#ifdef __linux__
    pthread_attr_t attributes;
    void *lowest = NULL;
    size_t size = 0;
    if (syscall(SYS_gettid) == getpid() || pthread_getattr_np(pthread_self(), &attributes) != 0)
        return INT64_MAX;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return (int64_t)((uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest);
#else
    return INT64_MAX;
#endif
}

/* Returns the lock's mutex, which the first user in each process initialises. Zeros are not a valid
 * mutex on every system, and a forked child lacks the thread that may have held it. */
static pthread_mutex_t *mutex_of(hp_os_lock *lock) {
    _Static_assert(sizeof(pthread_mutex_t) <= sizeof lock->native, "hp_os_lock is too small");
    pthread_mutex_t *mutex = (pthread_mutex_t *)lock->native;
    const int starting = 2 * forks + 1, ready = starting + 1;
    int stage = lock->stage;
    if (stage < starting && atomic_compare_exchange_strong(&lock->stage, &stage, starting)) {
        pthread_mutex_init(mutex, NULL);
        lock->stage = ready;
    }
    while (lock->stage != ready)
        sched_yield();
    return mutex;
}

bool hp_os_lock_try(hp_os_lock *lock) {
    return pthread_mutex_trylock(mutex_of(lock)) == 0;
}

void hp_os_lock_take(hp_os_lock *lock) {
    pthread_mutex_lock(mutex_of(lock));
}

void hp_os_lock_release(hp_os_lock *lock) {
    pthread_mutex_unlock(mutex_of(lock));
}

void hp_os_lock_free(hp_os_lock *lock) {
    pthread_mutex_destroy(mutex_of(lock));
}
