/* A parsed system of equations. It never changes, so threads may share it. */
#ifndef HP_EXPR_SYSTEM_H
#define HP_EXPR_SYSTEM_H

#include <stdbool.h>

typedef struct hp_system hp_system;

typedef struct {
    int variables, parameters;
    bool is_map;
    bool is_forced; /* a right side depends on t */
} hp_system_shape;

hp_system_shape hp_system_describe(const hp_system *system);
void hp_system_free(hp_system *system);

#endif
