/* Keeps and hands out idle buffers. Freeing may wait, and so is never done under the lock. */
#include "device/pool.h"

#include <string.h>

#include "base/integer.h"
#include "base/variables.h"
#include "device/driver.h"
#include "device/registry.h"

hp_status hp_pool_cap(const hp_device *device, int64_t *bytes, hp_error *error) {
    *bytes = hp_min(hp_device_describe(device).memory / 16, 1 << 30);
    return hp_read_megabytes("HPDEV_POOL_MB", bytes, error);
}

static hp_buffer remove_at(hp_pool *pool, int place) {
    const hp_buffer removed = pool->idle[place];
    pool->count--;
    memmove(&pool->idle[place], &pool->idle[place + 1], (pool->count - place) * sizeof removed);
    return removed;
}

bool hp_pool_take(const hp_device *device, size_t bytes, hp_buffer *buffer) {
    hp_pool *pool = &hp_registry_state(device)->pool;
    hp_os_lock_take(&pool->lock);
    int place = pool->count - 1;
    while (place >= 0 && pool->idle[place].bytes != (int64_t)bytes)
        place--;
    if (place >= 0)
        *buffer = remove_at(pool, place);
    hp_os_lock_release(&pool->lock);
    return place >= 0;
}

static int64_t idle_bytes(const hp_pool *pool) {
    int64_t bytes = 0;
    for (int i = 0; i < pool->count; i++)
        bytes += pool->idle[i].bytes;
    return bytes;
}

/* Frees the oldest buffers until the rest take at most `room` bytes, and adds one unless it is
 * NULL. Returns how many it freed. */
static int renew(const hp_device *device, int64_t room, const hp_buffer *added) {
    hp_pool *pool = &hp_registry_state(device)->pool;
    hp_buffer removed[HP_MOST_IDLE_BUFFERS];
    int count = 0;
    hp_os_lock_take(&pool->lock);
    while (idle_bytes(pool) > room || pool->count == HP_MOST_IDLE_BUFFERS)
        removed[count++] = remove_at(pool, 0);
    if (added)
        pool->idle[pool->count++] = *added;
    hp_os_lock_release(&pool->lock);
    for (int i = 0; i < count; i++)
        device->driver->release(device, removed[i]);
    return count;
}

void hp_pool_give(const hp_device *device, hp_buffer buffer) {
    int64_t cap = 0;
    hp_error ignored; /* the next allocation reports it */
    if (hp_pool_cap(device, &cap, &ignored) == HP_OK && buffer.bytes <= cap)
        renew(device, cap - buffer.bytes, &buffer);
    else
        device->driver->release(device, buffer);
}

bool hp_pool_empty(const hp_device *device) {
    return !hp_device_is_host(device) && !hp_registry_is_inherited(device->driver) &&
           renew(device, 0, NULL) > 0;
}
