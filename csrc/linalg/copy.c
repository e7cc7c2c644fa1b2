/* Assignment between two arrays of one device. */
#include "linalg/primitives.h"
#include "linalg/scratch.h"

static hp_view as_matrices(const hp_view *view) {
    hp_view matrices = *view;
    while (matrices.ndim < 2)
        hp_view_insert_axis(&matrices, 0);
    return matrices;
}

hp_status hp_assign(const hp_device *device, const hp_view *from, const hp_view *to,
                    hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    const hp_view source = as_matrices(from), target = as_matrices(to);
    if (hp_view_count(to, to->ndim) == 0)
        return HP_OK;
    if (!hp_device_may_overlap(device, from, to))
        return primitives->copy(device, &source, &target, error);
    hp_view between = target;
    HP_TRY(hp_scratch_allocate(device, &between, error));
    hp_status status = primitives->copy(device, &source, &between, error);
    if (status == HP_OK)
        status = primitives->copy(device, &between, &target, error);
    hp_device_release(device, between.buffer);
    return status;
}
