/* Elimination in a span: up to HP_SPAN columns of a panel of up to HP_PANEL. A team of HP_MEMBERS
 * does it in one launch, pivot search included. It takes a leaf of HP_LEAF columns at a time, by
 * Crout's method, and applies each to the rest of the span. It also swaps the rows of the rest of
 * the panel, and finishes its rows of U there. A team of one is a flat kernel.
 *
 * Columns are contiguous, and have room for a last vector that reaches past their end. */

#include "kernels/linalg/element.h"
#include "kernels/linalg/team.h"

enum {
    HP_RADIX = 8,
    HP_BATCH = 8,                     /* HP_LEAF is a multiple of it */
    HP_STRIDE = HP_MEMBERS * HP_LANES /* rows that the team takes at once */
};

typedef struct {
    real sizes[HP_MEMBERS];
    int rows[HP_MEMBERS];
    element pivot_row[HP_PANEL];
    element above[HP_LEAF]; /* the leaf's part of U in the column that is next */
#if HP_SPAN > HP_LEAF
    element upper[HP_SPAN][HP_LEAF]; /* and in each column of the span */
#endif
} hp_board;

typedef struct {
    HP_GLOBAL char *data;
    hp_long step;         /* from one column to the next */
    int rows, columns;    /* of the panel */
    int first;            /* column of the leaf */
    int opening, closing; /* the span's first column, and the one after its last */
} hp_leaf;

typedef struct {
    real size;
    int row;
} hp_candidate;

HP_FUNCTION HP_GLOBAL element *hp_entry(const hp_leaf *leaf, hp_long row, int column) {
    return (HP_GLOBAL element *)(leaf->data + column * leaf->step) + row;
}

/* Applies the leaf's first `before` columns to some rows of the next, from those rows' place in the
 * first. The last of them has not been divided by its pivot yet: doing that here saves a pass.
 * Loads come in batches, to be in flight together. */
HP_FUNCTION hp_vector hp_eliminate(HP_GLOBAL char *place, hp_long step, int before,
                                   hp_divisor pivot, element last_above,
                                   HP_SHARED const hp_board *board) {
    const hp_vector zero = hp_zeros();
    HP_GLOBAL hp_vector *const last = (HP_GLOBAL hp_vector *)(place + (before - 1) * step);
    HP_GLOBAL hp_vector *const own = (HP_GLOBAL hp_vector *)((HP_GLOBAL char *)last + step);
    hp_vector value = *own, factor = *last;
    for (int done = 0; done < before - 1; done += HP_BATCH) {
        hp_vector factors[HP_BATCH];
        HP_UNROLL
        for (int q = 0; q < HP_BATCH; q++, place += step)
            factors[q] = done + q < before - 1 ? *(HP_GLOBAL hp_vector *)place : zero;
        HP_UNROLL
        for (int q = 0; q < HP_BATCH; q++)
            if (done + q < before - 1)
                value = hp_vector_less_product(value, factors[q], board->above[done + q]);
    }
    factor = hp_vector_over(factor, pivot);
    value = hp_vector_less_product(value, factor, last_above);
    *last = factor;
    *own = value;
    return value;
}

/* An element of the last pivot's row. Before a leaf's first column there is none. */
HP_FUNCTION element hp_announced(HP_SHARED const hp_board *board, int column, int before) {
    if (before == 0)
        return hp_zero();
    return board->pivot_row[column];
}

/* Brings this member's rows of a column up to date, and returns the first of the largest. */
HP_FUNCTION hp_candidate hp_scan_column(const hp_leaf *leaf, int before, int member,
                                        HP_SHARED const hp_board *board) {
    const int j = leaf->first + before;
    const hp_divisor pivot = hp_pivot_divisor(hp_announced(board, j - 1, before));
    const element last_above = hp_announced(board, j, before);
    hp_candidate best = {-1, j};
    unsigned row = j + member * HP_LANES;
    HP_GLOBAL element *place = hp_entry(leaf, row, leaf->first);
    HP_NO_UNROLL
    for (; row < (unsigned)leaf->rows; row += HP_STRIDE, place += HP_STRIDE) {
        hp_lanes values;
        values.all = before > 0 ? hp_eliminate((HP_GLOBAL char *)place, leaf->step, before, pivot,
                                               last_above, board)
                                : *(HP_GLOBAL hp_vector *)place;
        for (int lane = 0; lane < HP_LANES && row + lane < (unsigned)leaf->rows; lane++) {
            const real size = hp_comparable(hp_size(values.at[lane]));
            if (size > best.size) {
                best.size = size;
                best.row = (int)row + lane;
            }
        }
    }
    return best;
}

/* Updates column j, and returns this member's candidate for its pivot. One multiprocessor has all
 * the rows, so every instruction counts. A narrow leaf can afford a loop for each of its columns,
 * in which `before` is a constant. */
HP_FUNCTION hp_candidate hp_update_column(const hp_leaf *leaf, int j, int member,
                                          HP_SHARED const hp_board *board) {
#if HP_LEAF <= 8
    hp_candidate best = {-1, j};
    HP_UNROLL
    for (int before = 0; before < HP_LEAF; before++)
        if (j - leaf->first == before)
            best = hp_scan_column(leaf, before, member, board);
    return best;
#else
    return hp_scan_column(leaf, j - leaf->first, member, board);
#endif
}

/* The larger of two candidates for a pivot. Ties go to the first row. */
HP_FUNCTION hp_candidate hp_better(hp_candidate a, hp_candidate b) {
    const int b_wins = (b.size > a.size) | ((b.size == a.size) & (b.row < a.row));
    const hp_candidate best = {b_wins ? b.size : a.size, b_wins ? b.row : a.row};
    return best;
}

/* The best of `count` candidates on the board. A tree keeps the wait short. */
HP_FUNCTION hp_candidate hp_compare(HP_SHARED const hp_board *board, int first, int step,
                                    int count) {
    hp_candidate tree[2 * HP_RADIX]; /* node i has the children 2 i and 2 i + 1 */
    HP_UNROLL
    for (int i = 0; i < count; i++) {
        tree[count + i].size = board->sizes[first + i * step];
        tree[count + i].row = board->rows[first + i * step];
    }
    HP_UNROLL
    for (int i = count - 1; i > 0; i--)
        tree[i] = hp_better(tree[i + i], tree[i + i + 1]);
    return tree[1];
}

HP_FUNCTION void hp_post(HP_SHARED hp_board *board, int member, hp_candidate candidate) {
    board->sizes[member] = candidate.size;
    board->rows[member] = candidate.row;
}

HP_FUNCTION int hp_elect_pivot(HP_SHARED hp_board *board, int member, hp_candidate mine) {
    hp_post(board, member, mine);
    HP_TEAM_BARRIER();
    int left = HP_MEMBERS;
    HP_UNROLL
    for (; left >= HP_RADIX; left /= HP_RADIX) {
        if (member < left / HP_RADIX)
            hp_post(board, member, hp_compare(board, member, left / HP_RADIX, HP_RADIX));
        HP_TEAM_BARRIER();
    }
    return hp_compare(board, 0, 1, left).row;
}

/* Element (j, c) of U, for c > j. The pivot's row is on the board. Inside the span, earlier leaves
 * have been applied to it already. */
HP_FUNCTION element hp_finish_upper(const hp_leaf *leaf, int j, int c, HP_SHARED hp_board *board) {
    const int is_inside = c < leaf->closing;
    const int first = is_inside ? leaf->first : leaf->opening, finished = j - first;
    element value = board->pivot_row[c];
    HP_GLOBAL const element *place = hp_entry(leaf, first, c);
    for (int done = 0; done < finished; done += HP_BATCH, place += HP_BATCH) {
        element above[HP_BATCH];
        HP_UNROLL
        for (int q = 0; q < HP_BATCH; q++)
            above[q] = done + q < finished ? place[q] : hp_zero();
        HP_UNROLL
        for (int q = 0; q < HP_BATCH; q++) {
            if (done + q < finished)
                value = hp_less_product(value, board->pivot_row[first + done + q], above[q]);
            if (c == j + 1 && is_inside)
                board->above[done + q] = above[q];
        }
    }
    board->pivot_row[c] = value;
#if HP_SPAN > HP_LEAF
    if (is_inside)
        board->upper[c - leaf->opening][finished] = value;
#endif
    return value;
}

HP_FUNCTION void hp_raise_pivot_row(const hp_leaf *leaf, int j, int pivot, int member,
                                    HP_SHARED hp_board *board) {
    HP_NO_UNROLL
    for (int c = member; c < leaf->columns; c += HP_MEMBERS) {
        const element displaced = *hp_entry(leaf, j, c);
        board->pivot_row[c] = *hp_entry(leaf, pivot, c);
        *hp_entry(leaf, pivot, c) = displaced;
    }
    HP_TEAM_BARRIER();
    HP_NO_UNROLL
    for (int c = member; c < leaf->columns; c += HP_MEMBERS)
        *hp_entry(leaf, j, c) = c > j ? hp_finish_upper(leaf, j, c, board) : board->pivot_row[c];
    HP_TEAM_BARRIER();
}

#if HP_SPAN > HP_LEAF
/* Applies a whole leaf to some rows of the rest of the span. */
HP_FUNCTION void hp_apply_leaf(const hp_leaf *leaf, hp_long row, HP_SHARED const hp_board *board) {
    enum { AT_ONCE = 4 / HP_PARTS }; /* loads in flight */
    hp_vector factors[HP_LEAF];
    HP_UNROLL
    for (int q = 0; q < HP_LEAF; q++)
        factors[q] = *(HP_GLOBAL hp_vector *)hp_entry(leaf, row, leaf->first + q);
    HP_NO_UNROLL
    for (int c = leaf->first + HP_LEAF; c < leaf->closing; c += AT_ONCE) {
        hp_vector values[AT_ONCE];
        HP_UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            values[i] = c + i < leaf->closing ? *(HP_GLOBAL hp_vector *)hp_entry(leaf, row, c + i)
                                              : hp_zeros();
        HP_UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            if (c + i >= leaf->closing)
                continue;
            HP_UNROLL
            for (int q = 0; q < HP_LEAF; q++)
                values[i] = hp_vector_less_product(values[i], factors[q],
                                                   board->upper[c + i - leaf->opening][q]);
            *(HP_GLOBAL hp_vector *)hp_entry(leaf, row, c + i) = values[i];
        }
    }
}
#endif

/* Follows a leaf's last column, j. A member has the same rows here as in the next column's scan, so
 * no barrier is needed between the two. */
HP_FUNCTION void hp_close_leaf(const hp_leaf *leaf, int j, int member,
                               HP_SHARED const hp_board *board) {
    const hp_divisor pivot = hp_pivot_divisor(board->pivot_row[j]);
    HP_NO_UNROLL
    for (hp_long row = (hp_long)member * HP_LANES + j + 1; row < leaf->rows; row += HP_STRIDE) {
        HP_GLOBAL hp_vector *const factors = (HP_GLOBAL hp_vector *)hp_entry(leaf, row, j);
        *factors = hp_vector_over(*factors, pivot);
#if HP_SPAN > HP_LEAF
        if (j + 1 < leaf->closing)
            hp_apply_leaf(leaf, row, board);
#endif
    }
}

HP_FUNCTION void hp_factor_in_team(hp_long item, int member, const hp_leaf_arguments *arguments,
                                   HP_SHARED hp_board *board, HP_GLOBAL char *panels,
                                   HP_GLOBAL char *all_pivots) {
    const hp_matrix panel = hp_open(panels, &arguments->panel, &arguments->stack, item);
    const hp_matrix pivots = hp_open(all_pivots, &arguments->pivots, &arguments->stack, item);
    const int first = (int)arguments->first, end = (int)arguments->end;
    for (int j = first; j < end; j++) {
        const hp_leaf leaf = {panel.data,
                              panel.column_step,
                              (int)panel.rows,
                              (int)panel.columns,
                              j - (j - first) % HP_LEAF,
                              first,
                              end};
        const int pivot = hp_elect_pivot(board, member, hp_update_column(&leaf, j, member, board));
        if (member == 0)
            *(HP_GLOBAL int *)hp_place(&pivots, 0, arguments->top + j) =
                (int)arguments->top + pivot;
        hp_raise_pivot_row(&leaf, j, pivot, member, board);
        if (j + 1 == end || j + 1 == leaf.first + HP_LEAF)
            hp_close_leaf(&leaf, j, member, board);
    }
}

#if HP_MEMBERS > 1
HP_GROUP_KERNEL(hp_factor_leaf, hp_leaf_arguments, hp_board, HP_MEMBERS) {
    hp_factor_in_team(group, member, arguments, shared, HP_BUFFER(char, 0), HP_BUFFER(char, 1));
}
#else
HP_KERNEL(hp_factor_leaf, hp_leaf_arguments) {
    hp_board board;
    hp_factor_in_team(item, 0, arguments, &board, HP_BUFFER(char, 0), HP_BUFFER(char, 1));
}
#endif
