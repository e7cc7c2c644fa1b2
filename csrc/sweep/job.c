#include "sweep/job.h"

#include <math.h>
#include <stdlib.h>

#include "base/integer.h"
#include "base/real.h"
#include "sweep/source.h"

static const int64_t workspace_limit = (int64_t)64 << 20;

struct hp_job {
    hp_task task;
    hp_device device;
    hp_schedule schedule;
    hp_code *code;
    void *program;

    int64_t wave_limit; /* points */
    hp_buffer records;
    hp_buffer exchange; /* holds in turn a wave's inputs, its progress and its outputs */
    void *staging;      /* its twin on the host */

    hp_wave wave; /* has no points between waves; `first` counts the finished ones */
    double wave_progress;
};

static hp_status launch(hp_job *job, const char *kernel, int64_t items, hp_buffer first,
                        hp_error *error) {
    const hp_launch launch = {.kernel = kernel,
                              .items = items,
                              .buffers = {first, job->exchange},
                              .arguments = &job->schedule.arguments,
                              .arguments_size = sizeof job->schedule.arguments};
    return job->device.driver->launch(&job->device, job->program, &launch, error);
}

static hp_status load_program(hp_job *job, hp_cache_notice *notice, hp_error *error) {
    hp_text source = {0};
    hp_status status = hp_sweep_source(&job->device, job->code, &job->task.analysis,
                                       job->task.run.real, job->schedule.method, &source, error);
    if (status == HP_OK)
        status = hp_cache_load_program(&job->device, &source, &job->program, notice, error);
    hp_text_free(&source);
    return status;
}

static hp_status ask_sizes(hp_job *job, int64_t *record_bytes, hp_error *error) {
    const hp_driver *driver = job->device.driver;
    hp_long sizes[2] = {1, 0};
    hp_buffer buffer;
    HP_TRY(driver->allocate(&job->device, sizeof sizes, &buffer, error));
    hp_status status = launch(job, "hp_describe", 1, buffer, error);
    if (status == HP_OK)
        status = driver->download(&job->device, sizes, buffer, sizeof sizes, error);
    driver->release(&job->device, buffer);
    job->wave.width = (int)sizes[0];
    *record_bytes = sizes[1];
    return status;
}

static size_t bytes_of(const hp_job *job, int64_t items, int fields) {
    return (size_t)(items * fields * job->wave.width * hp_dtype_size(job->task.run.real));
}

static hp_status allocate_workspace(hp_job *job, hp_error *error) {
    const hp_driver *driver = job->device.driver;
    int64_t record_bytes = 0;
    HP_TRY(ask_sizes(job, &record_bytes, error));
    hp_device_info info;
    driver->info(&job->device, &info);
    const hp_wave whole = {.points = job->task.points, .width = job->wave.width};
    const int64_t affordable = workspace_limit / record_bytes;
    int64_t items = hp_max(affordable, info.parallel_items);
    items = hp_min(hp_min(items, info.busy_items), hp_wave_items(&whole));
    job->wave_limit = items * job->wave.width;

    const int inputs = hp_task_input_fields(&job->task, job->code);
    const int outputs = hp_task_output_fields(&job->task);
    const size_t exchange_bytes = bytes_of(job, items, (int)hp_max(inputs, outputs));
    HP_TRY(driver->allocate(&job->device, (size_t)(items * record_bytes), &job->records, error));
    HP_TRY(driver->allocate(&job->device, exchange_bytes, &job->exchange, error));
    job->staging = hp_os_allocate(exchange_bytes);
    return job->staging ? HP_OK : hp_fail_memory(error, "the workspace of a sweep");
}

static hp_status set_up(hp_job *job, hp_cache_notice *notice, hp_error *error) {
    job->schedule = hp_schedule_plan(&job->task.run, hp_system_describe(job->task.system).is_map);
    HP_TRY(hp_code_create(job->task.system, &job->code, error));
    HP_TRY(load_program(job, notice, error));
    return allocate_workspace(job, error);
}

hp_status hp_job_create(const hp_task *task, const hp_device *device, hp_job **job,
                        hp_cache_notice *notice, hp_error *error) {
    *job = malloc(sizeof **job);
    if (!*job)
        return hp_fail_memory(error, "a sweep");
    **job = (hp_job){.task = *task, .device = *device};
    const hp_status status = set_up(*job, notice, error);
    if (status != HP_OK) {
        hp_job_free(*job);
        *job = NULL;
    }
    return status;
}

void hp_job_free(hp_job *job) {
    if (!job)
        return;
    job->device.driver->release(&job->device, job->records);
    job->device.driver->release(&job->device, job->exchange);
    job->device.driver->unload(&job->device, job->program);
    hp_code_free(job->code);
    free(job->staging);
    free(job);
}

static hp_status start_wave(hp_job *job, hp_error *error) {
    job->wave.points = hp_min(job->wave_limit, job->task.points - job->wave.first);
    const int64_t items = hp_wave_items(&job->wave);
    /* Nothing is known of these points' cost, so their launches start short. */
    job->schedule.arguments.blocks = 1;
    HP_TRY(hp_task_pack(&job->task, job->code, &job->schedule, &job->wave, job->staging, error));
    const size_t bytes = bytes_of(job, items, hp_task_input_fields(&job->task, job->code));
    HP_TRY(job->device.driver->upload(&job->device, job->exchange, job->staging, bytes, error));
    return launch(job, "hp_init", items, job->records, error);
}

/* Runs a kernel on the wave, and fetches this many fields of each point. */
static hp_status run_and_fetch(hp_job *job, const char *kernel, int fields, hp_error *error) {
    const int64_t items = hp_wave_items(&job->wave);
    HP_TRY(launch(job, kernel, items, job->records, error));
    return job->device.driver->download(&job->device, job->staging, job->exchange,
                                        bytes_of(job, items, fields), error);
}

static hp_status finish_wave(hp_job *job, hp_error *error) {
    HP_TRY(run_and_fetch(job, "hp_finish", hp_task_output_fields(&job->task), error));
    HP_TRY(hp_task_unpack(&job->task, &job->schedule, &job->wave, job->staging, error));
    job->wave.first += job->wave.points;
    job->wave.points = 0;
    job->wave_progress = 0;
    return HP_OK;
}

/* Reads the times that the points have reached. Returns whether any still runs. */
static bool read_progress(hp_job *job) {
    const hp_run *run = &job->task.run;
    int64_t ended = 0;
    double reached = 0;
    for (int64_t point = 0; point < job->wave.points; point++) {
        const double t = hp_real_get(job->staging, run->real, point);
        ended += t < 0;
        reached += t < 0 ? 0 : t;
    }
    job->wave_progress = (double)ended + reached / (run->transient + run->time);
    return ended < job->wave.points;
}

/* A wave only gets cheaper as its points end, so the last launch bounds the cost of the next. */
static void pace(hp_job *job, double taken, double wanted) {
    const double blocks = (double)job->schedule.arguments.blocks * fmin(16, wanted / taken);
    job->schedule.arguments.blocks = (hp_long)fmax(1, fmin(blocks, 0x1p40));
}

hp_status hp_job_advance(hp_job *job, double seconds, hp_error *error) {
    /* Past half the time, one more launch would overshoot by more than stopping falls short. */
    const double deadline = hp_os_seconds() + seconds / 2;
    while (!hp_job_is_done(job)) {
        if (job->wave.points == 0)
            HP_TRY(start_wave(job, error));
        const double start = hp_os_seconds();
        HP_TRY(run_and_fetch(job, "hp_advance", 1, error));
        pace(job, fmax(hp_os_seconds() - start, 1e-9), seconds);
        if (!read_progress(job))
            HP_TRY(finish_wave(job, error));
        if (hp_os_seconds() >= deadline)
            break;
    }
    return HP_OK;
}

bool hp_job_is_done(const hp_job *job) {
    return job->wave.first == job->task.points;
}

double hp_job_progress(const hp_job *job) {
    return (double)job->wave.first + job->wave_progress;
}
