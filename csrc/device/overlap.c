/* Passes work to a driver's second queue, or does it at once if it has none. */
#include "device/overlap.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/os.h"
#include "device/driver.h"
#include "device/journal.h"
#include "device/registry.h"

hp_status hp_overlap_open(const hp_device *device, void **queue, hp_error *error) {
    *queue = NULL;
    return device->driver->overlap ? device->driver->overlap->open(device, queue, error) : HP_OK;
}

void hp_overlap_close(const hp_device *device, void *queue) {
    if (queue)
        device->driver->overlap->close(device, queue);
}

hp_status hp_overlap_pin(const hp_device *device, void *queue, size_t bytes, hp_pinned *pinned,
                         hp_error *error) {
    *pinned = (hp_pinned){0};
    if (!queue) {
        pinned->address = hp_os_allocate(bytes);
        return pinned->address ? HP_OK : hp_fail_memory(error, "arrays on their way to a device");
    }
    hp_event event = hp_journal_begin(device, HP_EVENT_ALLOC, "pinned", bytes);
    return hp_journal_end(device, &event,
                          device->driver->overlap->pin(device, queue, bytes, pinned, error));
}

void hp_overlap_unpin(const hp_device *device, void *queue, hp_pinned pinned) {
    if (!queue)
        hp_os_free(pinned.address);
    else if (pinned.address)
        device->driver->overlap->unpin(device, queue, pinned);
}

hp_status hp_overlap_copy(const hp_device *device, void *queue, const hp_transfer *transfer,
                          hp_error *error) {
    const size_t bytes = transfer->bytes;
    if (!queue || bytes == 0)
        return transfer->downloads
                   ? hp_device_download(device, transfer->host, transfer->buffer, bytes, error)
                   : hp_device_upload(device, transfer->buffer, transfer->host, bytes, error);
    hp_event event = hp_journal_begin_copy(device, transfer->downloads, bytes);
    void **timer = hp_journal_timer(device, &event);
    return hp_journal_end(device, &event,
                          device->driver->overlap->copy(device, queue, transfer, timer, error));
}

hp_status hp_overlap_mark(const hp_device *device, void *queue, void **mark, hp_error *error) {
    hp_overlap_free_mark(device, *mark);
    *mark = NULL;
    return device->driver->overlap ? device->driver->overlap->mark(device, queue, mark, error)
                                   : HP_OK;
}

void hp_overlap_free_mark(const hp_device *device, void *mark) {
    if (mark)
        device->driver->overlap->free_mark(device, mark);
}

hp_status hp_overlap_follow(const hp_device *device, void *queue, void *mark, hp_error *error) {
    return mark ? device->driver->overlap->follow(device, queue, mark, error) : HP_OK;
}

hp_status hp_overlap_reach(const hp_device *device, void *mark, hp_error *error) {
    return mark ? device->driver->overlap->reach(device, mark, error) : HP_OK;
}

hp_status hp_overlap_begin(const hp_device *device, hp_error *error) {
    void *mark = NULL;
    HP_TRY(hp_overlap_mark(device, NULL, &mark, error));
    hp_overlap_free_mark(device, mark);
    return HP_OK;
}

static hp_status put_in_order(const hp_device *device, void *earlier, void *later,
                              hp_error *error) {
    void *mark = NULL;
    HP_TRY(hp_overlap_mark(device, earlier, &mark, error));
    const hp_status status = hp_overlap_follow(device, later, mark, error);
    hp_overlap_free_mark(device, mark);
    return status;
}

hp_status hp_overlap_fork(const hp_device *device, void **queue, hp_error *error) {
    hp_device_state *state = hp_registry_state(device);
    if (!state->side_queue) {
        void *opened = NULL, *none = NULL;
        HP_TRY(hp_overlap_open(device, &opened, error));
        if (!atomic_compare_exchange_strong(&state->side_queue, &none, opened))
            hp_overlap_close(device, opened);
    }
    HP_TRY(put_in_order(device, NULL, state->side_queue, error));
    *queue = state->side_queue;
    return HP_OK;
}

hp_status hp_overlap_join(const hp_device *device, void *queue, hp_status status, hp_error *error) {
    hp_error later;
    const hp_status joined = put_in_order(device, queue, NULL, status == HP_OK ? error : &later);
    if (joined != HP_OK) /* the caller is about to free what that work uses */
        device->driver->overlap->wait(device, queue, &later);
    return status == HP_OK ? joined : status;
}

hp_status hp_overlap_finish(const hp_device *device, void *queue, hp_status status,
                            hp_error *error) {
    hp_error later;
    const hp_status waited =
        queue ? device->driver->overlap->wait(device, queue, status == HP_OK ? error : &later)
              : HP_OK;
    return hp_device_finish(device, status == HP_OK ? waited : status, error);
}
