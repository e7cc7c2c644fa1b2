/* Row swaps and forward substitution as grouped kernels. A group takes HP_GROUP_COLUMNS columns of
 * x, and shares out the rows, so that it waits for global memory only a few times. */

#include "kernels/linalg/element.h"

enum {
    HP_ROWS_AT_ONCE = HP_MEMBERS / HP_GROUP_COLUMNS,
    HP_MOVES = 2 * HP_SWAP_BATCH /* the most rows that a batch of swaps changes */
};

typedef struct {
    int pivots[HP_SWAP_BATCH];
    int from[HP_MOVES], to[HP_MOVES]; /* equal where there is nothing to do */
} hp_moves;

/* Follows a row back through the swaps of rows `top` to `top + count`, to where it started. */
HP_FUNCTION int hp_origin(HP_LOCAL const hp_moves *moves, int top, int count, hp_long undo,
                          int row) {
    for (int done = 0; done < count; done++) {
        const int i = undo ? done : count - 1 - done, other = moves->pivots[i];
        row = row == top + i ? other : row == other ? top + i : row;
    }
    return row;
}

/* Moves are planned for the batch's own rows, and then for each other row at its first mention. */
HP_FUNCTION void hp_plan_move(HP_LOCAL hp_moves *moves, int top, int count, hp_long undo,
                              int move) {
    const int i = move % HP_SWAP_BATCH;
    int needed = i < count, row = needed ? top + i : 0;
    if (needed && move >= HP_SWAP_BATCH) {
        row = moves->pivots[i];
        needed = row < top || row >= top + count;
        for (int earlier = 0; earlier < i; earlier++)
            needed &= moves->pivots[earlier] != row;
    }
    moves->to[move] = row;
    moves->from[move] = needed ? hp_origin(moves, top, count, undo, row) : row;
}

HP_FUNCTION void hp_make_moves(HP_LOCAL const hp_moves *moves, const hp_matrix *x, hp_long column,
                               int member) {
    element values[HP_MOVES / HP_ROWS_AT_ONCE];
    HP_UNROLL
    for (int i = 0; i < HP_MOVES / HP_ROWS_AT_ONCE; i++) {
        const int move = i * HP_ROWS_AT_ONCE + member / HP_GROUP_COLUMNS;
        const int needed = column < x->columns && moves->from[move] != moves->to[move];
        values[i] = needed ? *hp_at(x, moves->from[move], column) : hp_zero();
    }
    HP_BARRIER();
    HP_UNROLL
    for (int i = 0; i < HP_MOVES / HP_ROWS_AT_ONCE; i++) {
        const int move = i * HP_ROWS_AT_ONCE + member / HP_GROUP_COLUMNS;
        if (column < x->columns && moves->from[move] != moves->to[move])
            *hp_at(x, moves->to[move], column) = values[i];
    }
}

HP_GROUP_KERNEL(hp_swap_rows, hp_swap_arguments, hp_moves, HP_MEMBERS) {
    const hp_long strip = hp_take(&group, hp_pieces(arguments->x.columns, HP_GROUP_COLUMNS));
    const hp_matrix x = hp_open(HP_BUFFER(char, 0), &arguments->x, &arguments->stack, group);
    const hp_matrix pivots =
        hp_open(HP_BUFFER(char, 1), &arguments->pivots, &arguments->stack, group);
    const hp_long total = arguments->end - arguments->first;
    for (hp_long done = 0; done < total; done += HP_SWAP_BATCH) {
        const int count = (int)hp_min_long(HP_SWAP_BATCH, total - done);
        const int top =
            (int)(arguments->undo ? arguments->end - done - count : arguments->first + done);
        for (int i = member; i < count; i += HP_MEMBERS)
            shared->pivots[i] = *(HP_GLOBAL const int *)hp_place(&pivots, 0, top + i);
        HP_BARRIER();
        for (int move = member; move < HP_MOVES; move += HP_MEMBERS)
            hp_plan_move(shared, top, count, arguments->undo, move);
        HP_BARRIER();
        hp_make_moves(shared, &x, strip * HP_GROUP_COLUMNS + member % HP_GROUP_COLUMNS, member);
    }
}

enum {
    HP_OWN_ROWS = HP_ORDER / HP_ROWS_AT_ONCE, /* of a member, in a band of HP_ORDER */
    HP_SLAB = HP_ORDER / 2 /* columns left of the triangle that fit in its place */
};

typedef struct {
    element lower[HP_ORDER * (HP_ORDER + 1) / 2]; /* row after row, each up to its diagonal */
    element x[HP_ORDER][HP_GROUP_COLUMNS];
} hp_system;

/* The same matrix from this row and column on. */
HP_FUNCTION hp_matrix hp_corner(const hp_matrix *m, hp_long row, hp_long column) {
    const hp_matrix corner = {hp_place(m, row, column), m->rows - row,
                              m->columns - column,      m->row_step,
                              m->column_step,           m->type};
    return corner;
}

HP_FUNCTION int hp_lower_index(int row, int column) {
    return row * (row + 1) / 2 + column;
}

/* Copies the triangle into local memory. All loads come before the first store, to be in flight
 * together. */
HP_FUNCTION void hp_fetch_lower(HP_LOCAL hp_system *system, const hp_matrix *lower, int member) {
    enum { LOADS = HP_ORDER * HP_ORDER / HP_MEMBERS, ROWS = HP_MEMBERS / HP_ORDER };
    const int top = member / HP_ORDER, column = member % HP_ORDER;
    element values[LOADS];
    HP_UNROLL
    for (int i = 0, row = top; i < LOADS; i++, row += ROWS)
        values[i] = column <= row && row < lower->rows ? *hp_at(lower, row, column) : hp_zero();
    HP_UNROLL
    for (int i = 0, row = top; i < LOADS; i++, row += ROWS)
        if (column <= row)
            system->lower[hp_lower_index(row, column)] = values[i];
}

/* Copies a slab, and the rows of x that it multiplies, into local memory. */
HP_FUNCTION void hp_fetch_slab(HP_LOCAL hp_system *system, const hp_matrix *slab,
                               const hp_matrix *x, int member) {
    HP_UNROLL
    for (int i = 0, place = member; i < HP_ORDER * HP_SLAB / HP_MEMBERS; i++, place += HP_MEMBERS)
        system->lower[place] = place / HP_SLAB < slab->rows
                                   ? *hp_at(slab, place / HP_SLAB, place % HP_SLAB)
                                   : hp_zero();
    const int j = member % HP_GROUP_COLUMNS;
    for (int row = member / HP_GROUP_COLUMNS; row < HP_SLAB; row += HP_ROWS_AT_ONCE)
        system->x[row][j] = j < x->columns ? *hp_at(x, row, j) : hp_zero();
}

/* Takes the rows that are solved out of a member's values in the band that follows them. */
HP_FUNCTION void hp_subtract_solved(HP_LOCAL hp_system *system, const hp_matrix *lower,
                                    const hp_matrix *x, int solved, int member, element *values) {
    for (int first = 0; first < solved; first += HP_SLAB) {
        const hp_matrix slab = hp_corner(lower, solved, first), known = hp_corner(x, first, 0);
        hp_fetch_slab(system, &slab, &known, member);
        HP_BARRIER();
        for (int k = 0; k < HP_SLAB; k++) {
            const element factor = system->x[k][member % HP_GROUP_COLUMNS];
            HP_UNROLL
            for (int i = 0, row = member / HP_GROUP_COLUMNS; i < HP_OWN_ROWS;
                 i++, row += HP_ROWS_AT_ONCE)
                values[i] = hp_less_product(values[i], system->lower[row * HP_SLAB + k], factor);
        }
        HP_BARRIER();
    }
}

/* Forward substitution in a band of `count` rows, into the system's x. Step p takes row p - 1 out
 * of those below it, and so finishes row p. */
HP_FUNCTION void hp_solve_band(HP_LOCAL hp_system *system, int count, hp_long unit, int member,
                               element *values) {
    const int top = member / HP_GROUP_COLUMNS, j = member % HP_GROUP_COLUMNS;
    for (int p = 0; p < count; p++) {
        HP_BARRIER();
        const element solved = p > 0 ? system->x[p - 1][j] : hp_zero();
        element finished = hp_zero();
        HP_UNROLL
        for (int i = 0, row = top; i < HP_OWN_ROWS; i++, row += HP_ROWS_AT_ONCE) {
            if (p > 0 && row >= p)
                values[i] =
                    hp_less_product(values[i], system->lower[hp_lower_index(row, p - 1)], solved);
            finished = row == p ? values[i] : finished;
        }
        if (p % HP_ROWS_AT_ONCE == top)
            system->x[p][j] =
                unit ? finished
                     : hp_over(finished, hp_divisor_of(system->lower[hp_lower_index(p, p)]));
    }
}

/* Forward substitution, in bands of HP_ORDER rows. */
HP_GROUP_KERNEL(hp_substitute, hp_substitute_arguments, hp_system, HP_MEMBERS) {
    const hp_long strip = hp_take(&group, hp_pieces(arguments->x.columns, HP_GROUP_COLUMNS));
    const hp_matrix whole = hp_open(HP_BUFFER(char, 0), &arguments->x, &arguments->stack, group);
    const hp_matrix x = hp_corner(&whole, 0, strip * HP_GROUP_COLUMNS);
    const hp_matrix lower =
        hp_open(HP_BUFFER(char, 1), &arguments->lower, &arguments->stack, group);
    const int top = member / HP_GROUP_COLUMNS, j = member % HP_GROUP_COLUMNS;
    for (int solved = 0; solved < (int)x.rows; solved += HP_ORDER) {
        const int count = (int)hp_min_long(HP_ORDER, x.rows - solved);
        const int own = j < x.columns ? count : 0;
        element values[HP_OWN_ROWS];
        HP_UNROLL
        for (int i = 0, row = top; i < HP_OWN_ROWS; i++, row += HP_ROWS_AT_ONCE)
            values[i] = row < own ? *hp_at(&x, solved + row, j) : hp_zero();
        hp_subtract_solved(shared, &lower, &x, solved, member, values);
        const hp_matrix triangle = hp_corner(&lower, solved, solved);
        hp_fetch_lower(shared, &triangle, member);
        hp_solve_band(shared, count, arguments->unit, member, values);
        for (int row = top; row < own; row += HP_ROWS_AT_ONCE)
            *hp_at(&x, solved + row, j) = shared->x[row][j];
        HP_BARRIER();
    }
}
