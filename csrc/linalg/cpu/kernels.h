/* The contract between the loops of this folder, which are blind to the element type, and the
 * kernels of typed/, which are compiled once for each type and SIMD level.
 *
 * Kernels run on the calling thread, allocate nothing and cannot fail. They never skip a zero, so
 * NaN and infinity propagate. A matrix is "native" if its dtype is the table's; every matrix must
 * be, unless its kernel says "any type". A result overlaps no operand.
 *
 * A product reads its left operand where it lies, and its right operand packed: aligned to
 * HP_PACK_ALIGNMENT, and cut into slivers of tile_columns columns, one after the other, each in C
 * order. The last may be narrower, and is padded with zeros to whole vectors. */
#ifndef HP_LINALG_CPU_KERNELS_H
#define HP_LINALG_CPU_KERNELS_H

#include <stdbool.h>

#include "base/isa.h"
#include "linalg/cpu/matrix.h"
#include "linalg/primitives.h"

enum {
    HP_PACK_ALIGNMENT = 64,
    HP_MAX_TILE_BYTES = 6 * 256,
    HP_MAX_LANES = 16,
    HP_ROW_GROUP = 4, /* the rows that add_row_products and multiply_unpacked take in one pass */
};

/* A result is stored as alpha * result + beta * old. With beta = 0 the old value is never read.
 * For integers and booleans alpha is 1, and beta is 0 or 1. */
typedef struct {
    hp_scalar alpha, beta;
} hp_weights;

typedef struct {
    hp_matrix a, b, c; /* a * b goes to c */
    hp_weights weights;
} hp_product;

/* A bundle is one native matrix in C order for each SIMD lane, with no size above HP_SMALL. Several
 * lanes may point to the same matrix. */
typedef struct {
    char *items[HP_MAX_LANES];
    int rows, columns;
} hp_bundle;

typedef struct {
    hp_dtype dtype;
    int64_t size;                    /* of an element, in bytes */
    int64_t lanes;                   /* elements in a vector */
    bool has_masks;                  /* for loading a part of a vector */
    int64_t tile_rows, tile_columns; /* the part of c that is held in registers */
    /* tile_rows x block_depth of the left operand stay near while block_depth x block_columns of
     * the right one stream from L2; block_rows x block_depth of the left one wait in L3. */
    int64_t block_rows, block_columns, block_depth;

    /* Converts `from`, of any type, into `to`, of the same shape. */
    void (*convert)(const hp_matrix *from, const hp_matrix *to);
    void (*pack)(const hp_matrix *b, void *packed); /* any type */

    /* Stores a * packed with weights into c. The rows of a and of c are contiguous. An element's
     * bits may depend on its place in its tile, and on whether c's edge cuts that tile. */
    void (*multiply)(const hp_matrix *a, const void *packed, hp_weights weights,
                     const hp_matrix *c);
    /* The same, with the same bits, for fewer than tile_columns columns. a has any strides. The
     * rows of b are contiguous and, unless it has masks, padded to whole vectors. */
    void (*multiply_narrow)(const hp_product *product);
    /* Stores `result` with weights into c, of the same shape. */
    void (*store)(const hp_matrix *result, hp_weights weights, const hp_matrix *c);

    /* A whole product straight from its strides, for sizes at which packing does not pay. */
    void (*multiply_unpacked)(const hp_product *product);
    /* The first `count` products of bundles, each alone, where a row of c is at least a vector
     * long. NULL for integers and booleans. */
    void (*multiply_each)(const hp_bundle *a, const hp_bundle *b, hp_weights weights,
                          const hp_bundle *c, int64_t count);
    /* sums += a * x for contiguous vectors, and a with contiguous rows or contiguous columns. */
    void (*add_row_products)(const hp_matrix *a, const void *x, void *sums);
    void (*add_column_products)(const hp_matrix *a, const void *x, void *sums);
} hp_product_kernels;

/* The kernels of elimination, for floating-point types only. Every matrix but a triangle has
 * contiguous rows. */
typedef struct {
    int64_t leaf_columns; /* whole vectors */

    /* LU with partial pivoting of at most leaf_columns columns, in place. Here the columns are
     * contiguous, aligned, and padded with zeros to whole vectors. A NaN counts as the largest
     * pivot, and a column of zeros is left as it is. */
    void (*factor_leaf)(const hp_matrix *a, int32_t *pivots);
    /* Swaps row i with row pivots[i], for i from `first` in steps of 1 or -1, stopping at `end`. */
    void (*swap_rows)(const hp_matrix *a, const int32_t *pivots, int64_t first, int64_t end);

    /* Forward substitution in at most tile_rows rows of a sliver. With `unit`, the diagonal counts
     * as ones. */
    void (*substitute_tile)(const hp_matrix *lower, bool unit, const hp_matrix *x);
    /* The same straight from the strides, for one column x of any length. */
    void (*substitute_column)(const hp_matrix *lower, bool unit, const hp_matrix *x);

    /* The 1-norm of weight * a; infinity if an element is not finite. */
    double (*norm)(const hp_matrix *a, double weight);

    /* Does the work of that primitive for some rows of a and b. Each solution is a row. */
    void (*find_misfits)(const hp_matrix *a, const hp_matrix *solutions, const hp_matrix *b);

    /* Does the work of the primitive `reduce` (primitives.h). */
    void (*reduce)(const hp_matrix *leaf, int64_t top, const hp_pivot_rule *rule, int32_t *choices);
} hp_elimination_kernels;

/* The kernels of small matrices, for floating-point types only. Each does to a bundle what the
 * primitive does to a stack. */
typedef struct {
    int64_t lanes;
    void (*multiply)(const hp_bundle *a, const hp_bundle *b, hp_weights weights,
                     const hp_bundle *c);
    void (*factor)(const hp_bundle *a, int32_t *const *pivots); /* square */
    void (*solve)(const hp_bundle *a, const hp_bundle *b, const hp_bundle *x);
    /* Solves, and returns whether all the systems are sound, as solve_small_and_vouch defines that.
     * `findings` may be NULL. */
    bool (*solve_and_examine)(const hp_bundle *a, const hp_bundle *b, const hp_bundle *x,
                              const hp_bundle *findings);
} hp_small_kernels;

typedef struct {
    const hp_product_kernels *product;
    /* NULL for integers and booleans */
    const hp_elimination_kernels *elimination;
    const hp_small_kernels *small;
} hp_kernels;

/* Signed integers get the kernels of the unsigned type, whose wrapped results have the same bits.
 */
hp_kernels hp_kernels_select(hp_dtype dtype, hp_isa isa);

/* A matrix over a buffer of native elements in C order. */
static inline hp_matrix hp_matrix_dense(const hp_product_kernels *kernels, void *data, int64_t rows,
                                        int64_t columns) {
    return (hp_matrix){data, rows, columns, columns * kernels->size, kernels->size, kernels->dtype};
}

/* The stride in bytes for a copy's runs of `count` elements. It is an odd number of cache lines,
 * which spreads the runs over all of the cache's sets. */
static inline int64_t hp_spread_stride(const hp_product_kernels *kernels, int64_t count) {
    return hp_round_up(count * kernels->size, HP_CACHE_LINE) | HP_CACHE_LINE;
}

/* Whether kernels can read its rows where they lie. In a boolean, any nonzero byte has to become a
 * 1 first. */
static inline bool hp_has_usable_rows(const hp_product_kernels *kernels, hp_matrix m) {
    return m.dtype == kernels->dtype && m.dtype != HP_BOOL && m.column_stride == kernels->size;
}

#endif
