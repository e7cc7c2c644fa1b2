/* Row swaps, triangular solves and LU. They use all the workspaces, and read nothing back. */
#ifndef HP_LINALG_GPU_ELIMINATION_H
#define HP_LINALG_GPU_ELIMINATION_H

#include "linalg/gpu/job.h"
#include "linalg/primitives.h"

hp_status hp_gpu_swap_rows(hp_gpu_job *job, hp_gpu_matrix pivots, bool undo, hp_gpu_matrix x);
hp_status hp_gpu_substitute(hp_gpu_job *job, hp_gpu_matrix t, hp_triangle triangle,
                            hp_gpu_matrix x);
hp_status hp_gpu_factor(hp_gpu_job *job, hp_gpu_matrix a, hp_gpu_matrix pivots);

#endif
