/* Stands between hpdev and the real OpenCL loader. It makes any call fail, counts live objects, and
 * can disguise the devices: OPENCL_FAULTS_DISGUISE may hold "gpu", "card", "old", "no-fp64",
 * "no-binaries", "small-groups", "bad-compiler", "crash" and "fatal-opening". To plant a
 * miscompile, OPENCL_FAULTS_OLD holds a text of the source, and OPENCL_FAULTS_NEW what its last
 * place gets. */
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/opencl/api.h"

enum { SMALL_GROUP = 64 };

static hp_opencl_api real;

/* The tests set and read these. An empty name of the failing function stands for any. */
_Atomic long calls_until_failure, live_objects, live_queues, threads_inside;
long launches_one_group;
int failure_code;
char failing_function[64], broken_function[64];
const char *failed_function;
bool fails_when_run; /* a command is then accepted and left undone, and only its event tells */
bool builds_slowly;

static cl_event doomed;

__attribute__((constructor)) static void find_real_functions(void) {
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
#define FIND(result, name, ...) *(void **)&real.name = dlsym(loader, #name);
    HP_OPENCL_FUNCTIONS(FIND)
}

/* A real driver would now free what that thread uses. */
__attribute__((destructor)) static void refuse_to_end_under_a_thread(void) {
    if (threads_inside)
        abort();
}

static bool is_disguised_as(const char *word) {
    const char *disguise = getenv("OPENCL_FAULTS_DISGUISE");
    return disguise && strstr(disguise, word);
}

static void crash_if_disguised_as(const char *word) {
    if (is_disguised_as(word)) {
        signal(SIGSEGV, SIG_DFL); /* LLVM's handler would return */
        raise(SIGSEGV);
    }
}

static int32_t failure_of(const char *function) {
    if (strcmp(function, broken_function) == 0)
        return HP_CL_OUT_OF_RESOURCES;
    if ((*failing_function && strcmp(function, failing_function) != 0) || --calls_until_failure)
        return 0;
    failed_function = function;
    return failure_code;
}

#define MAY_FAIL()                                                                                 \
    const int32_t failure = failure_of(__func__);                                                  \
    if (failure)                                                                                   \
    return failure
#define MAY_MAKE_NOTHING(code)                                                                     \
    if ((*(code) = failure_of(__func__)))                                                          \
    return NULL

/* Questions */

int32_t clGetPlatformIDs(uint32_t room, cl_platform_id *platforms, uint32_t *count) {
    MAY_FAIL();
    return real.clGetPlatformIDs(room, platforms, count);
}

int32_t clGetDeviceIDs(cl_platform_id platform, uint64_t types, uint32_t room, cl_device_id *ids,
                       uint32_t *count) {
    MAY_FAIL();
    return real.clGetDeviceIDs(platform, types, room, ids, count);
}

#define QUESTION uint32_t property, size_t size, void *value, size_t *length

int32_t clGetPlatformInfo(cl_platform_id platform, QUESTION) {
    MAY_FAIL();
    return real.clGetPlatformInfo(platform, property, size, value, length);
}

int32_t clGetDeviceInfo(cl_device_id id, QUESTION) {
    MAY_FAIL();
    const int32_t code = real.clGetDeviceInfo(id, property, size, value, length);
    if (property == HP_CL_DEVICE_TYPE && is_disguised_as("gpu"))
        *(uint64_t *)value = HP_CL_DEVICE_TYPE_GPU;
    if (property == HP_CL_DEVICE_HOST_UNIFIED_MEMORY && is_disguised_as("card"))
        *(uint32_t *)value = 0;
    if (property == HP_CL_DEVICE_DOUBLE_FP_CONFIG && is_disguised_as("no-fp64"))
        *(uint64_t *)value = 0;
    static const char old[] = "OpenCL 1.1 Mesa";
    static cl_device_id first;
    first = first ? first : id;
    if (property == HP_CL_DEVICE_VERSION && is_disguised_as("old") && id == first)
        memcpy(value, old, sizeof old);
    return code;
}

int32_t clGetProgramInfo(cl_program program, QUESTION) {
    MAY_FAIL();
    const int32_t code = real.clGetProgramInfo(program, property, size, value, length);
    if (property == HP_CL_PROGRAM_BINARY_SIZES && is_disguised_as("no-binaries"))
        *(size_t *)value = 0;
    return code;
}

int32_t clGetProgramBuildInfo(cl_program program, cl_device_id id, QUESTION) {
    MAY_FAIL();
    return real.clGetProgramBuildInfo(program, id, property, size, value, length);
}

/* Small groups are as for kernels that take so many registers that theirs must stay under the
 * device's limit. */
int32_t clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id id, QUESTION) {
    MAY_FAIL();
    const int32_t code = real.clGetKernelWorkGroupInfo(kernel, id, property, size, value, length);
    if (property == HP_CL_KERNEL_WORK_GROUP_SIZE && is_disguised_as("small-groups"))
        *(size_t *)value = SMALL_GROUP;
    return code;
}

int32_t clGetEventInfo(cl_event event, QUESTION) {
    MAY_FAIL();
    const int32_t code = real.clGetEventInfo(event, property, size, value, length);
    if (event == doomed && *(int32_t *)value == HP_CL_COMPLETE) {
        *(int32_t *)value = failure_code;
        doomed = NULL;
    }
    return code;
}

int32_t clGetEventProfilingInfo(cl_event event, QUESTION) {
    MAY_FAIL();
    return real.clGetEventProfilingInfo(event, property, size, value, length);
}

/* Objects */

static void *counted(void *object) {
    live_objects += object != NULL;
    return object;
}

cl_context clCreateContext(const intptr_t *properties, uint32_t count, const cl_device_id *ids,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           int32_t *code) {
    MAY_MAKE_NOTHING(code);
    crash_if_disguised_as("fatal-opening");
    return counted(real.clCreateContext(properties, count, ids, notify, data, code));
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id id, uint64_t properties,
                                      int32_t *code) {
    MAY_MAKE_NOTHING(code);
    cl_command_queue queue = real.clCreateCommandQueue(context, id, properties, code);
    live_queues += queue != NULL;
    return queue;
}

cl_mem clCreateBuffer(cl_context context, uint64_t flags, size_t size, void *host, int32_t *code) {
    MAY_MAKE_NOTHING(code);
    return counted(real.clCreateBuffer(context, flags, size, host, code));
}

static const char *last_place(const char *text, const char *part) {
    const char *last = NULL;
    for (; (text = strstr(text, part)); text++)
        last = text;
    return last;
}

cl_program clCreateProgramWithSource(cl_context context, uint32_t count, const char **texts,
                                     const size_t *lengths, int32_t *code) {
    MAY_MAKE_NOTHING(code);
    const char *broken = "this is not OpenCL";
    if (is_disguised_as("bad-compiler"))
        return counted(real.clCreateProgramWithSource(context, 1, &broken, NULL, code));
    crash_if_disguised_as("crash");
    const char *old = getenv("OPENCL_FAULTS_OLD"), *place = old ? last_place(*texts, old) : NULL;
    if (place) {
        const char *parts[] = {*texts, getenv("OPENCL_FAULTS_NEW"), place + strlen(old)};
        const size_t part_lengths[] = {place - *texts, 0, 0};
        return counted(real.clCreateProgramWithSource(context, 3, parts, part_lengths, code));
    }
    return counted(real.clCreateProgramWithSource(context, count, texts, lengths, code));
}

cl_program clCreateProgramWithBinary(cl_context context, uint32_t count, const cl_device_id *ids,
                                     const size_t *lengths, const unsigned char **binaries,
                                     int32_t *statuses, int32_t *code) {
    MAY_MAKE_NOTHING(code);
    return counted(
        real.clCreateProgramWithBinary(context, count, ids, lengths, binaries, statuses, code));
}

int32_t clBuildProgram(cl_program program, uint32_t count, const cl_device_id *ids,
                       const char *options, void (*notify)(cl_program, void *), void *data) {
    MAY_FAIL();
    threads_inside++;
    if (builds_slowly)
        usleep(500000);
    const int32_t code = real.clBuildProgram(program, count, ids, options, notify, data);
    threads_inside--;
    return code;
}

cl_kernel clCreateKernel(cl_program program, const char *name, int32_t *code) {
    MAY_MAKE_NOTHING(code);
    return counted(real.clCreateKernel(program, name, code));
}

int32_t clSetKernelArg(cl_kernel kernel, uint32_t index, size_t size, const void *value) {
    MAY_FAIL();
    return real.clSetKernelArg(kernel, index, size, value);
}

int32_t clRetainEvent(cl_event event) {
    MAY_FAIL();
    return real.clRetainEvent(counted(event));
}

/* These do their work even if they then fail. */
#define RELEASE(name, type, count)                                                                 \
    int32_t name(type object) {                                                                    \
        (count)--;                                                                                 \
        const int32_t code = real.name(object);                                                    \
        return code ? code : failure_of(__func__);                                                 \
    }
RELEASE(clReleaseContext, cl_context, live_objects)
RELEASE(clReleaseCommandQueue, cl_command_queue, live_queues)
RELEASE(clReleaseMemObject, cl_mem, live_objects)
RELEASE(clReleaseProgram, cl_program, live_objects)
RELEASE(clReleaseKernel, cl_kernel, live_objects)
RELEASE(clReleaseEvent, cl_event, live_objects)

/* Commands */

#define ORDER uint32_t count, const cl_event *after, cl_event *event

static int32_t count_event(int32_t code, const cl_event *event) {
    live_objects += code == 0 && event;
    return code;
}

static int32_t accept_in_vain(cl_command_queue queue, cl_event *event) {
    if (!event)
        return 0;
    const int32_t code = real.clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
    doomed = *event;
    real.clFinish(queue);
    return count_event(code, event);
}

#define MAY_FAIL_NOW_OR_LATER()                                                                    \
    const int32_t failure = failure_of(__func__);                                                  \
    if (failure)                                                                                   \
    return fails_when_run ? accept_in_vain(queue, event) : failure

int32_t clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, uint32_t blocks, size_t offset,
                             size_t size, const void *host, ORDER) {
    MAY_FAIL_NOW_OR_LATER();
    return count_event(
        real.clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, host, count, after, event),
        event);
}

int32_t clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, uint32_t blocks, size_t offset,
                            size_t size, void *host, ORDER) {
    MAY_FAIL_NOW_OR_LATER();
    return count_event(
        real.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, host, count, after, event),
        event);
}

int32_t clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, uint32_t axes,
                               const size_t *offset, const size_t *items, const size_t *group,
                               ORDER) {
    MAY_FAIL_NOW_OR_LATER();
    if (doomed) /* this kernel would follow garbage into memory that is not its own */
        return count_event(real.clEnqueueMarkerWithWaitList(queue, 0, NULL, event), event);
    if (*group > SMALL_GROUP && is_disguised_as("small-groups"))
        return HP_CL_INVALID_WORK_GROUP_SIZE;
    if (launches_one_group)
        items = group;
    return count_event(
        real.clEnqueueNDRangeKernel(queue, kernel, axes, offset, items, group, count, after, event),
        event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, uint32_t blocks, uint64_t flags,
                         size_t offset, size_t size, ORDER, int32_t *code) {
    MAY_MAKE_NOTHING(code);
    return real.clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, count, after, event,
                                   code);
}

int32_t clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *address, ORDER) {
    const int32_t code = real.clEnqueueUnmapMemObject(queue, buffer, address, count, after, event);
    return code ? code : failure_of(__func__);
}

#define ORDERING(name)                                                                             \
    int32_t name(cl_command_queue queue, ORDER) {                                                  \
        MAY_FAIL();                                                                                \
        return count_event(real.name(queue, count, after, event), event);                          \
    }
ORDERING(clEnqueueMarkerWithWaitList)
ORDERING(clEnqueueBarrierWithWaitList)

int32_t clFlush(cl_command_queue queue) {
    MAY_FAIL();
    return real.clFlush(queue);
}

int32_t clWaitForEvents(uint32_t count, const cl_event *events) {
    MAY_FAIL();
    return real.clWaitForEvents(count, events);
}

int32_t clFinish(cl_command_queue queue) {
    const int32_t code = real.clFinish(queue);
    return code ? code : failure_of(__func__);
}
