/* Memory, modules and launches of CUDA devices, and the driver's table. A buffer's handle is its
 * address on the device, and a program is a CUmodule. */
#include <inttypes.h>

#include "base/integer.h"
#include "device/cuda/cuda.h"

static hp_status allocate(const hp_device *device, size_t bytes, hp_buffer *buffer,
                          hp_error *error) {
    CUdeviceptr address = 0;
    size_t left = 0, total = 0;
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (scope.code == 0)
        scope.code = hp_cu.cuMemAlloc_v2(&address, bytes);
    const bool is_full = scope.has_pushed && scope.code == HP_CUDA_ERROR_OUT_OF_MEMORY &&
                         hp_cu.cuMemGetInfo_v2(&left, &total) == 0;
    hp_cuda_leave(&scope);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the host never follows it */
    *buffer = (hp_buffer){.handle = (void *)(uintptr_t)address};
    return is_full ? hp_fail_device_full(device, bytes, total - left, error)
                   : hp_cuda_check(device, scope.code, "allocate a buffer", error);
}

static void release(const hp_device *device, hp_buffer buffer) {
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (hp_cuda_drain(&scope))
        hp_cu.cuMemFree_v2((uintptr_t)buffer.handle);
    hp_cuda_leave(&scope);
}

static hp_status find_free(const hp_device *device, int64_t *bytes, hp_error *error) {
    size_t left = 0, total = 0;
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (scope.code == 0)
        scope.code = hp_cu.cuMemGetInfo_v2(&left, &total);
    *bytes = (int64_t)left;
    return hp_cuda_check(device, hp_cuda_leave(&scope), "measure its free memory", error);
}

/* Queues a copy, and waits for it if it is on the device's own stream. The caller's memory may be
 * pinned, and then the copy has not even begun when the driver returns. */
hp_status hp_cuda_copy(const hp_device *device, void *stream, const hp_transfer *transfer,
                       void **timer, hp_error *error) {
    const CUdeviceptr address = hp_cuda_address(transfer->buffer);
    const size_t bytes = transfer->bytes;
    hp_cuda_scope scope = hp_cuda_enter(device, stream);
    hp_cuda_start_timer(&scope, timer);
    if (scope.code == 0)
        scope.code = transfer->downloads
                         ? hp_cu.cuMemcpyDtoHAsync_v2(transfer->host, address, bytes, scope.stream)
                         : hp_cu.cuMemcpyHtoDAsync_v2(address, transfer->host, bytes, scope.stream);
    const uint32_t code = stream ? hp_cuda_leave(&scope) : hp_cuda_wait_and_leave(&scope);
    return hp_cuda_check(device, code, hp_transfer_action(transfer), error);
}

static hp_status upload(const hp_device *device, hp_buffer to, const void *from, size_t bytes,
                        void **timer, hp_error *error) {
    return hp_cuda_copy(device, NULL, &(hp_transfer){to, (void *)from, bytes, false}, timer, error);
}

static hp_status download(const hp_device *device, void *to, hp_buffer from, size_t bytes,
                          void **timer, hp_error *error) {
    return hp_cuda_copy(device, NULL, &(hp_transfer){from, to, bytes, true}, timer, error);
}

static hp_status load(const hp_device *device, const hp_text *binary, void **program,
                      hp_error *error) {
    CUmodule module = NULL;
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (scope.code == 0)
        scope.code = hp_cu.cuModuleLoadData(&module, binary->data);
    HP_TRY(hp_cuda_check(device, hp_cuda_leave(&scope), "load the compiled kernel", error));
    *program = module;
    return HP_OK;
}

static void unload(const hp_device *device, void *program) {
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (hp_cuda_drain(&scope))
        hp_cu.cuModuleUnload(program);
    hp_cuda_leave(&scope);
}

static hp_status group_limit(const hp_device *device, void *program, const char *name, int *limit,
                             hp_error *error) {
    CUfunction kernel = NULL;
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (scope.code == 0)
        scope.code = hp_cu.cuModuleGetFunction(&kernel, program, name);
    if (scope.code == 0)
        scope.code =
            hp_cu.cuFuncGetAttribute(limit, HP_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel);
    return hp_cuda_check(device, hp_cuda_leave(&scope), "find a kernel", error);
}

/* Queues a kernel, with the parameters that HP_PARAMETERS in kernels/target/prelude_cuda.h
 * declares. */
static uint32_t enqueue(CUstream stream, CUfunction kernel, const hp_launch *launch,
                        unsigned blocks, unsigned group) {
    int64_t items = launch->items;
    CUdeviceptr addresses[HP_LAUNCH_BUFFERS];
    void *parameters[2 + HP_LAUNCH_BUFFERS] = {&items, (void *)launch->arguments};
    for (int i = 0; i < HP_LAUNCH_BUFFERS; i++) {
        addresses[i] = hp_cuda_address(launch->buffers[i]);
        parameters[2 + i] = &addresses[i];
    }
    return hp_cu.cuLaunchKernel(kernel, blocks, 1, 1, group, 1, 1, 0, stream, parameters, NULL);
}

static hp_status launch_kernel(const hp_device *device, void *program, const hp_launch *launch,
                               void **timer, hp_error *error) {
    const int group = launch->group_size ? launch->group_size : HP_FLAT_GROUP_ON_GPU;
    const int64_t blocks = hp_divide_up(launch->items, group);
    if (blocks > INT32_MAX)
        return hp_fail(error, HP_ERROR_DEVICE,
                       "%s cannot launch %s in %" PRId64
                       " blocks, as CUDA allows %d. Split the work",
                       device->id, launch->kernel, blocks, INT32_MAX);
    CUfunction kernel = NULL;
    hp_cuda_scope scope = hp_cuda_enter(device, launch->queue);
    if (scope.code == 0) /* the first time, this loads the kernel, which is not its work */
        scope.code = hp_cu.cuModuleGetFunction(&kernel, program, launch->kernel);
    hp_cuda_start_timer(&scope, timer);
    if (scope.code == 0)
        scope.code = enqueue(scope.stream, kernel, launch, blocks, group);
    return hp_cuda_check(device, hp_cuda_leave(&scope), "launch a kernel", error);
}

hp_status hp_cuda_wait(const hp_device *device, void *stream, hp_error *error) {
    hp_cuda_scope scope = hp_cuda_enter(device, stream);
    return hp_cuda_check(device, hp_cuda_wait_and_leave(&scope), "finish its work", error);
}

static hp_status wait_for_queue(const hp_device *device, hp_error *error) {
    return hp_cuda_wait(device, NULL, error);
}

const hp_driver hp_cuda_driver = {
    .name = "cuda",
    .prefix = "cuda",
    .prelude = "target/prelude_cuda.h",
    .lanes = "target/lanes_cuda.h",
    .has_addresses = true,
    .discover = hp_cuda_discover,
    .open = hp_cuda_open,
    .info = hp_cuda_info,
    .check = hp_cuda_check_compiler,
    .allocate = allocate,
    .release = release,
    .find_free = find_free,
    .upload = upload,
    .download = download,
    .describe_compiler = hp_cuda_describe_compiler,
    .compile = hp_cuda_compile,
    .load = load,
    .unload = unload,
    .group_limit = group_limit,
    .hold_stacks = hp_cuda_hold_stacks,
    .release_stacks = hp_cuda_release_stacks,
    .launch = launch_kernel,
    .wait = wait_for_queue,
    .read_timer = hp_cuda_read_timer,
    .free_timer = hp_cuda_free_timer,
    .overlap = &hp_cuda_overlap,
};
