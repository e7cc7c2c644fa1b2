#include "linalg/cpu/small.h"

/* A bundle, and the room for its dense copies if its stack has another layout or type. */
typedef struct {
    hp_bundle bundle;
    const hp_cpu_stack *stack;
    int64_t first, count; /* its items; the other lanes repeat the last */
    char *room;
} holder;

static int64_t bundle_bytes(const hp_cpu_call *call, const hp_cpu_stack *stack) {
    const hp_matrix m = stack->first;
    const hp_product_kernels *kernels = call->kernels.product;
    const bool is_dense = m.dtype == kernels->dtype && m.column_stride == kernels->size &&
                          (m.rows == 1 || m.row_stride == m.columns * kernels->size);
    return is_dense ? 0 : call->kernels.small->lanes * m.rows * m.columns * kernels->size;
}

static int64_t workspace_bytes(const void *context, int threads) {
    (void)threads;
    const hp_cpu_call *call = context;
    return bundle_bytes(call, &call->a) + bundle_bytes(call, &call->b) +
           bundle_bytes(call, &call->target);
}

static hp_matrix copy_in_lane(const hp_cpu_call *call, const holder *self, int64_t lane) {
    const hp_matrix m = self->stack->first;
    char *data = self->room + lane * m.rows * m.columns * call->kernels.product->size;
    return hp_matrix_dense(call->kernels.product, data, m.rows, m.columns);
}

/* Takes its room from the crew's workspace. */
static void hold(const hp_cpu_call *call, const hp_cpu_stack *stack, int64_t number, bool is_read,
                 hp_crew *crew, holder *self) {
    const int64_t lanes = call->kernels.small->lanes, bytes = bundle_bytes(call, stack);
    self->stack = stack;
    self->first = number * lanes;
    self->count = hp_min(lanes, hp_cpu_count_items(call) - self->first);
    self->room = bytes ? crew->workspace : NULL;
    crew->workspace += bytes;
    self->bundle.rows = (int)stack->first.rows;
    self->bundle.columns = (int)stack->first.columns;
    hp_view_addresses(stack->view, stack->view->ndim - 2, self->first, self->count,
                      self->bundle.items);
    for (int64_t lane = 0; self->room && lane < self->count; lane++) {
        const hp_matrix copy = copy_in_lane(call, self, lane);
        hp_matrix item = stack->first;
        item.data = self->bundle.items[lane];
        if (is_read)
            call->kernels.product->convert(&item, &copy);
        self->bundle.items[lane] = copy.data;
    }
    for (int64_t lane = self->count; lane < lanes; lane++)
        self->bundle.items[lane] = self->bundle.items[lane - 1];
}

static void write_back(const hp_cpu_call *call, const holder *self) {
    for (int64_t lane = 0; self->room && lane < self->count; lane++) {
        const hp_matrix copy = copy_in_lane(call, self, lane);
        const hp_matrix item = hp_cpu_item(*self->stack, self->first + lane);
        call->kernels.product->convert(&copy, &item);
    }
}

/* Then a product needs no lanes, and is spared the transpositions into them. */
static bool fills_a_vector(const hp_cpu_call *call) {
    const hp_matrix c = call->target.first;
    return c.columns * hp_dtype_parts(c.dtype) >= call->kernels.small->lanes;
}

static void multiply_bundle(const void *context, int64_t number, hp_crew crew) {
    const hp_cpu_call *call = context;
    holder a, b, c;
    hold(call, &call->a, number, true, &crew, &a);
    hold(call, &call->b, number, true, &crew, &b);
    hold(call, &call->target, number, call->weights.beta != 0, &crew, &c);
    if (fills_a_vector(call))
        call->kernels.product->multiply_each(&a.bundle, &b.bundle, call->weights, &c.bundle,
                                             c.count);
    else
        call->kernels.small->multiply(&a.bundle, &b.bundle, call->weights, &c.bundle);
    write_back(call, &c);
}

static void factor_bundle(const void *context, int64_t number, hp_crew crew) {
    const hp_cpu_call *call = context;
    holder a;
    int32_t *pivots[HP_MAX_LANES];
    hold(call, &call->target, number, true, &crew, &a);
    for (int64_t lane = 0; lane < call->kernels.small->lanes; lane++)
        pivots[lane] = hp_cpu_pivots(call, a.first + hp_min(lane, a.count - 1));
    call->kernels.small->factor(&a.bundle, pivots);
    write_back(call, &a);
}

static void solve_bundle(const void *context, int64_t number, hp_crew crew) {
    const hp_cpu_call *call = context;
    holder a, x, findings;
    hold(call, &call->a, number, true, &crew, &a);
    hold(call, &call->target, number, true, &crew, &x);
    if (call->b.view)
        hold(call, &call->b, number, false, &crew, &findings);
    call->kernels.small->solve(&a.bundle, &x.bundle, call->b.view ? &findings.bundle : NULL);
    write_back(call, &x);
}

static bool is_small(hp_matrix m) {
    return m.rows <= HP_SMALL && m.columns <= HP_SMALL;
}

bool hp_cpu_suits_lanes(const hp_cpu_call *call) {
    return call->kernels.small && is_small(call->a.first) && is_small(call->target.first) &&
           hp_cpu_count_items(call) >= call->kernels.small->lanes;
}

/* `depth` multiply-adds go into each element of the target. */
static hp_batch batch_of(const hp_cpu_call *call, int64_t depth,
                         void (*run_item)(const void *, int64_t, hp_crew)) {
    const int64_t lanes = call->kernels.small->lanes;
    const int64_t elements = call->target.first.rows * call->target.first.columns;
    return (hp_batch){.items = elements ? hp_divide_up(hp_cpu_count_items(call), lanes) : 0,
                      .item_work = (double)(lanes * elements * (depth + HP_WORK_PER_ELEMENT)),
                      .context = call,
                      .workspace_bytes = workspace_bytes,
                      .run_item = run_item};
}

hp_batch hp_cpu_small_products(const hp_cpu_call *call) {
    return batch_of(call, call->a.first.columns, multiply_bundle);
}

hp_batch hp_cpu_small_factors(const hp_cpu_call *call) {
    return batch_of(call, 4 * call->target.first.rows, factor_bundle);
}

hp_batch hp_cpu_small_solves(const hp_cpu_call *call) {
    return batch_of(call, 4 * call->a.first.rows * call->a.first.rows, solve_bundle);
}
