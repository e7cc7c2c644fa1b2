#include "base/interruption.h"

#include "base/os.h"

/* To ask takes Python's lock, for which a busy thread makes the caller wait 5 ms. */
static const double SECONDS_BETWEEN_QUESTIONS = 0.1, SECONDS_BETWEEN_LOOKS = 2e-4;

static _Thread_local struct {
    hp_heed heed;
    double unseen; /* seconds of work since the last look at the clock */
} own;

hp_heed hp_heed_current(void) {
    return own.heed;
}

hp_heed hp_heed_replace(hp_heed heed) {
    const hp_heed earlier = own.heed;
    own.heed = heed;
    return earlier;
}

static void ask_if_due(hp_interruption *self) {
    const double now = hp_os_seconds();
    if (self->last_asked == 0)
        self->last_asked = now;
    if (now - self->last_asked < SECONDS_BETWEEN_QUESTIONS)
        return;
    self->last_asked = now;
    self->has_come = self->ask(self->context);
}

bool hp_should_stop(double seconds) {
    hp_interruption *const self = own.heed.interruption;
    if (!self)
        return false;
    own.unseen += seconds;
    if (own.unseen >= SECONDS_BETWEEN_LOOKS && own.heed.asks && !self->has_come) {
        own.unseen = 0;
        ask_if_due(self);
    }
    return self->has_come;
}

hp_status hp_check_interruption(double seconds, hp_error *error) {
    return hp_should_stop(seconds) ? hp_fail(error, HP_ERROR_INTERRUPTED, "interrupted") : HP_OK;
}
