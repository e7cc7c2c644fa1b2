/* Passes each operation to the device's driver, and records it in the journal. */
#include "device/device.h"

#include <math.h>

#include "base/integer.h"
#include "base/interruption.h"
#include "base/os.h"
#include "device/host.h"
#include "device/journal.h"
#include "device/registry.h"

static const double LOOK =
    1; /* seconds of work, after which an interruption is surely looked for */

/* The device whose queue this thread's last operation, a download, has left empty. */
static _Thread_local const hp_device *drained;

hp_device_info hp_device_describe(const hp_device *device) {
    hp_device_info info;
    device->driver->info(device, &info);
    info.uses_mma = !hp_device_is_host(device) && hp_registry_state(device)->uses_mma;
    return info;
}

hp_status hp_device_identify(const hp_device *device, hp_text *key, hp_error *error) {
    const hp_device_info info = hp_device_describe(device);
    hp_text_printf(key, "%s\n%s\n%d units of %d bytes, groups of %d, driver %d\n",
                   device->driver->name, info.name, (int)info.units, info.vector_bytes,
                   info.group_limit, info.driver_version);
    return device->driver->describe_compiler(device, key, error);
}

/* A flat kernel gets groups of one on a CPU, which runs each group on one thread: they balance
 * best, and need the least stack. */
int hp_device_flat_group(const hp_device_info *info) {
    return info->is_gpu ? (int)hp_min(HP_FLAT_GROUP_ON_GPU, info->group_limit) : 1;
}

bool hp_device_is_host(const hp_device *device) {
    return device->driver == &hp_host_driver;
}

hp_status hp_device_require_type(const hp_device *device, hp_dtype dtype, hp_error *error) {
    if (hp_dtype_real(dtype) != HP_FLOAT64 || hp_device_is_host(device) ||
        hp_device_describe(device).has_fp64)
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "%s (%s) has no float64: use float32 or complex64 arrays, or dtype='float32' "
                   "for a chart, or another device",
                   device->id, hp_device_describe(device).name);
}

bool hp_device_may_overlap(const hp_device *device, const hp_view *a, const hp_view *b) {
    return (device->driver->has_addresses || a->buffer.handle == b->buffer.handle) &&
           hp_views_may_overlap(a, b);
}

hp_status hp_fail_device_full(const hp_device *device, size_t needed, size_t in_use,
                              hp_error *error) {
    const double mebibyte = 1 << 20;
    return hp_fail(error, HP_ERROR_DEVICE_MEMORY,
                   "%s is out of memory: %.0f MiB are needed, and %.0f of its %.0f MiB are in use. "
                   "Free some arrays, split the work, or use another device",
                   device->id, (double)needed / mebibyte, (double)in_use / mebibyte,
                   (double)hp_device_describe(device).memory / mebibyte);
}

/* Whether a failure was for lack of memory, and the pool has now given some back. */
static bool has_made_room(const hp_device *device, hp_status status) {
    return (status == HP_ERROR_DEVICE_MEMORY || status == HP_ERROR_MEMORY) && hp_pool_empty(device);
}

hp_status hp_device_allocate(const hp_device *device, size_t bytes, hp_buffer *buffer,
                             hp_error *error) {
    const size_t size = bytes ? bytes : 1;
    int64_t cap = 0;
    *buffer = (hp_buffer){0};
    if (!hp_device_is_host(device))
        HP_TRY(hp_pool_cap(device, &cap, error));
    if (cap > 0 && hp_pool_take(device, size, buffer))
        return HP_OK;
    hp_event event = hp_journal_begin(device, HP_EVENT_ALLOC, "buffer", bytes);
    hp_buffer made = {0};
    hp_status status = device->driver->allocate(device, size, &made, error);
    if (has_made_room(device, status))
        status = device->driver->allocate(device, size, &made, error);
    if (status == HP_OK)
        *buffer = (hp_buffer){made.handle, made.offset, cap > 0 ? (int64_t)size : 0};
    return hp_journal_end(device, &event, status);
}

void hp_device_release(const hp_device *device, hp_buffer buffer) {
    if (!buffer.handle || hp_registry_is_inherited(device->driver))
        return;
    if (buffer.bytes > 0)
        hp_pool_give(device, buffer);
    else
        device->driver->release(device, buffer);
}

hp_status hp_device_find_free(const hp_device *device, int64_t *bytes, hp_error *error) {
    hp_pool_empty(device);
    *bytes = hp_device_describe(device).memory;
    return device->driver->find_free ? device->driver->find_free(device, bytes, error) : HP_OK;
}

hp_status hp_device_hold_stacks(const hp_device *device, void *program, const char *const *kernels,
                                int64_t *bytes, hp_error *error) {
    const hp_driver *driver = device->driver;
    *bytes = 0;
    if (!driver->hold_stacks)
        return HP_OK;
    const hp_status status = driver->hold_stacks(device, program, kernels, bytes, error);
    return has_made_room(device, status)
               ? driver->hold_stacks(device, program, kernels, bytes, error)
               : status;
}

void hp_device_release_stacks(const hp_device *device) {
    if (device->driver->release_stacks && !hp_registry_is_inherited(device->driver))
        device->driver->release_stacks(device);
}

/* Waits for the queue if a profile is being taken, so that the wait for earlier kernels does not
 * count as the time of a copy. */
static hp_status drain_for_profile(const hp_device *device, hp_error *error) {
    return hp_journal_is_kept(device) ? hp_device_finish(device, HP_OK, error) : HP_OK;
}

/* Copies one way or the other, and the other pointer is NULL. */
static hp_status copy_piece(const hp_device *device, hp_buffer buffer, const char *from, char *to,
                            size_t bytes, hp_error *error) {
    drained = NULL;
    HP_TRY(drain_for_profile(device, error));
    hp_event event = hp_journal_begin_copy(device, to != NULL, bytes);
    void **timer = hp_journal_timer(device, &event);
    const hp_status status = to ? device->driver->download(device, to, buffer, bytes, timer, error)
                                : device->driver->upload(device, buffer, from, bytes, timer, error);
    drained = to && status == HP_OK ? device : NULL;
    return hp_journal_end(device, &event, status);
}

/* A long copy goes in pieces, between which Ctrl-C is heeded. */
static hp_status copy(const hp_device *device, hp_buffer buffer, const char *from, char *to,
                      size_t bytes, hp_error *error) {
    const int64_t most = 32 << 20;
    for (int64_t done = 0; done < (int64_t)bytes; done += most, buffer.offset += most) {
        if (done > 0)
            HP_TRY(hp_check_interruption(LOOK, error));
        HP_TRY(copy_piece(device, buffer, from ? from + done : NULL, to ? to + done : NULL,
                          hp_min(most, (int64_t)bytes - done), error));
    }
    return HP_OK;
}

hp_status hp_device_upload(const hp_device *device, hp_buffer to, const void *from, size_t bytes,
                           hp_error *error) {
    return copy(device, to, from, NULL, bytes, error);
}

hp_status hp_device_download(const hp_device *device, void *to, hp_buffer from, size_t bytes,
                             hp_error *error) {
    return copy(device, from, NULL, to, bytes, error);
}

hp_status hp_device_launch(const hp_device *device, void *program, const hp_launch *launch,
                           hp_error *error) {
    if (launch->items == 0)
        return HP_OK;
    drained = NULL;
    hp_event event = hp_journal_begin(device, HP_EVENT_KERNEL, launch->kernel, 0);
    void **timer = hp_journal_timer(device, &event);
    return hp_journal_end(device, &event,
                          device->driver->launch(device, program, launch, timer, error));
}

/* What this thread has queued since it last waited, and what it may queue, in longest launches. */
static _Thread_local struct { double queued, window, since; } pace;

/* Waits, and lets the next stretch be longer if this one was short. */
static hp_status catch_up(const hp_device *device, hp_error *error) {
    const double patience = 0.05, most_growth = 4; /* seconds, and a factor */
    HP_TRY(device->driver->wait(device, error));
    pace.window = pace.queued * fmin(patience / (hp_os_seconds() - pace.since), most_growth);
    pace.queued = 0;
    return HP_OK;
}

hp_status hp_device_pace(const hp_device *device, double share, hp_error *error) {
    if (pace.queued > 0 && pace.queued + share > fmax(pace.window, 1) && hp_heed_current().asks)
        HP_TRY(catch_up(device, error));
    if (pace.queued == 0)
        pace.since = hp_os_seconds();
    pace.queued += share;
    return hp_check_interruption(LOOK, error);
}

/* Some OpenCL drivers find that they lack memory only at a buffer's first use. The pool is emptied
 * then too, for the sake of the next call. */
hp_status hp_device_finish(const hp_device *device, hp_status status, hp_error *error) {
    const bool is_idle = drained == device && status == HP_OK && !hp_journal_is_kept(device);
    drained = NULL;
    pace.queued = pace.window = 0;
    if (is_idle)
        return HP_OK;
    hp_error later;
    const double since = hp_journal_is_kept(device) ? hp_os_seconds() : 0;
    const hp_status waited = device->driver->wait(device, status == HP_OK ? error : &later);
    hp_journal_settle(device, since);
    status = status == HP_OK ? waited : status;
    has_made_room(device, status);
    return status;
}
