/* Feeds stacks of small matrices to the SIMD kernels, one bundle at a time. */
#include "linalg/cpu/small.h"

/* Costs in the units of parallel.h. Elimination takes longer to swap and divide than to
 * multiply. */
enum { WORK_PER_MATRIX = 64, WORK_PER_CUBE = 4 };

/* One stack's bundle, and the room for its dense copies if the stack has another layout or type. */
typedef struct {
    hp_bundle bundle;
    const hp_cpu_stack *stack;
    char *room;
    bool is_regular; /* its items are evenly spaced, and used where they lie */
    int64_t jump;    /* then the bytes from one bundle to the next */
} holder;

/* One thread's share of the items, a bundle at a time. Spare lanes repeat the last item. */
typedef struct {
    const hp_cpu_call *call;
    int64_t first, count, end;
    bool follows_on; /* this bundle is whole, and comes after another */
    char *workspace;
} run;

static bool next_bundle(run *self) {
    const int64_t lanes = self->call->kernels.small->lanes, before = self->count;
    self->first += before;
    self->count = hp_min(lanes, self->end - self->first);
    self->follows_on = before > 0 && self->count == lanes;
    const int64_t interval = 1024; /* items between two looks for Ctrl-C */
    return self->count > 0 &&
           (self->first % interval || !hp_stops_before(1024.0 * (double)interval));
}

static int64_t bundle_bytes(const hp_cpu_call *call, const hp_cpu_stack *stack) {
    const hp_matrix m = stack->first;
    const hp_product_kernels *kernels = call->kernels.product;
    const bool is_dense = m.dtype == kernels->dtype && m.column_stride == kernels->size &&
                          (m.rows == 1 || m.row_stride == m.columns * kernels->size);
    return is_dense ? 0 : call->kernels.small->lanes * m.rows * m.columns * kernels->size;
}

static int64_t workspace_bytes(const void *context, int threads) {
    const hp_cpu_call *call = context;
    const int64_t bytes = bundle_bytes(call, &call->a) + bundle_bytes(call, &call->b) +
                          bundle_bytes(call, &call->target);
    return threads * hp_round_up(bytes, HP_PACK_ALIGNMENT);
}

typedef struct {
    const hp_cpu_call *call;
    char *workspace;
} team_job;

static run run_of(const team_job *job, hp_member member) {
    const hp_cpu_call *call = job->call;
    const hp_range mine = hp_member_share(member, call->items, call->kernels.small->lanes);
    return (run){.call = call,
                 .first = mine.first,
                 .end = mine.first + mine.count,
                 .workspace = job->workspace + workspace_bytes(call, member.index)};
}

/* Sets up a stack's holder, with room from the run's workspace if it needs copies. */
static void set_up(run *bundles, const hp_cpu_stack *stack, holder *self) {
    const int64_t bytes = bundle_bytes(bundles->call, stack);
    int64_t spacing = 0;
    self->stack = stack;
    self->bundle.rows = (int)stack->first.rows;
    self->bundle.columns = (int)stack->first.columns;
    self->room = bytes ? bundles->workspace : NULL;
    bundles->workspace += bytes;
    self->is_regular = !bytes && hp_view_has_even_items(stack->view, &spacing);
    self->jump = spacing * bundles->call->kernels.small->lanes;
}

static hp_matrix copy_in_lane(const hp_cpu_call *call, const holder *self, int64_t lane) {
    const hp_matrix m = self->stack->first;
    char *data = self->room + lane * m.rows * m.columns * call->kernels.product->size;
    return hp_matrix_dense(call->kernels.product, data, m.rows, m.columns);
}

static void find_bundle(const run *bundles, bool is_read, holder *self) {
    const hp_cpu_call *call = bundles->call;
    const hp_view *view = self->stack->view;
    hp_view_addresses(view, view->ndim - 2, bundles->first, bundles->count, self->bundle.items);
    for (int64_t lane = 0; self->room && lane < bundles->count; lane++) {
        const hp_matrix copy = copy_in_lane(call, self, lane);
        hp_matrix item = self->stack->first;
        item.data = self->bundle.items[lane];
        if (is_read)
            call->kernels.product->convert(&item, &copy);
        self->bundle.items[lane] = copy.data;
    }
    char *const last = self->bundle.items[bundles->count - 1];
    for (int64_t lane = bundles->count; lane < call->kernels.small->lanes; lane++)
        self->bundle.items[lane] = last;
}

static inline void hold(const run *bundles, bool is_read, holder *self) {
    if (self->is_regular && bundles->follows_on)
        for (int64_t lane = 0, jump = self->jump; lane < bundles->count; lane++)
            self->bundle.items[lane] += jump;
    else
        find_bundle(bundles, is_read, self);
}

static inline void write_back(const run *bundles, const holder *self) {
    for (int64_t lane = 0; self->room && lane < bundles->count; lane++) {
        const hp_matrix copy = copy_in_lane(bundles->call, self, lane);
        const hp_matrix item = hp_cpu_item(*self->stack, bundles->first + lane);
        bundles->call->kernels.product->convert(&copy, &item);
    }
}

/* Whether a row of c fills a vector. A product is then vectorised along its rows, and is spared the
 * transpositions into lanes. */
static bool fills_a_vector(const hp_cpu_call *call) {
    const hp_matrix c = call->target.first;
    return c.columns * hp_dtype_parts(c.dtype) >= call->kernels.small->lanes;
}

static void multiply_share(void *job, hp_member member) {
    run bundles = run_of(job, member);
    const hp_cpu_call *call = bundles.call;
    holder a, b, c;
    set_up(&bundles, &call->a, &a);
    set_up(&bundles, &call->b, &b);
    set_up(&bundles, &call->target, &c);
    while (next_bundle(&bundles)) {
        hold(&bundles, true, &a);
        hold(&bundles, true, &b);
        hold(&bundles, call->weights.beta != 0, &c);
        if (fills_a_vector(call))
            call->kernels.product->multiply_each(&a.bundle, &b.bundle, call->weights, &c.bundle,
                                                 bundles.count);
        else
            call->kernels.small->multiply(&a.bundle, &b.bundle, call->weights, &c.bundle);
        write_back(&bundles, &c);
    }
}

static void factor_share(void *job, hp_member member) {
    run bundles = run_of(job, member);
    const hp_cpu_call *call = bundles.call;
    holder a;
    int32_t *pivots[HP_MAX_LANES];
    set_up(&bundles, &call->target, &a);
    while (next_bundle(&bundles)) {
        hold(&bundles, true, &a);
        for (int64_t lane = 0; lane < call->kernels.small->lanes; lane++)
            pivots[lane] = hp_cpu_pivots(call, bundles.first + hp_min(lane, bundles.count - 1));
        call->kernels.small->factor(&a.bundle, pivots);
        write_back(&bundles, &a);
    }
}

static void solve_share(void *job, hp_member member) {
    run bundles = run_of(job, member);
    const hp_cpu_call *call = bundles.call;
    const hp_small_kernels *kernels = call->kernels.small;
    const bool reports = call->findings.view != NULL;
    bool is_sound = true;
    holder a, b, x, findings;
    set_up(&bundles, &call->a, &a);
    set_up(&bundles, &call->b, &b);
    set_up(&bundles, &call->target, &x);
    if (reports)
        set_up(&bundles, &call->findings, &findings);
    while (next_bundle(&bundles)) {
        hold(&bundles, true, &a);
        hold(&bundles, true, &b);
        hold(&bundles, false, &x);
        if (reports)
            hold(&bundles, false, &findings);
        if (!call->is_sound)
            kernels->solve(&a.bundle, &b.bundle, &x.bundle);
        else
            is_sound &= kernels->solve_and_examine(&a.bundle, &b.bundle, &x.bundle,
                                                   reports ? &findings.bundle : NULL);
        write_back(&bundles, &x);
    }
    if (!is_sound)
        *call->is_sound = false;
}

static bool is_small(hp_matrix m) {
    return m.rows <= HP_SMALL && m.columns <= HP_SMALL;
}

bool hp_cpu_suits_lanes(const hp_cpu_call *call) {
    return call->kernels.small && call->items >= call->kernels.small->lanes &&
           is_small(call->a.first) && is_small(call->target.first);
}

static void multiply_all(const void *call, int64_t item, hp_resources resources) {
    (void)item;
    hp_team_run(resources.threads, resources.seconds, multiply_share,
                &(team_job){call, resources.workspace});
}

static void factor_all(const void *call, int64_t item, hp_resources resources) {
    (void)item;
    hp_team_run(resources.threads, resources.seconds, factor_share,
                &(team_job){call, resources.workspace});
}

static void solve_all(const void *call, int64_t item, hp_resources resources) {
    (void)item;
    hp_team_run(resources.threads, resources.seconds, solve_share,
                &(team_job){call, resources.workspace});
}

/* The whole stack is the batch's one item. `arithmetic` is the work of that kind for one matrix. */
static hp_batch batch_of(const hp_cpu_call *call, int64_t arithmetic,
                         void (*run_item)(const void *, int64_t, hp_resources)) {
    const int64_t elements = call->target.first.rows * call->target.first.columns;
    const double work = (double)(arithmetic + elements * HP_WORK_PER_ELEMENT);
    return (hp_batch){.items = elements > 0 && call->items > 0,
                      .item_work = (double)call->items * (work + WORK_PER_MATRIX),
                      .context = call,
                      .workspace_bytes = workspace_bytes,
                      .run_item = run_item};
}

hp_batch hp_cpu_small_products(const hp_cpu_call *call) {
    const hp_matrix c = call->target.first;
    return batch_of(call, c.rows * c.columns * call->a.first.columns, multiply_all);
}

hp_batch hp_cpu_small_factors(const hp_cpu_call *call) {
    const int64_t n = call->target.first.rows;
    return batch_of(call, WORK_PER_CUBE * n * n * n, factor_all);
}

hp_batch hp_cpu_small_solves(const hp_cpu_call *call) {
    const int64_t n = call->a.first.rows;
    return batch_of(call, WORK_PER_CUBE * n * n * (n + call->target.first.columns), solve_all);
}
