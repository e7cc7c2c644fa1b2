/* Every call into the operating system, by the file of os/ that makes it. Unless their comments
 * say otherwise, functions that return an int give 0 or an errno value. os/process_state.h
 * stands apart, since its type needs the system's headers. */
#ifndef HP_BASE_OS_H
#define HP_BASE_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

enum { HP_PATH_SIZE = 4096 };

/* machine.c */

double hp_os_seconds(void); /* monotonic */
void hp_os_cpu_name(char *name, size_t size);
void hp_os_describe_platform(hp_text *text); /* what a compiled library depends on */
int hp_os_glibc_version(void);               /* 236 for 2.36; 0 for another C library */

/* memory.c */

/* The most bytes that this process may use: the least of the machine's memory, the limits of its
 * container or batch job as they stood at the first call, and `ulimit -v` and `-d`. */
int64_t hp_os_memory(void);
int64_t hp_os_address_space(void); /* by `ulimit` alone; else INT64_MAX */
/* Memory aligned for any vector, on huge pages when it is large. Release it with free(). */
void *hp_os_allocate(size_t bytes);

/* process.c */

int64_t hp_os_process(void);      /* this one's number */
bool hp_os_is_forked_child(void); /* of a process that had loaded hpdev */
bool hp_os_began_by_fork(void);   /* of any process. It is slow, and only Linux tells */
/* Runs before the destructors of each library that is loaded by now. */
void hp_os_at_exit(void (*function)(void));
void hp_os_yield(void);
/* How many of these further threads could live at once. 0 stands for the usual stack. */
int hp_os_try_threads(int wanted, size_t stack_bytes);
/* The bytes below the caller on this thread's stack. Only Linux tells; else INT64_MAX. */
int64_t hp_os_stack_left(void);

/* A mutex. Start from {0}. A forked child finds it free, and what it guards perhaps half done. */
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
int hp_os_make_absolute(char path[HP_PATH_SIZE]);
int hp_os_read_file(const char *path, hp_text *contents);
/* Reads it, and dates it to now. Gives EPERM if someone else owns it or may write to it. */
int hp_os_use_private_file(const char *path, hp_text *contents);
/* Readers see the old file or the new one, never a part. Meanwhile there is a draft, whose name
 * goes on with the mark and six characters. */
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

/* Appends an hp_os_file for each plain file whose name is wanted, and fits. */
int hp_os_list_files(const char *folder, bool (*is_wanted)(const char *name), hp_text *files);

/* programs.c */

bool hp_os_find_program(const char *name, char path[HP_PATH_SIZE]); /* the path is absolute */

/* scratch.c */

typedef struct hp_os_scratch {
    char folder[HP_PATH_SIZE];
    struct hp_os_scratch *next;
    int program; /* the process that runs there, or 0 */
} hp_os_scratch;

typedef struct {
    bool succeeded;
    int signal; /* that killed it, or 0 */
} hp_os_ending;

int hp_os_scratch_make(hp_os_scratch *scratch);
void hp_os_scratch_remove(hp_os_scratch *scratch); /* with all that is below it */
/* Runs arguments[0] with no shell, and sends what it prints to the file `log`. `variables`
 * may be NULL, and goes over this process's environment. Both lists end with NULL. */
int hp_os_run(hp_os_scratch *scratch, const char *const arguments[], const char *const variables[],
              const char *log, hp_os_ending *ending);
int hp_os_interruptions(void); /* how many programs Ctrl-C has ended */
/* For the end of the process: kills the programs, and sees the folders go. No more can be made. */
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

/* Call the first before a fork, and the second after it in the parent. They cannot be handlers of
 * pthread_atfork: glibc before 2.36 runs those under a lock that dlclose needs. */
void hp_os_loader_pause(void);
void hp_os_loader_resume(void);

/* Only glibc answers these three: the file that the loader takes for a name; whether the library
 * at an address was loaded before hpdev; and a loaded one that defines `name`, other than `own`. */
bool hp_os_find_library(const char *name, char path[HP_PATH_SIZE]);
bool hp_os_was_loaded_before_us(const void *address);
bool hp_os_find_rival(const char *own, const char *name, char path[HP_PATH_SIZE]);

#endif
