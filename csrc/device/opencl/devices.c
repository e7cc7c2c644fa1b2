/* The ICD loader, and the devices of all its platforms. */
#include "base/integer.h"
#include "base/os/names.h"
#include "base/os/process_state.h"
#include "device/library.h"
#include "device/opencl/opencl.h"

enum { MAX_PLATFORMS = 16 };

hp_opencl_api hp_cl;
static hp_opencl_device devices[HP_MAX_DEVICES];

const hp_opencl_device *hp_opencl_of(const hp_device *device) {
    return &devices[device->index];
}

static hp_status open_loader(hp_error *error) {
    static const hp_os_import imports[] = {
#define IMPORT(result, name, ...) {#name, offsetof(hp_opencl_api, name)},
        HP_OPENCL_FUNCTIONS(IMPORT)
#undef IMPORT
    };
    const char *usual = HP_OPENCL_LIBRARY;
    static const hp_library loader = {.title = "the OpenCL loader",
                                      .remedy = "Install it (" HP_OPENCL_PACKAGE "), or set "
                                                "HPDEV_OPENCL_LIBRARY to its path",
                                      .kind = "an OpenCL library",
                                      .imports = imports,
                                      .count = sizeof imports / sizeof *imports};
    return hp_library_open(&loader, hp_library_path("HPDEV_OPENCL_LIBRARY", usual), &hp_cl, error);
}

/* Adds a platform's devices to the list. A platform or a device that fails, as when its hardware is
 * gone, is left out, and its code is noted in `failure`. */
static int add_devices(cl_platform_id platform, int count, int32_t *failure) {
    const uint64_t types =
        HP_CL_DEVICE_TYPE_CPU | HP_CL_DEVICE_TYPE_GPU | HP_CL_DEVICE_TYPE_ACCELERATOR;
    cl_device_id ids[HP_MAX_DEVICES];
    uint32_t found = 0;
    const int32_t listed = hp_cl.clGetDeviceIDs(platform, types, HP_MAX_DEVICES, ids, &found);
    *failure = listed ? listed : *failure;
    for (int i = 0; !listed && i < hp_min(found, HP_MAX_DEVICES) && count < HP_MAX_DEVICES; i++) {
        const int32_t code = hp_opencl_describe(platform, ids[i], &devices[count]);
        count += code == 0;
        *failure = code ? code : *failure;
    }
    return count;
}

static hp_status find_devices(int *count, hp_error *error) {
    HP_TRY(open_loader(error));
    cl_platform_id platforms[MAX_PLATFORMS];
    uint32_t found = 0;
    int32_t code = hp_cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &found);
    found = code ? 0 : found;
    *count = 0;
    for (int i = 0; i < hp_min(found, MAX_PLATFORMS); i++)
        *count = add_devices(platforms[i], *count, &code);
    if (*count > 0)
        return HP_OK;
    if (code != 0 && code != HP_CL_PLATFORM_NOT_FOUND_KHR && code != HP_CL_DEVICE_NOT_FOUND)
        return hp_fail(error, HP_ERROR_DEVICE,
                       "the OpenCL driver could not describe its devices (OpenCL error %d). See "
                       "whether clinfo can",
                       code);
    return hp_fail(error, HP_ERROR_DEVICE,
                   "the OpenCL loader finds no %s. Install your GPU's OpenCL driver, or PoCL for "
                   "the CPU (Debian, Ubuntu: apt install pocl-opencl-icd), and restart Python",
                   found ? "usable device" : "platform");
}

/* Finds the devices, and restores the signal handlers afterwards. Many drivers contain LLVM, which
 * as it starts takes over Ctrl-C, and swallows signals such as the SIGUSR1 by which a cluster warns
 * a job. */
hp_status hp_opencl_discover(int *count, hp_error *error) {
    const hp_os_process_state state = hp_os_process_state_save();
    const hp_status status = find_devices(count, error);
    hp_os_process_state_restore(&state);
    return status;
}

/* Refuses a driver older than OpenCL 1.2. The ICD loader exports every function, and would crash on
 * one that the driver lacks. */
hp_status hp_opencl_check_version(const hp_device *device, hp_error *error) {
    const hp_opencl_device *self = hp_opencl_of(device);
    if (!self->is_too_old)
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "the driver of %s (%s) is older than OpenCL 1.2. Install a newer one, or use "
                   "another device",
                   device->id, self->info.name);
}

static hp_status create_queue(const hp_device *device, hp_error *error) {
    hp_opencl_device *self = &devices[device->index];
    const intptr_t properties[] = {HP_CL_CONTEXT_PLATFORM, (intptr_t)self->platform, 0};
    int32_t code = 0;
    self->context = hp_cl.clCreateContext(properties, 1, &self->id, NULL, NULL, &code);
    HP_TRY(hp_opencl_check(device, code, "create a context", error));
    self->queue =
        hp_cl.clCreateCommandQueue(self->context, self->id, HP_CL_QUEUE_PROFILING_ENABLE, &code);
    if (code != 0)
        hp_cl.clReleaseContext(self->context);
    return hp_opencl_check(device, code, "create a queue", error);
}

/* Opens a device, and restores the signal handlers here too, since some drivers start only now. */
hp_status hp_opencl_open(const hp_device *device, hp_error *error) {
    const hp_os_process_state state = hp_os_process_state_save();
    const hp_status status = create_queue(device, error);
    hp_os_process_state_restore(&state);
    return status;
}

void hp_opencl_info(const hp_device *device, hp_device_info *info) {
    *info = devices[device->index].info;
    if (device->isa == HP_ISA_SCALAR)
        info->vector_bytes = 0;
}
