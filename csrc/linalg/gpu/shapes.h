/* The sizes that kernels are compiled with, and that the host cuts its work to. They affect speed
 * and rounding, but not correctness. */
#ifndef HP_LINALG_GPU_SHAPES_H
#define HP_LINALG_GPU_SHAPES_H

#include "device/device.h"
#include "linalg/tiling.h"

/* What all kernels of a kind of device share. */
typedef struct {
    int run_vectors; /* adjacent vectors of a row that a flat work item takes */
    int strip;       /* rows that it copies */
    int direct_rows; /* rows that it has in a direct product */
    int busy_items;  /* of a direct product, to fill one unit */
    int chunk_depth; /* terms that are packed at once */
    int block;       /* columns of an LU between updates of all the rest */
    int64_t workspace_bytes;
} hp_gpu_style;

/* A shape is one way to compile a kernel. With one member the kernel is flat. Each kind of program
 * reads only its own fields. */
typedef struct {
    int members;
    /* Tiles of a product */
    int rows, columns, depth;
    int member_rows, member_columns; /* of reals, in a complex tile too */
    int band;
    bool uses_mma, is_tuned;
    int flat_group; /* work items; 0 leaves it to the driver */
    /* Elimination */
    int leaf, span, panel; /* columns: see kernels/linalg/leaf.c */
    int order, reach;      /* rows that are substituted at once, and in one launch */
} hp_gpu_shape;

/* Shapes in order of preference. The last is flat, and so runs anywhere. */
typedef struct {
    int count;
    hp_gpu_shape at[4];
} hp_gpu_shapes;

const hp_gpu_style *hp_gpu_style_of(const hp_device_info *info);

/* The shortest stack that keeps the device busy with one work item for each tiny matrix. */
static inline int64_t hp_gpu_long_stack(const hp_device_info *info) {
    return 32 * info->units + 1;
}

/* The tiles that `tune` may try, and why the device cannot take one of them. */
hp_tilings hp_gpu_tilings(const hp_device_info *info, hp_dtype real);
hp_status hp_gpu_check_tiling(const hp_device_info *info, hp_dtype real, hp_tiling tiling,
                              hp_error *error);

/* These list the shapes of each kind that are within the device's limits. A tuned tile takes the
 * place of the large one, and in a tuning trial it is the only shape, flat or not. */
hp_gpu_shapes hp_gpu_tile_shapes(const hp_device_info *info, hp_dtype working, hp_tiling tuned,
                                 bool is_trial);
hp_gpu_shapes hp_gpu_leaf_shapes(const hp_device_info *info, hp_dtype working);
hp_gpu_shapes hp_gpu_row_shapes(const hp_device_info *info, hp_dtype working);
hp_gpu_shapes hp_gpu_echelon_shapes(const hp_device_info *info, hp_dtype working);
/* The shape for small systems. Its order is 0 unless the matrix fits a work item's registers. */
hp_gpu_shapes hp_gpu_small_shapes(const hp_device_info *info, hp_dtype working, int64_t order);

#endif
