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

HP_KERNEL(hp_solve_small, hp_small_arguments) {
    const hp_matrix a = hp_open(HP_BUFFER(char, 0), &arguments->a, &arguments->stack, item);
    const hp_matrix x = hp_open(HP_BUFFER(char, 1), &arguments->x, &arguments->stack, item);
    const int n = HP_ORDER ? HP_ORDER : (int)a.rows;
    const int checks = arguments->findings.columns > 0;
    element lu[HP_ROOM * HP_ROOM], given[HP_ROOM * HP_ROOM], b[HP_ROOM], column[HP_ROOM],
        room[HP_ROOM];
    real pivots[HP_ROOM], sizes[2 * HP_ROOM], misfits = 0, unsure = 0;
    hp_load_small(&a, n, lu);
    const real norm = checks ? hp_small_norm(lu, n) : 0;
    hp_small_factor(lu, n, pivots);
    const real verdict = hp_small_verdict(lu, n);
    const real rcond = checks ? hp_small_rcond(lu, n, norm, room) : 1;
    if (checks)
        hp_load_small(&a, n, given);
    HP_NO_UNROLL
    for (hp_long c = 0; c < x.columns; c++) {
        HP_SMALL_UNROLL
        for (int i = 0; i < n; i++)
            column[i] = b[i] = *hp_at(&x, i, c);
        hp_small_solve(lu, n, pivots, verdict, column, 1);
        if (checks)
            misfits += hp_small_refine(given, lu, n, pivots, b, column, room);
        if (rcond < HP_REAL_EPSILON)
            unsure += hp_small_unsure(lu, n, column, room, sizes);
        HP_SMALL_UNROLL
        for (int i = 0; i < n; i++)
            *hp_at(&x, i, c) = column[i];
    }
    if (checks) {
        const hp_matrix findings =
            hp_open(HP_BUFFER(char, 2), &arguments->findings, &arguments->stack, item);
        *hp_at(&findings, 0, HP_FOUND_NORM) = hp_from_real(norm);
        *hp_at(&findings, 0, HP_FOUND_VERDICT) = hp_from_real(verdict);
        *hp_at(&findings, 0, HP_FOUND_RCOND) = hp_from_real(hp_small_cured(rcond, unsure));
        *hp_at(&findings, 0, HP_FOUND_MISFITS) = hp_from_real(misfits);
    }
}
