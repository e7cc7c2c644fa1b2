/* The analysis (entry.c) of the minimal angle between the expanding and the contracting subspace.
 *
 * The reach is the most blocks that a tail may have. Each block leaves its triangular factor on the
 * tape, a ring of twice the reach. After every reach
 * of blocks, and at the end, a pass goes back from the newest entry. The contracting subspace
 * converges over the pass's first `tail` of time; the entries after that are measured, and those
 * before are left for the next pass. Where the tail has more blocks than the reach, it is cut. A
 * launch may end inside a pass, and the orbit then waits for the rest of it. */

#include "kernels/tangent/graph.h"
#include "kernels/tangent/plain_factor.h"
#include "kernels/tangent/spectrum.h"

#define HP_TWO_OVER_PI HP_LITERAL(0.6366197723675813)
#define HP_ENTRY_LENGTH (HP_ENTRY_FACTOR + HP_COLUMN(HP_VARIABLES))
#define HP_ENTRY_EFFORT (1 + HP_VARIABLES * HP_SHORT_SIDE / 64) /* of a step back, roughly */

/* A backward pass over the tape. */
typedef struct {
    hp_long depth; /* the entries that it has taken; -1 between passes */
    lane elapsed;  /* their time */
    lane left;     /* how many of them it leaves for the next pass */
} hp_pass;

#define HP_HAS_BACKLOG(record) ((record)->pass.depth >= 0)

typedef struct {
    hp_orbit orbit;
    hp_spectrum spectrum;
    lane factor[HP_COLUMN(HP_VARIABLES)];
    hp_plain plain;
    hp_graph graph;
    hp_pass pass;
    hp_long next_entry;
    lane waiting; /* how many of the newest entries no pass has measured */
    lane fields[HP_ANGLES_FIELDS + HP_SPECTRUM_FIELDS];
} hp_record;

HP_FUNCTION void hp_start_record(hp_record *record, const hp_launch *launch) {
    hp_spectrum_start(&record->spectrum, &record->orbit, record->fields + HP_ANGLES_FIELDS);
    hp_plain_start(&record->plain);
    record->next_entry = 0;
    record->pass.depth = -1;
    record->waiting = record->pass.elapsed = record->pass.left = HP_ZERO;
    record->fields[HP_ANGLES_COTANGENT] = record->fields[HP_ANGLES_COTANGENT_EARLY] = -HP_ONE;
    record->fields[HP_ANGLES_SHORTEST_TAIL] = record->orbit.input.settings[HP_ANGLES_TAIL];
    hp_store_clear(launch);
}

/* An orbit that has ended writes the identity, so its result is the same whenever its last pass is.
 */
HP_FUNCTION void hp_write_entry(hp_record *record, const hp_launch *launch, mask running,
                                lane segment, lane duration) {
    const hp_long entry = record->next_entry++ * HP_ENTRY_LENGTH;
    *hp_tape_at(launch, entry + HP_ENTRY_SEGMENT) = hp_select(running, segment, hp_splat(HP_TAIL));
    *hp_tape_at(launch, entry + HP_ENTRY_DURATION) = hp_select(running, duration, HP_ZERO);
    HP_UNROLL_SMALL
    for (int j = 0; j < HP_VARIABLES; j++) {
        HP_UNROLL_SMALL
        for (int i = 0; i <= j; i++) {
            const lane value = record->factor[HP_COLUMN(j) + i];
            *hp_tape_at(launch, entry + HP_ENTRY_FACTOR + HP_COLUMN(j) + i) = hp_select(
                running, i == j && j < HP_SPLIT ? HP_ONE / value : value, hp_splat((real)(i == j)));
        }
    }
    record->waiting = hp_select(hp_eq(segment, HP_ZERO), HP_ZERO, record->waiting + HP_ONE);
}

HP_OUT_OF_LINE void hp_add_to_histogram(const hp_launch *launch, mask chosen, lane cotangent2,
                                        lane duration) {
    const lane bins = hp_count(launch, HP_ANGLES_BINS);
    const lane share = HP_ONE - HP_TWO_OVER_PI * hp_atan(hp_sqrt(cotangent2));
    const lane bin = hp_fast_min(hp_fast_max(hp_floor(share * bins), HP_ZERO), bins - HP_ONE);
    const hp_lanes places = {hp_select(hp_and(chosen, hp_has_store(launch)), bin, -HP_ONE)},
                   durations = {duration};
    HP_NO_UNROLL
    for (int point = 0; point < HP_WIDTH; point++) {
        if (places.lanes[point] < 0)
            continue;
        HP_GLOBAL real *const sum = hp_store_of(launch, point) + 2 * (hp_long)places.lanes[point];
        const real small = durations.lanes[point] + sum[1], high = sum[0] + small;
        sum[1] = small - (high - sum[0]);
        sum[0] = high;
    }
}

HP_FUNCTION void hp_raise(lane *largest, mask chosen, lane value) {
    *largest = hp_select(chosen, hp_fast_max(value, *largest), *largest);
}

HP_FUNCTION void hp_measure_angle(hp_record *record, const hp_launch *launch, mask chosen,
                                  lane segment, lane duration) {
    lane *const largest = &record->fields[HP_ANGLES_COTANGENT];
    lane *const early = &record->fields[HP_ANGLES_COTANGENT_EARLY];
    const mask is_early = hp_eq(segment, HP_ONE);
    const int has_bins = launch->arguments->counts[HP_ANGLES_BINS] > 0;
    lane cotangent2 = hp_graph_sum_of_squares(&record->graph);
    if (HP_SHORT_SIDE > 1) {
        if (!has_bins)
            chosen = hp_and(chosen, hp_lt(hp_select(is_early, *early, *largest), cotangent2));
        if (!hp_any(chosen))
            return;
        cotangent2 = hp_graph_squared_cotangent(&record->graph, chosen, cotangent2);
    }
    hp_raise(largest, chosen, cotangent2);
    hp_raise(early, hp_and(chosen, is_early), cotangent2);
    if (has_bins && hp_any(chosen))
        hp_add_to_histogram(launch, chosen, cotangent2, duration);
}

HP_OUT_OF_LINE void hp_pass_open(hp_record *record) {
    record->pass.depth = 0;
    record->pass.elapsed = record->pass.left = HP_ZERO;
    hp_graph_clear(&record->graph);
}

/* Goes on with the open pass, to its end or that of the launch. */
HP_OUT_OF_LINE void hp_pass_backward(hp_record *record, const hp_launch *launch) {
    const hp_long reach = launch->arguments->counts[HP_ANGLES_REACH];
    const mask ended = hp_not(hp_orbit_running(&record->orbit));
    const lane tail = record->orbit.input.settings[HP_ANGLES_TAIL], waiting = record->waiting;
    lane *const shortest = &record->fields[HP_ANGLES_SHORTEST_TAIL];
    lane elapsed = record->pass.elapsed, left = record->pass.left;
    hp_long depth = record->pass.depth, index = record->next_entry - depth;
    index += index < 0 ? 2 * reach : 0;
    const hp_long first = depth, end = first + 1 + record->orbit.effort_left / HP_ENTRY_EFFORT;
    for (; depth < end && hp_any(hp_lt(hp_splat((real)depth), waiting)); depth++) {
        index = (index > 0 ? index : 2 * reach) - 1;
        const hp_long entry = index * HP_ENTRY_LENGTH;
        const lane segment = *hp_tape_at(launch, entry + HP_ENTRY_SEGMENT);
        const lane duration = *hp_tape_at(launch, entry + HP_ENTRY_DURATION);
        const mask is_waiting = hp_lt(hp_splat((real)depth), waiting);
        const mask has_converged =
            hp_or(hp_or(ended, hp_le(tail, elapsed)), hp_all_if(depth >= reach));
        const mask counts =
            hp_and(hp_and(is_waiting, has_converged),
                   hp_and(hp_lt(segment, hp_splat(HP_TAIL)), hp_lt(HP_ZERO, duration)));
        hp_measure_angle(record, launch, counts, segment, duration);
        *shortest = hp_select(counts, hp_fast_min(elapsed, *shortest), *shortest);
        left += hp_one_where(hp_and_not(is_waiting, has_converged));
        elapsed += duration;
        hp_graph_step_back(&record->graph, launch, entry + HP_ENTRY_FACTOR);
    }
    record->orbit.effort_left -= (depth - first) * HP_ENTRY_EFFORT;
    record->pass.depth = depth < end ? -1 : depth;
    record->pass.elapsed = elapsed;
    record->pass.left = left;
    record->waiting = depth < end ? left : waiting;
}

HP_FUNCTION void hp_step_forward(hp_record *record, const hp_launch *launch) {
    hp_orbit *const orbit = &record->orbit;
    const mask running = hp_orbit_running(orbit);
    const lane segment = orbit->segment;
    const hp_sum start = orbit->t;
    hp_spectrum_advance(&record->spectrum, orbit, record->fields + HP_ANGLES_FIELDS, record->factor,
                        launch->arguments);
    if (HP_RARELY(hp_any(orbit->has_units)))
        hp_plain_convert(&record->plain, orbit, record->factor);
    hp_write_entry(record, launch, running, segment, hp_between(start, orbit->t));
    const hp_long reach = launch->arguments->counts[HP_ANGLES_REACH];
    if (record->next_entry == 2 * reach)
        record->next_entry = 0;
    if (HP_RARELY(record->next_entry == 0 || record->next_entry == reach ||
                  !hp_any(hp_orbit_running(orbit))))
        hp_pass_open(record);
}

HP_FUNCTION void hp_advance_record(hp_record *record, const hp_launch *launch) {
    if (HP_RARELY(HP_HAS_BACKLOG(record)))
        hp_pass_backward(record, launch);
    else
        hp_step_forward(record, launch);
}
