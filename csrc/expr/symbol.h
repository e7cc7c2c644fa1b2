/* What the form of a chart's symbol, and of the equations behind it, shows about its values. */
#ifndef HP_EXPR_SYMBOL_H
#define HP_EXPR_SYMBOL_H

#include "expr/system.h"

/* Finds whether the symbol can only be a whole number, and may take two values that its sign does
 * not tell apart. That holds for floor(x), heaviside(x) + heaviside(y) and a counter, but not for
 * sign(x). `inputs` are the parameters and then the starts: infinite for one that may be any real
 * number, and NaN for a start that the text gives. */
hp_status hp_symbol_needs_alphabet(const hp_system *system, const double *inputs, bool *needs,
                                   hp_error *error);

#endif
