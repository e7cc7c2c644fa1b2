/* The interpreter runs programs. A program is the part of a graph that some outputs need, as a list
 * of steps. */
#ifndef HP_EXPR_PROGRAM_H
#define HP_EXPR_PROGRAM_H

#include "expr/graph.h"

typedef struct {
    hp_node *steps; /* a step's arguments are the indices of earlier steps */
    hp_id *outputs;
    int step_count, output_count;
    int first_tangent_step; /* the steps that depend on the tangent vector come last */
} hp_program;

typedef struct {
    const double *parameters, *state;
    double time;
    int column;            /* the tangent vector is this column of the identity, */
    const double *tangent; /* unless it is given here */
    const double *past;    /* a state that all lags read; without it they read the present one */
} hp_inputs;

hp_status hp_program_create(const hp_graph *graph, const hp_id *outputs, int count,
                            hp_program *program, hp_error *error);
void hp_program_free(hp_program *program);

/* Runs from step `first` on. `values` has an entry per step, and holds those before `first`. */
void hp_program_run(const hp_program *program, const hp_inputs *inputs, int first, double *values);

/* Runs all steps, and copies the outputs. `values` has an entry per step. */
void hp_program_evaluate(const hp_program *program, const hp_inputs *inputs, double *outputs,
                         double *values);

/* Runs a program at one point, and fills a matrix that has a row for each output. The columns after
 * the first rerun only the steps that depend on the tangent vector. */
void hp_program_fill(const hp_program *program, hp_inputs inputs, int columns, double *results,
                     double *values);

/* Estimates the rounding error of each step from the values of a run, in units of the machine
 * epsilon. It does for the interpreter what hp_derive_magnitudes does for kernels. */
void hp_program_magnitudes(const hp_program *program, const double *values, double *magnitudes);

static inline double hp_program_output(const hp_program *program, const double *values, int i) {
    return values[program->outputs[i]];
}

#endif
