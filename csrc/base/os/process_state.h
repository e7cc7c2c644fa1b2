/* Saves and restores the state that a foreign library may change as it starts: the thread's
 * floating-point mode, and the handlers of signals from outside the process. The handlers of faults
 * are left to the library, as drivers use them to move pages or to let a kernel divide by zero. */
#ifndef HP_BASE_OS_PROCESS_STATE_H
#define HP_BASE_OS_PROCESS_STATE_H

#include <fenv.h>
#include <signal.h>

enum { HP_OUTSIDE_SIGNALS = 11 };

typedef struct {
    fenv_t mode;
#ifndef _WIN32
    struct sigaction actions[HP_OUTSIDE_SIGNALS];
#endif
} hp_os_process_state;

hp_os_process_state hp_os_process_state_save(void);
void hp_os_process_state_restore(const hp_os_process_state *state);

/* Marks the handlers in the same binary as `code` as the program's own. They are never reverted,
 * since another thread may set one at any time. */
void hp_os_trust_handlers_beside(const void *code);

/* Between these two calls, a watcher thread restores each signal handler as soon as a library
 * replaces it. */
void hp_os_guard_signals(void);
void hp_os_unguard_signals(void);

#endif
