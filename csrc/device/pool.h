/* A device's idle buffers, kept for the next call that needs their sizes. On a GPU, both allocating
 * and freeing cost as much as a small product, and freeing also waits for the queue.
 *
 * A buffer may come back while queued work still uses it. That is safe because its next user's work
 * follows in the same queue. Work on any other queue must first follow a mark in that one. */
#ifndef HP_DEVICE_POOL_H
#define HP_DEVICE_POOL_H

#include "base/os.h"
#include "device/device.h"

enum { HP_MOST_IDLE_BUFFERS = 64 };

typedef struct {
    hp_os_lock lock;
    int count;
    hp_buffer idle[HP_MOST_IDLE_BUFFERS]; /* the oldest first */
} hp_pool;

/* The most bytes that may lie idle on this device. */
hp_status hp_pool_cap(const hp_device *device, int64_t *bytes, hp_error *error);

/* Takes a buffer of exactly this size, so that a memory checker still sees its end. */
bool hp_pool_take(const hp_device *device, size_t bytes, hp_buffer *buffer);
/* Keeps a buffer, and frees the oldest ones to stay under the cap. One larger than the cap is
 * itself freed. */
void hp_pool_give(const hp_device *device, hp_buffer buffer);
/* Frees all the idle buffers, and returns whether there were any. */
bool hp_pool_empty(const hp_device *device);

#endif
