/* The counts, inputs and output fields of each analysis, which its two halves must agree on. One
 * half is the kernel in this folder, and the other is the host's file in csrc/sweep/analysis. */
#ifndef HP_KERNELS_ANALYSIS_FIELDS_H
#define HP_KERNELS_ANALYSIS_FIELDS_H

#include "kernels/sweep/layout.h"

/* The fields of a trend: the largest factor by which a variable's extent grew from the stretch
 * before to the last, which is 0 if none moves; whether a variable drifts or spreads; what switches
 * did in the last stretch; the most that a variable moved in the opening batches, beside its
 * size before them; and the last extents. */
enum { HP_TREND_GROWTH, HP_TREND_DRIFTS, HP_TREND_SWITCHES, HP_TREND_OPENING, HP_TREND_EXTENTS };
enum { HP_OPENING_BATCHES = 2 };
enum {
    HP_STRETCH_IS_SMOOTH,
    HP_STRETCH_SLIDES,
    HP_STRETCH_JUMPS
};                                 /* it slides only if it does so throughout */
enum { HP_TREND_HAS_RESTED = -1 }; /* in place of that factor, for a run that rest.h has ended */

/* The fields of a spectrum begin with the counts of closure.h, the note of damping.h, the steps
 * that the run took, the exponents that they resolved, whether the first was the flow's own, and a
 * trend's. Then each tangent vector has its logarithmic growth in each batch, and so has the volume
 * if the trace is integrated. Last, these and the time (in batches) have their sums under each
 * smooth window. */
enum {
    HP_SPECTRUM_RETURNS,
    HP_SPECTRUM_CLOSURES,
    HP_SPECTRUM_UNDAMPED,
    HP_SPECTRUM_STEPS,
    HP_SPECTRUM_RESOLVED,
    HP_SPECTRUM_FOLLOWS_FLOW,
    HP_SPECTRUM_HEAD
};
enum { HP_WINDOWS = HP_BATCHES - 2 }; /* of smooth.h */
enum { HP_ENOUGH_CLOSURES = 4 };      /* to call an orbit closed */

/* The fields of a settled orbit: its cycle's time, which is 0 at rest; how long the run would have
 * gone on; and with tangent vectors, the exponents. In a Lyapunov chart they follow the spectrum's.
 */
enum { HP_SETTLED_CYCLE, HP_SETTLED_TIME_LEFT, HP_SETTLED_EXPONENTS };
enum { HP_NOT_SETTLED = -1 }; /* in place of the cycle's time */

/* A signature's fields (measure/signature.h) follow those. They begin with three vectors: the
 * jitter, a state at a whole period of the forcing, and the start; then the vector of subspace.h,
 * and whether the angles count from the first of them. Then each late batch has a window: its
 * weight, and these sums for each coordinate. The powers are of the offset from the origin, times
 * the scale. The third is the square times the next coordinate, and the mixed ones are the products
 * with each of the partners that follow it. */
enum { HP_SUM_ORIGIN, HP_SUM_SCALE, HP_SUM_FIRST, HP_SUM_SECOND, HP_SUM_THIRD, HP_SUM_MIXED };
/* A share of a period that no symmetry of a few states has. */
#define HP_UNEVEN_TURN(type) ((type)377 / 987)
#define HP_PARTNERS(coordinates) (1 + ((coordinates) > 3))
#define HP_SUMS(coordinates) (HP_SUM_MIXED + HP_PARTNERS(coordinates))
#define HP_WINDOW_FIELDS(coordinates) (1 + (coordinates)*HP_SUMS(coordinates))
#define HP_SIGNATURE_HEAD(n) ((hp_long)3 * (n) + 2)
#define HP_SIGNATURE_FIELDS(n, coordinates)                                                        \
    (((coordinates) > 0) * (HP_SIGNATURE_HEAD(n) + (hp_long)(HP_BATCHES - HP_EARLY_BATCHES) *      \
                                                       HP_WINDOW_FIELDS(coordinates)))

/* Angles. The fields are the largest squared cotangents and the shortest tail that a sample had; a
 * spectrum's follow. The store holds the time spent in each bin, as a compensated sum. */
enum { HP_ANGLES_REACH, HP_ANGLES_BINS }; /* counts; the reach is the most blocks in a tail */
enum { HP_ANGLES_TAIL = HP_IN_OWN };
enum { HP_ANGLES_COTANGENT, HP_ANGLES_COTANGENT_EARLY, HP_ANGLES_SHORTEST_TAIL, HP_ANGLES_FIELDS };
/* An entry of the tape. The triangular factor follows, by columns. */
enum { HP_ENTRY_SEGMENT, HP_ENTRY_DURATION, HP_ENTRY_FACTOR };

/* Kneadings. The store holds the symbols after those skipped, as the bits of whole numbers. */
enum { HP_WORD_LENGTH, HP_WORD_SKIP }; /* counts */
enum { HP_WORD_ALPHABET = HP_IN_OWN };
/* The bits are those of the number that is not full yet. The last symbol is -1 before the first. */
enum { HP_WORD_WRITTEN, HP_WORD_BITS, HP_WORD_LAST, HP_WORD_RESTS, HP_WORD_FIELDS };
enum { HP_BITS_PER_REAL = 16 };

/* Periods. The store is a ring of the last hits' states, which the host does not read. */
enum { HP_PERIODS_LONGEST, HP_PERIODS_RING }; /* counts */
/* States match within the first, plus the second times each variable's range. */
enum { HP_PERIODS_MATCH = HP_IN_OWN, HP_PERIODS_RELATIVE_MATCH };
enum {
    HP_PERIODS_PERIOD,
    HP_PERIODS_SETTLED,
    HP_PERIODS_TREND = HP_PERIODS_SETTLED + HP_SETTLED_EXPONENTS
}; /* a trend's fields come last */

/* Orbits. The store holds the time and the state of each. */
enum { HP_SAMPLES_WANTED }; /* count */
enum { HP_SAMPLES_TAKEN, HP_SAMPLES_FIELDS };

#endif
