/* A second stream. A mark is an event. */
#include "device/cuda/cuda.h"

/* Creates a second stream. It need not wait for the legacy stream, since it touches only buffers of
 * our own. CUDA takes a priority that is out of range for the nearest that it has. */
static hp_status open_stream(const hp_device *device, void **queue, hp_error *error) {
    const int highest = -100;
    CUstream stream = NULL;
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (scope.code == 0)
        scope.code = hp_cu.cuStreamCreateWithPriority(&stream, HP_CU_STREAM_NON_BLOCKING, highest);
    HP_TRY(hp_cuda_check(device, hp_cuda_leave(&scope), "create a stream", error));
    *queue = stream;
    return HP_OK;
}

static void close_stream(const hp_device *device, void *queue) {
    hp_cuda_scope scope = hp_cuda_enter(device, queue);
    if (hp_cuda_drain(&scope))
        hp_cu.cuStreamDestroy_v2(queue);
    hp_cuda_leave(&scope);
}

static hp_status pin(const hp_device *device, void *queue, size_t bytes, hp_pinned *pinned,
                     hp_error *error) {
    void *address = NULL;
    hp_cuda_scope scope = hp_cuda_enter(device, queue);
    if (scope.code == 0)
        scope.code = hp_cu.cuMemHostAlloc(&address, bytes, 0);
    HP_TRY(hp_cuda_check(device, hp_cuda_leave(&scope), "pin memory on the host", error));
    pinned->address = address;
    return HP_OK;
}

static void unpin(const hp_device *device, void *queue, hp_pinned pinned) {
    hp_cuda_scope scope = hp_cuda_enter(device, queue);
    if (hp_cuda_drain(&scope))
        hp_cu.cuMemFreeHost(pinned.address);
    hp_cuda_leave(&scope);
}

static uint32_t record_new_event(CUstream stream, void **mark) {
    CUevent event = NULL;
    uint32_t code = hp_cu.cuEventCreate(&event, HP_CU_EVENT_DISABLE_TIMING);
    if (code != 0)
        return code;
    code = hp_cu.cuEventRecord(event, stream);
    if (code == 0)
        *mark = event;
    else
        hp_cu.cuEventDestroy_v2(event);
    return code;
}

static hp_status set_mark(const hp_device *device, void *queue, void **mark, hp_error *error) {
    hp_cuda_scope scope = hp_cuda_enter(device, queue);
    if (scope.code == 0)
        scope.code = record_new_event(scope.stream, mark);
    return hp_cuda_check(device, hp_cuda_leave(&scope), "order its streams", error);
}

static void free_mark(const hp_device *device, void *mark) {
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (scope.code == 0)
        hp_cu.cuEventDestroy_v2(mark);
    hp_cuda_leave(&scope);
}

static hp_status follow(const hp_device *device, void *queue, void *mark, hp_error *error) {
    hp_cuda_scope scope = hp_cuda_enter(device, queue);
    if (scope.code == 0)
        scope.code = hp_cu.cuStreamWaitEvent(scope.stream, mark, 0);
    return hp_cuda_check(device, hp_cuda_leave(&scope), "order its streams", error);
}

static hp_status reach(const hp_device *device, void *mark, hp_error *error) {
    hp_cuda_scope scope = hp_cuda_enter(device, NULL);
    if (scope.code == 0)
        scope.code = hp_cu.cuEventSynchronize(mark);
    return hp_cuda_check(device, hp_cuda_leave(&scope), "finish its work", error);
}

const hp_overlap_driver hp_cuda_overlap = {
    .open = open_stream,
    .close = close_stream,
    .wait = hp_cuda_wait,
    .pin = pin,
    .unpin = unpin,
    .copy = hp_cuda_copy,
    .mark = set_mark,
    .free_mark = free_mark,
    .follow = follow,
    .reach = reach,
};
