/* How much memory this process may use, and aligned blocks of it. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#include "base/os.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/integer.h"

/* Where one version of cgroups keeps a group's memory limit, and its count of anonymous memory. */
typedef struct {
    const char *subfolder, *limit_file, *usage_key;
} cgroup_version;

static const cgroup_version VERSION_1 = {"/memory", "memory.limit_in_bytes", "total_rss "},
                            VERSION_2 = {"", "memory.max", "anon "};

/* The number after `key` on the first line of a file that starts with it. It is 0 if the file or
 * the line is missing, or if a word such as "max" stands there. */
static int64_t read_number(const char *folder, const char *name, const char *key) {
    char path[HP_PATH_SIZE];
    hp_text file = {0};
    int64_t number = 0;
    if (hp_os_join(path, folder, name) == 0 && hp_os_read_file(path, &file) == 0) {
        size_t at = 0;
        while (at < file.length && strncmp(file.data + at, key, strlen(key)) != 0)
            at += strcspn(file.data + at, "\n") + 1;
        number = at < file.length ? strtoll(file.data + at + strlen(key), NULL, 10) : 0;
    }
    hp_text_free(&file);
    return number;
}

/* Lowers `least` to the limit of one group, if it has one. Only anonymous memory counts as used,
 * since the rest is mostly cached files, which the system evicts on demand. */
static void apply_group(const char *mount, const cgroup_version *version, const char *group,
                        hp_os_memory_limit *least) {
    char folder[2 * HP_PATH_SIZE];
    snprintf(folder, sizeof folder, "%s%s%s", mount, version->subfolder, group);
    const int64_t limit = read_number(folder, version->limit_file, "");
    if (limit <= 0)
        return;
    const int64_t used = read_number(folder, "memory.stat", version->usage_key);
    least->total = hp_min(least->total, limit);
    least->left = hp_min(least->left, limit - used);
}

/* Applies the group that a line "number:controllers:path" names, and each of its parents, whose
 * limits bind it too. Version 2 names no controller. A container may see only the top folder. */
static void apply_line(const char *mount, const char *line, hp_os_memory_limit *least) {
    char group[HP_PATH_SIZE];
    const bool is_version_2 = sscanf(line, "0::%4095[^\n]", group) == 1;
    if (!is_version_2 && sscanf(line, "%*d:memory:%4095[^\n]", group) != 1)
        return;
    const cgroup_version *version = is_version_2 ? &VERSION_2 : &VERSION_1;
    apply_group(mount, version, group, least);
    for (char *slash = strrchr(group, '/'); slash; slash = strrchr(group, '/')) {
        *slash = '\0';
        apply_group(mount, version, group, least);
    }
}

hp_os_memory_limit hp_os_cgroup_memory(const char *membership, const char *mount) {
    hp_os_memory_limit least = {INT64_MAX, INT64_MAX};
    hp_text groups = {0};
    if (hp_os_read_file(membership, &groups) == 0)
        for (size_t at = 0; at < groups.length; at += strcspn(groups.data + at, "\n") + 1)
            apply_line(mount, groups.data + at, &least);
    hp_text_free(&groups);
    return least;
}

static int64_t installed_or_granted;

static void read_memory(void) {
    const int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    installed_or_granted =
        hp_min(installed, hp_os_cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup").total);
}

static int64_t resource_limit(int resource) {
    struct rlimit limit;
    const bool is_set = getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX;
    return is_set ? (int64_t)limit.rlim_cur : INT64_MAX;
}

/* Reads the limits at each call, since a program may change them at any time. */
int64_t hp_os_address_space(void) {
    return hp_min(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
}

int64_t hp_os_memory(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_memory);
    return hp_min(installed_or_granted, hp_os_address_space());
}

void *hp_os_allocate(size_t bytes) {
    const size_t huge_page = (size_t)2 << 20;
    const bool large = bytes >= huge_page;
    void *memory = NULL;
    if (posix_memalign(&memory, large ? huge_page : HP_CACHE_LINE, bytes ? bytes : 1) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (large)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void hp_os_free(void *memory) {
    free(memory);
}
