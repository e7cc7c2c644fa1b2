/* The host's compiler: the system's, or Zig's. */
#include <stdlib.h>
#include <string.h>

#include "device/host.h"
#include "device/toolchain.h"
#include "device/zig.h"

static const char install_advice[] =
    "pip install 'hpdev[cc]' brings one, and needs no administrator. Or install the system's "
    "(Debian, Ubuntu: apt install gcc; Fedora: dnf install gcc; macOS: xcode-select --install; "
    "conda: conda install c-compiler), or set HPDEV_CC to its path";

hp_status hp_host_find_compiler(char path[HP_PATH_SIZE], hp_error *error) {
    const char *named = getenv("HPDEV_CC");
    if (named && *named) {
        if (hp_os_find_program(named, path) || (strcmp(named, "zig") == 0 && hp_zig_find(path)))
            return HP_OK;
        return hp_fail(error, HP_ERROR_DEVICE,
                       "charts need a C compiler, but HPDEV_CC is '%s', which is not a program (it "
                       "takes one name or path, with no options). %s",
                       named, install_advice);
    }
    if (hp_os_find_program("cc", path) || hp_os_find_program("gcc", path) ||
        hp_os_find_program("clang", path) || hp_zig_find(path))
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "charts need a C compiler, and PATH has no cc, gcc or clang. %s",
                   install_advice);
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
    return hp_toolchain_compile(
        &command, &source->text,
        "HPDEV_CC chooses another compiler (GCC, Clang, or 'zig' from hpdev[cc])",
        &compiled->binary, error);
}
