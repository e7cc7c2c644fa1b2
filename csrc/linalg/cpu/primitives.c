/* The host's table of primitives. Each runs a routine for one matrix over the items of a stack. */
#include "linalg/primitives.h"

#include <stdatomic.h>

#include "base/threads.h"
#include "device/journal.h"
#include "linalg/cpu/gemm.h"
#include "linalg/cpu/lu.h"
#include "linalg/cpu/misfits.h"
#include "linalg/cpu/passes.h"
#include "linalg/cpu/small.h"
#include "linalg/cpu/triangular.h"
#include "linalg/tuning.h"

typedef hp_cpu_stack stack;
typedef hp_cpu_call call;

static stack stack_of(const hp_view *view, const hp_view *target, hp_kernels kernels) {
    const int64_t *shape = view->shape + view->ndim - 2, *strides = view->strides + view->ndim - 2;
    /* The stride of an axis of length 1 means nothing: let it count as contiguous. */
    const int64_t size = hp_dtype_size(view->dtype);
    return (stack){view,
                   {hp_host_address(view->buffer), shape[0], shape[1],
                    shape[0] > 1 ? strides[0] : size, shape[1] > 1 ? strides[1] : size,
                    view->dtype == target->dtype ? kernels.product->dtype : view->dtype}};
}

static call call_on(const hp_device *device, const hp_view *target, const hp_view *a,
                    const hp_view *b) {
    call result = {.kernels = hp_tuning_kernels(device, target->dtype),
                   .items = hp_view_items(target)};
    result.target = stack_of(target, target, result.kernels);
    if (a)
        result.a = stack_of(a, target, result.kernels);
    if (b)
        result.b = stack_of(b, target, result.kernels);
    return result;
}

/* Describes a call as a batch whose cost is one pass over the target. Empty matrices make an empty
 * batch. */
static hp_batch batch_of(const call *self, void (*run_item)(const void *, int64_t, hp_resources)) {
    const double elements = (double)self->target.first.rows * (double)self->target.first.columns;
    return (hp_batch){.items = elements > 0 ? self->items : 0,
                      .item_work = HP_WORK_PER_ELEMENT * elements,
                      .context = self,
                      .run_item = run_item};
}

static hp_status run(const hp_device *device, const char *name, const hp_batch *batch,
                     hp_error *error) {
    hp_event event = hp_journal_begin(device, HP_EVENT_KERNEL, name, 0);
    HP_TRY(hp_batch_run(batch, error));
    hp_journal_add(device, &event);
    return HP_OK;
}

/* passes */

static hp_status copy(const hp_device *device, const hp_view *from, const hp_view *to,
                      hp_error *error) {
    hp_view source, target;
    hp_view_copy(&source, from);
    hp_view_copy(&target, to);
    hp_views_merge_axes(&source, &target);
    const call self = call_on(device, &target, &source, NULL);
    const hp_batch batch = batch_of(&self, hp_cpu_copy_item);
    return run(device, "copy", &batch, error);
}

static hp_status scale(const hp_device *device, hp_scalar factor, const hp_view *c,
                       hp_error *error) {
    call self = call_on(device, c, NULL, NULL);
    self.weights = (hp_weights){1, factor};
    const hp_batch batch = batch_of(&self, hp_cpu_scale_item);
    return run(device, "scale", &batch, error);
}

static hp_status norm(const hp_device *device, const hp_view *a, double weight, double *norms,
                      hp_error *error) {
    call self = call_on(device, a, NULL, NULL);
    self.weight = weight;
    self.norms = norms;
    const hp_batch batch = batch_of(&self, hp_cpu_norm_item);
    return run(device, "norm", &batch, error);
}

static hp_status find_misfits(const hp_device *device, const hp_view *a, const hp_view *x,
                              const hp_view *b, hp_error *error) {
    const call self = call_on(device, b, a, x);
    const hp_batch batch = hp_cpu_misfits(&self);
    return run(device, "find_misfits", &batch, error);
}

static hp_status swap_rows(const hp_device *device, const hp_view *pivots, bool undo,
                           const hp_view *x, hp_error *error) {
    call self = call_on(device, x, NULL, NULL);
    self.pivots = pivots;
    self.undo = undo;
    const hp_batch batch = batch_of(&self, hp_cpu_swap_item);
    return run(device, "swap_rows", &batch, error);
}

/* gemm */

static hp_product product_of(const call *self, int64_t item) {
    return (hp_product){hp_cpu_item(self->a, item), hp_cpu_item(self->b, item),
                        hp_cpu_item(self->target, item), self->weights};
}

static int64_t gemm_workspace(const void *context, int threads) {
    const call *self = context;
    const hp_product product = product_of(self, 0);
    return hp_cpu_gemm_workspace(self->kernels.product, &product, threads);
}

static void gemm_item(const void *context, int64_t item, hp_resources resources) {
    const call *self = context;
    const hp_product product = product_of(self, item);
    hp_cpu_gemm(self->kernels.product, &product, resources);
}

/* Chooses the kernels for small products by the length of c's rows. A row that fills only an AVX2
 * vector is faster in that than with one matrix in each AVX-512 lane. */
static hp_kernels kernels_for_rows_of(hp_matrix c, hp_isa isa) {
    const bool fills_half = c.columns * hp_dtype_size(c.dtype) / 32 == 1;
    return hp_kernels_select(c.dtype, isa == HP_ISA_AVX512 && fills_half ? HP_ISA_AVX2 : isa);
}

static hp_status gemm(const hp_device *device, hp_scalar alpha, const hp_view *a, const hp_view *b,
                      hp_scalar beta, const hp_view *c, hp_error *error) {
    call self = call_on(device, c, a, b);
    self.weights = (hp_weights){alpha, beta};
    const hp_product first = {self.a.first, self.b.first, self.target.first, self.weights};
    hp_batch batch = batch_of(&self, gemm_item);
    batch.item_work = hp_cpu_gemm_work(&first);
    batch.workspace_bytes = gemm_workspace;
    batch.may_shrink = true;
    if (hp_cpu_suits_lanes(&self)) {
        self.kernels = kernels_for_rows_of(self.target.first, device->isa);
        batch = hp_cpu_small_products(&self);
    }
    return run(device, "gemm", &batch, error);
}

/* substitute */

static hp_triangular_system system_of(const call *self, int64_t item) {
    return (hp_triangular_system){self->kernels, hp_cpu_item(self->a, item), self->triangle,
                                  hp_cpu_item(self->target, item)};
}

static int64_t substitute_workspace(const void *context, int threads) {
    const hp_triangular_system system = system_of(context, 0);
    return hp_cpu_substitute_workspace(&system, threads);
}

static void substitute_item(const void *context, int64_t item, hp_resources resources) {
    const hp_triangular_system system = system_of(context, item);
    hp_cpu_substitute(&system, resources);
}

static hp_status substitute(const hp_device *device, const hp_view *t, hp_triangle triangle,
                            const hp_view *x, hp_error *error) {
    call self = call_on(device, x, t, NULL);
    self.triangle = triangle;
    const hp_triangular_system first = {self.kernels, self.a.first, triangle, self.target.first};
    hp_batch batch = batch_of(&self, substitute_item);
    batch.item_work = hp_cpu_substitute_work(&first);
    batch.workspace_bytes = substitute_workspace;
    return run(device, "substitute", &batch, error);
}

/* factor */

static int64_t factor_workspace(const void *context, int threads) {
    const call *self = context;
    return hp_cpu_factor_workspace(self->kernels, self->target.first, threads);
}

static void factor_item(const void *context, int64_t item, hp_resources resources) {
    const call *self = context;
    hp_cpu_factor(self->kernels, hp_cpu_item(self->target, item), hp_cpu_pivots(self, item),
                  resources);
}

static hp_status factor(const hp_device *device, const hp_view *a, const hp_view *pivots,
                        hp_error *error) {
    call self = call_on(device, a, NULL, NULL);
    self.pivots = pivots;
    hp_batch batch = batch_of(&self, factor_item);
    batch.item_work = hp_cpu_factor_work(self.target.first);
    batch.workspace_bytes = factor_workspace;
    if (self.target.first.rows == self.target.first.columns && hp_cpu_suits_lanes(&self))
        batch = hp_cpu_small_factors(&self);
    return run(device, "factor", &batch, error);
}

/* solve_small */

static hp_status run_small_solves(const hp_device *device, const call *self, hp_error *error) {
    const hp_batch batch = hp_cpu_small_solves(self);
    return run(device, "solve_small", &batch, error);
}

static hp_status solve_small(const hp_device *device, const hp_view *a, const hp_view *b,
                             const hp_view *x, const hp_view *findings, hp_error *error) {
    call self = call_on(device, x, a, b);
    _Atomic bool unused = true;
    if (findings) {
        self.findings = stack_of(findings, x, self.kernels);
        self.is_sound = &unused;
    }
    return run_small_solves(device, &self, error);
}

static hp_status solve_small_and_vouch(const hp_device *device, const hp_view *a, const hp_view *b,
                                       const hp_view *x, bool *is_sound, hp_error *error) {
    call self = call_on(device, x, a, b);
    _Atomic bool verdict = true;
    self.is_sound = &verdict;
    HP_TRY(run_small_solves(device, &self, error));
    *is_sound = verdict;
    return HP_OK;
}

static hp_status reduce(const hp_device *device, const hp_view *leaf, int64_t top,
                        const hp_pivot_rule *rule, hp_buffer choices, hp_error *error) {
    (void)error;
    const call self = call_on(device, leaf, NULL, NULL);
    hp_event event = hp_journal_begin(device, HP_EVENT_KERNEL, "reduce", 0);
    self.kernels.elimination->reduce(&self.target.first, top, rule, hp_host_address(choices));
    hp_journal_add(device, &event);
    return HP_OK;
}

/* solve_small pays for a stack of any length: even with one lane in use, it is quicker than the
 * separate steps. */
static int64_t least_small_stack(const hp_device *device) {
    (void)device;
    return 1;
}

/* A batch takes about each thread's share of the caches, so that one primitive leaves it there for
 * the next. */
static int64_t batch_bytes(const hp_device *device) {
    (void)device;
    return (int64_t)hp_thread_limit() << 20;
}

const hp_primitives hp_cpu_primitives = {
    .batch_bytes = batch_bytes,
    .least_small_stack = least_small_stack,
    .copy = copy,
    .scale = scale,
    .norm = norm,
    .find_misfits = find_misfits,
    .swap_rows = swap_rows,
    .gemm = gemm,
    .substitute = substitute,
    .factor = factor,
    .solve_small = solve_small,
    .solve_small_and_vouch = solve_small_and_vouch,
    .reduce = reduce,
};
