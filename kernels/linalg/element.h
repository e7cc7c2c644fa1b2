/* Matrices of any type, as the elements that a program works in. */

#include "kernels/linalg/layout.h"
#include "kernels/linalg/vector.h"

typedef union {
    hp_vector all;
    element at[HP_LANES];
} hp_lanes;

/* A vector of zeros, which C and OpenCL C have no common way to write as a constant. */
HP_FUNCTION hp_vector hp_zeros(void) {
    hp_lanes zeros;
    HP_UNROLL
    for (int lane = 0; lane < HP_LANES; lane++)
        zeros.at[lane] = hp_zero();
    return zeros.all;
}

HP_FUNCTION hp_long hp_min_long(hp_long a, hp_long b) {
    return a < b ? a : b;
}

HP_FUNCTION hp_long hp_pieces(hp_long count, hp_long size) {
    return (count + size - 1) / size;
}

/* Takes the fastest coordinate off an index. */
HP_FUNCTION hp_long hp_take(hp_long *index, hp_long length) {
    const hp_long whole = *index;
    *index = (hp_long)((hp_ulong)whole / (hp_ulong)length);
    return whole - *index * length;
}

typedef struct {
    HP_GLOBAL char *data;
    hp_long rows, columns, row_step, column_step, type;
} hp_matrix;

HP_FUNCTION hp_matrix hp_open(HP_GLOBAL char *buffer, const hp_layout *layout,
                              const hp_stack *stack, hp_long item) {
    hp_long offset = 0, step = layout->item_steps[0];
    HP_UNROLL
    for (int axis = 1; axis < HP_STACK_AXES; axis++)
        if (axis < stack->axes) {
            offset += hp_take(&item, stack->lengths[axis - 1]) * step;
            step = layout->item_steps[axis];
        }
    const hp_matrix matrix = {buffer + (offset + item * step),
                              layout->rows,
                              layout->columns,
                              layout->row_step,
                              layout->column_step,
                              layout->type};
    return matrix;
}

HP_FUNCTION HP_GLOBAL char *hp_place(const hp_matrix *m, hp_long row, hp_long column) {
    return m->data + (row * m->row_step + column * m->column_step);
}

/* The address of an element, in a matrix that is known to have the working type. */
HP_FUNCTION HP_GLOBAL element *hp_at(const hp_matrix *m, hp_long row, hp_long column) {
    return (HP_GLOBAL element *)hp_place(m, row, column);
}

#if HP_IS_FLOAT
typedef real hp_cast_step;
#else
typedef hp_long hp_cast_step; /* a negative number has no defined cast to an unsigned type */
#endif

HP_FUNCTION real hp_read_real(HP_GLOBAL const char *place, int type) {
    switch (type) {
    case HP_AS_BOOL:
        return (real)(*place != 0);
    case HP_AS_INT8:
        return (real)(hp_long)(*(HP_GLOBAL const signed char *)place);
    case HP_AS_INT16:
        return (real)(*(HP_GLOBAL const short *)place);
    case HP_AS_INT32:
        return (real)(*(HP_GLOBAL const int *)place);
    case HP_AS_INT64:
        return (real)(*(HP_GLOBAL const hp_long *)place);
    case HP_AS_UINT8:
        return (real)(*(HP_GLOBAL const unsigned char *)place);
    case HP_AS_UINT16:
        return (real)(*(HP_GLOBAL const unsigned short *)place);
    case HP_AS_UINT32:
        return (real)(*(HP_GLOBAL const unsigned *)place);
    case HP_AS_UINT64:
        return (real)(*(HP_GLOBAL const hp_ulong *)place);
#if HP_HAS_FLOAT64
    case HP_AS_FLOAT64:
        return (real)(hp_cast_step)(*(HP_GLOBAL const double *)place);
#endif
    default:
        return (real)(hp_cast_step)(*(HP_GLOBAL const float *)place);
    }
}

/* Reads a number of any type as an element. Complex numbers are never converted to real ones. */
HP_OUT_OF_LINE element hp_convert(HP_GLOBAL const char *place, int type) {
#if HP_IS_COMPLEX
    if (type >= HP_AS_COMPLEX64) {
        const int is_narrow = type == HP_AS_COMPLEX64 || type == HP_AS_CONJUGATE64;
        const int part = is_narrow ? HP_AS_FLOAT32 : HP_AS_FLOAT64;
        const real im = hp_read_real(place + (is_narrow ? 4 : 8), part);
        return hp_number(hp_read_real(place, part), type >= HP_AS_CONJUGATE64 ? -im : im);
    }
#endif
    return hp_from_real(hp_read_real(place, type));
}

HP_FUNCTION element hp_load(const hp_matrix *m, hp_long row, hp_long column) {
    return m->type == HP_AS_ELEMENT ? *hp_at(m, row, column)
                                    : hp_convert(hp_place(m, row, column), (int)m->type);
}

/* Stores a value into a matrix of the working type, of a narrower integer type, or of booleans. */
HP_FUNCTION void hp_store(const hp_matrix *m, hp_long row, hp_long column, element value) {
    HP_GLOBAL char *const place = hp_place(m, row, column);
    if (m->type == HP_AS_ELEMENT)
        *(HP_GLOBAL element *)place = value;
    else if (HP_IS_FLOAT || m->type == HP_AS_BOOL)
        *place = (char)!hp_is_zero(value);
    else if (m->type == HP_AS_INT8 || m->type == HP_AS_UINT8)
        *(HP_GLOBAL unsigned char *)place = (unsigned char)hp_re(value);
    else
        *(HP_GLOBAL unsigned short *)place = (unsigned short)hp_re(value);
}

/* Opens the result of arithmetic. A floating-point one always has the working type, and saying so
 * spares the branches on the type. */
HP_FUNCTION hp_matrix hp_open_result(HP_GLOBAL char *buffer, const hp_layout *layout,
                                     const hp_stack *stack, hp_long item) {
    hp_matrix matrix = hp_open(buffer, layout, stack, item);
    if (HP_IS_FLOAT)
        matrix.type = HP_AS_ELEMENT;
    return matrix;
}

HP_FUNCTION real hp_real_from_bytes(hp_long bytes) {
    union {
        hp_long bytes;
        real value;
    } number;
    number.bytes = bytes;
    return number.value;
}

HP_FUNCTION element hp_from_bytes(hp_number_bytes bytes) {
    return hp_number(hp_real_from_bytes(bytes.re), hp_real_from_bytes(bytes.im));
}

/* alpha sum + beta c, without reading c if beta is 0. */
HP_FUNCTION element hp_updated(const hp_matrix *c, hp_long row, hp_long column, element sum,
                               const hp_weight_bytes *weights) {
    const element beta = hp_from_bytes(weights->beta);
    const element kept = hp_is_zero(beta) ? hp_zero() : hp_times(beta, hp_load(c, row, column));
    return hp_add_product(kept, hp_from_bytes(weights->alpha), sum);
}

HP_FUNCTION void hp_update(const hp_matrix *c, hp_long row, hp_long column, element sum,
                           const hp_weight_bytes *weights) {
    hp_store(c, row, column, hp_updated(c, row, column, sum, weights));
}

#if HP_IS_FLOAT
#define HP_INFINITY hp_real_from_bytes(sizeof(real) == 8 ? 0x7ff0000000000000 : 0x7f800000)
#define HP_REAL_TINY hp_real_from_bytes(sizeof(real) == 8 ? 0x10000000000000 : 0x800000)
#define HP_REAL_EPSILON hp_real_from_bytes(sizeof(real) == 8 ? 0x3cb0000000000000 : 0x34000000)

/* A size for which NaN counts as infinity, so that it wins comparisons. */
HP_FUNCTION real hp_comparable(real size) {
    return size >= 0 ? size : HP_INFINITY;
}
#endif
