/* The exact first and second derivatives of the right sides, in the state and in two parameters.
 *
 * A place is the state followed by those two parameters, so it has n + 2 numbers. Each function
 * fills a matrix of n rows and n + 2 columns. */
#ifndef HP_EXPR_JETS_H
#define HP_EXPR_JETS_H

#include "expr/program.h"
#include "expr/system.h"

typedef struct {
    hp_program first, second;
    double *values; /* of the steps, so one thread at a time may use it */
} hp_jets;

/* `varied` has the numbers of the two parameters. The system has no delay. Free the jets after a
 * failure too. */
hp_status hp_jets_create(const hp_system *system, const int varied[2], hp_jets *jets,
                         hp_error *error);
void hp_jets_free(hp_jets *jets);

void hp_jets_slopes(const hp_jets *jets, const double *parameters, const double *place,
                    double *matrix);
/* The slopes of that matrix's product with a fixed vector, which follows the place. */
void hp_jets_bends(const hp_jets *jets, const double *parameters, const double *place,
                   double *matrix);

#endif
