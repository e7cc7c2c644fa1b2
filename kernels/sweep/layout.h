/* What the host and the sweep kernels agree on. The includer supplies hp_long, a 64-bit integer.
 *
 * A work item is a group of points, one to a lane. Buffers hold [item][field][lane]. Real settings
 * travel as fields, so the argument struct is the same in both precisions. */
#ifndef HP_KERNELS_SWEEP_LAYOUT_H
#define HP_KERNELS_SWEEP_LAYOUT_H

/* hpdev.Status. A point is pending while it runs. */
enum {
    HP_POINT_OK,
    HP_POINT_ESCAPED,
    HP_POINT_STALLED,
    HP_POINT_INVALID,
    HP_POINT_NO_SADDLE,
    HP_POINT_PENDING,
    HP_POINT_CHATTERING,
    HP_POINT_NO_EQUILIBRIUM,
    HP_POINT_NOT_SMOOTH,
    HP_POINT_STIFF /* asks for another run, with stiff steps or a longer history; no user sees it */
};

/* A run is cut into segments: the transient, which is number 0, then batches of nearly equal
 * length, and for some analyses a tail. */
enum { HP_BATCHES = 10, HP_TAIL = 1 + HP_BATCHES, HP_SEGMENTS };
/* A verdict rests mostly on the batches after these, when an orbit has had time to settle. */
enum { HP_EARLY_BATCHES = 6 };

/* Most inputs are the same for all the items of a wave, and a device gets those only with the first
 * item. Bit k of `alike` is set if field HP_IN_SHARED + k is such a one. */
typedef struct {
    hp_long alike, left_out; /* the second counts those bits */
    hp_long first;           /* the item with which a launch begins */
} hp_input_layout;

/* What grows with the settings lies outside the records. The store holds results, in one stretch of
 * reals for each point. The tape holds lanes, which an item keeps for itself. */
typedef struct {
    hp_long steps[HP_SEGMENTS]; /* of each segment, when the step is fixed */
    hp_long max_steps;
    /* This launch takes so many blocks of steps, unless it first spends the effort of so many plain
     * ones. */
    hp_long blocks, effort;
    hp_long longest_block; /* in fixed steps or iterations; only a spot check sets it lower */
    /* After the records lies their order (csrc/sweep/roster.h), of which this launch has a range.
     */
    hp_long records, first, items;
    hp_input_layout inputs;
    hp_long store_length;
    hp_long tape_item_stride, tape_stride;
    hp_long history_slots; /* of each point's ring: a power of two */
    hp_long counts[2];     /* the analysis' own: see analysis/fields.h */
} hp_sweep_arguments;

/* With delays, the tape has a ring for each point (kernels/history/): these numbers, and then the
 * slots. A slot is one step. Its parts are the state's and each tangent vector's: a polynomial in
 * the share of the step for each delayed variable, and the shift of a jump at its start. */
enum { HP_RING_NEWEST, HP_RING_COUNT, HP_RING_END, HP_RING_END_LOW, HP_RING_SLOTS };
enum { HP_SLOT_START, HP_SLOT_START_LOW, HP_SLOT_LENGTH, HP_SLOT_BREAK, HP_SLOT_PARTS };
enum { HP_TERMS = 5 };
#define HP_CELLS_IN_PART(delayed) (HP_TERMS * (delayed) + 1)
#define HP_CELLS_IN_SLOT(delayed, vectors)                                                         \
    (HP_SLOT_PARTS + (1 + (vectors)) * HP_CELLS_IN_PART(delayed))
/* A slot's break says what jumps at its start: the value, the slope, for each 1 less the next
 * derivative, or nothing. */
enum { HP_JUMP = 5, HP_KINK = 4, HP_SMOOTH = 0 };

/* The largest workspace of a step that lies on the stack. */
#define HP_MOST_LOCAL_LANES 1024

/* A launch cannot end inside a step, so a step may hold only so many ticks of a clock. */
enum { HP_MOST_TICKS_IN_STEP = 1024 };

/* hp_advance reports a float for each point: the share of its work that is done, or one of these.
 * With vectors, the number of blocks that each record has taken follows them all. */
enum { HP_PROGRESS_ENDED = -1, HP_PROGRESS_STIFF = -2 };

/* What hp_describe reports. */
enum { HP_SIZE_OF_LANE, HP_SIZE_OF_RECORD, HP_SIZE_OF_FIELDS, HP_SIZES };

/* What hp_inspect reports of an orbit with n variables. The state is followed by the frame's
 * metric, and then by its first vectors, each with the logarithm of its growth after it. */
enum {
    HP_SEEN_STATUS,
    HP_SEEN_SEGMENT,
    HP_SEEN_TIME,
    HP_SEEN_TIME_LOW,
    HP_SEEN_CALM, /* the time since the last jump */
    HP_SEEN_LOG_VOLUME,
    HP_SEEN_STATE
};
#define HP_SEEN_VECTORS(vectors) ((vectors) < 2 ? (vectors) : 2)
#define HP_SEEN_VECTOR(n, k) (HP_SEEN_STATE + 2 * (n) + (k) * ((n) + 1))
#define HP_SEEN_FIELDS(n, vectors) HP_SEEN_VECTOR(n, HP_SEEN_VECTORS(vectors))

/* Input fields. Those before HP_IN_SHARED are the same for all points, and are sent once, ahead of
 * the items. The constants of the equations follow the others, and then the start. */
enum {
    HP_IN_STEP, /* the fixed step, or the first one to try */
    HP_IN_TOLERANCE,
    HP_IN_UNDAMPED_TOLERANCE, /* of damping.h */
    HP_IN_BOUND,
    HP_IN_HAS_DEFAULT_BOUND, /* 1 or 0 */
    HP_IN_BATCH,             /* the length of one */
    HP_IN_DURATION,          /* of all segments */
    HP_IN_TRANSIENT,         /* its length */
    HP_IN_STEP_RATE,         /* max_steps grows by this with each unit of time */
    HP_IN_COSTLY_STEP,       /* an orbit whose steps are shorter may be found stiff */
    HP_IN_STALLING_STEP,     /* and one whose steps are shorter than this runs out of them */
    HP_IN_LONGEST_WAIT,      /* for a crossing */
    HP_IN_REST_TOLERANCE,  /* a state that stays this near, relative to its travels, stands still */
    HP_IN_EVENT_TOLERANCE, /* of a place inside a step, relative to the step */
    HP_IN_OBSERVER_TOLERANCE, /* of the cubics that follow an observable, relative to its range */
    HP_IN_OWN,                /* two of the analysis' own */
    /* Each segment's length; with a fixed step, the length of its last step. */
    HP_IN_SEGMENT = HP_IN_OWN + 2,
    HP_IN_SHARED = HP_IN_SEGMENT + HP_SEGMENTS,
    HP_IN_STATUS = HP_IN_SHARED, /* pending, unless the point cannot start */
    HP_IN_HOME,                  /* the number of its store, or -1 */
    HP_IN_CENTRE,                /* the leading variable at the saddle */
    HP_IN_LINEAR_TIME,           /* until which a separatrix is that near to it */
    HP_IN_IS_INHERITED,          /* 1 if the start is, and any history in its tape; or 0 */
    HP_IN_FORCING_PERIOD,        /* or 0 */
    HP_IN_FIRST_TICK,
    HP_IN_TICK, /* the time between two hits of a clock */
    HP_IN_CONSTANTS
};

/* Output fields of every analysis. The end state follows, then each observable's fields, and then
 * the analysis' own. */
enum { HP_OUT_STATUS, HP_OUT_FINAL };
enum { HP_OBSERVED_MEAN, HP_OBSERVED_MIN, HP_OBSERVED_MAX, HP_OBSERVED_FIELDS };

#endif
