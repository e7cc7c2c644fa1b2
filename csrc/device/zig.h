/* Zig's C compiler, which the extra hpdev[cc] brings to a machine that has no other. */
#ifndef HP_DEVICE_ZIG_H
#define HP_DEVICE_ZIG_H

#include "base/error.h"
#include "base/isa.h"
#include "base/os.h"

/* Only Python knows where its packages are, so it offers the path: "" for none. */
hp_status hp_zig_offer(const char *path, hp_error *error);
bool hp_zig_find(char path[HP_PATH_SIZE]);

bool hp_is_zig(const char *compiler);

/* What follows the program's name. It ends with NULL. */
const char *const *hp_zig_flags(hp_isa isa);

enum { HP_ZIG_LIBRARIES = 3, HP_ZIG_CACHES = 2 };

/* What one run needs besides. Both lists end with NULL, and point into the rest. */
typedef struct {
    const char *arguments[1 + HP_ZIG_LIBRARIES + 1], *variables[HP_ZIG_CACHES + 1];
    char glibc[32], libraries[HP_ZIG_LIBRARIES][HP_PATH_SIZE];
    char caches[HP_ZIG_CACHES][32 + HP_PATH_SIZE];
} hp_zig_run;

void hp_zig_prepare(const char *scratch_folder, hp_zig_run *run);

#endif
