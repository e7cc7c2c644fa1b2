/* The ICD loader, and the devices of all its platforms. */
#include <stdio.h>
#include <stdlib.h>

#include "base/integer.h"
#include "base/os.h"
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
#ifdef __APPLE__
    const char *usual = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
    const char *usual = "libOpenCL.so.1";
#endif
    const char *named = getenv("HPDEV_OPENCL_LIBRARY"), *reason = NULL;
    const char *path = named && *named ? named : usual;
    void *library = hp_os_library_open(path, &reason);
    if (!library)
        return hp_fail(error, HP_ERROR_DEVICE,
                       "the OpenCL loader cannot be opened (%s). Install it (Debian, Ubuntu: apt "
                       "install ocl-icd-libopencl1), or set HPDEV_OPENCL_LIBRARY to its path",
                       reason);
    const char *missing =
        hp_os_library_import(library, imports, sizeof imports / sizeof *imports, &hp_cl);
    if (missing)
        return hp_fail(error, HP_ERROR_DEVICE, "%s is not an OpenCL library: it lacks %s", path,
                       missing);
    return HP_OK;
}

/* A number of 32 or 64 bits, on a little-endian host; 0 if the device cannot say. */
static int64_t number_of(cl_device_id id, uint32_t property) {
    int64_t value = 0;
    return hp_cl.clGetDeviceInfo(id, property, sizeof value, &value, NULL) == 0 ? value : 0;
}

typedef struct {
    char text[1024];
} label;

static label label_of(cl_device_id id, uint32_t property) {
    label value = {""};
    hp_cl.clGetDeviceInfo(id, property, sizeof value.text - 1, value.text, NULL);
    return value;
}

static int group_limit_of(cl_device_id id) {
    size_t sizes[16] = {1};
    hp_cl.clGetDeviceInfo(id, HP_CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sizes, sizes, NULL);
    return (int)hp_min((int64_t)sizes[0], number_of(id, HP_CL_DEVICE_MAX_WORK_GROUP_SIZE));
}

/* OpenCL states no limit on private memory. A CPU's work items have a thread's stack, and a GPU
 * sets aside the largest need for every thread that it can hold. */
static hp_device_info info_of(cl_device_id id) {
    const int64_t type = number_of(id, HP_CL_DEVICE_TYPE);
    const bool is_cpu = (type & HP_CL_DEVICE_TYPE_CPU) && !(type & HP_CL_DEVICE_TYPE_GPU);
    const int64_t floats = number_of(id, HP_CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    hp_device_info info = {
        .is_gpu = (type & HP_CL_DEVICE_TYPE_GPU) && !(type & HP_CL_DEVICE_TYPE_CPU),
        .has_fp64 = number_of(id, HP_CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
        .is_integrated = number_of(id, HP_CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
        .memory = number_of(id, HP_CL_DEVICE_GLOBAL_MEM_SIZE),
        .largest_buffer = number_of(id, HP_CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .units = hp_max(number_of(id, HP_CL_DEVICE_MAX_COMPUTE_UNITS), 1),
        .vector_bytes = is_cpu && floats >= 4 ? (floats >= 16  ? 64
                                                 : floats >= 8 ? 32
                                                               : 16)
                                              : 0,
        .group_limit = group_limit_of(id),
        .local_bytes = number_of(id, HP_CL_DEVICE_LOCAL_MEM_SIZE),
        .private_bytes = is_cpu ? 1 << 20 : 1 << 16,
    };
    info.busy_items = info.units * (info.is_gpu ? HP_BUSY_ITEMS_PER_GPU_UNIT : 128);
    snprintf(info.name, sizeof info.name, "%.127s", label_of(id, HP_CL_DEVICE_NAME).text);
    return info;
}

static hp_opencl_device describe(cl_platform_id platform, cl_device_id id) {
    hp_opencl_device device = {.platform = platform, .id = id, .info = info_of(id)};
    device.rounds_float32_exactly =
        number_of(id, HP_CL_DEVICE_SINGLE_FP_CONFIG) & HP_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    label version = {""};
    hp_cl.clGetPlatformInfo(platform, HP_CL_PLATFORM_VERSION, sizeof version.text - 1, version.text,
                            NULL);
    snprintf(device.versions, sizeof device.versions, "%.250s\n%.250s\n%.250s", version.text,
             label_of(id, HP_CL_DEVICE_VERSION).text, label_of(id, HP_CL_DRIVER_VERSION).text);
    return device;
}

/* A platform that fails, as one whose hardware is gone does, has no devices. */
static int add_devices(cl_platform_id platform, int count) {
    const uint64_t types =
        HP_CL_DEVICE_TYPE_CPU | HP_CL_DEVICE_TYPE_GPU | HP_CL_DEVICE_TYPE_ACCELERATOR;
    cl_device_id ids[HP_MAX_DEVICES];
    uint32_t found = 0;
    if (hp_cl.clGetDeviceIDs(platform, types, HP_MAX_DEVICES, ids, &found) != 0)
        return count;
    for (int i = 0; i < hp_min(found, HP_MAX_DEVICES) && count < HP_MAX_DEVICES; i++)
        if (number_of(ids[i], HP_CL_DEVICE_AVAILABLE) &&
            number_of(ids[i], HP_CL_DEVICE_COMPILER_AVAILABLE))
            devices[count++] = describe(platform, ids[i]);
    return count;
}

hp_status hp_opencl_discover(int *count, hp_error *error) {
    HP_TRY(open_loader(error));
    cl_platform_id platforms[MAX_PLATFORMS];
    uint32_t found = 0;
    if (hp_cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &found) != 0)
        found = 0;
    *count = 0;
    for (int i = 0; i < hp_min(found, MAX_PLATFORMS); i++)
        *count = add_devices(platforms[i], *count);
    if (*count > 0)
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "the OpenCL loader finds no %s. Install your GPU's OpenCL driver, or PoCL for "
                   "the CPU (Debian, Ubuntu: apt install pocl-opencl-icd), and restart Python",
                   found ? "usable device" : "platform");
}

hp_status hp_opencl_open(const hp_device *device, hp_error *error) {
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

void hp_opencl_info(const hp_device *device, hp_device_info *info) {
    *info = devices[device->index].info;
    if (device->isa == HP_ISA_SCALAR)
        info->vector_bytes = 0;
}
