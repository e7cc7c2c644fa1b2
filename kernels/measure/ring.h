/* The ring of an orbit's last hits, which lies in the point's store.
 *
 * Under a forcing, equal states may come at different phases: every spike of a simple neuron has
 * the same. So with HP_TIMES_HITS, the interval before each hit is kept after its state, and must
 * return too. */

#include "kernels/analysis/fields.h"
#include "kernels/sweep/launch.h"
#include "kernels/sweep/roles.h"

#define HP_RETURN_LENGTH (HP_VARIABLES + HP_TIMES_HITS)
#define HP_UNKNOWN_TIME hp_sum_of((HP_ZERO) * (HP_INFINITE))
typedef lane hp_return[HP_RETURN_LENGTH];

typedef struct {
    hp_sum last_hit;          /* its time, or NaN */
    lane next_row, rows;      /* of the ring; how many are filled */
    lane hits;                /* that have been added */
    hp_vector match;          /* how near each variable must come back */
    hp_vector extent, jitter; /* of each in the last stretch, for approach.h */
} hp_returns;

HP_FUNCTION void hp_returns_start(hp_returns *ring) {
    ring->last_hit = HP_UNKNOWN_TIME;
    ring->next_row = ring->rows = ring->hits = HP_ZERO;
    HP_EACH_VARIABLE (i)
        ring->match[i] = ring->extent[i] = ring->jitter[i] = HP_ZERO;
}

HP_FUNCTION void hp_returns_add(hp_returns *ring, const hp_launch *launch, mask chosen, hp_sum t,
                                const lane *x) {
    const lane length = hp_count(launch, HP_PERIODS_RING);
    hp_return row;
    hp_copy(row, x);
#if HP_TIMES_HITS
    row[HP_VARIABLES] = hp_between(ring->last_hit, t);
#endif
    ring->last_hit = hp_select_sum(chosen, t, ring->last_hit);
    hp_store_row(launch, chosen, ring->next_row, row, HP_RETURN_LENGTH);
    const lane next_row = ring->next_row + hp_one_where(chosen);
    ring->next_row = hp_select(hp_lt(next_row, length), next_row, HP_ZERO);
    ring->hits += hp_one_where(chosen);
    ring->rows = hp_fast_min(ring->rows + hp_one_where(chosen), length);
    if (HP_TIMES_HITS) /* the first hit has no interval, and would match any other */
        hp_set_where(chosen, &ring->rows, hp_fast_min(ring->hits - HP_ONE, ring->rows));
}

HP_FUNCTION void hp_returns_drop_last(hp_returns *ring, const hp_launch *launch, mask chosen) {
    const lane one = hp_one_where(chosen), row = ring->next_row - one;
    ring->next_row = hp_select(hp_lt(row, HP_ZERO), row + hp_count(launch, HP_PERIODS_RING), row);
    ring->hits -= one;
    ring->rows -= one;
}

/* The state this many hits before the last. Returns the orbits that have had that many. */
HP_OUT_OF_LINE mask hp_look_back(const hp_returns *ring, const hp_launch *launch, lane hits,
                                 lane *x) {
    const mask is_known = hp_lt(hits, ring->rows);
    const lane row = ring->next_row - HP_ONE - hits;
    const lane wrapped =
        row + hp_select(hp_lt(row, HP_ZERO), hp_count(launch, HP_PERIODS_RING), HP_ZERO);
    hp_load_row(launch, is_known, wrapped, x, HP_RETURN_LENGTH);
    return is_known;
}
