/* The interface to the operating system, grouped by the file of os/ that implements it. Unless
 * their comments say otherwise, functions that return an int give 0 or an errno value.
 * The files of os/ are for POSIX, and those of os/windows/ have the same names. On Windows, text
 * and paths are UTF-8. os/process_state.h is separate, since its type needs the system's headers.
 */
#ifndef HP_BASE_OS_H
#define HP_BASE_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

enum { HP_PATH_SIZE = 4096 };

/* machine.c */

double hp_os_seconds(void);        /* monotonic */
double hp_os_thread_seconds(void); /* for which this thread has run; takes a system call */
void hp_os_cpu_name(char *name, size_t size);
void hp_os_describe_platform(hp_text *text); /* what a compiled library depends on */
int hp_os_glibc_version(void);               /* 236 for 2.36; 0 for another C library */

/* memory.c */

typedef struct {
    int64_t total, left; /* in bytes; INT64_MAX where there is no limit */
} hp_os_memory_limit;

/* Reads the memory limit of this process's container or batch job, in either version of cgroups.
 * `membership` is the path of /proc/self/cgroup, and `mount` that of /sys/fs/cgroup. */
hp_os_memory_limit hp_os_cgroup_memory(const char *membership, const char *mount);

/* The most bytes that this process may use: the least of the machine's memory, the limits of its
 * container or batch job as they stood at the first call, and `ulimit -v` and `-d`. */
int64_t hp_os_memory(void);
int64_t hp_os_address_space(void); /* by `ulimit` alone; else INT64_MAX */
/* Memory aligned for any vector, on huge pages when it is large. */
void *hp_os_allocate(size_t bytes);
void hp_os_free(void *memory); /* such memory must not go to free(), which fails on Windows */

/* process.c */

int64_t hp_os_process(void);      /* this one's number */
bool hp_os_is_forked_child(void); /* of a process that had loaded hpdev */
/* Whether this process was forked from any other, with no exec since. It is slow, and always false
 * except on Linux. */
bool hp_os_began_by_fork(void);
const char *hp_os_variable(const char *name); /* of the environment, or NULL */
/* Readies OpenMP's library, before any other use of it. */
void hp_os_start_openmp(void);
/* Registers a function to run at exit, before the destructors of each library that is loaded by
 * now. */
void hp_os_at_exit(void (*function)(void));
void hp_os_yield(void);
void hp_os_sleep(double seconds); /* under one */
/* Finds by trial how many of `wanted` further threads can exist at once. With 0 for `stack_bytes`
 * they have the default stack. */
int hp_os_try_threads(int wanted, size_t stack_bytes);
/* The bytes of stack that this thread has left, or INT64_MAX where the system does not say. */
int64_t hp_os_stack_left(void);

/* A mutex, to be initialised with {0}. A forked child finds it unlocked, although the data that it
 * guards may be half updated. */
typedef struct {
    _Atomic int stage;
    int64_t native[8];
} hp_os_lock;

void hp_os_lock_take(hp_os_lock *lock);
bool hp_os_lock_try(hp_os_lock *lock);
void hp_os_lock_release(hp_os_lock *lock);
void hp_os_lock_free(hp_os_lock *lock);

/* files.c */

int hp_os_join(char path[HP_PATH_SIZE], const char *folder, const char *name);
const char *hp_os_file_name(const char *path); /* its last part */
int hp_os_make_absolute(char path[HP_PATH_SIZE]);
int hp_os_read_file(const char *path, hp_text *contents);
/* Reads a file and updates its modification time. Gives EPERM if someone else owns it or may write
 * to it. */
int hp_os_use_private_file(const char *path, hp_text *contents);
/* Writes a file atomically: readers see the old file or the new one, never a part. The temporary
 * file is named by the path, HP_DRAFT_MARK and six more characters. */
int hp_os_write_file(const char *path, const void *bytes, size_t length);
#define HP_DRAFT_MARK ".draft-"
/* Makes the folder and its parents. Gives EPERM if someone else owns it or may write to it. */
int hp_os_make_private_folder(const char *path);
int hp_os_make_executable(const char *path);
int hp_os_describe_file(const char *path, hp_text *text); /* changes when the file is replaced */
int hp_os_remove_file(const char *path);

typedef struct {
    char name[48];
    int64_t bytes, changed; /* in seconds */
} hp_os_file;

/* Appends an hp_os_file for each regular file in the folder whose name is wanted, and is short
 * enough for that struct. */
int hp_os_list_files(const char *folder, bool (*is_wanted)(const char *name), hp_text *files);

/* programs.c */

bool hp_os_find_program(const char *name, char path[HP_PATH_SIZE]); /* the path is absolute */

/* scratch.c */

typedef struct hp_os_scratch {
    void *claim; /* on Windows, a handle that marks the folder as in use */
    char folder[HP_PATH_SIZE];
    struct hp_os_scratch *next;
    int program; /* the process that runs there, or 0 */
    int memory;  /* the descriptor of the file that hp_os_scratch_allow_code made, or -1 */
} hp_os_scratch;

typedef struct {
    bool succeeded;
    int signal; /* that killed it, or 0 */
} hp_os_ending;

int hp_os_scratch_make(hp_os_scratch *scratch);
void hp_os_scratch_remove(hp_os_scratch *scratch); /* with all that is below it */
/* Lets one file of the folder be loaded or run, even where the folder is mounted noexec. */
#ifdef __linux__
int hp_os_scratch_allow_code(hp_os_scratch *scratch, const char *path, const hp_text *contents);
#else
static inline int hp_os_scratch_allow_code(hp_os_scratch *scratch, const char *path,
                                           const hp_text *contents) {
    (void)scratch, (void)path, (void)contents;
    return 0;
}
#endif
/* Runs arguments[0] with no shell, and sends what it prints to the file `log`. `variables`
 * may be NULL, and goes over this process's environment. Both lists end with NULL. */
int hp_os_run(hp_os_scratch *scratch, const char *const arguments[], const char *const variables[],
              const char *log, hp_os_ending *ending);
int hp_os_interruptions(void); /* how many programs Ctrl-C has ended */
/* Kills the running programs at the end of the process, and waits until their folders are removed.
 * No scratch folder can be made afterwards. */
void hp_os_scratch_end_all(void);

/* libraries.c */

void *hp_os_library_open(const char *path, const char **reason);
void *hp_os_library_symbol(void *library, const char *name);
void hp_os_library_close(void *library);

/* One member of a table of function pointers, and the symbol that it takes. */
typedef struct {
    const char *name;
    size_t offset;
} hp_os_import;

/* Fills the table. Returns the first symbol that the library lacks, or NULL. */
const char *hp_os_library_import(void *library, const hp_os_import *imports, size_t count,
                                 void *table);

/* These keep other threads out of the dynamic loader during a fork: call the first before it, and
 * the second after it in the parent. They cannot be handlers of pthread_atfork, since glibc before
 * 2.36 runs those under a lock that dlclose needs. */
void hp_os_loader_pause(void);
void hp_os_loader_resume(void);

/* Three queries that only glibc can answer: which file the loader takes for a name; whether the
 * library at an address was loaded before hpdev; and which loaded library other than `own` defines
 * `name`. */
bool hp_os_find_library(const char *name, char path[HP_PATH_SIZE]);
bool hp_os_was_loaded_before_us(const void *address);
bool hp_os_find_rival(const char *own, const char *name, char path[HP_PATH_SIZE]);

#endif
