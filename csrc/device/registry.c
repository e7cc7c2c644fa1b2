/* The table of backends. Each is opened on first use, and guarded at forks and at exit. */
#include "device/registry.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/os.h"
#include "device/cuda/cuda.h"
#include "device/host.h"
#include "device/omp/offload.h"
#include "device/opencl/opencl.h"

/* The state of one backend. The host has none: it needs no lock, so nothing that a GPU's driver
 * does can hold it up. */
typedef struct {
    const hp_driver *driver;
    hp_os_lock lock;
    _Atomic int64_t process; /* the last one to look for the libraries */
    _Atomic int count;       /* 0 until they are found */
    _Atomic int entered;     /* entries that have not been left */
    _Atomic bool is_open[HP_MAX_DEVICES];
} backend;

static backend backends[] = {
    {.driver = &hp_opencl_driver},
    {.driver = &hp_cuda_driver},
    {.driver = &hp_omp_driver},
};
enum { BACKENDS = sizeof backends / sizeof *backends };

static hp_device_state states[BACKENDS][HP_MAX_DEVICES];

static _Atomic bool is_closed;
static hp_os_lock closure; /* held for good from then on */
static _Thread_local int depth;

static backend *backend_of(const char *id) {
    const size_t length = strcspn(id, ":");
    for (int i = 0; i < BACKENDS; i++) {
        const char *prefix = backends[i].driver->prefix;
        if (strlen(prefix) == length && strncmp(id, prefix, length) == 0)
            return &backends[i];
    }
    return NULL;
}

static backend *backend_with(const hp_driver *driver) {
    for (int i = 0; i < BACKENDS; i++)
        if (backends[i].driver == driver)
            return &backends[i];
    return NULL;
}

hp_device_state *hp_registry_state(const hp_device *device) {
    return &states[backend_with(device->driver) - backends][device->index];
}

bool hp_registry_empty_pools(void) {
    bool had_any = false;
    for (const backend *self = backends; self < backends + BACKENDS; self++)
        for (int index = 0; index < self->count; index++)
            had_any |= hp_pool_empty(&(hp_device){.driver = self->driver, .index = index});
    return had_any;
}

/* A backend counts as inherited if the parent had found its devices, or was inside it at the fork
 * and so may hold its lock. A search that failed leaves nothing behind. */
bool hp_registry_is_inherited(const hp_driver *driver) {
    const backend *self = backend_with(driver);
    return self && (self->count || self->entered) && self->process != hp_os_process();
}

const hp_driver *hp_registry_enter(const hp_driver *driver) {
    backend *self = backend_with(driver);
    self->entered++;
    if (depth++ == 0 && is_closed) {
        self->entered--;
        hp_os_lock_take(&closure);
    }
    return driver;
}

void hp_registry_leave(const hp_driver *const *driver) {
    depth--;
    backend_with(*driver)->entered--;
}

static void wait_for_devices(const backend *self) {
    hp_error ignored;
    for (int index = 0; index < self->count; index++)
        if (self->is_open[index])
            self->driver->wait(&(hp_device){.driver = self->driver, .index = index}, &ignored);
}

void hp_registry_close(void) {
    hp_os_lock_take(&closure);
    is_closed = true;
    depth++; /* this thread may still free an array that another library has borrowed */
    for (const backend *self = backends; self < backends + BACKENDS; self++) {
        if (hp_registry_is_inherited(self->driver))
            continue;
        while (self->entered)
            hp_os_yield();
        wait_for_devices(self);
    }
}

static hp_status count_devices(backend *self, int *count, hp_error *error) {
    if (hp_registry_is_inherited(self->driver))
        return hp_fail(error, HP_ERROR_DEVICE,
                       "%s cannot be used after a fork from a process that has used it. Start "
                       "workers with multiprocessing's 'spawn' or 'forkserver'",
                       self->driver->prefix);
    if ((*count = self->count))
        return HP_OK;
    self->process = hp_os_process();
    HP_INSIDE(self->driver);
    hp_os_lock_take(&self->lock);
    *count = self->count;
    const hp_status status = *count ? HP_OK : self->driver->discover(count, error);
    self->count = status == HP_OK ? *count : 0;
    hp_os_lock_release(&self->lock);
    return status;
}

hp_status hp_registry_count(const char *name, int *count, hp_error *error) {
    *count = 1;
    if (strcmp(name, hp_host_driver.prefix) == 0)
        return HP_OK;
    backend *self = backend_of(name);
    return self ? count_devices(self, count, error)
                : hp_fail(error, HP_ERROR_DEVICE, "this version of hpdev has no such backend");
}

hp_status hp_registry_find(const char *id, hp_device *device, hp_error *error) {
    *device = (hp_device){.driver = &hp_host_driver, .id = "cpu"};
    HP_TRY(hp_isa_select(&device->isa, error));
    if (strcmp(id, device->id) == 0)
        return HP_OK;
    int count = 0;
    const backend *self = backend_of(id);
    HP_TRY(hp_registry_count(id, &count, error));
    for (int index = 0; self && index < count; index++) {
        device->driver = self->driver;
        device->index = index;
        snprintf(device->id, sizeof device->id, "%s:%d", self->driver->prefix, index);
        if (strcmp(id, device->id) == 0)
            return HP_OK;
    }
    return hp_fail(error, HP_ERROR_DEVICE, "there is no device '%s'", id);
}

hp_status hp_registry_check(const hp_device *device, hp_error *error) {
    return device->driver->check ? device->driver->check(device, error) : HP_OK;
}

hp_status hp_registry_open(const char *id, hp_device *device, hp_error *error) {
    HP_TRY(hp_registry_find(id, device, error));
    if (hp_device_is_host(device))
        return HP_OK;
    HP_TRY(hp_registry_check(device, error));
    backend *self = backend_with(device->driver);
    if (self->is_open[device->index])
        return HP_OK;
    HP_INSIDE(self->driver);
    hp_os_lock_take(&self->lock);
    const hp_status status =
        self->is_open[device->index] ? HP_OK : self->driver->open(device, error);
    self->is_open[device->index] = status == HP_OK;
    hp_os_lock_release(&self->lock);
    return status;
}
