/* Sets and restores a thread's floating-point mode. Another library may have changed the mode, and
 * a thread of OpenMP's pool keeps the one in which it was started. */
#ifndef HP_BASE_FLOAT_MODE_H
#define HP_BASE_FLOAT_MODE_H

#include <fenv.h>
#include <stdbool.h>

typedef struct {
    bool is_changed;
    fenv_t found;
} hp_float_mode;

/* Rounds to nearest, traps nothing, and keeps or flushes subnormals. */
void hp_float_mode_enter(hp_float_mode *mode, bool flushes);
void hp_float_mode_leave(const hp_float_mode *mode);

/* For the rest of the block, this thread rounds to nearest, traps nothing and keeps subnormals. */
#define HP_STANDARD_FLOATS()                                                                       \
    hp_float_mode outer_mode __attribute__((cleanup(hp_float_mode_leave)));                        \
    hp_float_mode_enter(&outer_mode, false)

/* Gives `long double` all its digits, which Windows rounds to those of a double. Returns what to
 * give to the second function afterwards. */
unsigned hp_long_doubles_enter(void);
void hp_long_doubles_leave(unsigned found);

#endif
