/* A system as source for the lane kernel.
 *
 * The source holds generated names and exact literals only, and does not depend on the values of
 * parameters or starts. It defines:
 *
 *   HP_VARIABLES, HP_CONSTANTS, HP_LINEAR     the lengths of x, c and s; each at least 1
 *   HP_OPERATIONS                             roughly how long hp_rhs and hp_tangent are together
 *   HP_TRACE_IS_CONSTANT                      whether hp_trace depends on c alone
 *   HP_OBSERVED                               how many observables there are
 *   HP_IS_DRIVEN, HP_SECTION_USES_TIME        whether the right side, or the section, depends on t
 *   HP_OBSERVED_USE_TIME                      whether any observable does
 *   HP_FOLDS                                  whether the right side has a kink, a jump or a wrap
 *   HP_FUNCTION int hp_role(int i)            the hp_role of variable i
 *   HP_FUNCTION int hp_period_slot(int i)     where c holds its period, or -1
 *   HP_FUNCTION int hp_rate_slot(int i)       where c holds its rate, or -1
 *   HP_FUNCTION int hp_probes_count_turns(int i)   whether a probe does not repeat with that phase
 *   HP_EQUATIONS void hp_rhs(const lane *c, hp_sum t, const lane *x, lane *f, lane *s)
 *   HP_EQUATIONS void hp_tangent(const lane *c, const lane *s, const lane *v, lane *w)
 *   HP_EQUATIONS lane hp_trace(const lane *c, const lane *s)
 *   HP_EQUATIONS void hp_section(const lane *c, hp_sum t, const lane *x, lane *f)
 *   and likewise hp_symbol, hp_observables, hp_magnitudes and hp_observed_magnitudes
 *
 * A function of probes gives all their values in f, and then their rates of change along a flow.
 * The last two give the magnitudes (derive.h) of the right sides and of the observables. For a
 * clock, x holds its start, and its right side keeps that.
 *
 * c holds what depends on parameters alone. hp_rhs gives the right side f, and leaves in s all that
 * the linearisation at (t, x) needs; from those hp_tangent gives w = J v and hp_trace the trace of
 * J, or a planar map's determinant. No output overlaps an
 * input. kernels/ supplies the lane type and the operations on it.
 *
 * For the events of watch.h it defines that file's names, and these. The modes lie in c, from
 * HP_FIRST_MODE on.
 *
 *   HP_SWITCHES, HP_RESETS      how many there are; the resets are the last switches
 *   HP_FEATURES                 how many the right side and the section have
 *   HP_OBSERVED_FEATURES        how many the observables have
 *   HP_MAY_SLIDE                whether an orbit can slide
 *   HP_MAY_COLLAPSE             whether a jump can be singular
 *   hp_watched                  the values of the switches, of the two pushes and the surface if
 *                               it may slide, and of the features; then their rates; then their
 *                               magnitudes
 *   hp_observed_features        the same for the features of the observables
 *   hp_watch_kind               that of watched function k; likewise hp_observed_feature_kind
 *   hp_watch_bounces            whether it does; likewise hp_watch_slides, hp_watch_uses_time
 *                               and hp_watch_holds_at_zero
 *   hp_wrap_switch              the switch at which variable i wraps, or -1
 *   hp_switch_gradients         the slopes of the firing switch, and of the surface, along v
 *   hp_reset                    the state after the firing reset, and then the image of v
 *
 * For the last two, x holds the state, a tangent vector v, and the delay of the neighbouring orbit.
 *
 * With delays, the kernel puts the parts (hp_lag_part) of each lag into c, from HP_FIRST_LAG on.
 * The delays follow them.
 *
 *   HP_DELAYS, HP_LAGS, HP_DELAYED   how many delays, lags and delayed variables there are
 *   hp_delayed_variable              the variable that row i of the history holds
 *   hp_lag_row, hp_lag_delay         the row and the delay of lag i
 *
 * For stiff steps, hp_stiff_rhs gives the right side's derivative in t, and HP_STIFF_LINEAR values
 * in s. hp_stiff_tangent takes a tangent vector, a change of the state and one of t, all in v. It
 * gives how J v changes with those, and then how the trace does. */
#ifndef HP_EXPR_CODE_H
#define HP_EXPR_CODE_H

#include <stddef.h>

#include "base/error.h"
#include "expr/system.h"

/* The trace takes a pass over the equations for each variable. A larger system's hp_trace is 0. */
enum { HP_MOST_VARIABLES_WITH_TRACE = 8 };

/* A stiff step factors a dense matrix. */
enum { HP_MOST_STIFF_VARIABLES = 64 };

typedef struct hp_code hp_code;

typedef struct {
    int64_t lines; /* that compute a value; a loop's count once */
    int spares;    /* the most values that one function keeps between its loops */
} hp_source_size;

/* Both are for flows. */
typedef struct {
    bool locates_events, is_stiff;
} hp_code_options;

/* The system must outlive its code. One past HP_MAX_KERNEL_OPERATIONS is an HP_ERROR_EQUATION. */
hp_status hp_code_create(const hp_system *system, hp_code_options options, hp_code **code,
                         hp_error *error);
void hp_code_free(hp_code *code);

const char *hp_code_source(const hp_code *code);
int hp_code_constant_count(const hp_code *code); /* HP_CONSTANTS */
hp_source_size hp_code_size(const hp_code *code);
bool hp_code_has_switches(const hp_code *code); /* HP_SWITCHES > 0 */
size_t hp_code_scratch_count(const hp_code *code);

/* The inputs of one point: c, and the start as hp_system_start completes it. An angle's period that
 * is not positive and finite becomes NaN. `scratch` has room for hp_code_scratch_count() numbers.
 */
void hp_code_prepare(const hp_code *code, const double *parameters, double *constants,
                     double *start, double *scratch);

#endif
