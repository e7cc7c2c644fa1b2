/* What a backend provides for linear algebra. The algorithms of this folder use nothing else.
 *
 * A view is a stack of matrices on its last two axes; pivots are a stack of contiguous int32
 * vectors. All the views of one call have the same stack axes. Nothing that is written overlaps
 * anything else, or itself. From `norm` on, all matrices are of one floating-point type, and all
 * but a triangle have contiguous rows. */
#ifndef HP_LINALG_PRIMITIVES_H
#define HP_LINALG_PRIMITIVES_H

#include "kernels/linalg/findings.h"
#include "linalg/linalg.h"

typedef struct {
    bool upper; /* else lower; the other half is ignored */
    bool unit;  /* the diagonal counts as ones */
} hp_triangle;

/* A column has a pivot if that exceeds `floor`, and also its rounding error, as
 * kernels/linalg/echelon.h estimates it with `noise` for eps, but at most `most_noise` times its
 * 1-norm. */
typedef struct {
    double floor, noise, most_noise;
} hp_pivot_rule;

typedef struct {
    /* How much of a stack to copy and factor at once. */
    int64_t (*batch_bytes)(const hp_device *device);
    /* The fewest systems for which solve_small pays. */
    int64_t (*least_small_stack)(const hp_device *device);

    /* to = from, converted. */
    hp_status (*copy)(const hp_device *device, const hp_view *from, const hp_view *to,
                      hp_error *error);
    /* c *= factor. With 0, c is not read. Zeros come out positive. */
    hp_status (*scale)(const hp_device *device, hp_scalar factor, const hp_view *c,
                       hp_error *error);
    /* c = alpha a b + beta c, computed in c's type; a has columns. With beta = 0, c is not read. */
    hp_status (*gemm)(const hp_device *device, hp_scalar alpha, const hp_view *a, const hp_view *b,
                      hp_scalar beta, const hp_view *c, hp_error *error);

    /* The 1-norm of weight * a for each item, into the host's memory; infinity where an element is
     * not finite. The matrices are not empty. */
    hp_status (*norm)(const hp_device *device, const hp_view *a, double weight, double *norms,
                      hp_error *error);
    /* These two are NULL on the host, which has nothing to gain from vouch.h. The first is `norm`
     * into a stack of 1 x 1 matrices on the device, and takes any strides. The second fills x with
     * weight times reals that are uniform in -1 to 1, the same in every call. */
    hp_status (*queue_norm)(const hp_device *device, const hp_view *a, double weight,
                            const hp_view *norms, hp_error *error);
    hp_status (*scramble)(const hp_device *device, double weight, const hp_view *x,
                          hp_error *error);
    /* Overwrites each entry of b with 1 if x does not meet that equation (kernels/linalg/misfit.h),
     * and else with 0. a has any type, and a and x any strides. */
    hp_status (*find_misfits)(const hp_device *device, const hp_view *a, const hp_view *x,
                              const hp_view *b, hp_error *error);
    /* Swaps row i of x with row pivots[i], for each i upwards; with `undo`, downwards. */
    hp_status (*swap_rows)(const hp_device *device, const hp_view *pivots, bool undo,
                           const hp_view *x, hp_error *error);
    /* x = t^-1 x. */
    hp_status (*substitute)(const hp_device *device, const hp_view *t, hp_triangle triangle,
                            const hp_view *x, hp_error *error);
    /* LU with partial pivoting, in place. It goes on past a zero pivot. In a square matrix, any
     * element that is not finite leads to a pivot that is not. */
    hp_status (*factor)(const hp_device *device, const hp_view *a, const hp_view *pivots,
                        hp_error *error);

    /* x = a^-1 b in one step, or NaN where a pivot is zero or not finite. a and b have any type and
     * strides, b may be the very view x, and no size exceeds HP_SMALL. `findings` is NULL, or gets
     * a row for each item, and solutions are then refined where they misfit. */
    hp_status (*solve_small)(const hp_device *device, const hp_view *a, const hp_view *b,
                             const hp_view *x, const hp_view *findings, hp_error *error);
    /* The same with one finding for the whole stack: whether all solutions fit, and no
     * reciprocal condition number is under the type's epsilon. NULL if the backend has none. */
    hp_status (*solve_small_and_vouch)(const hp_device *device, const hp_view *a, const hp_view *b,
                                       const hp_view *x, bool *is_sound, hp_error *error);
    /* Eliminates in one leaf, whose columns are contiguous and end in probes, from row `top` down.
     * Free columns become zero from their turn's row on. Writes an int32 choice for each column. */
    hp_status (*reduce)(const hp_device *device, const hp_view *leaf, int64_t top,
                        const hp_pivot_rule *rule, hp_buffer choices, hp_error *error);
} hp_primitives;

extern const hp_primitives hp_cpu_primitives, hp_gpu_primitives;

static inline const hp_primitives *hp_primitives_of(const hp_device *device) {
    return hp_device_is_host(device) ? &hp_cpu_primitives : &hp_gpu_primitives;
}

#endif
