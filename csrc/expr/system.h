/* An hp_system is a parsed system of equations. It never changes, so threads may share it. It holds
 * the names of the parameters and the defaults that the text gives; the values in use come with
 * each call. */
#ifndef HP_EXPR_SYSTEM_H
#define HP_EXPR_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

#include "expr/source.h"

typedef struct hp_system hp_system;

enum { HP_MAX_FREQUENCIES = 16 };

/* A variable's role is what the form of the equations shows it to be. */
typedef enum {
    HP_ROLE_PLAIN,
    HP_ROLE_ANGLE,     /* has a declared period, and is wrapped */
    HP_ROLE_PHASE,     /* has no declared period, but the equations repeat with it, as in sin(x) */
    HP_ROLE_REMAINDER, /* belongs to a map, and its new value is the result of a `mod` */
    HP_ROLE_CLOCK,     /* changes at a constant rate, which may be zero */
    HP_ROLE_TOTAL,     /* accumulates another quantity, and no equation depends on it */
    HP_ROLES
} hp_role;

typedef struct {
    int variables, parameters;
    bool is_map;
    bool is_forced;      /* a right side or a reset depends on t */
    bool is_driven;      /* the equations depend on t, or on a clock whose rate is not zero */
    bool has_trend;      /* they depend on it other than through periodic functions */
    int frequencies;     /* how many frequencies the periodic forcing has */
    int leading;         /* the first variable of a flow that can oscillate */
    int resets;          /* how many `when` statements a flow has */
    bool jumps;          /* a flow has a reset, or a right side that may jump */
    bool jumps_in_state; /* some jump depends on the state, so tangent vectors jump too */
    int watched;         /* about how many functions a flow's steps must watch (watch.h) */
    /* How many delays a flow has; how many pairs of one and a variable; and how many variables. */
    int delays, lags, delayed;
    bool has_section, has_strobe;
    int observed; /* how many observables there are */
} hp_system_shape;

hp_status hp_system_create(const hp_system_text *text, hp_system **system, hp_mistake *mistake);
hp_system_shape hp_system_describe(const hp_system *system);
void hp_system_free(hp_system *system);
hp_role hp_system_role(const hp_system *system, int variable);

typedef enum {
    HP_VARIABLE_NAMES,
    HP_PARAMETER_NAMES,
    HP_EXPRESSION_NAMES,
    HP_ANGLE_NAMES,
    HP_SIZE_NAMES,  /* what the indices and ranges of a network use */
    HP_ARRAY_NAMES, /* the caller's arrays that the text uses */
    HP_NAME_LISTS
} hp_name_list;

/* Returns the names of a list in order, each followed by a space. */
const char *hp_system_names(const hp_system *system, hp_name_list list);
/* Returns each parameter's default. It is NaN for an offered name, which the text does not
 * define. */
const double *hp_system_defaults(const hp_system *system);

typedef struct {
    int64_t count;
    const double *states; /* count x variables */
    const double *times;  /* count */
    const double *parameters;
} hp_points;

/* These functions run the interpreter. For each point, the right side is n numbers, and the
 * Jacobian is n x n numbers, row by row. */
hp_status hp_system_rhs(const hp_system *system, const hp_points *points, double *sides,
                        hp_error *error);
hp_status hp_system_jacobian(const hp_system *system, const hp_points *points, double *jacobians,
                             hp_error *error);
/* Gives the components that come as NaN their values from the text. Those may use the others. */
hp_status hp_system_start(const hp_system *system, const double *parameters, double *start,
                          hp_error *error);

/* A model is a system with values for its parameters and with working memory. Its functions run the
 * interpreter at one state, and allocate nothing. */
typedef struct {
    const hp_system *system;
    const double *parameters;
    double *scratch; /* has room for hp_system_scratch_count() numbers */
    /* The state that hp_model_sides reads at every delay. If it is NULL, and in all other
     * functions, the state has always been the present one. */
    const double *past;
} hp_model;

size_t hp_system_scratch_count(const hp_system *system);
/* The steps that the interpreter takes for the right side, and for a column of the Jacobian. */
int64_t hp_system_side_steps(const hp_system *system);
int64_t hp_system_column_steps(const hp_system *system);

void hp_model_sides(const hp_model *model, double t, const double *x, double *sides);
void hp_model_jacobian(const hp_model *model, double t, const double *x, double *jacobian);
/* The Jacobian times a vector, at the cost of one column. */
void hp_model_tangent(const hp_model *model, double t, const double *x, const double *vector,
                      double *image);
/* Estimates the rounding error of each right side, or of that image, in units of the machine
 * epsilon. */
void hp_model_magnitudes(const hp_model *model, double t, const double *x, double *magnitudes);
void hp_model_tangent_magnitudes(const hp_model *model, double t, const double *x,
                                 const double *vector, double *magnitudes);
/* The largest number on the way to the Jacobian's product with x. */
double hp_model_largest_term(const hp_model *model, double t, const double *x);
/* Returns a hash of the branches that the last call of hp_model_sides took. Two states have the
 * same hash if every switch takes the same branch in both. */
uint64_t hp_model_branches(const hp_model *model);
/* Sets, for each reset, whether its condition holds. */
void hp_model_conditions(const hp_model *model, double t, const double *x, bool *holds);
/* Applies the assignments of one reset to the state x. */
void hp_model_reset(const hp_model *model, int reset, double t, double *x);
/* Returns the period of the strobe, or 0 if there is none. */
double hp_model_strobe(const hp_model *model);

/* The shortest delay and the longest. */
typedef struct {
    double shortest, longest;
} hp_delay_range;

hp_delay_range hp_model_delays(const hp_model *model);

/* The earliest and the latest time of a one-off event in a flow's forcing, such as the 500 of
 * where(t > 500, a, b). Both are 0 if there is no such event. */
typedef struct {
    double first, last;
} hp_moments;

hp_moments hp_model_moments(const hp_model *model, const double *x);

/* The numbers that go with the roles: each variable's turn, which is its period, and its rate if it
 * is a clock. A variable that lacks a turn or a rate has 0. */
typedef struct {
    const double *turns, *rates; /* one for each variable */
    const double *frequencies;   /* of the forcing, in radians per unit of time */
} hp_role_values;

/* Computes those numbers. They lie in a part of the model's scratch that its other functions do not
 * overwrite. */
hp_role_values hp_model_role_values(const hp_model *model);

#endif
