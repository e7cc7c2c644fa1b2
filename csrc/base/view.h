/* One strided N-dimensional view of a buffer. */
#ifndef HP_BASE_VIEW_H
#define HP_BASE_VIEW_H

#include <stdbool.h>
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
    HP_COMPLEX64,
    HP_COMPLEX128,
    /* Complex numbers that are read as their conjugates, and never written. */
    HP_CONJUGATE64,
    HP_CONJUGATE128,
    HP_DTYPE_COUNT,
} hp_dtype;

/* A place in a device's memory. Only on the host is a handle an address that C may follow. */
typedef struct {
    void *handle;
    int64_t offset; /* bytes */
    int64_t bytes;  /* of its allocation, if a device's pool may take that back; otherwise 0 */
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

static inline int hp_dtype_size(hp_dtype dtype) {
    static const int sizes[HP_DTYPE_COUNT] = {
        [HP_BOOL] = 1,        [HP_INT8] = 1,        [HP_INT16] = 2,         [HP_INT32] = 4,
        [HP_INT64] = 8,       [HP_UINT8] = 1,       [HP_UINT16] = 2,        [HP_UINT32] = 4,
        [HP_UINT64] = 8,      [HP_FLOAT32] = 4,     [HP_FLOAT64] = 8,       [HP_COMPLEX64] = 8,
        [HP_COMPLEX128] = 16, [HP_CONJUGATE64] = 8, [HP_CONJUGATE128] = 16,
    };
    return sizes[dtype];
}

static inline bool hp_dtype_is_float(hp_dtype dtype) {
    return dtype >= HP_FLOAT32;
}

static inline bool hp_dtype_is_complex(hp_dtype dtype) {
    return dtype >= HP_COMPLEX64;
}

/* How many reals an element has, and their type. */
static inline int hp_dtype_parts(hp_dtype dtype) {
    return hp_dtype_is_complex(dtype) ? 2 : 1;
}

hp_dtype hp_dtype_real(hp_dtype dtype);

/* The floating-point type that is real or complex as `dtype` is, in the precision of `real`. */
static inline hp_dtype hp_dtype_with_parts(hp_dtype dtype, hp_dtype real) {
    return !hp_dtype_is_complex(dtype) ? real : real == HP_FLOAT32 ? HP_COMPLEX64 : HP_COMPLEX128;
}

/* The number of elements along the first `ndim` axes. */
static inline int64_t hp_view_count(const hp_view *view, int ndim) {
    int64_t count = 1;
    for (int axis = 0; axis < ndim; axis++)
        count *= view->shape[axis];
    return count;
}

static inline bool hp_view_is_empty(const hp_view *view) {
    return hp_view_count(view, view->ndim) == 0;
}

/* The number of matrices in a stack. */
static inline int64_t hp_view_items(const hp_view *view) {
    return hp_view_count(view, view->ndim - 2);
}

/* The place of item `index`, counted in C order over the first `ndim` axes. */
hp_buffer hp_view_locate(const hp_view *view, int ndim, int64_t index);

/* The same for `count` items from `first` on, as addresses on the host. */
void hp_view_addresses(const hp_view *view, int ndim, int64_t first, int64_t count,
                       char **addresses);

/* Whether each matrix of a stack is the same number of bytes from the one before, and how many. */
bool hp_view_has_even_items(const hp_view *view, int64_t *spacing);

/* Merges the axes of two views of one shape wherever both allow it, but leaves at least two. */
void hp_views_merge_axes(hp_view *a, hp_view *b);

/* As `*to = *from`, without the cost of the unused axes. */
void hp_view_copy(hp_view *to, const hp_view *from);

/* Sets the strides for C order, and returns the size in bytes. */
int64_t hp_view_make_dense(hp_view *view);

/* These change a view in place into another view of the same buffer. Matrices lie on the last two
 * axes. */
void hp_view_insert_axis(hp_view *view, int axis);                         /* of length 1 */
void hp_view_remove_axis(hp_view *view, int axis);                         /* keeps index 0 */
void hp_view_slice(hp_view *view, int axis, int64_t first, int64_t count); /* cut at the end */
void hp_view_merge_into_next(hp_view *view, int axis); /* whose steps it must continue */
void hp_view_transpose(hp_view *view);
void hp_view_conjugate(hp_view *view);     /* for reading only */
void hp_view_take_diagonal(hp_view *view); /* as a matrix of one row */

/* A stack is all the axes before the last two. Sets the shape of `result` to the stacks of a and b,
 * broadcast as in NumPy. False if they do not match. */
bool hp_view_broadcast_stacks(const hp_view *a, const hp_view *b, hp_view *result);

/* Stretches all but the last `kept` axes of `view` to the stack of `target`. False if it cannot. */
bool hp_view_broadcast_to(hp_view *view, int kept, const hp_view *target);

/* These return false only if no byte can belong to two elements. Interleaved views count as
 * overlapping, and handles count as addresses. */
bool hp_views_may_overlap(const hp_view *a, const hp_view *b);
bool hp_view_may_overlap_itself(const hp_view *view);

/* A shape as Python prints it, for messages. A very long one is cut short. */
typedef struct {
    char text[256];
} hp_shape_text;

hp_shape_text hp_view_shape_text(const hp_view *view);

#endif
