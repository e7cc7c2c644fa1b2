/* What the kernels of small systems and of echelon forms tell the host. */
#ifndef HP_KERNELS_LINALG_FINDINGS_H
#define HP_KERNELS_LINALG_FINDINGS_H

/* The largest order of a small matrix, and the most right sides that it may have. */
enum { HP_SMALL = 16 };

/* The findings on a small system are a row of elements, with these real parts. */
enum { HP_FOUND_NORM, HP_FOUND_VERDICT, HP_FOUND_RCOND, HP_FOUND_MISFITS, HP_FINDINGS };

/* The test of misfit.h: the epsilons that an equation in n unknowns may be off, the squares of the
 * epsilon that unknowns of 0 may be, and the steps of refinement that may be taken to pass it. */
#define HP_ROUNDINGS_OF_EQUATION(n) (64 + (n) / 4)
enum { HP_NOISE_OF_ZEROS = 1 << 12, HP_REFINEMENTS = 2 };

/* The verdicts other than the column of a zero pivot. */
enum { HP_GOOD_PIVOTS = -1, HP_PIVOT_NOT_FINITE = -2 };

enum {
    HP_ECHELON_COLUMNS = 16, /* of a leaf */
    HP_PROBES = 8,           /* rows under the matrix */
    /* What is chosen for a column, other than a pivot's row. */
    HP_FREE_COLUMN = -1,
    HP_COLUMN_NOT_FINITE = -2
};

#endif
