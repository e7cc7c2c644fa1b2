/* The operations that pass over a matrix once: copies, packing, scaling, random fills and norms. */
#ifndef HP_LINALG_GPU_PASSES_H
#define HP_LINALG_GPU_PASSES_H

#include "linalg/gpu/job.h"

/* Copies and converts a matrix. Where `to` is the larger, the rest of it gets zeros. */
hp_status hp_gpu_copy(hp_gpu_job *job, hp_gpu_matrix from, hp_gpu_matrix to);

/* Packs a matrix into a workspace, as panels of `depth` rows by `width` columns, padded with
 * zeros. */
hp_status hp_gpu_pack(hp_gpu_job *job, hp_gpu_matrix from, int64_t depth, int64_t width,
                      hp_gpu_space space, hp_buffer *packed);

hp_status hp_gpu_scale(hp_gpu_job *job, hp_scalar factor, hp_gpu_matrix c);
hp_status hp_gpu_scramble(hp_gpu_job *job, double weight, hp_gpu_matrix c);
hp_status hp_gpu_find_misfits(hp_gpu_job *job, hp_gpu_matrix a, hp_gpu_matrix x, hp_gpu_matrix b);

/* The workspace that one item's norm takes. */
int64_t hp_gpu_norm_bytes(const hp_gpu_job *job, int64_t rows, int64_t columns);
/* Leaves the norms in a workspace, as adjacent matrices of one element. */
hp_status hp_gpu_norm(hp_gpu_job *job, hp_gpu_matrix a, double weight, hp_gpu_matrix *norms);

#endif
