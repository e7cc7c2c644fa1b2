/* A vendor's library, opened at run time into a table of the functions that its api.h declares. */
#ifndef HP_DEVICE_LIBRARY_H
#define HP_DEVICE_LIBRARY_H

#include "base/error.h"
#include "base/os.h"

typedef struct {
    const char *title;  /* heads "... cannot be opened" */
    const char *remedy; /* a sentence that follows it */
    const char *kind;   /* completes "this file is not ..." */
    const hp_os_import *imports;
    size_t count;
} hp_library;

/* The path that this variable of the environment names, or else the usual one. */
const char *hp_library_path(const char *variable, const char *usual);

hp_status hp_library_open(const hp_library *library, const char *path, void *table,
                          hp_error *error);

#endif
