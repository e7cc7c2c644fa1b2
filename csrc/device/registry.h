/* From the id of a device to its driver. A backend's libraries are opened on first use. */
#ifndef HP_DEVICE_REGISTRY_H
#define HP_DEVICE_REGISTRY_H

#include "device/pool.h"

/* What all calls on one device share, whatever its driver. */
typedef struct {
    hp_pool pool;
    void *_Atomic side_queue; /* of overlap.h, once it is needed */
    _Atomic bool uses_mma;
} hp_device_state;

/* Not for the host, which has none. */
hp_device_state *hp_registry_state(const hp_device *device);
/* Frees the idle buffers of every device, and returns whether there were any. */
bool hp_registry_empty_pools(void);

/* How many devices a backend such as "cuda" has, or why it has none. */
hp_status hp_registry_count(const char *backend, int *count, hp_error *error);

/* Finds the device "cpu", or one such as "cuda:0". It can then be described, but takes no work
 * yet. */
hp_status hp_registry_find(const char *id, hp_device *device, hp_error *error);

/* Fails for a device that cannot be used, as far as that shows without opening it. */
hp_status hp_registry_check(const hp_device *device, hp_error *error);

/* Finds a device as hp_registry_find does, and opens it for work. */
hp_status hp_registry_open(const char *id, hp_device *device, hp_error *error);

/* Whether the driver was opened by a parent process. It must then be left alone: its threads and
 * its locks did not survive the fork. */
bool hp_registry_is_inherited(const hp_driver *driver);

/* These count the threads that are inside a vendor's library: a driver enters before each call, and
 * leaves afterwards. Entries may nest. Such a library crashes if the process ends, and so runs its
 * destructors, while a daemon thread is inside it. */
const hp_driver *hp_registry_enter(const hp_driver *driver);
void hp_registry_leave(const hp_driver *const *driver);
/* Enters now, and leaves at the end of the enclosing block. */
#define HP_INSIDE(driver)                                                                          \
    __attribute__((cleanup(hp_registry_leave), unused)) const hp_driver *const inside =            \
        hp_registry_enter(driver)

/* Waits at the end of the process for the threads that have entered, and then for the devices. Any
 * other thread that tries to enter blocks for ever. */
void hp_registry_close(void);

#endif
