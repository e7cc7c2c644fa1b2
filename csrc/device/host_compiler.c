/* The host's compiler: the system's, or Zig's. */
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/os/names.h"
#include "device/host.h"
#include "device/toolchain.h"
#include "device/zig.h"

hp_status hp_host_find_compiler(char path[HP_PATH_SIZE], hp_error *error) {
    const char *named = hp_os_variable("HPDEV_CC");
    if (named && *named) {
        if (hp_os_find_program(named, path) || (strcmp(named, "zig") == 0 && hp_zig_find(path)))
            return HP_OK;
        return hp_fail(error, HP_ERROR_DEVICE,
                       "charts need a C compiler, but HPDEV_CC is '%s', which is not a program (it "
                       "takes one name or path, with no options). %s",
                       named, HP_COMPILER_ADVICE);
    }
    for (const char *const *each = (const char *[]){HP_COMPILERS}; *each; each++)
        if (hp_os_find_program(*each, path))
            return HP_OK;
    if (hp_zig_find(path))
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "charts need a C compiler, and " HP_NO_COMPILER ". " HP_COMPILER_ADVICE);
}

hp_status hp_host_describe_compiler(const hp_device *device, hp_text *key, hp_error *error) {
    char compiler[HP_PATH_SIZE];
    HP_TRY(hp_host_find_compiler(compiler, error));
    const hp_command command = hp_toolchain_command(compiler, device->isa, true);
    return hp_toolchain_describe(&command, key, error);
}

hp_status hp_host_compile(const hp_device *device, const hp_program_source *source,
                          hp_compiled *compiled, hp_error *error) {
    char compiler[HP_PATH_SIZE];
    HP_TRY(hp_host_find_compiler(compiler, error));
    const hp_command command = hp_toolchain_command(compiler, device->isa, true);
    return hp_toolchain_compile(&command, &source->text, HP_OTHER_COMPILER, &compiled->binary,
                                error);
}
