/* Temporary arrays, and transfers of a few values. These cross in the view's own type and the host
 * converts them, since a device may lack float64. */
#include "linalg/scratch.h"

#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "base/real.h"
#include "linalg/primitives.h"

/* Long rows take an odd number of cache lines: they then start on one, and spread over all sets. */
int64_t hp_padded_columns(int64_t columns, hp_dtype dtype) {
    const int64_t line = HP_CACHE_LINE / hp_dtype_size(dtype);
    return columns <= 4 * line ? columns : (hp_divide_up(columns, line) | 1) * line;
}

hp_status hp_scratch_allocate(const hp_device *device, hp_view *view, hp_error *error) {
    return hp_device_allocate(device, hp_view_make_dense(view), &view->buffer, error);
}

static hp_scalar scalar_at(const void *values, hp_dtype dtype, int64_t index) {
    const hp_dtype real = dtype == HP_FLOAT32 || dtype == HP_COMPLEX64 ? HP_FLOAT32 : HP_FLOAT64;
    if (!hp_dtype_is_complex(dtype))
        return hp_real_get(values, real, index);
    return hp_scalar_of(hp_real_get(values, real, 2 * index),
                        hp_real_get(values, real, 2 * index + 1));
}

/* Downloads values, and converts them into `scalars` or `reals`, whichever is not NULL. */
static hp_status download(const hp_device *device, hp_buffer from, hp_dtype dtype, int64_t count,
                          hp_scalar *scalars, double *reals, hp_error *error) {
    const size_t bytes = count * hp_dtype_size(dtype);
    void *values = malloc(bytes + 1);
    if (!values)
        return hp_fail_memory(error, "values on their way from the device");
    const hp_status status = hp_device_download(device, values, from, bytes, error);
    for (int64_t i = 0; status == HP_OK && scalars && i < count; i++)
        scalars[i] = scalar_at(values, dtype, i);
    for (int64_t i = 0; status == HP_OK && reals && i < count; i++)
        reals[i] = creal(scalar_at(values, dtype, i));
    free(values);
    return status;
}

hp_status hp_scratch_download(const hp_device *device, hp_buffer from, hp_dtype dtype,
                              int64_t count, double *to, hp_error *error) {
    return download(device, from, dtype, count, NULL, to, error);
}

static hp_status upload(const hp_device *device, const hp_scalar *from, int64_t count,
                        hp_dtype dtype, hp_buffer to, hp_error *error) {
    const hp_dtype real = hp_dtype_real(dtype);
    const int64_t parts = hp_dtype_parts(dtype);
    const size_t bytes = count * hp_dtype_size(dtype);
    void *values = malloc(bytes + 1);
    if (!values)
        return hp_fail_memory(error, "values on their way to the device");
    for (int64_t i = 0; i < count; i++) {
        hp_real_set(values, real, i * parts, creal(from[i]));
        if (parts == 2)
            hp_real_set(values, real, i * parts + 1, cimag(from[i]));
    }
    const hp_status status = hp_device_upload(device, to, values, bytes, error);
    free(values);
    return status;
}

hp_status hp_scratch_read(const hp_device *device, const hp_view *from, hp_scalar *to,
                          hp_error *error) {
    hp_view staging;
    hp_view_copy(&staging, from);
    HP_TRY(hp_scratch_allocate(device, &staging, error));
    hp_status status = hp_primitives_of(device)->copy(device, from, &staging, error);
    if (status == HP_OK)
        status = download(device, staging.buffer, from->dtype, hp_view_count(from, from->ndim), to,
                          NULL, error);
    hp_device_release(device, staging.buffer);
    return status;
}

/* Uploads `count` values into a new buffer for `staging`, whose other fields are set, and copies
 * that view to `to`. */
static hp_status write_through(const hp_device *device, const hp_scalar *from, int64_t count,
                               hp_view *staging, const hp_view *to, hp_error *error) {
    HP_TRY(hp_device_allocate(device, count * hp_dtype_size(to->dtype), &staging->buffer, error));
    hp_status status = upload(device, from, count, to->dtype, staging->buffer, error);
    if (status == HP_OK)
        status = hp_primitives_of(device)->copy(device, staging, to, error);
    hp_device_release(device, staging->buffer);
    return status;
}

hp_status hp_scratch_write(const hp_device *device, const hp_scalar *from, const hp_view *to,
                           hp_error *error) {
    hp_view staging;
    hp_view_copy(&staging, to);
    hp_view_make_dense(&staging);
    return write_through(device, from, hp_view_count(to, to->ndim), &staging, to, error);
}

hp_status hp_scratch_fill(const hp_device *device, hp_scalar value, const hp_view *to,
                          hp_error *error) {
    hp_view everywhere = {.dtype = to->dtype, .ndim = to->ndim};
    memcpy(everywhere.shape, to->shape, to->ndim * sizeof *to->shape);
    return write_through(device, &value, 1, &everywhere, to, error);
}

static hp_status transfer(const hp_device *device, const hp_view *view, const hp_view *on_host,
                          bool fetches, hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    void *address = hp_host_address(on_host->buffer);
    hp_view dense = *view;
    dense.dtype = on_host->dtype, dense.buffer = on_host->buffer;
    const size_t bytes = hp_view_make_dense(&dense);
    if (bytes == 0)
        return HP_OK;
    if (hp_device_is_host(device))
        return primitives->copy(device, fetches ? view : &dense, fetches ? &dense : view, error);
    HP_TRY(hp_scratch_allocate(device, &dense, error));
    hp_status status = fetches ? primitives->copy(device, view, &dense, error)
                               : hp_device_upload(device, dense.buffer, address, bytes, error);
    if (status == HP_OK)
        status = fetches ? hp_device_download(device, address, dense.buffer, bytes, error)
                         : primitives->copy(device, &dense, view, error);
    hp_device_release(device, dense.buffer);
    return status;
}

hp_status hp_scratch_fetch(const hp_device *device, const hp_view *from, const hp_view *on_host,
                           hp_error *error) {
    return transfer(device, from, on_host, true, error);
}

hp_status hp_scratch_put(const hp_device *device, const hp_view *on_host, const hp_view *to,
                         hp_error *error) {
    return transfer(device, to, on_host, false, error);
}

static hp_view as_columns(const hp_view *stack) {
    hp_view columns = *stack;
    const int last = stack->ndim - 1;
    columns.shape[last - 1] *= columns.shape[last], columns.shape[last] = 1;
    columns.strides[last - 1] = columns.strides[last] = hp_dtype_size(stack->dtype);
    return columns;
}

hp_status hp_scratch_add(const hp_device *device, const hp_view *from, const hp_view *to,
                         hp_error *error) {
    const hp_view addend = as_columns(from), sum = as_columns(to);
    hp_view one = {.dtype = to->dtype, .ndim = 2, .shape = {1, 1}};
    HP_TRY(hp_scratch_allocate(device, &one, error));
    hp_status status = hp_scratch_fill(device, 1, &one, error);
    hp_view_broadcast_to(&one, 2, &sum);
    if (status == HP_OK)
        status = hp_primitives_of(device)->gemm(device, 1, &addend, &one, 1, &sum, error);
    hp_device_release(device, one.buffer);
    return status;
}

hp_view hp_block(const hp_view *matrix, int64_t row, int64_t rows, int64_t column,
                 int64_t columns) {
    hp_view block = *matrix;
    hp_view_slice(&block, 0, row, rows);
    hp_view_slice(&block, 1, column, columns);
    return block;
}
