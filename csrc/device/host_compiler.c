/* From source to a loaded library, with the system's C compiler or with Zig's. */
#include <stdlib.h>
#include <string.h>

#include "device/host.h"
#include "device/zig.h"

enum { MAX_ARGUMENTS = 48 };

/* Flags name an ISA level, not this CPU, so a binary in a shared home folder suits every node that
 * would ask for it, and gives the same bits there. */
static const char *const common_flags[] = {
    "-std=gnu11",         "-O2",   "-ftree-vectorize", "-ffp-contract=fast",   "-fno-math-errno",
    "-fno-trapping-math", "-fPIC", "-shared",          "-fno-stack-protector", NULL};
static const char *const isa_flags[HP_ISA_COUNT][8] = {
    [HP_ISA_AVX2] = {"-mavx2", "-mfma"},
    [HP_ISA_AVX512] = {"-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma",
                       "-mprefer-vector-width=512"},
};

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

static int append_all(const char *arguments[], int count, const char *const more[]) {
    while (*more)
        arguments[count++] = *more++;
    return count;
}

/* The compiler and its flags. Returns their number. */
static int begin_command(const char *compiler, const hp_device *device, const char *arguments[]) {
    arguments[0] = compiler;
    const int count = hp_is_zig(compiler) ? append_all(arguments, 1, hp_zig_flags(device->isa)) : 1;
    return append_all(arguments, append_all(arguments, count, common_flags),
                      isa_flags[device->isa]);
}

static hp_status fail_scratch(int problem, hp_error *error) {
    return hp_fail(error, HP_ERROR_DEVICE,
                   "cannot write temporary files (%s): set TMPDIR to a folder with free space",
                   strerror(problem));
}

hp_status hp_host_describe_compiler(const hp_device *device, hp_text *key, hp_error *error) {
    char compiler[HP_PATH_SIZE];
    HP_TRY(hp_host_find_compiler(compiler, error));
    const int problem = hp_os_describe_file(compiler, key);
    if (problem)
        return hp_fail(error, HP_ERROR_DEVICE, "cannot read %s: %s", compiler, strerror(problem));
    hp_os_describe_platform(key);
    const char *arguments[MAX_ARGUMENTS];
    const int count = begin_command(compiler, device, arguments);
    for (int i = 1; i < count; i++)
        hp_text_printf(key, "%s\n", arguments[i]);
    return HP_OK;
}

static hp_status fail_compile(const char *compiler, const char *log, hp_error *error) {
    hp_text output = {0};
    hp_os_read_file(log, &output);
    hp_error_set(error, HP_ERROR_DEVICE,
                 "%s could not compile the kernel. HPDEV_CC chooses another compiler (GCC, "
                 "Clang, or 'zig' from hpdev[cc]). It printed:\n%s",
                 compiler, output.length ? output.data : "nothing");
    hp_text_free(&output);
    return HP_ERROR_DEVICE;
}

static hp_status compile_in(const char *folder, const hp_device *device, const hp_text *source,
                            hp_text *binary, hp_error *error) {
    char compiler[HP_PATH_SIZE], input[HP_PATH_SIZE], output[HP_PATH_SIZE], log[HP_PATH_SIZE];
    HP_TRY(hp_host_find_compiler(compiler, error));
    hp_os_join(input, folder, "kernel.c");
    hp_os_join(output, folder, "kernel.so");
    int problem = hp_os_join(log, folder, "kernel.log"); /* the longest of the three */
    if (problem || (problem = hp_os_write_file(input, source->data, source->length)))
        return fail_scratch(problem, error);

    const char *arguments[MAX_ARGUMENTS] = {0};
    int count = begin_command(compiler, device, arguments);
    count = append_all(arguments, count, (const char *[]){input, "-o", output, NULL});
    hp_zig_run zig;
    const bool is_zig = hp_is_zig(compiler);
    if (is_zig)
        hp_zig_prepare(folder, &zig);
    append_all(arguments, count, is_zig ? zig.arguments : (const char *[]){"-lm", NULL});
    bool succeeded = false;
    if ((problem = hp_os_run(arguments, is_zig ? zig.variables : NULL, log, &succeeded)))
        return hp_fail(error, HP_ERROR_DEVICE, "cannot run %s: %s", compiler, strerror(problem));
    if (!succeeded || hp_os_read_file(output, binary) != 0)
        return fail_compile(compiler, log, error);
    return HP_OK;
}

hp_status hp_host_compile(const hp_device *device, const hp_program_source *source,
                          hp_compiled *compiled, hp_error *error) {
    char folder[HP_PATH_SIZE];
    const int problem = hp_os_make_scratch_folder(folder);
    if (problem)
        return fail_scratch(problem, error);
    const hp_status status = compile_in(folder, device, &source->text, &compiled->binary, error);
    hp_os_remove_scratch_folder(folder);
    return status;
}

static hp_status load_in(const char *folder, const hp_text *binary, void **program,
                         hp_error *error) {
    char path[HP_PATH_SIZE];
    int problem = hp_os_join(path, folder, "kernel.so");
    if (problem || (problem = hp_os_write_file(path, binary->data, binary->length)))
        return fail_scratch(problem, error);
    const char *reason = NULL;
    *program = hp_os_library_open(path, &reason);
    if (!*program)
        return hp_fail(error, HP_ERROR_DEVICE,
                       "cannot load the compiled kernel: %s. If that folder is mounted noexec, set "
                       "TMPDIR to one that is not",
                       reason);
    return HP_OK;
}

/* Loads a private copy, so that nothing done to the cache can change code that is running. */
hp_status hp_host_load(const hp_device *device, const hp_text *binary, void **program,
                       hp_error *error) {
    (void)device;
    char folder[HP_PATH_SIZE];
    const int problem = hp_os_make_scratch_folder(folder);
    if (problem)
        return fail_scratch(problem, error);
    const hp_status status = load_in(folder, binary, program, error);
    hp_os_remove_scratch_folder(folder);
    return status;
}
