/* The host's driver: its memory, its launches and its table. */
#include "device/host.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/integer.h"
#include "base/team.h"
#include "base/threads.h"
#include "device/work_queues.h"

/* The type of a kernel, as HP_KERNEL in kernels/target/prelude_host.h defines it. */
typedef void (*host_kernel)(int64_t item, const void *arguments, void *const *buffers);

static void info(const hp_device *device, hp_device_info *info) {
    static const int vector_bytes[HP_ISA_COUNT] = {
        [HP_ISA_PORTABLE] = 16, [HP_ISA_AVX2] = 32, [HP_ISA_AVX512] = 64};
    const int64_t memory = hp_os_memory();
    *info = (hp_device_info){.has_fp64 = true,
                             .is_integrated = true,
                             .memory = memory,
                             .largest_buffer = memory,
                             .units = hp_thread_limit(),
                             .busy_items = HP_BUSY_ITEMS_PER_CPU_UNIT * (int64_t)hp_thread_limit(),
                             .vector_bytes = vector_bytes[device->isa],
                             .group_limit = 1};
    hp_os_cpu_name(info->name, sizeof info->name);
}

static hp_status allocate(const hp_device *device, size_t bytes, hp_buffer *buffer,
                          hp_error *error) {
    (void)device;
    *buffer = (hp_buffer){.handle = hp_os_allocate(bytes)};
    if (!buffer->handle)
        return hp_fail(error, HP_ERROR_MEMORY, "out of memory for %zu bytes of workspace", bytes);
    return HP_OK;
}

static void release(const hp_device *device, hp_buffer buffer) {
    (void)device;
    hp_os_free(buffer.handle);
}

static hp_status upload(const hp_device *device, hp_buffer to, const void *from, size_t bytes,
                        void **timer, hp_error *error) {
    (void)device, (void)timer, (void)error;
    memcpy(hp_host_address(to), from, bytes);
    return HP_OK;
}

static hp_status download(const hp_device *device, void *to, hp_buffer from, size_t bytes,
                          void **timer, hp_error *error) {
    (void)device, (void)timer, (void)error;
    memcpy(to, hp_host_address(from), bytes);
    return HP_OK;
}

typedef struct {
    host_kernel kernel;
    const void *arguments;
    void *const *buffers;
    hp_work_queue *queues;
    int threads;
} launch_job;

/* Runs items until none is left, or the deadline has passed, and returns how many. Kernels flush
 * subnormals: one lane that decays to zero would otherwise slow its whole vector many times over.
 */
static int64_t run_until(const launch_job *job, int own, double deadline) {
    hp_float_mode mode;
    hp_float_mode_enter(&mode, true);
    hp_work_cursor cursor = {.queues = job->queues, .count = job->threads, .own = own};
    int64_t done = 0;
    for (; isinf(deadline) || hp_os_seconds() < deadline; done++) {
        const int64_t item = hp_work_queues_take(&cursor);
        if (item < 0)
            break;
        job->kernel(item, job->arguments, job->buffers);
    }
    hp_float_mode_leave(&mode);
    return done;
}

static void run_share(void *job, hp_member member) {
    run_until(job, member.index, INFINITY);
}

/* On a busy machine this thread starts alone, which shows whether the rest is worth a team. */
static hp_status run_items(host_kernel kernel, const hp_launch *launch, void *const *buffers,
                           hp_error *error) {
    const int threads = launch->items > 1 ? hp_team_afford(hp_thread_limit()) : 1;
    launch_job job = {kernel, launch->arguments, buffers,
                      hp_os_allocate((size_t)threads * sizeof *job.queues), threads};
    if (!job.queues)
        return hp_fail_memory(error, "a launch");
    hp_work_queues_fill(job.queues, threads, launch->items);
    double seconds = INFINITY;
    if (threads > 1 && hp_machine_is_busy()) {
        const double start = hp_os_seconds();
        const int64_t done = run_until(&job, 0, start + HP_SECONDS_OF_TURN / 8);
        seconds =
            (hp_os_seconds() - start) * (double)(launch->items - done) / (double)hp_max(done, 1);
    }
    hp_team_run(threads, seconds, run_share, &job);
    hp_os_free(job.queues);
    return HP_OK;
}

static hp_status launch(const hp_device *device, void *program, const hp_launch *launch,
                        void **timer, hp_error *error) {
    (void)device, (void)timer;
    const host_kernel kernel = (host_kernel)hp_host_find_kernel(program, launch->kernel);
    if (!kernel)
        return hp_fail(
            error, HP_ERROR_DEVICE,
            "the compiled kernel lacks %s: HPDEV_CC must name a C compiler, not a C++ one",
            launch->kernel);
    void *buffers[HP_LAUNCH_BUFFERS];
    for (int i = 0; i < HP_LAUNCH_BUFFERS; i++)
        buffers[i] = launch->buffers[i].handle ? hp_host_address(launch->buffers[i]) : NULL;
    return run_items(kernel, launch, buffers, error);
}

static hp_status wait_for_queue(const hp_device *device, hp_error *error) {
    (void)device, (void)error;
    return HP_OK;
}

/* The host has nothing to discover or to open, no groups, and no clock of its own, so those entries
 * are NULL. */
const hp_driver hp_host_driver = {
    .name = "openmp",
    .prefix = "cpu",
    .prelude = "target/prelude_host.h",
    .lanes = "target/lanes_host.h",
    .has_addresses = true,
    .info = info,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .describe_compiler = hp_host_describe_compiler,
    .compile = hp_host_compile,
    .load = hp_host_load,
    .unload = hp_host_unload,
    .launch = launch,
    .wait = wait_for_queue,
};
