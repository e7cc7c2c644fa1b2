/* Takes the inputs of later points to a device, on its second queue, while the present ones run.
 *
 * There are two trays, each for a full wave. New points take their inputs from one until it is used
 * up, and the other is filled meanwhile. */
#ifndef HP_SWEEP_INBOX_H
#define HP_SWEEP_INBOX_H

#include "device/overlap.h"
#include "sweep/kernels.h"

typedef struct {
    hp_buffer buffer;
    hp_pinned image;
    hp_wave wave;
    int64_t packed;         /* items; once all are, they have been sent */
    hp_input_layout layout; /* whose `first` counts the items that have been taken */
    void *mark;             /* follows the copy, or later the last launch that reads it */
} hp_tray;

typedef struct {
    const hp_task *task;
    const hp_code *code;
    const hp_sweep_kernels *kernels;
    void *queue;      /* NULL where the inbox is not used */
    hp_tray trays[2]; /* the first is next */
} hp_inbox;

/* The queue may be NULL, and must outlive the inbox. Free it after a failure too. */
hp_status hp_inbox_create(const hp_task *task, const hp_code *code, const hp_sweep_kernels *kernels,
                          void *queue, hp_inbox *inbox, hp_error *error);
void hp_inbox_free(const hp_inbox *inbox);

/* Packs and sends what there is room for, until this time of hp_os_seconds. */
hp_status hp_inbox_fill(hp_inbox *inbox, const hp_schedule *schedule, double deadline,
                        hp_error *error);

/* Sets `items` to how many the first tray has for the launches that follow. While it is not full
 * that is 0, and each call packs some more. */
hp_status hp_inbox_open(hp_inbox *inbox, const hp_schedule *schedule, int64_t *items,
                        hp_error *error);

/* Comes after the launches that have read so many of those items. */
hp_status hp_inbox_take(hp_inbox *inbox, int64_t items, hp_error *error);

#endif
