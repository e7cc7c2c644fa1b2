/* The CUDA driver, and what its files share. */
#ifndef HP_DEVICE_CUDA_CUDA_H
#define HP_DEVICE_CUDA_CUDA_H

#include "device/cuda/api.h"
#include "device/driver.h"

extern const hp_driver hp_cuda_driver;
extern const hp_overlap_driver hp_cuda_overlap;

typedef struct hp_nvrtc hp_nvrtc;

/* One CUDA device. Its fields are set under the registry's lock, and then never change. */
typedef struct {
    CUdevice id;
    int driver_version; /* the newest CUDA that the driver runs, such as 12040 */
    hp_device_info info;
    int64_t resident_threads; /* the most that it holds at once */
    const hp_nvrtc *nvrtc;
    CUcontext context; /* these three, once it is open */
    unsigned long long context_id;
    CUstream stream;
} hp_cuda_device;

extern hp_cuda_api hp_cu;
const hp_cuda_device *hp_cuda_of(const hp_device *device);

static inline CUdeviceptr hp_cuda_address(hp_buffer buffer) {
    return (uintptr_t)buffer.handle + (CUdeviceptr)buffer.offset;
}

/* errors.c. Turns a driver's code into a status, which is HP_OK for 0. `action` completes the
 * message "could not ...". */
hp_status hp_cuda_check(const hp_device *device, uint32_t code, const char *action,
                        hp_error *error);
hp_status hp_cuda_check_discovery(uint32_t code, const char *library, hp_error *error);

/* scope.c. A scope is the time between hp_cuda_enter and hp_cuda_leave, in which the device's
 * context is current on this thread. Afterwards the earlier context, which may be another
 * library's, is current again. */
typedef struct {
    CUstream stream; /* that it times and waits for */
    uint32_t code;   /* the first failure */
    bool has_pushed;
    void **timer;
} hp_cuda_scope;

/* Opens a scope on a stream, or on the device's own for NULL. The caller must leave the scope even
 * if this fails. */
hp_cuda_scope hp_cuda_enter(const hp_device *device, CUstream stream);
/* Times what the rest of the scope queues, unless `timer` is NULL. */
void hp_cuda_start_timer(hp_cuda_scope *scope, void **timer);
/* Both return the scope's first failure. The second waits for the queue even after one. */
uint32_t hp_cuda_leave(hp_cuda_scope *scope);
uint32_t hp_cuda_wait_and_leave(hp_cuda_scope *scope);
/* Waits for the scope's stream, before the caller frees something that queued work may still use.
 * Returns whether the context is current, so that it can be freed. */
bool hp_cuda_drain(const hp_cuda_scope *scope);

bool hp_cuda_read_timer(const hp_device *device, void *timer, void *origin, double *start,
                        double *seconds);
void hp_cuda_free_timer(const hp_device *device, void *timer);

/* driver.c. These work on the device's own stream or on the second one. */
hp_status hp_cuda_copy(const hp_device *device, void *stream, const hp_transfer *transfer,
                       void **timer, hp_error *error);
hp_status hp_cuda_wait(const hp_device *device, void *stream, hp_error *error);

/* The driver's entries that devices.c provides. */
hp_status hp_cuda_discover(int *count, hp_error *error);
hp_status hp_cuda_open(const hp_device *device, hp_error *error);
void hp_cuda_info(const hp_device *device, hp_device_info *info);

/* The driver's entries that stacks.c provides. */
hp_status hp_cuda_hold_stacks(const hp_device *device, void *program, const char *const *kernels,
                              int64_t *bytes, hp_error *error);
void hp_cuda_release_stacks(const hp_device *device);

/* compiler.c. Gives each device an NVRTC, if possible one that serves it. Fails if there is none.
 */
hp_status hp_cuda_find_compilers(hp_cuda_device *devices, int count, hp_error *error);
/* Says why the device's NVRTC does not serve it. */
hp_status hp_cuda_check_compiler(const hp_device *device, hp_error *error);
hp_status hp_cuda_describe_compiler(const hp_device *device, hp_text *key, hp_error *error);
hp_status hp_cuda_compile(const hp_device *device, const hp_program_source *source,
                          hp_compiled *compiled, hp_error *error);

#endif
