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

/* A run is the transient, then batches of nearly equal length. */
enum { HP_BATCHES = 10, HP_SEGMENTS = 1 + HP_BATCHES };

typedef struct {
    hp_long steps[HP_SEGMENTS]; /* of each segment, when the step is fixed */
    hp_long max_steps;
    hp_long blocks; /* how many blocks of steps this launch may take */
} hp_sweep_arguments;

/* Input fields. The constants of the equations follow, and then the start. */
enum {
    HP_IN_STEP, /* the fixed step, or the first one to try */
    HP_IN_TOLERANCE,
    HP_IN_BOUND,
    HP_IN_SEGMENT, /* each segment's length; with a fixed step, the length of its last step */
    HP_IN_CONSTANTS = HP_IN_SEGMENT + HP_SEGMENTS
};

/* Output fields of every analysis. The end state follows, and then the analysis' own. */
enum { HP_OUT_STATUS, HP_OUT_STEP, HP_OUT_FINAL };

/* Lyapunov's own fields: the top squared speed in each batch, then for each tangent vector its
 * logarithmic growth in each batch, then that of the volume if the trace is integrated. */
enum { HP_LYAPUNOV_SPEED, HP_LYAPUNOV_GROWTH = HP_LYAPUNOV_SPEED + HP_BATCHES };

#endif
