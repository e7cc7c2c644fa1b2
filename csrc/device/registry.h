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

#endif
