/* Products and linear systems on any device.
 *
 * Operands have any type and strides, and stacks broadcast as in NumPy. The caller provides each
 * result, whose type is the one that the work is done in. */
#ifndef HP_LINALG_LINALG_H
#define HP_LINALG_LINALG_H

#include "device/device.h"
#include "linalg/scalar.h"

typedef enum { HP_PLAIN, HP_TRANSPOSED, HP_CONJUGATE_TRANSPOSED } hp_transposition;

/* to = from, converted. They have one shape, and may overlap. */
hp_status hp_assign(const hp_device *device, const hp_view *from, const hp_view *to,
                    hp_error *error);

/* Sets the shape of `c` to that of numpy.matmul(a, b). */
hp_status hp_product_shape(const hp_view *a, const hp_view *b, hp_view *c, hp_error *error);

/* c = alpha a b + beta c. The stack of c may be larger than the product's, and c may overlap
 * anything. With beta = 0, c is not read; with alpha = 0, a and b are not. For integers and
 * booleans, alpha is 1 and beta is 0. */
hp_status hp_gemm(const hp_device *device, hp_scalar alpha, const hp_view *a, const hp_view *b,
                  hp_scalar beta, const hp_view *c, hp_error *error);

/* What was wrong with a stack of matrices: the first that is singular, else the one with the
 * smallest reciprocal condition number, of those for which that is under the type's epsilon and
 * scaling is no cure, or whose solutions cannot be made to fit. */
typedef struct {
    int64_t item;        /* in C order over the matrices' own stack; -1 if nothing was wrong */
    int64_t zero_column; /* the first pivot of exactly zero, or -1 */
    double rcond;
} hp_diagnosis;

/* Sets the shape of `x` to that of numpy.linalg.solve(a, b), for a stack of square matrices. */
hp_status hp_solution_shape(const hp_view *a, const hp_view *b, hp_view *x, hp_error *error);

/* The results below are new floating-point arrays in C order; pivots are int32. */

typedef struct {
    /* With this set, a zero pivot gives HP_ERROR_SINGULAR, and input, pivots or solutions that are
     * not finite give HP_ERROR_VALUE. Without it, the solutions of such a matrix are NaN. */
    bool check;
    /* With this set, the solution is refined to double precision from factors in single, where
     * those will do. */
    bool mixed;
} hp_solve_options;

hp_status hp_solve(const hp_device *device, const hp_view *a, const hp_view *b,
                   hp_solve_options options, const hp_view *x, hp_diagnosis *diagnosis,
                   hp_error *error);

/* hp_solve for the identity. */
hp_status hp_invert(const hp_device *device, const hp_view *a, bool check, const hp_view *x,
                    hp_diagnosis *diagnosis, hp_error *error);

/* One result for each square matrix: its determinant, or, with `logarithms`, that number's sign
 * beside the logarithm of its modulus. They are NaN where a pivot is not finite. */
hp_status hp_determinant(const hp_device *device, const hp_view *a, const hp_view *results,
                         const hp_view *logarithms, hp_error *error);

/* Factors each matrix with partial pivoting. A zero pivot or a poor condition is diagnosed, but is
 * no error. Input or factors that are not finite are. */
hp_status hp_lu_factor(const hp_device *device, const hp_view *a, const hp_view *lu,
                       const hp_view *pivots, hp_diagnosis *diagnosis, hp_error *error);

/* Solves with given factors. `lu` has the type of x, and each pivot is the number of one of its
 * rows. It fails as a checked hp_solve does, but of `lu` it checks only the diagonal. */
hp_status hp_lu_solve(const hp_device *device, const hp_view *lu, const hp_view *pivots,
                      hp_transposition transposition, const hp_view *b, const hp_view *x,
                      hp_diagnosis *diagnosis, hp_error *error);

/* One system, and the places for its results. All are matrices. */
typedef struct {
    hp_view a, b, rref, solution;
} hp_system_views;

typedef struct {
    int64_t rank;
    int64_t *pivots; /* their columns, ascending, in the caller's memory on the host */
    bool consistent; /* for every column of b. If not, the solution means nothing */
} hp_echelon;

/* Another verdict that the same numbers allow. */
typedef struct {
    enum {
        HP_NO_DOUBT,
        HP_IF_NOISE,   /* if its smallest entries are rounding errors */
        HP_BORDERLINE, /* what is left of b is near the most that rounding may explain */
        HP_IF_ROUGH,   /* if some entries have lost digits in a subtraction */
        HP_IF_PRECISE  /* if all are right to their last bit */
    } reason;
    int64_t rank;
    bool consistent;
} hp_doubt;

/* Brings a system to reduced echelon form. A negative `tol` stands for the default. The rows and
 * HP_PROBES more must number under 2^31. Input or results that are not finite are an error. `doubt`
 * may be NULL. */
hp_status hp_eliminate(const hp_device *device, const hp_system_views *system, double tol,
                       hp_echelon *form, hp_doubt *doubt, hp_error *error);

enum { HP_LIMB_BITS = 32 };

/* A system of whole numbers on the host. `limbs` is a stack of int64 in C order, whose matrices are
 * the digits of [a b] to the base 2^HP_LIMB_BITS, with the leading one first, which has any size
 * and sign. The results are float64, and start as 0. */
typedef struct {
    hp_view limbs, rref, solution;
    bool only_judges; /* and leaves the results as they are */
} hp_whole_system;

/* Corrects what hp_eliminate has put in `form`. Sets `has_values` if it has written the results
 * too, which it does where that is cheap or the verdict needs them. The solution is that of the
 * pivots' rows, even if the others contradict it. */
hp_status hp_eliminate_exactly(const hp_device *host, const hp_whole_system *system,
                               hp_echelon *form, bool *has_values, hp_error *error);

/* Writes a basis of the null space: a column for each free unknown, in which that is 1 and the
 * other free ones are 0. */
hp_status hp_null_space(const hp_device *device, const hp_view *rref, const hp_echelon *form,
                        const hp_view *basis, hp_error *error);

#endif
