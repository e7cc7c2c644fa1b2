#include "base/os/process_state.h"

#include <stddef.h>

static const int signals[HP_OUTSIDE_SIGNALS] = {SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1,
                                                SIGUSR2, SIGPIPE, SIGALRM, SIGTERM,
                                                SIGCHLD, SIGXCPU, SIGXFSZ};

hp_os_process_state hp_os_process_state_save(void) {
    hp_os_process_state state;
    fegetenv(&state.mode);
    for (int i = 0; i < HP_OUTSIDE_SIGNALS; i++)
        sigaction(signals[i], NULL, &state.actions[i]);
    return state;
}

void hp_os_process_state_restore(const hp_os_process_state *state) {
    fesetenv(&state->mode);
    for (int i = 0; i < HP_OUTSIDE_SIGNALS; i++) {
        struct sigaction now;
        /* Even to set the same action again would discard a pending signal that is ignored. */
        if (sigaction(signals[i], NULL, &now) == 0 &&
            now.sa_handler != state->actions[i].sa_handler)
            sigaction(signals[i], &state->actions[i], NULL);
    }
}
