/* Ctrl-C in a long call. The calling thread asks for it now and then, and the members of its teams
 * see the answer. Work that is told to stop leaves garbage, and its caller returns this status. */
#ifndef HP_BASE_INTERRUPTION_H
#define HP_BASE_INTERRUPTION_H

#include <stdbool.h>

#include "base/error.h"

typedef struct {
    bool (*ask)(void *context); /* runs on the calling thread alone */
    void *context;
    double last_asked; /* starts as 0 */
    _Atomic bool has_come;
} hp_interruption;

/* What a thread heeds. With {0} it never stops. */
typedef struct {
    hp_interruption *interruption;
    bool asks;
} hp_heed;

hp_heed hp_heed_current(void);
/* Sets it for this thread, and returns the earlier one, which the caller must put back. */
hp_heed hp_heed_replace(hp_heed heed);

/* Whether to stop. `seconds` is about how long this thread has worked since it last called, which
 * spares most calls a look at the clock. */
bool hp_should_stop(double seconds);
/* The same as a status. */
hp_status hp_check_interruption(double seconds, hp_error *error);

#endif
