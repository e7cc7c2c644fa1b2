/* Devices, and what the layers above do with them. Each operation goes to the device's driver, and
 * into the journal of the call. */
#ifndef HP_DEVICE_DEVICE_H
#define HP_DEVICE_DEVICE_H

#include <stdbool.h>

#include "base/error.h"
#include "base/isa.h"
#include "base/text.h"
#include "base/view.h"

typedef struct hp_driver hp_driver;
typedef struct hp_journal hp_journal;
typedef struct hp_tuning hp_tuning;
typedef struct hp_workspaces hp_workspaces;

/* A device as one call uses it. Small, and passed around by value or by const pointer. */
typedef struct {
    const hp_driver *driver;
    int index; /* among its driver's devices */
    char id[24];
    hp_isa isa;             /* the host's SIMD level, fixed for the call */
    hp_journal *journal;    /* may be NULL */
    const hp_tuning *trial; /* what this call alone uses instead of the device's tuning, or NULL */
    hp_workspaces *workspaces; /* where primitives keep theirs for the next one, or NULL */
} hp_device;

typedef struct {
    char name[128];
    bool is_gpu, has_fp64;
    bool is_integrated; /* its memory is the host's */
    bool uses_mma;      /* its matrix instructions have been found right, and faster */
    int64_t memory, largest_buffer;
    int64_t units;      /* threads, compute units or multiprocessors */
    int64_t busy_items; /* how many a launch needs to keep it busy when their costs differ */
    /* The SIMD width of one work item. It is 0 where kernels take the shape that suits a GPU, as
     * they do on any device under HPDEV_ISA=scalar. */
    int vector_bytes;
    int group_limit;       /* work items in a group */
    int64_t local_bytes;   /* of a group */
    int64_t private_bytes; /* of a work item; 0 if a sweep works on its records in place */
    int architecture;      /* of a CUDA device, such as 90; otherwise 0 */
    int driver_version;    /* likewise, such as 12040 */
} hp_device_info;

enum { HP_LAUNCH_BUFFERS = 4 };

/* One run of a kernel. Unused buffers are null. */
typedef struct {
    const char *kernel;
    int64_t items;
    /* A grouped kernel needs its own size here, and a multiple of it in `items`. A flat kernel
     * takes any, and 0 leaves it to the driver, which then takes each item to be a long one. */
    int group_size;
    hp_buffer buffers[HP_LAUNCH_BUFFERS];
    const void *arguments; /* a fixed-width struct that C and the kernel both declare */
    size_t arguments_size;
    void *queue; /* the side queue of overlap.h, or NULL for the device's own */
} hp_launch;

hp_device_info hp_device_describe(const hp_device *device);
/* Appends all that decides how a device that is not the host runs a given source. */
hp_status hp_device_identify(const hp_device *device, hp_text *key, hp_error *error);
/* The group that a driver gives a flat kernel, where that kernel can take it. */
int hp_device_flat_group(const hp_device_info *info);
bool hp_device_is_host(const hp_device *device);
/* Fails for float64 on a device that lacks it. */
hp_status hp_device_require_type(const hp_device *device, hp_dtype dtype, hp_error *error);
/* As hp_views_may_overlap, for two views of this device's memory. */
bool hp_device_may_overlap(const hp_device *device, const hp_view *a, const hp_view *b);

/* The operations below take effect in the order of the calls, and accept sizes of 0. A failure of
 * queued work may show in any later operation. */

/* Allocates a buffer, or takes one from the pool. It is null after a failure. */
hp_status hp_device_allocate(const hp_device *device, size_t bytes, hp_buffer *buffer,
                             hp_error *error);
/* Frees a buffer, or gives it to the pool. It may be null, or still in use by queued work. */
void hp_device_release(const hp_device *device, hp_buffer buffer);
/* The memory that is left, as far as the driver knows, after the pool has been emptied. */
hp_status hp_device_find_free(const hp_device *device, int64_t *bytes, hp_error *error);
/* These copy to and from the device. Both are done with the host's memory when they return. */
hp_status hp_device_upload(const hp_device *device, hp_buffer to, const void *from, size_t bytes,
                           hp_error *error);
hp_status hp_device_download(const hp_device *device, void *to, hp_buffer from, size_t bytes,
                             hp_error *error);
hp_status hp_device_launch(const hp_device *device, void *program, const hp_launch *launch,
                           hp_error *error);
/* Comes before a launch that takes this share of the longest. Queued work cannot be taken back, so
 * a call that heeds Ctrl-C waits whenever it has queued 0.05 s of work, and may then stop.
 * Until the call has shown the device's speed, one longest launch counts as that. */
hp_status hp_device_pace(const hp_device *device, double share, hp_error *error);
/* Sets aside the stacks that these kernels need, where those come out of the device's memory, and
 * gives their bytes. The list ends with NULL. Each success must be matched by a release. */
hp_status hp_device_hold_stacks(const hp_device *device, void *program, const char *const *kernels,
                                int64_t *bytes, hp_error *error);
void hp_device_release_stacks(const hp_device *device);
/* Ends a piece of work whose status so far is given: waits for the queue, even after a failure, and
 * returns the first failure. */
hp_status hp_device_finish(const hp_device *device, hp_status status, hp_error *error);

#endif
