/* Programs for any driver, compiled once and kept on disk. */
#ifndef HP_DEVICE_CACHE_H
#define HP_DEVICE_CACHE_H

#include "base/os.h"
#include "device/device.h"

/* Why a program could not be kept, for the caller to pass on; empty if it was. */
typedef struct {
    char text[HP_PATH_SIZE + 256];
} hp_cache_notice;

/* HPDEV_CACHE_DIR, else hpdev under XDG_CACHE_HOME or ~/.cache. False if none of them is set. */
bool hp_cache_folder(char path[HP_PATH_SIZE]);

/* Loads the program from the cache, or else compiles it and keeps it there. */
hp_status hp_cache_load_program(const hp_device *device, const hp_text *source, void **program,
                                hp_cache_notice *notice, hp_error *error);

#endif
