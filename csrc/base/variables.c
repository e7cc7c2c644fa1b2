#include "base/variables.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"

hp_status hp_read_megabytes(const char *variable, int64_t *bytes, hp_error *error) {
    const char *setting = hp_os_variable(variable);
    const size_t length = setting ? strlen(setting) : 0, most_digits = 12;
    if (length > most_digits || (length && strspn(setting, "0123456789") != length))
        return hp_fail(error, HP_ERROR_VALUE,
                       "%s is '%s': use a whole number of megabytes, or unset it", variable,
                       setting);
    if (length)
        *bytes = 1000000 * strtoll(setting, NULL, 10);
    return HP_OK;
}
