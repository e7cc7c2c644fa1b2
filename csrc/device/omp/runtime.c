/* The compiler's run-time library in this process: what is loaded, and who may call it when. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "device/omp/offload.h"
#include "device/registry.h"

static hp_omp_helper helper;
static bool has_helper;
static hp_os_lock queues[HP_MAX_DEVICES];
static _Thread_local bool is_inside;

const hp_omp_helper *hp_omp_enter(const hp_device *device) {
    hp_os_lock_take(&queues[device->index]);
    is_inside = true;
    return &helper;
}

void hp_omp_leave(const hp_device *device) {
    is_inside = false;
    hp_os_lock_release(&queues[device->index]);
}

static void stop_all_devices(void) {
    for (int i = 0; i < HP_MAX_DEVICES; i++)
        hp_os_lock_take(&queues[i]);
    is_inside = true;
}

static void resume_all_devices(void) {
    is_inside = false;
    for (int i = 0; i < HP_MAX_DEVICES; i++)
        hp_os_lock_release(&queues[i]);
}

/* Locks all devices for good at exit. The library's destructors unmap the kernels, which a daemon
 * thread might otherwise still be running. */
static void stop_for_good(void) {
    if (!is_inside && !hp_registry_is_inherited(&hp_omp_driver))
        stop_all_devices();
}

/* A loaded program, which is never unloaded and serves every request for the same binary. Clang's
 * library remembers kernels by their addresses even after they are unloaded, and would mistake a
 * later kernel for them. */
typedef struct loaded {
    struct loaded *next;
    void *library;
    size_t length;
    char binary[];
} loaded;

static loaded *_Atomic libraries; /* only grows, at its head, so it is read without a lock */
static int library_count;
/* The limit on loaded programs. Each takes five memory mappings on the host and on each of Clang's
 * four devices there. Linux allows a process 65530, and the run-time library aborts when it gets no
 * more. */
enum { MOST_LIBRARIES = 2000 };

static void *find_loaded(const hp_text *binary) {
    for (const loaded *each = libraries; each; each = each->next)
        if (each->length == binary->length && !memcmp(each->binary, binary->data, each->length))
            return each->library;
    return NULL;
}

static hp_status add_loaded(const hp_text *binary, void **library, hp_error *error) {
    if (library_count == MOST_LIBRARIES)
        return hp_fail(error, HP_ERROR_DEVICE,
                       "OpenMP offload cannot unload kernels, and this process has %d. Start a new "
                       "one, or make parameters of the numbers that differ between your systems",
                       MOST_LIBRARIES);
    loaded *added = malloc(sizeof *added + binary->length);
    const hp_status status =
        added ? hp_toolchain_load(binary, library, error) : hp_fail_memory(error, "a kernel");
    if (status != HP_OK) {
        free(added);
        return status;
    }
    *added = (loaded){libraries, *library, binary->length};
    memcpy(added->binary, binary->data, binary->length);
    libraries = added;
    library_count++;
    hp_os_at_exit(stop_for_good);
    return HP_OK;
}

/* Loads a program while all devices are stopped, since a new library adds to tables that launches
 * on every device read. */
hp_status hp_omp_load(const hp_device *device, const hp_text *binary, void **program,
                      hp_error *error) {
    (void)device;
    if ((*program = find_loaded(binary)))
        return HP_OK;
    stop_all_devices();
    *program = find_loaded(binary);
    const hp_status status = *program ? HP_OK : add_loaded(binary, program, error);
    resume_all_devices();
    return status;
}

/* The name by which a binary asks for LLVM's OpenMP library, which some systems number. */
static const char *llvm_library_of(const hp_text *binary) {
    static const char stem[] = "libomp.so";
    for (size_t at = 0; at < binary->length; at += strlen(binary->data + at) + 1)
        if (strncmp(binary->data + at, stem, strlen(stem)) == 0)
            return binary->data + at;
    return NULL;
}

/* Fails if loading the binary would bring a second copy of LLVM's OpenMP library. That library can
 * live beside GCC's, but aborts beside another of its own kind, such as the one that MKL brings. */
static hp_status refuse_rival(const hp_text *binary, hp_error *error) {
    char rival[HP_PATH_SIZE];
    const char *own = llvm_library_of(binary), *allowed = hp_os_variable("KMP_DUPLICATE_LIB_OK");
    if (!own || (allowed && hp_is_spelt(allowed, "true")) ||
        !hp_os_find_rival(own, "__kmpc_fork_call", rival))
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "Clang's OpenMP library would abort beside %.1000s, which this process has "
                   "loaded. Use 'omp-target' in a process without it",
                   rival);
}

static hp_status import_helper(void *library, hp_error *error) {
#define IMPORT(name)                                                                               \
    { "hp_omp_" #name, offsetof(hp_omp_helper, name) }
    static const hp_os_import imports[] = {IMPORT(works), IMPORT(allocate), IMPORT(release),
                                           IMPORT(upload), IMPORT(download)};
#undef IMPORT
    const char *missing =
        hp_os_library_import(library, imports, sizeof imports / sizeof *imports, &helper);
    if (missing)
        return hp_fail(
            error, HP_ERROR_DEVICE,
            "the compiled helper lacks %s: HPDEV_CC must name a C compiler, not a C++ one",
            missing);
    return HP_OK;
}

static hp_status load_helper(const hp_device *device, hp_error *error) {
    hp_text binary = {0};
    void *library = NULL;
    hp_status status = hp_omp_build_helper(hp_omp_chosen_compiler(), true, &binary, error);
    if (status == HP_OK)
        status = refuse_rival(&binary, error);
    if (status == HP_OK)
        status = hp_omp_load(device, &binary, &library, error);
    hp_text_free(&binary);
    return status == HP_OK ? import_helper(library, error) : status;
}

hp_status hp_omp_open(const hp_device *device, hp_error *error) {
    HP_TRY(hp_omp_try_device(device, error));
    if (!has_helper)
        HP_TRY(load_helper(device, error));
    has_helper = true;
    /* A trial launch shows whether the device works in this process, where a library that was
     * loaded earlier may have other settings. It also makes a GPU set its stacks aside before the
     * memory can be full. */
    const bool works = hp_omp_enter(device)->works(device->index);
    hp_omp_leave(device);
    if (works)
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "the OpenMP library in this process does not reach %s. It may have been loaded "
                   "while OMP_TARGET_OFFLOAD was DISABLED, or lack its plugin for the device",
                   device->id);
}
