/* A whole small system for each work item. With HP_ORDER the order is a constant, and the matrix
 * stays in registers. With 0, one program serves all orders. */

#include "kernels/linalg/element.h"

#define HP_ANY(mask) (mask)
#include "kernels/linalg/small_checks.h"

enum { HP_ROOM = HP_ORDER ? HP_ORDER : HP_SMALL };

HP_FUNCTION void hp_load_small(const hp_matrix *a, int n, element *to) {
    HP_SMALL_UNROLL
    for (int i = 0; i < n; i++) {
        HP_SMALL_UNROLL
        for (int j = 0; j < n; j++)
            to[i * n + j] = hp_load(a, i, j);
    }
}

/* OpenMP offload limits the size of each stack frame, and one frame has room for only one matrix
 * of any order. So there the factors, the given matrix and the columns each get their own. */
#if HP_ORDER == 0 && defined(HP_NEVER_INLINE)
#define HP_OWN_FRAME HP_NEVER_INLINE
#else
#define HP_OWN_FRAME HP_FUNCTION
#endif

/* What is known of one system. The last two are counts, over all its right sides. */
typedef struct {
    int order, checks;
    real norm, verdict, rcond, misfits, unsure;
} hp_small_state;

HP_OWN_FRAME void hp_solve_columns(const element *given, const element *lu, const real *pivots,
                                   const hp_matrix *x, hp_small_state *state) {
    const int n = HP_ORDER ? HP_ORDER : state->order;
    element b[HP_ROOM], column[HP_ROOM], room[HP_ROOM];
    real sizes[2 * HP_ROOM];
    if (state->checks)
        state->rcond = hp_small_rcond(lu, n, state->norm, room);
    HP_NO_UNROLL
    for (hp_long c = 0; c < x->columns; c++) {
        HP_SMALL_UNROLL
        for (int i = 0; i < n; i++)
            column[i] = b[i] = *hp_at(x, i, c);
        hp_small_solve(lu, n, pivots, state->verdict, column, 1);
        if (state->checks)
            state->misfits += hp_small_refine(given, lu, n, pivots, b, column, room);
        if (state->rcond < HP_REAL_EPSILON)
            state->unsure += hp_small_unsure(lu, n, column, room, sizes);
        HP_SMALL_UNROLL
        for (int i = 0; i < n; i++)
            *hp_at(x, i, c) = column[i];
    }
}

HP_OWN_FRAME void hp_solve_with_factors(const hp_matrix *a, const element *lu, const real *pivots,
                                        const hp_matrix *x, hp_small_state *state) {
    element given[HP_ROOM * HP_ROOM];
    if (state->checks)
        hp_load_small(a, HP_ORDER ? HP_ORDER : state->order, given);
    hp_solve_columns(given, lu, pivots, x, state);
}

HP_KERNEL(hp_solve_small, hp_small_arguments) {
    const hp_matrix a = hp_open(HP_BUFFER(char, 0), &arguments->a, &arguments->stack, item);
    const hp_matrix x = hp_open(HP_BUFFER(char, 1), &arguments->x, &arguments->stack, item);
    const int n = HP_ORDER ? HP_ORDER : (int)a.rows;
    const int checks = arguments->findings.columns > 0;
    element lu[HP_ROOM * HP_ROOM];
    real pivots[HP_ROOM];
    hp_load_small(&a, n, lu);
    const real norm = checks ? hp_small_norm(lu, n) : 0;
    hp_small_factor(lu, n, pivots);
    hp_small_state state = {n, checks, norm, hp_small_verdict(lu, n), 1, 0, 0};
    hp_solve_with_factors(&a, lu, pivots, &x, &state);
    if (checks) {
        const hp_matrix findings =
            hp_open(HP_BUFFER(char, 2), &arguments->findings, &arguments->stack, item);
        const real rcond = hp_small_cured(state.rcond, state.unsure);
        *hp_at(&findings, 0, HP_FOUND_NORM) = hp_from_real(norm);
        *hp_at(&findings, 0, HP_FOUND_VERDICT) = hp_from_real(state.verdict);
        *hp_at(&findings, 0, HP_FOUND_RCOND) = hp_from_real(rcond);
        *hp_at(&findings, 0, HP_FOUND_MISFITS) = hp_from_real(state.misfits);
    }
}
