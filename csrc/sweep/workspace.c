#include "sweep/workspace.h"

#include <math.h>
#include <stdlib.h>

static int64_t lane_bytes(const hp_task *task, hp_item_size item) {
    return (int64_t)item.width * hp_dtype_size(task->run.real);
}

static int64_t tape_bytes(const hp_task *task, hp_item_size item) {
    return task->analysis.tape_length * lane_bytes(task, item);
}

/* What an item with this many points takes of the host's memory. A device's stores have an image
 * there, and an integrated device has no other memory. */
static int64_t host_bytes(const hp_task *task, const hp_device *device, hp_item_size item,
                          int64_t points) {
    const int64_t stores = points * hp_task_store_bytes(task);
    const int64_t image = hp_device_is_host(device) ? 0 : stores;
    const int64_t own = item.record_bytes + tape_bytes(task, item) + stores;
    return image + (hp_device_describe(device).is_integrated ? own : 0);
}

static double in_gib(int64_t bytes) {
    return (double)bytes / (1 << 30);
}

hp_status hp_sweep_workspace_check(const hp_task *task, const hp_device *device, hp_item_size item,
                                   hp_error *error) {
    const hp_device_info info = hp_device_describe(device);
    if (info.private_bytes > 0 && item.record_bytes > info.private_bytes)
        return hp_fail(
            error, HP_ERROR_DEVICE,
            "this system is too large for %s: a work item needs at least %lld KiB of "
            "private memory, and may have %lld. Lower a spectrum's count=, or use 'cpu' or 'cuda'",
            device->id, (long long)hp_divide_up(item.record_bytes, 1024),
            (long long)info.private_bytes / 1024);
    if (tape_bytes(task, item) > hp_min(info.memory / 2, info.largest_buffer))
        return hp_fail(
            error, HP_ERROR_MEMORY,
            task->analysis.has_delay
                ? "%s lacks the %.1f GiB that the history of these delays needs: lower count="
                : "%s lacks the %.1f GiB that one window of this tail needs: shorten tail=",
            device->id, in_gib(tape_bytes(task, item)));
    const int64_t least = host_bytes(task, device, item, hp_min(item.width, hp_task_chains(task)));
    if ((double)least > task->run.spare_bytes)
        return hp_fail(error, HP_ERROR_MEMORY,
                       "beside its results this chart needs %.2f GiB to work in, and %.2f GiB are "
                       "left: that grows with count=, tail=, samples=, length= and max_period=",
                       in_gib(least), task->run.spare_bytes / (1 << 30));
    return HP_OK;
}

enum { GPU_BUDGET = 1 << 30, BUDGET_PER_THREAD = 1 << 25 }; /* bytes, for the points in flight */

/* A GPU needs several times more points than it has threads, or its last round is half empty. So
 * does each of a CPU's threads, or they wait for each other at the end of every launch. */
static int64_t items_in_flight(const hp_task *task, const hp_device *device, hp_item_size item) {
    const hp_device_info info = hp_device_describe(device);
    const int64_t outside = tape_bytes(task, item) + item.width * hp_task_store_bytes(task);
    const int64_t bytes = item.record_bytes + (int64_t)sizeof(int32_t) + outside;
    const int64_t budget = info.is_gpu
                               ? (outside > item.record_bytes ? info.memory / 4 : GPU_BUDGET)
                               : hp_max(info.units, 2) * BUDGET_PER_THREAD;
    const int64_t wanted = hp_min(hp_max(budget / bytes, info.units), info.busy_items);
    const int64_t on_device =
        hp_min((info.memory - item.stack_bytes) / 4, info.largest_buffer) / bytes;
    const double on_host =
        task->run.spare_bytes / 2 / (double)hp_max(host_bytes(task, device, item, item.width), 1);
    return hp_max((int64_t)fmin((double)hp_min(wanted, on_device), on_host), 1);
}

/* A thread of a GPU reads its tape beside its neighbours', and one of a CPU reads along its own. */
static hp_status allocate_tapes(const hp_task *task, const hp_device *device, hp_item_size item,
                                int64_t items, hp_sweep_workspace *workspace, hp_error *error) {
    if (task->analysis.tape_length == 0)
        return HP_OK;
    const bool is_interleaved = hp_device_describe(device).vector_bytes == 0;
    workspace->tape_stride = is_interleaved ? items : 1;
    workspace->tape_item_stride = is_interleaved ? 1 : task->analysis.tape_length;
    return hp_device_allocate(device, (size_t)(items * tape_bytes(task, item)), &workspace->tapes,
                              error);
}

static hp_status allocate_records(const hp_device *device, hp_item_size item, int64_t items,
                                  hp_sweep_workspace *workspace, hp_error *error) {
    const size_t records = (size_t)(items * item.record_bytes), order = items * sizeof(int32_t);
    HP_TRY(hp_device_allocate(device, records + order, &workspace->records, error));
    workspace->order = hp_device_is_host(device)
                           ? (void *)((char *)hp_host_address(workspace->records) + records)
                           : malloc(order);
    return workspace->order ? HP_OK : hp_fail_memory(error, "a sweep");
}

hp_status hp_sweep_workspace_create(const hp_task *task, const hp_device *device, hp_item_size item,
                                    hp_sweep_workspace *workspace, hp_error *error) {
    HP_TRY(hp_sweep_workspace_check(task, device, item, error));
    const int64_t most = 1 << 24; /* that float32 can number */
    workspace->width = item.width;
    workspace->points = hp_min(hp_min(items_in_flight(task, device, item) * item.width, most),
                               hp_task_chains(task));
    const int64_t items = hp_divide_up(workspace->points, item.width);
    const int64_t exchanged = (HP_IN_SHARED + items * item.input_fields) * item.width *
                              hp_dtype_size(hp_task_input_type(task));
    HP_TRY(allocate_tapes(task, device, item, items, workspace, error));
    HP_TRY(allocate_records(device, item, items, workspace, error));
    HP_TRY(hp_mirror_create(device, (size_t)exchanged, &workspace->exchange, error));
    if (task->leaves_saddles)
        HP_TRY(hp_device_allocate(device, (size_t)exchanged, &workspace->starts, error));
    return hp_mirror_create(device, (size_t)(workspace->points * hp_task_store_bytes(task)),
                            &workspace->stores, error);
}

void hp_sweep_workspace_free(const hp_device *device, hp_sweep_workspace *workspace) {
    if (!hp_device_is_host(device))
        free(workspace->order);
    hp_device_release(device, workspace->records);
    hp_device_release(device, workspace->tapes);
    hp_device_release(device, workspace->starts);
    hp_mirror_free(device, &workspace->exchange);
    hp_mirror_free(device, &workspace->stores);
}
