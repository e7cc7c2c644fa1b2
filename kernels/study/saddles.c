/* The program with which a GPU finds each point's start on a separatrix. It has the system's
 * equations, in float64 whatever the chart's precision. */

#include "kernels/study/library.h"
#include "kernels/study/model.h"
#include "kernels/study/saddle_arguments.h"
#include "kernels/study/separatrix.h"
#include "kernels/sweep/inputs.h"

enum { HP_IN_START = HP_IN_CONSTANTS + HP_CONSTANTS, HP_INPUTS = HP_IN_START + HP_VARIABLES };

HP_FUNCTION void hp_start_on_separatrix(const hp_saddle_arguments *arguments, double *fields) {
    double turns[HP_VARIABLES], saddle[HP_VARIABLES], room[HP_LINEARISATION_ROOM(HP_VARIABLES)];
    double *const start = fields + HP_IN_START;
    const hp_model model = {fields + HP_IN_CONSTANTS};
    const hp_role_values roles = {turns};
    hp_model_turns(&model, turns);
    for (int i = 0; i < HP_VARIABLES; i++)
        saddle[i] = arguments->guess[i];
    const hp_linearisation at = hp_linearisation_in(room, HP_VARIABLES, model, roles, HP_IS_MAP, 0);
    const double linear_time =
        hp_find_separatrix(&at, (int)arguments->branch, arguments->epsilon, saddle, start);
    hp_note_separatrix(linear_time, saddle[arguments->leading], HP_VARIABLES, fields, start);
}

/* Buffer 0 has a wave's inputs, in float64. Buffer 1 gets them with their starts, and with none
 * left out. */
HP_KERNEL(hp_find_saddles, hp_saddle_arguments) {
    enum { OWN = HP_INPUTS - HP_IN_SHARED };
    HP_GLOBAL const double *const from = HP_BUFFER(const double, 0);
    HP_GLOBAL hp_stored *const to = HP_BUFFER(hp_stored, 1);
    double fields[HP_INPUTS];
    hp_input_reader reader = hp_open_inputs(arguments->inputs, item, OWN);
    for (int field = HP_IN_SHARED; field < HP_INPUTS; field++)
        fields[field] = from[hp_next_input(&reader)];
    hp_start_on_separatrix(arguments, fields);
    for (int field = 0; field < HP_IN_SHARED && item == 0; field++)
        to[field] = (hp_stored)from[field];
    for (int field = HP_IN_SHARED; field < HP_INPUTS; field++)
        to[item * OWN + field] = (hp_stored)fields[field];
}
