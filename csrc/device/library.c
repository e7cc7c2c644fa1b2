/* Opens a vendor's library, and explains a failure to do so. */
#include "device/library.h"

#include <stdlib.h>

#include "base/os.h"

const char *hp_library_path(const char *variable, const char *usual) {
    const char *named = hp_os_variable(variable);
    return named && *named ? named : usual;
}

hp_status hp_library_open(const hp_library *library, const char *path, void *table,
                          hp_error *error) {
    const char *reason = NULL;
    void *opened = hp_os_library_open(path, &reason);
    if (!opened)
        return hp_fail(error, HP_ERROR_DEVICE, "%s cannot be opened (%s). %s", library->title,
                       reason, library->remedy);
    const char *missing = hp_os_library_import(opened, library->imports, library->count, table);
    if (missing)
        return hp_fail(error, HP_ERROR_DEVICE, "%s is not %s: it lacks %s", path, library->kind,
                       missing);
    return HP_OK;
}
