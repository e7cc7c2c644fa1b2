/* How much memory this process may use, and aligned blocks of it. */
#include "base/os/windows/system.h"

#include <malloc.h>

#include "base/integer.h"

static MEMORYSTATUSEX read_status(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    GlobalMemoryStatusEx(&status);
    return status;
}

/* Windows has no cgroups. But it grants no memory that it cannot provide, and says how much more
 * this process can have. */
hp_os_memory_limit hp_os_cgroup_memory(const char *membership, const char *mount) {
    (void)membership, (void)mount;
    const MEMORYSTATUSEX status = read_status();
    return (hp_os_memory_limit){(int64_t)status.ullTotalPageFile, (int64_t)status.ullAvailPageFile};
}

int64_t hp_os_address_space(void) {
    return INT64_MAX;
}

int64_t hp_os_memory(void) {
    static _Atomic int64_t known;
    if (!known) {
        const MEMORYSTATUSEX status = read_status();
        known = hp_min((int64_t)status.ullTotalPhys, (int64_t)status.ullTotalPageFile);
    }
    return known;
}

void *hp_os_allocate(size_t bytes) {
    return _aligned_malloc(bytes ? bytes : 1, HP_CACHE_LINE);
}

void hp_os_free(void *memory) {
    _aligned_free(memory);
}
