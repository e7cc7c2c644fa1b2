/* The state of a group of orbits with their tangent vectors, and how an orbit ends.
 *
 * The host defines HP_METHOD, HP_VECTORS (how many tangent vectors), HP_TRACE (whether volumes are
 * followed too, by a flow's trace or a map's determinant) and HP_HAS_TAIL.
 *
 * A point's result must depend on that point alone. So every decision is a mask, and a branch on
 * hp_any() only skips work that would have changed no lane. */

#define HP_ADAPTIVE (HP_METHOD == HP_METHOD_VERNER)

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

typedef struct {
    hp_input input;
    lane status;
    hp_vector final; /* set when the orbit ends; after that, its other lanes mean nothing */

    hp_sum t;
    hp_vector x;
    hp_vector frame[HP_ROOM_FOR(HP_VECTORS)];
    hp_growth growth[HP_VECTORS + 1]; /* in this segment: of each vector, then of a map's volume */
    lane volume;                      /* the product of a map's determinants in this block */
    lane log_volume; /* the integral of the trace, since the analysis last cleared it */
    lane top_speed;  /* squared, likewise */

    lane step;
    lane segment;
    lane share_done; /* where something else than time measures the work */
    hp_long steps_taken;
    hp_long effort_left; /* in this launch, in steps of one vector; no result depends on it */
#if HP_ADAPTIVE
    hp_sum time_left; /* in this segment */
    lane longest_step;
#else
    hp_long common_segment, steps_left; /* all lanes keep in step */
#endif

    hp_span span;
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

/* Returns the turns that it took off, summed with weights so that two angles' do not cancel. */
HP_FUNCTION lane hp_wrap(const hp_orbit *orbit, lane *x) {
    lane turns = HP_ZERO;
    HP_EACH_VARIABLE (i)
        if (hp_period_slot(i) >= 0) {
            const lane period = orbit->input.constants[hp_period_slot(i)];
            const lane wrapped = hp_mod(x[i], period);
            turns += hp_floor((x[i] - wrapped) / period + HP_LITERAL(0.5)) *
                     hp_splat(1 / (HP_REAL(1.37) + (real)i));
            x[i] = wrapped;
        }
    return turns;
}

/* a - b for two values of variable i; for an angle, the short way round. */
HP_FUNCTION lane hp_difference(const hp_orbit *orbit, int i, lane a, lane b) {
    if (hp_period_slot(i) < 0)
        return a - b;
    const lane period = orbit->input.constants[hp_period_slot(i)];
    return (a - b) - period * hp_floor((a - b) / period + HP_LITERAL(0.5));
}

/* The first verdict on an orbit stands. */
HP_FUNCTION void hp_orbit_end(hp_orbit *orbit, mask chosen, int status) {
    chosen = hp_and(chosen, hp_orbit_running(orbit));
    orbit->status = hp_select(chosen, hp_splat((real)status), orbit->status);
    hp_copy_where(chosen, orbit->final, orbit->x);
}

HP_FUNCTION mask hp_orbit_beyond_bound(const hp_orbit *orbit, const lane *x) {
    mask beyond = hp_all_if(0);
    for (int i = 0; i < HP_VARIABLES; i++)
        if (hp_period_slot(i) < 0)
            beyond = hp_or(beyond, hp_lt(orbit->input.settings[HP_IN_BOUND], hp_abs(x[i])));
    return beyond;
}

HP_FUNCTION mask hp_orbit_is_lost(const hp_orbit *orbit) {
    mask lost = hp_all_if(0);
    for (int i = 0; i < HP_VARIABLES; i++)
        lost = hp_or(lost, hp_not(hp_is_finite(orbit->x[i])));
    return lost;
}

HP_OUT_OF_LINE void hp_orbit_end_strays(hp_orbit *orbit) {
    hp_orbit_end(orbit, hp_orbit_beyond_bound(orbit, orbit->x), HP_POINT_ESCAPED);
    hp_orbit_end(orbit, hp_orbit_is_lost(orbit), HP_POINT_INVALID);
}

/* Follows every change of x. Wraps the angles, and returns the orbits that may have left or
 * turned NaN, which are then for hp_orbit_end_strays. */
HP_FUNCTION mask hp_orbit_settle(hp_orbit *orbit) {
    if (HP_VECTORS == 0)
        orbit->span.turns = hp_wrap(orbit, orbit->x);
    else
        hp_wrap(orbit, orbit->x);
    const lane bound = orbit->input.settings[HP_IN_BOUND];
    const mask surely_inside = hp_lt(hp_dot(orbit->x, orbit->x), bound * bound);
    return hp_unless(hp_orbit_running(orbit), surely_inside);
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

/* All but the frame and the observer. */
HP_FUNCTION void hp_orbit_start(hp_orbit *orbit, const hp_sweep_arguments *arguments) {
    (void)arguments;
    orbit->status = orbit->input.settings[HP_IN_STATUS];
    orbit->t = hp_sum_of(HP_ZERO);
    hp_copy(orbit->x, orbit->input.start);
    hp_copy(orbit->final, orbit->input.start);
    orbit->log_volume = orbit->top_speed = orbit->segment = orbit->share_done = HP_ZERO;
    hp_span_open(orbit, hp_all_if(0), orbit->t, HP_ZERO);
    orbit->step = orbit->input.settings[HP_IN_STEP];
    orbit->volume = HP_ONE;
    orbit->steps_taken = orbit->effort_left = 0;
#if HP_ADAPTIVE
    orbit->time_left = hp_sum_of(orbit->input.settings[HP_IN_SEGMENT]);
    orbit->longest_step = HP_LARGEST;
#else
    orbit->common_segment = 0;
    orbit->steps_left = arguments->steps[0];
#endif
    if (hp_any(hp_orbit_settle(orbit)))
        hp_orbit_end_strays(orbit);
}

/* Moves the orbits that have come to the end of a segment on to the next, or ends them. */
HP_FUNCTION void hp_orbit_next_segment(hp_orbit *orbit, mask arrived,
                                       const hp_sweep_arguments *arguments) {
    (void)arguments;
    orbit->segment = hp_select(arrived, orbit->segment + HP_ONE, orbit->segment);
    hp_orbit_end(orbit, hp_eq(orbit->segment, hp_splat(HP_TAIL + HP_HAS_TAIL)), HP_POINT_OK);
#if HP_ADAPTIVE
    for (int segment = 1; segment < HP_TAIL + HP_HAS_TAIL; segment++) {
        const mask entering = hp_and(arrived, hp_eq(orbit->segment, hp_splat((real)segment)));
        const lane length = orbit->input.settings[HP_IN_SEGMENT + segment];
        orbit->time_left = hp_select_sum(entering, hp_sum_of(length), orbit->time_left);
    }
#else
    if (++orbit->common_segment < HP_SEGMENTS)
        orbit->steps_left = arguments->steps[orbit->common_segment];
#endif
}

/* What a launch reports: the share of the work that is done, or -1 for an orbit that has ended. */
HP_FUNCTION lane hp_orbit_progress(const hp_orbit *orbit) {
    const lane by_time = orbit->t.high / orbit->input.settings[HP_IN_DURATION];
    return hp_select(hp_orbit_running(orbit), hp_larger(by_time, orbit->share_done), -HP_ONE);
}
