/* What a matrix's numbers and signs say of where it came from. A factor that is no power of two
 * wipes out the zeros that lost digits leave, so only these tell whether it may hide any. */
#ifndef HP_LINALG_ORIGIN_H
#define HP_LINALG_ORIGIN_H

#include "linalg/lost_digits.h"

/* Whether every entry is a short decimal or binary number in the given units. */
bool hp_is_typed(const hp_scaled_system *system);

/* A row or a column of the square that holds the diagonal, in the given units: the sum of its other
 * entries' sizes, and by how much the diagonal's outweighs them. Both are NaN unless their signs
 * are all against that of the diagonal. */
typedef struct {
    double links, excess;
} hp_line_sum;

hp_line_sum hp_sum_of_line(const hp_scaled_system *system, const hp_losses *losses, bool is_column,
                           int64_t k);

/* Whether the excess of any such line is positive, negative, or 0 to the last digit, and the
 * largest share of its links that one is. Wrong signs count as an infinite loss and gain. */
typedef struct {
    bool has_loss, has_gain, has_zero;
    double largest;
} hp_sums;

/* Looks no further than the first share over `most`. */
hp_sums hp_sums_of(const hp_scaled_system *system, const hp_losses *losses, bool of_columns,
                   double most);

/* Whether the entries that mirror each other in the diagonal are of like size on the whole, as they
 * are where the rows have the units of the columns. */
bool hp_has_like_units(const hp_scaled_system *system, const hp_losses *losses);

/* Whether each column has the signs of a balance, as in P - I: one entry against all the others. */
bool hp_is_balance(const hp_scaled_system *system);

/* Of a square matrix. */
bool hp_has_positive_diagonal(const hp_scaled_system *system);

#endif
