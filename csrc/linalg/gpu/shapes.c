#include "linalg/gpu/shapes.h"

#include <stdlib.h>
#include <string.h>

#include "linalg/gpu/layout.h"

/* clang-format off */
static const hp_gpu_style
    /*        run strip direct busy  chunk block workspace */
    ON_GPU = {1,  8,    4,     1024, 2048, 512,  256 << 20},
    ON_CPU = {8,  8,    8,     8,    256,  256,  16 << 20};

/* A flat tile's columns count vectors. */
static const hp_gpu_shape
    /*                members rows columns depth a member's band */
    MMA_TILE =       {256,    128, 128,    12,   8, 8,      12, .uses_mma = true},
    LARGE_TILES[] = {{256,    128, 128,    16,   8, 8,      .band = 16},  /* 4 bytes */
                     {128,    128, 64,     8,    8, 8,      .band = 24}}, /* 8 bytes */
    SMALL_TILES[] = {{256,    64,  64,     16,   4, 4,      .band = 16},
                     {256,    64,  64,     8,    4, 4,      .band = 16}},
    FLAT_TILES[] =  {{1,      4,   4,      1,               .band = 16},  /* GPU */
                     {1,      6,   2,      1,               .band = 16},  /* 16 SIMD registers */
                     {1,      12,  2,      1,               .band = 16}}, /* 32 */

    TEAMS[] =       {{1024,   .leaf = 8,  .panel = 64},
                     {256,    .leaf = 8,  .panel = 64},
                     {64,     .leaf = 16, .panel = 64}},
    FLAT_LEAVES[] = {{1,      .leaf = 16, .panel = 16},  /* GPU */
                     {1,      .leaf = 32, .panel = 32}}, /* CPU */

    GROUP_ROWS[] =  {{256,    .order = 64},
                     {256,    .order = 32}}, /* 16 bytes */
    FLAT_ROWS[] =   {{1,      .order = 16},  /* GPU */
                     {1,      .order = 32}}; /* CPU */
/* clang-format on */

const hp_gpu_style *hp_gpu_style_of(const hp_device_info *info) {
    return info->vector_bytes ? &ON_CPU : &ON_GPU;
}

static void offer_group(hp_gpu_shapes *shapes, const hp_device_info *info, hp_gpu_shape shape,
                        int local_bytes) {
    if (!info->vector_bytes && shape.members <= info->group_limit &&
        local_bytes <= info->local_bytes)
        shapes->at[shapes->count++] = shape;
}

static void offer_tile(hp_gpu_shapes *shapes, const hp_device_info *info, hp_gpu_shape tile,
                       int size) {
    offer_group(shapes, info, tile, 2 * tile.depth * (tile.rows + tile.columns) * size);
}

/* Where there is no such instruction, its plain twin runs, which is only good for tests. */
static bool wants_mma(void) {
    const char *setting = getenv("HPDEV_MMA");
    return setting && strcmp(setting, "1") == 0;
}

static hp_gpu_shapes real_tile_shapes(const hp_device_info *info, hp_dtype real) {
    const int size = hp_dtype_size(real);
    hp_gpu_shapes shapes = {0};
    if (real == HP_FLOAT64 && wants_mma())
        offer_tile(&shapes, info, MMA_TILE, size);
    /* Integers are not worth a second compilation. */
    if (!shapes.count && hp_dtype_is_float(real))
        offer_tile(&shapes, info, LARGE_TILES[size == 8], size);
    offer_tile(&shapes, info, SMALL_TILES[size == 8], size);
    hp_gpu_shape flat = FLAT_TILES[(info->vector_bytes > 0) + (info->vector_bytes >= 64)];
    flat.columns *= info->vector_bytes ? info->vector_bytes / size : 1;
    shapes.at[shapes.count++] = flat;
    return shapes;
}

/* A complex tile is multiplied as a real one of twice the height and width. */
hp_gpu_shapes hp_gpu_tile_shapes(const hp_device_info *info, hp_dtype working) {
    hp_gpu_shapes shapes = real_tile_shapes(info, hp_dtype_real(working));
    for (int i = 0; i < shapes.count; i++) {
        shapes.at[i].rows /= hp_dtype_parts(working);
        shapes.at[i].columns /= hp_dtype_parts(working);
    }
    return shapes;
}

hp_gpu_shapes hp_gpu_leaf_shapes(const hp_device_info *info, hp_dtype working) {
    const int size = hp_dtype_size(working);
    hp_gpu_shapes shapes = {0};
    for (const hp_gpu_shape *team = TEAMS; team < TEAMS + sizeof TEAMS / sizeof *TEAMS; team++)
        offer_group(&shapes, info, *team,
                    team->members * (hp_dtype_size(hp_dtype_real(working)) + 4) +
                        (team->panel + team->leaf) * size);
    shapes.at[shapes.count++] = FLAT_LEAVES[info->vector_bytes > 0];
    return shapes;
}

hp_gpu_shapes hp_gpu_row_shapes(const hp_device_info *info, hp_dtype working) {
    const hp_gpu_shape group = GROUP_ROWS[hp_dtype_size(working) == 16];
    const int order = group.order;
    hp_gpu_shapes shapes = {0};
    offer_group(&shapes, info, group,
                (order * (order + 1) / 2 + order * HP_GROUP_COLUMNS) * hp_dtype_size(working));
    shapes.at[shapes.count++] = FLAT_ROWS[info->vector_bytes > 0];
    return shapes;
}

hp_gpu_shapes hp_gpu_echelon_shapes(const hp_device_info *info, hp_dtype working) {
    const hp_gpu_shape team = {.members = 256};
    hp_gpu_shapes shapes = {0};
    offer_group(&shapes, info, team, team.members * 4 * hp_dtype_size(hp_dtype_real(working)));
    shapes.at[shapes.count++] = (hp_gpu_shape){.members = 1};
    return shapes;
}

/* A GPU gives a work item about 1 KB of registers. */
hp_gpu_shapes hp_gpu_small_shapes(const hp_device_info *info, hp_dtype working, int64_t order) {
    const bool fits = info->is_gpu && order <= 8 && order * order * hp_dtype_size(working) <= 512;
    return (hp_gpu_shapes){1, {{.members = 1, .order = fits ? (int)order : 0}}};
}
