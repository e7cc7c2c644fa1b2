/* Halves the triangle until it is small, which leaves most of the work to products. */
#include "linalg/cpu/triangular.h"

#include "linalg/cpu/gemm.h"
#include "linalg/cpu/packed.h"

/* The largest triangles that are not halved: for one right side, and for several. */
enum { UNPACKED_ORDER = 24, PACKED_ORDER = 192 };

typedef struct {
    const hp_triangular_system *system;
    const char *lower; /* packed, and shared */
    char *rights;      /* one for each member */
} leaf_job;

static int64_t right_bytes(const hp_triangular_system *system) {
    const hp_product_kernels *product = system->kernels.product;
    return hp_packed_right_bytes(product, hp_min(system->x.rows, PACKED_ORDER),
                                 hp_min(system->x.columns, product->block_columns));
}

static void substitute_share(void *context, hp_member member) {
    const leaf_job *job = context;
    const hp_triangular_system *system = job->system;
    const hp_product_kernels *product = system->kernels.product;
    const hp_range mine = hp_member_share(member, system->x.columns, product->tile_columns);
    const hp_matrix x = hp_matrix_columns(system->x, mine.first, mine.count);
    char *right = job->rights + member.index * right_bytes(system);
    for (int64_t j = 0; j < x.columns; j += product->block_columns)
        hp_packed_substitute(system->kernels, job->lower, system->triangle.unit,
                             hp_matrix_columns(x, j, product->block_columns), right);
}

static void substitute_leaf(hp_triangular_system system, hp_crew crew) {
    if (system.triangle.upper) {
        system.t = hp_matrix_reversed(system.t);
        system.x = hp_matrix_upside_down(system.x);
    }
    if (system.x.columns == 1) {
        system.kernels.elimination->substitute_column(&system.t, system.triangle.unit, &system.x);
        return;
    }
    const hp_product_kernels *product = system.kernels.product;
    const int64_t lower_bytes = hp_packed_left_bytes(product, system.t.rows, system.t.rows);
    leaf_job job = {&system, crew.workspace, crew.workspace + lower_bytes};
    product->pack_left(&system.t, crew.workspace);
    hp_team_run(hp_threads_for(hp_cpu_substitute_work(&system), crew.threads), substitute_share,
                &job);
}

static hp_matrix block_of(hp_matrix m, hp_range rows, hp_range columns) {
    return hp_matrix_columns(hp_matrix_rows(m, rows.first, rows.count), columns.first,
                             columns.count);
}

static hp_triangular_system subsystem(const hp_triangular_system *system, hp_range unknowns) {
    return (hp_triangular_system){system->kernels, block_of(system->t, unknowns, unknowns),
                                  system->triangle,
                                  hp_matrix_rows(system->x, unknowns.first, unknowns.count)};
}

void hp_cpu_substitute(const hp_triangular_system *system, hp_crew crew) {
    const int64_t order = system->t.rows;
    if (order <= (system->x.columns == 1 ? UNPACKED_ORDER : PACKED_ORDER)) {
        substitute_leaf(*system, crew);
        return;
    }
    const int64_t half = hp_round_up(order / 2, UNPACKED_ORDER);
    const hp_range top = {0, half}, bottom = {half, order - half};
    const hp_range early = system->triangle.upper ? bottom : top;
    const hp_range late = system->triangle.upper ? top : bottom;
    const hp_triangular_system first = subsystem(system, early), second = subsystem(system, late);
    const hp_product coupling = {block_of(system->t, late, early), first.x, second.x, {-1, 1}};
    hp_cpu_substitute(&first, crew);
    hp_cpu_gemm(system->kernels.product, &coupling, crew);
    hp_cpu_substitute(&second, crew);
}

static hp_product as_product(const hp_triangular_system *system) {
    return (hp_product){.a = system->t, .b = system->x, .c = system->x};
}

int64_t hp_cpu_substitute_workspace(const hp_triangular_system *system, int threads) {
    if (system->x.columns == 1)
        return 0;
    const hp_product_kernels *product = system->kernels.product;
    const hp_product whole = as_product(system);
    const int64_t order = hp_min(system->t.rows, PACKED_ORDER);
    return hp_max(hp_packed_left_bytes(product, order, order) + threads * right_bytes(system),
                  hp_cpu_gemm_workspace(product, &whole, threads));
}

double hp_cpu_substitute_work(const hp_triangular_system *system) {
    const hp_product whole = as_product(system);
    return hp_cpu_gemm_work(&whole) / 2;
}
