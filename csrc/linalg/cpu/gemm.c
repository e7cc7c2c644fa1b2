/* Runs a product's tasks on a team. division.h says what they are. */
#include "linalg/cpu/gemm.h"

#include <stdatomic.h>

#include "linalg/cpu/blocked.h"
#include "linalg/cpu/division.h"
#include "linalg/cpu/gemv.h"

enum {
    UNPACKED_LIMIT = 160, /* multiply-adds */
    SCALAR_LIMIT = 4,     /* columns */
};

typedef struct {
    const hp_product_kernels *kernels;
    hp_product product;
    int threads;
    hp_division division;
    int64_t partial_bytes, member_bytes;
    char *workspace; /* the result of each piece of the sums, and then each member's room */
    _Atomic int64_t drawn, arrivals;
} product_job;

static hp_matrix partial_result(const product_job *job, int64_t piece) {
    return hp_matrix_dense(job->kernels, job->workspace + piece * job->partial_bytes,
                           job->product.c.rows, job->product.c.columns);
}

static hp_product piece_of(const product_job *job, hp_task task) {
    hp_product piece = job->product;
    if (job->division.pieces == 1)
        return piece;
    return (hp_product){hp_matrix_columns(piece.a, task.terms.first, task.terms.count),
                        hp_matrix_rows(piece.b, task.terms.first, task.terms.count),
                        partial_result(job, task.piece),
                        {1, 0}};
}

static void run_task(const product_job *job, hp_task task, char *room) {
    hp_product part = piece_of(job, task);
    if (part.c.columns == 1) {
        hp_multiply_by_vector(job->kernels, &part, task.rows);
    } else if (task.rows.count > 0 && task.columns.count > 0) {
        part.a = hp_matrix_rows(part.a, task.rows.first, task.rows.count);
        part.b = hp_matrix_columns(part.b, task.columns.first, task.columns.count);
        part.c = hp_matrix_block(part.c, task.rows, task.columns);
        hp_blocked_multiply(job->kernels, &part, room);
    }
}

static void add_up_pieces(const product_job *job, hp_member member) {
    const hp_range mine = hp_member_share(member, job->product.c.rows, job->division.row_grain);
    const hp_matrix total = hp_matrix_rows(partial_result(job, 0), mine.first, mine.count);
    for (int64_t piece = 1; piece < job->division.pieces; piece++) {
        const hp_matrix term = hp_matrix_rows(partial_result(job, piece), mine.first, mine.count);
        job->kernels->store(&term, (hp_weights){1, 1}, &total);
    }
    const hp_matrix c = hp_matrix_rows(job->product.c, mine.first, mine.count);
    job->kernels->store(&total, job->product.weights, &c);
}

/* Draws the number of the next task from the shared counter. A member's first task is not drawn but
 * always the same, so it may still have the operands in its cache. For a vector, whose time is all
 * reading, that holds of every task. */
static int64_t next_task(product_job *job, hp_member member, int64_t last) {
    const int64_t tasks = hp_count_tasks(&job->division);
    if (job->division.columns == 1)
        return last + member.team_size;
    return tasks > member.team_size ? member.team_size + job->drawn++ : tasks;
}

static void run_tasks(void *context, hp_member member) {
    product_job *job = context;
    char *room = job->workspace + job->division.pieces * job->partial_bytes +
                 member.index * job->member_bytes;
    const int64_t tasks = hp_count_tasks(&job->division);
    for (int64_t number = member.index; number < tasks; number = next_task(job, member, number))
        run_task(job, hp_task_at(&job->division, number), room);
    if (job->division.pieces > 1) {
        job->arrivals++;
        hp_team_await(&job->arrivals, member.team_size);
        add_up_pieces(job, member);
    }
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

static bool is_native(const hp_product_kernels *kernels, const hp_product *product) {
    return product->a.dtype == kernels->dtype && product->b.dtype == kernels->dtype;
}

static bool is_tiny(const hp_product_kernels *kernels, const hp_product *product) {
    return is_native(kernels, product) && count_multiply_adds(product) <= UNPACKED_LIMIT;
}

/* Whether scalar code suits the product, because it is thin and no vector can take a row of c or a
 * column of a. An example is many points under one small map. */
static bool suits_scalars(const hp_product_kernels *kernels, const hp_product *product) {
    const hp_matrix a = product->a, c = product->c;
    const bool has_vectors = c.columns == 1
                                 ? a.row_stride == kernels->size
                                 : c.column_stride == kernels->size && c.dtype != HP_BOOL;
    return a.columns <= SCALAR_LIMIT && c.columns <= SCALAR_LIMIT && !has_vectors &&
           is_native(kernels, product);
}

static void run_scalars(void *context, hp_member member) {
    const product_job *job = context;
    const int64_t grain = job->kernels->tile_columns, most = grain << 14;
    const hp_range mine = hp_member_share(member, job->product.c.rows, grain);
    for (int64_t done = 0; done < mine.count; done += most) {
        hp_product part = job->product;
        part.a = hp_matrix_rows(part.a, mine.first + done, hp_min(most, mine.count - done));
        part.c = hp_matrix_rows(part.c, mine.first + done, part.a.rows);
        if (!hp_stops_before(hp_cpu_gemm_work(&part)))
            job->kernels->multiply_unpacked(&part);
    }
}

double hp_cpu_gemm_work(const hp_product *product) {
    const double m = (double)product->c.rows, n = (double)product->c.columns;
    const double elements = m * n + (m + n) * (double)product->b.rows;
    return count_multiply_adds(product) + HP_WORK_PER_ELEMENT * elements / 2;
}

/* The bytes of workspace for one thread. Rounding to tiles makes no cell larger than an even share
 * by more than one tile. */
static int64_t member_bytes(const product_job *job) {
    const hp_division *division = &job->division;
    hp_product cell = job->product;
    cell.a = hp_matrix_rows(cell.a, 0, division->rows / division->bands + division->row_grain + 1);
    return division->columns == 1 ? 0 : hp_blocked_workspace(job->kernels, &cell);
}

static void plan_job(product_job *job, const hp_product_kernels *kernels, const hp_product *product,
                     int threads) {
    job->kernels = kernels;
    job->product = oriented(kernels, product);
    job->threads = hp_threads_for(hp_cpu_gemm_work(product), threads);
    job->division = hp_divide(kernels, &job->product, job->threads);
    const int64_t result_bytes = product->c.rows * product->c.columns * kernels->size;
    job->partial_bytes =
        job->division.pieces > 1 ? hp_round_up(result_bytes, HP_PACK_ALIGNMENT) : 0;
    job->member_bytes = member_bytes(job);
}

int64_t hp_cpu_gemm_workspace(const hp_product_kernels *kernels, const hp_product *product,
                              int threads) {
    if (is_tiny(kernels, product))
        return 0;
    product_job job;
    plan_job(&job, kernels, product, threads);
    return job.division.pieces * job.partial_bytes + job.threads * job.member_bytes;
}

void hp_cpu_gemm(const hp_product_kernels *kernels, const hp_product *product,
                 hp_resources resources) {
    if (is_tiny(kernels, product)) {
        kernels->multiply_unpacked(product);
        return;
    }
    product_job job = {.workspace = resources.workspace};
    plan_job(&job, kernels, product, resources.threads);
    hp_team_run(job.threads, hp_seconds_of(hp_cpu_gemm_work(product)),
                suits_scalars(kernels, &job.product) ? run_scalars : run_tasks, &job);
}
