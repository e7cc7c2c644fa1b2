/* From the name of a device to its driver. */
#include <stdlib.h>
#include <string.h>

#include "device/device.h"
#include "device/host.h"

static bool names_backend(const char *name, const char *backend) {
    const size_t length = strcspn(name, ":");
    return length == strlen(backend) && strncmp(name, backend, length) == 0;
}

static hp_status refuse(const char *name, const char *origin, hp_error *error) {
    static const char *const absent[] = {"cuda", "opencl", "omp-target", "gpu", "all"};
    if (names_backend(name, "omp") || names_backend(name, "openmp"))
        return hp_fail(error, HP_ERROR_DEVICE,
                       "%s '%s' is ambiguous: OpenMP threads on the host are 'cpu', and OpenMP "
                       "offload is 'omp-target'",
                       origin, name);
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        if (names_backend(name, absent[i]))
            return hp_fail(error, HP_ERROR_DEVICE,
                           "%s '%s' is not available: this version of hpdev has no GPU or offload "
                           "backend. Use 'cpu' or 'auto'",
                           origin, name);
    return hp_fail(error, HP_ERROR_DEVICE, "%s '%s' is unknown: use 'cpu' or 'auto'", origin, name);
}

hp_status hp_device_select(const char *name, hp_device *device, hp_error *error) {
    const char *origin = name ? "device" : "HPDEV_DEVICE";
    if (!name) {
        name = getenv("HPDEV_DEVICE");
        name = name && *name ? name : "auto";
    }
    if (strcmp(name, "cpu") != 0 && strcmp(name, "auto") != 0)
        return refuse(name, origin, error);
    *device = (hp_device){.driver = &hp_host_driver, .id = "cpu"};
    return hp_isa_select(&device->isa, error);
}

const char *hp_device_id(int index) {
    return index == 0 ? "cpu" : NULL;
}
