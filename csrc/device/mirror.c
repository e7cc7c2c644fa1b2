/* Allocates device buffers with their copies on the host, and keeps the two in step. */
#include "device/mirror.h"

#include <stdlib.h>

#include "base/os.h"

hp_status hp_mirror_create(const hp_device *device, size_t bytes, hp_mirror *mirror,
                           hp_error *error) {
    if (bytes > 0)
        HP_TRY(hp_device_allocate(device, bytes, &mirror->buffer, error));
    const bool is_own_image = bytes > 0 && hp_device_is_host(device);
    mirror->host = is_own_image ? mirror->buffer.handle : hp_os_allocate(bytes);
    return mirror->host ? HP_OK : hp_fail_memory(error, "the workspace of a sweep");
}

void hp_mirror_free(const hp_device *device, hp_mirror *mirror) {
    if (!hp_device_is_host(device) || !mirror->buffer.handle)
        hp_os_free(mirror->host);
    hp_device_release(device, mirror->buffer);
}

hp_status hp_mirror_upload(const hp_device *device, const hp_mirror *mirror, size_t bytes,
                           hp_error *error) {
    if (hp_device_is_host(device))
        return HP_OK;
    return hp_device_upload(device, mirror->buffer, mirror->host, bytes, error);
}

hp_status hp_mirror_download(const hp_device *device, const hp_mirror *mirror, size_t bytes,
                             hp_error *error) {
    if (hp_device_is_host(device))
        return HP_OK;
    return hp_device_download(device, mirror->host, mirror->buffer, bytes, error);
}
