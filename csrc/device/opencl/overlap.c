/* A second queue. A mark is a marker's event. */
#include "device/opencl/opencl.h"

static hp_status open_queue(const hp_device *device, void **queue, hp_error *error) {
    HP_INSIDE(device->driver);
    const hp_opencl_device *self = hp_opencl_of(device);
    int32_t code = 0;
    *queue =
        hp_cl.clCreateCommandQueue(self->context, self->id, HP_CL_QUEUE_PROFILING_ENABLE, &code);
    return hp_opencl_check(device, code, "create a queue", error);
}

static void close_queue(const hp_device *device, void *queue) {
    HP_INSIDE(device->driver);
    hp_cl.clReleaseCommandQueue(queue);
}

/* Allocates pinned memory. OpenCL has no call for that, but drivers pin a mapped buffer with
 * CL_MEM_ALLOC_HOST_PTR. */
static hp_status pin(const hp_device *device, void *queue, size_t bytes, hp_pinned *pinned,
                     hp_error *error) {
    HP_INSIDE(device->driver);
    int32_t code = 0;
    cl_mem buffer =
        hp_cl.clCreateBuffer(hp_opencl_of(device)->context,
                             HP_CL_MEM_READ_WRITE | HP_CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &code);
    HP_TRY(hp_opencl_check(device, code, "pin memory on the host", error));
    void *address = hp_cl.clEnqueueMapBuffer(queue, buffer, true, HP_CL_MAP_READ | HP_CL_MAP_WRITE,
                                             0, bytes, 0, NULL, NULL, &code);
    if (code == 0)
        *pinned = (hp_pinned){address, buffer};
    else
        hp_cl.clReleaseMemObject(buffer);
    return hp_opencl_check(device, code, "pin memory on the host", error);
}

static void unpin(const hp_device *device, void *queue, hp_pinned pinned) {
    HP_INSIDE(device->driver);
    hp_cl.clEnqueueUnmapMemObject(queue, pinned.handle, pinned.address, 0, NULL, NULL);
    hp_cl.clFinish(queue);
    hp_cl.clReleaseMemObject(pinned.handle);
}

/* Queues a marker and flushes the queue. Without the flush the work might not start, and another
 * queue could wait for it for ever. */
static hp_status set_mark(const hp_device *device, void *queue, void **mark, hp_error *error) {
    HP_INSIDE(device->driver);
    cl_event event = NULL;
    int32_t code =
        hp_cl.clEnqueueMarkerWithWaitList(hp_opencl_queue(device, queue), 0, NULL, &event);
    HP_TRY(hp_opencl_check(device, code, "order its queues", error));
    code = hp_cl.clFlush(hp_opencl_queue(device, queue));
    if (code == 0)
        *mark = event;
    else
        hp_cl.clReleaseEvent(event);
    return hp_opencl_check(device, code, "order its queues", error);
}

static hp_status follow(const hp_device *device, void *queue, void *mark, hp_error *error) {
    HP_INSIDE(device->driver);
    cl_event event = mark;
    const int32_t code =
        hp_cl.clEnqueueBarrierWithWaitList(hp_opencl_queue(device, queue), 1, &event, NULL);
    return hp_opencl_check(device, code, "order its queues", error);
}

static hp_status reach(const hp_device *device, void *mark, hp_error *error) {
    HP_INSIDE(device->driver);
    cl_event event = mark;
    return hp_opencl_check(device, hp_opencl_review(hp_cl.clWaitForEvents(1, &event)),
                           "finish its work", error);
}

const hp_overlap_driver hp_opencl_overlap = {
    .open = open_queue,
    .close = close_queue,
    .wait = hp_opencl_wait,
    .pin = pin,
    .unpin = unpin,
    .copy = hp_opencl_copy,
    .mark = set_mark,
    .free_mark = hp_opencl_free_event,
    .follow = follow,
    .reach = reach,
};
