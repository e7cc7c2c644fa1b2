/* The host as a device: the system's C compiler, and OpenMP threads. */
#ifndef HP_DEVICE_HOST_H
#define HP_DEVICE_HOST_H

#include "base/os.h"
#include "device/driver.h"

extern const hp_driver hp_host_driver;

/* Finds the compiler: HPDEV_CC, else the first of cc, gcc and clang on PATH, else the Zig that
 * Python has offered. */
hp_status hp_host_find_compiler(char path[HP_PATH_SIZE], hp_error *error);

/* The driver's entries that host_compiler.c provides. */
hp_status hp_host_describe_compiler(const hp_device *device, hp_text *key, hp_error *error);
hp_status hp_host_compile(const hp_device *device, const hp_program_source *source,
                          hp_compiled *compiled, hp_error *error);

/* The entries that host_programs.c provides. The last finds a kernel in a loaded program, or gives
 * NULL. */
hp_status hp_host_load(const hp_device *device, const hp_text *binary, void **program,
                       hp_error *error);
void hp_host_unload(const hp_device *device, void *program);
/* Unloads the programs that no job uses. Until then, Windows cannot delete their files. */
void hp_host_close_idle(void);
void *hp_host_find_kernel(const void *program, const char *name);

#endif
