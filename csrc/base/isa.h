/* The SIMD level of the host. */
#ifndef HP_BASE_ISA_H
#define HP_BASE_ISA_H

#include <stdbool.h>

#include "base/error.h"

typedef enum {
    HP_ISA_SCALAR,   /* run-time kernels take their shape for a GPU; otherwise as portable */
    HP_ISA_PORTABLE, /* 16-byte vectors: SSE2, NEON */
    HP_ISA_AVX2,     /* with FMA */
    HP_ISA_AVX512,   /* F, DQ, BW and VL */
    HP_ISA_COUNT,
} hp_isa;

/* The best level of this CPU, capped by HPDEV_ISA as it stands now. */
hp_status hp_isa_select(hp_isa *isa, hp_error *error);
const char *hp_isa_name(hp_isa isa);

/* Whether vector sums have units of their own, beside those that multiply and add. */
bool hp_isa_has_separate_adders(void);

#endif
