/* Lyapunov exponents by Benettin's method: how much each tangent vector grew in each batch. With
 * them goes the evidence for a regime: the trend, the smooth growth and the closures. */

#include "kernels/history/past_frame.h"
#include "kernels/measure/closure.h"
#include "kernels/measure/trend.h"
#include "kernels/step/steps.h"
#include "kernels/tangent/along.h"
#include "kernels/tangent/balance.h"
#include "kernels/tangent/damping.h"
#include "kernels/tangent/departure.h"
#include "kernels/tangent/resolution.h"
#include "kernels/tangent/smooth.h"

#define HP_INTEGRATES_TRACE (HP_TRACE && !HP_IS_MAP)
#define HP_GROWTHS (HP_VECTORS + HP_TRACE - HP_INTEGRATES_TRACE) /* that are in use */
#define HP_EXPONENTS (HP_VECTORS + HP_TRACE)

/* Where each part of the fields begins, as fields.h describes them. */
#define HP_SPECTRUM_TREND HP_SPECTRUM_HEAD
#define HP_SPECTRUM_GROWTH (HP_SPECTRUM_TREND + HP_TREND_FIELDS)
#define HP_SPECTRUM_SMOOTH (HP_SPECTRUM_GROWTH + HP_EXPONENTS * HP_BATCHES)
#define HP_SPECTRUM_FIELDS (HP_SPECTRUM_SMOOTH + HP_SMOOTH_FIELDS)

/* A map whose blocks are single iterations is sampled less often. An odd number does not keep in
 * step with a doubled period. */
#define HP_STEPS_PER_SAMPLE (HP_IS_MAP && HP_BLOCK_STEPS == 1 ? 31 : 1)

typedef struct {
    hp_sum log_volume;     /* of a flow, in this segment */
    lane whole_log_volume; /* for damping.h */
    lane dead_segments;    /* in a row, at whose ends the flow had died */
    hp_departure departure;
    hp_trend trend;
    hp_smooth smooth;
} hp_spectrum;

/* Whether a collapse in the present segment counts. A flow may stick on its way to an attractor on
 * which it does not, so only its late batches count. A smooth flow's tangent map is never singular.
 */
HP_FUNCTION mask hp_counts_collapses(const hp_orbit *orbit) {
    const lane last_ignored = hp_splat(HP_IS_MAP ? 0 : HP_EARLY_BATCHES);
    return hp_and(hp_all_if(HP_IS_MAP || HP_MAY_COLLAPSE), hp_lt(last_ignored, orbit->segment));
}

/* The logarithm of a growth. A vector that a map or a jump takes to zero has collapsed, which makes
 * its exponent minus infinity. In float32 an orbit also lands on a critical point by rounding
 * alone, about once in 1e7 iterations, so there it takes a second one. */
HP_FUNCTION lane hp_growth_log(const hp_growth *growth, lane logarithm, mask counts_collapses) {
    const lane forgiven = hp_splat(HP_REAL_BYTES == 4);
    const mask singular = hp_and(counts_collapses, hp_lt(forgiven, growth->collapses));
    return hp_select(singular, -HP_INFINITE, logarithm);
}

HP_FUNCTION void hp_spectrum_sample(hp_spectrum *spectrum, hp_orbit *orbit) {
    lane totals[HP_CHANNELS];
    HP_UNROLL_SMALL
    for (int k = 0; k < HP_GROWTHS; k++)
        totals[k] = hp_product_rough_log(orbit->growth[k].stretch);
    if (HP_INTEGRATES_TRACE)
        totals[HP_VECTORS] = spectrum->log_volume.high;
    totals[HP_CHANNELS - 1] = hp_smooth_time(&spectrum->smooth, orbit);
    hp_smooth_sample(&spectrum->smooth, totals);
    hp_trend_sample(orbit);
    orbit->next_sample = orbit->steps_taken + HP_STEPS_PER_SAMPLE;
}

/* The logarithm of the growth in this segment, of vector k or after those of the volume. */
HP_FUNCTION lane hp_spectrum_log(const hp_spectrum *spectrum, const hp_orbit *orbit, int k) {
    return k < HP_GROWTHS ? hp_product_log(orbit->growth[k].stretch)
                          : hp_value(spectrum->log_volume);
}

/* Writes the growth in one batch, to fields that lie HP_BATCHES apart. */
HP_FUNCTION void hp_spectrum_note_batch(const hp_spectrum *spectrum, const hp_orbit *orbit,
                                        mask chosen, lane *field) {
    for (int k = 0; k < HP_EXPONENTS; k++, field += HP_BATCHES) {
        const hp_growth *const growth = &orbit->growth[k];
        const lane logarithm = hp_spectrum_log(spectrum, orbit, k);
        hp_set_where(chosen, field, hp_growth_log(growth, logarithm, hp_counts_collapses(orbit)));
    }
}

/* The orbits whose exponents so far leave open whether they close: none is plainly positive, and
 * more may be zero than the form of the equations explains. */
HP_FUNCTION mask hp_spectrum_needs_closure(const hp_orbit *orbit, const lane *fields) {
    const lane flat = HP_LITERAL(0.5), steep = HP_LITERAL(2.0); /* growth in a batch */
    const lane *const window = fields + HP_SPECTRUM_SMOOTH + HP_EARLY_BATCHES - 3;
    lane zeros = hp_splat(-HP_IS_AUTONOMOUS_FLOW);
    for (int i = 0; i < HP_VARIABLES; i++)
        zeros -= hp_splat((real)!hp_must_return(i));
    lane growth = HP_ZERO, sum = HP_ZERO;
    mask grows = hp_all_if(0);
    for (hp_long k = 0; k < HP_EXPONENTS; k++) {
        growth = window[k * HP_WINDOWS] - (k == HP_VECTORS ? sum : HP_ZERO);
        sum += growth;
        zeros += hp_one_where(hp_lt(hp_abs(growth), flat));
        grows = hp_or(grows, hp_lt(steep, growth));
    }
    /* Chaos grows unevenly. An unstable cycle, on which a symmetric start may stay, does not. */
    lane leading[3];
    for (int back = 0; back < 3; back++)
        leading[back] = hp_select(orbit->follows_flow,
                                  window[HP_MAY_FOLLOW_FLOW * HP_WINDOWS - back], window[-back]);
    const lane unevenness = hp_abs(leading[0] - leading[1]) + hp_abs(leading[0] - leading[2]);
    const lane rounding = HP_LITERAL(0.05) + HP_LITERAL(1e-3) * leading[0]; /* of the rough logs */
    const mask is_even = hp_lt(unevenness, rounding);
    const mask may_have_more =
        hp_and(hp_all_if(HP_LAGS > 0 || HP_EXPONENTS < HP_VARIABLES), hp_lt(-flat, growth));
    const mask grows_weakly = hp_lt(flat, leading[0]);
    return hp_or(
        hp_and(grows, is_even),
        hp_and_not(hp_or(hp_or(hp_lt(HP_ZERO, zeros), may_have_more), grows_weakly), grows));
}

/* How many exponents are known. Where an iteration leaves only rounding of a vector or a volume, it
 * may have shrunk by any factor. That also happens by chance, near a critical point. */
HP_FUNCTION lane hp_spectrum_resolved(const hp_orbit *orbit) {
    lane count = hp_resolved_vectors(orbit);
    hp_set_where(hp_eq(count, hp_splat(HP_VECTORS)), &count, hp_splat(HP_EXPONENTS));
#if HP_IS_MAP
    const lane by_chance = hp_splat(8192) * HP_EPSILON * hp_splat((real)orbit->steps_taken);
    for (int k = HP_EXPONENTS - 1; k >= 0; k--)
        hp_set_where(hp_lt(by_chance, orbit->growth[k].losses), &count, hp_splat((real)k));
#endif
#if HP_LAGS > 0
    count = hp_fast_min(hp_past_frame_resolved(orbit), count);
#endif
    (void)orbit;
    return count;
}

/* Along a line of equilibria the errors of the state never shrink, and would hide a rest. That
 * needs its proof all the more, as the flow's vector changes places with a neutral one there, and
 * only the eigenvalues tell their exponents apart. So a dead flow counts as a shrinking motion. */
HP_FUNCTION void hp_spectrum_note_death(hp_spectrum *spectrum, const hp_orbit *orbit, lane *trend,
                                        mask arrived) {
    hp_set_where(arrived, &spectrum->dead_segments,
                 hp_select(hp_along_has_died(orbit), spectrum->dead_segments + HP_ONE, HP_ZERO));
    const mask is_dead = hp_and(arrived, hp_lt(hp_splat(2), spectrum->dead_segments));
    hp_set_where(is_dead, &trend[HP_TREND_GROWTH],
                 hp_fast_min(trend[HP_TREND_GROWTH], HP_LITERAL(0.5)));
    (void)orbit;
}

HP_FUNCTION void hp_spectrum_gather_evidence(hp_spectrum *spectrum, hp_orbit *orbit, lane *fields,
                                             mask arrived) {
    hp_damping_close_segment(orbit, &spectrum->whole_log_volume, spectrum->smooth.last,
                             &fields[HP_SPECTRUM_UNDAMPED], arrived);
    hp_smooth_close_segment(&spectrum->smooth, orbit, fields + HP_SPECTRUM_SMOOTH, arrived);
    hp_trend_close_segment(&spectrum->trend, orbit, fields + HP_SPECTRUM_TREND, arrived);
    hp_spectrum_note_death(spectrum, orbit, fields + HP_SPECTRUM_TREND, arrived);
    const mask has_settled = hp_and(arrived, hp_eq(orbit->segment, hp_splat(HP_EARLY_BATCHES)));
    if (hp_any(has_settled))
        hp_closure_open(orbit, hp_and(has_settled, hp_spectrum_needs_closure(orbit, fields)),
                        spectrum->trend.range, 0);
    hp_set_where(arrived, &fields[HP_SPECTRUM_RETURNS], orbit->closure.returns);
    hp_set_where(arrived, &fields[HP_SPECTRUM_CLOSURES], orbit->closure.closures);
    hp_set_where(arrived, &fields[HP_SPECTRUM_STEPS], hp_splat((real)orbit->steps_taken));
    hp_set_where(arrived, &fields[HP_SPECTRUM_RESOLVED], hp_spectrum_resolved(orbit));
    hp_set_where(arrived, &fields[HP_SPECTRUM_FOLLOWS_FLOW], hp_one_where(orbit->follows_flow));
}

HP_OUT_OF_LINE void hp_spectrum_close_segment(hp_spectrum *spectrum, hp_orbit *orbit, lane *fields,
                                              mask arrived, const hp_sweep_arguments *arguments) {
    /* Only a map's samples may be behind, and all its lanes arrive together. */
    if (HP_STEPS_PER_SAMPLE > 1)
        hp_spectrum_sample(spectrum, orbit);
    hp_spectrum_gather_evidence(spectrum, orbit, fields, arrived);
    /* The transient is segment 0, and has no batch. */
    HP_NO_UNROLL
    for (int batch = 0; batch < HP_BATCHES; batch++) {
        const mask here = hp_and(arrived, hp_eq(orbit->segment, hp_splat((real)batch + 1)));
        if (hp_any(here))
            hp_spectrum_note_batch(spectrum, orbit, here, fields + HP_SPECTRUM_GROWTH + batch);
    }
    const mask forgets_collapses = hp_and_not(arrived, hp_counts_collapses(orbit));
    for (int k = 0; k < HP_EXPONENTS; k++) {
        hp_growth *const growth = &orbit->growth[k];
        hp_growth_clear(growth, arrived);
        growth->collapses = hp_select(forgets_collapses, HP_ZERO, growth->collapses);
#if HP_IS_MAP
        growth->losses = hp_select(forgets_collapses, HP_ZERO, growth->losses);
#endif
    }
    spectrum->log_volume = hp_select_sum(arrived, hp_sum_of(HP_ZERO), spectrum->log_volume);
    hp_orbit_next_segment(orbit, arrived, arguments);
}

HP_FUNCTION void hp_spectrum_start(hp_spectrum *spectrum, hp_orbit *orbit, lane *fields) {
    spectrum->log_volume = hp_sum_of(HP_ZERO);
    spectrum->whole_log_volume = spectrum->dead_segments = HP_ZERO;
    hp_departure_start(&spectrum->departure, orbit);
    orbit->next_sample = 0;
    for (int field = 0; field < HP_SPECTRUM_SMOOTH; field++)
        fields[field] = HP_ZERO;
    hp_trend_start(&spectrum->trend, fields + HP_SPECTRUM_TREND);
    hp_smooth_start(&spectrum->smooth, fields + HP_SPECTRUM_SMOOTH);
}

/* Takes one block of steps, and returns the running orbits whose time is up. `factor` is that of
 * hp_frame_orthonormalise. */
HP_FUNCTION mask hp_spectrum_take_block(hp_spectrum *spectrum, hp_orbit *orbit, lane *factor,
                                        const hp_sweep_arguments *arguments) {
    const mask at_end = hp_run_block(orbit, arguments);
    hp_balance_follow(orbit);
    hp_along_follow(orbit);
    hp_departure_follow(&spectrum->departure, orbit);
#if HP_LAGS > 0
    (void)factor;
    hp_past_frame_follow(orbit, at_end);
#else
    hp_frame_orthonormalise(orbit, factor);
#endif
    if (HP_INTEGRATES_TRACE) {
        spectrum->log_volume = hp_add(spectrum->log_volume, orbit->log_volume);
        orbit->log_volume = HP_ZERO;
    }
    if (HP_STEPS_PER_SAMPLE == 1 || orbit->steps_taken >= orbit->next_sample)
        hp_spectrum_sample(spectrum, orbit);
    return hp_and(at_end, hp_orbit_running(orbit));
}

HP_FUNCTION void hp_spectrum_advance(hp_spectrum *spectrum, hp_orbit *orbit, lane *fields,
                                     lane *factor, const hp_sweep_arguments *arguments) {
    const mask arrived = hp_spectrum_take_block(spectrum, orbit, factor, arguments);
    if (HP_RARELY(hp_any(arrived)))
        hp_spectrum_close_segment(spectrum, orbit, fields, arrived, arguments);
}
