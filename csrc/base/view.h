/* One strided N-dimensional view of a buffer. */
#ifndef HP_BASE_VIEW_H
#define HP_BASE_VIEW_H

#include <stdint.h>

enum { HP_MAX_DIMS = 64 }; /* NumPy's limit */

typedef enum {
    HP_BOOL,
    HP_INT8,
    HP_INT16,
    HP_INT32,
    HP_INT64,
    HP_UINT8,
    HP_UINT16,
    HP_UINT32,
    HP_UINT64,
    HP_FLOAT32,
    HP_FLOAT64,
    HP_DTYPE_COUNT,
} hp_dtype;

/* A place in a device's memory. Only the host's handles are addresses. */
typedef struct {
    void *handle;
    int64_t offset; /* bytes */
} hp_buffer;

typedef struct {
    hp_buffer buffer; /* the element whose indices are all zero */
    hp_dtype dtype;   /* native byte order, aligned */
    int ndim;
    int64_t shape[HP_MAX_DIMS];
    int64_t strides[HP_MAX_DIMS]; /* bytes; may be zero or negative */
} hp_view;

static inline void *hp_host_address(hp_buffer buffer) {
    return (char *)buffer.handle + buffer.offset;
}

int hp_dtype_size(hp_dtype dtype);

/* The number of elements along the first `ndim` axes. */
int64_t hp_view_count(const hp_view *view, int ndim);

/* The place of item `index`, counted in C order over the first `ndim` axes. */
hp_buffer hp_view_locate(const hp_view *view, int ndim, int64_t index);

#endif
