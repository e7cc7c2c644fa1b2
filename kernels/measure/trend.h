/* Where an orbit is heading: whether its motion dies away, keeps its size, drifts or grows.
 *
 * The run is cut into stretches: the transient, batches 1 to 6, 7 and 8, and 9 and 10. Each
 * variable's extent in the last stretch is compared with that in the one before, so no unit enters.
 * The host then proves a rest (csrc/sweep/analysis/rest.c). */

#include "kernels/analysis/fields.h"
#include "kernels/events/readings.h"
#include "kernels/step/dips.h"
#include "kernels/step/scales.h"

#define HP_TREND_FIELDS (HP_TREND_EXTENTS + HP_VARIABLES)

typedef struct {
    hp_vector advance; /* how far the stretch before went, from end to end */
    hp_vector range;   /* the largest extent since the transient */
    hp_vector peak;    /* the largest extent of all */
} hp_trend;

HP_FUNCTION void hp_trend_start(hp_trend *trend, lane *fields) {
    HP_EACH_VARIABLE (i)
        trend->advance[i] = trend->range[i] = trend->peak[i] = HP_ZERO;
    for (int field = 0; field < HP_TREND_FIELDS; field++)
        fields[field] = HP_ZERO;
}

/* Adaptive steps keep the box themselves, by way of their scales. */
HP_FUNCTION void hp_trend_sample(hp_orbit *orbit) {
    if (!HP_ADAPTIVE)
        hp_box_follow(&orbit->box, orbit);
}

/* Growth by this factor from stretch to stretch is a millionfold over the run. */
#define HP_STEEP_GROWTH HP_LITERAL(16.0)
/* A variable drifts if two stretches take it this many times as far as the first one's extent, or
 * if its extent outgrows its range by the second factor. */
#define HP_DRIFT HP_LITERAL(1.5)
#define HP_SPREAD HP_LITERAL(1.15)
#define HP_CONFINED_ANGLE HP_LITERAL(0.03) /* the share of a turn that a creeping angle covers */
#define HP_LINEAR_MISS HP_LITERAL(0.01)    /* beside its terms, of a right side that is linear */

/* Whether the equations stay linear in the growing variables, from here to the bound. Nothing will
 * then stop their growth. */
HP_OUT_OF_LINE mask hp_grows_without_end(hp_orbit *orbit, const lane *growth) {
    lane size = HP_ZERO;
    for (int i = 0; i < HP_VARIABLES; i++)
        size = hp_fast_max(
            hp_select(hp_lt(HP_STEEP_GROWTH, growth[i]), hp_abs(orbit->x[i]), HP_ZERO), size);
    const lane factor = hp_fast_min(orbit->input.settings[HP_IN_BOUND] / size, HP_LARGEST);
    hp_vector far, far_side, side, magnitudes;
    for (int i = 0; i < HP_VARIABLES; i++)
        far[i] = hp_select(hp_lt(HP_STEEP_GROWTH, growth[i]), factor, HP_ONE) * orbit->x[i];
    hp_rhs_at(orbit, orbit->t, far, far_side);
    hp_rhs_at(orbit, orbit->t, orbit->x, side);
    hp_magnitudes_at(orbit, orbit->t, orbit->x, magnitudes);
    mask is_linear = hp_all_if(1);
    for (int i = 0; i < HP_VARIABLES; i++) {
        const lane miss = hp_abs(far_side[i] / factor - side[i]);
        const mask fits = hp_le(miss, HP_LINEAR_MISS * magnitudes[i]);
        is_linear = hp_and_not(is_linear, hp_and_not(hp_lt(HP_STEEP_GROWTH, growth[i]), fits));
    }
    return is_linear;
}

/* Ends the orbits that have grown steeply through both of the last stretches, and will go on. */
HP_FUNCTION void hp_trend_end_escapes(hp_orbit *orbit, mask closing, const lane *growth,
                                      lane earlier_growth, lane top_growth) {
    mask chosen = hp_and(closing, hp_eq(orbit->segment, hp_splat(HP_BATCHES)));
    chosen = hp_and(chosen, hp_lt(HP_STEEP_GROWTH, hp_fast_min(earlier_growth, top_growth)));
    chosen = hp_and(chosen, hp_has_default_bound(orbit));
    if (hp_any(chosen))
        hp_orbit_end(orbit, hp_and(chosen, hp_grows_without_end(orbit, growth)), HP_POINT_ESCAPED);
}

/* The extent of variable i in the stretch that ends. An angle that rotates in long steps is only
 * sampled at random places, and is then taken to cover its whole period. */
HP_FUNCTION lane hp_extent_of(const hp_orbit *orbit, int i, lane slope) {
    const lane extent = orbit->box.most[i] - orbit->box.least[i];
    if (HP_IS_MAP || hp_period_slot(i) < 0)
        return extent;
    const lane period = hp_period_of(orbit, i);
    const lane step = hp_fast_min(orbit->step, orbit->input.settings[HP_IN_BATCH]);
    const mask leaps = hp_lt(HP_LITERAL(0.25) * period, step * hp_abs(slope));
    return hp_select(leaps, period, hp_fast_min(extent, period));
}

HP_FUNCTION void hp_trend_note_switches(hp_orbit *orbit, lane *fields, mask closing) {
#if HP_SWITCHES > 0
    mask *const has_jumped = &orbit->watch.has_jumped_in_stretch;
    const lane otherwise =
        hp_select(hp_slides(orbit), hp_splat(HP_STRETCH_SLIDES), hp_splat(HP_STRETCH_IS_SMOOTH));
    hp_set_where(closing, &fields[HP_TREND_SWITCHES],
                 hp_select(*has_jumped, hp_splat(HP_STRETCH_JUMPS), otherwise));
    *has_jumped = hp_and_not(*has_jumped, closing);
#else
    (void)orbit, (void)fields, (void)closing;
#endif
}

/* Between two echoes an orbit may rest or repeat, whatever it does in the long run. So a run whose
 * batches are shorter than a delay shows nothing of where it is heading. */
HP_FUNCTION mask hp_has_too_few_delays(const hp_orbit *orbit) {
    return hp_and(hp_all_if(HP_LAGS > 0),
                  hp_lt(orbit->input.settings[HP_IN_BATCH], hp_longest_delay(orbit)));
}

/* Comes at the end of each segment, before the orbit moves on. */
HP_OUT_OF_LINE void hp_trend_close_segment(hp_trend *trend, hp_orbit *orbit, lane *fields,
                                           mask arrived) {
    const lane segment = orbit->segment;
    const mask is_late = hp_le(hp_splat(HP_EARLY_BATCHES), segment);
    const mask is_even = hp_eq(segment, hp_splat(2) * hp_floor(HP_LITERAL(0.5) * segment));
    const mask closing = hp_and(arrived, hp_or(hp_eq(segment, HP_ZERO), hp_and(is_late, is_even)));
    const mask has_opened = hp_and(arrived, hp_eq(segment, hp_splat(HP_OPENING_BATCHES)));
    if (!hp_any(hp_or(closing, has_opened)))
        return;
#if HP_ADAPTIVE
    hp_scales_close_window(orbit, closing);
#endif
    hp_vector jitter, growth, slopes;
    hp_orbit_jitter(orbit, jitter);
    hp_rhs_at(orbit, orbit->t, orbit->x, slopes);
    lane top_growth = HP_ZERO, top_advance = HP_ZERO;
    mask drifts = hp_all_if(0);
    const lane induced = hp_dips_induced_share(orbit);
    for (int i = 0; i < HP_VARIABLES; i++) {
        lane *const earlier = &fields[HP_TREND_EXTENTS + i];
        const lane extent = hp_extent_of(orbit, i, slopes[i]);
        const lane advance = hp_difference(orbit, i, orbit->x[i], orbit->box.origin[i]);
        trend->peak[i] = hp_fast_max(hp_select(closing, extent, HP_ZERO), trend->peak[i]);
        const mask moves = hp_lt(jitter[i] + induced * trend->peak[i], extent);
        growth[i] = hp_select(moves, extent / (*earlier + jitter[i]), HP_ZERO);
        top_growth = hp_fast_max(growth[i], top_growth);
        const lane size = *earlier + hp_abs(orbit->box.origin[i]);
        top_advance = hp_fast_max(hp_finite_or_zero(hp_abs(advance) / size), top_advance);
        /* An orbit that stays in one box cannot cross it twice in the same direction, nor outgrow
         * its own range. */
        const lane both = hp_abs(trend->advance[i] + advance);
        const mask leaves =
            hp_or(hp_lt(HP_DRIFT * *earlier, both), hp_lt(HP_SPREAD * trend->range[i], extent));
        /* The samples of a quick rotation can look like a slow one, but seldom like a creep. */
        const mask is_confined = hp_period_slot(i) < 0
                                     ? hp_all_if(hp_must_return(i))
                                     : hp_lt(extent, HP_CONFINED_ANGLE * hp_period_of(orbit, i));
        drifts = hp_or(drifts, hp_and(is_confined, hp_and(moves, leaves)));
        *earlier = hp_select(closing, extent, *earlier);
        trend->advance[i] = hp_select(closing, advance, trend->advance[i]);
        trend->range[i] =
            hp_fast_max(hp_select(hp_and(closing, is_late), extent, HP_ZERO), trend->range[i]);
    }
    hp_set_where(has_opened, &fields[HP_TREND_OPENING], top_advance);
    hp_box_start_again(&orbit->box, orbit, closing);
    hp_trend_note_switches(orbit, fields, closing);
    hp_trend_end_escapes(orbit, closing, growth, fields[HP_TREND_GROWTH], top_growth);
    /* Such an orbit counts as one that still grows and drifts, and so gets no verdict. */
    const mask is_unknown =
        hp_and(hp_has_too_few_delays(orbit), hp_eq(segment, hp_splat(HP_BATCHES)));
    top_growth = hp_select(is_unknown, HP_INFINITE, top_growth);
    drifts = hp_or(drifts, is_unknown);
    fields[HP_TREND_GROWTH] = hp_select(closing, top_growth, fields[HP_TREND_GROWTH]);
    fields[HP_TREND_DRIFTS] = hp_select(closing, hp_one_where(drifts), fields[HP_TREND_DRIFTS]);
}

/* For orbits that end early, at rest. */
HP_FUNCTION void hp_trend_note_rest(lane *fields, mask chosen) {
    fields[HP_TREND_GROWTH] =
        hp_select(chosen, hp_splat(HP_TREND_HAS_RESTED), fields[HP_TREND_GROWTH]);
}
