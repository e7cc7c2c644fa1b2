#include "sweep/job.h"

#include <stdlib.h>

#include "base/integer.h"
#include "base/os.h"
#include "base/threads.h"
#include "device/program.h"
#include "sweep/equilibria.h"
#include "sweep/flight.h"
#include "sweep/source.h"
#include "sweep/spot_check/spot_check.h"
#include "sweep/stack.h"
#include "sweep/studies.h"

struct hp_job {
    hp_task task;
    int threads; /* the limit of the thread that created it */

    bool is_set_up, holds_stacks;
    hp_code *code;
    hp_sweep_kernels kernels;
    int width; /* of a lane */
    hp_flight flight;
    hp_equilibria equilibria; /* takes the place of the kernels and the flight, for that kind */
};

hp_status hp_job_create(const hp_task *task, const hp_device *device, hp_job **job,
                        hp_error *error) {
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
    **job = (hp_job){
        .task = *task, .kernels.device = *device, .threads = hp_thread_limit(), .width = width};
    return HP_OK;
}

void hp_job_free(hp_job *job) {
    if (!job)
        return;
    hp_equilibria_free(&job->equilibria);
    hp_flight_free(&job->flight);
    hp_sweep_workspace_free(&job->kernels.device, &job->kernels.workspace);
    hp_program_unload(&job->kernels.device, job->kernels.program);
    hp_program_unload(&job->kernels.device, job->kernels.summaries);
    hp_program_unload(&job->kernels.device, job->kernels.saddles);
    if (job->holds_stacks)
        hp_device_release_stacks(&job->kernels.device);
    hp_code_free(job->code);
    free(job);
}

static hp_status measure_item(hp_job *job, hp_item_size *item, hp_error *error) {
    hp_long sizes[HP_SIZES] = {[HP_SIZE_OF_LANE] = 1};
    hp_buffer buffer;
    HP_TRY(hp_device_allocate(&job->kernels.device, sizeof sizes, &buffer, error));
    hp_status status =
        hp_sweep_launch(&job->kernels, "hp_describe", 1, &(hp_sweep_arguments){0}, buffer, error);
    if (status == HP_OK)
        status = hp_device_download(&job->kernels.device, sizes, buffer, sizeof sizes, error);
    hp_device_release(&job->kernels.device, buffer);
    job->task.own_fields = (int)sizes[HP_SIZE_OF_FIELDS];
    *item = (hp_item_size){(int)sizes[HP_SIZE_OF_LANE], sizes[HP_SIZE_OF_RECORD],
                           .input_fields = hp_task_input_fields(&job->task, job->code)};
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
    job->width = item.width;
    return HP_OK;
}

static hp_status try_out(void *context, bool *was_tried, hp_error *error) {
    hp_job *job = context;
    HP_TRY(equip(job, error));
    return hp_spot_check(&job->kernels, &job->task, job->code, job->width, was_tried, error);
}

static hp_status set_up(hp_job *job, bool may_compile, hp_error *error) {
    const hp_device *device = &job->kernels.device;
    if (job->task.analysis.seeks_equilibria) {
        job->equilibria = (hp_equilibria){&job->task, job->code, .device = device};
        return hp_equilibria_set_up(&job->equilibria, may_compile, &job->is_set_up, error);
    }
    job->task.leaves_saddles = hp_can_leave_saddles(&job->task, job->code, device);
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
    if (status != HP_OK || !job->kernels.program)
        return status;
    if (!job->holds_stacks) /* as it does once it has been tried out */
        HP_TRY(equip(job, error));
    if (job->task.analysis.has_delay && job->task.chain_length > 1)
        job->task.group = job->kernels.workspace.points;
    HP_TRY(hp_studies_load(&job->task, job->code, &job->kernels, error));
    HP_TRY(hp_flight_create(&job->task, job->code, &job->kernels, &job->flight, error));
    job->is_set_up = true;
    return HP_OK;
}

static hp_status work(hp_job *job, double seconds, hp_error *error) {
    /* The host's launches cost little, and short ones leave room for blocks that turn costly. */
    const double each = hp_device_is_host(&job->kernels.device) ? seconds / 4 : seconds;
    /* Any later, one more launch would overshoot by more than stopping falls short. */
    const double deadline = hp_os_seconds() + seconds - each / 2;
    while (!hp_job_is_done(job)) {
        HP_TRY(job->equilibria.task ? hp_equilibria_go_on(&job->equilibria, each, error)
                                    : hp_flight_go_on(&job->flight, each, error));
        if (hp_os_seconds() >= deadline)
            break;
    }
    return HP_OK;
}

static hp_status enter_thread(hp_job *job, hp_error *error) {
    if (job->threads != hp_thread_limit()) /* another thread may have created the job */
        hp_set_thread_limit(job->threads);
    const bool is_on_host = hp_device_is_host(&job->kernels.device);
    if (!job->code)
        HP_TRY(hp_sweep_code(job->task.system, &job->task.run, &job->code, error));
    return is_on_host ? hp_sweep_check_stacks(&job->task, job->code, job->width, error) : HP_OK;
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
    return hp_overlap_finish(&job->kernels.device, job->flight.outbox.queue, status, error);
}

bool hp_job_is_done(const hp_job *job) {
    if (job->task.analysis.seeks_equilibria)
        return job->equilibria.done == job->task.points;
    return job->is_set_up ? hp_flight_is_over(&job->flight) : job->task.points == 0;
}

double hp_job_progress(const hp_job *job) {
    return (double)(job->equilibria.done + job->flight.roster.retired) + job->flight.roster.reached;
}
