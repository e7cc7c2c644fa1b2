/* Runs the points, and gives the verdict. comparison.c judges each block of steps. */
#include "sweep/spot_check/spot_check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/real.h"
#include "sweep/point.h"
#include "sweep/spot_check/comparison.h"

/* Adaptive steps start far too short, and each block is twice as long as the last. In this many
 * they grow to their full length, or else shrink until the orbit is given up. */
enum { POINTS = 3, BLOCKS = 32 };
enum { MOST_LANES = 16 }; /* in any OpenCL vector */
/* The interpreter may step over a pulse that a flow's kernel has found, but not in this many blocks
 * in a row. A map's misses count in any order. */
enum { MISSES_TO_FAIL = 3 };
/* The comparison is sharper in short steps, and with a tight tolerance. */
enum { SHORTENING_OF_FIXED_STEPS = 16, SHORTENING_OF_FIRST_STEP = 1024 };
static const double loosest_in_float64 = 1e-10, loosest_in_float32 = 2e-6;

typedef struct {
    const hp_sweep_kernels *kernels;
    const hp_code *code;
    hp_task task;
    hp_schedule schedule;
    int width, count; /* of a lane; of the fields that hp_inspect gives */
    hp_mirror seen;
    double *before, *after, *start, *room;
    bool was_tried;
} checker;

/* All the blocks lie in the transient, where no analysis interferes. Their settings are inputs, so
 * the kernel is the chart's own. */
static void plan(checker *self) {
    hp_run *run = &self->task.run;
    run->dt /= SHORTENING_OF_FIXED_STEPS;
    run->tolerance =
        fmin(run->tolerance, run->real == HP_FLOAT32 ? loosest_in_float32 : loosest_in_float64);
    run->transient = hp_run_is_adaptive(run) ? fmin(run->time, run->usual_time)
                                             : 2 * BLOCKS * (hp_run_is_map(run) ? 1 : run->dt);
    self->schedule = hp_task_schedule(&self->task);
    if (run->tolerance > 0)
        self->schedule.settings[HP_IN_STEP] /= SHORTENING_OF_FIRST_STEP;
    self->schedule.settings[HP_IN_TRANSIENT] = 0; /* or departure.h might start the frame again */
    self->schedule.arguments.items = self->schedule.arguments.blocks = 1;
    self->schedule.arguments.effort = 1;
    self->schedule.arguments.longest_block = 1;
    hp_sweep_workspace_describe(&self->kernels->workspace, &self->schedule.arguments);
}

static hp_status launch(const checker *self, const char *kernel, hp_buffer exchange,
                        hp_error *error) {
    return hp_sweep_launch(self->kernels, kernel, 1, &self->schedule.arguments, exchange, error);
}

/* Runs a kernel, and reads one lane of the record into `after`. */
static hp_status run_and_inspect(checker *self, const char *kernel, int lane, hp_error *error) {
    const hp_dtype real = self->task.run.real;
    const size_t bytes = (size_t)self->count * self->width * hp_dtype_size(real);
    memcpy(self->before, self->after, self->count * sizeof *self->after);
    HP_TRY(launch(self, kernel, self->kernels->workspace.exchange.buffer, error));
    HP_TRY(launch(self, "hp_inspect", self->seen.buffer, error));
    HP_TRY(hp_mirror_download(&self->kernels->device, &self->seen, bytes, error));
    for (int field = 0; field < self->count; field++)
        self->after[field] = hp_real_get(self->seen.host, real, field * self->width + lane);
    return HP_OK;
}

static hp_status refuse(const checker *self, const hp_miss *miss, hp_error *error) {
    const hp_device *device = &self->kernels->device;
    return hp_fail(error, HP_ERROR_MISCOMPILE,
                   "%s (%s) has compiled this chart wrongly: at t = %.6g, %s is %.9g, where the "
                   "equations give %.9g. Try a newer driver, or another device",
                   device->id, hp_device_describe(device).name, miss->time, miss->what, miss->found,
                   miss->expected);
}

/* Starts the point of this turn in all lanes, and checks that its start has arrived. */
static hp_status start_point(checker *self, const hp_comparison *comparison, int64_t turn, int lane,
                             hp_error *error) {
    const hp_mirror *exchange = &self->kernels->workspace.exchange;
    const hp_dtype real = self->task.run.real;
    const int n = self->task.analysis.variables,
              inputs = HP_IN_SHARED + hp_task_input_fields(&self->task, self->code);
    int64_t packed = 0;
    hp_seat seats[MOST_LANES];
    for (int k = 0; k < self->width; k++)
        seats[k] = (hp_seat){turn, k == 0 ? 0 : -1, 0};
    int32_t *order = self->kernels->workspace.order;
    const hp_wave wave = {seats, order, 1, .width = self->width};
    order[0] = 0;
    HP_TRY(hp_sweep_send_order(self->kernels, 1, error));
    HP_TRY(hp_task_pack_more(&self->task, self->code, &self->schedule, &wave, &packed,
                             exchange->host, error));
    HP_TRY(hp_mirror_upload(&self->kernels->device, exchange,
                            (size_t)inputs * self->width * hp_dtype_size(real), error));
    HP_TRY(run_and_inspect(self, "hp_init", lane, error));
    double *start = self->before;
    for (int i = 0; i < n; i++)
        start[i] = hp_real_get(exchange->host, real, (int64_t)(inputs - n + i) * self->width);
    hp_miss miss;
    return hp_start_agrees(comparison, start, self->after, &miss) ? HP_OK
                                                                  : refuse(self, &miss, error);
}

static hp_status check_point(checker *self, int64_t turn, int lane, hp_error *error) {
    const hp_model model =
        hp_point_model(&self->task, hp_task_point(&self->task, turn), self->room);
    hp_comparison comparison = hp_comparison_of(&self->task, model);
    HP_TRY(start_point(self, &comparison, turn, lane, error));
    if (self->after[HP_SEEN_STATUS] != HP_POINT_PENDING)
        return HP_OK;
    self->was_tried = true;
    /* Until the shortest delay has passed, all lags read the start. */
    const double known = hp_model_delays(&model).shortest;
    comparison.reference.model.past = memcpy(self->start, self->after + HP_SEEN_STATE,
                                             self->task.analysis.variables * sizeof(double));
    hp_miss miss;
    int misses = 0;
    for (int block = 0; block < BLOCKS && self->after[HP_SEEN_STATUS] == HP_POINT_PENDING;
         block++) {
        HP_TRY(run_and_inspect(self, "hp_advance", lane, error));
        if (!(self->after[HP_SEEN_TIME] < known))
            return HP_OK;
        if (hp_block_agrees(&comparison, self->before, self->after, &miss))
            misses *= hp_run_is_map(&self->task.run);
        else if (++misses == MISSES_TO_FAIL)
            return refuse(self, &miss, error);
    }
    const double first_step = self->schedule.settings[HP_IN_STEP];
    return hp_end_agrees(&comparison, self->before, self->after, first_step, &miss)
               ? HP_OK
               : refuse(self, &miss, error);
}

/* The points are spread over the grid, and over the lanes. A corner often has a parameter of 0,
 * which would hide its terms. */
static hp_status check_points(checker *self, hp_error *error) {
    const int64_t chains = hp_task_chains(&self->task), points = hp_min(POINTS, chains);
    for (int64_t k = 0; k < points; k++) {
        const double share = ((double)k + 0.618) / (double)points;
        HP_TRY(check_point(self, (int64_t)(share * (double)chains), (int)(share * self->width),
                           error));
    }
    return HP_OK;
}

hp_status hp_spot_check(const hp_sweep_kernels *kernels, const hp_task *task, const hp_code *code,
                        int width, bool *was_tried, hp_error *error) {
    const int count = HP_SEEN_FIELDS(task->analysis.variables, task->analysis.vectors);
    checker self = {
        .kernels = kernels, .code = code, .task = *task, .width = width, .count = count};
    self.task.leaves_saddles = false;
    plan(&self);
    const size_t numbers = 3 * (size_t)count + hp_comparison_count(task);
    self.before = calloc(numbers, sizeof(double));
    if (!self.before)
        return hp_fail_memory(error, "the check of a kernel");
    self.after = self.before + count;
    self.start = self.after + count;
    self.room = self.start + count;
    hp_status status = hp_mirror_create(
        &kernels->device, (size_t)count * width * hp_dtype_size(task->run.real), &self.seen, error);
    if (status == HP_OK)
        status = check_points(&self, error);
    hp_mirror_free(&kernels->device, &self.seen);
    free(self.before);
    *was_tried = self.was_tried;
    return status;
}
