/* What the form of a chart's symbol shows about its values. */
#ifndef HP_EXPR_SYMBOL_H
#define HP_EXPR_SYMBOL_H

#include "expr/system.h"

/* Finds whether the symbol can only be a whole number, and may take two values that its sign does
 * not tell apart. That holds for floor(x) and heaviside(x) + heaviside(y), but not sign(x). */
hp_status hp_symbol_needs_alphabet(const hp_system *system, bool *needs, hp_error *error);

#endif
