#include "base/view.h"

int hp_dtype_size(hp_dtype dtype) {
    static const int sizes[HP_DTYPE_COUNT] = {
        [HP_BOOL] = 1,   [HP_INT8] = 1,    [HP_INT16] = 2,   [HP_INT32] = 4,
        [HP_INT64] = 8,  [HP_UINT8] = 1,   [HP_UINT16] = 2,  [HP_UINT32] = 4,
        [HP_UINT64] = 8, [HP_FLOAT32] = 4, [HP_FLOAT64] = 8,
    };
    return sizes[dtype];
}

int64_t hp_view_count(const hp_view *view, int ndim) {
    int64_t count = 1;
    for (int axis = 0; axis < ndim; axis++)
        count *= view->shape[axis];
    return count;
}

hp_buffer hp_view_locate(const hp_view *view, int ndim, int64_t index) {
    hp_buffer place = view->buffer;
    for (int axis = ndim - 1; axis > 0; axis--) {
        place.offset += index % view->shape[axis] * view->strides[axis];
        index /= view->shape[axis];
    }
    if (ndim > 0)
        place.offset += index * view->strides[0];
    return place;
}
