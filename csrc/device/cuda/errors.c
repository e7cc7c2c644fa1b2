/* From the driver's codes to messages that say what to do. */
#include <stdlib.h>

#include "base/os.h"
#include "device/cuda/cuda.h"

/* Whether an error is sticky, which means that all later work in the context fails too. */
static bool is_sticky(uint32_t code) {
    switch (code) {
    case HP_CUDA_ERROR_ECC_UNCORRECTABLE:
    case HP_CUDA_ERROR_CONTAINED:
    case HP_CUDA_ERROR_ILLEGAL_ADDRESS:
    case HP_CUDA_ERROR_LAUNCH_TIMEOUT:
    case HP_CUDA_ERROR_ASSERT:
    case HP_CUDA_ERROR_HARDWARE_STACK_ERROR:
    case HP_CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case HP_CUDA_ERROR_MISALIGNED_ADDRESS:
    case HP_CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case HP_CUDA_ERROR_INVALID_PC:
    case HP_CUDA_ERROR_LAUNCH_FAILED:
    case HP_CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case HP_CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case HP_CUDA_ERROR_EXTERNAL_DEVICE:
        return true;
    default:
        return false;
    }
}

static const char *advice_on(uint32_t code) {
    if (is_sticky(code))
        return ". CUDA cannot recover from this: restart the process to use the GPU again";
    switch (code) {
    case HP_CUDA_ERROR_OUT_OF_MEMORY:
        return ". Free some arrays, split the work, or use another device";
    case HP_CUDA_ERROR_CONTEXT_IS_DESTROYED:
        return ". Another library has reset the GPU: restart the process to use it again";
    case HP_CUDA_ERROR_DEVICE_UNAVAILABLE:
        return ". Another process may have it to itself: see nvidia-smi";
    case HP_CUDA_ERROR_NOT_INITIALIZED:
        return ". It cannot after a fork from a process that has used CUDA: start workers with "
               "multiprocessing's 'spawn' or 'forkserver'";
    case HP_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
        return ". If the driver has just been updated, restart the machine";
    default:
        return "";
    }
}

static const char *meaning_of(uint32_t code) {
    const char *text = NULL;
    return hp_cu.cuGetErrorString(code, &text) == 0 && text ? text : "unknown error";
}

hp_status hp_cuda_check(const hp_device *device, uint32_t code, const char *action,
                        hp_error *error) {
    if (code == 0)
        return HP_OK;
    const hp_status status =
        code == HP_CUDA_ERROR_OUT_OF_MEMORY ? HP_ERROR_DEVICE_MEMORY : HP_ERROR_DEVICE;
    return hp_fail(error, status, "%s could not %s: %s (CUDA error %u)%s", device->id, action,
                   meaning_of(code), code, advice_on(code));
}

hp_status hp_cuda_check_discovery(uint32_t code, const char *library, hp_error *error) {
    if (code == 0)
        return HP_OK;
    if (code == HP_CUDA_ERROR_STUB_LIBRARY)
        return hp_fail(error, HP_ERROR_DEVICE,
                       "%s is the CUDA toolkit's stub, not a driver (CUDA error %u). Take its "
                       "folder 'stubs' out of LD_LIBRARY_PATH, or install NVIDIA's driver",
                       library, code);
    const char *visible = hp_os_variable("CUDA_VISIBLE_DEVICES");
    if (visible && (code == HP_CUDA_ERROR_NO_DEVICE || code == HP_CUDA_ERROR_INVALID_DEVICE))
        return hp_fail(error, HP_ERROR_DEVICE,
                       "NVIDIA's driver finds no GPU with CUDA_VISIBLE_DEVICES='%s'. Change or "
                       "unset it, and restart Python",
                       visible);
    if (code == HP_CUDA_ERROR_NO_DEVICE)
        return hp_fail(error, HP_ERROR_DEVICE,
                       "NVIDIA's driver finds no GPU. See whether nvidia-smi lists one: a "
                       "container or a cluster's job has to ask for it");
    return hp_fail(error, HP_ERROR_DEVICE, "NVIDIA's driver could not start: %s (CUDA error %u)%s",
                   meaning_of(code), code, advice_on(code));
}
