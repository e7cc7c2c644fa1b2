/* From source to a binary, from a binary to kernels, and their launches. */
#include <stdlib.h>
#include <string.h>

#include "base/integer.h"
#include "base/os.h"
#include "device/opencl/opencl.h"

typedef struct named_kernel {
    struct named_kernel *next;
    cl_kernel handle;
    int group_limit;
    char name[];
} named_kernel;

typedef struct {
    cl_program handle;
    hp_os_lock lock; /* over the list, and a kernel's arguments until it is queued */
    named_kernel *kernels;
} loaded_program;

static const char *options_of(const hp_opencl_device *self, bool flushes_subnormals) {
#define COMMON "-cl-std=CL1.2 -w"
#define EXACT " -cl-fp32-correctly-rounded-divide-sqrt"
#define FLUSH " -cl-denorms-are-zero"
    static const char *const options[2][2] = {{COMMON, COMMON FLUSH},
                                              {COMMON EXACT, COMMON EXACT FLUSH}};
    return options[self->rounds_float32_exactly][flushes_subnormals];
}

hp_status hp_opencl_describe_compiler(const hp_device *device, hp_text *key, hp_error *error) {
    (void)error;
    const hp_opencl_device *self = hp_opencl_of(device);
    hp_text_printf(key, "%s\n%s\n%s\n", self->info.name, self->versions, options_of(self, true));
    return HP_OK;
}

static hp_status build(const hp_device *device, cl_program program, bool flushes_subnormals,
                       hp_error *error) {
    const hp_opencl_device *self = hp_opencl_of(device);
    const int32_t code = hp_cl.clBuildProgram(program, 1, &self->id,
                                              options_of(self, flushes_subnormals), NULL, NULL);
    if (code == 0)
        return HP_OK;
    size_t length = 0;
    hp_cl.clGetProgramBuildInfo(program, self->id, HP_CL_PROGRAM_BUILD_LOG, 0, NULL, &length);
    char *log = calloc(length + 1, 1);
    if (log)
        hp_cl.clGetProgramBuildInfo(program, self->id, HP_CL_PROGRAM_BUILD_LOG, length, log, NULL);
    hp_error_set(error, HP_ERROR_DEVICE,
                 "%s could not compile the kernel (OpenCL error %d). Try a newer driver, or "
                 "another device. It printed:\n%s",
                 device->id, code, log && *log ? log : "nothing");
    free(log);
    return HP_ERROR_DEVICE;
}

/* Fetches a program's binary for the cache, if the driver has one to give. A first byte of ours
 * says whether it flushes subnormals: a binary must be built again, and some drivers then apply the
 * options anew. */
static void fetch_binary(cl_program program, bool flushes_subnormals, hp_text *binary) {
    size_t length = 0;
    hp_cl.clGetProgramInfo(program, HP_CL_PROGRAM_BINARY_SIZES, sizeof length, &length, NULL);
    unsigned char *bytes = length ? malloc(length) : NULL;
    if (bytes &&
        hp_cl.clGetProgramInfo(program, HP_CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL) == 0) {
        hp_text_append(binary, &flushes_subnormals, 1);
        hp_text_append(binary, bytes, length);
    }
    free(bytes);
}

/* Builds a program and wraps it. It takes ownership of the handle, even if it fails. */
static hp_status build_and_wrap(const hp_device *device, cl_program handle, bool flushes_subnormals,
                                void **program, hp_error *error) {
    loaded_program *loaded = malloc(sizeof *loaded);
    const hp_status status = loaded ? build(device, handle, flushes_subnormals, error)
                                    : hp_fail_memory(error, "a kernel");
    if (status != HP_OK) {
        free(loaded);
        hp_cl.clReleaseProgram(handle);
        return status;
    }
    *loaded = (loaded_program){.handle = handle};
    *program = loaded;
    return HP_OK;
}

hp_status hp_opencl_compile(const hp_device *device, const hp_program_source *source,
                            hp_compiled *compiled, hp_error *error) {
    HP_INSIDE(device->driver);
    const char *text = source->text.data;
    int32_t code = 0;
    cl_program handle = hp_cl.clCreateProgramWithSource(hp_opencl_of(device)->context, 1, &text,
                                                        &source->text.length, &code);
    HP_TRY(hp_opencl_check(device, code, "take the kernel's source", error));
    HP_TRY(build_and_wrap(device, handle, source->flushes_subnormals, &compiled->program, error));
    fetch_binary(handle, source->flushes_subnormals, &compiled->binary);
    return HP_OK;
}

hp_status hp_opencl_load(const hp_device *device, const hp_text *binary, void **program,
                         hp_error *error) {
    HP_INSIDE(device->driver);
    const hp_opencl_device *self = hp_opencl_of(device);
    const unsigned char *bytes = (const unsigned char *)binary->data + 1;
    const size_t length = binary->length - 1;
    int32_t code = 0;
    cl_program handle =
        hp_cl.clCreateProgramWithBinary(self->context, 1, &self->id, &length, &bytes, NULL, &code);
    HP_TRY(hp_opencl_check(device, code, "load the compiled kernel", error));
    return build_and_wrap(device, handle, binary->data[0], program, error);
}

void hp_opencl_unload(const hp_device *device, void *program) {
    HP_INSIDE(device->driver);
    loaded_program *self = program;
    for (named_kernel *kernel = self->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        hp_cl.clReleaseKernel(kernel->handle);
        free(kernel);
    }
    hp_cl.clReleaseProgram(self->handle);
    hp_os_lock_free(&self->lock);
    free(self);
}

static int32_t create_kernel(const hp_opencl_device *device, cl_program program,
                             named_kernel *kernel) {
    int32_t code = 0;
    kernel->handle = hp_cl.clCreateKernel(program, kernel->name, &code);
    if (code != 0)
        return code;
    size_t limit = 0;
    code = hp_cl.clGetKernelWorkGroupInfo(kernel->handle, device->id, HP_CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof limit, &limit, NULL);
    kernel->group_limit = (int)hp_max(hp_min((int64_t)limit, device->info.group_limit), 1);
    if (code != 0)
        hp_cl.clReleaseKernel(kernel->handle);
    return code;
}

/* Finds a kernel by name, and creates it on first use. The caller holds the program's lock. Gives
 * NULL and sets `code` if there is no such kernel. */
static const named_kernel *kernel_of(const hp_device *device, loaded_program *program,
                                     const char *name, int32_t *code) {
    for (const named_kernel *kernel = program->kernels; kernel; kernel = kernel->next)
        if (strcmp(kernel->name, name) == 0)
            return kernel;
    const size_t name_bytes = strlen(name) + 1;
    named_kernel *kernel = malloc(sizeof *kernel + name_bytes);
    if (kernel)
        memcpy(kernel->name, name, name_bytes);
    *code = kernel ? create_kernel(hp_opencl_of(device), program->handle, kernel)
                   : HP_CL_OUT_OF_HOST_MEMORY;
    if (*code != 0) {
        free(kernel);
        return NULL;
    }
    kernel->next = program->kernels;
    return program->kernels = kernel;
}

hp_status hp_opencl_group_limit(const hp_device *device, void *program, const char *name,
                                int *limit, hp_error *error) {
    HP_INSIDE(device->driver);
    loaded_program *self = program;
    int32_t code = 0;
    hp_os_lock_take(&self->lock);
    const named_kernel *kernel = kernel_of(device, self, name, &code);
    hp_os_lock_release(&self->lock);
    *limit = kernel ? kernel->group_limit : 0;
    return hp_opencl_check(device, code, "find a kernel", error);
}

/* Sets the arguments that HP_PARAMETERS in kernels/target/prelude_opencl.h declares. */
static int32_t set_arguments(cl_kernel kernel, const hp_launch *launch) {
    int32_t code = hp_cl.clSetKernelArg(kernel, 0, sizeof launch->items, &launch->items);
    if (code == 0)
        code = hp_cl.clSetKernelArg(kernel, 1, launch->arguments_size, launch->arguments);
    for (uint32_t i = 0; code == 0 && i < HP_LAUNCH_BUFFERS; i++) {
        const hp_buffer *buffer = &launch->buffers[i];
        cl_mem memory = hp_opencl_memory(*buffer);
        code = hp_cl.clSetKernelArg(kernel, 2 + 2 * i, sizeof(cl_mem), &memory);
        if (code == 0)
            code = hp_cl.clSetKernelArg(kernel, 3 + 2 * i, sizeof buffer->offset, &buffer->offset);
    }
    return code;
}

static int32_t enqueue(const hp_opencl_device *self, const named_kernel *kernel,
                       const hp_launch *launch, cl_event *event) {
    const int64_t usual = hp_min(hp_device_flat_group(&self->info), kernel->group_limit);
    const size_t group = launch->group_size ? launch->group_size : usual;
    const size_t items = hp_round_up(launch->items, (int64_t)group);
    const int32_t code = set_arguments(kernel->handle, launch);
    return code ? code
                : hp_cl.clEnqueueNDRangeKernel(launch->queue ? launch->queue : self->queue,
                                               kernel->handle, 1, NULL, &items, &group, 0, NULL,
                                               event);
}

hp_status hp_opencl_launch(const hp_device *device, void *program, const hp_launch *launch,
                           void **timer, hp_error *error) {
    HP_INSIDE(device->driver);
    loaded_program *self = program;
    int32_t code = 0;
    hp_os_lock_take(&self->lock);
    const named_kernel *kernel = kernel_of(device, self, launch->kernel, &code);
    cl_event event = NULL;
    if (kernel)
        code = enqueue(hp_opencl_of(device), kernel, launch, &event);
    hp_os_lock_release(&self->lock);
    if (code == 0)
        code = hp_opencl_watch(event, false, timer);
    return hp_opencl_check(device, code, "launch a kernel", error);
}
