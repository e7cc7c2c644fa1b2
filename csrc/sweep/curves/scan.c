#include "sweep/curves/scan.h"

#include "sweep/curves/crossing.h"
#include "sweep/curves/trace.h"

static const double longest_step = 0.02, shortest_step = 1e-10, step_off_branch_point = 1e-3;
static const double most_turn = 0.3;    /* in radians */
static const double most_change = 0.25; /* of an equation's slopes, in a step that is not fine */
/* A step with a bifurcation is cut to the first length, and then to the last if none is found. The
 * last may also turn a corner, where the equations have a kink. */
static const double fine_step = 2e-4, finest_step = 1e-7;
static const double same_place = 1e-6, farthest_bifurcation = 0.1;
static const double remote = 1e4; /* spreads from the centre, where rounding may fake a change */
static const double most_approach = 0.75; /* of the gap to the edge, in a step */
static const double slacks_to_end = 8;
/* Of one walk. */
enum { MOST_STEPS = 5000, COST_IN_NOISE = 16, COST_OFF_GRID = 50, MOST_MISSES = 4 };
enum { ITERATIONS_PER_NODE = 500 }; /* of Newton's method, that a whole scan may take */

typedef struct {
    hp_seed seed;
    int earlier;       /* the visit before it at its node */
    bool is_walked[2]; /* on the line that fixes each axis */
} visit;

typedef struct {
    int fixed_axis, line;
    double place[HP_LONGEST_PLACE], tangent[HP_LONGEST_PLACE];
} offshoot;

/* A dip on a line hints at a small closed curve beside it, so a short line is walked across it.
 * That may have a dip in turn, one level deeper. */
typedef struct {
    hp_seed seed;
    int fixed_axis, depth;
} dip;

enum { OFF_GRID = -2 }; /* the number of such a line, which ends at the next one of the grid */
enum { MOST_DEPTH = 8 };

/* A point of a line, with all that a step compares. */
typedef struct {
    hp_curve_point point;
    hp_signature signature;
    int line;
    double length, slope; /* of the step to here, and the margin's over it: NaN past a crossing */
    hp_slopes slopes;
} walker;

static visit *visit_at(const hp_scan *scan, size_t index) {
    return (visit *)scan->visits.data + index;
}

static int *last_visit_at(hp_scan *scan, const hp_seed *seed) {
    return &scan->last_visits[seed->lines[0] + 1][seed->lines[1] + 1];
}

/* The visit of this equilibrium or of a mirror image, or NULL. */
static visit *find_visit(hp_scan *scan, const hp_seed *seed) {
    hp_family *family = &scan->solver->family;
    for (int k = *last_visit_at(scan, seed); k > 0; k = visit_at(scan, k - 1)->earlier)
        if (hp_family_distance(family, seed->place, visit_at(scan, k - 1)->seed.place) <
                same_place ||
            hp_family_has_mirrored(family, seed->place, visit_at(scan, k - 1)->seed.place))
            return visit_at(scan, k - 1);
    return NULL;
}

/* The same, but it may be new. NULL if its node has no room for more. */
static visit *visit_of(hp_scan *scan, const hp_seed *seed) {
    visit *known = find_visit(scan, seed);
    if (known)
        return known;
    int *last = last_visit_at(scan, seed), sheets = 0;
    for (int k = *last; k > 0; k = visit_at(scan, k - 1)->earlier)
        sheets++;
    if (sheets >= hp_last_line(scan->solver->family.n)) {
        scan->found->is_crowded = true;
        return NULL;
    }
    hp_text_append(&scan->visits, &(visit){*seed, .earlier = *last}, sizeof(visit));
    if (scan->visits.failed)
        return NULL;
    *last = (int)(scan->visits.length / sizeof(visit));
    return visit_at(scan, *last - 1);
}

/* Notes the equilibria at the nodes that a step has passed. Returns false if the line has been
 * walked from one of them on. */
static bool pass_nodes(hp_scan *scan, const walker *from, const hp_curve_point *to) {
    const int n = scan->solver->family.n, fixed = to->fixed_axis, axis = 1 - fixed;
    const double before = from->point.z[n + axis], after = to->z[n + axis];
    for (int line = -1; line <= hp_last_line(n) + 1; line++) {
        const double share = hp_share_of_line(&scan->solver->family, axis, line);
        const double part = (share - before) / (after - before);
        if (!(part > 0 && part <= 1))
            continue;
        if (from->line == OFF_GRID)
            return false;
        hp_curve_point node = *to;
        for (int j = 0; j < n; j++)
            node.z[j] = from->point.z[j] + part * (to->z[j] - from->point.z[j]);
        node.z[n + axis] = share;
        if (!hp_correct(scan->solver, &node, axis))
            continue;
        hp_seed seed;
        seed.lines[fixed] = from->line, seed.lines[axis] = line;
        hp_copy_numbers(seed.place, node.z, (size_t)n + 2);
        /* On the rim, rounding could make one equilibrium pass for many. */
        const bool is_on_rim = from->line < 0 || from->line > hp_last_line(n);
        visit *known = is_on_rim ? find_visit(scan, &seed) : visit_of(scan, &seed);
        if (!known && is_on_rim)
            continue;
        if (!known || known->is_walked[fixed])
            return false;
        known->is_walked[fixed] = true;
    }
    return true;
}

static void note_offshoots(hp_scan *scan, const hp_curve_point *point, int line) {
    hp_family *family = &scan->solver->family;
    const offshoot *known = (const offshoot *)scan->offshoots.data;
    for (size_t k = 0; k < scan->offshoots.length / sizeof *known; k += 4)
        if (known[k].fixed_axis == point->fixed_axis && known[k].line == line &&
            hp_family_distance(family, point->z, known[k].place) < same_place)
            return;
    double tangents[2][HP_LONGEST_PLACE];
    if (!hp_find_branches(scan->solver, point, tangents))
        return;
    for (int k = 0; k < 4; k++) {
        offshoot way = {point->fixed_axis, .line = line};
        for (int j = 0; j < family->n + 2; j++) {
            way.place[j] = point->z[j];
            way.tangent[j] = k % 2 ? -tangents[k / 2][j] : tangents[k / 2][j];
        }
        hp_text_append(&scan->offshoots, &way, sizeof way);
    }
}

/* The fastest rate at this length along the tangent, or NaN where the equations are no numbers. */
static double rate_ahead(hp_family *family, const hp_curve_point *point, double length) {
    double place[HP_LONGEST_PLACE] = {0};
    for (int j = 0; j < family->n + 2; j++)
        place[j] = point->z[j] + length * point->tangent[j];
    if (!hp_family_evaluate(family, place))
        return NAN;
    return hp_balanced_jacobian(&family->at, family->inputs);
}

/* At a pole of the equations an eigenvalue changes sides through infinity: no curve is missed. */
static bool is_at_pole(hp_family *family, const hp_curve_point *point) {
    const double peak = rate_ahead(family, point, 0);
    return peak > 10 * rate_ahead(family, point, -fine_step) &&
           peak > 10 * rate_ahead(family, point, fine_step);
}

static void note_miss(hp_scan *scan, const hp_curve_point *point) {
    hp_family *family = &scan->solver->family;
    if (!hp_is_in_noise(point->z + family->n) && hp_family_remoteness(family, point->z) < remote &&
        !is_at_pole(family, point))
        hp_append_row(family, point, 0, HP_ROW_STATE, &scan->found->misses);
}

/* A branch point solves the equations of a fold too, and a pitchfork's branch turns there. Such
 * a fold's state has only half its digits, but its share has all. */
static void prefer_branch_point(hp_solver *solver, const walker *near, hp_curve_point *fold) {
    hp_curve_point branch;
    if (!hp_locate(solver, &near->point, &near->signature, HP_BRANCH, 2 * fine_step, &branch))
        return;
    const int j = solver->family.n + 1 - branch.fixed_axis;
    if (hp_family_distance(&solver->family, fold->z, branch.z) < 10 * same_place ||
        fabs(fold->z[j] - branch.z[j]) < hp_window_slack(solver->family.window))
        *fold = branch;
}

static hp_curve_kind kind_between(const hp_scan *scan, const walker *from, const walker *to) {
    return hp_kind_between(&from->signature, &to->signature, scan->solver->family.at.is_map);
}

/* Traces the bifurcation that a step has passed, and returns whether it lay within a distance. */
static bool trace_between(hp_scan *scan, const walker *from, const walker *to, double distance) {
    hp_solver *solver = scan->solver;
    const hp_curve_kind kind = kind_between(scan, from, to);
    /* The pair that has crossed is unstable on one side. An undamped mode never is. */
    const walker *side =
        hp_has_pair(kind) && from->signature.unstable > to->signature.unstable ? from : to;
    /* Two eigenvalues that cross together need not be complex: a symmetry may double a real one. */
    const hp_curve_kind kinds[] = {kind, HP_MULTIPLE_BRANCH, HP_FLIP};
    for (int k = 0; k < (kind == HP_TORUS ? 3 : kind == HP_HOPF ? 2 : 1); k++) {
        hp_curve_point point;
        if (!hp_locate(solver, &side->point, &side->signature, kinds[k], distance, &point))
            continue;
        if (hp_is_in_line_on_edge(&solver->family, &point)) {
            const int axis = 1 - point.fixed_axis;
            scan->has_lines[axis][point.z[solver->family.n + axis] > 0.5] = true;
            return true;
        }
        if (kind == HP_FOLD)
            prefer_branch_point(solver, to, &point);
        if (point.kind == HP_BRANCH && to->line != OFF_GRID &&
            hp_gap_of_shares(point.z + solver->family.n) > hp_window_slack(solver->family.window))
            note_offshoots(scan, &point, to->line);
        if (hp_trace(solver, &point, scan->found))
            return true;
    }
    return false;
}

/* Traces the bifurcation within a step, if there is one. Returns false if a shorter step should
 * try again. */
static bool explain(hp_scan *scan, const walker *from, const walker *to, double length) {
    const double size = hp_magnified(&from->point, scan->solver->family.n, length);
    if (kind_between(scan, from, to) == HP_GRID_LINE)
        return true;
    if (size > fine_step)
        return false;
    /* In a very stiff system an eigenvalue is well past the edge before it counts as unstable. */
    if (trace_between(scan, from, to, size > finest_step ? 2 * length : farthest_bifurcation))
        return true;
    if (size <= finest_step)
        note_miss(scan, &to->point);
    return size <= finest_step;
}

/* Whether the eigenvalues cannot have gone far, and so cannot have crossed the edge and back. */
static bool has_like_slopes(const walker *from, const walker *to, int n) {
    for (int i = 0; i < n; i++) {
        double size = 0, change = 0;
        for (int j = 0; j < n; j++) {
            size += fabs(to->slopes[i][j]) * to->point.scales[j];
            change += fabs(to->slopes[i][j] - from->slopes[i][j]) * to->point.scales[j];
        }
        if (change > most_change * size)
            return false;
    }
    return true;
}

/* Completes a walker whose point has just been corrected across its tangent. */
static void look_around(hp_solver *solver, walker *self) {
    for (int i = 0; i < solver->family.n; i++)
        hp_copy_numbers(self->slopes[i], solver->family.slopes[i], (size_t)solver->family.n);
    self->signature = hp_signature_of(solver, &self->point);
    self->length = self->slope = NAN;
}

static bool advance(hp_solver *solver, const walker *from, hp_curve_step *step, walker *to) {
    if (!hp_take_step(solver, &from->point, step, &to->point))
        return false;
    const bool is_smooth = step->turn <= most_turn && step->correction <= most_turn * step->length;
    if (!is_smooth && !(step->length <= finest_step && step->correction <= 1e3 * step->length))
        return false;
    to->line = from->line;
    look_around(solver, to);
    return true;
}

/* Notes the lowest point of the parabola through the last three margins, if the same parabola
 * across the line could reach 0 within a cell of the grid. */
static void note_dip(hp_scan *scan, const walker *from, walker *to, double length) {
    const int n = scan->solver->family.n, fixed = from->point.fixed_axis;
    to->length = length;
    if (from->signature.unstable == to->signature.unstable &&
        kind_between(scan, from, to) == HP_GRID_LINE)
        to->slope = (to->signature.margin - from->signature.margin) / length;
    const double bend = (to->slope - from->slope) / (from->length + to->length);
    const double cell = scan->solver->family.extents[fixed] / hp_last_line(n);
    if (!(from->slope < 0 && to->slope > 0 && from->signature.margin < 4 * bend * cell * cell) ||
        scan->depth >= MOST_DEPTH || hp_is_in_noise(from->point.z + n))
        return;
    const double ahead = (to->length - to->slope / bend) / 2;
    dip low = {{.lines = {OFF_GRID, OFF_GRID}}, 1 - fixed, scan->depth + 1};
    for (int j = 0; j < n + 2; j++)
        low.seed.place[j] = from->point.z[j] + ahead * from->point.tangent[j];
    hp_text_append(&scan->dips, &low, sizeof low);
}

/* Steps over the edge, for a curve that lies on it. A fold there is twice as far as the tangent
 * says. `beyond` is only room. */
static void leap(hp_scan *scan, const walker *from, walker *beyond) {
    const int n = scan->solver->family.n;
    hp_curve_step step = {3 * hp_length_to_edge(&from->point, n, 1 - from->point.fixed_axis),
                          HP_ACROSS_TANGENT, .turn = 0};
    if (step.length <= longest_step && advance(scan->solver, from, &step, beyond) &&
        kind_between(scan, from, beyond) != HP_GRID_LINE)
        trace_between(scan, from, beyond, 2 * step.length);
}

/* Follows a line from the first of two walkers, until it reaches the edge or has been walked. */
static void walk(hp_scan *scan, walker *from, walker *to) {
    hp_solver *solver = scan->solver;
    const int n = solver->family.n, axis = 1 - from->point.fixed_axis;
    const double last_gap = slacks_to_end * hp_window_slack(solver->family.window);
    double length = from->line == OFF_GRID ? fine_step : step_off_branch_point;
    bool may_grow = true, has_leapt = false;
    const hp_text *misses = &scan->found->misses;
    const size_t most_misses = misses->length + sizeof(double) * MOST_MISSES * HP_ROW_STATE;
    for (int steps = 0; hp_magnified(&from->point, n, length) >= shortest_step;) {
        steps += from->line == OFF_GRID              ? COST_OFF_GRID
                 : hp_is_in_noise(from->point.z + n) ? COST_IN_NOISE
                                                     : 1;
        const double gap = hp_gap_ahead(&from->point, n, axis), share = from->point.z[n + axis];
        if (gap <= last_gap || (!has_leapt && gap <= 2 * hp_grid_margin))
            leap(scan, from, to), has_leapt = true;
        if (gap <= last_gap || steps >= MOST_STEPS || misses->length > most_misses ||
            share > solver->family.extents[axis] ||
            hp_is_at_infinity(&solver->family, &from->point))
            return;
        length = fmin(length,
                      most_approach * fabs(hp_gap_to_edge(share) / from->point.tangent[n + axis]));
        hp_curve_step step = {length, HP_ACROSS_TANGENT, .turn = 0};
        if (!advance(solver, from, &step, to) ||
            (hp_magnified(&from->point, n, length) > 4 * fine_step &&
             !has_like_slopes(from, to, n)) ||
            !explain(scan, from, to, length)) {
            length /= 2, may_grow = false;
            continue;
        }
        note_dip(scan, from, to, length);
        if (!pass_nodes(scan, from, &to->point))
            return;
        walker *const passed = from;
        from = to, to = passed;
        length = fmin(may_grow && step.turn < most_turn / 2.5 ? 2 * length : length, longest_step);
        may_grow = true;
    }
    /* It has stopped at a switch, unless this is the edge of the equations' domain. */
    if (!isnan(rate_ahead(&solver->family, &from->point, same_place)))
        note_miss(scan, &from->point);
}

static void place_walker(hp_solver *solver, const offshoot *way, walker *self) {
    self->point = (hp_curve_point){HP_GRID_LINE, .fixed_axis = way->fixed_axis};
    self->line = way->line;
    hp_copy_numbers(self->point.z, way->place, (size_t)solver->family.n + 2);
    hp_copy_numbers(self->point.tangent, way->tangent, (size_t)solver->family.n + 2);
    hp_rebase(solver, &self->point);
}

static void walk_from_node(hp_scan *scan, const hp_seed *seed, int fixed_axis, double direction) {
    hp_solver *solver = scan->solver;
    const int n = solver->family.n;
    offshoot way = {fixed_axis, .line = seed->lines[fixed_axis]};
    walker both[2];
    hp_copy_numbers(way.place, seed->place, (size_t)n + 2);
    way.tangent[n + 1 - fixed_axis] = direction;
    place_walker(solver, &way, both);
    if (!hp_correct(solver, &both->point, HP_ACROSS_TANGENT))
        return;
    both->point.z[n + 1 - fixed_axis] = seed->place[n + 1 - fixed_axis];
    look_around(solver, both);
    walk(scan, both, both + 1);
}

/* The branch point itself has no signature, so the first step is taken blind. */
static void walk_from_branch_point(hp_scan *scan, offshoot way) {
    walker both[2];
    place_walker(scan->solver, &way, both);
    for (int cuts = 0; cuts < 6; cuts++) {
        hp_curve_step step = {ldexp(step_off_branch_point, -2 * cuts), HP_ACROSS_TANGENT,
                              .turn = 0};
        if (!advance(scan->solver, both, &step, both + 1))
            continue;
        if (pass_nodes(scan, both, &both[1].point))
            walk(scan, both + 1, both);
        return;
    }
}

static void walk_from_visit(hp_scan *scan, size_t index) {
    const hp_seed seed = visit_at(scan, index)->seed;
    for (int fixed_axis = 0; fixed_axis < 2; fixed_axis++) {
        if (visit_at(scan, index)->is_walked[fixed_axis])
            continue;
        visit_at(scan, index)->is_walked[fixed_axis] = true;
        walk_from_node(scan, &seed, fixed_axis, 1);
        walk_from_node(scan, &seed, fixed_axis, -1);
    }
}

/* On a curve, an eigenvalue may touch the edge and turn back. */
static void walk_from_dip(hp_scan *scan, dip low) {
    const int n = scan->solver->family.n;
    if (hp_is_on_curve(scan->found, n, HP_ANY_KIND, low.seed.place + n, 10 * fine_step))
        return;
    scan->depth = low.depth;
    walk_from_node(scan, &low.seed, low.fixed_axis, 1);
    walk_from_node(scan, &low.seed, low.fixed_axis, -1);
    scan->depth = 0;
}

void hp_scan_from(hp_scan *scan, const hp_seed *seeds, size_t count) {
    const int64_t lines = hp_last_line(scan->solver->family.n) + 1;
    scan->visits.length = scan->offshoots.length = scan->visits_done = scan->offshoots_done = 0;
    scan->dips.length = scan->dips_done = 0;
    memset(scan->last_visits, 0, sizeof scan->last_visits);
    scan->solver->iterations = 0;
    for (size_t k = 0; k < count; k++)
        visit_of(scan, seeds + k);
    while (!scan->solver->is_interrupted) {
        if (scan->solver->iterations > lines * HP_MOST_LINES * ITERATIONS_PER_NODE) {
            scan->found->is_crowded = true;
            return;
        }
        if (scan->visits_done < scan->visits.length / sizeof(visit))
            walk_from_visit(scan, scan->visits_done++);
        else if (scan->offshoots_done < scan->offshoots.length / sizeof(offshoot))
            walk_from_branch_point(scan,
                                   ((offshoot *)scan->offshoots.data)[scan->offshoots_done++]);
        else if (scan->dips_done < scan->dips.length / sizeof(dip))
            walk_from_dip(scan, ((dip *)scan->dips.data)[scan->dips_done++]);
        else
            return;
    }
}
