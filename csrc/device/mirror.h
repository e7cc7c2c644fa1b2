/* A device's buffer with its image on the host. The host's own buffer is its image, so nothing is
 * copied there: one thread would do that for all. */
#ifndef HP_DEVICE_MIRROR_H
#define HP_DEVICE_MIRROR_H

#include "device/device.h"

typedef struct {
    hp_buffer buffer; /* null if it has no bytes */
    void *host;
} hp_mirror;

/* Start from {0}. Free it also after a failure. */
hp_status hp_mirror_create(const hp_device *device, size_t bytes, hp_mirror *mirror,
                           hp_error *error);
void hp_mirror_free(const hp_device *device, hp_mirror *mirror);

/* Bring the first bytes of one side up to date. */
hp_status hp_mirror_upload(const hp_device *device, const hp_mirror *mirror, size_t bytes,
                           hp_error *error);
hp_status hp_mirror_download(const hp_device *device, const hp_mirror *mirror, size_t bytes,
                             hp_error *error);

#endif
