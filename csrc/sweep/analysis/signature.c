#include "sweep/analysis/signature.h"

#include <math.h>

enum { WINDOWS = HP_BATCHES - HP_EARLY_BATCHES, MOST_TRAITS = HP_TRAIT_MIXED + 2 };

/* A doubt is this many standard errors, or this many times the change that is left. */
static const double errors_in_doubt = 4, changes_in_doubt = 2;
/* The share of a start, and of the way to a root, that may be left as an error. */
static const double left_of_start = 1e-12, left_of_way = 0.01;
/* In radians. Angles that are locked to each other have no spread from which a doubt could come. */
static const double locked_within = 1e-3;
/* The doubt in a sharp mean is below this share of the standard deviation. */
static const double sharp_share = 0.15;
/* The changes of a drift from window to window are within this factor of each other. */
static const double evenness_of_drift = 1.5;

static bool is_angle(hp_role role) {
    return role == HP_ROLE_ANGLE || role == HP_ROLE_PHASE || role == HP_ROLE_REMAINDER;
}

static int coordinates_of(hp_role role) {
    return is_angle(role) ? 2 : role == HP_ROLE_PLAIN;
}

int hp_count_coordinates(const hp_system *system) {
    int count = 0;
    for (int i = 0; i < hp_system_describe(system).variables; i++)
        count += coordinates_of(hp_system_role(system, i));
    return count;
}

/* The error of the windows' quadrature, as a share of a coordinate's spread. */
static double least_doubt(const hp_run *run, hp_signature_reading reading) {
    if (reading == HP_READ_LAP)
        return hp_run_is_map(run) && run->real == HP_FLOAT64 ? 1e-6 : 5e-4;
    return run->method->is_stiff ? 1e-2 : fmax(3e-3, sqrt(run->tolerance));
}

/* What errors alone may do to variable i. A map that contracts slowly gathers those of many laps.
 */
static double noise_of(const hp_signing *signing, int i) {
    const hp_run *run = signing->run;
    const double jitters = !hp_run_is_map(run) ? 2 : run->real == HP_FLOAT64 ? 1000 : 30;
    return jitters * signing->fields[i] +
           left_of_start * fabs(signing->fields[2 * signing->variables + i]);
}

bool hp_turns_freely(const hp_signing *signing) {
    return signing->fields[HP_SIGNATURE_HEAD(signing->variables) - 1] != 0;
}

int hp_vector_across(const hp_signing *signing) {
    return (int)signing->fields[HP_SIGNATURE_HEAD(signing->variables) - 2];
}

/* With a root, a share of the way there counts too. */
static double noise_at(const hp_signing *signing, const double *root, int i) {
    return noise_of(signing, i) +
           (root ? left_of_way * fabs(root[i] - signing->point->final[i]) : 0);
}

/* Sets the noise of each coordinate, and also a root's coordinates. */
static void convert(const hp_signing *signing, const double *root, int origin, double *places,
                    double *noises) {
    const hp_model *model = &signing->point->model;
    const double *turns = NULL;
    const double noise_of_locking = !root && hp_turns_freely(signing) ? locked_within : 0;
    for (int i = 0, k = 0; i < signing->variables; i++) {
        const hp_role role = hp_system_role(model->system, i);
        double x = root ? root[i] : 0, noise = noise_at(signing, root, i);
        if (is_angle(role)) {
            if (root && origin >= 0) {
                x -= root[origin];
                noise += noise_at(signing, root, origin);
            }
            turns = turns ? turns : hp_model_role_values(model).turns;
            const double radian = 2 * M_PI / turns[i];
            places[k] = cos(radian * x);
            places[k + 1] = sin(radian * x);
            noises[k] = noises[k + 1] = fabs(radian) * noise + noise_of_locking;
        } else if (role == HP_ROLE_PLAIN) {
            places[k] = x;
            noises[k] = noise;
        }
        k += coordinates_of(role);
    }
}

static bool write_traits(const hp_signing *signing, int k, const double *traits,
                         const double *doubts) {
    const int64_t each = HP_TRAITS_EACH(signing->coordinates), all = each * signing->coordinates;
    bool is_finite = true;
    for (int trait = 0; trait < each; trait++) {
        hp_result_set(signing->result, signing->point, k * each + trait, traits[trait]);
        hp_result_set(signing->result, signing->point, all + k * each + trait, doubts[trait]);
        is_finite &= isfinite(traits[trait] + doubts[trait]);
    }
    return is_finite;
}

/* A state has no shape, so any moment without a unit fits it. */
bool hp_sign_rest(const hp_signing *signing, const double *root, int origin) {
    double *places = signing->point->scratch, *noises = places + signing->coordinates;
    convert(signing, root, origin, places, noises);
    bool is_finite = true;
    for (int k = 0; k < signing->coordinates; k++) {
        const double traits[MOST_TRAITS] = {[HP_TRAIT_MEAN] = places[k]};
        const double doubts[MOST_TRAITS] = {noises[k], noises[k], 1, 1, 1};
        is_finite &= write_traits(signing, k, traits, doubts);
    }
    return is_finite;
}

/* One coordinate in one window. All but the sums are in its scale, and from its origin. */
typedef struct {
    const double *sums;
    double mean, square, spread;
    double width; /* the spread and the noise, by which the higher moments are divided */
} coordinate;

static coordinate read_coordinate(const double *window, int count, int k, const double *noises) {
    const double *sums = window + 1 + (ptrdiff_t)k * HP_SUMS(count);
    const double mean = sums[HP_SUM_FIRST] / window[0], square = sums[HP_SUM_SECOND] / window[0];
    const double spread = sqrt(fabs(square - mean * mean));
    return (coordinate){sums, mean, square, spread, spread + noises[k] * sums[HP_SUM_SCALE]};
}

static void read_window(const hp_signing *signing, int number, int k, const double *noises,
                        double *traits) {
    const int count = signing->coordinates;
    const double *window = signing->fields + HP_SIGNATURE_HEAD(signing->variables) +
                           (ptrdiff_t)number * HP_WINDOW_FIELDS(count);
    const coordinate own = read_coordinate(window, count, k, noises);
    traits[HP_TRAIT_MEAN] = own.sums[HP_SUM_ORIGIN] + own.mean / own.sums[HP_SUM_SCALE];
    traits[HP_TRAIT_SPREAD] = own.spread / own.sums[HP_SUM_SCALE];
    for (int j = 0; j < HP_PARTNERS(count); j++) {
        const coordinate other = read_coordinate(window, count, (k + 1 + j) % count, noises);
        const double covariance = own.sums[HP_SUM_MIXED + j] / window[0] - own.mean * other.mean;
        traits[HP_TRAIT_MIXED + j] = covariance / own.width / other.width;
        if (j > 0)
            continue;
        const double third = own.sums[HP_SUM_THIRD] / window[0] - other.mean * own.square -
                             2 * own.mean * covariance;
        traits[HP_TRAIT_THIRD] = third / own.width / own.width / other.width;
    }
}

typedef struct {
    double traits[MOST_TRAITS], doubts[MOST_TRAITS];
} estimate;

/* Where a lap is about as long as a window, two windows may agree by chance, but hardly three. */
static estimate estimate_traits(const hp_signing *signing, hp_signature_reading reading,
                                double changes_left, int k, const double *noises) {
    const int used = reading == HP_READ_LAP ? 1 : reading == HP_READ_LAST ? 3 : WINDOWS;
    double seen[WINDOWS][MOST_TRAITS] = {{0}}; /* the last window first */
    for (int back = 0; back < used; back++)
        read_window(signing, WINDOWS - 1 - back, k, noises, seen[back]);
    estimate found = {{0}, {0}};
    for (int trait = 0; trait < HP_TRAITS_EACH(signing->coordinates); trait++) {
        found.traits[trait] = seen[0][trait];
        if (reading == HP_READ_LAST)
            found.doubts[trait] =
                changes_in_doubt * fmax(changes_left * fabs(seen[0][trait] - seen[1][trait]),
                                        fabs(seen[1][trait] - seen[2][trait]));
        if (reading != HP_READ_AVERAGE)
            continue;
        double mean = 0, squares = 0;
        for (int back = 0; back < WINDOWS; back++)
            mean += seen[back][trait] / WINDOWS;
        for (int back = 0; back < WINDOWS; back++)
            squares += (seen[back][trait] - mean) * (seen[back][trait] - mean);
        found.traits[trait] = mean;
        found.doubts[trait] = errors_in_doubt * sqrt(squares / (WINDOWS * (WINDOWS - 1)));
    }
    return found;
}

/* The moments that have no unit are no surer than the spreads that they are divided by. */
bool hp_sign_motion(const hp_signing *signing, hp_signature_reading reading, double changes_left) {
    const int count = signing->coordinates;
    double *shares = signing->point->scratch, *noises = shares + count;
    estimate *all = (estimate *)(noises + count);
    convert(signing, NULL, -1, shares, noises);
    const double least = least_doubt(signing->run, reading);
    for (int k = 0; k < count; k++) {
        all[k] = estimate_traits(signing, reading, changes_left, k, noises);
        double *doubts = all[k].doubts;
        const double spread = all[k].traits[HP_TRAIT_SPREAD];
        doubts[HP_TRAIT_MEAN] = fmax(doubts[HP_TRAIT_MEAN], doubts[HP_TRAIT_SPREAD]);
        doubts[HP_TRAIT_MEAN] += least * spread + noises[k];
        doubts[HP_TRAIT_SPREAD] += least * spread + noises[k];
        shares[k] = doubts[HP_TRAIT_SPREAD] / (spread + noises[k]);
    }
    bool is_finite = true;
    for (int k = 0; k < count; k++) {
        double *doubts = all[k].doubts;
        doubts[HP_TRAIT_THIRD] +=
            (2 * shares[k] + shares[(k + 1) % count]) * (1 + fabs(all[k].traits[HP_TRAIT_THIRD]));
        for (int j = 0; j < HP_PARTNERS(count); j++)
            doubts[HP_TRAIT_MIXED + j] += shares[k] + shares[(k + 1 + j) % count];
        is_finite &= write_traits(signing, k, all[k].traits, doubts);
    }
    return is_finite;
}

/* `part` is 0 for a trait of coordinate k, and 1 for the doubt in it. */
static double written(const hp_signing *signing, int part, int k, int trait) {
    const hp_result *result = signing->result;
    const int64_t row = (2 * signing->point->index + part) * result->shape[1];
    return hp_real_get(result->data, result->type,
                       row + (int64_t)k * HP_TRAITS_EACH(signing->coordinates) + trait);
}

bool hp_seems_still(const hp_signing *signing) {
    bool is_still = true;
    for (int k = 0; k < signing->coordinates; k++)
        is_still &=
            written(signing, 0, k, HP_TRAIT_SPREAD) <= written(signing, 1, k, HP_TRAIT_SPREAD);
    return is_still;
}

/* A coordinate that is dying away has no motion to compare with. */
bool hp_is_blurred(const hp_signing *signing) {
    double *places = signing->point->scratch, *noises = places + signing->coordinates;
    convert(signing, NULL, -1, places, noises);
    bool is_blurred = false;
    for (int k = 0; k < signing->coordinates; k++) {
        const double spread = written(signing, 0, k, HP_TRAIT_SPREAD);
        is_blurred |= spread > written(signing, 1, k, HP_TRAIT_SPREAD) &&
                      written(signing, 1, k, HP_TRAIT_MEAN) > sharp_share * spread + 2 * noises[k];
    }
    return is_blurred;
}

/* Errors make a conserved quantity drift too, but for those of a map in float64. */
bool hp_drifts(const hp_signing *signing) {
    const hp_run *run = signing->run;
    const bool is_exact = hp_run_is_map(run) && run->real == HP_FLOAT64;
    const double least_share = is_exact ? 0 : least_doubt(run, HP_READ_AVERAGE);
    double *places = signing->point->scratch, *noises = places + signing->coordinates;
    convert(signing, NULL, -1, places, noises);
    bool drifts = false;
    for (int k = 0; k < signing->coordinates; k++) {
        double seen[WINDOWS][MOST_TRAITS], least = INFINITY, most = -INFINITY;
        for (int window = 0; window < WINDOWS; window++)
            read_window(signing, window, k, noises, seen[window]);
        for (int window = 1; window < WINDOWS; window++) {
            const double change = seen[window][HP_TRAIT_SPREAD] - seen[window - 1][HP_TRAIT_SPREAD];
            least = fmin(change, least);
            most = fmax(change, most);
        }
        const double slowest = fmax(least, -most), fastest = fmax(most, -least);
        drifts |= slowest > noises[k] + least_share * seen[0][HP_TRAIT_SPREAD] &&
                  fastest < evenness_of_drift * slowest;
    }
    return drifts;
}
