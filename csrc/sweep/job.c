#include "sweep/job.h"

#include <math.h>
#include <stdlib.h>

#include "base/integer.h"
#include "base/os.h"
#include "base/real.h"
#include "base/threads.h"
#include "device/program.h"
#include "sweep/source.h"
#include "sweep/spot_check/spot_check.h"
#include "sweep/stack.h"

struct hp_job {
    hp_task task;
    hp_schedule schedule;
    int threads; /* the limit of the thread that created it */

    bool is_set_up, holds_stacks;
    hp_code *code;
    hp_sweep_kernels kernels;

    hp_wave wave;   /* has no points between waves; `first` counts the finished ones */
    int64_t packed; /* of its points. It is launched once all are */
    double wave_progress;
    int64_t stiff, stiff_in_wave; /* points that have ended as such, and so are not done */
};

hp_status hp_job_create(const hp_task *task, const hp_device *device, hp_job **job,
                        hp_error *error) {
    const hp_schedule schedule = hp_task_schedule(task);
    const hp_analysis *analysis = &task->analysis;
    const int width = hp_sweep_width(device, analysis, &task->run);
    /* Only the compiler knows a record's size, but its tangent vectors alone may show that it is
     * too large, and a long compilation is then spared. */
    const int64_t frame = (int64_t)analysis->variables * analysis->vectors * width;
    const hp_item_size least = {width, .record_bytes = frame * hp_dtype_size(task->run.real)};
    *job = NULL;
    HP_TRY(hp_device_require_type(device, task->run.real, error));
    HP_TRY(hp_sweep_workspace_check(task, device, least, error));
    *job = malloc(sizeof **job);
    if (!*job)
        return hp_fail_memory(error, "a sweep");
    **job = (hp_job){.task = *task,
                     .kernels.device = *device,
                     .schedule = schedule,
                     .threads = hp_thread_limit(),
                     .wave.width = width};
    return HP_OK;
}

void hp_job_free(hp_job *job) {
    if (!job)
        return;
    hp_sweep_workspace_free(&job->kernels.device, &job->kernels.workspace);
    hp_program_unload(&job->kernels.device, job->kernels.program);
    if (job->holds_stacks)
        hp_device_release_stacks(&job->kernels.device);
    hp_code_free(job->code);
    free(job);
}

static hp_status launch(hp_job *job, const char *kernel, int64_t items, hp_buffer exchange,
                        hp_error *error) {
    return hp_sweep_launch(&job->kernels, kernel, items, &job->schedule.arguments, exchange, error);
}

static hp_status measure_item(hp_job *job, hp_item_size *item, hp_error *error) {
    hp_long sizes[HP_SIZES] = {[HP_SIZE_OF_LANE] = 1};
    hp_buffer buffer;
    HP_TRY(hp_device_allocate(&job->kernels.device, sizeof sizes, &buffer, error));
    hp_status status = launch(job, "hp_describe", 1, buffer, error);
    if (status == HP_OK)
        status = hp_device_download(&job->kernels.device, sizes, buffer, sizeof sizes, error);
    hp_device_release(&job->kernels.device, buffer);
    job->task.own_fields = (int)sizes[HP_SIZE_OF_FIELDS];
    const int64_t fields =
        hp_max(hp_task_input_fields(&job->task, job->code), hp_task_output_fields(&job->task));
    *item = (hp_item_size){(int)sizes[HP_SIZE_OF_LANE], sizes[HP_SIZE_OF_RECORD],
                           .exchanged_fields = (int)fields};
    return status;
}

/* Gives the loaded program its memory. */
static hp_status equip(hp_job *job, hp_error *error) {
    static const char *const names[] = {"hp_init", "hp_advance", "hp_finish", "hp_inspect", NULL};
    hp_sweep_kernels *kernels = &job->kernels;
    hp_item_size item;
    int64_t stack_bytes = 0;
    HP_TRY(hp_device_hold_stacks(&kernels->device, kernels->program, names, &stack_bytes, error));
    job->holds_stacks = true;
    HP_TRY(measure_item(job, &item, error));
    item.stack_bytes = stack_bytes;
    HP_TRY(
        hp_sweep_workspace_create(&job->task, &kernels->device, item, &kernels->workspace, error));
    job->wave.width = item.width;
    hp_sweep_workspace_describe(&kernels->workspace, &job->schedule.arguments);
    job->is_set_up = true;
    return HP_OK;
}

static hp_status try_out(void *context, bool *was_tried, hp_error *error) {
    hp_job *job = context;
    HP_TRY(equip(job, error));
    return hp_spot_check(&job->kernels, &job->task, job->code, job->wave.width, was_tried, error);
}

static hp_status set_up(hp_job *job, bool may_compile, hp_error *error) {
    const hp_device *device = &job->kernels.device;
    if (!job->code)
        HP_TRY(hp_sweep_code(job->task.system, &job->task.run, &job->code, error));
    hp_program_source source = {.name = job->task.analysis.name,
                                .flushes_subnormals = true,
                                .is_only_looked_up = !may_compile,
                                .try_out = hp_device_is_host(device) ? NULL : try_out,
                                .context = job};
    hp_status status = hp_sweep_source(device, job->code, &job->task.analysis, &job->task.run,
                                       &source.text, error);
    if (status == HP_OK)
        status = hp_program_load(device, &source, &job->kernels.program, error);
    hp_text_free(&source.text);
    return status == HP_OK && job->kernels.program && !job->is_set_up ? equip(job, error) : status;
}

/* Of this many fields of each of the wave's points. */
static size_t wave_bytes(const hp_job *job, int fields) {
    const int64_t lanes = hp_wave_items(&job->wave) * fields;
    return (size_t)(lanes * job->wave.width * hp_dtype_size(job->task.run.real));
}

static void open_wave(hp_job *job) {
    /* A link of a chain waits for the one before it. */
    const int64_t chains = hp_task_chains(&job->task);
    job->wave.points = hp_min(job->kernels.workspace.points, chains - job->wave.first % chains);
    job->packed = 0;
    job->schedule.arguments.points = job->wave.points;
    /* Nothing is known of these points' cost, so their launches start short. */
    job->schedule.arguments.blocks = 1;
}

/* Packs some more of the wave's points, and after the last starts their records. */
static hp_status prepare_wave(hp_job *job, hp_error *error) {
    const hp_mirror *exchange = &job->kernels.workspace.exchange;
    HP_TRY(hp_task_pack_more(&job->task, job->code, &job->schedule, &job->wave, &job->packed,
                             exchange->host, error));
    if (job->packed < job->wave.points)
        return HP_OK;
    const size_t bytes = wave_bytes(job, hp_task_input_fields(&job->task, job->code));
    HP_TRY(hp_mirror_upload(&job->kernels.device, exchange, bytes, error));
    return launch(job, "hp_init", hp_wave_items(&job->wave), exchange->buffer, error);
}

/* Runs a kernel on the wave, and fetches this many fields of each point. */
static hp_status run_and_fetch(hp_job *job, const char *kernel, int fields, hp_error *error) {
    HP_TRY(launch(job, kernel, hp_wave_items(&job->wave), job->kernels.workspace.exchange.buffer,
                  error));
    return hp_mirror_download(&job->kernels.device, &job->kernels.workspace.exchange,
                              wave_bytes(job, fields), error);
}

static hp_status finish_wave(hp_job *job, hp_error *error) {
    const hp_sweep_workspace *workspace = &job->kernels.workspace;
    const size_t stored = (size_t)(job->wave.points * hp_task_store_bytes(&job->task));
    HP_TRY(run_and_fetch(job, "hp_finish", hp_task_output_fields(&job->task), error));
    if (!job->task.analysis.ignores_store)
        HP_TRY(hp_mirror_download(&job->kernels.device, &workspace->stores, stored, error));
    HP_TRY(hp_task_unpack(&job->task, &job->schedule, &job->wave, workspace->exchange.host,
                          workspace->stores.host, error));
    job->wave.first += job->wave.points;
    job->wave.points = 0;
    job->wave_progress = 0;
    job->stiff += job->stiff_in_wave;
    return HP_OK;
}

/* Reads how far the points have come. Returns whether any still runs. */
static bool read_progress(hp_job *job) {
    const void *shares = job->kernels.workspace.exchange.host;
    int64_t ended = 0, stiff = 0;
    double reached = 0;
#pragma omp parallel for num_threads(hp_threads_for_points(job->wave.points)) reduction(+ : ended, stiff, reached)
    for (int64_t point = 0; point < job->wave.points; point++) {
        const double share = hp_real_get(shares, job->task.run.real, point);
        ended += share < 0;
        stiff += share == HP_PROGRESS_STIFF;
        reached += share < 0 ? 0 : share;
    }
    job->wave_progress = (double)(ended - stiff) + reached;
    job->stiff_in_wave = stiff;
    return ended < job->wave.points;
}

/* Sizes the next launch to last the wanted seconds. A wave gets cheaper as its points end, so the
 * last launch bounds the cost of the next. But a few blocks say little, as those at the end of a
 * segment may be nearly empty, and so the first launches grow slowly. */
static void resize_launch(hp_job *job, double taken, double wanted) {
    const double most_growth = 16, most_blocks = 0x1p40;
    const double blocks = (double)job->schedule.arguments.blocks;
    const double growth = fmin(fmin(most_growth, 2 * blocks), wanted / taken);
    job->schedule.arguments.blocks = (hp_long)fmax(1, fmin(blocks * growth, most_blocks));
}

static hp_status advance_wave(hp_job *job, double seconds, hp_error *error) {
    const double start = hp_os_seconds();
    HP_TRY(run_and_fetch(job, "hp_advance", 1, error));
    resize_launch(job, fmax(hp_os_seconds() - start, 1e-9), seconds);
    return read_progress(job) ? HP_OK : finish_wave(job, error);
}

static hp_status work(hp_job *job, double seconds, hp_error *error) {
    /* The host's launches cost little, and short ones leave room for blocks that turn costly. */
    const double each = hp_device_is_host(&job->kernels.device) ? seconds / 4 : seconds;
    /* Any later, one more launch would overshoot by more than stopping falls short. */
    const double deadline = hp_os_seconds() + seconds - each / 2;
    while (!hp_job_is_done(job)) {
        if (job->wave.points == 0)
            open_wave(job);
        HP_TRY(job->packed < job->wave.points ? prepare_wave(job, error)
                                              : advance_wave(job, each, error));
        if (hp_os_seconds() >= deadline)
            break;
    }
    return HP_OK;
}

static hp_status enter_thread(const hp_job *job, hp_error *error) {
    if (job->threads != hp_thread_limit()) /* another thread may have created the job */
        hp_set_thread_limit(job->threads);
    const bool is_on_host = hp_device_is_host(&job->kernels.device);
    return is_on_host ? hp_sweep_check_stacks(&job->task, job->wave.width, error) : HP_OK;
}

hp_status hp_job_set_up_from_cache(hp_job *job, bool *is_set_up, hp_error *error) {
    HP_TRY(enter_thread(job, error));
    const hp_status status = set_up(job, false, error);
    *is_set_up = job->is_set_up;
    return hp_device_finish(&job->kernels.device, status, error);
}

hp_status hp_job_advance(hp_job *job, double seconds, hp_error *error) {
    HP_TRY(enter_thread(job, error));
    const hp_status status = job->is_set_up ? work(job, seconds, error) : set_up(job, true, error);
    return hp_device_finish(&job->kernels.device, status, error);
}

bool hp_job_is_done(const hp_job *job) {
    return job->wave.first == job->task.points;
}

double hp_job_progress(const hp_job *job) {
    return (double)(job->wave.first - job->stiff) + job->wave_progress;
}
