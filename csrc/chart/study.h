/* What the files of kernels/study/ need when the host includes them. */
#ifndef HP_CHART_STUDY_H
#define HP_CHART_STUDY_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int64_t hp_long;

#define HP_FUNCTION static inline __attribute__((always_inline, unused))
#define HP_OUT_OF_LINE static __attribute__((unused))
#define HP_CONSTANT static const __attribute__((unused))

#endif
