/* What a foreign library may change as it starts, and has no business to keep: the thread's
 * floating-point mode, and the handlers of signals from outside. Those of faults are left to it, as
 * drivers use them to move pages or to let a kernel divide by zero. */
#ifndef HP_BASE_OS_PROCESS_STATE_H
#define HP_BASE_OS_PROCESS_STATE_H

#include <fenv.h>
#include <signal.h>

enum { HP_OUTSIDE_SIGNALS = 11 };

typedef struct {
    fenv_t mode;
    struct sigaction actions[HP_OUTSIDE_SIGNALS];
} hp_os_process_state;

hp_os_process_state hp_os_process_state_save(void);
void hp_os_process_state_restore(const hp_os_process_state *state);

/* Handlers in the same file as this code are the program's own. Another thread may set one at any
 * time, and it stays. */
void hp_os_trust_handlers_beside(const void *code);

/* Between these two, a thread takes back each handler as soon as it sees it gone. */
void hp_os_guard_signals(void);
void hp_os_unguard_signals(void);

#endif
