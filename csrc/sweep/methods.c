#include "sweep/methods.h"

#include <string.h>

/* The first method of each control is its default. */
static const hp_method methods[] = {
    /* name, control, stepper, tableau, order, stages, workspace, is_stiff */
    {"verner7", HP_STEPS_ADAPTIVE, "step/runge_kutta.h", "step/verner7.h", 7, 10, 14, false},
    {"rodas5p", HP_STEPS_ADAPTIVE, "step/rosenbrock.h", "step/rodas5p.h", 5, 8, 16, true},
    {"dormand5", HP_STEPS_ADAPTIVE, "step/runge_kutta.h", "step/dormand5.h", 5, 7, 11, false},
    {"rk4", HP_STEPS_FIXED, "step/runge_kutta.h", "step/rk4.h", 4, 4, 8, false},
    /* With no error estimate, its steps are `dt` long unless a switch or a delay cuts them short.
     */
    {"rk4_with_jumps", HP_STEPS_ADAPTIVE, "step/runge_kutta.h", "step/rk4.h", 4, 4, 8, false},
    {"map", HP_STEPS_ITERATED, NULL, NULL, 0, 1, 6, false},
};

const hp_method *hp_method_find(const char *name) {
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (strcmp(name, methods[i].name) == 0)
            return &methods[i];
    return NULL;
}

const hp_method *hp_default_method(hp_step_control control) {
    const hp_method *method = methods;
    while (method->control != control)
        method++;
    return method;
}
