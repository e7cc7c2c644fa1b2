/* The files of kernels/, which setup.py builds into the library. */
#ifndef HP_DEVICE_EMBEDDED_H
#define HP_DEVICE_EMBEDDED_H

#include "base/text.h"

typedef struct {
    const char *name, *contents;
} hp_embedded_file;

extern const hp_embedded_file hp_embedded_files[]; /* ends with a NULL name */

void hp_embedded_append(hp_text *source, const char *name);

#endif
