/* Replaces two functions of MinGW's <fenv.h>. Its FE_DFL_ENV does not reset the vector unit, which
 * does nearly all arithmetic, so we would go on flushing subnormals if another library did. */
#include <fenv.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint32_t vector;
    uint16_t x87;
} controls;

_Static_assert(sizeof(controls) <= sizeof(fenv_t), "fenv_t is too small");

/* FE_DFL_ENV points to this. MinGW's own would bring its fesetenv along. */
const fenv_t __mingw_fe_dfl_env = {0}; /* NOLINT(bugprone-reserved-identifier) */

int fegetenv(fenv_t *mode) {
    controls found = {__builtin_ia32_stmxcsr(), 0};
    __asm__ volatile("fnstcw %0" : "=m"(found.x87));
    memcpy(mode, &found, sizeof found);
    return 0;
}

int fesetenv(const fenv_t *mode) {
    controls wanted = {0x1f80, 0x37f}; /* round to nearest with all digits, and trap nothing */
    if (mode != FE_DFL_ENV)
        memcpy(&wanted, mode, sizeof wanted);
    __builtin_ia32_ldmxcsr(wanted.vector);
    __asm__ volatile("fnclex; fldcw %0" : : "m"(wanted.x87));
    return 0;
}
