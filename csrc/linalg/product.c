/* From NumPy's rules for vectors, stacks and overlap to one call of the gemm primitive. */
#include "linalg/primitives.h"
#include "linalg/scratch.h"

static hp_status refuse_shapes(const hp_view *a, const hp_view *b, const char *reason,
                               hp_error *error) {
    return hp_fail(error, HP_ERROR_VALUE, "cannot multiply shapes %s and %s: %s",
                   hp_view_shape_text(a).text, hp_view_shape_text(b).text, reason);
}

hp_status hp_product_shape(const hp_view *a, const hp_view *b, hp_view *c, hp_error *error) {
    if (a->ndim == 0 || b->ndim == 0)
        return refuse_shapes(a, b, "a scalar is not a vector or a matrix", error);
    if (a->shape[a->ndim - 1] != b->shape[b->ndim > 1 ? b->ndim - 2 : 0])
        return refuse_shapes(a, b, "the inner dimensions differ", error);
    if (!hp_view_broadcast_stacks(a, b, c))
        return refuse_shapes(a, b, "the stacks do not broadcast", error);
    if (a->ndim > 1)
        c->shape[c->ndim++] = a->shape[a->ndim - 2];
    if (b->ndim > 1)
        c->shape[c->ndim++] = b->shape[b->ndim - 1];
    return HP_OK;
}

typedef struct {
    hp_view a, b, c;
} operands;

/* Turns vectors into matrices, and gives a and b the stack of c. False if c does not fit. */
static bool align(operands *views) {
    hp_view *a = &views->a, *b = &views->b, *c = &views->c;
    const bool a_is_vector = a->ndim == 1, b_is_vector = b->ndim == 1;
    const int ndim = c->ndim + a_is_vector + b_is_vector;
    if (ndim > HP_MAX_DIMS)
        return false;
    if (b_is_vector) {
        hp_view_insert_axis(b, 1);
        hp_view_insert_axis(c, c->ndim);
    }
    if (a_is_vector) {
        hp_view_insert_axis(a, 0);
        hp_view_insert_axis(c, c->ndim - 1);
    }
    return hp_view_broadcast_to(a, 2, c) && hp_view_broadcast_to(b, 2, c) &&
           c->shape[ndim - 2] == a->shape[ndim - 2] && c->shape[ndim - 1] == b->shape[ndim - 1];
}

static bool rows_continue(const hp_view *view, int axis) {
    const int64_t rows = view->shape[axis + 1];
    return rows == 1 || view->strides[axis] == rows * view->strides[axis + 1];
}

/* A stack times one matrix is one tall product, if the rows of its items are evenly spaced. */
static void fold_stack(operands *views) {
    for (int axis = views->c.ndim - 3; axis >= 0; axis--) {
        if (views->b.strides[axis] != 0 || !rows_continue(&views->a, axis) ||
            !rows_continue(&views->c, axis))
            return;
        hp_view_merge_into_next(&views->a, axis);
        hp_view_merge_into_next(&views->c, axis);
        hp_view_remove_axis(&views->b, axis);
    }
}

static hp_status multiply(const hp_device *device, hp_scalar alpha, const operands *views,
                          hp_scalar beta, const hp_view *c, hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    if (alpha == 0 || views->a.shape[views->a.ndim - 1] == 0)
        return beta == 1 ? HP_OK : primitives->scale(device, beta, c, error);
    return primitives->gemm(device, alpha, &views->a, &views->b, beta, c, error);
}

static hp_status multiply_through_copy(const hp_device *device, hp_scalar alpha,
                                       const operands *views, hp_scalar beta, hp_error *error) {
    const hp_primitives *primitives = hp_primitives_of(device);
    hp_view copy = views->c;
    HP_TRY(hp_scratch_allocate(device, &copy, error));
    hp_status status = beta == 0 ? HP_OK : primitives->copy(device, &views->c, &copy, error);
    if (status == HP_OK)
        status = multiply(device, alpha, views, beta, &copy, error);
    if (status == HP_OK)
        status = primitives->copy(device, &copy, &views->c, error);
    hp_device_release(device, copy.buffer);
    return status;
}

hp_status hp_gemm(const hp_device *device, hp_scalar alpha, const hp_view *a, const hp_view *b,
                  hp_scalar beta, const hp_view *c, hp_error *error) {
    hp_view expected;
    HP_TRY(hp_product_shape(a, b, &expected, error));
    operands views;
    hp_view_copy(&views.a, a);
    hp_view_copy(&views.b, b);
    hp_view_copy(&views.c, c);
    while (views.c.ndim < expected.ndim) /* NumPy lets an output omit leading axes of length 1 */
        hp_view_insert_axis(&views.c, 0);
    if (!align(&views))
        return hp_fail(error, HP_ERROR_VALUE, "the output has shape %s, but the product has %s",
                       hp_view_shape_text(c).text, hp_view_shape_text(&expected).text);
    if (hp_view_count(c, c->ndim) == 0)
        return HP_OK;
    fold_stack(&views);
    if (hp_device_may_overlap(device, c, a) || hp_device_may_overlap(device, c, b) ||
        hp_view_may_overlap_itself(c))
        return multiply_through_copy(device, alpha, &views, beta, error);
    return multiply(device, alpha, &views, beta, &views.c, error);
}
