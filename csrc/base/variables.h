/* Environment variables that hold a size. */
#ifndef HP_BASE_VARIABLES_H
#define HP_BASE_VARIABLES_H

#include <stdint.h>

#include "base/error.h"

/* Reads a whole number of megabytes as bytes. Leaves those as they are if the variable is unset. */
hp_status hp_read_megabytes(const char *variable, int64_t *bytes, hp_error *error);

#endif
