/* Flat kernels that pass over a matrix once. A work item takes HP_RUN adjacent columns: one on a
 * GPU, whose neighbouring items then touch neighbouring addresses. */

#include "kernels/linalg/element.h"
#include "kernels/linalg/misfit.h"

/* Copies a strip of a column. All of it is loaded before any is stored, so that the loads are in
 * flight together. */
HP_FUNCTION void hp_copy_strip(const hp_matrix *from, const hp_matrix *to, hp_long row,
                               hp_long column, hp_long shift) {
    element values[HP_STRIP];
    HP_UNROLL
    for (int i = 0; i < HP_STRIP; i++)
        values[i] = row + i < from->rows && shift + column < from->columns
                        ? hp_load(from, row + i, shift + column)
                        : hp_zero();
    HP_UNROLL
    for (int i = 0; i < HP_STRIP; i++)
        if (row + i < to->rows)
            hp_store(to, row + i, column, values[i]);
}

/* The same where there is no edge to guard and nothing to convert. */
HP_FUNCTION void hp_move_strip(const hp_matrix *from, const hp_matrix *to, hp_long row,
                               hp_long column, hp_long shift) {
    element values[HP_STRIP];
    HP_UNROLL
    for (int i = 0; i < HP_STRIP; i++)
        values[i] = *hp_at(from, row + i, shift + column);
    /* By parts, since Oclgrind cannot check the memmove that a whole struct would become. */
    HP_UNROLL
    for (int i = 0; i < HP_STRIP; i++)
        *hp_at(to, row + i, column) = hp_number(hp_re(values[i]), hp_im(values[i]));
}

/* Converts, transposes and packs. Where `to` reaches past `from`, it gets zeros. */
HP_KERNEL(hp_copy, hp_copy_arguments) {
    const hp_long first = hp_take(&item, hp_pieces(arguments->to.columns, HP_RUN)) * HP_RUN;
    const hp_long row = hp_take(&item, hp_pieces(arguments->to.rows, HP_STRIP)) * HP_STRIP;
    const hp_long panel = hp_take(&item, arguments->panels);
    const hp_matrix from = hp_open(HP_BUFFER(char, 0), &arguments->from, &arguments->stack, item);
    const hp_matrix to = hp_open(HP_BUFFER(char, 1) + panel * arguments->panel_step, &arguments->to,
                                 &arguments->stack, item);
    const hp_long shift = panel * to.columns, end = hp_min_long(first + HP_RUN, to.columns);
    if (from.type == HP_AS_ELEMENT && to.type == HP_AS_ELEMENT && row + HP_STRIP <= from.rows &&
        shift + end <= from.columns)
        for (hp_long column = first; column < end; column++)
            hp_move_strip(&from, &to, row, column, shift);
    else
        for (hp_long column = first; column < end; column++)
            hp_copy_strip(&from, &to, row, column, shift);
}

HP_KERNEL(hp_scale, hp_scale_arguments) {
    const hp_long first = hp_take(&item, hp_pieces(arguments->c.columns, HP_RUN)) * HP_RUN;
    const hp_long row = hp_take(&item, arguments->c.rows);
    const hp_matrix c = hp_open_result(HP_BUFFER(char, 0), &arguments->c, &arguments->stack, item);
    for (hp_long column = first; column < hp_min_long(first + HP_RUN, c.columns); column++)
        hp_update(&c, row, column, hp_zero(), &arguments->weights);
}

#if HP_IS_FLOAT
/* Fills c with alpha times numbers that are uniform in -1 to 1, from a hash of their place. */
HP_KERNEL(hp_scramble, hp_scale_arguments) {
    const hp_long first = hp_take(&item, hp_pieces(arguments->c.columns, HP_RUN)) * HP_RUN;
    const hp_long row = hp_take(&item, arguments->c.rows);
    const hp_matrix c = hp_open(HP_BUFFER(char, 0), &arguments->c, &arguments->stack, item);
    const real weight = hp_real_from_bytes(arguments->weights.alpha.re);
    for (hp_long column = first; column < hp_min_long(first + HP_RUN, c.columns); column++) {
        unsigned hash = 0x9e3779b9U * (unsigned)(1 + row * c.columns + column);
        hash = (hash ^ hash >> 16) * 0x85ebca6bU;
        hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
        const real uniform = (real)(hash ^ hash >> 16) / (real)0x80000000U - 1;
        *hp_at(&c, row, column) = hp_from_real(weight * uniform);
    }
}

/* A work item takes one equation. */
HP_KERNEL(hp_find_misfits, hp_misfit_arguments) {
    const hp_long side = hp_take(&item, arguments->b.columns);
    const hp_long row = hp_take(&item, arguments->b.rows);
    const hp_matrix a = hp_open(HP_BUFFER(char, 0), &arguments->a, &arguments->stack, item);
    const hp_matrix x = hp_open(HP_BUFFER(char, 1), &arguments->x, &arguments->stack, item);
    const hp_matrix b = hp_open(HP_BUFFER(char, 2), &arguments->b, &arguments->stack, item);
    const element given = *hp_at(&b, row, side);
    hp_equation sums = hp_equation_of(given);
    real x_size = 0;
    for (hp_long j = 0; j < a.columns; j++) {
        const element unknown = *hp_at(&x, j, side);
        sums = hp_add_term(sums, hp_load(&a, row, j), unknown);
        x_size += hp_size(unknown);
    }
    *hp_at(&b, row, side) = hp_from_real(hp_misfit(sums, given, x_size, (int)a.columns));
}

/* A row of `to` is the sum, or the largest, of the weighted moduli in HP_FOLD_ROWS rows. */
HP_KERNEL(hp_fold, hp_fold_arguments) {
    const hp_long first = hp_take(&item, hp_pieces(arguments->to.columns, HP_RUN)) * HP_RUN;
    const hp_long band = hp_take(&item, arguments->to.rows);
    const hp_matrix from = hp_open(HP_BUFFER(char, 0), &arguments->from, &arguments->stack, item);
    const hp_matrix to = hp_open(HP_BUFFER(char, 1), &arguments->to, &arguments->stack, item);
    const real weight = hp_real_from_bytes(arguments->weights.alpha.re);
    const int count = HP_RUN == 1 ? 1 : (int)hp_min_long(HP_RUN, to.columns - first);
    const hp_long end = hp_min_long((band + 1) * HP_FOLD_ROWS, from.rows);
    real folded[HP_RUN];
    for (int j = 0; j < count; j++)
        folded[j] = 0;
    for (hp_long row = band * HP_FOLD_ROWS; row < end; row++)
        for (int j = 0; j < count; j++) {
            const real size =
                hp_comparable(hp_modulus(hp_weighted(*hp_at(&from, row, first + j), weight)));
            const real largest = size > folded[j] ? size : folded[j];
            folded[j] = arguments->takes_largest ? largest : folded[j] + size;
        }
    for (int j = 0; j < count; j++)
        *hp_at(&to, band, first + j) = hp_from_real(folded[j]);
}
#endif
