/* Runs Zig as a C compiler. Left to itself, `zig cc` builds for this very CPU, spends ten seconds
 * on a run-time library whose slow sin and fma then replace the system's, and keeps 50 MB in the
 * home folder. So it is run bare, and links to the libraries that this process uses, which needs no
 * development package. */
#include "device/zig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/names.h"

/* The path that Python has offered. An old one is never freed, as another thread may be reading it;
 * paths seldom change. */
static const char *_Atomic offered = "";

hp_status hp_zig_offer(const char *path, hp_error *error) {
    if (strcmp(path, offered) == 0)
        return HP_OK;
    const size_t bytes = strlen(path) + 1;
    char *copy = malloc(bytes);
    if (!copy)
        return hp_fail_memory(error, "the compiler's path");
    offered = memcpy(copy, path, bytes);
    return HP_OK;
}

bool hp_zig_find(char path[HP_PATH_SIZE]) {
    const char *candidate = offered;
    return *candidate && hp_os_find_program(candidate, path);
}

bool hp_is_zig(const char *compiler) {
    return hp_is_spelt(hp_os_file_name(compiler), HP_ZIG_PROGRAM);
}

/* The flags name a CPU model for AVX-512, since some versions of Zig otherwise use no 512-bit
 * vectors. */
const char *const *hp_zig_flags(hp_isa isa) {
#define BARE "-nostdlib", "-rtlib=none", "-s", NULL
    static const char *const baseline[] = {HP_ZIG_COMMAND, "-mcpu=baseline", BARE};
    static const char *const avx512[] = {HP_ZIG_COMMAND, "-mcpu=x86_64_v4", BARE};
    return isa == HP_ISA_AVX512 ? avx512 : baseline;
}

static void list_libraries(hp_zig_run *run) {
    static const char *const names[HP_ZIG_LIBRARIES] = {HP_C_LIBRARIES};
    const char **next = run->arguments;
    snprintf(run->glibc, sizeof run->glibc, "-DHP_GLIBC_VERSION=%d", hp_os_glibc_version());
    *next++ = run->glibc;
    for (int i = 0; i < HP_ZIG_LIBRARIES; i++)
        if (names[i] && hp_os_find_library(names[i], run->libraries[i]))
            *next++ = run->libraries[i];
    *next = NULL;
}

/* Points Zig's own caches, which it insists on, at the scratch folder. They are removed with it,
 * and no home folder is needed. */
static void list_caches(const char *scratch_folder, hp_zig_run *run) {
    static const char *const names[HP_ZIG_CACHES] = {"ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"};
    for (int i = 0; i < HP_ZIG_CACHES; i++) {
        snprintf(run->caches[i], sizeof run->caches[i], "%s=%s", names[i], scratch_folder);
        run->variables[i] = run->caches[i];
    }
    run->variables[HP_ZIG_CACHES] = NULL;
}

void hp_zig_prepare(const char *scratch_folder, hp_zig_run *run) {
    list_libraries(run);
    list_caches(scratch_folder, run);
}
