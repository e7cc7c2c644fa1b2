/* Errors, memory and copies of OpenCL devices, and the driver's table. */
#include <stdatomic.h>
#include <stdlib.h>

#include "device/opencl/opencl.h"

/* The bytes allocated on each device. They are counted here because many drivers grant more than
 * they have, and then fail or crash at a buffer's first use. */
static _Atomic int64_t bytes_in_use[HP_MAX_DEVICES];

static const char *meaning_of(int32_t code) {
    switch (code) {
    case HP_CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return ": it is out of memory";
    case HP_CL_OUT_OF_RESOURCES:
        return ": it is out of resources, or was reset";
    case HP_CL_OUT_OF_HOST_MEMORY:
        return ": the host is out of memory";
    case HP_CL_INVALID_COMMAND_QUEUE:
        return ": it has lost its queue, as after a reset. Restart the process";
    case HP_CL_INVALID_WORK_GROUP_SIZE:
        return ": the work-group is too large for it";
    default:
        return "";
    }
}

hp_status hp_opencl_check(const hp_device *device, int32_t code, const char *action,
                          hp_error *error) {
    if (code == 0)
        return HP_OK;
    const bool lacks_memory =
        code == HP_CL_MEM_OBJECT_ALLOCATION_FAILURE || code == HP_CL_OUT_OF_HOST_MEMORY;
    return hp_fail(error, lacks_memory ? HP_ERROR_DEVICE_MEMORY : HP_ERROR_DEVICE,
                   "%s could not %s%s (OpenCL error %d)", device->id, action, meaning_of(code),
                   code);
}

static hp_status reserve(const hp_device *device, size_t bytes, hp_error *error) {
    const hp_device_info *info = &hp_opencl_of(device)->info;
    const double mebibyte = 1 << 20;
    if (bytes > (size_t)info->largest_buffer)
        return hp_fail(error, HP_ERROR_DEVICE_MEMORY,
                       "%s is out of memory: %.0f MiB are needed in one buffer, and it allows %.0f "
                       "MiB. Split the work, or use another device",
                       device->id, (double)bytes / mebibyte,
                       (double)info->largest_buffer / mebibyte);
    const int64_t before = atomic_fetch_add(&bytes_in_use[device->index], (int64_t)bytes);
    if (before + (int64_t)bytes <= info->memory)
        return HP_OK;
    bytes_in_use[device->index] -= (int64_t)bytes;
    return hp_fail_device_full(device, bytes, (size_t)before, error);
}

static hp_status allocate(const hp_device *device, size_t bytes, hp_buffer *buffer,
                          hp_error *error) {
    HP_INSIDE(device->driver);
    HP_TRY(reserve(device, bytes, error));
    int32_t code = HP_CL_OUT_OF_HOST_MEMORY;
    hp_opencl_buffer *made = malloc(sizeof *made);
    if (made)
        *made = (hp_opencl_buffer){hp_cl.clCreateBuffer(hp_opencl_of(device)->context,
                                                        HP_CL_MEM_READ_WRITE, bytes, NULL, &code),
                                   (int64_t)bytes};
    if (code == 0) {
        *buffer = (hp_buffer){.handle = made};
        return HP_OK;
    }
    free(made);
    bytes_in_use[device->index] -= (int64_t)bytes;
    return hp_opencl_check(device, code, "allocate a buffer", error);
}

static void release(const hp_device *device, hp_buffer buffer) {
    HP_INSIDE(device->driver);
    hp_opencl_buffer *self = buffer.handle;
    hp_cl.clReleaseMemObject(self->memory);
    bytes_in_use[device->index] -= self->bytes;
    free(self);
}

/* OpenCL does not tell what other programs hold. */
static hp_status find_free(const hp_device *device, int64_t *bytes, hp_error *error) {
    (void)error;
    *bytes = hp_opencl_of(device)->info.memory - bytes_in_use[device->index];
    return HP_OK;
}

/* Queues a copy, and waits for it if it is on the device's own queue. */
hp_status hp_opencl_copy(const hp_device *device, void *queue, const hp_transfer *transfer,
                         void **timer, hp_error *error) {
    HP_INSIDE(device->driver);
    cl_command_queue chosen = hp_opencl_queue(device, queue);
    cl_mem memory = hp_opencl_memory(transfer->buffer);
    const size_t offset = transfer->buffer.offset, bytes = transfer->bytes;
    const bool waits = !queue;
    cl_event event = NULL;
    int32_t code = transfer->downloads
                       ? hp_cl.clEnqueueReadBuffer(chosen, memory, waits, offset, bytes,
                                                   transfer->host, 0, NULL, &event)
                       : hp_cl.clEnqueueWriteBuffer(chosen, memory, waits, offset, bytes,
                                                    transfer->host, 0, NULL, &event);
    if (code == 0)
        code = hp_opencl_watch(event, transfer->downloads && waits, timer);
    return hp_opencl_check(device, code, hp_transfer_action(transfer), error);
}

static hp_status upload(const hp_device *device, hp_buffer to, const void *from, size_t bytes,
                        void **timer, hp_error *error) {
    return hp_opencl_copy(device, NULL, &(hp_transfer){to, (void *)from, bytes, false}, timer,
                          error);
}

static hp_status download(const hp_device *device, void *to, hp_buffer from, size_t bytes,
                          void **timer, hp_error *error) {
    return hp_opencl_copy(device, NULL, &(hp_transfer){from, to, bytes, true}, timer, error);
}

hp_status hp_opencl_wait(const hp_device *device, void *queue, hp_error *error) {
    HP_INSIDE(device->driver);
    const int32_t code = hp_opencl_review(hp_cl.clFinish(hp_opencl_queue(device, queue)));
    return hp_opencl_check(device, code, "finish its work", error);
}

static hp_status wait_for_queue(const hp_device *device, hp_error *error) {
    return hp_opencl_wait(device, NULL, error);
}

const hp_driver hp_opencl_driver = {
    .name = "opencl",
    .prefix = "opencl",
    .prelude = "target/prelude_opencl.h",
    .lanes = "target/lanes_opencl.h",
    .discover = hp_opencl_discover,
    .open = hp_opencl_open,
    .info = hp_opencl_info,
    .check = hp_opencl_check_version,
    .allocate = allocate,
    .release = release,
    .find_free = find_free,
    .upload = upload,
    .download = download,
    .describe_compiler = hp_opencl_describe_compiler,
    .compile = hp_opencl_compile,
    .load = hp_opencl_load,
    .unload = hp_opencl_unload,
    .group_limit = hp_opencl_group_limit,
    .launch = hp_opencl_launch,
    .wait = wait_for_queue,
    .read_timer = hp_opencl_read_timer,
    .free_timer = hp_opencl_free_event,
    .overlap = &hp_opencl_overlap,
};
