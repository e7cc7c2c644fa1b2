/* The tables of kernel sizes, and the choice of those that a device can take. */
#include "linalg/gpu/shapes.h"

#include "linalg/gpu/layout.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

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

    TEAMS[] =       {{1024,   .leaf = 8,  .span = 32, .panel = 512},
                     {256,    .leaf = 8,  .span = 32, .panel = 512},
                     {64,     .leaf = 16, .span = 16, .panel = 64}},
    FLAT_LEAVES[] = {{1,      .leaf = 16, .span = 16, .panel = 16},  /* GPU */
                     {1,      .leaf = 32, .span = 32, .panel = 32}}, /* CPU */

    GROUP_ROWS[] =  {{256,    .order = 64, .reach = 512},
                     {256,    .order = 32, .reach = 512}}, /* 16 bytes */
    FLAT_ROWS[] =   {{1,      .order = 16, .reach = 16},   /* GPU */
                     {1,      .order = 32, .reach = 32}};  /* CPU */

/* What `tune` tries, the likeliest first. A grouped tile has a multiple of 4 members down and of 8
 * across, and each member loads whole pieces of 16 bytes. Its depth is for 4 bytes, and halved for
 * 8. The first tile of each size of group stands for that size where sizes are compared. */
static const hp_tiling
    /*                group rows columns depth a member's */
    TRIED_GROUPS[] = {{256,  128, 128,    16,   8, 8},
                      {128,  128, 64,     16,   8, 8},
                      {64,   64,  64,     16,   8, 8},
                      {256,  64,  64,     16,   4, 4},
                      {256,  128, 64,     16,   8, 4},
                      {256,  128, 128,    8,    8, 8},
                      {512,  128, 128,    16,   8, 4},
                      {128,  64,  64,     16,   8, 4},
                      {128,  64,  128,    16,   8, 8},
                      {256,  64,  64,     32,   4, 4},
                      {32,   32,  64,     8,    8, 8},
                      {64,   32,  32,     16,   4, 4},
                      {1024, 128, 128,    32,   4, 4}};

/* Rows and columns. Both halve for a complex type, unless they count vectors. */
static const int
    TRIED_SCALARS[][2] = {{4, 4}, {8, 4}, {8, 8}},
    TRIED_VECTORS[][2] = {{6, 2}, {12, 2}, {4, 3}, {8, 3}, {6, 4}, {8, 2}, {4, 2}, {14, 2}},
    TRIED_FLAT_GROUPS[][2] = {{4, 16},     /* CPU */
                              {128, 256}}; /* GPU */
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

static int local_bytes_of(hp_gpu_shape tile, int size) {
    return tile.members > 1 ? 2 * tile.depth * (tile.rows + tile.columns) * size : 0;
}

static void offer_tile(hp_gpu_shapes *shapes, const hp_device_info *info, hp_gpu_shape tile,
                       int size) {
    offer_group(shapes, info, tile, local_bytes_of(tile, size));
}

static hp_gpu_shape shape_of(hp_tiling t) {
    const bool is_flat = t.member_rows == 0;
    return (hp_gpu_shape){is_flat ? 1 : t.group,
                          t.rows,
                          t.columns,
                          t.depth,
                          t.member_rows,
                          t.member_columns,
                          .band = 16,
                          .is_tuned = true,
                          .flat_group = is_flat ? t.group : 0};
}

static hp_tiling tiling_of(hp_gpu_shape s, int flat_group) {
    return (hp_tiling){s.members > 1 ? s.members : flat_group,
                       s.rows,
                       s.columns,
                       s.depth,
                       s.member_rows,
                       s.member_columns};
}

/* A tuning knows the matrix tile by its depth, which no other has. */
static hp_gpu_shapes real_tile_shapes(const hp_device_info *info, hp_dtype real, hp_tiling tuned) {
    const int size = hp_dtype_size(real);
    hp_gpu_shapes shapes = {0};
    const bool is_matrix_tile = hp_tilings_equal(tuned, tiling_of(MMA_TILE, 0));
    if (tuned.rows && !is_matrix_tile)
        shapes.at[shapes.count++] = shape_of(tuned);
    /* On a device without the instruction the kernel emulates it, which is only good for tests. */
    if (!shapes.count && real == HP_FLOAT64 && info->uses_mma)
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
hp_gpu_shapes hp_gpu_tile_shapes(const hp_device_info *info, hp_dtype working, hp_tiling tuned,
                                 bool is_trial) {
    hp_gpu_shapes shapes = real_tile_shapes(info, hp_dtype_real(working), tuned);
    shapes.count = is_trial ? 1 : shapes.count;
    for (int i = 0; i < shapes.count; i++) {
        shapes.at[i].rows /= hp_dtype_parts(working);
        shapes.at[i].columns /= hp_dtype_parts(working);
    }
    return shapes;
}

static void add_tiling(hp_tilings *tilings, hp_tiling added) {
    for (int i = 0; i < tilings->count; i++)
        if (hp_tilings_equal(tilings->at[i], added))
            return;
    tilings->at[tilings->count++] = added;
}

/* The first flat tiling in the list is the built-in flat tile. */
hp_tilings hp_gpu_tilings(const hp_device_info *info, hp_dtype real) {
    const int size = hp_dtype_size(real), usual = hp_device_flat_group(info);
    const hp_gpu_shapes built_in = real_tile_shapes(info, real, (hp_tiling){0});
    const hp_gpu_shape flat = built_in.at[built_in.count - 1];
    hp_tilings tilings = {1, {tiling_of(built_in.at[0], usual)}};
    for (size_t i = 0; !info->vector_bytes && i < COUNT(TRIED_GROUPS); i++) {
        hp_tiling tile = TRIED_GROUPS[i];
        tile.depth /= size / 4;
        add_tiling(&tilings, tile);
    }
    add_tiling(&tilings, tiling_of(flat, usual));
    const int(*const sizes)[2] = info->vector_bytes ? TRIED_VECTORS : TRIED_SCALARS;
    const int lanes = info->vector_bytes ? info->vector_bytes / size : 1;
    for (size_t i = 0; i < (info->vector_bytes ? COUNT(TRIED_VECTORS) : COUNT(TRIED_SCALARS)); i++)
        add_tiling(&tilings, (hp_tiling){usual, sizes[i][0], sizes[i][1] * lanes, .depth = 1});
    for (size_t i = 0; i < COUNT(*TRIED_FLAT_GROUPS); i++)
        add_tiling(&tilings, tiling_of(flat, TRIED_FLAT_GROUPS[info->is_gpu][i]));
    return tilings;
}

hp_status hp_gpu_check_tiling(const hp_device_info *info, hp_dtype real, hp_tiling tiling,
                              hp_error *error) {
    const int local_bytes = local_bytes_of(shape_of(tiling), hp_dtype_size(real));
    if (tiling.group > info->group_limit)
        return hp_fail(error, HP_ERROR_DEVICE, "the device takes groups of at most %d",
                       info->group_limit);
    if (local_bytes > info->local_bytes)
        return hp_fail(error, HP_ERROR_DEVICE,
                       "it needs %d bytes of local memory, and the device has %d", local_bytes,
                       (int)info->local_bytes);
    return HP_OK;
}

hp_gpu_shapes hp_gpu_leaf_shapes(const hp_device_info *info, hp_dtype working) {
    const int size = hp_dtype_size(working);
    hp_gpu_shapes shapes = {0};
    for (const hp_gpu_shape *team = TEAMS; team < TEAMS + COUNT(TEAMS); team++)
        offer_group(&shapes, info, *team,
                    team->members * (hp_dtype_size(hp_dtype_real(working)) + 4) +
                        (team->panel + (1 + team->span) * team->leaf) * size);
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

/* The order is compiled in only if the matrix fits in registers, of which a GPU gives a work item
 * about 1 KB. */
hp_gpu_shapes hp_gpu_small_shapes(const hp_device_info *info, hp_dtype working, int64_t order) {
    const bool fits = info->is_gpu && order <= 8 && order * order * hp_dtype_size(working) <= 512;
    return (hp_gpu_shapes){1, {{.members = 1, .order = fits ? (int)order : 0}}};
}
