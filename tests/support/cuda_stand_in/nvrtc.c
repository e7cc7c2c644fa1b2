/* NVRTC, played by the host's C++ compiler. The file's name gives the version: 12 if it ends so. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for dladdr */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stand_in.h"

enum { INVALID_INPUT = 3, INVALID_PROGRAM = 4, INVALID_OPTION = 5, COMPILATION = 6 };

typedef struct {
    char *data; /* ends in a NUL, which `length` does not count */
    size_t length;
} text;

struct _nvrtcProgram { /* NOLINT(bugprone-reserved-identifier) */
    object base;
    char *name, *source;
    int architecture;
    bool flushes_subnormals;
    text log, library;
};

static const int architectures[] = {50, 60, 70, 75, 80, 86, 89, 90, 100, 120};
enum { ARCHITECTURES = sizeof architectures / sizeof *architectures, DROPPED_BY_13 = 3 };

typedef struct {
    char text[PATH_MAX];
} path;

static const char *own_path(void) {
    Dl_info self;
    return dladdr(architectures, &self) ? self.dli_fname : "";
}

static bool is_version_12(void) {
    const char *ending = strrchr(own_path(), '.');
    return ending && strcmp(ending, ".12") == 0;
}

static int first_architecture(void) {
    return is_version_12() ? 0 : DROPPED_BY_13;
}

const char *nvrtcGetErrorString(uint32_t code) {
    return code == COMPILATION ? "NVRTC_ERROR_COMPILATION" : "NVRTC_ERROR unknown";
}

uint32_t nvrtcVersion(int *major, int *minor) {
    ENTER(0);
    *major = is_version_12() ? 12 : 13;
    *minor = 0;
    return 0;
}

uint32_t nvrtcGetNumSupportedArchs(int *count) {
    ENTER(0);
    *count = ARCHITECTURES - first_architecture();
    return 0;
}

uint32_t nvrtcGetSupportedArchs(int *list) {
    ENTER(0);
    for (int i = first_architecture(); i < ARCHITECTURES; i++)
        *list++ = architectures[i];
    return 0;
}

uint32_t nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name,
                            int header_count, const char *const *headers,
                            const char *const *header_names) {
    ENTER(0);
    if (!source || !name || header_count || headers || header_names)
        return REFUSE(INVALID_INPUT, "the stand-in takes a named source, and no headers");
    *program = create_object(PROGRAM, sizeof **program);
    (*program)->name = strdup(name);
    (*program)->source = strdup(source);
    return 0;
}

uint32_t nvrtcDestroyProgram(nvrtcProgram *program) {
    ENTER(FAILS_LATE);
    nvrtcProgram self = *program;
    if (!is_valid(PROGRAM, self))
        return INVALID_PROGRAM;
    free(self->name);
    free(self->source);
    free(self->log.data);
    free(self->library.data);
    destroy_object(PROGRAM, self);
    *program = NULL;
    return late_failure;
}

static bool read_option(nvrtcProgram self, const char *option) {
    static const char *const harmless[] = {"--std=c++17",      "--fmad=true", "--prec-div=true",
                                           "--prec-sqrt=true", "--ftz=false", "--disable-warnings"};
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++)
        if (strcmp(option, harmless[i]) == 0)
            return true;
    for (int i = first_architecture(); i < ARCHITECTURES; i++) {
        char target[64];
        snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architectures[i]);
        if (strcmp(option, target) == 0)
            return (self->architecture = architectures[i]);
    }
    /* A GPU flushes float32 alone, and a CPU both types or neither. */
    const bool flushes = strcmp(option, "--ftz=true") == 0;
    self->flushes_subnormals = flushes && !strstr(self->source, "#define HP_HAS_FLOAT64 1");
    return flushes;
}

static path join(const char *folder, const char *name) {
    path joined;
    if (snprintf(joined.text, sizeof joined.text, "%s/%s", folder, name) >= PATH_MAX)
        abort();
    return joined;
}

static FILE *create_file(const char *name) {
    FILE *file = fopen(name, "w");
    if (!file)
        abort();
    return file;
}

/* A missing file is empty. */
static text read_file(const char *name) {
    text contents = {0};
    FILE *file = fopen(name, "r"), *out = open_memstream(&contents.data, &contents.length);
    char piece[4096];
    for (size_t length; file && (length = fread(piece, 1, sizeof piece, file));)
        fwrite(piece, 1, length, out);
    if (file)
        fclose(file);
    fclose(out);
    return contents;
}

static text take_file(const char *name) {
    const text contents = read_file(name);
    unlink(name);
    return contents;
}

/* Runs the compiler on `input`, which is then removed, and returns what it made. */
static text run_compiler(nvrtcProgram self, const char *folder, const path *input,
                         const char *const flags[]) {
    const path output = join(folder, "output"), log = join(folder, "log");
    const char *compiler = getenv("CUDA_STAND_IN_CXX");
    const char *command[32] = {
        compiler ? compiler : "c++", "-std=c++17", "-w", input->text, "-o", output.text};
    for (int i = 0; flags[i]; i++)
        command[6 + i] = flags[i];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.text, O_WRONLY | O_CREAT, 0600);
    pid_t child = 0;
    if (posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ) == 0)
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
            continue;
    posix_spawn_file_actions_destroy(&actions);
    unlink(input->text);
    free(self->log.data);
    self->log = take_file(log.text);
    return take_file(output.text);
}

static text preprocess(nvrtcProgram self, const char *folder) {
    const path input = join(folder, "cuda.cpp");
    const char *builtins = getenv("CUDA_STAND_IN_BUILTINS");
    FILE *file = create_file(input.text);
    fprintf(file,
            "#define STAND_IN_FLUSHES %d\n#define STAND_IN_CHECKS_READS %d\n#include \"%s\"\n#line "
            "1 \"%s\"\n%s",
            self->flushes_subnormals, checks_reads(), builtins ? builtins : "builtins.h",
            self->name, self->source);
    fclose(file);
    return run_compiler(self, folder, &input, (const char *[]){"-E", "-P", "-nostdinc", NULL});
}

/* Only grouped kernels load vectors, so only they pay for checks of alignment. */
static text build(nvrtcProgram self, const char *folder, const char *preprocessed) {
    const path input = join(folder, "host.ii");
    FILE *file = create_file(input.text);
    translate(preprocessed, file);
    fclose(file);
    const bool is_grouped = strstr(preprocessed, "__shared__");
    const char *const flags[] = {"-O1",
                                 "-march=native",
                                 "-ffp-contract=fast",
                                 "-fexpensive-optimizations",
                                 "-fno-strict-aliasing",
                                 "-fno-math-errno",
                                 "-fno-exceptions",
                                 "-fvisibility=hidden",
                                 "-fPIC",
                                 "-shared",
                                 "-nostdlib",
                                 "-pipe",
                                 "-lm",
                                 "-lc",
                                 "-lgcc",
                                 checks_reads() ? "-fsanitize=thread" : "-fno-sanitize=thread",
                                 is_grouped ? "-fsanitize=alignment" : NULL,
                                 "-fsanitize-undefined-trap-on-error",
                                 NULL};
    return run_compiler(self, folder, &input, flags);
}

/* Tests give hpdev many empty caches, and the host's code is the same for each architecture. */
static text build_or_recall(nvrtcProgram self, const char *folder, const char *preprocessed) {
    const char *store = getenv("CUDA_STAND_IN_STORE");
    if (!store)
        return build(self, folder, preprocessed);
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (const char *at = preprocessed; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    char name[64];
    snprintf(name, sizeof name, "%016llx", (unsigned long long)hash);
    const path kept = join(store, name), draft = join(store, strrchr(folder, '/') + 1);
    text library = read_file(kept.text);
    if (library.length)
        return library;
    free(library.data);
    library = build(self, folder, preprocessed);
    FILE *file = create_file(draft.text);
    fwrite(library.data, 1, library.length, file);
    fclose(file);
    rename(draft.text, kept.text);
    return library;
}

/* For the real NVRTC: a line with the name, one with the options, and then the source. */
static void keep(nvrtcProgram self, const char *folder, int count, const char *const *options) {
    static int kept;
    char name[64];
    snprintf(name, sizeof name, "%d-%04d.cu", (int)getpid(), kept++);
    const path place = join(folder, name);
    FILE *file = create_file(place.text);
    fprintf(file, "%s\n", self->name);
    for (int i = 0; i < count; i++)
        fprintf(file, "%s%c", options[i], i + 1 < count ? ' ' : '\n');
    fputs(self->source, file);
    fclose(file);
}

static void end_the_process(int number) {
    (void)number;
    _exit(4);
}

/* As NVRTC does before 13.1, with a Ctrl-C in the middle of it. */
static void take_an_interrupt(void) {
    void (*const theirs)(int) = signal(SIGINT, end_the_process);
    usleep(500000);
    kill(getpid(), SIGINT);
    usleep(10000);
    signal(SIGINT, theirs);
}

uint32_t nvrtcCompileProgram(nvrtcProgram self, int count, const char *const *options) {
    ENTER(0);
    if (!is_valid(PROGRAM, self))
        return INVALID_PROGRAM;
    for (int i = 0; i < count; i++)
        if (!read_option(self, options[i]))
            return REFUSE(INVALID_OPTION, "%s is not allowed", options[i]);
    if (!self->architecture)
        return REFUSE(INVALID_OPTION, "there is no cubin without a real architecture");
    const char *kept = getenv("CUDA_STAND_IN_KEEP"), *scratch = getenv("TMPDIR");
    if (kept)
        keep(self, kept, count, options);
    if (getenv("CUDA_STAND_IN_CTRL_C"))
        take_an_interrupt();
    path folder = join(scratch ? scratch : "/tmp", "cuda-stand-in-XXXXXX");
    if (!mkdtemp(folder.text))
        return REFUSE(COMPILATION, "cannot make %s", folder.text);
    const text preprocessed = preprocess(self, folder.text);
    if (preprocessed.length)
        self->library = build_or_recall(self, folder.text, preprocessed.data);
    free(preprocessed.data);
    rmdir(folder.text);
    return self->library.length ? 0 : COMPILATION;
}

uint32_t nvrtcGetProgramLogSize(nvrtcProgram self, size_t *size) {
    ENTER(0);
    if (!is_valid(PROGRAM, self))
        return INVALID_PROGRAM;
    *size = self->log.length + 1;
    return 0;
}

uint32_t nvrtcGetProgramLog(nvrtcProgram self, char *log) {
    ENTER(0);
    if (!is_valid(PROGRAM, self))
        return INVALID_PROGRAM;
    memcpy(log, self->log.data ? self->log.data : "", self->log.length + 1);
    return 0;
}

uint32_t nvrtcGetCUBINSize(nvrtcProgram self, size_t *size) {
    ENTER(0);
    if (!is_valid(PROGRAM, self) || !self->library.length)
        return REFUSE(INVALID_PROGRAM, "the program is not compiled");
    *size = sizeof(image_header) + self->library.length;
    return 0;
}

uint32_t nvrtcGetCUBIN(nvrtcProgram self, char *cubin) {
    ENTER(0);
    if (!is_valid(PROGRAM, self) || !self->library.length)
        return REFUSE(INVALID_PROGRAM, "the program is not compiled");
    const image_header header = {IMAGE_MAGIC, self->architecture, self->library.length};
    memcpy(cubin, &header, sizeof header);
    memcpy(cubin + sizeof header, self->library.data, self->library.length);
    return 0;
}
