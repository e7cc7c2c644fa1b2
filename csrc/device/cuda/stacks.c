/* The stacks of a GPU's threads. CUDA sets the same size aside for every thread that the GPU can
 * hold, raises it for a kernel that needs more, and never lowers it. For a large chart that is
 * gigabytes. So the size is raised here, where a lack of memory can be explained, and it is put
 * back when the last chart ends. */
#include "base/integer.h"
#include "base/os.h"
#include "device/cuda/cuda.h"

typedef struct {
    hp_os_lock lock;
    int holders;
    size_t earlier_size; /* before the first of them */
} stacks;

static stacks all_stacks[HP_MAX_DEVICES];

static uint32_t find_need(CUmodule module, const char *const *kernels, size_t *need) {
    uint32_t code = 0;
    for (; code == 0 && *kernels; kernels++) {
        CUfunction kernel = NULL;
        int bytes = 0;
        code = hp_cu.cuModuleGetFunction(&kernel, module, *kernels);
        if (code == 0)
            code = hp_cu.cuFuncGetAttribute(&bytes, HP_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, kernel);
        *need = hp_max((int64_t)*need, bytes);
    }
    return code;
}

static uint32_t raise_size(stacks *self, size_t need) {
    size_t size = 0;
    uint32_t code = hp_cu.cuCtxGetLimit(&size, HP_CU_LIMIT_STACK_SIZE);
    if (code == 0 && need > size)
        code = hp_cu.cuCtxSetLimit(HP_CU_LIMIT_STACK_SIZE, need);
    if (code == 0 && self->holders++ == 0)
        self->earlier_size = size;
    return code;
}

hp_status hp_cuda_hold_stacks(const hp_device *device, void *program, const char *const *kernels,
                              int64_t *bytes, hp_error *error) {
    stacks *self = &all_stacks[device->index];
    size_t need = 0;
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (scope.code == 0)
        scope.code = find_need(program, kernels, &need);
    hp_os_lock_take(&self->lock);
    if (scope.code == 0)
        scope.code = raise_size(self, need);
    hp_os_lock_release(&self->lock);
    *bytes = (int64_t)need * hp_cuda_of(device)->resident_threads;
    const bool is_held = scope.code == 0;
    if (hp_cuda_leave(&scope) != 0 && is_held)
        hp_cuda_release_stacks(device);
    if (scope.code != HP_CUDA_ERROR_OUT_OF_MEMORY || need == 0)
        return hp_cuda_check(device, scope.code, "set its threads' stacks aside", error);
    return hp_fail(error, HP_ERROR_DEVICE_MEMORY,
                   "%s is out of memory: this system needs %zu bytes of stack for each thread that "
                   "the GPU can hold, which is %.0f MiB on a grid of any size. Lower a spectrum's "
                   "count=, free some arrays, or use another device",
                   device->id, need, (double)*bytes / (1 << 20));
}

void hp_cuda_release_stacks(const hp_device *device) {
    stacks *self = &all_stacks[device->index];
    size_t size = 0;
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    hp_os_lock_take(&self->lock);
    if (--self->holders == 0 && scope.code == 0 &&
        (hp_cu.cuCtxGetLimit(&size, HP_CU_LIMIT_STACK_SIZE) != 0 || size > self->earlier_size))
        hp_cu.cuCtxSetLimit(HP_CU_LIMIT_STACK_SIZE, self->earlier_size);
    hp_os_lock_release(&self->lock);
    hp_cuda_leave(&scope);
}
