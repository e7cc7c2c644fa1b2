/* What a work item has beside its record: the launch's arguments, the store for its points' long
 * results, and its tape. layout.h describes the last two. */

#include "kernels/sweep/layout.h"
#include "kernels/target/lane.h"

typedef struct {
    const hp_sweep_arguments *arguments;
    HP_GLOBAL real *stores;
    HP_GLOBAL lane *tape;
    hp_lanes homes; /* the number of each point's store; -1 in a spare lane */
} hp_launch;

HP_FUNCTION void hp_launch_set(hp_launch *launch, hp_long record, lane homes,
                               const hp_sweep_arguments *arguments, HP_GLOBAL real *stores,
                               HP_GLOBAL lane *tapes) {
    launch->arguments = arguments;
    launch->stores = stores;
    launch->tape = tapes ? tapes + record * arguments->tape_item_stride : tapes;
    launch->homes.whole = homes;
}

HP_FUNCTION mask hp_has_store(const hp_launch *launch) {
    return hp_le(HP_ZERO, launch->homes.whole);
}

HP_FUNCTION lane hp_count(const hp_launch *launch, int which) {
    return hp_splat((real)launch->arguments->counts[which]);
}

HP_FUNCTION HP_GLOBAL real *hp_store_of(const hp_launch *launch, int point) {
    return launch->stores + (hp_long)launch->homes.lanes[point] * launch->arguments->store_length;
}

HP_FUNCTION void hp_store_clear(const hp_launch *launch) {
    HP_NO_UNROLL
    for (int point = 0; point < HP_WIDTH; point++)
        for (hp_long i = 0; launch->homes.lanes[point] >= 0 && i < launch->arguments->store_length;
             i++)
            hp_store_of(launch, point)[i] = 0;
}

/* Writes `width` values of each chosen point, as a row of its store. */
HP_FUNCTION void hp_store_row(const hp_launch *launch, mask chosen, lane row, const lane *values,
                              int width) {
    const hp_lanes rows = {hp_select(hp_and(chosen, hp_has_store(launch)), row, -HP_ONE)};
    for (int column = 0; column < width; column++) {
        const hp_lanes value = {values[column]};
        HP_NO_UNROLL
        for (int point = 0; point < HP_WIDTH; point++)
            if (rows.lanes[point] >= 0)
                hp_store_of(launch, point)[(hp_long)rows.lanes[point] * width + column] =
                    value.lanes[point];
    }
}

/* Reads what hp_store_row wrote. Other points get zeros. */
HP_FUNCTION void hp_load_row(const hp_launch *launch, mask chosen, lane row, lane *values,
                             int width) {
    const hp_lanes rows = {hp_select(hp_and(chosen, hp_has_store(launch)), row, -HP_ONE)};
    for (int column = 0; column < width; column++) {
        hp_lanes value = {HP_ZERO};
        HP_NO_UNROLL
        for (int point = 0; point < HP_WIDTH; point++)
            if (rows.lanes[point] >= 0)
                value.lanes[point] =
                    hp_store_of(launch, point)[(hp_long)rows.lanes[point] * width + column];
        values[column] = value.whole;
    }
}

HP_FUNCTION HP_GLOBAL lane *hp_tape_at(const hp_launch *launch, hp_long place) {
    return launch->tape + place * launch->arguments->tape_stride;
}
