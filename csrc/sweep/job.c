#include "sweep/job.h"

#include <math.h>
#include <stdlib.h>

#include "base/integer.h"
#include "base/os.h"
#include "base/real.h"
#include "base/threads.h"
#include "device/mirror.h"
#include "device/program.h"
#include "sweep/source.h"

struct hp_job {
    hp_task task;
    hp_device device;
    hp_schedule schedule;
    hp_code *code;
    void *program;

    int64_t wave_limit; /* points */
    hp_buffer records, tapes;
    hp_mirror exchange; /* holds in turn a wave's inputs, its progress and its outputs */
    hp_mirror stores;

    hp_wave wave; /* has no points between waves; `first` counts the finished ones */
    double wave_progress;
};

static hp_status launch(hp_job *job, const char *kernel, int64_t items, hp_buffer first,
                        hp_error *error) {
    const hp_launch launch = {
        .kernel = kernel,
        .items = items,
        .buffers = {first, job->exchange.buffer, job->stores.buffer, job->tapes},
        .arguments = &job->schedule.arguments,
        .arguments_size = sizeof job->schedule.arguments};
    return hp_device_launch(&job->device, job->program, &launch, error);
}

static hp_status require_room(const hp_job *job, int64_t record_bytes, hp_error *error) {
    const int64_t limit = hp_device_describe(&job->device).private_bytes;
    if (limit == 0 || record_bytes <= limit)
        return HP_OK;
    return hp_fail(
        error, HP_ERROR_DEVICE,
        "this system is too large for %s: a work item needs at least %lld KiB of "
        "private memory, and may have %lld. Lower a spectrum's count=, or use 'cpu' or 'cuda'",
        job->device.id, (long long)hp_divide_up(record_bytes, 1024), (long long)limit / 1024);
}

/* Only the compiler knows a record's size, but its tangent vectors alone may show that it is too
 * large, and a long compilation is then spared. */
static hp_status require_room_for_frame(const hp_job *job, hp_error *error) {
    const hp_analysis *analysis = &job->task.analysis;
    const hp_dtype real = job->task.run.real;
    const int64_t lane_bytes =
        (int64_t)hp_sweep_width(&job->device, analysis, real, job->schedule.method) *
        hp_dtype_size(real);
    return require_room(job, lane_bytes * analysis->variables * analysis->vectors, error);
}

static hp_status load_program(hp_job *job, hp_error *error) {
    hp_program_source source = {.name = job->task.analysis.name, .flushes_subnormals = true};
    hp_status status =
        hp_sweep_source(&job->device, job->code, &job->task.analysis, job->task.run.real,
                        job->schedule.method, &source.text, error);
    if (status == HP_OK)
        status = hp_program_load(&job->device, &source, &job->program, error);
    hp_text_free(&source.text);
    return status;
}

static hp_status ask_sizes(hp_job *job, int64_t *record_bytes, hp_error *error) {
    hp_long sizes[2] = {1, 0};
    hp_buffer buffer;
    HP_TRY(hp_device_allocate(&job->device, sizeof sizes, &buffer, error));
    hp_status status = launch(job, "hp_describe", 1, buffer, error);
    if (status == HP_OK)
        status = hp_device_download(&job->device, sizes, buffer, sizeof sizes, error);
    hp_device_release(&job->device, buffer);
    job->wave.width = (int)sizes[0];
    *record_bytes = sizes[1];
    return status;
}

static size_t bytes_of(const hp_job *job, int64_t items, int fields) {
    return (size_t)(items * fields * job->wave.width * hp_dtype_size(job->task.run.real));
}

static int64_t store_bytes(const hp_job *job) { /* of a point */
    return job->task.analysis.store_length * hp_dtype_size(job->task.run.real);
}

static int64_t tape_bytes(const hp_job *job) { /* of an item */
    return job->task.analysis.tape_length * (int64_t)bytes_of(job, 1, 1);
}

/* A GPU needs several times more points than it has threads, or its last round is half empty. So
 * does each of a CPU's threads, or they wait for each other at the end of every launch. */
static int64_t items_in_flight(const hp_job *job, int64_t record_bytes) {
    const hp_device_info info = hp_device_describe(&job->device);
    const int64_t outside = tape_bytes(job) + job->wave.width * store_bytes(job);
    const int64_t item_bytes = record_bytes + outside,
                  most = hp_max(info.memory / 4 / item_bytes, 1);
    const int64_t budget = info.is_gpu ? (outside > record_bytes ? info.memory / 4 : 1 << 30)
                                       : hp_max(info.units, 2) << 25;
    const int64_t wanted = hp_min(hp_max(budget / item_bytes, info.units), info.busy_items);
    return hp_max(hp_min(hp_min(wanted, most), info.largest_buffer / item_bytes), 1);
}

/* A thread of a GPU reads its tape beside its neighbours', and one of a CPU reads along its own. */
static hp_status allocate_tapes(hp_job *job, int64_t items, hp_error *error) {
    const hp_device_info info = hp_device_describe(&job->device);
    const bool is_interleaved = info.vector_bytes == 0;
    if (tape_bytes(job) == 0)
        return HP_OK;
    if (tape_bytes(job) > hp_min(info.memory / 2, info.largest_buffer))
        return hp_fail(error, HP_ERROR_MEMORY,
                       "%s lacks the %.1f GiB that one window of this tail needs: shorten tail=",
                       job->device.id, (double)tape_bytes(job) / (1 << 30));
    job->schedule.arguments.tape_stride = is_interleaved ? items : 1;
    job->schedule.arguments.tape_item_stride = is_interleaved ? 1 : job->task.analysis.tape_length;
    return hp_device_allocate(&job->device, (size_t)(items * tape_bytes(job)), &job->tapes, error);
}

static hp_status allocate_workspace(hp_job *job, hp_error *error) {
    int64_t record_bytes = 0;
    HP_TRY(ask_sizes(job, &record_bytes, error));
    HP_TRY(require_room(job, record_bytes, error));
    job->wave_limit =
        hp_min(items_in_flight(job, record_bytes) * job->wave.width, hp_task_chains(&job->task));
    const int64_t items = hp_divide_up(job->wave_limit, job->wave.width);
    const int fields =
        (int)hp_max(hp_task_input_fields(&job->task, job->code), hp_task_output_fields(&job->task));
    HP_TRY(allocate_tapes(job, items, error));
    HP_TRY(hp_device_allocate(&job->device, (size_t)(items * record_bytes), &job->records, error));
    HP_TRY(hp_mirror_create(&job->device, bytes_of(job, items, fields), &job->exchange, error));
    return hp_mirror_create(&job->device, (size_t)(job->wave_limit * store_bytes(job)),
                            &job->stores, error);
}

static void plan(hp_job *job) {
    const hp_analysis *analysis = &job->task.analysis;
    hp_schedule *schedule = &job->schedule;
    *schedule = hp_schedule_plan(&job->task.run, hp_system_describe(job->task.system).is_map,
                                 analysis->vectors == 0);
    schedule->arguments.store_length = analysis->store_length;
    schedule->settings[HP_IN_FIRST_TICK] = analysis->first_tick;
    schedule->settings[HP_IN_TICK] = analysis->tick;
    for (int i = 0; i < 2; i++) {
        schedule->arguments.counts[i] = analysis->counts[i];
        schedule->settings[HP_IN_OWN + i] = analysis->own_inputs[i];
    }
}

static hp_status set_up(hp_job *job, hp_error *error) {
    plan(job);
    HP_TRY(hp_device_require_type(&job->device, job->task.run.real, error));
    HP_TRY(require_room_for_frame(job, error));
    HP_TRY(hp_code_create(job->task.system, &job->code, error));
    HP_TRY(load_program(job, error));
    return allocate_workspace(job, error);
}

hp_status hp_job_create(const hp_task *task, const hp_device *device, hp_job **job,
                        hp_error *error) {
    *job = malloc(sizeof **job);
    if (!*job)
        return hp_fail_memory(error, "a sweep");
    **job = (hp_job){.task = *task, .device = *device};
    const hp_status status = hp_device_finish(device, set_up(*job, error), error);
    if (status != HP_OK) {
        hp_job_free(*job);
        *job = NULL;
    }
    return status;
}

void hp_job_free(hp_job *job) {
    if (!job)
        return;
    hp_device_release(&job->device, job->records);
    hp_device_release(&job->device, job->tapes);
    hp_mirror_free(&job->device, &job->exchange);
    hp_mirror_free(&job->device, &job->stores);
    hp_program_unload(&job->device, job->program);
    hp_code_free(job->code);
    free(job);
}

static hp_status start_wave(hp_job *job, hp_error *error) {
    /* A link of a chain waits for the one before it. */
    const int64_t chains = hp_task_chains(&job->task);
    job->wave.points = hp_min(job->wave_limit, chains - job->wave.first % chains);
    job->schedule.arguments.points = job->wave.points;
    const int64_t items = hp_wave_items(&job->wave);
    /* Nothing is known of these points' cost, so their launches start short. */
    job->schedule.arguments.blocks = 1;
    HP_TRY(
        hp_task_pack(&job->task, job->code, &job->schedule, &job->wave, job->exchange.host, error));
    const size_t bytes = bytes_of(job, items, hp_task_input_fields(&job->task, job->code));
    HP_TRY(hp_mirror_upload(&job->device, &job->exchange, bytes, error));
    return launch(job, "hp_init", items, job->records, error);
}

/* Runs a kernel on the wave, and fetches this many fields of each point. */
static hp_status run_and_fetch(hp_job *job, const char *kernel, int fields, hp_error *error) {
    const int64_t items = hp_wave_items(&job->wave);
    HP_TRY(launch(job, kernel, items, job->records, error));
    return hp_mirror_download(&job->device, &job->exchange, bytes_of(job, items, fields), error);
}

static hp_status finish_wave(hp_job *job, hp_error *error) {
    HP_TRY(run_and_fetch(job, "hp_finish", hp_task_output_fields(&job->task), error));
    if (!job->task.analysis.ignores_store)
        HP_TRY(hp_mirror_download(&job->device, &job->stores,
                                  (size_t)(job->wave.points * store_bytes(job)), error));
    HP_TRY(hp_task_unpack(&job->task, &job->schedule, &job->wave, job->exchange.host,
                          job->stores.host, error));
    job->wave.first += job->wave.points;
    job->wave.points = 0;
    job->wave_progress = 0;
    return HP_OK;
}

/* Reads how far the points have come. Returns whether any still runs. */
static bool read_progress(hp_job *job) {
    const hp_run *run = &job->task.run;
    int64_t ended = 0;
    double reached = 0;
#pragma omp parallel for num_threads(hp_threads_for_points(job->wave.points)) reduction(+ : ended, reached)
    for (int64_t point = 0; point < job->wave.points; point++) {
        const double share = hp_real_get(job->exchange.host, run->real, point);
        ended += share < 0;
        reached += share < 0 ? 0 : share;
    }
    job->wave_progress = (double)ended + reached;
    return ended < job->wave.points;
}

/* A wave gets cheaper as its points end, so the last launch bounds the cost of the next. But a few
 * blocks say little: those at the end of a segment may be nearly empty. */
static void pace(hp_job *job, double taken, double wanted) {
    const double blocks = (double)job->schedule.arguments.blocks;
    const double growth = fmin(fmin(16, 2 * blocks), wanted / taken);
    job->schedule.arguments.blocks = (hp_long)fmax(1, fmin(blocks * growth, 0x1p40));
}

static hp_status work(hp_job *job, double seconds, hp_error *error) {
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

hp_status hp_job_advance(hp_job *job, double seconds, hp_error *error) {
    return hp_device_finish(&job->device, work(job, seconds, error), error);
}

bool hp_job_is_done(const hp_job *job) {
    return job->wave.first == job->task.points;
}

double hp_job_progress(const hp_job *job) {
    return (double)job->wave.first + job->wave_progress;
}
