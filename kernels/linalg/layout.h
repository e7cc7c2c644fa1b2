/* What the host and the kernels of linear algebra agree on. The includer supplies hp_long, a 64-bit
 * integer. Every kernel works on a stack of matrices, and steps are in bytes. */
#ifndef HP_KERNELS_LINALG_LAYOUT_H
#define HP_KERNELS_LINALG_LAYOUT_H

/* How an element is stored: as hp_dtype numbers it, or just as the kernel's own type is. */
enum {
    HP_AS_BOOL,
    HP_AS_INT8,
    HP_AS_INT16,
    HP_AS_INT32,
    HP_AS_INT64,
    HP_AS_UINT8,
    HP_AS_UINT16,
    HP_AS_UINT32,
    HP_AS_UINT64,
    HP_AS_FLOAT32,
    HP_AS_FLOAT64,
    HP_AS_COMPLEX64,
    HP_AS_COMPLEX128,
    HP_AS_CONJUGATE64,
    HP_AS_CONJUGATE128,
    HP_AS_ELEMENT
};

enum {
    HP_STACK_AXES = 4,
    HP_FOLD_ROWS = 64,     /* that hp_fold makes one of */
    HP_GROUP_COLUMNS = 16, /* that a group swaps or substitutes */
    HP_SWAP_BATCH = 64     /* swaps that a group does at once */
};

/* The lengths of a stack's axes, with the last axis first. */
typedef struct {
    hp_long axes, lengths[HP_STACK_AXES];
} hp_stack;

typedef struct {
    hp_long rows, columns, row_step, column_step;
    hp_long type;
    hp_long item_steps[HP_STACK_AXES];
} hp_layout;

/* The bytes of an element's parts, so that one struct serves all types. */
typedef struct {
    hp_long re, im;
} hp_number_bytes;

/* c = alpha x + beta c. */
typedef struct {
    hp_number_bytes alpha, beta;
} hp_weight_bytes;

/* `to` is the first of `panels` matrices, which take the columns of `from` in turn. */
typedef struct {
    hp_stack stack;
    hp_layout from, to;
    hp_long panels, panel_step;
} hp_copy_arguments;

typedef struct {
    hp_stack stack;
    hp_layout c;
    hp_weight_bytes weights;
} hp_scale_arguments;

typedef struct {
    hp_stack stack;
    hp_layout from, to;
    hp_weight_bytes weights;
    hp_long takes_largest; /* else the sum */
} hp_fold_arguments;

/* `b` gets the marks in place of the right sides. */
typedef struct {
    hp_stack stack;
    hp_layout a, x, b;
} hp_misfit_arguments;

/* Each sum is cut into `parts` of up to `terms` terms: stretches, or else interleaved. */
typedef struct {
    hp_stack stack;
    hp_layout a, b, c;
    hp_weight_bytes weights;
    hp_long parts, terms, interleaves;
    hp_long first; /* the number of this launch's first work item */
} hp_direct_arguments;

/* The operands are packed: [item][panel][depth][a tile's rows, or its columns]. */
typedef struct {
    hp_stack stack;
    hp_layout c;
    hp_weight_bytes weights;
    hp_long depth;
} hp_tile_arguments;

/* The panel's columns are contiguous. `top` is the number of its first row in the whole matrix. */
typedef struct {
    hp_stack stack;
    hp_layout panel, pivots;
    hp_long first, end, top;
} hp_leaf_arguments;

typedef struct {
    hp_stack stack;
    hp_layout x, pivots;
    hp_long first, end, undo;
} hp_swap_arguments;

typedef struct {
    hp_stack stack;
    hp_layout lower, x;
    hp_long unit;
} hp_substitute_arguments;

/* The findings have no columns if they are not wanted. */
typedef struct {
    hp_stack stack;
    hp_layout a, x, findings;
} hp_small_arguments;

/* As hp_echelon_leaf, with the bytes of its reals. */
typedef struct {
    hp_long step, top, rows, columns;
    hp_long floor, noise, most_noise;
} hp_echelon_arguments;

#endif
