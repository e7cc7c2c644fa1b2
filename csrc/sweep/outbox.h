/* Takes the outputs of ended points to the chart's arrays.
 *
 * On a device with a second queue, they come down and are unpacked while the next points run. Where
 * the device makes summaries, only those come at first. The whole outputs follow for the few points
 * that it could not judge. */
#ifndef HP_SWEEP_OUTBOX_H
#define HP_SWEEP_OUTBOX_H

#include "device/overlap.h"
#include "sweep/kernels.h"

typedef struct {
    const hp_task *task;
    const hp_sweep_kernels *kernels;
    hp_buffer outputs, summaries; /* hp_finish writes the first */
    void *queue, *mark;           /* the mark follows the last copy */
    hp_pinned image;
    int64_t image_bytes;
    /* Where the stores come down beside later points, hp_copy_stores puts them here by slots. */
    hp_buffer stores;
    hp_pinned store_image;
    hp_rows rows; /* that are in the image, or on their way there */
    /* The parcels from `next` to `end` are in those rows. The ones in doubt gather at the front. */
    hp_parcel *parcels;
    int64_t next, end, doubts, doubts_asked;
} hp_outbox;

/* Free it after a failure too. */
hp_status hp_outbox_create(const hp_task *task, const hp_sweep_kernels *kernels, hp_outbox *outbox,
                           hp_error *error);
void hp_outbox_free(const hp_outbox *outbox);

/* Sends for the wave whose outputs hp_finish has been asked for, as hp_copy_stores has for
 * `stores`. The outbox must be empty. */
hp_status hp_outbox_post(hp_outbox *outbox, const hp_wave *wave, hp_error *error);

/* Sends for more, if all that has come is unpacked. That takes the device's queue and `exchange`.
 */
hp_status hp_outbox_ask(hp_outbox *outbox, hp_error *error);

/* Unpacks what has been sent for, until this time of hp_os_seconds. */
hp_status hp_outbox_unpack(hp_outbox *outbox, const hp_schedule *schedule, double deadline,
                           hp_error *error);

hp_status hp_outbox_empty(hp_outbox *outbox, const hp_schedule *schedule, hp_error *error);

#endif
