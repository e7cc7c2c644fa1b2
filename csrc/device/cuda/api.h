/* The part of CUDA's driver API and of NVRTC that hpdev uses, so that building needs no toolkit. A
 * test holds each declaration against the real headers, where a constant has no HP_ before its
 * name. */
#ifndef HP_DEVICE_CUDA_API_H
#define HP_DEVICE_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
/* NOLINTNEXTLINE(bugprone-reserved-identifier): NVRTC's own tag */
typedef struct _nvrtcProgram *nvrtcProgram;

enum {
    HP_CUDA_ERROR_OUT_OF_MEMORY = 2,
    HP_CUDA_ERROR_NOT_INITIALIZED = 3,
    HP_CUDA_ERROR_STUB_LIBRARY = 34,
    HP_CUDA_ERROR_DEVICE_UNAVAILABLE = 46,
    HP_CUDA_ERROR_NO_DEVICE = 100,
    HP_CUDA_ERROR_INVALID_DEVICE = 101,
    HP_CUDA_ERROR_ECC_UNCORRECTABLE = 214,
    HP_CUDA_ERROR_CONTAINED = 226,
    HP_CUDA_ERROR_ILLEGAL_ADDRESS = 700,
    HP_CUDA_ERROR_LAUNCH_TIMEOUT = 702,
    HP_CUDA_ERROR_CONTEXT_IS_DESTROYED = 709,
    HP_CUDA_ERROR_ASSERT = 710,
    HP_CUDA_ERROR_HARDWARE_STACK_ERROR = 714,
    HP_CUDA_ERROR_ILLEGAL_INSTRUCTION = 715,
    HP_CUDA_ERROR_MISALIGNED_ADDRESS = 716,
    HP_CUDA_ERROR_INVALID_ADDRESS_SPACE = 717,
    HP_CUDA_ERROR_INVALID_PC = 718,
    HP_CUDA_ERROR_LAUNCH_FAILED = 719,
    HP_CUDA_ERROR_TENSOR_MEMORY_LEAK = 721,
    HP_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803,
    HP_CUDA_ERROR_MPS_CLIENT_TERMINATED = 810,
    HP_CUDA_ERROR_EXTERNAL_DEVICE = 911,

    HP_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    HP_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
    HP_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    HP_CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
    HP_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    HP_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    HP_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    HP_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    HP_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    HP_CU_LIMIT_STACK_SIZE = 0,
    HP_CU_STREAM_DEFAULT = 0,
    HP_CU_STREAM_NON_BLOCKING = 1,
    HP_CU_EVENT_DEFAULT = 0,
    HP_CU_EVENT_DISABLE_TIMING = 2,
};

/* These are the symbols that cuda.h maps the plain names to, which are themselves older functions.
 * The exception is cuEventElapsedTime: drivers before CUDA 12.8 lack its _v2. */
/* clang-format off */
#define HP_CUDA_FUNCTIONS(X)                                                                       \
    X(uint32_t, cuInit, unsigned)                                                                  \
    X(uint32_t, cuDriverGetVersion, int *)                                                         \
    X(uint32_t, cuGetErrorString, uint32_t, const char **)                                         \
    X(uint32_t, cuDeviceGetCount, int *)                                                           \
    X(uint32_t, cuDeviceGet, CUdevice *, int)                                                      \
    X(uint32_t, cuDeviceGetName, char *, int, CUdevice)                                            \
    X(uint32_t, cuDeviceGetAttribute, int *, uint32_t, CUdevice)                                   \
    X(uint32_t, cuDeviceTotalMem_v2, size_t *, CUdevice)                                           \
    X(uint32_t, cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                                   \
    X(uint32_t, cuDevicePrimaryCtxRelease_v2, CUdevice)                                            \
    X(uint32_t, cuCtxGetId, CUcontext, unsigned long long *)                                       \
    X(uint32_t, cuCtxPushCurrent_v2, CUcontext)                                                    \
    X(uint32_t, cuCtxPopCurrent_v2, CUcontext *)                                                   \
    X(uint32_t, cuCtxGetLimit, size_t *, uint32_t)                                                 \
    X(uint32_t, cuCtxSetLimit, uint32_t, size_t)                                                   \
    X(uint32_t, cuStreamCreate, CUstream *, unsigned)                                              \
    X(uint32_t, cuStreamCreateWithPriority, CUstream *, unsigned, int)                             \
    X(uint32_t, cuStreamSynchronize, CUstream)                                                     \
    X(uint32_t, cuStreamWaitEvent, CUstream, CUevent, unsigned)                                    \
    X(uint32_t, cuStreamDestroy_v2, CUstream)                                                      \
    X(uint32_t, cuMemHostAlloc, void **, size_t, unsigned)                                         \
    X(uint32_t, cuMemFreeHost, void *)                                                             \
    X(uint32_t, cuMemAlloc_v2, CUdeviceptr *, size_t)                                              \
    X(uint32_t, cuMemFree_v2, CUdeviceptr)                                                         \
    X(uint32_t, cuMemGetInfo_v2, size_t *, size_t *)                                               \
    X(uint32_t, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, size_t, CUstream)                 \
    X(uint32_t, cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, size_t, CUstream)                       \
    X(uint32_t, cuModuleLoadData, CUmodule *, const void *)                                        \
    X(uint32_t, cuModuleUnload, CUmodule)                                                          \
    X(uint32_t, cuModuleGetFunction, CUfunction *, CUmodule, const char *)                         \
    X(uint32_t, cuFuncGetAttribute, int *, uint32_t, CUfunction)                                   \
    X(uint32_t, cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,      \
      unsigned, unsigned, CUstream, void **, void **)                                              \
    X(uint32_t, cuEventCreate, CUevent *, unsigned)                                                \
    X(uint32_t, cuEventRecord, CUevent, CUstream)                                                  \
    X(uint32_t, cuEventSynchronize, CUevent)                                                       \
    X(uint32_t, cuEventElapsedTime, float *, CUevent, CUevent)                                     \
    X(uint32_t, cuEventDestroy_v2, CUevent)

#define HP_NVRTC_FUNCTIONS(X)                                                                      \
    X(const char *, nvrtcGetErrorString, uint32_t)                                                 \
    X(uint32_t, nvrtcVersion, int *, int *)                                                        \
    X(uint32_t, nvrtcGetNumSupportedArchs, int *)                                                  \
    X(uint32_t, nvrtcGetSupportedArchs, int *)                                                     \
    X(uint32_t, nvrtcCreateProgram, nvrtcProgram *, const char *, const char *, int,               \
      const char *const *, const char *const *)                                                    \
    X(uint32_t, nvrtcCompileProgram, nvrtcProgram, int, const char *const *)                       \
    X(uint32_t, nvrtcGetProgramLogSize, nvrtcProgram, size_t *)                                    \
    X(uint32_t, nvrtcGetProgramLog, nvrtcProgram, char *)                                          \
    X(uint32_t, nvrtcGetCUBINSize, nvrtcProgram, size_t *)                                         \
    X(uint32_t, nvrtcGetCUBIN, nvrtcProgram, char *)                                               \
    X(uint32_t, nvrtcDestroyProgram, nvrtcProgram *)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define HP_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct {
    HP_CUDA_FUNCTIONS(HP_MEMBER)
} hp_cuda_api;

typedef struct {
    HP_NVRTC_FUNCTIONS(HP_MEMBER)
} hp_nvrtc_api;
#undef HP_MEMBER

#endif
