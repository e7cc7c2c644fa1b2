/* The state of a group of orbits with their tangent vectors.
 *
 * The host defines HP_METHOD, HP_VECTORS (how many tangent vectors), HP_TRACE (whether volumes are
 * followed too, by a flow's trace or a map's determinant) and HP_HAS_TAIL.
 *
 * A point's result must depend on that point alone. So every decision is a mask, and a branch on
 * hp_any() only skips work that would have changed no lane. */

#define HP_ADAPTIVE (HP_METHOD == HP_METHOD_VERNER)

/* An autonomous flow, whose own direction has an exponent of zero. */
#if HP_METHOD == HP_METHOD_MAP || HP_IS_DRIVEN
#define HP_IS_FREE_FLOW 0
#else
#define HP_IS_FREE_FLOW 1
#endif

/* Small systems unroll into registers. Large ones loop, so that they compile quickly. */
#define HP_HAS_FEW_VARIABLES (HP_VARIABLES <= 6)
#if HP_HAS_FEW_VARIABLES
#define HP_UNROLL_SMALL HP_UNROLL
#else
#define HP_UNROLL_SMALL HP_NO_UNROLL
#endif
#define HP_EACH_VARIABLE(i)                                                                        \
    HP_UNROLL_SMALL                                                                                \
    for (int(i) = 0; (i) < HP_VARIABLES; (i)++)

#define HP_EACH_OF(i, count)                                                                       \
    HP_UNROLL                                                                                      \
    for (int(i) = 0; (i) < (count); (i)++)

typedef lane hp_vector[HP_VARIABLES];

/* C has no empty array. */
#define HP_ROOM_FOR(count) ((count) + ((count) == 0))

/* An orbit without tangent vectors is there for its events. */
#define HP_KEEPS_SPAN (HP_VECTORS == 0 || HP_OBSERVED > 0)

/* The input fields of sweep_layout.h */
typedef struct {
    lane settings[HP_IN_CONSTANTS];
    lane constants[HP_CONSTANTS];
    hp_vector start;
} hp_input;

/* What one step needs on the way. */
typedef struct {
    lane linear[HP_STAGES][HP_LINEAR];
    hp_vector trial_carry;
#if HP_ADAPTIVE
    hp_vector trial_frame[HP_ROOM_FOR(HP_VECTORS)];
    lane trial_log_volume;
#endif
} hp_workspace;

/* A large system's would overflow a stack, so it lives in the record. */
#define HP_WORKSPACE_IS_LOCAL (HP_STAGES * HP_LINEAR + HP_VECTORS * HP_VARIABLES <= 1024)
#if HP_WORKSPACE_IS_LOCAL
#define HP_DECLARE_WORKSPACE(name, orbit) hp_workspace name[1]
#else
#define HP_DECLARE_WORKSPACE(name, orbit) hp_workspace *const name = &(orbit)->workspace
#endif

/* The last step, for those who look inside it. It ends at the orbit's state. */
typedef struct {
    mask taken;
    hp_sum t;
    lane h;
    hp_vector from;
    lane turns; /* of hp_wrap, at its end */
} hp_span;

typedef struct {
    hp_product stretch;
    lane collapses; /* how often it was mapped to exactly zero */
} hp_growth;

/* What observe.h has gathered. */
typedef struct {
    hp_sum time, integral[HP_ROOM_FOR(HP_OBSERVED)];
    lane least[HP_ROOM_FOR(HP_OBSERVED)], most[HP_ROOM_FOR(HP_OBSERVED)];
    lane stride, longest_stride;
} hp_observer;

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

/* The watch of closure.h. Offsets and slopes are times the weights, so that 1 is near enough. */
typedef struct {
    mask watching;
    hp_long is_open; /* whether any orbit is watched */
    hp_vector anchor, weight, anchor_slope;
    hp_vector offset, slope; /* after the step before, which ended at t */
    hp_sum t, anchor_t;
    lane returns, closures;
    lane longest_step;
} hp_closure;

/* The orbits that digits.h refills. */
typedef struct {
    mask chosen;
    hp_long is_needed; /* whether there are any */
    lane random;
} hp_digits;

typedef struct {
    hp_input input;
    lane status;
    hp_vector final; /* set when the orbit ends; after that, its other lanes mean nothing */

    hp_sum t;
    hp_vector x;
    hp_vector turns, carry; /* of phases and of totals: see roles.h */
    hp_vector depth;        /* the last size of a variable that has sunk, for dips.h; else 0 */
    hp_vector frame[HP_ROOM_FOR(HP_VECTORS)];
    hp_growth growth[HP_VECTORS + 1]; /* in this segment: of each vector, then of a map's volume */
    lane volume;                      /* the product of a map's determinants in this block */
    lane log_volume; /* the integral of the trace, since the analysis last cleared it */
#if HP_VECTORS > 0
    hp_vector units, metric; /* of tangent vectors, from balance.h; and their inverse squares */
    mask has_units;          /* whether they are not all 1 */
    hp_long next_balance;
    hp_closure closure;
#endif

    lane step, tolerance;
    lane segment;
    lane share_done; /* where something else than time measures the work */
    hp_long steps_taken;
    hp_long effort_left; /* in this launch, in steps of one vector; no result depends on it */
#if HP_ADAPTIVE
    hp_sum time_left; /* in this segment */
    hp_scales scales;
    hp_runaway runaway;
#else
    hp_long common_segment, steps_left; /* all lanes keep in step */
#endif

#if HP_METHOD == HP_METHOD_MAP && HP_FOLDS
    hp_digits digits;
#endif

    hp_box box; /* of a stretch of the run, for trend.h */
    hp_span span;
    mask takes_turns; /* whether the turns of the leading variable have replaced the section */
    hp_observer observer;
#if !HP_WORKSPACE_IS_LOCAL
    hp_workspace workspace;
#endif
} hp_orbit;

/* A long sum is taken in parts, or each term would wait for the one before. */
HP_FUNCTION lane hp_dot(const lane *a, const lane *b) {
#if HP_HAS_FEW_VARIABLES
    lane sum = a[0] * b[0];
    HP_UNROLL
    for (int i = 1; i < HP_VARIABLES; i++)
        sum += a[i] * b[i];
    return sum;
#else
    lane parts[4] = {HP_ZERO, HP_ZERO, HP_ZERO, HP_ZERO};
    HP_NO_UNROLL
    for (int first = 0; first < HP_VARIABLES - HP_VARIABLES % 4; first += 4)
        HP_EACH_OF (i, 4)
            parts[i] += a[first + i] * b[first + i];
    HP_EACH_OF (i, HP_VARIABLES % 4)
        parts[i] += a[HP_VARIABLES - 1 - i] * b[HP_VARIABLES - 1 - i];
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
#endif
}

HP_FUNCTION void hp_copy(lane *to, const lane *from) {
    HP_EACH_VARIABLE (i)
        to[i] = from[i];
}

HP_FUNCTION void hp_copy_where(mask chosen, lane *to, const lane *from) {
    HP_EACH_VARIABLE (i)
        to[i] = hp_select(chosen, from[i], to[i]);
}

HP_FUNCTION mask hp_orbit_running(const hp_orbit *orbit) {
    return hp_eq(orbit->status, hp_splat(HP_POINT_PENDING));
}

/* Past the transient, and before the tail. */
HP_FUNCTION mask hp_orbit_measuring(const hp_orbit *orbit) {
    return hp_and(hp_lt(HP_ZERO, orbit->segment), hp_lt(orbit->segment, hp_splat(HP_TAIL)));
}

/* Comes before a step changes the state. */
HP_FUNCTION void hp_span_open(hp_orbit *orbit, mask taken, hp_sum t, lane h) {
    if (!HP_KEEPS_SPAN)
        return;
    orbit->span.taken = taken;
    orbit->span.t = t;
    orbit->span.h = h;
    hp_copy(orbit->span.from, orbit->x);
}
