#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#include "base/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#include <link.h>
#endif

extern char **environ;

double hp_os_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int64_t hp_os_memory(void) {
    return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

static void read_cpu_name(char *name, size_t size) {
    struct utsname system;
    snprintf(name, size, "%s", uname(&system) == 0 ? system.machine : "CPU");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256], model[128];
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, "model name : %127[^\n]", model) == 1) {
            snprintf(name, size, "%s", model);
            break;
        }
    }
    fclose(file);
}

static char cpu_name[128];

static void remember_cpu_name(void) {
    read_cpu_name(cpu_name, sizeof cpu_name);
}

void hp_os_cpu_name(char *name, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, remember_cpu_name);
    snprintf(name, size, "%s", cpu_name);
}

void hp_os_describe_platform(hp_text *text) {
    struct utsname system;
    if (uname(&system) == 0)
        hp_text_printf(text, "%s %s\n", system.sysname, system.machine);
#ifdef __GLIBC__
    hp_text_printf(text, "glibc %s\n", gnu_get_libc_version());
#endif
}

int hp_os_glibc_version(void) {
#ifdef __GLIBC__
    char *dot = NULL;
    const long major = strtol(gnu_get_libc_version(), &dot, 10);
    return (int)(100 * major + strtol(dot + 1, NULL, 10));
#else
    return 0;
#endif
}

int64_t hp_os_process(void) {
    return getpid();
}

static bool forked;

static void note_fork(void) {
    forked = true;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

bool hp_os_is_forked_child(void) {
    return forked;
}

void hp_os_yield(void) {
    sched_yield();
}

void hp_os_at_exit(void (*function)(void)) {
    atexit(function);
}

enum { LOCK_UNUSED, LOCK_STARTING, LOCK_READY };

/* Its first user sets it up: zeros are not a mutex on every system. */
static pthread_mutex_t *mutex_of(hp_os_lock *lock) {
    _Static_assert(sizeof(pthread_mutex_t) <= sizeof lock->native, "hp_os_lock is too small");
    pthread_mutex_t *mutex = (pthread_mutex_t *)lock->native;
    int unused = LOCK_UNUSED;
    if (atomic_compare_exchange_strong(&lock->stage, &unused, LOCK_STARTING)) {
        pthread_mutex_init(mutex, NULL);
        lock->stage = LOCK_READY;
    }
    while (lock->stage != LOCK_READY)
        sched_yield();
    return mutex;
}

void hp_os_lock_take(hp_os_lock *lock) {
    pthread_mutex_lock(mutex_of(lock));
}

void hp_os_lock_release(hp_os_lock *lock) {
    pthread_mutex_unlock(mutex_of(lock));
}

void hp_os_lock_free(hp_os_lock *lock) {
    pthread_mutex_destroy(mutex_of(lock));
}

void *hp_os_allocate(size_t bytes) {
    const size_t huge_page = (size_t)2 << 20;
    const bool large = bytes >= huge_page;
    void *memory = NULL;
    if (posix_memalign(&memory, large ? huge_page : 64, bytes ? bytes : 1) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (large)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

int hp_os_join(char path[HP_PATH_SIZE], const char *folder, const char *name) {
    return snprintf(path, HP_PATH_SIZE, "%s/%s", folder, name) < HP_PATH_SIZE ? 0 : ENAMETOOLONG;
}

int hp_os_read_file(const char *path, hp_text *contents) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno;
    char block[16384];
    for (size_t length = sizeof block; length == sizeof block && !contents->failed;) {
        length = fread(block, 1, sizeof block, file);
        hp_text_append(contents, block, length);
    }
    const int problem = ferror(file) ? EIO : contents->failed ? ENOMEM : 0;
    fclose(file);
    return problem;
}

static int write_all(int descriptor, const char *bytes, size_t length) {
    while (length > 0) {
        const ssize_t written = write(descriptor, bytes, length);
        if (written < 0 && errno != EINTR)
            return errno;
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        }
    }
    return 0;
}

int hp_os_write_file(const char *path, const void *bytes, size_t length) {
    char draft[HP_PATH_SIZE];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= HP_PATH_SIZE)
        return ENAMETOOLONG;
    const int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int problem = write_all(descriptor, bytes, length);
    if (close(descriptor) != 0 && !problem)
        problem = errno;
    if (!problem && rename(draft, path) != 0)
        problem = errno;
    if (problem)
        unlink(draft);
    return problem;
}

int hp_os_make_private_folder(const char *path) {
    char parent[HP_PATH_SIZE];
    if (snprintf(parent, sizeof parent, "%s", path) >= HP_PATH_SIZE)
        return ENAMETOOLONG;
    for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(parent, 0700); /* a failure that matters shows below */
        *slash = '/';
    }
    struct stat folder;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || stat(path, &folder) != 0)
        return errno == EPERM ? EACCES : errno;
    if (!S_ISDIR(folder.st_mode))
        return ENOTDIR;
    return folder.st_uid == geteuid() && !(folder.st_mode & (S_IWGRP | S_IWOTH)) ? 0 : EPERM;
}

int hp_os_make_executable(const char *path) {
    return chmod(path, 0700) == 0 ? 0 : errno;
}

int hp_os_make_scratch_folder(char path[HP_PATH_SIZE]) {
    const char *root = getenv("TMPDIR");
    const int problem = hp_os_join(path, root && *root ? root : "/tmp", "hpdev-XXXXXX");
    if (problem)
        return problem;
    return mkdtemp(path) ? 0 : errno;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place) {
    (void)file, (void)type, (void)place;
    remove(path);
    return 0;
}

void hp_os_remove_scratch_folder(const char *path) {
    const int open_folders = 4;
    nftw(path, remove_entry, open_folders, FTW_DEPTH | FTW_PHYS);
}

int hp_os_describe_file(const char *path, hp_text *text) {
    struct stat file;
    if (stat(path, &file) != 0)
        return errno;
    hp_text_printf(text, "%s %lld %lld\n", path, (long long)file.st_size, (long long)file.st_mtime);
    return 0;
}

static bool is_program(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

bool hp_os_find_program(const char *name, char path[HP_PATH_SIZE]) {
    if (strchr(name, '/'))
        return snprintf(path, HP_PATH_SIZE, "%s", name) < HP_PATH_SIZE && is_program(path);
    const char *folder = getenv("PATH");
    while (folder && *folder) {
        const int length = (int)strcspn(folder, ":");
        if (length > 0 &&
            snprintf(path, HP_PATH_SIZE, "%.*s/%s", length, folder, name) < HP_PATH_SIZE &&
            is_program(path))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

static int spawn(char *const arguments[], char *const variables[], const char *log, pid_t *child) {
    posix_spawn_file_actions_t files;
    int problem = posix_spawn_file_actions_init(&files);
    if (problem)
        return problem;
    problem = posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
    if (!problem)
        problem = posix_spawn_file_actions_addopen(&files, 1, log, O_WRONLY | O_CREAT, 0600);
    if (!problem)
        problem = posix_spawn_file_actions_adddup2(&files, 1, 2);
    if (!problem)
        problem = posix_spawn(child, arguments[0], &files, NULL, arguments, variables);
    posix_spawn_file_actions_destroy(&files);
    return problem;
}

static size_t count_of(const char *const list[]) {
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

static bool is_set_by(const char *const variables[], size_t count, const char *entry) {
    for (size_t i = 0; i < count; i++)
        if (strncmp(variables[i], entry, strcspn(variables[i], "=") + 1) == 0)
            return true;
    return false;
}

/* The caller frees the list, but not its entries. */
static const char **environment_with(const char *const variables[]) {
    const size_t own = count_of(variables), inherited = count_of((const char *const *)environ);
    const char **merged = calloc(own + inherited + 1, sizeof *merged);
    if (!merged)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < inherited; i++)
        if (!is_set_by(variables, own, environ[i]))
            merged[count++] = environ[i];
    for (size_t i = 0; i < own; i++)
        merged[count++] = variables[i];
    return merged;
}

int hp_os_run(const char *const arguments[], const char *const variables[], const char *log,
              bool *succeeded) {
    const char **environment = environment_with(variables);
    if (!environment)
        return ENOMEM;
    pid_t child = 0;
    const int problem = spawn((char *const *)arguments, (char *const *)environment, log, &child);
    free(environment);
    if (problem)
        return problem;
    /* A process that ignores SIGCHLD gets no status: the child's output has to speak for it. */
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
    return 0;
}

bool hp_os_find_library(const char *name, char path[HP_PATH_SIZE]) {
#ifdef __GLIBC__
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    const struct link_map *loaded = NULL;
    const bool found = library && dlinfo(library, RTLD_DI_LINKMAP, (void *)&loaded) == 0 &&
                       snprintf(path, HP_PATH_SIZE, "%s", loaded->l_name) < HP_PATH_SIZE;
    hp_os_library_close(library);
    return found;
#else
    (void)name, (void)path;
    return false;
#endif
}

void *hp_os_library_open(const char *path, const char **reason) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    *reason = library ? NULL : dlerror();
    return library;
}

void *hp_os_library_symbol(void *library, const char *name) {
    return dlsym(library, name);
}

void hp_os_library_close(void *library) {
    if (library)
        dlclose(library);
}

#ifdef __GLIBC__
/* The loader holds a lock meanwhile, under which nothing may be opened. */
static int note_library(struct dl_phdr_info *library, size_t size, void *paths) {
    (void)size;
    hp_text_append(paths, library->dlpi_name, strlen(library->dlpi_name) + 1);
    return 0;
}

static const void *symbol_if_loaded(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    const void *symbol = library ? dlsym(library, name) : NULL;
    hp_os_library_close(library);
    return symbol;
}

bool hp_os_find_rival(const char *own, const char *name, char path[HP_PATH_SIZE]) {
    const void *ours = symbol_if_loaded(own, name);
    hp_text paths = {0};
    bool found = false;
    dl_iterate_phdr(note_library, &paths);
    for (size_t at = 0; !found && at < paths.length; at += strlen(paths.data + at) + 1) {
        const void *theirs = symbol_if_loaded(paths.data + at, name);
        Dl_info owner;
        found = theirs && theirs != ours && dladdr(theirs, &owner);
        if (found)
            snprintf(path, HP_PATH_SIZE, "%s", owner.dli_fname);
    }
    hp_text_free(&paths);
    return found;
}
#else
bool hp_os_find_rival(const char *own, const char *name, char path[HP_PATH_SIZE]) {
    (void)own, (void)name, (void)path;
    return false;
}
#endif

const char *hp_os_library_import(void *library, const hp_os_import *imports, size_t count,
                                 void *table) {
    for (size_t i = 0; i < count; i++) {
        void *symbol = dlsym(library, imports[i].name);
        if (!symbol)
            return imports[i].name;
        memcpy((char *)table + imports[i].offset, &symbol, sizeof symbol);
    }
    return NULL;
}
