/* The part of OpenCL 1.2 that hpdev uses, so that building needs no SDK. A test holds each
 * declaration against the real headers, where a constant has no HP_ before its name. */
#ifndef HP_DEVICE_OPENCL_API_H
#define HP_DEVICE_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the standard's own tags */
typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;
/* NOLINTEND(bugprone-reserved-identifier) */

enum {
    HP_CL_DEVICE_NOT_FOUND = -1,
    HP_CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    HP_CL_OUT_OF_RESOURCES = -5,
    HP_CL_OUT_OF_HOST_MEMORY = -6,
    HP_CL_INVALID_VALUE = -30,
    HP_CL_INVALID_COMMAND_QUEUE = -36,
    HP_CL_INVALID_WORK_GROUP_SIZE = -54,
    HP_CL_PLATFORM_NOT_FOUND_KHR = -1001,

    HP_CL_DEVICE_TYPE_CPU = 2,
    HP_CL_DEVICE_TYPE_GPU = 4,
    HP_CL_DEVICE_TYPE_ACCELERATOR = 8,
    HP_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 128,
    HP_CL_QUEUE_PROFILING_ENABLE = 2,
    HP_CL_MEM_READ_WRITE = 1,
    HP_CL_MEM_ALLOC_HOST_PTR = 16,
    HP_CL_MAP_READ = 1,
    HP_CL_MAP_WRITE = 2,
    HP_CL_COMPLETE = 0,

    HP_CL_PLATFORM_VERSION = 0x0901,
    HP_CL_DEVICE_TYPE = 0x1000,
    HP_CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
    HP_CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    HP_CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
    HP_CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    HP_CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
    HP_CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    HP_CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
    HP_CL_DEVICE_AVAILABLE = 0x1027,
    HP_CL_DEVICE_COMPILER_AVAILABLE = 0x1028,
    HP_CL_DEVICE_NAME = 0x102B,
    HP_CL_DRIVER_VERSION = 0x102D,
    HP_CL_DEVICE_VERSION = 0x102F,
    HP_CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
    HP_CL_DEVICE_HOST_UNIFIED_MEMORY = 0x1035,
    HP_CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT = 0x103A,
    HP_CL_CONTEXT_PLATFORM = 0x1084,
    HP_CL_PROGRAM_BINARY_SIZES = 0x1165,
    HP_CL_PROGRAM_BINARIES = 0x1166,
    HP_CL_PROGRAM_BUILD_LOG = 0x1183,
    HP_CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
    HP_CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    HP_CL_PROFILING_COMMAND_START = 0x1282,
    HP_CL_PROFILING_COMMAND_END = 0x1283,
};

/* clang-format off */
#define HP_OPENCL_FUNCTIONS(X)                                                                     \
    X(int32_t, clGetPlatformIDs, uint32_t, cl_platform_id *, uint32_t *)                           \
    X(int32_t, clGetPlatformInfo, cl_platform_id, uint32_t, size_t, void *, size_t *)              \
    X(int32_t, clGetDeviceIDs, cl_platform_id, uint64_t, uint32_t, cl_device_id *, uint32_t *)     \
    X(int32_t, clGetDeviceInfo, cl_device_id, uint32_t, size_t, void *, size_t *)                  \
    X(cl_context, clCreateContext, const intptr_t *, uint32_t, const cl_device_id *,               \
      void (*)(const char *, const void *, size_t, void *), void *, int32_t *)                     \
    X(int32_t, clReleaseContext, cl_context)                                                       \
    X(cl_command_queue, clCreateCommandQueue, cl_context, cl_device_id, uint64_t, int32_t *)       \
    X(int32_t, clReleaseCommandQueue, cl_command_queue)                                            \
    X(cl_mem, clCreateBuffer, cl_context, uint64_t, size_t, void *, int32_t *)                     \
    X(int32_t, clReleaseMemObject, cl_mem)                                                         \
    X(int32_t, clEnqueueWriteBuffer, cl_command_queue, cl_mem, uint32_t, size_t, size_t,           \
      const void *, uint32_t, const cl_event *, cl_event *)                                        \
    X(int32_t, clEnqueueReadBuffer, cl_command_queue, cl_mem, uint32_t, size_t, size_t, void *,    \
      uint32_t, const cl_event *, cl_event *)                                                      \
    X(void *, clEnqueueMapBuffer, cl_command_queue, cl_mem, uint32_t, uint64_t, size_t, size_t,    \
      uint32_t, const cl_event *, cl_event *, int32_t *)                                           \
    X(int32_t, clEnqueueUnmapMemObject, cl_command_queue, cl_mem, void *, uint32_t,                \
      const cl_event *, cl_event *)                                                                \
    X(cl_program, clCreateProgramWithSource, cl_context, uint32_t, const char **, const size_t *,  \
      int32_t *)                                                                                   \
    X(cl_program, clCreateProgramWithBinary, cl_context, uint32_t, const cl_device_id *,           \
      const size_t *, const unsigned char **, int32_t *, int32_t *)                                \
    X(int32_t, clBuildProgram, cl_program, uint32_t, const cl_device_id *, const char *,           \
      void (*)(cl_program, void *), void *)                                                        \
    X(int32_t, clGetProgramBuildInfo, cl_program, cl_device_id, uint32_t, size_t, void *,          \
      size_t *)                                                                                    \
    X(int32_t, clGetProgramInfo, cl_program, uint32_t, size_t, void *, size_t *)                   \
    X(int32_t, clReleaseProgram, cl_program)                                                       \
    X(cl_kernel, clCreateKernel, cl_program, const char *, int32_t *)                              \
    X(int32_t, clGetKernelWorkGroupInfo, cl_kernel, cl_device_id, uint32_t, size_t, void *,        \
      size_t *)                                                                                    \
    X(int32_t, clSetKernelArg, cl_kernel, uint32_t, size_t, const void *)                          \
    X(int32_t, clReleaseKernel, cl_kernel)                                                         \
    X(int32_t, clEnqueueNDRangeKernel, cl_command_queue, cl_kernel, uint32_t, const size_t *,      \
      const size_t *, const size_t *, uint32_t, const cl_event *, cl_event *)                      \
    X(int32_t, clEnqueueMarkerWithWaitList, cl_command_queue, uint32_t, const cl_event *,          \
      cl_event *)                                                                                  \
    X(int32_t, clEnqueueBarrierWithWaitList, cl_command_queue, uint32_t, const cl_event *,         \
      cl_event *)                                                                                  \
    X(int32_t, clWaitForEvents, uint32_t, const cl_event *)                                        \
    X(int32_t, clFlush, cl_command_queue)                                                          \
    X(int32_t, clFinish, cl_command_queue)                                                         \
    X(int32_t, clGetEventInfo, cl_event, uint32_t, size_t, void *, size_t *)                       \
    X(int32_t, clRetainEvent, cl_event)                                                            \
    X(int32_t, clGetEventProfilingInfo, cl_event, uint32_t, size_t, void *, size_t *)              \
    X(int32_t, clReleaseEvent, cl_event)
/* clang-format on */

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define HP_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
    HP_OPENCL_FUNCTIONS(HP_MEMBER)
#undef HP_MEMBER
} hp_opencl_api;

#endif
