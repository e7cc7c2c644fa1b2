/* From the id of a device to its driver. A backend's libraries are opened on first use. */
#ifndef HP_DEVICE_REGISTRY_H
#define HP_DEVICE_REGISTRY_H

#include "device/device.h"

/* How many devices a backend such as "cuda" has, or why it has none. */
hp_status hp_registry_count(const char *backend, int *count, hp_error *error);

/* The device "cpu", or one such as "cuda:0". It can be described, but takes no work yet. */
hp_status hp_registry_find(const char *id, hp_device *device, hp_error *error);

/* Why a device that was found cannot be used, as far as that shows without opening it. */
hp_status hp_registry_check(const hp_device *device, hp_error *error);

/* As hp_registry_find, but ready for work. */
hp_status hp_registry_open(const char *id, hp_device *device, hp_error *error);

/* Whether the driver was opened by a parent process. It must then be left alone: its threads and
 * its locks did not survive the fork. */
bool hp_registry_is_inherited(const hp_driver *driver);

/* A vendor's library crashes if the process ends, and so runs its destructors, while a daemon
 * thread is inside it. So a driver enters before it calls one, and leaves afterwards. Entries may
 * nest. */
const hp_driver *hp_registry_enter(const hp_driver *driver);
void hp_registry_leave(const hp_driver *const *driver);
/* Both, for the rest of a block. */
#define HP_INSIDE(driver)                                                                          \
    __attribute__((cleanup(hp_registry_leave), unused)) const hp_driver *const inside =            \
        hp_registry_enter(driver)

/* For the end of the process: waits for the threads that have entered, and then for the devices.
 * Any other thread that comes to enter stays there. */
void hp_registry_close(void);

#endif
