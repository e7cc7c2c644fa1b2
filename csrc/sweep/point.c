#include "sweep/point.h"

#include <float.h>
#include <math.h>

#include "base/real.h"
#include "sweep/analysis/forcing.h"

/* An inherited state is nudged by this share of each variable's scale. */
static const double nudge_share = 1e-6;
enum { LEAST_ROUNDINGS = 1024 }; /* in a nudge, so that rounding cannot hold the state */
enum { MOST_AXES_TRIED = 32 };

static size_t model_count(const hp_task *task) {
    return (size_t)hp_system_describe(task->system).parameters +
           hp_system_scratch_count(task->system);
}

size_t hp_point_study_count(const hp_task *task) {
    return model_count(task) + hp_linearisation_count(task->system) +
           2 * (size_t)task->analysis.variables;
}

size_t hp_point_scratch_count(const hp_task *task, const hp_code *code) {
    return hp_code_scratch_count(code) +
           (hp_point_needs_jacobians(task) ? hp_point_study_count(task) : model_count(task));
}

static double read_input(const hp_view *view, int64_t point) {
    return *(const double *)hp_host_address(hp_view_locate(view, view->ndim, point));
}

hp_model hp_point_model(const hp_task *task, int64_t point, double *room) {
    const int parameters = hp_system_describe(task->system).parameters;
    for (int p = 0; p < parameters; p++)
        room[p] = read_input(&task->inputs[p], point);
    return (hp_model){task->system, room, room + parameters, NULL};
}

static void start_on_separatrix(const hp_task *task, const hp_linearisation *at, double *fields,
                                double *start, double *saddle) {
    const double linear_time =
        hp_separatrix_find(&task->separatrix, at, task->run.real, saddle, start);
    hp_note_separatrix(linear_time, saddle[hp_system_describe(task->system).leading],
                       task->analysis.variables, fields, start);
}

/* The scale of a variable that does not move by itself: how far along it the equations stay linear,
 * or 0 if they do at any distance. In a large system that is asked of all variables at once, and a
 * network takes the size of its state. */
static double scale_from_equations(const hp_linearisation *at, const double *x, size_t i,
                                   double *direction) {
    const size_t n = at->jacobian.n;
    if (n > HP_MOST_DENSE_VARIABLES)
        return hp_largest_entry(x, n);
    for (size_t j = 0; j < n; j++)
        direction[j] = j == i || n > MOST_AXES_TRIED;
    hp_linearize_at(at, x);
    const double beyond_eigenvalues = 2 * (double)n * hp_largest_entry(at->jacobian.entries, n * n);
    const double reach = hp_linear_reach(at, x, direction, beyond_eigenvalues);
    return isnan(reach) ? 0 : reach;
}

static double end_of(const hp_task *task, int64_t point, size_t i) {
    const void *final = task->analysis.results[HP_RESULT_FINAL].data;
    return hp_real_get(final, task->run.real, point * task->analysis.variables + (int64_t)i);
}

/* The nudge frees a state from an invariant subspace, such as x = 0 or x = y, that has turned
 * unstable. It is positive, since many a model is defined only there, and differs from variable to
 * variable. A variable's scale is its distance from its own start, which comes in `start`. */
static void inherit(const hp_task *task, const hp_linearisation *at, int64_t turn, double *start,
                    double *vectors) {
    const size_t n = at->jacobian.n;
    const int64_t first_link =
        hp_chain_point(task->chain_length, task->chain_stride, hp_task_turn(task, turn).chain, 0);
    double *end = vectors, reach = NAN;
    for (size_t i = 0; i < n; i++)
        end[i] = end_of(task, hp_task_point(task, turn) - task->chain_stride, i);
    for (size_t i = 0; i < n; i++) {
        const hp_role role = hp_system_role(task->system, (int)i);
        const double own = start[i], period = at->roles.turns[i];
        start[i] = end[i];
        if (role == HP_ROLE_CLOCK || role == HP_ROLE_TOTAL)
            continue;
        double scale = fmin(fabs(end[i] - own), period > 0 ? period : INFINITY);
        if (!isfinite(own) || end_of(task, first_link, i) == own) {
            if (n <= MOST_AXES_TRIED || isnan(reach))
                reach = scale_from_equations(at, end, i, vectors + n);
            scale = isfinite(own) ? fmax(scale, reach) : reach;
        }
        const double least = LEAST_ROUNDINGS * hp_real_epsilon(task->run.real) * fabs(end[i]);
        const double uneven = 1 - fmod((double)i * 0.6180339887498949, 1) / 2;
        start[i] += uneven * fmax(nudge_share * scale, least);
    }
}

/* A strobe ticks at the multiples of its period that come after the transient. */
static void set_strobe(const hp_run *run, double period, double *fields) {
    fields[HP_IN_TICK] = period;
    fields[HP_IN_FIRST_TICK] =
        (floor(run->transient / period * (1 + 4 * DBL_EPSILON)) + 1) * period;
    if (!(period > run->dt / HP_MOST_TICKS_IN_STEP && isfinite(period)))
        fields[HP_IN_STATUS] = HP_POINT_INVALID;
}

/* Replaces the start that the system or the sweep gave, where the chart has a rule for it. */
static void choose_start(const hp_task *task, const hp_model *model, int64_t turn, double *fields,
                         double *start) {
    double *vectors = model->scratch + hp_system_scratch_count(task->system);
    const hp_linearisation at =
        hp_linearisation_create(*model, 0, vectors + 2 * (ptrdiff_t)task->analysis.variables);
    if (task->separatrix.guess)
        start_on_separatrix(task, &at, fields, start, vectors);
    const int64_t link_before = hp_task_point(task, turn) - task->chain_stride;
    const int8_t *status = task->analysis.results[HP_RESULT_STATUS].data;
    if (hp_task_turn(task, turn).link > 0 && status[link_before] == HP_POINT_OK) {
        inherit(task, &at, turn, start, vectors);
        fields[HP_IN_STATUS] = HP_POINT_PENDING;
        fields[HP_IN_LINEAR_TIME] = 0;
        fields[HP_IN_IS_INHERITED] = 1;
    }
}

hp_model hp_point_inputs(const hp_task *task, const hp_code *code, int64_t point, double *constants,
                         double *scratch) {
    const hp_system_shape shape = hp_system_describe(task->system);
    double *start = constants + hp_code_constant_count(code);
    const hp_model model = hp_point_model(task, point, scratch + hp_code_scratch_count(code));
    const hp_view *starts = task->inputs + shape.parameters;
    bool is_lost = false; /* a given start is NaN, as after a point that failed */
    for (int i = 0; i < shape.variables; i++) {
        start[i] = starts[i].buffer.handle ? read_input(&starts[i], point) : NAN;
        is_lost |= starts[i].buffer.handle && isnan(start[i]);
    }
    hp_code_prepare(code, model.parameters, constants, start, scratch);
    for (int i = 0; is_lost && i < shape.variables; i++)
        start[i] = starts[i].buffer.handle ? read_input(&starts[i], point) : start[i];
    return model;
}

void hp_point_prepare(const hp_task *task, const hp_code *code, int64_t turn, double *fields,
                      double *scratch) {
    const hp_system_shape shape = hp_system_describe(task->system);
    double *start = fields + HP_IN_CONSTANTS + hp_code_constant_count(code);
    const hp_model model =
        hp_point_inputs(task, code, hp_task_point(task, turn), fields + HP_IN_CONSTANTS, scratch);
    if (hp_point_needs_jacobians(task))
        choose_start(task, &model, turn, fields, start);
    if (shape.is_driven && (task->analysis.may_settle || task->analysis.coordinates > 0))
        fields[HP_IN_FORCING_PERIOD] = hp_forcing_period(&model, task->run.time);
    if (shape.has_strobe)
        set_strobe(&task->run, hp_model_strobe(&model), fields);
}
