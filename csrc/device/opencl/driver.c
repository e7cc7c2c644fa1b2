/* Errors, memory and timers of OpenCL devices, and the driver's table. */
#include <stdatomic.h>

#include "device/opencl/opencl.h"

/* Many drivers hand out buffers on credit, and fail or crash at their first use. So this counts. */
static _Atomic int64_t bytes_in_use[HP_MAX_DEVICES];

static const char *meaning_of(int32_t code) {
    switch (code) {
    case HP_CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return ": it is out of memory";
    case HP_CL_OUT_OF_RESOURCES:
        return ": it is out of resources, or was reset";
    case HP_CL_OUT_OF_HOST_MEMORY:
        return ": the host is out of memory";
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
    HP_TRY(reserve(device, bytes, error));
    int32_t code = 0;
    *buffer = (hp_buffer){.handle = hp_cl.clCreateBuffer(hp_opencl_of(device)->context,
                                                         HP_CL_MEM_READ_WRITE, bytes, NULL, &code)};
    if (code != 0)
        bytes_in_use[device->index] -= (int64_t)bytes;
    return hp_opencl_check(device, code, "allocate a buffer", error);
}

static void release(const hp_device *device, hp_buffer buffer) {
    size_t bytes = 0;
    hp_cl.clGetMemObjectInfo(buffer.handle, HP_CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    hp_cl.clReleaseMemObject(buffer.handle);
    bytes_in_use[device->index] -= (int64_t)bytes;
}

static hp_status upload(const hp_device *device, hp_buffer to, const void *from, size_t bytes,
                        void **timer, hp_error *error) {
    const int32_t code =
        hp_cl.clEnqueueWriteBuffer(hp_opencl_of(device)->queue, to.handle, true, to.offset, bytes,
                                   from, 0, NULL, (cl_event *)timer);
    return hp_opencl_check(device, code, "receive an array", error);
}

static hp_status download(const hp_device *device, void *to, hp_buffer from, size_t bytes,
                          void **timer, hp_error *error) {
    const int32_t code =
        hp_cl.clEnqueueReadBuffer(hp_opencl_of(device)->queue, from.handle, true, from.offset,
                                  bytes, to, 0, NULL, (cl_event *)timer);
    return hp_opencl_check(device, code, "send an array back", error);
}

static hp_status wait_for_queue(const hp_device *device, hp_error *error) {
    return hp_opencl_check(device, hp_cl.clFinish(hp_opencl_of(device)->queue), "finish its work",
                           error);
}

static bool read_clock(cl_event event, uint32_t moment, int64_t *nanoseconds) {
    return hp_cl.clGetEventProfilingInfo(event, moment, sizeof *nanoseconds, nanoseconds, NULL) ==
           0;
}

static bool read_timer(const hp_device *device, void *timer, void *origin, double *start,
                       double *seconds) {
    (void)device;
    int64_t zero = 0, begun = 0, ended = 0;
    const bool known = read_clock(origin, HP_CL_PROFILING_COMMAND_START, &zero) &&
                       read_clock(timer, HP_CL_PROFILING_COMMAND_START, &begun) &&
                       read_clock(timer, HP_CL_PROFILING_COMMAND_END, &ended);
    *start = 1e-9 * (double)(begun - zero);
    *seconds = 1e-9 * (double)(ended - begun);
    return known;
}

static void free_timer(const hp_device *device, void *timer) {
    (void)device;
    hp_cl.clReleaseEvent(timer);
}

const hp_driver hp_opencl_driver = {
    .name = "opencl",
    .prefix = "opencl",
    .prelude = "prelude_opencl.h",
    .lanes = {"lanes_opencl.h", "lanes_builtin.h", "lanes_circle.h", "lanes_opencl_math.h"},
    .discover = hp_opencl_discover,
    .open = hp_opencl_open,
    .info = hp_opencl_info,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .describe_compiler = hp_opencl_describe_compiler,
    .compile = hp_opencl_compile,
    .load = hp_opencl_load,
    .unload = hp_opencl_unload,
    .group_limit = hp_opencl_group_limit,
    .launch = hp_opencl_launch,
    .wait = wait_for_queue,
    .read_timer = read_timer,
    .free_timer = free_timer,
    .overlap = &hp_opencl_overlap,
};
