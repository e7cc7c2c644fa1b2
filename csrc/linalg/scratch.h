/* Temporary arrays on a device, and small results to and from the host. */
#ifndef HP_LINALG_SCRATCH_H
#define HP_LINALG_SCRATCH_H

#include "linalg/linalg.h"

/* How many elements to give a row of a workspace. */
int64_t hp_padded_columns(int64_t columns, hp_dtype dtype);

/* Gives a view that has its type and shape a new buffer, in C order. After a failure the buffer is
 * null. */
hp_status hp_scratch_allocate(const hp_device *device, hp_view *view, hp_error *error);

/* Downloads the real parts of `count` adjacent floating-point values as doubles. */
hp_status hp_scratch_download(const hp_device *device, hp_buffer from, hp_dtype dtype,
                              int64_t count, double *to, hp_error *error);

/* These copy between a stack of floating-point matrices and the same values in C order on the host.
 * A real matrix is given the real parts. */
hp_status hp_scratch_read(const hp_device *device, const hp_view *from, hp_scalar *to,
                          hp_error *error);
hp_status hp_scratch_write(const hp_device *device, const hp_scalar *from, const hp_view *to,
                           hp_error *error);

hp_status hp_scratch_fill(const hp_device *device, hp_scalar value, const hp_view *to,
                          hp_error *error);

/* These copy between any view and the same elements in C order on the host, in the type there. */
hp_status hp_scratch_fetch(const hp_device *device, const hp_view *from, const hp_view *on_host,
                           hp_error *error);
hp_status hp_scratch_put(const hp_device *device, const hp_view *on_host, const hp_view *to,
                         hp_error *error);

/* to += from, for stacks whose matrices are each in C order. */
hp_status hp_scratch_add(const hp_device *device, const hp_view *from, const hp_view *to,
                         hp_error *error);

/* Some rows and columns of one matrix. */
hp_view hp_block(const hp_view *matrix, int64_t row, int64_t rows, int64_t column, int64_t columns);

#endif
