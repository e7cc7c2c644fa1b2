#include "linalg/cpu/misfits.h"

enum { BAND = 16 }; /* rows of a that are converted at once, if they must be */

typedef struct {
    const hp_cpu_call *call;
    hp_matrix a, x, b; /* the unknowns of a right side are a contiguous row of x */
    char *bands;
} misfit_job;

static int64_t band_bytes(const hp_cpu_call *call) {
    const hp_matrix a = call->a.first;
    const hp_product_kernels *kernels = call->kernels.product;
    return hp_has_usable_rows(kernels, a) ? 0 : BAND * a.columns * kernels->size;
}

static int64_t solution_bytes(const hp_cpu_call *call) {
    return call->b.first.rows * call->b.first.columns * call->kernels.product->size;
}

static int64_t workspace_bytes(const void *call, int threads) {
    return solution_bytes(call) + threads * band_bytes(call);
}

static void check_share(void *context, hp_member member) {
    const misfit_job *job = context;
    const hp_kernels kernels = job->call->kernels;
    const int64_t bytes = band_bytes(job->call);
    const hp_range mine = hp_member_share(member, job->a.rows, BAND);
    for (int64_t i = mine.first; i < mine.first + mine.count; i += BAND) {
        const hp_matrix given = hp_matrix_rows(job->a, i, BAND),
                        b = hp_matrix_rows(job->b, i, BAND);
        hp_matrix rows = given;
        if (hp_stops_before(HP_WORK_PER_ELEMENT * hp_matrix_area(rows)))
            return;
        if (bytes) {
            rows = hp_matrix_dense(kernels.product, job->bands + member.index * bytes, given.rows,
                                   given.columns);
            kernels.product->convert(&given, &rows);
        }
        kernels.elimination->find_misfits(&rows, &job->x, &b);
    }
}

static void check_item(const void *context, int64_t item, hp_resources resources) {
    const hp_cpu_call *call = context;
    const hp_matrix x = hp_matrix_transposed(hp_cpu_item(call->b, item));
    misfit_job job = {
        call, hp_cpu_item(call->a, item),
        hp_matrix_dense(call->kernels.product, resources.workspace, x.rows, x.columns),
        hp_cpu_item(call->target, item), resources.workspace + solution_bytes(call)};
    call->kernels.product->convert(&x, &job.x);
    hp_team_run(resources.threads, resources.seconds, check_share, &job);
}

hp_batch hp_cpu_misfits(const hp_cpu_call *call) {
    const double terms = hp_matrix_area(call->a.first) * (double)call->b.first.columns;
    return (hp_batch){call->items, HP_WORK_PER_ELEMENT * terms, call, workspace_bytes, check_item,
                      true};
}
