/* NVIDIA's driver library, and its devices. */
#include "base/integer.h"
#include "base/os/names.h"
#include "device/cuda/cuda.h"
#include "device/library.h"

hp_cuda_api hp_cu;
static hp_cuda_device devices[HP_MAX_DEVICES];

const hp_cuda_device *hp_cuda_of(const hp_device *device) {
    return &devices[device->index];
}

static hp_status open_driver(const char *path, hp_error *error) {
    static const hp_os_import imports[] = {
#define IMPORT(result, name, ...) {#name, offsetof(hp_cuda_api, name)},
        HP_CUDA_FUNCTIONS(IMPORT)
#undef IMPORT
    };
    static const hp_library driver = {
        .title = "NVIDIA's driver",
        .remedy = "If this machine has an NVIDIA GPU, install its driver, "
                  "or set HPDEV_CUDA_LIBRARY to the path of " HP_CUDA_LIBRARY,
        .kind = "a driver for CUDA 12 or later",
        .imports = imports,
        .count = sizeof imports / sizeof *imports};
    return hp_library_open(&driver, path, &hp_cu, error);
}

/* Reads one attribute of a device, unless `code` already holds a failure. */
static int attribute_of(CUdevice id, uint32_t attribute, uint32_t *code) {
    int value = 0;
    if (*code == 0)
        *code = hp_cu.cuDeviceGetAttribute(&value, attribute, id);
    return value;
}

static uint32_t read_info(CUdevice id, hp_device_info *info) {
    *info = (hp_device_info){.is_gpu = true, .has_fp64 = true};
    size_t memory = 0;
    uint32_t code = hp_cu.cuDeviceGetName(info->name, sizeof info->name - 1, id);
    if (code == 0)
        code = hp_cu.cuDeviceTotalMem_v2(&memory, id);
    info->memory = info->largest_buffer = (int64_t)memory;
    info->is_integrated = attribute_of(id, HP_CU_DEVICE_ATTRIBUTE_INTEGRATED, &code);
    info->units = attribute_of(id, HP_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &code);
    info->busy_items = info->units * HP_BUSY_ITEMS_PER_GPU_UNIT;
    info->group_limit = attribute_of(id, HP_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &code);
    info->local_bytes = attribute_of(id, HP_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &code);
    const int major = attribute_of(id, HP_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &code);
    const int minor = attribute_of(id, HP_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &code);
    info->architecture = 10 * major + minor;
    return code;
}

static uint32_t list_devices(int *count) {
    int version = 0;
    uint32_t code = hp_cu.cuInit(0);
    if (code == 0)
        code = hp_cu.cuDriverGetVersion(&version);
    if (code == 0)
        code = hp_cu.cuDeviceGetCount(count);
    *count = code ? 0 : (int)hp_min(*count, HP_MAX_DEVICES);
    for (int i = 0; code == 0 && i < *count; i++) {
        devices[i] = (hp_cuda_device){.driver_version = version};
        code = hp_cu.cuDeviceGet(&devices[i].id, i);
        if (code == 0)
            code = read_info(devices[i].id, &devices[i].info);
        devices[i].resident_threads =
            devices[i].info.units *
            attribute_of(devices[i].id, HP_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                         &code);
    }
    return code == 0 && *count == 0 ? HP_CUDA_ERROR_NO_DEVICE : code;
}

hp_status hp_cuda_discover(int *count, hp_error *error) {
    const char *path = hp_library_path("HPDEV_CUDA_LIBRARY", HP_CUDA_LIBRARY);
    HP_TRY(open_driver(path, error));
    HP_TRY(hp_cuda_check_discovery(list_devices(count), path, error));
    return hp_cuda_find_compilers(devices, *count, error);
}

/* Creates the device's stream as a blocking one, so that its work follows what other libraries have
 * queued on the legacy default stream. */
static uint32_t create_stream(const hp_device *device, CUstream *stream) {
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (scope.code == 0)
        scope.code = hp_cu.cuStreamCreate(stream, HP_CU_STREAM_DEFAULT);
    return hp_cuda_leave(&scope);
}

/* Opens the device in its primary context. CuPy and PyTorch use the primary context too, so their
 * arrays' addresses hold in ours. */
hp_status hp_cuda_open(const hp_device *device, hp_error *error) {
    hp_cuda_device *self = &devices[device->index];
    HP_TRY(hp_cuda_check(device, hp_cu.cuDevicePrimaryCtxRetain(&self->context, self->id),
                         "create a context", error));
    uint32_t code = hp_cu.cuCtxGetId(self->context, &self->context_id);
    if (code == 0)
        code = create_stream(device, &self->stream);
    if (code != 0)
        hp_cu.cuDevicePrimaryCtxRelease_v2(self->id);
    return hp_cuda_check(device, code, "create a stream", error);
}

void hp_cuda_info(const hp_device *device, hp_device_info *info) {
    *info = devices[device->index].info;
    info->driver_version = devices[device->index].driver_version;
}
