#include "expr/source.h"

#include <stdarg.h>
#include <stdio.h>

void hp_mistake_hint(hp_mistake *mistake, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(mistake->hint, sizeof mistake->hint, format, arguments);
    va_end(arguments);
}
