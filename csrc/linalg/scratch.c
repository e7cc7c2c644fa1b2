/* Values cross in the view's own type, and the host converts them: a device may lack float64. */
#include "linalg/scratch.h"

#include <stdlib.h>
#include <string.h>

#include "linalg/primitives.h"

hp_status hp_scratch_allocate(const hp_device *device, hp_view *view, hp_error *error) {
    return hp_device_allocate(device, hp_view_make_dense(view), &view->buffer, error);
}

hp_status hp_scratch_download(const hp_device *device, hp_buffer from, hp_dtype real, int64_t count,
                              double *to, hp_error *error) {
    HP_TRY(hp_device_download(device, to, from, count * hp_dtype_size(real), error));
    /* From the end, each is widened before its bytes are overwritten. */
    for (int64_t i = count - 1; real == HP_FLOAT32 && i >= 0; i--) {
        float narrow = 0;
        memcpy(&narrow, (const char *)to + i * sizeof narrow, sizeof narrow);
        to[i] = narrow;
    }
    return HP_OK;
}

static hp_status upload(const hp_device *device, const double *from, int64_t count, hp_dtype real,
                        hp_buffer to, hp_error *error) {
    if (real == HP_FLOAT64 || count == 0)
        return hp_device_upload(device, to, from, count * sizeof *from, error);
    float *narrow = malloc(count * sizeof *narrow);
    if (!narrow)
        return hp_fail_memory(error, "values on their way to the device");
    for (int64_t i = 0; i < count; i++)
        narrow[i] = (float)from[i];
    const hp_status status = hp_device_upload(device, to, narrow, count * sizeof *narrow, error);
    free(narrow);
    return status;
}

hp_status hp_scratch_read(const hp_device *device, const hp_view *from, double *to,
                          hp_error *error) {
    hp_view staging;
    hp_view_copy(&staging, from);
    HP_TRY(hp_scratch_allocate(device, &staging, error));
    hp_status status = hp_primitives_of(device)->copy(device, from, &staging, error);
    if (status == HP_OK)
        status = hp_scratch_download(device, staging.buffer, from->dtype,
                                     hp_view_count(from, from->ndim), to, error);
    hp_device_release(device, staging.buffer);
    return status;
}

/* `staging` lacks only its buffer, which gets `count` values. */
static hp_status write_through(const hp_device *device, const double *from, int64_t count,
                               hp_view *staging, const hp_view *to, hp_error *error) {
    HP_TRY(hp_device_allocate(device, count * hp_dtype_size(to->dtype), &staging->buffer, error));
    hp_status status = upload(device, from, count, to->dtype, staging->buffer, error);
    if (status == HP_OK)
        status = hp_primitives_of(device)->copy(device, staging, to, error);
    hp_device_release(device, staging->buffer);
    return status;
}

hp_status hp_scratch_write(const hp_device *device, const double *from, const hp_view *to,
                           hp_error *error) {
    hp_view staging;
    hp_view_copy(&staging, to);
    hp_view_make_dense(&staging);
    return write_through(device, from, hp_view_count(to, to->ndim), &staging, to, error);
}

hp_status hp_scratch_fill(const hp_device *device, double value, const hp_view *to,
                          hp_error *error) {
    hp_view everywhere = {.dtype = to->dtype, .ndim = to->ndim};
    memcpy(everywhere.shape, to->shape, to->ndim * sizeof *to->shape);
    return write_through(device, &value, 1, &everywhere, to, error);
}
