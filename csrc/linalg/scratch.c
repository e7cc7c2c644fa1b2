#include "linalg/scratch.h"

#include <string.h>

#include "linalg/primitives.h"

hp_status hp_scratch_allocate(const hp_device *device, hp_view *view, hp_error *error) {
    return hp_device_allocate(device, hp_view_make_dense(view), &view->buffer, error);
}

/* The doubles on the device that stand between `view` and the host. */
static hp_status allocate_staging(const hp_device *device, const hp_view *view, hp_view *staging,
                                  size_t *bytes, hp_error *error) {
    hp_view_copy(staging, view);
    staging->dtype = HP_FLOAT64;
    *bytes = hp_view_count(view, view->ndim) * sizeof(double);
    return hp_scratch_allocate(device, staging, error);
}

hp_status hp_scratch_read(const hp_device *device, const hp_view *from, double *to,
                          hp_error *error) {
    hp_view staging;
    size_t bytes = 0;
    HP_TRY(allocate_staging(device, from, &staging, &bytes, error));
    hp_status status = hp_primitives_of(device)->copy(device, from, &staging, error);
    if (status == HP_OK)
        status = hp_device_download(device, to, staging.buffer, bytes, error);
    hp_device_release(device, staging.buffer);
    return status;
}

hp_status hp_scratch_write(const hp_device *device, const double *from, const hp_view *to,
                           hp_error *error) {
    hp_view staging;
    size_t bytes = 0;
    HP_TRY(allocate_staging(device, to, &staging, &bytes, error));
    hp_status status = hp_device_upload(device, staging.buffer, from, bytes, error);
    if (status == HP_OK)
        status = hp_primitives_of(device)->copy(device, &staging, to, error);
    hp_device_release(device, staging.buffer);
    return status;
}

hp_status hp_scratch_fill(const hp_device *device, double value, const hp_view *to,
                          hp_error *error) {
    hp_view everywhere = {.dtype = HP_FLOAT64, .ndim = to->ndim};
    memcpy(everywhere.shape, to->shape, to->ndim * sizeof *to->shape);
    HP_TRY(hp_device_allocate(device, sizeof value, &everywhere.buffer, error));
    hp_status status = hp_device_upload(device, everywhere.buffer, &value, sizeof value, error);
    if (status == HP_OK)
        status = hp_primitives_of(device)->copy(device, &everywhere, to, error);
    hp_device_release(device, everywhere.buffer);
    return status;
}
