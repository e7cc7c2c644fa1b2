/* The lanes of the host: SIMD vectors, with the C library's functions and some of our own. */

#include "kernels/target/lanes_libm.h"

#include "kernels/target/lanes_host_math.h"
