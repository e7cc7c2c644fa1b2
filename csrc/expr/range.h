/* The values that an expression may take, as far as its form shows them. */
#ifndef HP_EXPR_RANGE_H
#define HP_EXPR_RANGE_H

#include "expr/model.h"

enum { HP_MOST_LISTED = 8 };

typedef struct {
    enum { HP_LISTED, HP_ANY_WHOLE, HP_ANY_REAL } kind;
    int count;
    double values[HP_MOST_LISTED];
} hp_range;

bool hp_range_is_whole(const hp_range *range);
bool hp_range_lists(const hp_range *range, double value);
void hp_range_include(hp_range *range, double value);

/* What is known of the leaves. Those that it leaves open may be any real number. */
typedef struct {
    const hp_system *system;
    const hp_range *variables; /* or NULL */
    const double *parameters;  /* or NULL; one that is not finite is open */
    hp_range *nodes;           /* has room for the whole graph */
    int64_t work;              /* counts the nodes that have been visited */
} hp_ranges;

/* `uses` says which nodes the root needs. */
hp_range hp_range_of(hp_ranges *ranges, hp_id root, const int32_t *uses);

#endif
