/* The kernels' argument structs, for the host. */
#ifndef HP_LINALG_GPU_LAYOUT_H
#define HP_LINALG_GPU_LAYOUT_H

#include "base/view.h"

typedef int64_t hp_long;
#include "kernels/linalg/layout.h"

_Static_assert(HP_AS_INT8 == (int)HP_INT8 && HP_AS_UINT8 == (int)HP_UINT8 &&
                   HP_AS_FLOAT32 == (int)HP_FLOAT32 && HP_AS_CONJUGATE64 == (int)HP_CONJUGATE64 &&
                   HP_AS_ELEMENT == (int)HP_DTYPE_COUNT,
               "the kernels number the types as hp_dtype does");

#endif
