/* What a matrix's numbers and signs say of where it came from. A factor that is no power of two
 * wipes out the zeros that lost digits leave, so only these tell whether it may hide any. */
#ifndef HP_LINALG_ORIGIN_H
#define HP_LINALG_ORIGIN_H

#include "linalg/lost_digits.h"

/* Whether every entry is a short decimal or binary number in the given units. */
bool hp_is_typed(const hp_scaled_system *system);

/* Whether it is a network whose diagonal was summed from its links, in the given units: symmetric,
 * with no row whose links outweigh its diagonal, and one in which they equal it to the last digit.
 */
bool hp_is_network(const hp_scaled_system *system);

/* Whether the entries that mirror each other in the diagonal are of like size on the whole, as they
 * are where the rows have the units of the columns. */
bool hp_has_like_units(const hp_scaled_system *system, const hp_losses *losses);

/* Whether each column has the signs of a balance, as in P - I: one entry against all the others. */
bool hp_is_balance(const hp_scaled_system *system);

#endif
