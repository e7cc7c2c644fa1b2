/* Products on a device: direct, or by tiles of packed operands, whichever costs less. */
#include "linalg/gpu/gemm.h"

#include <math.h>

#include "linalg/gpu/passes.h"
#include "linalg/gpu/programs.h"

/* Rough costs, in the time of one multiply-add of a tile. */
enum {
    DIRECT_COST = 10,        /* a multiply-add of a direct product */
    PACKING_COST = 16,       /* an element */
    LAUNCHES_COST = 1 << 18, /* the two launches that pack, for each unit that they leave idle */
};

/* A direct sum has parts of so many terms. That gives work to all, and bounds the rounding. */
enum { MAX_TERMS = 1024, MAX_PARTS = 4096, SHORTEST_CUT = 128, COALESCED_PARTS = 16 };

static hp_gpu_product transposed(hp_gpu_product p) {
    return (hp_gpu_product){hp_gpu_transposed(p.b), hp_gpu_transposed(p.a), hp_gpu_transposed(p.c),
                            p.alpha, p.beta};
}

/* The product with only some of the terms of every sum. Only the first such part applies the
 * caller's beta. */
static hp_gpu_product terms_of(hp_gpu_product p, int64_t first, int64_t count) {
    p.a = hp_gpu_part(p.a, 0, first, INT64_MAX, count);
    p.b = hp_gpu_part(p.b, first, 0, count, INT64_MAX);
    p.beta = first == 0 ? p.beta : 1;
    return p;
}

/* The direct product */

static void cut_sums(const hp_gpu_job *job, const hp_gpu_product *p, int64_t shares,
                     int64_t most_parts, hp_direct_arguments *arguments) {
    const int64_t depth = p->a.layout.columns;
    /* On a GPU, neighbouring work items should read neighbouring elements. */
    const bool interleaves = !job->info.vector_bytes && !hp_gpu_runs_down(&p->a);
    int64_t parts = job->info.units * job->style->busy_items / shares;
    parts = hp_min(parts, (int64_t)sqrt((double)depth));
    parts =
        hp_max(parts, interleaves && p->c.layout.columns < COALESCED_PARTS ? COALESCED_PARTS : 1);
    parts = hp_max(parts, hp_divide_up(depth, MAX_TERMS));
    arguments->parts = depth < SHORTEST_CUT ? 1 : hp_min(parts, most_parts);
    arguments->terms = hp_divide_up(depth, arguments->parts);
    arguments->interleaves =
        interleaves && arguments->parts > 1 && p->c.layout.columns < COALESCED_PARTS;
}

static hp_status multiply_in_parts(hp_gpu_job *job, const hp_gpu_program *program, hp_gpu_product p,
                                   int64_t most_parts) {
    const int64_t rows = p.c.layout.rows, columns = p.c.layout.columns;
    const int64_t shares = job->items * hp_divide_up(rows, job->style->direct_rows) * columns;
    hp_direct_arguments arguments = {job->stack, p.a.layout, p.b.layout, p.c.layout,
                                     .weights = hp_gpu_weights(job, p.alpha, p.beta)};
    cut_sums(job, &p, shares, most_parts, &arguments);
    hp_gpu_matrix partial = {0};
    if (arguments.parts > 1)
        HP_TRY(hp_gpu_borrow(job, HP_SPACE_A, rows, columns,
                             arguments.parts * rows * columns * job->size, &partial));
    hp_launch launch = {"hp_multiply_directly",
                        .buffers = {p.a.buffer, p.b.buffer, p.c.buffer, partial.buffer}, &arguments,
                        sizeof arguments};
    const int64_t total = shares * arguments.parts;
    const int64_t item_work = arguments.terms * DIRECT_COST * job->style->direct_rows;
    const int64_t at_once = job->work_limit / item_work;
    for (; arguments.first < total; arguments.first += at_once) {
        launch.items = hp_min(at_once, total - arguments.first);
        HP_TRY(hp_gpu_pace(job, (double)launch.items * (double)item_work));
        HP_TRY(hp_gpu_launch(job, program, launch));
    }
    launch.kernel = "hp_add_parts";
    launch.items = job->items * rows * columns;
    return arguments.parts > 1 ? hp_gpu_launch(job, program, launch) : HP_OK;
}

static hp_status multiply_directly(hp_gpu_job *job, hp_gpu_product p) {
    hp_gpu_program program;
    HP_TRY(hp_gpu_program_flat(job, HP_PROGRAM_DIRECT, &program));
    /* A work item has several rows, so a thin result must stand upright. */
    const int64_t rows = p.c.layout.rows, columns = p.c.layout.columns;
    if (hp_min(rows, columns) < job->style->direct_rows ? rows < columns : hp_gpu_runs_down(&p.c))
        p = transposed(p);
    const int64_t fitting = job->space_limit / (job->items * rows * columns * job->size);
    const int64_t most_parts = hp_min(hp_max(fitting, 1), MAX_PARTS), step = most_parts * MAX_TERMS;
    for (int64_t first = 0; first < p.a.layout.columns; first += step)
        HP_TRY(multiply_in_parts(job, &program, terms_of(p, first, step), most_parts));
    return HP_OK;
}

/* The tiled product */

/* The length of nearly equal pieces of `total`, in whole grains, and no longer than `most` unless
 * one grain is. */
static int64_t even_step(int64_t total, int64_t most, int64_t grain) {
    const int64_t longest = hp_max(most / grain, 1) * grain;
    return hp_round_up(hp_divide_up(total, hp_divide_up(total, longest)), grain);
}

static int64_t packed_depth(const hp_gpu_job *job, const hp_gpu_product *p,
                            const hp_gpu_shape *tile) {
    return even_step(p->a.layout.columns, job->style->chunk_depth, tile->depth);
}

static int64_t count_tiles(const hp_gpu_matrix *c, const hp_gpu_shape *tile) {
    return hp_divide_up(c->layout.rows, tile->rows) *
           hp_divide_up(c->layout.columns, tile->columns);
}

/* Packs b once, and a in pieces of `row_step` rows. */
static hp_status multiply_chunk(hp_gpu_job *job, const hp_gpu_program *program, hp_gpu_product p,
                                int64_t row_step) {
    const hp_gpu_shape *tile = &program->shape;
    const int64_t depth = hp_round_up(p.a.layout.columns, tile->depth);
    hp_buffer a, b;
    HP_TRY(hp_gpu_pack(job, p.b, depth, tile->columns, HP_SPACE_B, &b));
    for (int64_t row = 0; row < p.c.layout.rows; row += row_step) {
        const hp_gpu_matrix left = hp_gpu_part(p.a, row, 0, row_step, INT64_MAX);
        const hp_gpu_matrix c = hp_gpu_part(p.c, row, 0, row_step, INT64_MAX);
        HP_TRY(hp_gpu_pace(job, (double)(job->items * depth) *
                                    (double)(c.layout.rows * c.layout.columns)));
        HP_TRY(hp_gpu_pack(job, hp_gpu_transposed(left), depth, tile->rows, HP_SPACE_A, &a));
        const hp_tile_arguments arguments = {job->stack, c.layout,
                                             hp_gpu_weights(job, p.alpha, p.beta), depth};
        HP_TRY(
            hp_gpu_launch(job, program,
                          (hp_launch){"hp_multiply_tiles", job->items * count_tiles(&c, tile),
                                      .buffers = {a, b, c.buffer}, &arguments, sizeof arguments}));
    }
    return HP_OK;
}

static hp_status multiply_by_tiles(hp_gpu_job *job, const hp_gpu_program *program,
                                   hp_gpu_product p) {
    const hp_gpu_shape *tile = &program->shape;
    const int64_t depth = packed_depth(job, &p, tile);
    const int64_t lines = job->space_limit / (job->items * depth * job->size);
    const int64_t area = job->work_limit / (job->items * depth); /* of c, in one launch */
    const int64_t column_step =
        even_step(p.c.layout.columns, hp_min(lines, area / tile->rows), tile->columns);
    const int64_t row_step =
        even_step(p.c.layout.rows, hp_min(lines, area / column_step), tile->rows);
    for (int64_t column = 0; column < p.c.layout.columns; column += column_step) {
        hp_gpu_product band = p;
        band.b = hp_gpu_part(p.b, 0, column, INT64_MAX, column_step);
        band.c = hp_gpu_part(p.c, 0, column, INT64_MAX, column_step);
        for (int64_t first = 0; first < p.a.layout.columns; first += depth)
            HP_TRY(multiply_chunk(job, program, terms_of(band, first, depth), row_step));
    }
    return HP_OK;
}

/* The choice between them */

/* Estimates the cost of a product in this tile, with its padding and its idle units. A member with
 * few sums loads more for each, but a tuned tile is known to be the quickest all the same. */
static double tiled_cost(const hp_gpu_job *job, const hp_gpu_product *p, int64_t items,
                         const hp_gpu_shape *tile) {
    const double units = (double)job->info.units;
    const double tiles = fmax((double)items * (double)count_tiles(&p->c, tile), units);
    const double loads = tile->members > 1 && !tile->is_tuned
                             ? 2.0 / tile->member_rows + 2.0 / tile->member_columns
                             : 0.5;
    const double lines = (double)(hp_round_up(p->c.layout.rows, tile->rows) +
                                  hp_round_up(p->c.layout.columns, tile->columns));
    const double term =
        tiles * tile->rows * tile->columns * (0.5 + loads) + PACKING_COST * (double)items * lines;
    return term * (double)hp_round_up(p->a.layout.columns, tile->depth) + LAUNCHES_COST * units;
}

enum { NO_TILE = -1 };

static hp_gpu_shapes tiles_of(const hp_gpu_job *job) {
    return hp_gpu_tile_shapes(&job->info, job->working, job->tiling, job->device->trial != NULL);
}

/* Chooses the cheapest tile, or NO_TILE for a direct product. The last shape is a candidate only if
 * there is no other, and a tuning trial always runs its own tile. */
static int choose_tile(const hp_gpu_job *job, const hp_gpu_product *p, int64_t items,
                       const hp_gpu_shapes *tiles) {
    if (job->device->trial)
        return 0;
    int best = NO_TILE;
    double least = DIRECT_COST * (double)items * (double)p->c.layout.rows *
                   (double)p->c.layout.columns * (double)p->a.layout.columns;
    for (int i = 0; i < hp_max(tiles->count - 1, 1); i++) {
        const double cost = tiled_cost(job, p, items, &tiles->at[i]);
        best = cost < least ? i : best;
        least = fmin(cost, least);
    }
    return best;
}

static hp_gpu_product with_rows_along_memory(hp_gpu_product p) {
    return hp_gpu_runs_down(&p.c) ? transposed(p) : p;
}

int64_t hp_gpu_gemm_capacity(const hp_gpu_job *job, hp_gpu_product product, int64_t items) {
    const hp_gpu_product p = with_rows_along_memory(product);
    const hp_gpu_shapes tiles = tiles_of(job);
    const int chosen = choose_tile(job, &p, items, &tiles);
    if (chosen == NO_TILE)
        return items;
    const hp_gpu_shape *tile = &tiles.at[chosen];
    const int64_t rows = hp_round_up(p.c.layout.rows, tile->rows);
    const int64_t columns = hp_round_up(p.c.layout.columns, tile->columns);
    const int64_t depth = packed_depth(job, &p, tile);
    return hp_min(job->space_limit / (hp_max(rows, columns) * depth * job->size),
                  job->work_limit / depth / rows / columns);
}

hp_status hp_gpu_gemm(hp_gpu_job *job, hp_gpu_product product) {
    if (product.c.layout.rows == 0 || product.c.layout.columns == 0)
        return HP_OK;
    const hp_gpu_product p = with_rows_along_memory(product);
    const hp_gpu_shapes tiles = tiles_of(job);
    const int chosen = choose_tile(job, &p, job->items, &tiles);
    /* The workspaces of packed operands belong to the device's own queue. */
    if (chosen == NO_TILE || job->queue)
        return multiply_directly(job, p);
    hp_gpu_program program;
    HP_TRY(hp_gpu_program_choose(job, HP_PROGRAM_TILES, &tiles, chosen, &program));
    return multiply_by_tiles(job, &program, p);
}
