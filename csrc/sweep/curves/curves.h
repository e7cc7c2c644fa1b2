/* The bifurcation curves of equilibria or fixed points in a window of two parameters.
 *
 * Equilibria form sheets over the window. seeds.c finds some, and scan.c follows those along a grid
 * of lines, round their folds and on to the sheets that branch off them. Where it passes a
 * bifurcation, trace.c follows that one's curve. Both take their steps with continuation.c, on the
 * equations of defining.c. */
#ifndef HP_SWEEP_CURVES_CURVES_H
#define HP_SWEEP_CURVES_CURVES_H

#include "base/text.h"
#include "expr/system.h"

enum { HP_MOST_CURVE_VARIABLES = 64 };

/* In the order of KINDS in hpdev/_charts/curves.py. The last two are in no result: a branch point
 * with several eigenvalues of 0, which is listed as any other, and a line of the grid. */
typedef enum {
    HP_FOLD,
    HP_BRANCH,
    HP_HOPF,
    HP_FLIP,
    HP_TORUS,
    HP_MULTIPLE_BRANCH,
    HP_GRID_LINE
} hp_curve_kind;

typedef struct {
    const hp_system *system; /* autonomous, and without a delay */
    const double *parameters;
    int varied[2]; /* the numbers of the window's parameters */
    double low[2], high[2];
    const double *guess; /* NaN where the text gives it */
    bool looks_further;  /* for equilibria that the guess does not lead to */
} hp_window;

/* A row of a curve: the two parameters, the same as shares of the window, their scales, how far the
 * curve may be from its chords there, and the state. */
enum { HP_ROW_SHARES = 2, HP_ROW_SCALES = 4, HP_ROW_SAG = 6, HP_ROW_STATE };

typedef struct {
    int64_t kind, first, count; /* the last two are in rows */
} hp_curve;

/* The texts are lists. Start from {0}, and free it after a failure too. */
typedef struct {
    hp_text curves, rows;
    /* Rows, without a state, at which stability changes or a sheet ends, and no curve passes. */
    hp_text misses;
    int64_t isolated, in_lines, on_switches; /* how many of the equilibria that were sought are */
    bool is_crowded;                         /* there are more sheets than were followed */
} hp_curves;

hp_status hp_curves_find(const hp_window *window, hp_curves *found, hp_error *error);
void hp_curves_free(hp_curves *found);

#endif
