#include "device/embedded.h"

#include <string.h>

void hp_embedded_append(hp_text *source, const char *name) {
    const hp_embedded_file *file = hp_embedded_files;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    if (!file->name) {
        hp_text_printf(source, "#error kernels/%s is not in this build\n", name);
        return;
    }
    hp_text_printf(source, "#line 1 \"%s\"\n", name);
    hp_text_append(source, file->contents, strlen(file->contents));
    hp_text_append(source, "\n", 1);
}
