/* The state of a lane of orbits, with their tangent vectors: the first part of every record.
 *
 * The host defines these macros for the whole program (csrc/sweep/source.c):
 *
 *   HP_IS_MAP, HP_ADAPTIVE   how the method chooses its steps
 *   HP_CAPS_STEP             whether adaptive steps have no other control than a cap of `dt`
 *   HP_STAGES, HP_ORDER      of the method
 *   HP_IS_STIFF              whether it is a stiff one
 *   HP_FINDS_STIFFNESS       whether a stiff one could take over from it
 *   HP_VECTORS               how many tangent vectors there are
 *   HP_TRACE                 whether volumes are followed too, by a trace or a determinant
 *   HP_MAY_FOLLOW_FLOW       whether the first of them may be the flow's own (tangent/along.h)
 *   HP_MAY_SETTLE            whether the analysis would end settled orbits (settle/settling.h)
 *   HP_COORDINATES           how many its signature has (measure/signature.h), or 0 for none
 *   HP_FOLLOWS_EVENTS        whether the analysis looks for events in each step
 *   HP_HAS_TAIL              whether a segment follows the last batch
 *   HP_IS_ON_DEVICE          whether the program is for any other driver than the host's
 *
 * A point's result must depend on that point alone. So every decision is a mask, and a branch on
 * hp_any() only skips work that would have changed no lane. */

#include "kernels/analysis/fields.h"
#include "kernels/sweep/layout.h"
#include "kernels/sweep/system.h"

/* Such a flow's own direction has an exponent of zero. */
#if HP_IS_MAP || HP_IS_DRIVEN
#define HP_IS_AUTONOMOUS_FLOW 0
#else
#define HP_IS_AUTONOMOUS_FLOW 1
#endif

/* Laps can be skipped only if no probe and no switch keeps track of time. A kicked orbit could not
 * go back to the modes of its switches. */
#define HP_SETTLES                                                                                 \
    (HP_MAY_SETTLE && !HP_OBSERVED_USE_TIME && !HP_SECTION_USES_TIME &&                            \
     (HP_SWITCHES == 0 || (HP_VECTORS > 0 && !HP_IS_DRIVEN)))

#define HP_SETTLES_FLOW (HP_SETTLES && !HP_IS_MAP)
#define HP_SETTLES_MAP (HP_SETTLES && HP_IS_MAP)

/* Whether something looks inside the last step, and so needs its span. */
#define HP_KEEPS_SPAN (HP_FOLLOWS_EVENTS || HP_OBSERVED > 0 || (HP_COORDINATES > 0 && !HP_IS_MAP))

/* Where each watched function lies (events/readings.h). The switches come first. */
#define HP_OWN_PUSH HP_SWITCHES
#define HP_OTHER_PUSH (HP_SWITCHES + 1)
#define HP_SURFACE (HP_SWITCHES + 2)
#define HP_FIRST_FEATURE (HP_SWITCHES + 3 * HP_MAY_SLIDE)
#define HP_WATCHED (HP_FIRST_FEATURE + HP_FEATURES)

/* The input fields of layout.h */
typedef struct {
    lane settings[HP_IN_CONSTANTS];
    lane constants[HP_CONSTANTS];
    hp_vector start;
} hp_input;

#if HP_LAGS > 0
/* Where one delay leads in the history: to this share of this slot. */
typedef struct {
    hp_lanes shares, per_length;
    hp_long places[HP_WIDTH]; /* of the slots, among the record's rings */
} hp_moment;
typedef hp_moment hp_moments[HP_DELAYS];

/* What kernels/history/ knows of each point's ring. */
typedef struct {
    hp_lanes newest, count;      /* of the slots */
    hp_lanes cursors[HP_DELAYS]; /* the slot that each delay led to, as the last trial began */
    mask has_no_delay;           /* some delay is 0 */
    lane reach, longest_step;    /* the first is the time until the next echo */
    lane broke_at;               /* no later slot begins with a break */
    /* What the next slot begins with. A shift is how much later a neighbouring orbit has jumped. */
    lane next_break, shifts[HP_ROOM_FOR(HP_VECTORS)];
    lane orthonormal_at, resolved; /* a time; and how many vectors have a known growth */
    hp_sum end;                    /* the time of `final` */
} hp_past;

#define HP_FOR_PAST (HP_STAGES * HP_DELAYS + HP_DELAYED * (1 + HP_VECTORS))
#else
#define HP_FOR_PAST 0
#endif

/* The workspace holds what a step has worked out, until the step is accepted or rejected. */
typedef struct {
    lane linear[HP_STAGES][HP_LINEAR]; /* the linearisation at each stage */
    hp_vector trial_carry;
    hp_vector middle; /* roughly the state half way, for a flow with switches */
#if HP_ADAPTIVE
    hp_vector trial_frame[HP_ROOM_FOR(HP_VECTORS)];
    lane trial_log_volume;
#endif
#if HP_LAGS > 0
    hp_moments moments[HP_STAGES];
    hp_lanes slot[HP_CELLS_IN_SLOT(HP_DELAYED, HP_VECTORS)];
#endif
#if HP_IS_STIFF
    hp_vector matrix[HP_VARIABLES], stages[HP_STAGES]; /* the matrix is factored, by columns */
    lane curvature[HP_STIFF_LINEAR];                   /* for second derivatives at the start */
    lane fastest_rate;                                 /* on the Jacobian's diagonal */
    hp_vector basis[HP_ROOM_FOR(HP_VECTORS)];          /* the trial frame, made orthonormal */
#endif
} hp_workspace;

#if HP_IS_STIFF
#define HP_STIFF_LANES ((HP_VARIABLES + HP_STAGES + HP_VECTORS) * HP_VARIABLES + HP_STIFF_LINEAR)
#else
#define HP_STIFF_LANES 0
#endif

/* A large system's workspace would overflow the stack, so it lives in the record. */
#define HP_WORKSPACE_IS_LOCAL                                                                      \
    (HP_STAGES * HP_LINEAR + HP_VECTORS * HP_VARIABLES + HP_STIFF_LANES + 6 * HP_FOR_PAST <=       \
     HP_MOST_LOCAL_LANES)
#if HP_WORKSPACE_IS_LOCAL
#define HP_DECLARE_WORKSPACE(name, orbit) hp_workspace name[1]
#else
#define HP_DECLARE_WORKSPACE(name, orbit) hp_workspace *const name = &(orbit)->workspace
#endif

/* The span is the last step, from its start to the orbit's present state. */
typedef struct {
    mask taken; /* the orbits that did step */
    hp_sum t;   /* at its start */
    lane h;
    hp_vector from;
    lane turns; /* of hp_wrap, at its end */
#if HP_FOLLOWS_EVENTS && HP_VECTORS > 0
    hp_vector frame[HP_VECTORS]; /* at its start, as the volume is */
    lane log_volume;
#endif
} hp_span;

/* How much a tangent vector, or a volume, has grown. */
typedef struct {
    hp_product stretch;
    lane collapses; /* how often it was mapped to exactly zero */
#if HP_IS_MAP
    lane losses; /* the iterations that left only rounding of it */
#endif
} hp_growth;

/* What observe.h has gathered. */
typedef struct {
    hp_sum time, integral[HP_ROOM_FOR(HP_OBSERVED)];
    lane least[HP_ROOM_FOR(HP_OBSERVED)], most[HP_ROOM_FOR(HP_OBSERVED)];
    lane stride, longest_stride;
} hp_observer;

#if HP_COORDINATES > 0
/* What signature.h has gathered in the present window. */
typedef struct {
    lane window;       /* its segment; 0 outside the windows, and -1 after the run */
    lane place, pace;  /* in it, from 0 to 1; and the rate of that */
    lane tilt;         /* of its weight, towards its end */
    lane turns_freely; /* 1 if the angles count from the first of them, and otherwise 0 */
    lane weight, sums[HP_COORDINATES][HP_SUMS(HP_COORDINATES)];
    hp_vector slope, state; /* after the last step; and at the last whole period of a forcing */
} hp_signature;
#endif

/* The box that holds some states, measured from the first of them. */
typedef struct {
    hp_vector origin, least, most;
} hp_box;

/* What scales.h knows of each variable. */
typedef struct {
    hp_box window;   /* of the last few steps */
    hp_vector range; /* before those */
    hp_vector sizes; /* how many times its size its scale may be */
    hp_vector noise; /* the rounding error of its right side */
    lane usual_step; /* the longest of late */
} hp_scales;

/* What runaway.h noted at the last milestone. */
typedef struct {
    hp_vector record; /* each variable's greatest distance from its start */
    hp_sum t;
    lane steps;     /* since then */
    lane mean_step; /* on the way there */
    lane gain;
} hp_runaway;

/* What stiffness.h noted at its last check. */
typedef struct {
    hp_sum t;
    hp_vector x;
    lane checks; /* in a row that found the orbit stiff */
} hp_stiffness;

/* Which tangent vectors the stiff steps follow exactly: see resolution.h. */
typedef struct {
    lane vectors;                        /* the first so many */
    lane costs[HP_ROOM_FOR(HP_VECTORS)]; /* the steps that were short for each one's sake alone */
    lane spent;                          /* of the budget, by those that were given up */
} hp_resolution;

typedef lane hp_readings[HP_ROOM_FOR(3 * HP_WATCHED)];

/* The state of events/watch.h. Switches go by their numbers, which count from 1. */
typedef struct {
    hp_readings readings;
    hp_vector x;         /* at which they were taken */
    lane limit, horizon; /* on the next step's length */
#if HP_SWITCHES > 0
    lane pending, next_mode; /* the switch that the orbit has landed on */
    lane fresh;              /* the one that it has crossed, until a step is accepted */
    /* Whether the last trial began with a jump, whether that was only a kink or wrapped an angle,
     * and the state before. */
    mask has_jumped, was_kink, has_wrapped;
    hp_vector before;
    lane squeeze; /* the sizes of all the jumps in the logarithm of the volume, for damping.h */
    mask has_jumped_in_stretch;                               /* of trend.h */
    lane since, longest_pause, short_pauses, shrunken_pauses; /* between jumps, for chatter.h */
    /* While it slides: the sign of the surface's function on its own side. */
    lane side;
    mask is_on_wall;
    lane impacts[HP_ROOM_FOR(HP_RESETS)]; /* the highest speed at each wall */
#endif
} hp_watch;

/* The state of closure.h. Offsets and slopes are multiplied by the weights, so that an offset
 * under 1 is near enough to the anchor. */
typedef struct {
    mask watching;
    hp_vector anchor, weight, anchor_slope;
    hp_vector offset, slope; /* after the step before, which ended at t */
    hp_sum t, anchor_t;
    lane returns, closures;
    lane last_closure, interval; /* its time after the anchor, and that since the one before */
    lane longest_step;
    /* A watch for settle/laps.h counts nothing, and ends at the first closure. It then sets the
     * time that it has `found`, and how far each variable went from the anchor. */
    mask is_seeking;
    lane found, returns_sought;
    hp_vector extent;
#if HP_LAGS > 0
    lane anchor_lags[HP_LAGS];
#endif
} hp_closure;

/* The orbits that digits.h refills. */
typedef struct {
    mask chosen;
    lane random;
} hp_digits;

typedef struct {
    /* All lanes share these. They follow from the number of blocks taken, so that two records of
     * the same age can exchange lanes. From `input` on, a record has only lanes and masks. */
    hp_long blocks_taken, steps_taken;
    hp_long next_balance, next_sample, next_try; /* of balance.h, spectrum.h and settling.h */
    hp_long common_segment, steps_left;          /* where all lanes keep in step */
    /* Each launch sets these afresh, and no result depends on them. */
    hp_long effort_left;                 /* in steps of one vector */
    int watches_closure, refills_digits; /* in any lane */
#if HP_LAGS > 0
    HP_GLOBAL real *rings;
    hp_long ring_stride, ring_slots;
#endif

    hp_input input;
    lane status;
    hp_vector final; /* set when the orbit ends; after that, its other lanes mean nothing */

    hp_sum t;
    hp_vector x;
    hp_vector turns, carry; /* of phases and of totals: see roles.h */
    hp_vector depth;        /* the last size of a variable that has sunk, for dips.h; else 0 */
    hp_vector frame[HP_ROOM_FOR(HP_VECTORS)]; /* the tangent vectors */
    hp_growth growth[HP_VECTORS + 1]; /* in this segment: of each vector, then of the volume */
    lane volume;                      /* the product of a map's determinants in this block */
    lane log_volume; /* the integral of the trace, since the analysis last cleared it */
#if HP_VECTORS > 0
    hp_vector units, metric; /* of tangent vectors, from balance.h; and their inverse squares */
    mask has_units;          /* whether they are not all 1 */
    mask follows_flow;       /* whether the first vector is the right side, times the slowness */
    mask pauses_flow;        /* while it is too slow */
    mask has_left_flow;      /* for good */
    lane slowness, most_slowness;
    hp_closure closure;
#endif

    lane step, tolerance;
    lane segment;
    lane share_done; /* for the progress bar, where hits and not time end the run */
#if HP_ADAPTIVE
    hp_sum time_left; /* in this segment */
    hp_scales scales;
    hp_runaway runaway;
    lane ideal_step; /* what the last step's error asked for, or 0 */
#if HP_WATCHED > 0
    hp_watch watch;
#endif
#if HP_IS_STIFF
    hp_resolution resolution;
#else
    hp_stiffness stiffness;
#endif
#endif

#if HP_IS_MAP && HP_FOLDS
    hp_digits digits;
#endif

#if HP_LAGS > 0
    hp_past past;
#endif

    hp_box box; /* of a stretch of the run, for trend.h */
    hp_span span;
    mask
        is_aside; /* whether its steps are a test, or come after its results, and so have no hits */
    mask counts_turns; /* whether the turns of the leading variable have replaced the section */
    hp_observer observer;
#if HP_COORDINATES > 0
    hp_signature signature;
#endif
#if !HP_WORKSPACE_IS_LOCAL
    hp_workspace workspace;
#endif
} hp_orbit;

HP_FUNCTION mask hp_orbit_running(const hp_orbit *orbit) {
    return hp_eq(orbit->status, hp_splat(HP_POINT_PENDING));
}

/* Past the transient, and before the tail. */
HP_FUNCTION mask hp_orbit_measuring(const hp_orbit *orbit) {
    return hp_and(hp_lt(HP_ZERO, orbit->segment), hp_lt(orbit->segment, hp_splat(HP_TAIL)));
}

#if HP_ADAPTIVE
/* No step may pass the end of its segment, nor an echo (history/echoes.h). */
HP_FUNCTION lane hp_time_to_stop(const hp_orbit *orbit) {
#if HP_LAGS > 0
    return hp_fast_min(orbit->past.reach, orbit->time_left.high);
#else
    return orbit->time_left.high;
#endif
}
#endif

/* The first tangent vector that some orbit must integrate. */
HP_FUNCTION int hp_first_integrated(const hp_orbit *orbit) {
#if HP_MAY_FOLLOW_FLOW
    return !hp_any(hp_and_not(hp_orbit_running(orbit), orbit->follows_flow));
#else
    (void)orbit;
    return 0;
#endif
}

/* Comes before a step changes the state. */
HP_FUNCTION void hp_span_open(hp_orbit *orbit, mask taken, hp_sum t, lane h) {
    if (!HP_KEEPS_SPAN)
        return;
    orbit->span.taken = taken;
    orbit->span.t = t;
    orbit->span.h = h;
    hp_copy(orbit->span.from, orbit->x);
#if HP_FOLLOWS_EVENTS && HP_VECTORS > 0
    for (int k = 0; k < HP_VECTORS; k++)
        hp_copy(orbit->span.frame[k], orbit->frame[k]);
    orbit->span.log_volume = orbit->log_volume;
#endif
}
