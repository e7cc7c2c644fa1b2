/* The errors that a matrix such as P - I or A - lambda I keeps from the larger numbers that it came
 * from. A difference of close numbers ends in a zero for each bit that it has lost, and a computed
 * eigenvalue shifts the whole diagonal. Errors here are in the matrix's own units. */
#ifndef HP_LINALG_LOST_DIGITS_H
#define HP_LINALG_LOST_DIGITS_H

#include "linalg/units/system.h"

/* The error of one entry of a column. */
typedef struct {
    int64_t row;
    double size;
} hp_entry_error;

typedef struct {
    /* For each column, the entry that looks like a difference, and its last bit or else 0. */
    hp_entry_error *grains;
    double evidence; /* chance leaves so many zeros about once in 2 to this power */
    /* Further equations may stand above a square matrix, as well as below it. */
    int64_t first_row, diagonal_length;
    double shift; /* one rounding of the largest number that the diagonal came from, or 0 */
} hp_losses;

/* So many times each kind of error. */
typedef struct {
    const hp_losses *losses;
    double grains, shifts;
} hp_allowance;

/* The caller frees `grains`, after a failure too. */
hp_status hp_find_losses(const hp_scaled_system *system, hp_losses *losses, hp_error *error);

hp_entry_error hp_allowed_error(hp_allowance allowed, int64_t column);

/* The same in the units of a scaled system. */
hp_entry_error hp_scaled_error(const hp_scaled_system *system, hp_allowance allowed,
                               int64_t column);

/* Whether a number's bits change between 0 and 1 more often than those of 3 or 1 + 2^-30. */
bool hp_looks_random(double value);

/* An entry in the given units. */
hp_scalar hp_own_entry(const hp_scaled_system *system, int64_t row, int64_t column);

/* Judges the square that holds the diagonal, to rounding and in its own units, with or without its
 * imaginary parts. */
bool hp_is_hermitian(const hp_scaled_system *system, const hp_losses *losses, bool with_imaginary);

#endif
