/* Devices, their primary contexts, and each thread's stack of current ones. */
#include <stdlib.h>
#include <string.h>

#include "stand_in.h"

enum { MAX_DEVICES = 8, MAX_DEPTH = 4 };
/* A handle is not its device's number, so that one taken for the other shows. */
enum { FIRST_HANDLE = 100 };

static struct CUctx_st devices[MAX_DEVICES];
static int device_count;
static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;

CUcontext current_context(void) {
    return depth ? stack[depth - 1] : NULL;
}

static const char *setting(const char *name, const char *usual) {
    const char *value = getenv(name);
    return value ? value : usual;
}

/* The entry for this device in a list of numbers, or 0. */
static double listed(const char *name, int device) {
    const char *text = setting(name, "");
    for (; text && device > 0; device--)
        text = strchr(text, ',') ? strchr(text, ',') + 1 : NULL;
    return text ? strtod(text, NULL) : 0;
}

void stand_in_slow_down(int device, double factor) {
    devices[device].slowdown = factor;
}

void stand_in_break(int device, long nth) {
    devices[device].launches = 0;
    devices[device].first_failing = nth;
}

void stand_in_reset(int device) {
    devices[device].resets++;
    for (kind kind = STREAM; kind < KINDS; kind++)
        for (object *each = objects[kind], *next; each; each = next) {
            next = each->next;
            if (each->context == &devices[device])
                destroy_object(kind, each);
        }
}

static void read_devices(void) {
    char *text = (char *)setting("CUDA_STAND_IN_DEVICES", "90");
    for (device_count = 0; *text && device_count < MAX_DEVICES; text += *text == ',') {
        stand_in_slow_down(device_count, listed("CUDA_STAND_IN_SLOWDOWN", device_count));
        stand_in_break(device_count, (long)listed("CUDA_STAND_IN_BREAK", device_count));
        CUcontext self = &devices[device_count++];
        self->architecture = (int)strtol(text, &text, 10);
        self->memory = (*text == ':' ? strtoul(text + 1, &text, 10) : 2048) << 20;
        self->units = *text == ':' ? (int)strtol(text + 1, &text, 10) : 2;
    }
}

uint32_t cuInit(unsigned flags) {
    ENTER(0);
    if (flags)
        return REFUSE(INVALID_VALUE, "the flags must be 0");
    if (!is_initialised)
        read_devices();
    is_initialised = device_count > 0 && *setting("CUDA_VISIBLE_DEVICES", "all");
    return is_initialised ? 0 : HP_CUDA_ERROR_NO_DEVICE;
}

uint32_t cuDriverGetVersion(int *version) {
    ENTER(0);
    *version = (int)strtol(setting("CUDA_STAND_IN_DRIVER", "13000"), NULL, 10);
    return 0;
}

uint32_t cuDeviceGetCount(int *count) {
    ENTER(NEEDS_INIT);
    *count = device_count;
    return 0;
}

static CUcontext device_of(CUdevice handle) {
    if (handle >= FIRST_HANDLE && handle < FIRST_HANDLE + device_count)
        return &devices[handle - FIRST_HANDLE];
    complain("there is no such device");
    return NULL;
}

uint32_t cuDeviceGet(CUdevice *handle, int number) {
    ENTER(NEEDS_INIT);
    *handle = FIRST_HANDLE + number;
    return device_of(*handle) ? 0 : HP_CUDA_ERROR_INVALID_DEVICE;
}

#define FIND_DEVICE(name, handle)                                                                  \
    struct CUctx_st *const name = device_of(handle);                                               \
    if (!(name))                                                                                   \
    return HP_CUDA_ERROR_INVALID_DEVICE

uint32_t cuDeviceGetName(char *name, int size, CUdevice handle) {
    ENTER(NEEDS_INIT);
    FIND_DEVICE(self, handle);
    snprintf(name, size, "Stand-in for sm_%d", self->architecture);
    return 0;
}

uint32_t cuDeviceTotalMem_v2(size_t *bytes, CUdevice handle) {
    ENTER(NEEDS_INIT);
    FIND_DEVICE(self, handle);
    *bytes = self->memory;
    return 0;
}

uint32_t cuDeviceGetAttribute(int *value, uint32_t attribute, CUdevice handle) {
    ENTER(NEEDS_INIT);
    FIND_DEVICE(self, handle);
    const int known[][2] = {
        {HP_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, MAX_THREADS},
        {HP_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, MAX_SHARED_BYTES},
        {HP_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, self->units},
        {HP_CU_DEVICE_ATTRIBUTE_INTEGRATED, 0},
        {HP_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, THREADS_PER_UNIT},
        {HP_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, self->architecture / 10},
        {HP_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, self->architecture % 10},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i][0] == (int)attribute) {
            *value = known[i][1];
            return 0;
        }
    return REFUSE(INVALID_VALUE, "the stand-in lacks attribute %u", attribute);
}

uint32_t cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice handle) {
    ENTER(NEEDS_INIT);
    FIND_DEVICE(self, handle);
    self->retained++;
    live[RETAIN]++;
    *context = self;
    return 0;
}

uint32_t cuDevicePrimaryCtxRelease_v2(CUdevice handle) {
    ENTER(NEEDS_INIT | FAILS_LATE);
    FIND_DEVICE(self, handle);
    if (self->retained == 0)
        return REFUSE(INVALID_CONTEXT, "the context is not retained");
    self->retained--;
    live[RETAIN]--;
    return late_failure;
}

static bool is_retained(CUcontext context) {
    for (int number = 0; number < device_count; number++)
        if (context == &devices[number] && context->retained > 0)
            return true;
    complain("%p is not a retained context", (void *)context);
    return false;
}

uint32_t cuCtxGetId(CUcontext context, unsigned long long *id) {
    ENTER(NEEDS_INIT);
    if (!is_retained(context))
        return INVALID_CONTEXT;
    *id = 1 + (context - devices) + (unsigned long long)MAX_DEVICES * context->resets;
    return 0;
}

uint32_t resize_stacks(size_t bytes) {
    CUcontext self = current_context();
    const size_t threads = (size_t)self->units * THREADS_PER_UNIT;
    const size_t stack = bytes > USUAL_STACK ? bytes - USUAL_STACK : 0;
    const size_t used = self->used - self->stack * threads + stack * threads;
    if (used > self->memory)
        return HP_CUDA_ERROR_OUT_OF_MEMORY;
    self->used = used;
    self->stack = stack;
    return 0;
}

uint32_t cuCtxGetLimit(size_t *value, uint32_t limit) {
    ENTER(NEEDS_CONTEXT);
    *value = USUAL_STACK + current_context()->stack;
    return limit == HP_CU_LIMIT_STACK_SIZE ? 0 : REFUSE(INVALID_VALUE, "it has no such limit");
}

uint32_t cuCtxSetLimit(uint32_t limit, size_t value) {
    ENTER(NEEDS_CONTEXT);
    return limit == HP_CU_LIMIT_STACK_SIZE ? resize_stacks(value)
                                           : REFUSE(INVALID_VALUE, "it has no such limit");
}

uint32_t cuCtxPushCurrent_v2(CUcontext context) {
    ENTER(NEEDS_INIT);
    if (!is_retained(context))
        return INVALID_CONTEXT;
    if (depth == MAX_DEPTH)
        return REFUSE(INVALID_VALUE, "contexts are pushed and never popped");
    stack[depth++] = context;
    live[PUSH]++;
    return 0;
}

uint32_t cuCtxPopCurrent_v2(CUcontext *context) {
    ENTER(NEEDS_INIT | FAILS_LATE);
    if (depth == 0)
        return REFUSE(INVALID_CONTEXT, "no context was pushed");
    if (context)
        *context = current_context();
    depth--;
    live[PUSH]--;
    return late_failure;
}
