/* Runs a C compiler in a scratch folder, and loads or runs what it makes. */
#include "device/toolchain.h"

#include <string.h>

#include "base/os/names.h"
#include "device/zig.h"

/* Flags name an ISA level, not this CPU, so a binary in a shared home folder suits every node that
 * would ask for it, and gives the same bits there. */
static const char *const isa_flags[HP_ISA_COUNT][8] = {
    [HP_ISA_AVX2] = {"-mavx2", "-mfma"},
    [HP_ISA_AVX512] = {"-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma",
                       "-mprefer-vector-width=512"},
};

void hp_command_add(hp_command *command, const char *const more[]) {
    while (*more)
        command->words[command->count++] = *more++;
}

hp_command hp_toolchain_command(const char *compiler, hp_isa isa, bool makes_library) {
    hp_command command = {{compiler}, 1};
    if (hp_is_zig(compiler))
        hp_command_add(&command, hp_zig_flags(isa));
    HP_COMMAND_ADD(&command, "-std=gnu11", "-O2", "-ftree-vectorize", "-ffp-contract=fast",
                   "-fno-math-errno", "-fno-trapping-math", "-fPIC");
    if (makes_library)
        HP_COMMAND_ADD(&command, "-shared");
    HP_COMMAND_ADD(&command, "-fno-stack-protector");
    hp_command_add(&command, isa_flags[isa]);
    return command;
}

hp_status hp_toolchain_describe(const hp_command *command, hp_text *key, hp_error *error) {
    const char *compiler = command->words[0];
    const int problem = hp_os_describe_file(compiler, key);
    if (problem)
        return hp_fail(error, HP_ERROR_DEVICE, "cannot read %s: %s", compiler, strerror(problem));
    hp_os_describe_platform(key);
    for (int i = 1; i < command->count; i++)
        hp_text_printf(key, "%s\n", command->words[i]);
    return HP_OK;
}

static hp_status check_scratch(int problem, hp_error *error) {
    if (!problem)
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "cannot write temporary files (%s): set " HP_TEMPORARY_VARIABLE
                   " to a folder with free space",
                   strerror(problem));
}

static hp_status write_in(const char *folder, const char *name, const hp_text *contents,
                          char path[HP_PATH_SIZE], hp_error *error) {
    HP_TRY(check_scratch(hp_os_join(path, folder, name), error));
    return check_scratch(hp_os_write_file(path, contents->data, contents->length), error);
}

static hp_status run_in(hp_os_scratch *scratch, const char *const words[],
                        const char *const variables[], hp_outcome *outcome, hp_error *error) {
    char log[HP_PATH_SIZE];
    hp_os_ending ending = {0};
    HP_TRY(check_scratch(hp_os_join(log, scratch->folder, "kernel.log"), error));
    const int problem = hp_os_run(scratch, words, variables, log, &ending);
    if (problem)
        return hp_fail(error, HP_ERROR_DEVICE, "cannot run %s: %s", words[0], strerror(problem));
    outcome->succeeded = ending.succeeded;
    hp_os_read_file(log, &outcome->printed);
    if (ending.signal)
        hp_text_printf(&outcome->printed, "(killed by signal %d)", ending.signal);
    return HP_OK;
}

/* Reports a failed compilation. The compiler's output goes to a file, so an empty one suggests a
 * full disk. */
static hp_status fail_to_compile(const char *compiler, const char *advice,
                                 const hp_outcome *outcome, hp_error *error) {
    if (outcome->printed.length == 0)
        return hp_fail(
            error, HP_ERROR_DEVICE,
            "%s could not compile the kernel, and printed nothing: " HP_TEMPORARY_VARIABLE
            " may be full. %s",
            compiler, advice);
    return hp_fail(error, HP_ERROR_DEVICE, "%s could not compile the kernel. %s. It printed:\n%s",
                   compiler, advice, outcome->printed.data);
}

static hp_status compile_in(hp_os_scratch *scratch, hp_command command, const hp_text *source,
                            const char *advice, hp_text *binary, hp_error *error) {
    const char *folder = scratch->folder;
    char input[HP_PATH_SIZE], output[HP_PATH_SIZE];
    HP_TRY(write_in(folder, "kernel.c", source, input, error));
    HP_TRY(check_scratch(hp_os_join(output, folder, "kernel.so"), error));
    HP_COMMAND_ADD(&command, input, "-o", output);
    hp_zig_run zig;
    const bool is_zig = hp_is_zig(command.words[0]);
    if (is_zig)
        hp_zig_prepare(folder, &zig);
    hp_command_add(&command, is_zig ? zig.arguments : (const char *[]){"-lm", NULL});
    hp_outcome outcome = {0};
    hp_status status =
        run_in(scratch, command.words, is_zig ? zig.variables : NULL, &outcome, error);
    if (status == HP_OK && (!outcome.succeeded || hp_os_read_file(output, binary) != 0))
        status = binary->failed || outcome.printed.failed
                     ? hp_fail_memory(error, "the compiled kernel")
                     : fail_to_compile(command.words[0], advice, &outcome, error);
    hp_text_free(&outcome.printed);
    return status;
}

static hp_status allow_code(hp_os_scratch *scratch, const char *path, const hp_text *binary,
                            hp_error *error) {
    const int problem = hp_os_scratch_allow_code(scratch, path, binary);
    if (!problem)
        return HP_OK;
    return hp_fail(error, HP_ERROR_DEVICE,
                   "the folder for temporary files is mounted noexec, and this system does not let "
                   "a kernel run from memory (%s): set TMPDIR to a folder that allows programs",
                   strerror(problem));
}

static hp_status load_in(hp_os_scratch *scratch, const hp_text *binary, void **library,
                         hp_error *error) {
    char path[HP_PATH_SIZE];
    HP_TRY(write_in(scratch->folder, "kernel.so", binary, path, error));
    HP_TRY(allow_code(scratch, path, binary, error));
    const char *reason = NULL;
    *library = hp_os_library_open(path, &reason);
    if (!*library)
        return hp_fail(error, HP_ERROR_DEVICE,
                       "cannot load the compiled kernel: %s. If that folder allows no programs, "
                       "set " HP_TEMPORARY_VARIABLE " to one that does",
                       reason);
    return HP_OK;
}

static hp_status execute_in(hp_os_scratch *scratch, const hp_text *binary, const char *argument,
                            hp_outcome *outcome, hp_error *error) {
    char path[HP_PATH_SIZE];
    HP_TRY(write_in(scratch->folder, "program", binary, path, error));
    HP_TRY(check_scratch(hp_os_make_executable(path), error));
    HP_TRY(allow_code(scratch, path, binary, error));
    return run_in(scratch, (const char *[]){path, argument, NULL}, NULL, outcome, error);
}

static hp_status enter_scratch(hp_os_scratch *scratch, hp_error *error) {
    return check_scratch(hp_os_scratch_make(scratch), error);
}

static hp_status leave_scratch(hp_os_scratch *scratch, hp_status status) {
    hp_os_scratch_remove(scratch);
    return status;
}

hp_status hp_toolchain_compile(const hp_command *command, const hp_text *source, const char *advice,
                               hp_text *binary, hp_error *error) {
    hp_os_scratch scratch;
    HP_TRY(enter_scratch(&scratch, error));
    return leave_scratch(&scratch, compile_in(&scratch, *command, source, advice, binary, error));
}

hp_status hp_toolchain_load(const hp_text *binary, void **library, hp_error *error) {
    hp_os_scratch scratch;
    HP_TRY(enter_scratch(&scratch, error));
    return leave_scratch(&scratch, load_in(&scratch, binary, library, error));
}

hp_status hp_toolchain_ask(const char *compiler, const char *option, hp_outcome *outcome,
                           hp_error *error) {
    hp_os_scratch scratch;
    const char *const words[] = {compiler, option, NULL};
    HP_TRY(enter_scratch(&scratch, error));
    return leave_scratch(&scratch, run_in(&scratch, words, NULL, outcome, error));
}

hp_status hp_toolchain_execute(const hp_text *binary, const char *argument, hp_outcome *outcome,
                               hp_error *error) {
    hp_os_scratch scratch;
    HP_TRY(enter_scratch(&scratch, error));
    return leave_scratch(&scratch, execute_in(&scratch, binary, argument, outcome, error));
}
