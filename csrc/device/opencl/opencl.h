/* The OpenCL driver, and what its files share. */
#ifndef HP_DEVICE_OPENCL_OPENCL_H
#define HP_DEVICE_OPENCL_OPENCL_H

#include "device/driver.h"
#include "device/opencl/api.h"

extern const hp_driver hp_opencl_driver;
extern const hp_overlap_driver hp_opencl_overlap;

/* All of this is set under the registry's lock, and then never changes. */
typedef struct {
    cl_platform_id platform;
    cl_device_id id;
    hp_device_info info;
    bool rounds_float32_exactly; /* divisions and roots, if it is asked to */
    char versions[768];          /* of the platform, the device and the driver */
    cl_context context;          /* these two, once it is open */
    cl_command_queue queue;
} hp_opencl_device;

extern hp_opencl_api hp_cl;
const hp_opencl_device *hp_opencl_of(const hp_device *device);

/* HP_OK for a code of 0. `action` completes "could not ...". */
hp_status hp_opencl_check(const hp_device *device, int32_t code, const char *action,
                          hp_error *error);

/* The driver's entries that devices.c provides. */
hp_status hp_opencl_discover(int *count, hp_error *error);
hp_status hp_opencl_open(const hp_device *device, hp_error *error);
void hp_opencl_info(const hp_device *device, hp_device_info *info);

/* Those of programs.c. */
hp_status hp_opencl_describe_compiler(const hp_device *device, hp_text *key, hp_error *error);
hp_status hp_opencl_compile(const hp_device *device, const hp_program_source *source,
                            hp_compiled *compiled, hp_error *error);
hp_status hp_opencl_load(const hp_device *device, const hp_text *binary, void **program,
                         hp_error *error);
void hp_opencl_unload(const hp_device *device, void *program);
hp_status hp_opencl_group_limit(const hp_device *device, void *program, const char *kernel,
                                int *limit, hp_error *error);
hp_status hp_opencl_launch(const hp_device *device, void *program, const hp_launch *launch,
                           void **timer, hp_error *error);

#endif
