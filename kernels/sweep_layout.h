/* What the host and the sweep kernels agree on. The includer supplies hp_long, a 64-bit integer.
 *
 * A work item is a group of points, one to a lane. Buffers hold [item][field][lane]. Real settings
 * travel as fields, so the argument struct is the same in both precisions. */
#ifndef HP_KERNELS_SWEEP_LAYOUT_H
#define HP_KERNELS_SWEEP_LAYOUT_H

/* Values of HP_METHOD */
#define HP_METHOD_MAP 0
#define HP_METHOD_RK4 1
#define HP_METHOD_VERNER 2

/* hpdev.Status. A point is pending while it runs. */
enum {
    HP_POINT_OK,
    HP_POINT_ESCAPED,
    HP_POINT_STALLED,
    HP_POINT_INVALID,
    HP_POINT_NO_SADDLE,
    HP_POINT_PENDING
};

/* A run is the transient, then batches of nearly equal length, and for some analyses a tail. */
enum { HP_BATCHES = 10, HP_TAIL = 1 + HP_BATCHES, HP_SEGMENTS };
/* A verdict rests mostly on the batches after these, when an orbit has had time to settle. */
enum { HP_EARLY_BATCHES = 6 };

/* What grows with the settings lies outside the records. The store holds results, in one stretch of
 * reals for each point. The tape holds lanes, which an item keeps for itself. */
typedef struct {
    hp_long steps[HP_SEGMENTS]; /* of each segment, when the step is fixed */
    hp_long max_steps;
    hp_long blocks; /* this launch may take the effort of this many plain blocks of steps */
    hp_long points; /* in flight; the last item's other lanes have no store */
    hp_long store_length;
    hp_long tape_item_stride, tape_stride;
    hp_long counts[2]; /* the analysis' own */
} hp_sweep_arguments;

/* Input fields. The constants of the equations follow, and then the start. */
enum {
    HP_IN_STEP, /* the fixed step, or the first one to try */
    HP_IN_TOLERANCE,
    HP_IN_UNDAMPED_TOLERANCE, /* of damping.h */
    HP_IN_BOUND,
    HP_IN_TELLS_ESCAPE, /* 1 unless the user gave the bound */
    HP_IN_BATCH,        /* the length of one */
    HP_IN_DURATION,     /* of all segments */
    HP_IN_TRANSIENT,    /* its length */
    HP_IN_STEP_RATE,    /* max_steps grows by this with each unit of time */
    HP_IN_PATIENCE,     /* the longest wait for a crossing */
    HP_IN_REST,         /* a state that stays this near, relative to its travels, stands still */
    HP_IN_PRECISION,    /* of a place inside a step, relative to the step */
    HP_IN_FIDELITY,     /* of the cubics that follow an observable, relative to its range */
    HP_IN_STATUS,       /* pending, unless the point cannot start */
    HP_IN_CENTRE,       /* the leading variable at the saddle */
    HP_IN_LINEAR_TIME,  /* until which a separatrix is that near to it */
    HP_IN_FIRST_TICK,
    HP_IN_TICK, /* the time between two hits of a clock */
    HP_IN_OWN,  /* two of the analysis' own */
    /* Each segment's length; with a fixed step, the length of its last step. */
    HP_IN_SEGMENT = HP_IN_OWN + 2,
    HP_IN_CONSTANTS = HP_IN_SEGMENT + HP_SEGMENTS
};

/* Output fields of every analysis. The end state follows, then each observable's fields, and then
 * the analysis' own. */
enum { HP_OUT_STATUS, HP_OUT_FINAL };
enum { HP_OBSERVED_MEAN, HP_OBSERVED_MIN, HP_OBSERVED_MAX, HP_OBSERVED_FIELDS };

/* The fields of a trend: the largest factor by which a variable's extent grew from the stretch
 * before to the last, which is 0 if none moves; whether a variable drifts or spreads; and the last
 * extents. */
enum { HP_TREND_GROWTH, HP_TREND_DRIFTS, HP_TREND_EXTENTS };
enum { HP_TREND_HAS_RESTED = -1 }; /* in place of that factor, for a run that rest.h has ended */

/* The fields of a spectrum begin with the counts of closure.h, the note of damping.h, the steps
 * that the run took, and a trend's. Then each tangent
 * vector has its logarithmic growth in each batch, and so has the volume if the trace is
 * integrated. Last, these and the time (in batches) have their sums under each smooth window. */
enum {
    HP_SPECTRUM_RETURNS,
    HP_SPECTRUM_CLOSURES,
    HP_SPECTRUM_UNDAMPED,
    HP_SPECTRUM_STEPS,
    HP_SPECTRUM_HEAD
};
enum { HP_WINDOWS = HP_BATCHES - 2, HP_ENOUGH_CLOSURES = 4 };

/* Angles. The fields are the largest squared cotangents and the shortest tail that a sample had; a
 * spectrum's follow. The store holds the time spent in each bin, as a compensated sum. */
enum { HP_ANGLES_REACH, HP_ANGLES_BINS }; /* counts; the reach is the most blocks in a tail */
enum { HP_ANGLES_TAIL = HP_IN_OWN };
enum { HP_ANGLES_STEEPEST, HP_ANGLES_STEEPEST_EARLY, HP_ANGLES_SHORTEST_TAIL, HP_ANGLES_FIELDS };
/* An entry of the tape. The triangular factor follows, by columns. */
enum { HP_ENTRY_SEGMENT, HP_ENTRY_DURATION, HP_ENTRY_FACTOR };

/* Kneadings. The store holds the symbols after those skipped, as the bits of whole numbers. */
enum { HP_WORD_LENGTH, HP_WORD_SKIP }; /* counts */
/* The bits are those of the number that is not full yet. The last symbol is -1 before the first. */
enum { HP_WORD_WRITTEN, HP_WORD_BITS, HP_WORD_LAST, HP_WORD_RESTS, HP_WORD_FIELDS };
enum { HP_SYMBOLS_PER_REAL = 16 };

/* Periods. The store is a ring of the last hits' states, which the host does not read. */
enum { HP_PERIODS_LONGEST, HP_PERIODS_RING }; /* counts */
/* States match within the first, plus the second times each variable's range. */
enum { HP_PERIODS_MATCH = HP_IN_OWN, HP_PERIODS_RELATIVE_MATCH };
enum { HP_PERIODS_PERIOD, HP_PERIODS_TREND }; /* a trend's fields come last */

/* Samples of an orbit. The store holds the time and the state of each. */
enum { HP_SAMPLES_WANTED }; /* count */
enum { HP_SAMPLES_TAKEN, HP_SAMPLES_FIELDS };

#endif
