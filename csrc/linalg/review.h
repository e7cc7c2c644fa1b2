/* The second look at a verdict: a pivot or a contradiction that the entries' own errors explain is
 * none, and one that they might explain is a doubt. */
#ifndef HP_LINALG_REVIEW_H
#define HP_LINALG_REVIEW_H

#include "linalg/reading.h"

/* May replace the reading by a milder one. Writes `doubt`, which may be NULL, if it finds one. */
hp_status hp_review(const hp_device *device, const hp_system_views *system, hp_reading *reading,
                    hp_doubt *doubt, hp_error *error);

#endif
