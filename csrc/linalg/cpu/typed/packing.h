/* The kernels of product.c that move elements: conversion and packing. */
#ifndef HP_LINALG_CPU_TYPED_PACKING_H
#define HP_LINALG_CPU_TYPED_PACKING_H

#include <stdlib.h>

#include "linalg/cpu/typed/element.h"

/* Any nonzero byte is a true boolean, so booleans always go through read_as_element. */
SPECIALISED bool is_native(const hp_matrix *m) {
    return m->dtype == HP_DTYPE && m->dtype != HP_BOOL;
}

SPECIALISED real read_as_real(const void *from, hp_dtype dtype) {
    switch (dtype) {
    case HP_BOOL:
        return (real)(*(const uint8_t *)from != 0);
    case HP_INT8:
        return (real)(*(const int8_t *)from);
    case HP_INT16:
        return (real)(*(const int16_t *)from);
    case HP_INT32:
        return (real)(*(const int32_t *)from);
    case HP_INT64:
        return (real)(*(const int64_t *)from);
    case HP_UINT8:
        return (real)(*(const uint8_t *)from);
    case HP_UINT16:
        return (real)(*(const uint16_t *)from);
    case HP_UINT32:
        return (real)(*(const uint32_t *)from);
    case HP_UINT64:
        return (real)(*(const uint64_t *)from);
    case HP_FLOAT32:
        return (real)(*(const float *)from);
    default:
        return (real)(*(const double *)from);
    }
}

/* Complex numbers are never converted to real ones. */
SPECIALISED element read_as_element(const void *from, hp_dtype dtype) {
    if (!HP_IS_COMPLEX || !hp_dtype_is_complex(dtype))
        return hp_from_real(read_as_real(from, dtype));
    const float *narrow = from;
    const double *wide = from;
    const real sign = dtype >= HP_CONJUGATE64 ? -1 : 1;
    return dtype == HP_COMPLEX64 || dtype == HP_CONJUGATE64
               ? hp_number((real)narrow[0], sign * (real)narrow[1])
               : hp_number((real)wide[0], sign * (real)wide[1]);
}

static void convert_by_rows(hp_matrix from, hp_matrix to) {
    for (int64_t i = 0; i < to.rows; i++) {
        if (is_native(&from))
            for (int64_t j = 0; j < to.columns; j++)
                *element_at(&to, i, j) = *element_at(&from, i, j);
        else
            for (int64_t j = 0; j < to.columns; j++)
                *element_at(&to, i, j) = read_as_element(hp_matrix_at(from, i, j), from.dtype);
    }
}

__attribute__((noinline)) static void convert(const hp_matrix *source, const hp_matrix *target) {
    const bool along_columns = target->rows > 1 &&
                               (target->columns < 4 || llabs(target->row_stride) == SIZE) &&
                               target->rows > hp_min(target->columns, 16);
    const hp_matrix from = along_columns ? hp_matrix_transposed(*source) : *source;
    const hp_matrix to = along_columns ? hp_matrix_transposed(*target) : *target;
    if (is_native(&from) && from.column_stride == SIZE && to.column_stride == SIZE) {
        for (int64_t i = 0; i < to.rows; i++)
            memcpy(hp_matrix_at(to, i, 0), hp_matrix_at(from, i, 0), to.columns * SIZE);
        return;
    }
    /* A transposition goes in strips, so that each cache line is used up before it is evicted. */
    const bool transposes = llabs(from.row_stride) < llabs(from.column_stride) && to.rows > 1;
    const int64_t strip = transposes ? 32 : to.columns;
    for (int64_t j = 0; j < to.columns; j += strip)
        convert_by_rows(hp_matrix_columns(from, j, strip), hp_matrix_columns(to, j, strip));
}

/* The packing functions cut `m` into slivers of `width` rows. They read short runs that lie far
 * apart, which hardware prefetchers pick up too late, so each asks for its next runs itself. */

SPECIALISED void pack_by_copying(hp_matrix m, int64_t width, element *restrict packed) {
    const int64_t runs = 8;
    for (int64_t start = 0; start < m.columns; start += runs) {
        for (int64_t first = 0; first < m.rows; first += width) {
            for (int64_t p = start; p < hp_min(start + runs, m.columns); p++) {
                __builtin_prefetch(hp_matrix_at(m, first, p + runs), 0, 2);
                memcpy(packed + first * m.columns + p * width, hp_matrix_at(m, first, p),
                       width * SIZE);
            }
        }
    }
}

SPECIALISED void pack_by_gathering(hp_matrix m, int64_t width, element *restrict packed) {
    for (int64_t first = 0; first < m.rows; first += width) {
        for (int64_t p = 0; p < m.columns; p++) {
            if (p % (64 / SIZE) == 0)
                for (int64_t i = 0; i < width; i++)
                    __builtin_prefetch(hp_matrix_at(m, first + width + i, p), 0, 2);
            for (int64_t i = 0; i < width; i++)
                *packed++ = *element_at(&m, first + i, p);
        }
    }
}

static void pack_by_converting(hp_matrix m, int64_t width, element *packed) {
    for (int64_t first = 0; first < m.rows; first += width, packed += width * m.columns) {
        const hp_matrix from = hp_matrix_rows(m, first, width);
        const hp_matrix to = {(char *)packed, from.rows, m.columns, SIZE, width * SIZE, HP_DTYPE};
        if (from.rows < width)
            memset(packed, 0, width * m.columns * SIZE);
        convert(&from, &to);
    }
}

SPECIALISED void pack(hp_matrix m, int64_t width, element *packed) {
    const int64_t whole = is_native(&m) ? m.rows / width * width : 0;
    if (m.row_stride == SIZE)
        pack_by_copying(hp_matrix_rows(m, 0, whole), width, packed);
    else
        pack_by_gathering(hp_matrix_rows(m, 0, whole), width, packed);
    if (whole < m.rows)
        pack_by_converting(hp_matrix_rows_from(m, whole), width, packed + whole * m.columns);
}

static void pack_left(const hp_matrix *a, void *packed) {
    pack(*a, TILE_ROWS, packed);
}

static void pack_right(const hp_matrix *b, void *packed) {
    pack(hp_matrix_transposed(*b), TILE_COLUMNS, packed);
}

#endif
