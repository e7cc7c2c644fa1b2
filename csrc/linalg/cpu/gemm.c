/* Goto's blocked product, mirrored for results in C order.
 *
 * In each step the team packs one block of a, which all share. Members then claim parts of c, pack
 * the block of b that a part needs into their own L2, and sweep along c's rows. */
#include "linalg/cpu/gemm.h"

#include <stdatomic.h>

#include "linalg/cpu/packed.h"

enum {
    UNPACKED_LIMIT = 160, /* multiply-adds */
    NARROW_LIMIT = 4,     /* columns */
    PART_TILES = 8,       /* the height of the smallest part of c that a member claims */
    SLAB_TILES = 32,      /* the height of a tall product's slabs, whose left block fits in L2 */
};

typedef struct {
    const hp_product_kernels *kernels;
    const hp_product *product;
    char *left;   /* shared */
    char *rights; /* one for each member */
    int64_t right_bytes;
    _Atomic int64_t next; /* the first part, or slab, that is unclaimed */
} product_job;

/* Claims a share of what is left: long runs at first, which pack each block of b once, and short
 * ones at the end, so that members finish together even if their speeds differ. */
static hp_range claim_parts(product_job *job, int64_t parts, hp_member member) {
    const int64_t divisor = member.team_size > 1 ? 2 * member.team_size : 1;
    int64_t first = atomic_load(&job->next), count = 0;
    do {
        count = hp_divide_up(parts - first, divisor);
    } while (count > 0 && !atomic_compare_exchange_weak(&job->next, &first, first + count));
    return (hp_range){first, count};
}

/* Parts are numbered down each strip of columns in turn. */
static void multiply_parts(product_job *job, const hp_product *step, hp_member member) {
    const hp_product_kernels *kernels = job->kernels;
    const int64_t depth = step->b.rows, height = PART_TILES * kernels->tile_rows;
    const int64_t width =
        hp_even_piece(step->c.columns, kernels->block_columns, kernels->tile_columns);
    const int64_t per_strip = hp_divide_up(step->c.rows, height);
    const int64_t parts = per_strip * hp_divide_up(step->c.columns, width);
    char *right = job->rights + member.index * job->right_bytes;
    int64_t packed_column = -1;
    for (hp_range run; (run = claim_parts(job, parts, member)).count > 0;) {
        for (int64_t part = run.first; part < run.first + run.count; part++) {
            const int64_t row = part % per_strip * height, column = part / per_strip * width;
            if (column != packed_column) {
                const hp_matrix b = hp_matrix_columns(step->b, column, width);
                kernels->pack_right(&b, right);
                packed_column = column;
            }
            const hp_matrix c =
                hp_matrix_columns(hp_matrix_rows(step->c, row, height), column, width);
            hp_packed_multiply(kernels, depth, job->left + row * depth * kernels->size, right,
                               step->weights, c);
        }
    }
}

static void multiply_step(product_job *job, const hp_product *step, hp_member member) {
    const hp_product_kernels *kernels = job->kernels;
    const hp_range mine = hp_member_share(member, step->a.rows, kernels->tile_rows);
    const hp_matrix a = hp_matrix_rows(step->a, mine.first, mine.count);
    kernels->pack_left(&a, job->left + mine.first * a.columns * kernels->size);
    if (member.index == 0)
        atomic_store_explicit(&job->next, 0, memory_order_relaxed);
    hp_team_wait(member);
    multiply_parts(job, step, member);
    hp_team_wait(member);
}

static void multiply_blocks(void *context, hp_member member) {
    product_job *job = context;
    const hp_product_kernels *kernels = job->kernels;
    const hp_product *whole = job->product;
    const int64_t height = hp_even_piece(whole->c.rows, kernels->block_rows, kernels->tile_rows);
    const int64_t depth = hp_even_piece(whole->b.rows, kernels->block_depth, 1);
    for (int64_t i = 0; i < whole->c.rows; i += height) {
        for (int64_t p = 0; p < whole->b.rows; p += depth) {
            const hp_product step = {
                .a = hp_matrix_columns(hp_matrix_rows(whole->a, i, height), p, depth),
                .b = hp_matrix_rows(whole->b, p, depth),
                .c = hp_matrix_rows(whole->c, i, height),
                .weights = {whole->weights.alpha, p == 0 ? whole->weights.beta : 1},
            };
            multiply_step(job, &step, member);
        }
    }
}

/* A tall product uses each sliver of a too briefly to pay for sharing it. Members take slabs of
 * rows instead, and work alone. */
static void multiply_slabs(void *context, hp_member member) {
    product_job *job = context;
    const hp_product_kernels *kernels = job->kernels;
    const int64_t height = SLAB_TILES * kernels->tile_rows;
    const int64_t depth = hp_min(job->product->b.rows, kernels->block_depth);
    hp_product slab = *job->product;
    product_job alone = {
        .kernels = kernels,
        .product = &slab,
        .left = job->left + member.index * height * depth * kernels->size,
        .rights = job->rights + member.index * job->right_bytes,
    };
    for (int64_t i; (i = atomic_fetch_add(&job->next, 1) * height) < job->product->c.rows;) {
        slab.a = hp_matrix_rows(job->product->a, i, height);
        slab.c = hp_matrix_rows(job->product->c, i, height);
        multiply_blocks(&alone, (hp_member){0, 1});
    }
}

static int64_t left_bytes(const hp_product_kernels *kernels, const hp_product *product,
                          int threads) {
    const int64_t most = hp_max(kernels->block_rows, kernels->tile_rows * SLAB_TILES * threads);
    return hp_packed_left_bytes(kernels, hp_min(product->a.rows, most),
                                hp_min(product->a.columns, kernels->block_depth));
}

static int64_t right_bytes(const hp_product_kernels *kernels, const hp_product *product) {
    return hp_packed_right_bytes(kernels, hp_min(product->b.rows, kernels->block_depth),
                                 hp_min(product->b.columns, kernels->block_columns));
}

static void multiply_packed(const hp_product_kernels *kernels, const hp_product *product,
                            hp_crew crew) {
    product_job job = {
        .kernels = kernels,
        .product = product,
        .left = crew.workspace,
        .rights = crew.workspace + left_bytes(kernels, product, crew.threads),
        .right_bytes = right_bytes(kernels, product),
    };
    const bool tall = product->c.columns <= kernels->block_columns &&
                      product->c.rows >= kernels->tile_rows * SLAB_TILES * 4 * crew.threads;
    hp_team_run(crew.threads, tall ? multiply_slabs : multiply_blocks, &job);
}

static void multiply_unpacked_share(void *context, hp_member member) {
    const product_job *job = context;
    hp_product share = *job->product;
    const hp_range mine = hp_member_share(member, share.c.rows, job->kernels->tile_columns);
    share.a = hp_matrix_rows(share.a, mine.first, mine.count);
    share.c = hp_matrix_rows(share.c, mine.first, mine.count);
    job->kernels->multiply_unpacked(&share);
}

/* Rows too short to fill a vector, in a as in c: many points under one small map, say. */
static bool is_narrow(const hp_product_kernels *kernels, const hp_product *product) {
    return product->a.row_stride != kernels->size && product->b.rows <= NARROW_LIMIT &&
           product->b.columns <= NARROW_LIMIT;
}

static hp_product transposed(const hp_product *product) {
    return (hp_product){hp_matrix_transposed(product->b), hp_matrix_transposed(product->a),
                        hp_matrix_transposed(product->c), product->weights};
}

/* Makes a vector c a column, and otherwise makes c's rows contiguous if its columns are. */
static hp_product oriented(const hp_product_kernels *kernels, const hp_product *product) {
    const hp_matrix c = product->c;
    const bool by_columns = c.row_stride == kernels->size && c.column_stride != kernels->size;
    return c.columns > 1 && (c.rows == 1 || by_columns) ? transposed(product) : *product;
}

static double count_multiply_adds(const hp_product *product) {
    return (double)product->c.rows * (double)product->c.columns * (double)product->b.rows;
}

double hp_cpu_gemm_work(const hp_product *product) {
    const double m = (double)product->c.rows, n = (double)product->c.columns;
    const double elements = m * n + (m + n) * (double)product->b.rows;
    return count_multiply_adds(product) + HP_WORK_PER_ELEMENT * elements / 2;
}

int64_t hp_cpu_gemm_workspace(const hp_product_kernels *kernels, const hp_product *product,
                              int threads) {
    const hp_product turned = oriented(kernels, product);
    if (turned.c.columns == 1)
        return 0;
    return left_bytes(kernels, &turned, threads) + threads * right_bytes(kernels, &turned);
}

void hp_cpu_gemm(const hp_product_kernels *kernels, const hp_product *product, hp_crew crew) {
    const bool native = product->a.dtype == kernels->dtype && product->b.dtype == kernels->dtype;
    if (native && count_multiply_adds(product) <= UNPACKED_LIMIT) {
        kernels->multiply_unpacked(product);
        return;
    }
    const hp_product turned = oriented(kernels, product);
    crew.threads = hp_threads_for(hp_cpu_gemm_work(product), crew.threads);
    if (native && is_narrow(kernels, &turned))
        hp_team_run(crew.threads, multiply_unpacked_share,
                    &(product_job){.kernels = kernels, .product = &turned});
    else if (turned.c.columns == 1)
        hp_cpu_gemv(kernels, &turned, crew.threads);
    else
        multiply_packed(kernels, &turned, crew);
}
