/* Stands between hpdev and the real OpenCL loader. It makes calls fail, counts live objects, and
 * can disguise the devices: OPENCL_FAULTS_DISGUISE may hold "gpu", "card", "no-fp64", "no-binaries"
 * and "small-groups". The loader is linked in, so it serves every function that is not defined
 * here. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "device/opencl/api.h"

enum { SMALL_GROUP = 64, INVALID_WORK_GROUP_SIZE = -54 };

static hp_opencl_api real;

/* The tests set and read these. */
long calls_until_failure, live_objects, live_queues, launches_one_group;
int failure_code;

__attribute__((constructor)) static void find_real_functions(void) {
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
#define FIND(result, name, ...) *(void **)&real.name = dlsym(loader, #name);
    HP_OPENCL_FUNCTIONS(FIND)
}

static bool is_disguised_as(const char *word) {
    const char *disguise = getenv("OPENCL_FAULTS_DISGUISE");
    return disguise && strstr(disguise, word);
}

int32_t clGetDeviceInfo(cl_device_id id, uint32_t property, size_t size, void *value,
                        size_t *length) {
    const int32_t code = real.clGetDeviceInfo(id, property, size, value, length);
    if (property == HP_CL_DEVICE_TYPE && is_disguised_as("gpu"))
        *(uint64_t *)value = HP_CL_DEVICE_TYPE_GPU;
    if (property == HP_CL_DEVICE_HOST_UNIFIED_MEMORY && is_disguised_as("card"))
        *(uint32_t *)value = 0;
    if (property == HP_CL_DEVICE_DOUBLE_FP_CONFIG && is_disguised_as("no-fp64"))
        *(uint64_t *)value = 0;
    return code;
}

int32_t clGetProgramInfo(cl_program program, uint32_t property, size_t size, void *value,
                         size_t *length) {
    const int32_t code = real.clGetProgramInfo(program, property, size, value, length);
    if (property == HP_CL_PROGRAM_BINARY_SIZES && is_disguised_as("no-binaries"))
        *(size_t *)value = 0;
    return code;
}

/* As for kernels that take so many registers that their groups must stay under the device's limit.
 */
int32_t clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id id, uint32_t property, size_t size,
                                 void *value, size_t *length) {
    const int32_t code = real.clGetKernelWorkGroupInfo(kernel, id, property, size, value, length);
    if (property == HP_CL_KERNEL_WORK_GROUP_SIZE && is_disguised_as("small-groups"))
        *(size_t *)value = SMALL_GROUP;
    return code;
}

static int32_t injected(void) {
    return --calls_until_failure == 0 ? failure_code : 0;
}

static void *counted(void *object) {
    live_objects += object != NULL;
    return object;
}

static int32_t count_event(int32_t code, const cl_event *event) {
    live_objects += code == 0 && event;
    return code;
}

cl_context clCreateContext(const intptr_t *properties, uint32_t count, const cl_device_id *ids,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           int32_t *code) {
    if ((*code = injected()))
        return NULL;
    return counted(real.clCreateContext(properties, count, ids, notify, data, code));
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id id, uint64_t properties,
                                      int32_t *code) {
    if ((*code = injected()))
        return NULL;
    cl_command_queue queue = real.clCreateCommandQueue(context, id, properties, code);
    live_queues += queue != NULL;
    return queue;
}

int32_t clReleaseCommandQueue(cl_command_queue queue) {
    live_queues--;
    return real.clReleaseCommandQueue(queue);
}

cl_mem clCreateBuffer(cl_context context, uint64_t flags, size_t size, void *host, int32_t *code) {
    return (*code = injected()) ? NULL
                                : counted(real.clCreateBuffer(context, flags, size, host, code));
}

cl_program clCreateProgramWithSource(cl_context context, uint32_t count, const char **texts,
                                     const size_t *lengths, int32_t *code) {
    const char *broken = "this is not OpenCL";
    if (injected())
        return counted(real.clCreateProgramWithSource(context, 1, &broken, NULL, code));
    return counted(real.clCreateProgramWithSource(context, count, texts, lengths, code));
}

cl_program clCreateProgramWithBinary(cl_context context, uint32_t count, const cl_device_id *ids,
                                     const size_t *lengths, const unsigned char **binaries,
                                     int32_t *statuses, int32_t *code) {
    if ((*code = injected()))
        return NULL;
    return counted(
        real.clCreateProgramWithBinary(context, count, ids, lengths, binaries, statuses, code));
}

cl_kernel clCreateKernel(cl_program program, const char *name, int32_t *code) {
    return (*code = injected()) ? NULL : counted(real.clCreateKernel(program, name, code));
}

int32_t clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, uint32_t blocks, size_t offset,
                             size_t size, const void *host, uint32_t count, const cl_event *after,
                             cl_event *event) {
    if (injected())
        return failure_code;
    return count_event(
        real.clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, host, count, after, event),
        event);
}

int32_t clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, uint32_t blocks, size_t offset,
                            size_t size, void *host, uint32_t count, const cl_event *after,
                            cl_event *event) {
    if (injected())
        return failure_code;
    return count_event(
        real.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, host, count, after, event),
        event);
}

int32_t clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, uint32_t axes,
                               const size_t *offset, const size_t *items, const size_t *group,
                               uint32_t count, const cl_event *after, cl_event *event) {
    if (injected())
        return failure_code;
    if (*group > SMALL_GROUP && is_disguised_as("small-groups"))
        return INVALID_WORK_GROUP_SIZE;
    if (launches_one_group)
        items = group;
    return count_event(
        real.clEnqueueNDRangeKernel(queue, kernel, axes, offset, items, group, count, after, event),
        event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, uint32_t blocks, uint64_t flags,
                         size_t offset, size_t size, uint32_t count, const cl_event *after,
                         cl_event *event, int32_t *code) {
    if ((*code = injected()))
        return NULL;
    return real.clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, count, after, event,
                                   code);
}

#define ORDERING(name)                                                                             \
    int32_t name(cl_command_queue queue, uint32_t count, const cl_event *after, cl_event *event) { \
        return injected() ? failure_code                                                           \
                          : count_event(real.name(queue, count, after, event), event);             \
    }
ORDERING(clEnqueueMarkerWithWaitList)
ORDERING(clEnqueueBarrierWithWaitList)

int32_t clFlush(cl_command_queue queue) {
    return injected() ? failure_code : real.clFlush(queue);
}

int32_t clWaitForEvents(uint32_t count, const cl_event *events) {
    return injected() ? failure_code : real.clWaitForEvents(count, events);
}

int32_t clFinish(cl_command_queue queue) {
    const int32_t code = real.clFinish(queue);
    return code ? code : injected();
}

#define RELEASE(name, type)                                                                        \
    int32_t name(type object) {                                                                    \
        live_objects--;                                                                            \
        return real.name(object);                                                                  \
    }
RELEASE(clReleaseContext, cl_context)
RELEASE(clReleaseMemObject, cl_mem)
RELEASE(clReleaseProgram, cl_program)
RELEASE(clReleaseKernel, cl_kernel)
RELEASE(clReleaseEvent, cl_event)
