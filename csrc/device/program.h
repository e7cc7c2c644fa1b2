/* Programs for any driver: their source, and their passage through the cache. */
#ifndef HP_DEVICE_PROGRAM_H
#define HP_DEVICE_PROGRAM_H

#include "device/driver.h"

/* Appends a macro to the source. */
void hp_program_define(hp_text *text, const char *name, int value);

/* Appends the head of every program: HP_HAS_FLOAT64, and the driver's prelude. Without float64 a
 * program must not name `double`, nor hold a literal of that type. */
void hp_program_begin(const hp_device *device, bool uses_float64, hp_text *text);

/* Defines `real`, and `lane` as `width` of them: at most what the device's vectors hold. */
void hp_program_add_lanes(const hp_device *device, hp_dtype real, int width, hp_text *text);

/* Takes the program from the cache, or else compiles it and keeps it there. One that is only
 * looked up, and is not in the cache, is left NULL. One that is tried out is in `program` by then,
 * and stays there if it fails. */
hp_status hp_program_load(const hp_device *device, const hp_program_source *source, void **program,
                          hp_error *error);
/* Unloads a program, which may be NULL. */
void hp_program_unload(const hp_device *device, void *program);

/* The largest group that this kernel can run in. Not for the host, which has no groups. */
hp_status hp_program_group_limit(const hp_device *device, void *program, const char *kernel,
                                 int *limit, hp_error *error);

typedef void (*hp_program_writer)(const hp_device *device, const void *context, hp_text *text);

/* A program that stays loaded, for all threads, as long as the process lives. On one device a name
 * always stands for the same source, so `write` runs only the first time. */
hp_status hp_program_share(const hp_device *device, const char *name, hp_program_writer write,
                           const void *context, void **program, hp_error *error);

#endif
