/* Copies and kernels on a second queue, beside the device's own, which is meant where a queue is
 * NULL. A driver may have no second queue: then queues and marks stay NULL, memory is not pinned,
 * and each copy has ended when it returns, so the same calls work without overlap. */
#ifndef HP_DEVICE_OVERLAP_H
#define HP_DEVICE_OVERLAP_H

#include "device/device.h"

/* Host memory that a device copies to and from on its own. */
typedef struct {
    void *address, *handle;
} hp_pinned;

typedef struct {
    hp_buffer buffer;
    void *host; /* pinned, for a copy on a second queue */
    size_t bytes;
    bool downloads;
} hp_transfer;

/* The next three functions make a queue, pinned memory and a mark. After a failure the result is
 * null, and the functions that free them accept null. */
hp_status hp_overlap_open(const hp_device *device, void **queue, hp_error *error);
hp_status hp_overlap_pin(const hp_device *device, void *queue, size_t bytes, hp_pinned *pinned,
                         hp_error *error);
/* Puts a new mark in the queue, and frees the old one in `mark`. A mark is reached once all the
 * work queued before it has ended. */
hp_status hp_overlap_mark(const hp_device *device, void *queue, void **mark, hp_error *error);

void hp_overlap_close(const hp_device *device, void *queue);
/* Waits for the queue, and then frees the pinned memory. */
void hp_overlap_unpin(const hp_device *device, void *queue, hp_pinned pinned);
void hp_overlap_free_mark(const hp_device *device, void *mark);

/* Queues a copy without waiting for it. Its buffer must not be released before it has ended. */
hp_status hp_overlap_copy(const hp_device *device, void *queue, const hp_transfer *transfer,
                          hp_error *error);
/* The first makes later work in the queue wait for the mark, and the second makes the host wait for
 * it. The mark may be NULL. */
hp_status hp_overlap_follow(const hp_device *device, void *queue, void *mark, hp_error *error);
hp_status hp_overlap_reach(const hp_device *device, void *mark, hp_error *error);

/* Has the device begin what is in its own queue, which OpenCL may hold back until the host waits.
 */
hp_status hp_overlap_begin(const hp_device *device, hp_error *error);

/* A device has one side queue for kernels, which all threads share. Where it can, the device gives
 * them precedence. A fork makes later work there follow all that is in the device's own queue. Each
 * that succeeds must be matched by a join, which does the reverse, even after a failure, and
 * returns the first failure. */
hp_status hp_overlap_fork(const hp_device *device, void **queue, hp_error *error);
hp_status hp_overlap_join(const hp_device *device, void *queue, hp_status status, hp_error *error);

/* Does what hp_device_finish does, for both queues. That function alone would read the timers of
 * copies too early. */
hp_status hp_overlap_finish(const hp_device *device, void *queue, hp_status status,
                            hp_error *error);

#endif
