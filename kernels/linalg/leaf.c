/* Crout's elimination of a leaf: up to HP_LEAF columns of a panel of up to HP_PANEL. A team of
 * HP_MEMBERS does it in one launch, pivot search included. It also swaps the rows of the rest of
 * the panel, and finishes its rows of U there. A team of one is a flat kernel.
 *
 * Columns are contiguous, and have room for a last vector that reaches past their end. */

#if HP_MEMBERS > 1
#define HP_SHARED HP_LOCAL
#define HP_MEET() HP_BARRIER()
#else
#define HP_SHARED
#define HP_MEET()
#endif

enum { HP_RADIX = 8, HP_BATCH = 8 }; /* HP_LEAF is a multiple of HP_BATCH */

typedef struct {
    element sizes[HP_MEMBERS];
    int rows[HP_MEMBERS];
    element pivot_row[HP_PANEL];
    element above[HP_LEAF]; /* the leaf's part of U in the column that is next; then zeros */
} hp_board;

typedef struct {
    HP_GLOBAL element *data;
    hp_long stride;
    int rows, columns, first;
} hp_leaf;

typedef struct {
    element size;
    int row;
} hp_candidate;

HP_FUNCTION HP_GLOBAL element *hp_entry(const hp_leaf *leaf, hp_long row, int column) {
    return leaf->data + (column * leaf->stride + row);
}

HP_FUNCTION HP_GLOBAL hp_vector *hp_entries(const hp_leaf *leaf, hp_long row, int column) {
    return (HP_GLOBAL hp_vector *)hp_entry(leaf, row, column);
}

/* Dividing, unlike multiplying by the reciprocal, is safe for subnormal pivots, and lets equal rows
 * cancel exactly. Under a zero pivot there are only zeros. */
HP_FUNCTION element hp_divisor(HP_SHARED const hp_board *board, int j) {
    return board->pivot_row[j] != 0 ? board->pivot_row[j] : 1;
}

/* Applies the leaf's columns before j to some rows of column j. The last of them has not been
 * divided by its pivot yet: doing that here saves a pass. Loads come in batches, to be in flight
 * together. */
HP_FUNCTION hp_vector hp_eliminate(const hp_leaf *leaf, hp_long row, int j,
                                   HP_SHARED const hp_board *board) {
    const hp_vector zero = hp_zeros();
    const int finished = j - 1 - leaf->first;
    hp_vector value = *hp_entries(leaf, row, j), last = *hp_entries(leaf, row, j - 1);
    for (int done = 0; done < HP_LEAF && (done == 0 || done < finished); done += HP_BATCH) {
        hp_vector factors[HP_BATCH];
        HP_UNROLL
        for (int q = 0; q < HP_BATCH; q++)
            factors[q] =
                done + q < finished ? *hp_entries(leaf, row, leaf->first + done + q) : zero;
        HP_UNROLL
        for (int q = 0; q < HP_BATCH; q++)
            value -= factors[q] * board->above[done + q];
    }
    last /= hp_divisor(board, j - 1);
    value -= last * board->pivot_row[j];
    *hp_entries(leaf, row, j - 1) = last;
    *hp_entries(leaf, row, j) = value;
    return value;
}

/* Brings this member's rows of column j up to date, and returns the first of the largest. */
HP_FUNCTION hp_candidate hp_update_column(const hp_leaf *leaf, int j, int member,
                                          HP_SHARED const hp_board *board) {
    hp_candidate best = {-1, j};
    for (hp_long row = j + member * HP_LANES; row < leaf->rows;
         row += (hp_long)HP_MEMBERS * HP_LANES) {
        hp_lanes values;
        values.all =
            j > leaf->first ? hp_eliminate(leaf, row, j, board) : *hp_entries(leaf, row, j);
        for (int lane = 0; lane < HP_LANES && row + lane < leaf->rows; lane++) {
            const element size = hp_magnitude(values.at[lane]);
            if (size > best.size) {
                best.size = size;
                best.row = (int)(row + lane);
            }
        }
    }
    return best;
}

/* The best of `count` candidates on the board. Ties go to the first row. */
HP_FUNCTION hp_candidate hp_compare(HP_SHARED const hp_board *board, int first, int step,
                                    int count) {
    hp_candidate best = {board->sizes[first], board->rows[first]};
    HP_UNROLL
    for (int i = 1; i < count; i++) {
        const element size = board->sizes[first + i * step];
        const int row = board->rows[first + i * step];
        const int wins = (size > best.size) | ((size == best.size) & (row < best.row));
        best.size = wins ? size : best.size;
        best.row = wins ? row : best.row;
    }
    return best;
}

HP_FUNCTION void hp_post(HP_SHARED hp_board *board, int member, hp_candidate candidate) {
    board->sizes[member] = candidate.size;
    board->rows[member] = candidate.row;
}

HP_FUNCTION int hp_elect_pivot(HP_SHARED hp_board *board, int member, hp_candidate mine) {
    hp_post(board, member, mine);
    HP_MEET();
    int left = HP_MEMBERS;
    HP_UNROLL
    for (; left >= HP_RADIX; left /= HP_RADIX) {
        if (member < left / HP_RADIX)
            hp_post(board, member, hp_compare(board, member, left / HP_RADIX, HP_RADIX));
        HP_MEET();
    }
    return hp_compare(board, 0, 1, left).row;
}

/* Element (j, c) of U, for c > j. The pivot's row is on the board. */
HP_FUNCTION element hp_finish_upper(const hp_leaf *leaf, int j, int c, HP_SHARED hp_board *board) {
    const int finished = j - leaf->first;
    element value = board->pivot_row[c];
    for (int done = 0; done < finished; done += HP_BATCH) {
        element above[HP_BATCH];
        HP_UNROLL
        for (int q = 0; q < HP_BATCH; q++)
            above[q] = done + q < finished ? *hp_entry(leaf, leaf->first + done + q, c) : 0;
        HP_UNROLL
        for (int q = 0; q < HP_BATCH; q++) {
            if (done + q < finished)
                value -= board->pivot_row[leaf->first + done + q] * above[q];
            if (c == j + 1)
                board->above[done + q] = above[q];
        }
    }
    return board->pivot_row[c] = value;
}

HP_FUNCTION void hp_raise_pivot_row(const hp_leaf *leaf, int j, int pivot, int member,
                                    HP_SHARED hp_board *board) {
    for (int c = member; c < leaf->columns; c += HP_MEMBERS) {
        const element displaced = *hp_entry(leaf, j, c);
        board->pivot_row[c] = *hp_entry(leaf, pivot, c);
        *hp_entry(leaf, pivot, c) = displaced;
    }
    HP_MEET();
    for (int c = member; c < leaf->columns; c += HP_MEMBERS)
        *hp_entry(leaf, j, c) = c > j ? hp_finish_upper(leaf, j, c, board) : board->pivot_row[c];
    HP_MEET();
}

HP_FUNCTION void hp_factor_in_team(hp_long item, int member, const hp_leaf_arguments *arguments,
                                   HP_SHARED hp_board *board, HP_GLOBAL char *panels,
                                   HP_GLOBAL char *all_pivots) {
    const hp_matrix panel = hp_open(panels, &arguments->panel, &arguments->stack, item);
    const hp_matrix pivots = hp_open(all_pivots, &arguments->pivots, &arguments->stack, item);
    const hp_leaf leaf = {hp_at(&panel, 0, 0), panel.column_step / (hp_long)sizeof(element),
                          (int)panel.rows, (int)panel.columns, (int)arguments->first};
    const int end = (int)arguments->end;
    for (int q = member; q < HP_LEAF; q += HP_MEMBERS)
        board->above[q] = 0;
    for (int j = leaf.first; j < end; j++) {
        const int pivot = hp_elect_pivot(board, member, hp_update_column(&leaf, j, member, board));
        if (member == 0)
            *(HP_GLOBAL int *)hp_place(&pivots, 0, arguments->top + j) =
                (int)arguments->top + pivot;
        hp_raise_pivot_row(&leaf, j, pivot, member, board);
    }
    for (hp_long row = end + member * HP_LANES; row < leaf.rows;
         row += (hp_long)HP_MEMBERS * HP_LANES)
        *hp_entries(&leaf, row, end - 1) /= hp_divisor(board, end - 1);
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
