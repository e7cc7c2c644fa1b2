/* Protects the floating-point mode from foreign libraries. Signals need no guard: each handler of
 * Ctrl-C is added to a list, and replaces no other. */
#include "base/os/process_state.h"

static _Thread_local hp_os_process_state guarded;

void hp_os_trust_handlers_beside(const void *code) {
    (void)code;
}

hp_os_process_state hp_os_process_state_save(void) {
    hp_os_process_state state;
    fegetenv(&state.mode);
    return state;
}

void hp_os_process_state_restore(const hp_os_process_state *state) {
    fesetenv(&state->mode);
}

void hp_os_guard_signals(void) {
    guarded = hp_os_process_state_save();
}

void hp_os_unguard_signals(void) {
    hp_os_process_state_restore(&guarded);
}
