/* The primitive `find_misfits` on the host. */
#ifndef HP_LINALG_CPU_MISFITS_H
#define HP_LINALG_CPU_MISFITS_H

#include "linalg/cpu/call.h"
#include "linalg/cpu/parallel.h"

/* The call's `b` holds the solutions, and its target the right sides. It must outlive the batch. */
hp_batch hp_cpu_misfits(const hp_cpu_call *call);

#endif
