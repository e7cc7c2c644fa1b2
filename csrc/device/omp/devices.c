/* Finds a compiler that can offload, and the devices that it reaches. Another process counts them,
 * since an OpenMP library aborts on errors, and merely listing devices must not load a second such
 * library into this process. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "base/os.h"
#include "device/cuda/cuda.h"
#include "device/host.h"
#include "device/omp/offload.h"
#include "device/registry.h"

static hp_omp_compiler compiler;
static hp_text probe; /* the helper, as a program */
static hp_device_info gpus[HP_MAX_DEVICES];

const hp_omp_compiler *hp_omp_chosen_compiler(void) {
    return &compiler;
}

static const char *variable(const char *name) {
    const char *value = hp_os_variable(name);
    return value ? value : "";
}

/* Lists the GPUs through the CUDA backend, since OpenMP cannot describe a device. Both number them
 * in the same order. That backend has its descriptions even if it then finds no NVRTC. */
static hp_status list_gpus(int *count, hp_error *error) {
    const hp_status status = hp_registry_count(hp_cuda_driver.prefix, count, error);
    if (hp_registry_is_inherited(&hp_cuda_driver))
        return status;
    for (*count = 0; *count < HP_MAX_DEVICES; ++*count) {
        gpus[*count] = hp_device_describe(&(hp_device){.driver = &hp_cuda_driver, .index = *count});
        if (!gpus[*count].architecture)
            break;
    }
    return HP_OK;
}

static int oldest_architecture(int gpu_count) {
    int oldest = 0;
    for (int i = 0; i < gpu_count; i++)
        oldest = i ? (int)hp_min(oldest, gpus[i].architecture) : gpus[i].architecture;
    return oldest;
}

/* Runs the probe program, and picks its answer, a number, out of whatever its libraries print. */
static hp_status ask_probe(const char *argument, int *answer, hp_error *error) {
    static const char label[] = "hpdev's answer: ";
    hp_outcome outcome = {0};
    HP_TRY(hp_toolchain_execute(&probe, argument, &outcome, error));
    const char *found = outcome.succeeded ? strstr(hp_outcome_words(&outcome), label) : NULL;
    if (found)
        *answer = (int)strtol(found + strlen(label), NULL, 10);
    else
        hp_error_set(error, HP_ERROR_DEVICE,
                     "a trial of OpenMP offload, built by %s, failed. It printed:\n%s",
                     compiler.path, hp_outcome_words(&outcome));
    hp_text_free(&outcome.printed);
    return found ? HP_OK : HP_ERROR_DEVICE;
}

static hp_status fail_without_gpu(hp_error *error) {
    return hp_fail(error, HP_ERROR_DEVICE,
                   "no NVIDIA GPU was found. With HPDEV_CC=clang, Clang's offload devices on the "
                   "CPU stand in for one");
}

static hp_status try_compiler(const char *name, int gpu_count, int *count, hp_error *error) {
    HP_TRY(hp_omp_compiler_find(name, oldest_architecture(gpu_count), &compiler, error));
    if (!gpu_count && !compiler.is_clang)
        return fail_without_gpu(error);
    hp_text_free(&probe);
    HP_TRY(hp_omp_build_helper(&compiler, false, &probe, error));
    HP_TRY(ask_probe(NULL, count, error));
    /* Some versions of Clang count their devices on the host after the GPUs. */
    *count = (int)hp_min(*count, gpu_count ? gpu_count : HP_MAX_DEVICES);
    if (*count > 0)
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE, "the OpenMP library of %s finds no device to offload to",
                   compiler.path);
}

/* Takes the compiler that HPDEV_CC names, or else tries GCC and Clang. In that case a GPU is
 * required, since Clang's other devices are the host under another name. */
static hp_status choose_compiler(int *count, hp_error *error) {
    int gpu_count = 0;
    HP_TRY(list_gpus(&gpu_count, error));
    if (*variable("HPDEV_CC"))
        return try_compiler(variable("HPDEV_CC"), gpu_count, count, error);
    if (!gpu_count)
        return fail_without_gpu(error);
    hp_error of_gcc, of_clang;
    if (try_compiler("gcc", gpu_count, count, &of_gcc) == HP_OK ||
        try_compiler("clang", gpu_count, count, &of_clang) == HP_OK)
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "neither gcc nor clang can offload to the GPU, and HPDEV_CC names no other.\n"
                   "gcc: %.800s\nclang: %.800s",
                   of_gcc.message, of_clang.message);
}

hp_status hp_omp_discover(int *count, hp_error *error) {
    /* A failure is remembered until its settings change, since it may have cost two compilations.
     * One that Ctrl-C or a lack of memory caused is not. */
    static char failed_with[2 * HP_PATH_SIZE];
    static hp_error failure;
    if (hp_is_spelt(variable("OMP_TARGET_OFFLOAD"), "disabled"))
        return hp_fail(error, HP_ERROR_DEVICE,
                       "OMP_TARGET_OFFLOAD is DISABLED. Unset it, or use 'cpu' for the host");
    char settings[sizeof failed_with];
    snprintf(settings, sizeof settings, "%s\n%s\n%s", variable("HPDEV_CC"), variable("TMPDIR"),
             variable("PATH"));
    const int interruptions = hp_os_interruptions();
    if (strcmp(settings, failed_with) != 0 && choose_compiler(count, &failure) == HP_OK)
        return HP_OK;
    const bool stands = interruptions == hp_os_interruptions() && failure.status != HP_ERROR_MEMORY;
    snprintf(failed_with, sizeof failed_with, "%s", stands ? settings : "");
    *error = failure;
    return failure.status;
}

hp_status hp_omp_try_device(const hp_device *device, hp_error *error) {
    char number[16];
    int worked = 0;
    snprintf(number, sizeof number, "%d", device->index);
    HP_TRY(ask_probe(number, &worked, error));
    if (worked)
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "a trial kernel did not run on %s. OMP_TARGET_OFFLOAD must not be DISABLED",
                   device->id);
}

/* Kernels are flat and scalar on every device, so those on the host run what a GPU would. */
void hp_omp_info(const hp_device *device, hp_device_info *info) {
    if (compiler.architecture) {
        *info = gpus[device->index];
    } else {
        hp_host_driver.info(device, info);
        char cpu[sizeof info->name];
        memcpy(cpu, info->name, sizeof cpu);
        snprintf(info->name, sizeof info->name, "Clang's offload to %.100s", cpu);
    }
    info->vector_bytes = 0;
    info->group_limit = 1;
    info->local_bytes = 0;
}
