/* The one interface that every backend implements. Other layers go through device.h and program.h.
 */
#ifndef HP_DEVICE_DRIVER_H
#define HP_DEVICE_DRIVER_H

#include "device/device.h"
#include "device/overlap.h"

enum { HP_MAX_DEVICES = 64 }; /* of one driver */

typedef struct {
    const char *name; /* for profiles */
    hp_text text;
    bool flushes_subnormals; /* where the device can */
    bool is_only_looked_up;  /* in the cache, and not compiled */
    /* May be NULL. Tries a program that has just been compiled, before the cache gets it. The cache
     * does not get it after a failure, or if this clears `was_tried`. */
    hp_status (*try_out)(void *context, bool *was_tried, hp_error *error);
    void *context;
} hp_program_source;

/* The result of a compilation. A driver that has the program loaded already need not give a
 * binary. */
typedef struct {
    hp_text binary;
    void *program;
} hp_compiled;

enum {
    /* A group of this size fits however many registers a kernel takes, and a slow item holds up
     * only one other warp. */
    HP_FLAT_GROUP_ON_GPU = 64,
    HP_BUSY_ITEMS_PER_GPU_UNIT = 16384,
    HP_BUSY_ITEMS_PER_CPU_UNIT = 128,
};

/* The error of an allocation that does not fit beside the bytes in use. */
hp_status hp_fail_device_full(const hp_device *device, size_t needed, size_t in_use,
                              hp_error *error);

/* The words that complete the message "could not ..." for a copy. */
static inline const char *hp_transfer_action(const hp_transfer *transfer) {
    return transfer->downloads ? "send an array back" : "receive an array";
}

/* The operations by which a driver does two things at once; overlap.h describes each. Only
 * `mark` and `follow` accept a NULL queue, and an operation that fails leaves its result as it
 * was. */
typedef struct {
    hp_status (*open)(const hp_device *device, void **queue, hp_error *error);
    void (*close)(const hp_device *device, void *queue);
    hp_status (*wait)(const hp_device *device, void *queue, hp_error *error);
    hp_status (*pin)(const hp_device *device, void *queue, size_t bytes, hp_pinned *pinned,
                     hp_error *error);
    void (*unpin)(const hp_device *device, void *queue, hp_pinned pinned);
    hp_status (*copy)(const hp_device *device, void *queue, const hp_transfer *transfer,
                      void **timer, hp_error *error);
    hp_status (*mark)(const hp_device *device, void *queue, void **mark, hp_error *error);
    void (*free_mark)(const hp_device *device, void *mark);
    hp_status (*follow)(const hp_device *device, void *queue, void *mark, hp_error *error);
    hp_status (*reach)(const hp_device *device, void *mark, hp_error *error);
} hp_overlap_driver;

/* Each device has one in-order queue, which all threads share. The rules of device.h hold here too,
 * but no size is 0, and no buffer to release or program to unload is null.
 *
 * Where an operation is given a `timer` that is not NULL, a driver with a clock of its own leaves a
 * new timer there if the operation succeeds. It calls a vendor's library only inside HP_INSIDE of
 * registry.h, which already surrounds `discover` and `open`. */
struct hp_driver {
    const char *name;
    const char *prefix;  /* of its devices' ids */
    const char *prelude; /* the file of kernels/ that heads every program */
    const char *lanes;   /* the one that defines `lane` */
    bool has_addresses;  /* else its handles are opaque, and different ones never overlap */

    /* The registry calls these two under its lock, and again only after a failure. `discover` opens
     * the libraries and finds at least one device, whose `info` is then known. Only `open` takes
     * any of a device's resources. */
    hp_status (*discover)(int *count, hp_error *error);
    hp_status (*open)(const hp_device *device, hp_error *error);
    void (*info)(const hp_device *device, hp_device_info *info);
    /* May be NULL. Fails for a device that is known to be unusable even before it is opened. */
    hp_status (*check)(const hp_device *device, hp_error *error);

    hp_status (*allocate)(const hp_device *device, size_t bytes, hp_buffer *buffer,
                          hp_error *error);
    void (*release)(const hp_device *device, hp_buffer buffer);
    /* May be NULL. Asks how much memory is left, and takes none. */
    hp_status (*find_free)(const hp_device *device, int64_t *bytes, hp_error *error);
    hp_status (*upload)(const hp_device *device, hp_buffer to, const void *from, size_t bytes,
                        void **timer, hp_error *error);
    hp_status (*download)(const hp_device *device, void *to, hp_buffer from, size_t bytes,
                          void **timer, hp_error *error);

    /* Appends all that decides the binary apart from the source, which is the rest of the cache's
     * key. */
    hp_status (*describe_compiler)(const hp_device *device, hp_text *key, hp_error *error);
    hp_status (*compile)(const hp_device *device, const hp_program_source *source,
                         hp_compiled *compiled, hp_error *error);
    hp_status (*load)(const hp_device *device, const hp_text *binary, void **program,
                      hp_error *error);
    void (*unload)(const hp_device *device, void *program);
    /* The largest group that this kernel can run in, which may be below the device's limit. */
    hp_status (*group_limit)(const hp_device *device, void *program, const char *kernel, int *limit,
                             hp_error *error);
    /* Both may be NULL. */
    hp_status (*hold_stacks)(const hp_device *device, void *program, const char *const *kernels,
                             int64_t *bytes, hp_error *error);
    void (*release_stacks)(const hp_device *device);
    hp_status (*launch)(const hp_device *device, void *program, const hp_launch *launch,
                        void **timer, hp_error *error);
    hp_status (*wait)(const hp_device *device, hp_error *error);

    /* Reads a timer after a `wait`: when the operation began, in seconds after the one that
     * `origin` timed, and how long it took. Returns false if the device cannot say. */
    bool (*read_timer)(const hp_device *device, void *timer, void *origin, double *start,
                       double *seconds);
    void (*free_timer)(const hp_device *device, void *timer);

    const hp_overlap_driver *overlap; /* may be NULL */
};

#endif
