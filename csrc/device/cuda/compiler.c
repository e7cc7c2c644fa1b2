/* NVRTC: which one serves a device, and the way from source to a cubin. PTX would not do, since a
 * driver refuses that of any newer NVRTC, and the one from PyPI often is newer. */
#include <stdio.h>
#include <stdlib.h>

#include "base/os/names.h"
#include "base/os/process_state.h"
#include "device/cuda/cuda.h"
#include "device/library.h"
#include "device/registry.h"

enum { MAX_ARCHITECTURES = 128, OPTIONS = 7 };

struct hp_nvrtc {
    hp_nvrtc_api api;
    char path[HP_PATH_SIZE];
    int major, minor;
    int architectures[MAX_ARCHITECTURES], count; /* in ascending order */
};

/* The names under which NVRTC is sought, the newest first. The older serves drivers for CUDA 12,
 * and GPUs before Turing. */
static const char *const usual_paths[] = {HP_NVRTC_LIBRARIES};
static hp_nvrtc compilers[sizeof usual_paths / sizeof *usual_paths];

static bool read_abilities(hp_nvrtc *self) {
    return self->api.nvrtcVersion(&self->major, &self->minor) == 0 &&
           self->api.nvrtcGetNumSupportedArchs(&self->count) == 0 && self->count > 0 &&
           self->count <= MAX_ARCHITECTURES &&
           self->api.nvrtcGetSupportedArchs(self->architectures) == 0;
}

static hp_status open_compiler(hp_nvrtc *self, const char *path, int driver_version,
                               hp_error *error) {
    static const hp_os_import imports[] = {
#define IMPORT(result, name, ...) {#name, offsetof(hp_nvrtc_api, name)},
        HP_NVRTC_FUNCTIONS(IMPORT)
#undef IMPORT
    };
#define REMEDY(extra) "Run pip install \"hpdev[" extra "]\", or set HPDEV_NVRTC_LIBRARY to its path"
    const hp_library nvrtc = {.title = "there is a GPU, but NVRTC, which compiles its kernels,",
                              .remedy = driver_version < 13000 ? REMEDY("cuda12") : REMEDY("cuda"),
                              .kind = "NVRTC 12 or later",
                              .imports = imports,
                              .count = sizeof imports / sizeof *imports};
#undef REMEDY
    HP_TRY(hp_library_open(&nvrtc, path, &self->api, error));
    snprintf(self->path, sizeof self->path, "%s", path);
    if (!read_abilities(self))
        return hp_fail(error, HP_ERROR_DEVICE, "%s does not say which GPUs it compiles for", path);
    return HP_OK;
}

static bool knows(const hp_nvrtc *self, int architecture) {
    for (int i = 0; i < self->count; i++)
        if (self->architectures[i] == architecture)
            return true;
    return false;
}

/* The architecture to compile for, or 0 if this NVRTC has none for the device. A discrete GPU also
 * runs the cubins of the first architecture of its family. */
static int target_of(const hp_nvrtc *self, const hp_device_info *info) {
    const int first = info->architecture / 10 * 10;
    if (knows(self, info->architecture))
        return info->architecture;
    return !info->is_integrated && knows(self, first) ? first : 0;
}

static bool suits_driver(const hp_nvrtc *self, const hp_cuda_device *device) {
    return self->major <= device->driver_version / 1000;
}

static bool serves(const hp_nvrtc *self, const hp_cuda_device *device) {
    return suits_driver(self, device) && target_of(self, &device->info);
}

/* Gives this NVRTC to each device that has no better one. Returns whether all the devices are now
 * served. */
static bool offer(const hp_nvrtc *self, hp_cuda_device *devices, int count) {
    bool all = true;
    for (hp_cuda_device *device = devices; device < devices + count; device++) {
        if (!device->nvrtc || (!serves(device->nvrtc, device) && serves(self, device)))
            device->nvrtc = self;
        all = all && serves(device->nvrtc, device);
    }
    return all;
}

hp_status hp_cuda_find_compilers(hp_cuda_device *devices, int count, hp_error *error) {
    const char *named = hp_library_path("HPDEV_NVRTC_LIBRARY", NULL);
    const size_t candidates = named ? 1 : sizeof compilers / sizeof *compilers;
    hp_error later;
    for (size_t i = 0; i < candidates; i++) {
        const hp_status status = open_compiler(&compilers[i], named ? named : usual_paths[i],
                                               devices->driver_version, i == 0 ? error : &later);
        if (status == HP_OK && offer(&compilers[i], devices, count))
            break;
    }
    return devices->nvrtc ? HP_OK : HP_ERROR_DEVICE;
}

hp_status hp_cuda_check_compiler(const hp_device *device, hp_error *error) {
    const hp_cuda_device *gpu = hp_cuda_of(device);
    const hp_nvrtc *self = gpu->nvrtc;
    const char *older = "pip install \"hpdev[cuda12]\"";
    if (!suits_driver(self, gpu))
        return hp_fail(
            error, HP_ERROR_DEVICE,
            "NVIDIA's driver is for CUDA %d.%d, too old for NVRTC %d.%d (%s). Update the "
            "driver, or for CUDA 12 run %s. Then restart Python",
            gpu->driver_version / 1000, gpu->driver_version % 1000 / 10, self->major, self->minor,
            self->path, older);
    if (target_of(self, &gpu->info))
        return HP_OK;
    const bool is_old = gpu->info.architecture < self->architectures[0];
    return hp_fail(error, HP_ERROR_DEVICE,
                   "%s (%s) is an sm_%d, which NVRTC %d.%d (%s) cannot compile for. It needs %s "
                   "NVRTC: run %s, and restart Python",
                   device->id, gpu->info.name, gpu->info.architecture, self->major, self->minor,
                   self->path, is_old ? "an older" : "a newer",
                   is_old ? older : "pip install --upgrade nvidia-cuda-nvrtc");
}

typedef struct {
    char target[32];
    const char *list[OPTIONS];
} options;

static void choose_options(const hp_cuda_device *gpu, bool flushes_subnormals, options *chosen) {
    *chosen = (options){.list = {chosen->target, "--std=c++17", "--fmad=true", "--prec-div=true",
                                 "--prec-sqrt=true", "--disable-warnings",
                                 flushes_subnormals ? "--ftz=true" : "--ftz=false"}};
    snprintf(chosen->target, sizeof chosen->target, "--gpu-architecture=sm_%d",
             target_of(gpu->nvrtc, &gpu->info));
}

/* Describes the compiler for the cache's key by NVRTC's version and options alone. A cubin depends
 * on neither the driver nor the model of GPU, so a cluster's nodes share it. */
hp_status hp_cuda_describe_compiler(const hp_device *device, hp_text *key, hp_error *error) {
    (void)error;
    const hp_cuda_device *gpu = hp_cuda_of(device);
    options chosen;
    choose_options(gpu, true, &chosen);
    hp_text_printf(key, "%s %d.%d\n", gpu->nvrtc->path, gpu->nvrtc->major, gpu->nvrtc->minor);
    for (int i = 0; i < OPTIONS; i++)
        hp_text_printf(key, "%s\n", chosen.list[i]);
    return HP_OK;
}

/* Appends the log or the cubin: NVRTC hands over both in the same way. */
static uint32_t fetch(nvrtcProgram program, uint32_t (*measure)(nvrtcProgram, size_t *),
                      uint32_t (*copy)(nvrtcProgram, char *), hp_text *text) {
    size_t length = 0;
    uint32_t code = measure(program, &length);
    if (code != 0)
        return code;
    char *bytes = malloc(length + 1);
    if (!bytes)
        text->failed = true;
    else if ((code = copy(program, bytes)) == 0)
        hp_text_append(text, bytes, length);
    free(bytes);
    return code;
}

static hp_status explain(const hp_device *device, nvrtcProgram program, uint32_t code,
                         hp_error *error) {
    const hp_nvrtc *self = hp_cuda_of(device)->nvrtc;
    hp_text log = {0};
    if (program)
        fetch(program, self->api.nvrtcGetProgramLogSize, self->api.nvrtcGetProgramLog, &log);
    hp_error_set(error, HP_ERROR_DEVICE,
                 "%s could not compile the kernel (NVRTC %d.%d: %s). Try another version of NVRTC, "
                 "or another device. It printed:\n%s",
                 device->id, self->major, self->minor, self->api.nvrtcGetErrorString(code),
                 log.data && *log.data ? log.data : "nothing");
    hp_text_free(&log);
    return HP_ERROR_DEVICE;
}

/* Compiles a program, and guards the signal handlers if need be. Before 13.1, NVRTC takes SIGINT
 * and SIGTERM while it parses, and ends the process on either. */
static uint32_t compile(const hp_nvrtc *self, nvrtcProgram program, const options *chosen) {
    const bool takes_signals = self->major * 100 + self->minor < 1301;
    if (takes_signals)
        hp_os_guard_signals();
    const uint32_t code = self->api.nvrtcCompileProgram(program, OPTIONS, chosen->list);
    if (takes_signals)
        hp_os_unguard_signals();
    return code;
}

hp_status hp_cuda_compile(const hp_device *device, const hp_program_source *source,
                          hp_compiled *compiled, hp_error *error) {
    const hp_cuda_device *gpu = hp_cuda_of(device);
    HP_INSIDE(&hp_cuda_driver);
    const hp_nvrtc_api *api = &gpu->nvrtc->api;
    options chosen;
    choose_options(gpu, source->flushes_subnormals, &chosen);
    nvrtcProgram program = NULL;
    uint32_t code =
        api->nvrtcCreateProgram(&program, source->text.data, source->name, 0, NULL, NULL);
    if (code != 0)
        return explain(device, NULL, code, error);
    code = compile(gpu->nvrtc, program, &chosen);
    if (code == 0)
        code = fetch(program, api->nvrtcGetCUBINSize, api->nvrtcGetCUBIN, &compiled->binary);
    const hp_status status = code ? explain(device, program, code, error) : HP_OK;
    api->nvrtcDestroyProgram(&program);
    return status;
}
