/* Finds the times that the equations name, such as the 500 of where(t > 500, ...) or of
 * exp(-(t - 500)^2). Each is the zero of a term that is linear in t, inside one that is not. */
#include <math.h>

#include "expr/model.h"

/* How fast a step's value changes with t, or NaN if it is not linear in t alone. */
static double slope_of(const hp_node *step, const double *values, const double *slopes) {
    const double a = slopes[step->args[0]], b = slopes[step->args[1]];
    if (!(step->traits & (HP_USES_TIME | HP_USES_STATE)))
        return 0;
    switch (step->op) {
    case HP_OP_TIME:
        return 1;
    case HP_OP_NEG:
        return -a;
    case HP_OP_ADD:
        return a + b;
    case HP_OP_SUB:
        return a - b;
    case HP_OP_MUL:
        return a == 0 ? values[step->args[0]] * b : b == 0 ? a * values[step->args[1]] : NAN;
    case HP_OP_DIV:
        return b == 0 ? a / values[step->args[1]] : NAN;
    default:
        return NAN;
    }
}

static void note_zero(hp_moments *moments, double value, double slope) {
    const double time = -value / slope;
    if (!(time > 0 && isfinite(time)))
        return;
    moments->first = moments->first > 0 ? fmin(moments->first, time) : time;
    moments->last = fmax(moments->last, time);
}

static void read_program(const hp_model *model, const hp_program *program, const double *x,
                         hp_moments *moments) {
    double *values = model->scratch, *slopes = values + program->step_count;
    hp_program_run(program, &(hp_inputs){model->parameters, x, .time = 0}, 0, values);
    for (int id = 0; id < program->step_count; id++) {
        const hp_node *step = &program->steps[id];
        const hp_id a = step->args[0], b = step->args[1];
        slopes[id] = 0; /* step 0 is its own argument */
        slopes[id] = slope_of(step, values, slopes);
        const bool repeats = (hp_operators[step->op].traits & HP_PERIODIC) ||
                             step->op == HP_OP_MOD || step->op == HP_OP_FLOOR;
        const bool compares = step->op == HP_OP_IF_LT || step->op == HP_OP_IF_LE;
        if (compares)
            note_zero(moments, values[a] - values[b], slopes[a] - slopes[b]);
        for (int k = 0; k < 2 && isnan(slopes[id]) && !repeats && !compares; k++)
            note_zero(moments, values[step->args[k]], slopes[step->args[k]]);
    }
}

hp_moments hp_model_moments(const hp_model *model, const double *x) {
    const hp_program *conditions = &model->system->condition_program;
    hp_moments moments = {0, 0};
    read_program(model, &model->system->side_program, x, &moments);
    read_program(model, conditions, x, &moments);
    const double *values = model->scratch, *slopes = values + conditions->step_count;
    for (int k = 0; k < conditions->output_count; k++)
        note_zero(&moments, values[conditions->outputs[k]], slopes[conditions->outputs[k]]);
    return moments;
}
