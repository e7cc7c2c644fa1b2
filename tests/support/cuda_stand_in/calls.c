/* What all entry points share: the lock, injected failures, complaints, and handles. */
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "stand_in.h"

bool is_initialised;
uint32_t late_failure;
object *objects[KINDS];
long live[KINDS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *entry = "";
static bool is_inherited;
static double lingering;
static _Atomic int waiting;

static struct {
    char function[64]; /* empty for any */
    long left;
    uint32_t code;
    const char *failed;
} plan, standing_plan;

static void note_fork(void) {
    is_inherited = is_initialised;
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void start(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

__attribute__((destructor)) static void finish(void) {
    if (pthread_mutex_trylock(&lock) != 0)
        complain("the process ends while a thread is in this call");
    entry = "exit";
    if (live[PUSH] && !is_inherited)
        complain("a context was pushed and never popped");
}

void complain(const char *format, ...) {
    const char *path = getenv("CUDA_STAND_IN_LOG");
    FILE *log = path ? fopen(path, "a") : NULL, *out = log ? log : stderr;
    va_list arguments;
    va_start(arguments, format);
    fprintf(out, "CUDA stand-in: %s: ", entry);
    vfprintf(out, format, arguments);
    fputc('\n', out);
    va_end(arguments);
    if (log)
        fclose(log);
}

void stand_in_fail(const char *function, long nth, uint32_t code) {
    snprintf(plan.function, sizeof plan.function, "%s", function);
    plan.left = nth;
    plan.code = code;
    plan.failed = NULL;
}

void stand_in_always_fail(const char *function, uint32_t code) {
    snprintf(standing_plan.function, sizeof standing_plan.function, "%s", function);
    standing_plan.code = code;
}

const char *stand_in_failed(void) {
    return plan.failed;
}

void stand_in_hold(void) {
    pthread_mutex_lock(&lock);
}

void stand_in_let_go(void) {
    pthread_mutex_unlock(&lock);
}

int stand_in_waiting(void) {
    return waiting;
}

long stand_in_live(int kind) {
    return live[kind];
}

static long *count_of(const char *function) {
    static struct {
        char function[64];
        long count;
    } counts[128];
    int i = 0;
    while (*counts[i].function && strcmp(counts[i].function, function) != 0)
        i++;
    snprintf(counts[i].function, sizeof counts[i].function, "%s", function);
    return &counts[i].count;
}

long stand_in_calls(const char *function) {
    return *count_of(function);
}

static uint32_t planned_failure(const char *function) {
    if (strcmp(standing_plan.function, function) == 0)
        return standing_plan.code;
    if (plan.left <= 0 || (*plan.function && strcmp(plan.function, function) != 0) || --plan.left)
        return 0;
    plan.failed = function;
    const bool is_sticky = plan.code == HP_CUDA_ERROR_ILLEGAL_ADDRESS ||
                           plan.code == HP_CUDA_ERROR_LAUNCH_TIMEOUT ||
                           (plan.code >= HP_CUDA_ERROR_HARDWARE_STACK_ERROR &&
                            plan.code <= HP_CUDA_ERROR_LAUNCH_FAILED);
    if (is_sticky && current_context())
        current_context()->sticky = plan.code;
    return plan.code;
}

static double seconds_inside, entered_at;

double stand_in_seconds(void) {
    return seconds_inside;
}

uint32_t enter(const char *function, int needs) {
    waiting++;
    pthread_mutex_lock(&lock);
    waiting--;
    entry = function;
    entered_at = seconds_now();
    ++*count_of(function);
    if (is_inherited && strcmp(function, "cuInit") == 0)
        return HP_CUDA_ERROR_NOT_INITIALIZED;
    if ((needs & NEEDS_INIT) && (!is_initialised || is_inherited))
        return REFUSE(HP_CUDA_ERROR_NOT_INITIALIZED, "called %s",
                      is_inherited ? "after a fork" : "before cuInit");
    const bool needs_context = (needs & NEEDS_CONTEXT) == NEEDS_CONTEXT;
    if (needs_context && !current_context())
        return REFUSE(INVALID_CONTEXT, "no context is current");
    late_failure = planned_failure(function);
    if (needs_context && current_context()->sticky)
        return current_context()->sticky;
    return needs & FAILS_LATE ? 0 : late_failure;
}

void linger(double seconds) {
    lingering += seconds;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec + lingering;
}

void leave(const uint32_t *entered) {
    (void)entered;
    seconds_inside += seconds_now() - entered_at;
    const long nanoseconds = (long)(1e9 * lingering), second = 1000000000;
    lingering = 0;
    pthread_mutex_unlock(&lock);
    if (nanoseconds > 0)
        nanosleep(&(struct timespec){nanoseconds / second, nanoseconds % second}, NULL);
}

void *create_object(kind kind, size_t bytes) {
    object *self = calloc(1, bytes);
    if (!self)
        abort();
    *self = (object){objects[kind], kind == PROGRAM ? NULL : current_context()};
    live[kind]++;
    return objects[kind] = self;
}

void destroy_object(kind kind, void *handle) {
    object **link = &objects[kind];
    while (*link != handle)
        link = &(*link)->next;
    *link = ((object *)handle)->next;
    live[kind]--;
    free(handle);
}

bool is_valid(kind kind, const void *handle) {
    const object *each = objects[kind];
    while (each && each != handle)
        each = each->next;
    if (!each)
        complain("%p is not a live handle of the right kind", handle);
    else if (each->context && each->context != current_context())
        complain("the handle %p belongs to another context", handle);
    else
        return true;
    return false;
}

uint32_t cuGetErrorString(uint32_t code, const char **text) {
    *text = NULL;
    ENTER(0);
    switch (code) {
    case HP_CUDA_ERROR_OUT_OF_MEMORY:
        *text = "out of memory";
        return 0;
    case HP_CUDA_ERROR_ILLEGAL_ADDRESS:
        *text = "an illegal memory access was encountered";
        return 0;
    default:
        return INVALID_VALUE;
    }
}
