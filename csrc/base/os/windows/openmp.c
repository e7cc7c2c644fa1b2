/* Starts the copy of LLVM's OpenMP library that comes with hpdev.
 *
 * That library and Intel's, which MKL and PyTorch bring, each leave a mark in the environment, and
 * end the process if they find another's. That guards against one copy's symbols standing in for
 * another's, which cannot happen between DLLs of different names. So ours starts while any mark is
 * hidden, and leaves none. */
#include "base/os/windows/system.h"

#include <omp.h>
#include <stdio.h>

#if !defined(__clang__) || !defined(_OPENMP)
#error "For Windows, hpdev needs Clang and its OpenMP library: GCC does not align the stack for AVX"
#endif

enum { STACK_BYTES = 8 << 20 }; /* as threads have on Linux, so that the same systems fit */

void hp_os_start_openmp(void) {
    char name[48], mark[256] = "";
    snprintf(name, sizeof name, "__KMP_REGISTERED_LIB_%lu", GetCurrentProcessId());
    GetEnvironmentVariableA(name, mark, sizeof mark);
    SetEnvironmentVariableA(name, NULL);
    if (kmp_get_stacksize_s() < STACK_BYTES && !hp_os_variable("OMP_STACKSIZE"))
        kmp_set_stacksize_s(STACK_BYTES);
    SetEnvironmentVariableA(name, *mark ? mark : NULL);
}
