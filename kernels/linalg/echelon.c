/* echelon.h as a kernel, which one team runs. */

#include "kernels/linalg/element.h"

#include "kernels/linalg/echelon.h"

HP_FUNCTION void hp_reduce_in_team(const hp_echelon_arguments *arguments, int member,
                                   HP_SHARED hp_surveys *surveys, HP_GLOBAL element *columns,
                                   HP_GLOBAL int *choices) {
    const hp_echelon_leaf leaf = {columns,
                                  arguments->step,
                                  (int)arguments->top,
                                  (int)arguments->rows,
                                  (int)arguments->columns,
                                  hp_real_from_bytes(arguments->floor),
                                  hp_real_from_bytes(arguments->noise),
                                  hp_real_from_bytes(arguments->most_noise)};
    hp_reduce_leaf(&leaf, member, surveys, choices);
}

#if HP_MEMBERS > 1
HP_GROUP_KERNEL(hp_reduce, hp_echelon_arguments, hp_surveys, HP_MEMBERS) {
    (void)group;
    hp_reduce_in_team(arguments, member, shared, HP_BUFFER(element, 0), HP_BUFFER(int, 1));
}
#else
HP_KERNEL(hp_reduce, hp_echelon_arguments) {
    hp_surveys surveys;
    hp_reduce_in_team(arguments, 0, &surveys, HP_BUFFER(element, 0), HP_BUFFER(int, 1));
}
#endif
