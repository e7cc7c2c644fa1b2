/* Counts how the host's products and LU would divide on a machine with any number of cores.
 *
 * The real loops run on kernels that only add their cost to a clock. Members are coroutines, and
 * the one whose clock is earliest goes next, so draws and waits fall as they would in real time.
 * The linker's --wrap sends the loops' calls of the team here. Memory's bandwidth is not counted.
 */
#include <math.h>
#include <stdlib.h>
#include <ucontext.h>

#include "linalg/cpu/gemm.h"
#include "linalg/cpu/lu.h"

enum { MOST_MEMBERS = 256, STACK_BYTES = 128 << 10, SIZE = sizeof(double), LANES = 8 };

/* In multiply-adds of the micro-kernel, from profiles with AVX-512. */
static const double MOVE = 12, LEAF_ELEMENT = 32, TEAM_START = 40000, LOOK = 4000;
/* The clocks' resolution, as a share of the time so far. */
static const double SLACK = 1.0 / 32768;

static struct {
    ucontext_t context;
    double clock; /* infinite once it has finished */
    char stack[STACK_BYTES];
} members[MOST_MEMBERS];

static struct {
    ucontext_t scheduler;
    void (*job)(void *context, hp_member member);
    void *context;
    int size, current;
    double next_switch;
} team;

static double elapsed;

/* A member may run a little ahead of the others, since a switch after each kernel would be slow. */
static void spend(double work) {
    members[team.current].clock += work;
    if (members[team.current].clock >= team.next_switch)
        swapcontext(&members[team.current].context, &team.scheduler);
}

static void run_member(void) {
    team.job(team.context, (hp_member){team.current, team.size});
    elapsed = fmax(elapsed, members[team.current].clock);
    spend(INFINITY);
}

static bool choose_earliest(void) {
    for (int i = 0; i < team.size; i++)
        if (members[i].clock < members[team.current].clock)
            team.current = i;
    team.next_switch = members[team.current].clock * (1 + SLACK);
    return isfinite(members[team.current].clock);
}

static void start_member(int index) {
    ucontext_t *context = &members[index].context;
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = members[index].stack, .ss_size = STACK_BYTES};
    makecontext(context, run_member, 0);
    members[index].clock = team.size > 1 ? TEAM_START : 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void __wrap_hp_team_run(int threads, double seconds, void (*job)(void *, hp_member),
                        void *context) {
    (void)seconds;
    team.job = job, team.context = context, team.size = threads, team.current = 0;
    for (int i = 0; i < threads; i++)
        start_member(i);
    while (choose_earliest())
        swapcontext(&team.scheduler, &members[team.current].context);
}

void __wrap_hp_team_pause(const int *turns) {
    (void)turns;
    spend(LOOK + members[team.current].clock * SLACK);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static double area(const hp_matrix *m) {
    return (double)m->rows * (double)m->columns;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter): the tables fix these */

static void convert(const hp_matrix *from, const hp_matrix *to) {
    spend(MOVE * area(from));
}

static void pack(const hp_matrix *b, void *packed) {
    spend(MOVE * area(b));
}

static void multiply(const hp_matrix *a, const void *packed, hp_weights weights,
                     const hp_matrix *c) {
    spend(area(a) * (double)hp_round_up(c->columns, LANES) + MOVE * area(c) / 2);
}

static void multiply_narrow(const hp_product *product) {
    multiply(&product->a, NULL, product->weights, &product->c);
}

static void store(const hp_matrix *result, hp_weights weights, const hp_matrix *c) {
    spend(MOVE * area(c) / 2);
}

static void add_products(const hp_matrix *a, const void *x, void *sums) {
    spend(MOVE * area(a) / 2);
}

static void factor_leaf(const hp_matrix *a, int32_t *pivots) {
    spend(LEAF_ELEMENT * area(a));
}

static void swap_rows(const hp_matrix *a, const int32_t *pivots, int64_t first, int64_t end) {
    spend(2 * MOVE * (double)(a->columns * (end - first)));
}

static void substitute_tile(const hp_matrix *lower, bool unit, const hp_matrix *x) {
    spend(MOVE * area(x));
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */

static const hp_product_kernels product_kernels = {.dtype = HP_FLOAT64,
                                                   .size = SIZE,
                                                   .lanes = LANES,
                                                   .tile_rows = 6,
                                                   .tile_columns = 32,
                                                   .block_rows = 2064,
                                                   .block_columns = 192,
                                                   .block_depth = 256,
                                                   .convert = convert,
                                                   .pack = pack,
                                                   .multiply = multiply,
                                                   .multiply_narrow = multiply_narrow,
                                                   .store = store,
                                                   .add_row_products = add_products,
                                                   .add_column_products = add_products};

static const hp_elimination_kernels elimination_kernels = {.leaf_columns = 16,
                                                           .factor_leaf = factor_leaf,
                                                           .swap_rows = swap_rows,
                                                           .substitute_tile = substitute_tile};

/* Nothing reads or writes its elements. */
static hp_matrix matrix_of(int64_t rows, int64_t columns) {
    static char nothing;
    return hp_matrix_dense(&product_kernels, &nothing, rows, columns);
}

/* Both return the time from start to finish, for at most MOST_MEMBERS threads. */

double count_product(int rows, int depth, int columns, int threads) {
    const hp_product product = {
        matrix_of(rows, depth), matrix_of(depth, columns), matrix_of(rows, columns), {1, 0}};
    char *workspace = malloc(hp_cpu_gemm_workspace(&product_kernels, &product, threads) + 1);
    elapsed = 0;
    hp_cpu_gemm(&product_kernels, &product, (hp_resources){threads, workspace, 0});
    free(workspace);
    return elapsed;
}

double count_lu(int order, int threads) {
    const hp_kernels kernels = {.product = &product_kernels, .elimination = &elimination_kernels};
    const hp_matrix a = matrix_of(order, order);
    char *workspace = malloc(hp_cpu_factor_workspace(kernels, a, threads));
    int32_t *pivots = calloc(order, sizeof *pivots);
    elapsed = 0;
    hp_cpu_factor(kernels, a, pivots, (hp_resources){threads, workspace, 0});
    free(workspace);
    free(pivots);
    return elapsed;
}
