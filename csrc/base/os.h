/* Every call into the operating system. Functions that return an int give 0 or an errno value. */
#ifndef HP_BASE_OS_H
#define HP_BASE_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

enum { HP_PATH_SIZE = 4096 };

/* The machine */
double hp_os_seconds(void); /* monotonic */
int64_t hp_os_memory(void); /* physical, in bytes */
void hp_os_cpu_name(char *name, size_t size);
void hp_os_describe_platform(hp_text *text); /* what a compiled library depends on */
int hp_os_glibc_version(void);               /* 236 for 2.36; 0 for another C library */
int64_t hp_os_process(void);                 /* this one's number */
bool hp_os_is_forked_child(void);
void hp_os_yield(void);
/* Runs before the destructors of each library that is loaded by now. */
void hp_os_at_exit(void (*function)(void));

/* A mutex. Start from {0}. */
typedef struct {
    _Atomic int stage;
    int64_t native[8];
} hp_os_lock;

void hp_os_lock_take(hp_os_lock *lock);
void hp_os_lock_release(hp_os_lock *lock);
void hp_os_lock_free(hp_os_lock *lock);

/* Memory aligned for any vector, on huge pages when it is large. Release it with free(). */
void *hp_os_allocate(size_t bytes);

/* Files */
int hp_os_join(char path[HP_PATH_SIZE], const char *folder, const char *name);
int hp_os_read_file(const char *path, hp_text *contents);
/* Readers see the old file or the new one, never a part. */
int hp_os_write_file(const char *path, const void *bytes, size_t length);
/* Makes the folder and its parents. Gives EPERM if someone else owns it or may write to it. */
int hp_os_make_private_folder(const char *path);
int hp_os_make_executable(const char *path);
int hp_os_make_scratch_folder(char path[HP_PATH_SIZE]);
void hp_os_remove_scratch_folder(const char *path);       /* with all that is below it */
int hp_os_describe_file(const char *path, hp_text *text); /* changes when the file is replaced */

/* Programs and libraries */
bool hp_os_find_program(const char *name, char path[HP_PATH_SIZE]);
/* Runs arguments[0] with no shell, and sends what it prints to the file `log`. `variables`
 * may be NULL, and goes over this process's environment. Both lists end with NULL. */
int hp_os_run(const char *const arguments[], const char *const variables[], const char *log,
              bool *succeeded);
/* The file that the loader takes for this name. Only glibc tells. */
bool hp_os_find_library(const char *name, char path[HP_PATH_SIZE]);
void *hp_os_library_open(const char *path, const char **reason);
void *hp_os_library_symbol(void *library, const char *name);
void hp_os_library_close(void *library);
/* A loaded library that defines `name`, other than the one called `own`. Only glibc tells. */
bool hp_os_find_rival(const char *own, const char *name, char path[HP_PATH_SIZE]);

/* One member of a table of function pointers, and the symbol that it takes. */
typedef struct {
    const char *name;
    size_t offset;
} hp_os_import;

/* Fills the table. Returns the first symbol that the library lacks, or NULL. */
const char *hp_os_library_import(void *library, const hp_os_import *imports, size_t count,
                                 void *table);

#endif
