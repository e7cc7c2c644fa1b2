/* What the files of the stand-in share. __init__.py says what it is for, and how it is set up. */
#ifndef CUDA_STAND_IN_H
#define CUDA_STAND_IN_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/cuda/api.h"
#include "kernel.h"

/* hpdev's declarations are held against the real headers, and these definitions against them. */
#define DECLARE(result, name, ...) __attribute__((visibility("default"))) result name(__VA_ARGS__);
HP_CUDA_FUNCTIONS(DECLARE)
HP_NVRTC_FUNCTIONS(DECLARE)
/* For tests: see Controls in __init__.py. */
DECLARE(void, stand_in_fail, const char *function, long nth, uint32_t code)
DECLARE(void, stand_in_always_fail, const char *function, uint32_t code)
DECLARE(void, stand_in_slow_down, int device, double factor)
DECLARE(void, stand_in_break, int device, long nth)
DECLARE(void, stand_in_reset, int device)
DECLARE(const char *, stand_in_failed, void)
/* The first makes all calls wait until the second. The third counts them. */
DECLARE(void, stand_in_hold, void)
DECLARE(void, stand_in_let_go, void)
DECLARE(int, stand_in_waiting, void)
DECLARE(long, stand_in_live, int kind)
DECLARE(long, stand_in_calls, const char *function)
DECLARE(double, stand_in_seconds, void)

enum {
    INVALID_VALUE = 1,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NO_BINARY_FOR_GPU = 209,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    NOT_READY = 600,
    NOT_SUPPORTED = 801,
    UNKNOWN_ERROR = 999,
};

static inline bool is_dry(void) {
    return getenv("CUDA_STAND_IN_DRY");
}

static inline bool checks_reads(void) {
    return getenv("CUDA_STAND_IN_INITCHECK");
}

enum { POISON = 0xff }; /* NaN in both precisions */

/* A device and its primary context. */
struct CUctx_st {
    int architecture, units;
    size_t memory, used;
    size_t stack; /* of each thread, beyond the usual */
    int retained, resets;
    uint32_t sticky;
    double slowdown;
    long launches, first_failing; /* counted from 1; 0 for none */
};

/* calls.c. Each entry point starts with ENTER, which holds the one lock until it returns. */
enum {
    NEEDS_INIT = 1,
    NEEDS_CONTEXT = 2 | NEEDS_INIT,
    /* For waits and frees, which do their work even when they report a failure: they end with
     * `return late_failure`. */
    FAILS_LATE = 4,
};
extern bool is_initialised;
extern uint32_t late_failure;
uint32_t enter(const char *function, int needs);
void leave(const uint32_t *entered);
/* Makes this call last longer. It sleeps without the lock, so other devices go on meanwhile. */
void linger(double seconds);
double seconds_now(void); /* with the lingering that is still to come */
#define ENTER(needs)                                                                               \
    __attribute__((cleanup(leave))) const uint32_t entered = enter(__func__, needs);               \
    if (entered)                                                                                   \
    return entered

/* Logs a mistake of the caller, whether or not a real driver would notice it. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define REFUSE(code, ...) (complain(__VA_ARGS__), (uint32_t)(code))

/* Whatever has a handle starts with this. The first two kinds are only counted. */
typedef enum {
    RETAIN,
    PUSH,
    STREAM,
    ALLOCATION,
    MODULE,
    FUNCTION,
    EVENT,
    PROGRAM,
    PINNED,
    KINDS
} kind;
typedef struct object {
    struct object *next;
    CUcontext context;
} object;
extern object *objects[KINDS];
extern long live[KINDS];
void *create_object(kind kind, size_t bytes); /* zeroed, in the current context */
void destroy_object(kind kind, void *handle);
/* Complains unless the handle is a live one of the current context. */
bool is_valid(kind kind, const void *handle);

/* devices.c */
CUcontext current_context(void);
enum { USUAL_STACK = 1024, THREADS_PER_UNIT = 2048 };
/* Sets the size of each thread's stack, if the memory has room for them all. */
uint32_t resize_stacks(size_t bytes);

/* memory.c. The host's view of device memory; NULL with a complaint if it is not all allocated. */
typedef struct allocation allocation;
char *resolve(CUdeviceptr address, size_t bytes, const allocation **owner);
bool has_clean_margins(const allocation *self);
/* Notes a write, or complains of a read of what was never written. It ignores other memory. */
void note_access(const char *who, const void *contents, size_t bytes, bool writes);

/* queue.c */
typedef struct work {
    struct work *next, *previous;
    struct work *awaited; /* the record of an event that it waits for, while that is queued */
    double earliest;      /* by the device's clock */
    bool is_needed;       /* for the wait or the check in hand */
    CUcontext context;
    CUstream stream;
    uint32_t (*run)(const struct work *self);
    const void *uses[MAX_PARAMETERS + 1]; /* memory, an event, or a module */
} work;
/* A new piece of work of this size, which starts with a `work`. It runs at the next wait. */
void *enqueue(CUstream stream, uint32_t (*run)(const work *self), size_t bytes);
/* Complains if the newest work shares an allocation with another stream's, and need not follow it.
 */
void check_order(const allocation *shared);
bool is_blocking(CUstream stream);
bool is_valid_stream(CUstream stream);
bool is_in_use(const void *handle);

/* grid.c. Returns 0, or the code of a fault. */
uint32_t run_grid(const stand_in_kernel *kernel, const char *name, void *const *parameters,
                  unsigned blocks, unsigned threads);

/* nvrtc.c. Our "cubin" is this, and then a shared library of the host. */
#define IMAGE_MAGIC "standin"
typedef struct {
    char magic[sizeof IMAGE_MAGIC];
    int architecture;
    size_t bytes;
} image_header;

/* translate.c. From preprocessed CUDA to C++. */
void translate(const char *text, FILE *out);

#endif
