/* A matrix times a vector. Each element of the matrix is used once, so it is read where it lies,
 * along whichever of its axes is nearer to contiguous. */
#include "linalg/cpu/gemv.h"

#include <stdlib.h>
#include <string.h>

#include "linalg/cpu/parallel.h"

/* Vectors are handled in stretches of this size, which stay in L1. */
enum { STRETCH_BYTES = 16384 };

/* Returns the matrix with native, contiguous rows: itself, or a copy in `buffer`. */
static hp_matrix usable_rows(const hp_product_kernels *kernels, hp_matrix m, char *buffer) {
    if (hp_has_usable_rows(kernels, m))
        return m;
    const hp_matrix copy = hp_matrix_dense(kernels, buffer, m.rows, m.columns);
    kernels->convert(&m, &copy);
    return copy;
}

static void add_by_rows(const hp_product_kernels *kernels, hp_matrix a, const char *x, char *sums) {
    if (hp_has_usable_rows(kernels, a)) {
        kernels->add_row_products(&a, x, sums);
        return;
    }
    _Alignas(HP_PACK_ALIGNMENT) char buffer[STRETCH_BYTES];
    const int64_t groups = STRETCH_BYTES / (HP_ROW_GROUP * a.columns * kernels->size);
    const int64_t height = hp_max(groups * HP_ROW_GROUP, 1);
    for (int64_t i = 0; i < a.rows; i += height) {
        const hp_matrix rows = usable_rows(kernels, hp_matrix_rows(a, i, height), buffer);
        kernels->add_row_products(&rows, x, sums + i * kernels->size);
    }
}

static void add_each_column(const hp_product_kernels *kernels, hp_matrix a, const char *x,
                            char *sums) {
    const hp_matrix columns = hp_matrix_transposed(a);
    if (hp_has_usable_rows(kernels, columns)) {
        kernels->add_column_products(&a, x, sums);
        return;
    }
    _Alignas(HP_PACK_ALIGNMENT) char buffer[STRETCH_BYTES];
    for (int64_t p = 0; p < a.columns; p++) {
        const hp_matrix column =
            hp_matrix_transposed(usable_rows(kernels, hp_matrix_rows(columns, p, 1), buffer));
        kernels->add_column_products(&column, x + p * kernels->size, sums);
    }
}

/* Adds a * x to the sums column by column, through partial sums. One running sum of a million
 * float32 terms would keep only two digits. */
static void add_by_columns(const hp_product_kernels *kernels, hp_matrix a, const char *x,
                           char *sums) {
    _Alignas(HP_PACK_ALIGNMENT) char buffer[STRETCH_BYTES];
    memset(buffer, 0, a.rows * kernels->size);
    add_each_column(kernels, a, x, buffer);
    const hp_matrix partial = hp_matrix_dense(kernels, buffer, 1, a.rows);
    const hp_matrix total = hp_matrix_dense(kernels, sums, 1, a.rows);
    kernels->store(&partial, (hp_weights){1, 1}, &total);
}

/* Computes the rows of the result in `rows`, which span one stretch at most. */
static void multiply_stretch(const hp_product_kernels *kernels, const hp_product *product,
                             hp_range rows) {
    const hp_matrix a = hp_matrix_rows(product->a, rows.first, rows.count);
    const hp_matrix x = hp_matrix_transposed(product->b);
    const bool by_rows =
        product->a.rows == 1 || (a.columns > 1 && llabs(a.column_stride) <= llabs(a.row_stride));
    /* By rows, the terms are spread over lanes. By columns they are not, so fewer are taken. */
    const int64_t length = STRETCH_BYTES / kernels->size / (by_rows ? 1 : 2);
    _Alignas(HP_PACK_ALIGNMENT) char sums[STRETCH_BYTES], buffer[STRETCH_BYTES];
    memset(sums, 0, a.rows * kernels->size);
    const double work = HP_WORK_PER_ELEMENT * (double)(a.rows * hp_min(length, a.columns));
    for (int64_t p = 0; p < a.columns && !hp_stops_before(work); p += length) {
        const hp_matrix part = usable_rows(kernels, hp_matrix_columns(x, p, length), buffer);
        (by_rows ? add_by_rows : add_by_columns)(kernels, hp_matrix_columns(a, p, length),
                                                 part.data, sums);
    }
    const hp_matrix result = hp_matrix_dense(kernels, sums, 1, a.rows);
    const hp_matrix c = hp_matrix_transposed(hp_matrix_rows(product->c, rows.first, rows.count));
    kernels->store(&result, product->weights, &c);
}

void hp_multiply_by_vector(const hp_product_kernels *kernels, const hp_product *product,
                           hp_range rows) {
    const int64_t length = STRETCH_BYTES / kernels->size;
    for (int64_t done = 0; done < rows.count && !hp_should_stop(0); done += length)
        multiply_stretch(kernels, product,
                         (hp_range){rows.first + done, hp_min(length, rows.count - done)});
}
