#include "linalg/basis.h"

#include "linalg/scratch.h"

static hp_status eliminate(const hp_basis *self, const hp_view *sides, bool solves,
                           hp_error *error) {
    const hp_primitives *primitives = self->primitives;
    const int64_t rank = self->lu.shape[1];
    const hp_view triangles = hp_block(&self->lu, 0, rank, 0, rank);
    const hp_view factors = hp_block(&self->lu, rank, INT64_MAX, 0, rank);
    const hp_view upper = hp_block(sides, 0, rank, 0, INT64_MAX);
    const hp_view lower = hp_block(sides, rank, INT64_MAX, 0, INT64_MAX);
    HP_TRY(primitives->swap_rows(self->device, &self->swaps, false, sides, error));
    HP_TRY(primitives->substitute(self->device, &triangles, (hp_triangle){.unit = true}, &upper,
                                  error));
    HP_TRY(primitives->gemm(self->device, -1, &factors, &upper, 1, &lower, error));
    return solves ? primitives->substitute(self->device, &triangles, (hp_triangle){.upper = true},
                                           &upper, error)
                  : HP_OK;
}

hp_status hp_basis_eliminate(const hp_basis *basis, const hp_view *sides, bool solves,
                             hp_error *error) {
    if (hp_view_is_empty(sides) || basis->lu.shape[1] == 0)
        return HP_OK;
    if (hp_device_is_host(basis->device))
        return eliminate(basis, sides, solves, error);
    hp_view there = *sides;
    const size_t bytes = hp_view_make_dense(&there);
    HP_TRY(hp_scratch_allocate(basis->device, &there, error));
    hp_status status =
        hp_device_upload(basis->device, there.buffer, hp_host_address(sides->buffer), bytes, error);
    if (status == HP_OK)
        status = eliminate(basis, &there, solves, error);
    if (status == HP_OK)
        status = hp_device_download(basis->device, hp_host_address(sides->buffer), there.buffer,
                                    bytes, error);
    hp_device_release(basis->device, there.buffer);
    return status;
}
