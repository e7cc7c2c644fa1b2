/* Triangular solves on the host. The triangle is halved until it is small, which leaves most of the
 * work to products. */
#include "linalg/cpu/triangular.h"

#include "linalg/cpu/gemm.h"
#include "linalg/cpu/packed.h"

/* The largest triangles that are not halved: for one right side, and for several. */
enum { UNPACKED_ORDER = 24, PACKED_ORDER = 192 };

typedef struct {
    const hp_triangular_system *system;
    hp_matrix lower; /* a shared copy, with contiguous rows */
    char *packed;    /* one for each member */
} leaf_job;

static int64_t packed_bytes(const hp_triangular_system *system) {
    const hp_product_kernels *product = system->kernels.product;
    return hp_packed_bytes(product, system->x.rows,
                           hp_min(system->x.columns, product->block_columns));
}

static int64_t lower_bytes(const hp_triangular_system *system) {
    return hp_packed_bytes(system->kernels.product, system->t.rows, system->t.rows);
}

static void substitute_share(void *context, hp_member member) {
    const leaf_job *job = context;
    const hp_triangular_system *system = job->system;
    const hp_product_kernels *product = system->kernels.product;
    const hp_range mine = hp_member_share(member, system->x.columns, product->tile_columns);
    const hp_matrix x = hp_matrix_columns(system->x, mine.first, mine.count);
    char *packed = job->packed + member.index * packed_bytes(system);
    const double work = hp_matrix_area(job->lower) * (double)product->block_columns;
    for (int64_t j = 0; j < x.columns && !hp_stops_before(work); j += product->block_columns)
        hp_packed_substitute(system->kernels, job->lower, system->triangle.unit,
                             hp_matrix_columns(x, j, product->block_columns), packed);
}

static void substitute_leaf(hp_triangular_system system, hp_resources resources) {
    if (system.triangle.upper) {
        system.t = hp_matrix_reversed(system.t);
        system.x = hp_matrix_upside_down(system.x);
    }
    if (system.x.columns == 1) {
        system.kernels.elimination->substitute_column(&system.t, system.triangle.unit, &system.x);
        return;
    }
    const hp_product_kernels *product = system.kernels.product;
    leaf_job job = {&system,
                    hp_matrix_dense(product, resources.workspace, system.t.rows, system.t.rows),
                    resources.workspace + lower_bytes(&system)};
    product->convert(&system.t, &job.lower);
    const double work = hp_cpu_substitute_work(&system);
    hp_team_run(hp_threads_for(work, resources.threads), hp_seconds_of(work), substitute_share,
                &job);
}

static hp_triangular_system subsystem(const hp_triangular_system *system, hp_range unknowns) {
    return (hp_triangular_system){system->kernels, hp_matrix_block(system->t, unknowns, unknowns),
                                  system->triangle,
                                  hp_matrix_rows(system->x, unknowns.first, unknowns.count)};
}

typedef struct {
    hp_triangular_system first, second;
    hp_product coupling; /* takes the first's solutions out of the second's right sides */
} halves;

static halves halves_of(const hp_triangular_system *system) {
    const int64_t order = system->t.rows, half = hp_round_up(order / 2, UNPACKED_ORDER);
    const hp_range top = {0, half}, bottom = {half, order - half};
    const hp_range early = system->triangle.upper ? bottom : top;
    const hp_range late = system->triangle.upper ? top : bottom;
    const hp_triangular_system first = subsystem(system, early), second = subsystem(system, late);
    return (halves){
        first, second, {hp_matrix_block(system->t, late, early), first.x, second.x, {-1, 1}}};
}

static bool is_leaf(const hp_triangular_system *system) {
    return system->t.rows <= (system->x.columns == 1 ? UNPACKED_ORDER : PACKED_ORDER);
}

void hp_cpu_substitute(const hp_triangular_system *system, hp_resources resources) {
    if (is_leaf(system)) {
        substitute_leaf(*system, resources);
        return;
    }
    const halves both = halves_of(system);
    hp_cpu_substitute(&both.first, resources);
    hp_cpu_gemm(system->kernels.product, &both.coupling, resources);
    hp_cpu_substitute(&both.second, resources);
}

int64_t hp_cpu_substitute_workspace(const hp_triangular_system *system, int threads) {
    if (is_leaf(system))
        return system->x.columns == 1 ? 0 : lower_bytes(system) + threads * packed_bytes(system);
    const halves both = halves_of(system);
    return hp_max(hp_cpu_gemm_workspace(system->kernels.product, &both.coupling, threads),
                  hp_max(hp_cpu_substitute_workspace(&both.first, threads),
                         hp_cpu_substitute_workspace(&both.second, threads)));
}

double hp_cpu_substitute_work(const hp_triangular_system *system) {
    return hp_cpu_gemm_work(&(hp_product){.a = system->t, .b = system->x, .c = system->x}) / 2;
}
