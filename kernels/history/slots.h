/* The history of an orbit with delays: a ring of its last steps, each as a polynomial.
 *
 * Each point has a ring of its own in the record's tape, which layout.h describes. Points take
 * different steps, so this folder treats them one by one. */

#include "kernels/sweep/roles.h"

#define HP_THE_STATE (-1) /* in place of a tangent vector's number */

#if HP_LAGS == 0

#define hp_longest_delay(orbit) HP_ZERO

#else

#define HP_EACH_POINT(point)                                                                       \
    HP_NO_UNROLL                                                                                   \
    for (int(point) = 0; (point) < HP_WIDTH; (point)++)

/* The same, for the points of a mask. */
#define HP_EACH_CHOSEN(point, chosen)                                                              \
    const hp_lanes point##_is_chosen = {hp_one_where(chosen)};                                     \
    HP_EACH_POINT (point)                                                                          \
        if (point##_is_chosen.lanes[point] != 0)

#define HP_ECHO_SLACK (hp_splat(64) * HP_EPSILON) /* of the delay: so near an echo is on it */

/* Number k of a ring, or of a slot. On a GPU, those of all points are interleaved. */
#define HP_CELL(orbit, place, k) ((place)[(k) * (HP_WIDTH > 1 ? 1 : (orbit)->ring_stride)])
#define HP_SLOT_CELLS HP_CELLS_IN_SLOT(HP_DELAYED, HP_VECTORS)

/* Where the polynomials of vector k begin in a slot, and where its shift is. */
#define HP_PART(k) (HP_SLOT_PARTS + ((k) + 1) * HP_CELLS_IN_PART(HP_DELAYED))
#define HP_SHIFT(k) (HP_PART(k) + HP_TERMS * HP_DELAYED)

HP_FUNCTION HP_GLOBAL real *hp_ring_of(const hp_orbit *orbit, int point) {
    return orbit->rings + point * (HP_RING_SLOTS + orbit->ring_slots * HP_SLOT_CELLS);
}

/* The number of slots is a power of two. */
HP_FUNCTION int hp_around(const hp_orbit *orbit, int slot) {
    return slot & ((int)orbit->ring_slots - 1);
}

HP_FUNCTION HP_GLOBAL real *hp_slot_of(const hp_orbit *orbit, int point, int slot) {
    return &HP_CELL(orbit, hp_ring_of(orbit, point), HP_RING_SLOTS + (hp_long)slot * HP_SLOT_CELLS);
}

HP_FUNCTION lane hp_delay_of(const hp_orbit *orbit, int delay) {
    return orbit->input.constants[HP_FIRST_LAG + 4 * HP_LAGS + delay];
}

HP_FUNCTION lane hp_longest_delay(const hp_orbit *orbit) {
    lane longest = HP_ZERO;
    for (int delay = 0; delay < HP_DELAYS; delay++)
        longest = hp_fast_max(hp_delay_of(orbit, delay), longest);
    return longest;
}

/* What the history keeps of variable i: with its whole turns, if any probe counts those. */
HP_FUNCTION lane hp_recorded_value(const hp_orbit *orbit, int i, lane value) {
    return hp_probes_count_turns(i) ? hp_user_value(orbit, i, orbit->t, value) : value;
}

/* A time less a delay, for each point. */
typedef struct {
    hp_lanes high, low, delay;
} hp_earlier;

HP_FUNCTION void hp_earlier_set(hp_earlier *earlier, const hp_orbit *orbit, hp_sum t, int delay) {
    earlier->high.whole = t.high;
    earlier->low.whole = t.low;
    earlier->delay.whole = hp_delay_of(orbit, delay);
}

/* How long after the start of a slot that is. */
HP_FUNCTION real hp_time_in_slot(const hp_orbit *orbit, const hp_earlier *earlier, int point,
                                 int slot) {
    HP_GLOBAL const real *const cells = hp_slot_of(orbit, point, slot);
    const real since = earlier->high.lanes[point] - HP_CELL(orbit, cells, HP_SLOT_START);
    return (since - earlier->delay.lanes[point]) +
           (earlier->low.lanes[point] - HP_CELL(orbit, cells, HP_SLOT_START_LOW));
}

HP_FUNCTION real hp_break_before(const hp_orbit *orbit, int point, int slot) {
    return HP_CELL(orbit, hp_slot_of(orbit, point, slot), HP_SLOT_BREAK);
}

/* The same for the slot after this one, if that follows smoothly. Otherwise it never begins. */
HP_FUNCTION real hp_time_in_next(const hp_orbit *orbit, const hp_earlier *earlier, int point,
                                 int slot) {
    const int next = hp_around(orbit, slot + 1);
    const hp_lanes never = {-HP_INFINITE};
    if (slot == (int)orbit->past.newest.lanes[point] ||
        hp_break_before(orbit, point, next) != HP_SMOOTH)
        return never.lanes[0];
    return hp_time_in_slot(orbit, earlier, point, next);
}

/* The last slot that has begun by that time, or by `slack` after it. The search starts at the
 * delay's cursor, and does not pass a break. */
HP_FUNCTION int hp_find_slot(const hp_orbit *orbit, const hp_earlier *earlier, int delay, int point,
                             real slack) {
    int slot = (int)orbit->past.cursors[delay].lanes[point];
    while (hp_time_in_next(orbit, earlier, point, slot) + slack >= 0)
        slot = hp_around(orbit, slot + 1);
    return slot;
}

#endif
