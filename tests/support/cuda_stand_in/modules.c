/* Modules, their functions, and the checks on a launch. */
#include <dlfcn.h>
#include <elf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "stand_in.h"

enum { PARAMETER_ALIGNMENT = 16 };

struct CUmod_st {
    object base;
    void *library; /* NULL for a real cubin, which can be loaded but not run */
};

struct CUfunc_st {
    object base;
    CUmodule module;
    const stand_in_kernel *kernel;
    char name[128];
};

static void *open_library(const image_header *image) {
    char path[PATH_MAX];
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/cuda-stand-in-XXXXXX", folder ? folder : "/tmp");
    const int file = mkstemp(path);
    if (file < 0)
        return NULL;
    const bool is_whole = write(file, image + 1, image->bytes) == (ssize_t)image->bytes;
    close(file);
    void *library = is_whole ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    unlink(path);
    return library;
}

static bool is_real_cubin(const Elf64_Ehdr *image) {
    return memcmp(image->e_ident, ELFMAG, SELFMAG) == 0 && image->e_machine == EM_CUDA;
}

uint32_t cuModuleLoadData(CUmodule *module, const void *image) {
    ENTER(NEEDS_CONTEXT);
    const image_header *header = image;
    const int architecture = current_context()->architecture;
    void *library = NULL;
    if (!is_real_cubin(image)) {
        if (memcmp(header->magic, IMAGE_MAGIC, sizeof header->magic) != 0)
            return REFUSE(INVALID_IMAGE, "this is not a cubin");
        if (header->architecture / 10 != architecture / 10 || header->architecture > architecture)
            return REFUSE(NO_BINARY_FOR_GPU, "an sm_%d cannot run a cubin for sm_%d", architecture,
                          header->architecture);
        if (!(library = open_library(header)))
            return REFUSE(INVALID_IMAGE, "the cubin cannot be loaded: %s", dlerror());
    }
    *module = create_object(MODULE, sizeof **module);
    (*module)->library = library;
    return 0;
}

uint32_t cuModuleUnload(CUmodule module) {
    ENTER(NEEDS_CONTEXT | FAILS_LATE);
    if (!is_valid(MODULE, module))
        return INVALID_HANDLE;
    if (is_in_use(module))
        return REFUSE(INVALID_VALUE, "queued work still uses this module");
    for (object *each = objects[FUNCTION], *next; each; each = next) {
        next = each->next;
        if (((CUfunction)each)->module == module)
            destroy_object(FUNCTION, each);
    }
    if (module->library)
        dlclose(module->library);
    destroy_object(MODULE, module);
    return late_failure;
}

uint32_t cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ENTER(NEEDS_CONTEXT);
    if (!is_valid(MODULE, module))
        return INVALID_HANDLE;
    if (!module->library)
        return NOT_SUPPORTED;
    for (object *each = objects[FUNCTION]; each; each = each->next) {
        *function = (CUfunction)each;
        if ((*function)->module == module && strcmp((*function)->name, name) == 0)
            return 0;
    }
    char symbol[256];
    snprintf(symbol, sizeof symbol, "stand_in_kernel_%s", name);
    const stand_in_kernel *kernel = dlsym(module->library, symbol);
    if (!kernel)
        return NOT_FOUND;
    CUfunction self = *function = create_object(FUNCTION, sizeof *self);
    self->module = module;
    self->kernel = kernel;
    snprintf(self->name, sizeof self->name, "%s", name);
    return 0;
}

static int stack_of(CUfunction function) {
    const char *bytes = getenv("CUDA_STAND_IN_STACK");
    return bytes && strcmp(function->name, "hp_advance") == 0 ? (int)strtol(bytes, NULL, 10) : 0;
}

uint32_t cuFuncGetAttribute(int *value, uint32_t attribute, CUfunction function) {
    ENTER(NEEDS_CONTEXT);
    if (!is_valid(FUNCTION, function))
        return INVALID_HANDLE;
    const bool is_stack = attribute == HP_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
    if (!is_stack && attribute != HP_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
        return REFUSE(INVALID_VALUE, "the stand-in lacks attribute %u", attribute);
    *value = is_stack ? stack_of(function) : function->kernel->thread_limit;
    return 0;
}

/* Its `uses` are each parameter's allocation, if it has one, and last the module. */
typedef struct {
    work base;
    CUfunction function;
    unsigned blocks, threads;
    _Alignas(PARAMETER_ALIGNMENT) char values[MAX_PARAMETER_BYTES +
                                              MAX_PARAMETERS * PARAMETER_ALIGNMENT];
} launch;

static void locate_values(const launch *self, void *places[MAX_PARAMETERS]) {
    const stand_in_kernel *kernel = self->function->kernel;
    for (size_t i = 0, offset = 0; i < MAX_PARAMETERS; i++) {
        places[i] = (char *)self->values + offset;
        offset += (kernel->parameters[i].bytes + PARAMETER_ALIGNMENT - 1) & -PARAMETER_ALIGNMENT;
    }
}

/* Of this thread alone, so that a busy machine does not lengthen a slow device's sleep. */
static double seconds_worked(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static uint32_t run_launch(const work *queued) {
    if (is_dry())
        return 0;
    const launch *self = (const launch *)queued;
    const char *name = self->function->name;
    void *places[MAX_PARAMETERS];
    locate_values(self, places);
    const double start = seconds_worked();
    const uint32_t fault =
        run_grid(self->function->kernel, name, places, self->blocks, self->threads);
    if (queued->context->slowdown > 1)
        linger((queued->context->slowdown - 1) * (seconds_worked() - start));
    for (int i = 0; !fault && i < MAX_PARAMETERS; i++)
        if (queued->uses[i] && !has_clean_margins(queued->uses[i]))
            return REFUSE(HP_CUDA_ERROR_ILLEGAL_ADDRESS,
                          "%s wrote just outside the allocation of its parameter %d", name, i);
    return fault;
}

/* Copies the values, and turns the device's addresses into ones that the kernel can follow. */
static bool take_parameters(launch *self, void **parameters) {
    const stand_in_kernel *kernel = self->function->kernel;
    void *places[MAX_PARAMETERS];
    locate_values(self, places);
    for (int i = 0; i < kernel->parameter_count; i++) {
        memcpy(places[i], parameters[i], kernel->parameters[i].bytes);
        if (!kernel->parameters[i].is_pointer || !*(CUdeviceptr *)parameters[i])
            continue;
        const allocation *owner = NULL;
        char *contents = resolve(*(CUdeviceptr *)parameters[i], 0, &owner);
        if (!contents)
            return false;
        memcpy(places[i], &contents, sizeof contents);
        self->base.uses[i] = owner;
    }
    return true;
}

uint32_t cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra) {
    ENTER(NEEDS_CONTEXT);
    if (!is_valid(FUNCTION, function) || !is_valid_stream(stream))
        return INVALID_HANDLE;
    if (grid_y != 1 || grid_z != 1 || block_y != 1 || block_z != 1 || shared_bytes || extra)
        return REFUSE(NOT_SUPPORTED, "the stand-in has one dimension, and static shared memory");
    const unsigned limit = function->kernel->thread_limit;
    if (grid_x < 1 || grid_x > INT_MAX || block_x < 1 || block_x > limit || block_x > MAX_THREADS)
        return REFUSE(INVALID_VALUE, "%s cannot run in %u blocks of %u threads", function->name,
                      grid_x, block_x);
    CUcontext context = current_context();
    if (context->first_failing > 0 && ++context->launches >= context->first_failing)
        return UNKNOWN_ERROR;
    const size_t stack = stack_of(function);
    if (stack > USUAL_STACK + context->stack && resize_stacks(stack) != 0)
        return HP_CUDA_ERROR_OUT_OF_MEMORY;
    launch taken = {.function = function, .blocks = grid_x, .threads = block_x};
    if (!take_parameters(&taken, parameters))
        return INVALID_VALUE;
    launch *self = enqueue(stream, run_launch, sizeof *self);
    memcpy(self->base.uses, taken.base.uses, sizeof taken.base.uses);
    taken.base = self->base;
    *self = taken;
    self->base.uses[MAX_PARAMETERS] = function->module;
    for (int i = 0; i < MAX_PARAMETERS; i++)
        if (self->base.uses[i])
            check_order(self->base.uses[i]);
    return 0;
}
