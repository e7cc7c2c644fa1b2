/* This process: its variables, its threads and their locks. It cannot fork. */
#include "base/os/windows/system.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

int64_t hp_os_process(void) {
    return GetCurrentProcessId();
}

bool hp_os_is_forked_child(void) {
    return false;
}

bool hp_os_began_by_fork(void) {
    return false;
}

typedef struct kept {
    struct kept *next;
    char text[];
} kept;

/* Returns a copy that lasts as long as the process. Each text is kept once. */
static const char *keep(const char *text) {
    static kept *_Atomic all;
    for (const kept *each = all; each; each = each->next)
        if (strcmp(each->text, text) == 0)
            return each->text;
    const size_t bytes = strlen(text) + 1;
    kept *added = malloc(sizeof *added + bytes);
    if (!added)
        return NULL;
    memcpy(added->text, text, bytes);
    added->next = all;
    while (!atomic_compare_exchange_weak(&all, &added->next, added))
        continue;
    return added->text;
}

/* getenv would lose the letters that the system's code page lacks. */
const char *hp_os_variable(const char *name) {
    wchar_t wide_name[64];
    if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, ARRAYSIZE(wide_name)))
        return NULL;
    const DWORD room = GetEnvironmentVariableW(wide_name, NULL, 0);
    wchar_t *wide = room ? calloc(room, sizeof *wide) : NULL;
    if (!wide)
        return NULL;
    char *text = calloc(room, 3); /* the most bytes that one unit of UTF-16 takes */
    GetEnvironmentVariableW(wide_name, wide, room);
    const char *value =
        text && WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, 3 * (int)room, NULL, NULL)
            ? keep(text)
            : NULL;
    free(wide);
    free(text);
    return value;
}

void hp_os_at_exit(void (*function)(void)) {
    atexit(function);
}

void hp_os_yield(void) {
    SwitchToThread();
}

/* Sleep() would wait for the next tick of 16 ms. */
void hp_os_sleep(double seconds) {
    const DWORD high_resolution = 2;
    const LARGE_INTEGER due = {.QuadPart = -(LONGLONG)(1e7 * seconds)};
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, high_resolution, TIMER_ALL_ACCESS);
    if (timer && SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep((DWORD)(1e3 * seconds));
    if (timer)
        CloseHandle(timer);
}

static DWORD WINAPI pass_gate(void *gate) {
    hp_os_lock_take(gate);
    hp_os_lock_release(gate);
    return 0;
}

int hp_os_try_threads(int wanted, size_t stack_bytes) {
    HANDLE *threads = calloc((size_t)wanted, sizeof *threads);
    hp_os_lock gate = {0};
    int started = 0;
    hp_os_lock_take(&gate);
    while (threads && started < wanted &&
           (threads[started] = CreateThread(NULL, stack_bytes, pass_gate, &gate,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL)))
        started++;
    hp_os_lock_release(&gate);
    for (int i = 0; i < started; i++) {
        WaitForSingleObject(threads[i], INFINITE);
        CloseHandle(threads[i]);
    }
    free(threads);
    return started;
}

/* The system keeps the last few pages for reporting an overflow. */
int64_t hp_os_stack_left(void) {
    const int64_t guard_bytes = 32 << 10;
    ULONG_PTR lowest = 0, highest = 0;
    GetCurrentThreadStackLimits(&lowest, &highest);
    return (int64_t)((uintptr_t)&lowest - lowest) - guard_bytes;
}

/* Zeros are an open lock. */
static SRWLOCK *native(hp_os_lock *lock) {
    return (SRWLOCK *)lock->native;
}

bool hp_os_lock_try(hp_os_lock *lock) {
    return TryAcquireSRWLockExclusive(native(lock));
}

void hp_os_lock_take(hp_os_lock *lock) {
    AcquireSRWLockExclusive(native(lock));
}

void hp_os_lock_release(hp_os_lock *lock) {
    ReleaseSRWLockExclusive(native(lock));
}

void hp_os_lock_free(hp_os_lock *lock) {
    (void)lock;
}
