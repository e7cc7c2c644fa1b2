/* Writes the source of each program of linear algebra, and launches its kernels. */
#include "linalg/gpu/programs.h"

#include <stdio.h>

#include "device/embedded.h"
#include "device/program.h"

static const struct {
    const char *name;
    const char *group_kernels[3];
} KINDS[] = {
    [HP_PROGRAM_PASSES] = {"passes", {NULL}},
    [HP_PROGRAM_DIRECT] = {"direct", {NULL}},
    [HP_PROGRAM_TILES] = {"tiles", {"hp_multiply_tiles"}},
    [HP_PROGRAM_LEAF] = {"leaf", {"hp_factor_leaf"}},
    [HP_PROGRAM_ROWS] = {"rows", {"hp_swap_rows", "hp_substitute"}},
    [HP_PROGRAM_SMALL] = {"small", {NULL}},
    [HP_PROGRAM_ECHELON] = {"echelon", {"hp_reduce"}},
};

static const struct {
    const char *name, *real;
} TYPES[HP_DTYPE_COUNT] = {
    [HP_UINT32] = {"uint32", "unsigned"},    [HP_UINT64] = {"uint64", "hp_ulong"},
    [HP_FLOAT32] = {"float32", "float"},     [HP_FLOAT64] = {"float64", "double"},
    [HP_COMPLEX64] = {"complex64", "float"}, [HP_COMPLEX128] = {"complex128", "double"},
};

typedef struct {
    const hp_gpu_job *job;
    hp_gpu_program_kind kind;
    const hp_gpu_shape *shape;
} recipe;

static void write_tiles(const hp_gpu_shape *shape, hp_text *text) {
    hp_program_define(text, "HP_TILE_ROWS", shape->rows);
    hp_program_define(text, "HP_TILE_COLUMNS", shape->columns);
    hp_program_define(text, "HP_BAND", shape->band);
    if (shape->members == 1) {
        hp_embedded_append(text, "linalg/tile_flat.c", NULL);
        return;
    }
    hp_program_define(text, "HP_TILE_DEPTH", shape->depth);
    hp_program_define(text, "HP_MEMBER_ROWS", shape->member_rows);
    hp_program_define(text, "HP_MEMBER_COLUMNS", shape->member_columns);
    const char *product = shape->uses_mma ? "linalg/stage_mma.h" : "linalg/stage_fma.h";
    const hp_include_choice choices[] = {{.macro = "HP_STAGE_PRODUCT", .name = product}, {0}};
    hp_embedded_append(text, "linalg/tile_group.c", choices);
}

static void write_small(const hp_gpu_shape *shape, hp_text *text) {
    hp_program_define(text, "HP_ORDER", shape->order);
    hp_text_printf(text, "#define HP_SMALL_UNROLL %s\n",
                   shape->order ? "HP_UNROLL" : "HP_NO_UNROLL");
    hp_embedded_append(text, "linalg/small_flat.c", NULL);
}

/* Writes the definitions that every kind of program starts with. */
static void write_elements(const hp_device *device, const hp_gpu_job *job,
                           const hp_gpu_shape *shape, hp_text *text) {
    hp_program_begin(device, job->reads_float64, text);
    hp_text_printf(text, "#define HP_PART %s\n", TYPES[job->working].real);
    hp_program_define(text, "HP_IS_FLOAT", hp_dtype_is_float(job->working));
    hp_program_define(text, "HP_IS_COMPLEX", hp_dtype_is_complex(job->working));
    hp_program_define(text, "HP_VECTOR_BYTES", job->info.vector_bytes);
    hp_program_define(text, "HP_RUN", hp_gpu_run(job));
    hp_program_define(text, "HP_MEMBERS", shape->members);
    hp_embedded_append(text, "linalg/real.h", NULL);
}

static void write_source(const hp_device *device, const void *context, hp_text *text) {
    const recipe *self = context;
    const hp_gpu_job *job = self->job;
    write_elements(device, job, self->shape, text);
    switch (self->kind) {
    case HP_PROGRAM_PASSES:
        hp_program_define(text, "HP_STRIP", job->style->strip);
        hp_embedded_append(text, "linalg/passes.c", NULL);
        break;
    case HP_PROGRAM_DIRECT:
        hp_program_define(text, "HP_DIRECT_ROWS", job->style->direct_rows);
        hp_embedded_append(text, "linalg/direct.c", NULL);
        break;
    case HP_PROGRAM_TILES:
        write_tiles(self->shape, text);
        break;
    case HP_PROGRAM_LEAF:
        hp_program_define(text, "HP_LEAF", self->shape->leaf);
        hp_program_define(text, "HP_SPAN", self->shape->span);
        hp_program_define(text, "HP_PANEL", self->shape->panel);
        hp_embedded_append(text, "linalg/leaf.c", NULL);
        break;
    case HP_PROGRAM_ROWS:
        hp_program_define(text, "HP_ORDER", self->shape->order);
        hp_embedded_append(
            text, self->shape->members > 1 ? "linalg/rows_group.c" : "linalg/rows_flat.c", NULL);
        break;
    case HP_PROGRAM_SMALL:
        write_small(self->shape, text);
        break;
    case HP_PROGRAM_ECHELON:
        hp_embedded_append(text, "linalg/echelon.c", NULL);
    }
}

void hp_gpu_describe_tile_kernels(const hp_device *device, hp_text *key) {
    hp_program_begin(device, true, key);
    write_tiles(&(hp_gpu_shape){.members = 1}, key);
    write_tiles(&(hp_gpu_shape){.members = 2}, key);
}

/* Gets the program under a name that identifies its source. The lanes decide the style, and with
 * the members and the tile they single out a built-in shape. A tuned grouped shape has more sizes
 * in its name. A flat kernel's group is not in its source. */
static hp_status share(const recipe *self, hp_gpu_program *program) {
    const hp_gpu_job *job = self->job;
    const hp_gpu_shape *shape = self->shape;
    char name[128], tile[64] = "", width[32] = "";
    if (shape->is_tuned && shape->members > 1)
        snprintf(tile, sizeof tile, " %dx%dx%d by %dx%d", shape->rows, shape->columns, shape->depth,
                 shape->member_rows, shape->member_columns);
    else if (self->kind == HP_PROGRAM_TILES)
        snprintf(tile, sizeof tile, " %dx%d%s", shape->rows, shape->columns,
                 shape->uses_mma ? " mma" : "");
    if (self->kind == HP_PROGRAM_SMALL && shape->order)
        snprintf(tile, sizeof tile, " %dx%d", shape->order, shape->order);
    if (shape->members > 1)
        snprintf(width, sizeof width, " in groups of %d", shape->members);
    else if (job->info.vector_bytes)
        snprintf(width, sizeof width, " in %d lanes", job->lanes);
    snprintf(name, sizeof name, "%s%s %s%s%s", KINDS[self->kind].name, tile,
             job->reads_float64 && hp_dtype_real(job->working) != HP_FLOAT64 ? "float64 to " : "",
             TYPES[job->working].name, width);
    program->shape = *shape;
    return hp_program_share(job->device, name, write_source, self, &program->handle, job->error);
}

/* The work-group size of a shape, or 0 if the driver chooses. */
static int group_of(const hp_gpu_shape *shape) {
    return shape->members > 1 ? shape->members : shape->flat_group;
}

static hp_status find_group_limit(const hp_gpu_job *job, hp_gpu_program_kind kind,
                                  const hp_gpu_program *program, int *least) {
    *least = job->info.group_limit;
    for (const char *const *kernel = KINDS[kind].group_kernels; *kernel; kernel++) {
        int limit = 0;
        HP_TRY(hp_program_group_limit(job->device, program->handle, *kernel, &limit, job->error));
        *least = (int)hp_min(*least, limit);
    }
    return HP_OK;
}

hp_status hp_gpu_program_choose(const hp_gpu_job *job, hp_gpu_program_kind kind,
                                const hp_gpu_shapes *shapes, int first, hp_gpu_program *program) {
    int limit = 1;
    for (; first < shapes->count; first++) {
        const int group = group_of(&shapes->at[first]);
        HP_TRY(share(&(recipe){job, kind, &shapes->at[first]}, program));
        if (group > 1)
            HP_TRY(find_group_limit(job, kind, program, &limit));
        if (group <= 1 || group <= limit)
            return HP_OK;
    }
    return hp_fail(job->error, HP_ERROR_DEVICE, "the compiled kernel takes groups of at most %d",
                   limit);
}

hp_status hp_gpu_program_flat(const hp_gpu_job *job, hp_gpu_program_kind kind,
                              hp_gpu_program *program) {
    return share(&(recipe){job, kind, &(hp_gpu_shape){.members = 1}}, program);
}

hp_status hp_gpu_launch(const hp_gpu_job *job, const hp_gpu_program *program, hp_launch launch) {
    launch.group_size = group_of(&program->shape);
    launch.queue = job->queue;
    launch.items *= program->shape.members;
    return hp_device_launch(job->device, program->handle, &launch, job->error);
}
