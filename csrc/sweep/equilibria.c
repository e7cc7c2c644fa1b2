#include "sweep/equilibria.h"

#include <stdlib.h>

#include "base/float_mode.h"
#include "device/program.h"
#include "sweep/point.h"
#include "sweep/scratch.h"
#include "sweep/source.h"
#include "sweep/studies.h"

#include "kernels/study/stability.h"

/* The points in a batch: so many at first, and then enough to fill the caches or a GPU. */
enum { FIRST_BATCH = 64, MOST_ON_HOST = 1 << 12, MOST_ON_DEVICE = 1 << 17 };

static size_t input_count(const hp_equilibria *self) {
    return (size_t)hp_code_constant_count(self->code) + (size_t)self->task->analysis.variables;
}

static size_t report_count(const hp_equilibria *self) {
    return HP_REPORT_LENGTH((size_t)self->task->analysis.variables);
}

static int64_t largest_batch(const hp_equilibria *self) {
    const bool is_on_device = self->program && !hp_device_is_host(self->device);
    return hp_min(hp_task_chains(self->task), is_on_device ? MOST_ON_DEVICE : MOST_ON_HOST);
}

hp_status hp_equilibria_set_up(hp_equilibria *self, bool may_compile, bool *is_set_up,
                               hp_error *error) {
    const hp_task *task = self->task;
    *is_set_up = !hp_fits_in_thread(task->system);
    self->batch = 1;
    if (*is_set_up)
        return HP_OK;
    hp_program_source source = {.name = task->analysis.name, .is_only_looked_up = !may_compile};
    hp_status status = hp_study_source(self->device, "study/equilibria.c", self->code,
                                       &task->analysis, &task->run, &source.text, error);
    if (status == HP_OK)
        status = hp_program_load(self->device, &source, &self->program, error);
    hp_text_free(&source.text);
    if (status != HP_OK || !self->program)
        return status;
    const size_t row = (size_t)largest_batch(self) * sizeof(double);
    HP_TRY(hp_mirror_create(self->device, row * input_count(self), &self->inputs, error));
    HP_TRY(hp_mirror_create(self->device, row * report_count(self), &self->reports, error));
    self->batch = FIRST_BATCH;
    *is_set_up = true;
    return HP_OK;
}

void hp_equilibria_free(hp_equilibria *self) {
    if (!self->device)
        return;
    hp_mirror_free(self->device, &self->inputs);
    hp_mirror_free(self->device, &self->reports);
    hp_program_unload(self->device, self->program);
}

/* A thread's room: a point's inputs and its report, and after them what point.h asks for. */
static size_t room_count(const hp_equilibria *self) {
    return input_count(self) + report_count(self) + hp_code_scratch_count(self->code) +
           hp_point_study_count(self->task) +
           HP_DESCENT_VECTORS * (size_t)self->task->analysis.variables;
}

/* Fills a point's constants and its guess, which is NaN where no state can be at rest. */
static void prepare(const hp_equilibria *self, int64_t turn, double *inputs, double *room) {
    const hp_task *task = self->task;
    const int n = task->analysis.variables;
    const int64_t point = hp_task_point(task, turn), before = point - task->chain_stride;
    double *guess = inputs + hp_code_constant_count(self->code);
    const hp_model model = hp_point_inputs(task, self->code, point, inputs, room);
    const hp_result *results = task->analysis.results;
    if (task->chain_length > 1 && hp_task_turn(task, turn).link > 0 &&
        ((const int8_t *)results[HP_RESULT_STATUS].data)[before] == HP_POINT_OK)
        hp_copy_numbers(guess, (const double *)results[HP_RESULT_FINAL].data + before * n, n);
    if (hp_has_running_clock(&model))
        guess[0] = NAN;
}

static void store(const hp_equilibria *self, int64_t turn, const double *inputs,
                  const double *report, double *room) {
    const hp_task *task = self->task;
    hp_point point = {hp_task_point(task, turn), (int)report[HP_REPORT_STATUS],
                      report + HP_REPORT_STATE, .fields = report};
    if (hp_system_describe(task->system).resets > 0) {
        const hp_model model = hp_point_model(task, point.index, room);
        if (hp_lies_past_reset(&model, 0, point.final, inputs + hp_code_constant_count(self->code)))
            point.status = HP_POINT_NO_EQUILIBRIUM;
    }
    task->analysis.store(&task->analysis, &task->run, NULL, &point);
}

/* What is done to point k of a batch. */
typedef void pass(const hp_equilibria *self, int64_t k, double *room);

static void pack(const hp_equilibria *self, int64_t k, double *room) {
    prepare(self, self->done + k, (double *)self->inputs.host + k * input_count(self), room);
}

static void unpack(const hp_equilibria *self, int64_t k, double *room) {
    store(self, self->done + k, (double *)self->inputs.host + k * input_count(self),
          (double *)self->reports.host + k * report_count(self), room);
}

static void interpret(const hp_equilibria *self, int64_t k, double *inputs) {
    const hp_task *task = self->task;
    double *report = inputs + input_count(self), *room = report + report_count(self);
    prepare(self, self->done + k, inputs, room);
    const hp_model model = hp_point_model(task, hp_task_point(task, self->done + k), room);
    const hp_linearisation at =
        hp_linearisation_create(model, 0, model.scratch + hp_system_scratch_count(task->system));
    hp_report_equilibrium(&at, inputs + hp_code_constant_count(self->code),
                          room + hp_point_study_count(task), report);
    store(self, self->done + k, inputs, report, room);
}

static hp_status take_pass(const hp_equilibria *self, pass *work, int64_t count, hp_error *error) {
    const int threads = self->program ? hp_threads_for_points(count)
                                      : hp_team_afford((int)hp_min(hp_thread_limit(), count));
    const hp_scratch scratch = hp_scratch_create(threads, room_count(self));
    if (!scratch.memory)
        return hp_fail_memory(error, "a chart of equilibria");
#pragma omp parallel num_threads(threads)
    {
        HP_STANDARD_FLOATS();
        double *room = hp_scratch_of_thread(&scratch);
#pragma omp for schedule(guided)
        for (int64_t k = 0; k < count; k++)
            work(self, k, room);
    }
    hp_os_free(scratch.memory);
    return HP_OK;
}

static hp_status launch(const hp_equilibria *self, int64_t count, hp_error *error) {
    const size_t row = (size_t)count * sizeof(double);
    const hp_long unused = 0;
    const hp_launch launch = {"hp_find_equilibria", count,
                              .buffers = {self->inputs.buffer, self->reports.buffer}, &unused,
                              sizeof unused};
    HP_TRY(take_pass(self, pack, count, error));
    HP_TRY(hp_mirror_upload(self->device, &self->inputs, row * input_count(self), error));
    HP_TRY(hp_device_launch(self->device, self->program, &launch, error));
    HP_TRY(hp_mirror_download(self->device, &self->reports, row * report_count(self), error));
    return take_pass(self, unpack, count, error);
}

/* A batch ends with its link, since the next one needs its results. */
hp_status hp_equilibria_go_on(hp_equilibria *self, double seconds, hp_error *error) {
    const hp_turn next = hp_task_turn(self->task, self->done);
    const int64_t count = hp_min(hp_max(self->batch, hp_thread_limit()),
                                 hp_min(largest_batch(self), next.chains - next.before));
    const double start = hp_os_seconds();
    HP_TRY(self->program ? launch(self, count, error) : take_pass(self, interpret, count, error));
    const double fitting = (double)count * seconds / (hp_os_seconds() - start + 1e-9);
    self->batch = (int64_t)fmin(fmin(fitting, 4 * (double)self->batch + 1), MOST_ON_DEVICE);
    self->done += count;
    return HP_OK;
}
