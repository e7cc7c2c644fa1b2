/* Devices, and the one interface that every backend's driver implements. */
#ifndef HP_DEVICE_DEVICE_H
#define HP_DEVICE_DEVICE_H

#include <stdbool.h>

#include "base/error.h"
#include "base/isa.h"
#include "base/text.h"
#include "base/view.h"

typedef enum { HP_BACKEND_HOST } hp_backend;

typedef struct hp_driver hp_driver;

/* A device as one call uses it. Small, and passed around by value or by const pointer. */
typedef struct {
    const hp_driver *driver;
    const char *id;
    hp_isa isa; /* the host's SIMD level, fixed for the call */
} hp_device;

typedef struct {
    char name[128];
    bool is_gpu, has_fp64;
    int64_t memory;
    int64_t parallel_items; /* how many work items run at once */
    int64_t busy_items;     /* how many a launch needs to keep it busy when their costs differ */
} hp_device_info;

enum { HP_LAUNCH_BUFFERS = 4 };

/* One run of a flat kernel: `items` independent work items. */
typedef struct {
    const char *kernel;
    int64_t items;
    hp_buffer buffers[HP_LAUNCH_BUFFERS];
    const void *arguments; /* a fixed-width struct that C and the kernel both declare */
    size_t arguments_size;
} hp_launch;

/* Operations take effect in the order of the calls; `download` returns once its bytes are there.
 * `release` and `unload` accept NULL. */
struct hp_driver {
    hp_backend backend;
    const char *name;
    void (*info)(const hp_device *device, hp_device_info *info);

    hp_status (*allocate)(const hp_device *device, size_t bytes, hp_buffer *buffer,
                          hp_error *error);
    void (*release)(const hp_device *device, hp_buffer buffer);
    hp_status (*upload)(const hp_device *device, hp_buffer to, const void *from, size_t bytes,
                        hp_error *error);
    hp_status (*download)(const hp_device *device, void *to, hp_buffer from, size_t bytes,
                          hp_error *error);

    /* The head of every program: the lane type of this precision, and the kernel qualifiers. */
    void (*prelude)(const hp_device *device, hp_dtype real, hp_text *source);
    /* All that decides the binary apart from the source: the rest of the cache's key. */
    hp_status (*describe_compiler)(const hp_device *device, hp_text *key, hp_error *error);
    hp_status (*compile)(const hp_device *device, const hp_text *source, hp_text *binary,
                         hp_error *error);
    hp_status (*load)(const hp_device *device, const hp_text *binary, void **program,
                      hp_error *error);
    void (*unload)(const hp_device *device, void *program);
    hp_status (*launch)(const hp_device *device, void *program, const hp_launch *launch,
                        hp_error *error);
};

/* The device that `device=` names. NULL means HPDEV_DEVICE, else "auto". */
hp_status hp_device_select(const char *name, hp_device *device, hp_error *error);

/* The id of each device in turn, then NULL. */
const char *hp_device_id(int index);

#endif
