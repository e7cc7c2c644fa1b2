/* What the form of the equations shows about each variable, and about the forcing.
 *
 * A variable that may grow for ever without changing the dynamics is not escaping, and must not
 * lose its digits. Users seldom declare such a variable, so it is found here. */
#ifndef HP_EXPR_ROLES_H
#define HP_EXPR_ROLES_H

#include "expr/model.h"

/* Fills in the system's roles, their periods and rates, and the frequencies of its forcing. A
 * failure is recorded in its graph. */
void hp_find_roles(hp_system *system);

/* Fills in shape.leading, once the roles are known. */
void hp_find_leading_variable(hp_system *system);

#endif
