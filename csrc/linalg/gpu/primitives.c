/* The table of primitives for every device but the host, over the kernels of kernels/linalg. Each
 * says how much of its stack fits the workspaces, and runs a routine on such pieces. */
#include "linalg/primitives.h"

#include "linalg/gpu/elimination.h"
#include "linalg/gpu/gemm.h"
#include "linalg/gpu/passes.h"
#include "linalg/gpu/programs.h"
#include "linalg/scratch.h"

#define VIEWS(...) ((const hp_view *const[HP_GPU_OPERANDS]){__VA_ARGS__})

static int64_t rows_of(const hp_view *view) {
    return view->shape[view->ndim - 2];
}

static int64_t columns_of(const hp_view *view) {
    return view->shape[view->ndim - 1];
}

static hp_status copy_piece(hp_gpu_job *job, const hp_gpu_matrix *operands, const void *context) {
    (void)context;
    return hp_gpu_copy(job, operands[0], operands[1]);
}

static hp_status copy(const hp_device *device, const hp_view *from, const hp_view *to,
                      hp_error *error) {
    /* Whether a number is zero can only be told in its own type. */
    hp_gpu_job job = hp_gpu_job_of(device, to->dtype == HP_BOOL ? from->dtype : to->dtype, error);
    return hp_gpu_job_run(&job, VIEWS(from, to), INT64_MAX, copy_piece, NULL);
}

static hp_status scale_piece(hp_gpu_job *job, const hp_gpu_matrix *operands, const void *factor) {
    return hp_gpu_scale(job, *(const hp_scalar *)factor, operands[0]);
}

static hp_status scale(const hp_device *device, hp_scalar factor, const hp_view *c,
                       hp_error *error) {
    hp_gpu_job job = hp_gpu_job_of(device, c->dtype, error);
    return hp_gpu_job_run(&job, VIEWS(c), INT64_MAX, scale_piece, &factor);
}

static hp_status gemm_piece(hp_gpu_job *job, const hp_gpu_matrix *operands, const void *context) {
    const hp_gpu_product *first = context;
    return hp_gpu_gemm(
        job, (hp_gpu_product){operands[0], operands[1], operands[2], first->alpha, first->beta});
}

static hp_status gemm(const hp_device *device, hp_scalar alpha, const hp_view *a, const hp_view *b,
                      hp_scalar beta, const hp_view *c, hp_error *error) {
    hp_gpu_job job = hp_gpu_job_of(device, c->dtype, error);
    const int stack_ndim = c->ndim - 2;
    const hp_gpu_product first = {hp_gpu_first_matrix(&job, a, stack_ndim),
                                  hp_gpu_first_matrix(&job, b, stack_ndim),
                                  hp_gpu_first_matrix(&job, c, stack_ndim), alpha, beta};
    const int64_t capacity = hp_gpu_gemm_capacity(&job, first, hp_view_count(c, stack_ndim));
    return hp_gpu_job_run(&job, VIEWS(a, b, c), capacity, gemm_piece, &first);
}

typedef struct {
    double weight;
    double *on_host; /* NULL if the norms go into the second operand */
} norm_request;

static hp_status norm_piece(hp_gpu_job *job, const hp_gpu_matrix *operands, const void *context) {
    const norm_request *request = context;
    hp_gpu_matrix norms;
    HP_TRY(hp_gpu_norm(job, operands[0], request->weight, &norms));
    if (!request->on_host)
        return hp_gpu_copy(job, norms, operands[1]);
    return hp_scratch_download(job->device, norms.buffer, job->working, job->items,
                               request->on_host + job->first_item, job->error);
}

static hp_status take_norms(const hp_device *device, const hp_view *a, const hp_view *on_device,
                            norm_request request, hp_error *error) {
    hp_gpu_job job = hp_gpu_job_of(device, a->dtype, error);
    const int64_t capacity = job.space_limit / hp_gpu_norm_bytes(&job, rows_of(a), columns_of(a));
    return hp_gpu_job_run(&job, VIEWS(a, on_device), capacity, norm_piece, &request);
}

static hp_status norm(const hp_device *device, const hp_view *a, double weight, double *norms,
                      hp_error *error) {
    return take_norms(device, a, NULL, (norm_request){weight, norms}, error);
}

static hp_status queue_norm(const hp_device *device, const hp_view *a, double weight,
                            const hp_view *norms, hp_error *error) {
    return take_norms(device, a, norms, (norm_request){weight, NULL}, error);
}

static hp_status misfit_piece(hp_gpu_job *job, const hp_gpu_matrix *operands, const void *context) {
    (void)context;
    return hp_gpu_find_misfits(job, operands[0], operands[1], operands[2]);
}

static hp_status find_misfits(const hp_device *device, const hp_view *a, const hp_view *x,
                              const hp_view *b, hp_error *error) {
    hp_gpu_job job = hp_gpu_job_of(device, b->dtype, error);
    return hp_gpu_job_run(&job, VIEWS(a, x, b), INT64_MAX, misfit_piece, NULL);
}

static hp_status scramble_piece(hp_gpu_job *job, const hp_gpu_matrix *operands,
                                const void *weight) {
    return hp_gpu_scramble(job, *(const double *)weight, operands[0]);
}

static hp_status scramble(const hp_device *device, double weight, const hp_view *x,
                          hp_error *error) {
    hp_gpu_job job = hp_gpu_job_of(device, x->dtype, error);
    return hp_gpu_job_run(&job, VIEWS(x), INT64_MAX, scramble_piece, &weight);
}

static hp_status swap_piece(hp_gpu_job *job, const hp_gpu_matrix *operands, const void *undo) {
    return hp_gpu_swap_rows(job, operands[1], *(const bool *)undo, operands[0]);
}

static hp_status swap_rows(const hp_device *device, const hp_view *pivots, bool undo,
                           const hp_view *x, hp_error *error) {
    hp_gpu_job job = hp_gpu_job_of(device, x->dtype, error);
    return hp_gpu_job_run(&job, VIEWS(x, pivots), INT64_MAX, swap_piece, &undo);
}

/* How many matrices of this shape fit the workspaces. No workspace of an elimination is much larger
 * than its matrices. */
static int64_t fitting_matrices(const hp_gpu_job *job, int64_t rows, int64_t columns) {
    return job->space_limit / hp_max((rows + job->lanes - 1) * columns * job->size, 1);
}

static hp_status substitute_piece(hp_gpu_job *job, const hp_gpu_matrix *operands,
                                  const void *triangle) {
    return hp_gpu_substitute(job, operands[0], *(const hp_triangle *)triangle, operands[1]);
}

static hp_status substitute(const hp_device *device, const hp_view *t, hp_triangle triangle,
                            const hp_view *x, hp_error *error) {
    hp_gpu_job job = hp_gpu_job_of(device, x->dtype, error);
    const int64_t capacity = fitting_matrices(&job, rows_of(x), hp_max(rows_of(x), columns_of(x)));
    return hp_gpu_job_run(&job, VIEWS(t, x), capacity, substitute_piece, &triangle);
}

static hp_status factor_piece(hp_gpu_job *job, const hp_gpu_matrix *operands, const void *context) {
    (void)context;
    return hp_gpu_factor(job, operands[0], operands[1]);
}

static hp_status factor(const hp_device *device, const hp_view *a, const hp_view *pivots,
                        hp_error *error) {
    hp_gpu_job job = hp_gpu_job_of(device, a->dtype, error);
    const int64_t capacity = fitting_matrices(&job, rows_of(a), columns_of(a));
    return hp_gpu_job_run(&job, VIEWS(a, pivots), capacity, factor_piece, NULL);
}

static hp_status solve_small_piece(hp_gpu_job *job, const hp_gpu_matrix *operands,
                                   const void *context) {
    (void)context;
    const hp_gpu_matrix a = operands[0], x = operands[1], findings = operands[2];
    const hp_gpu_shapes shapes = hp_gpu_small_shapes(&job->info, job->working, a.layout.rows);
    const hp_small_arguments arguments = {job->stack, a.layout, x.layout, findings.layout};
    hp_gpu_program program;
    HP_TRY(hp_gpu_program_choose(job, HP_PROGRAM_SMALL, &shapes, 0, &program));
    return hp_gpu_launch(job, &program,
                         (hp_launch){"hp_solve_small", job->items,
                                     .buffers = {a.buffer, x.buffer, findings.buffer}, &arguments,
                                     sizeof arguments});
}

static hp_status solve_small(const hp_device *device, const hp_view *a, const hp_view *b,
                             const hp_view *x, const hp_view *findings, hp_error *error) {
    if (b != x)
        HP_TRY(hp_gpu_primitives.copy(device, b, x, error));
    hp_gpu_job job = hp_gpu_job_of(device, x->dtype, error);
    return hp_gpu_job_run(&job, VIEWS(a, x, findings), INT64_MAX, solve_small_piece, NULL);
}

static hp_status reduce(const hp_device *device, const hp_view *leaf, int64_t top,
                        const hp_pivot_rule *rule, hp_buffer choices, hp_error *error) {
    hp_gpu_job job = hp_gpu_job_of(device, leaf->dtype, error);
    job.reads_float64 = hp_dtype_real(leaf->dtype) == HP_FLOAT64;
    const hp_gpu_shapes shapes = hp_gpu_echelon_shapes(&job.info, job.working);
    const hp_echelon_arguments arguments = {leaf->strides[1] / job.size,
                                            top,
                                            rows_of(leaf) - HP_PROBES,
                                            columns_of(leaf),
                                            hp_gpu_number(&job, rule->floor).re,
                                            hp_gpu_number(&job, rule->noise).re,
                                            hp_gpu_number(&job, rule->most_noise).re};
    hp_gpu_program program;
    HP_TRY(hp_gpu_program_choose(&job, HP_PROGRAM_ECHELON, &shapes, 0, &program));
    return hp_gpu_launch(&job, &program,
                         (hp_launch){"hp_reduce", 1, .buffers = {leaf->buffer, choices}, &arguments,
                                     sizeof arguments});
}

static int64_t least_small_stack(const hp_device *device) {
    const hp_device_info info = hp_device_describe(device);
    return hp_gpu_long_stack(&info);
}

static int64_t batch_bytes(const hp_device *device) {
    const hp_device_info info = hp_device_describe(device);
    return hp_gpu_space_limit(&info);
}

const hp_primitives hp_gpu_primitives = {
    .batch_bytes = batch_bytes,
    .least_small_stack = least_small_stack,
    .copy = copy,
    .scale = scale,
    .norm = norm,
    .find_misfits = find_misfits,
    .queue_norm = queue_norm,
    .scramble = scramble,
    .swap_rows = swap_rows,
    .gemm = gemm,
    .substitute = substitute,
    .factor = factor,
    .solve_small = solve_small,
    .reduce = reduce,
};
