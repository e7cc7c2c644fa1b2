/* Runs a grid on the calling thread, one block after another.
 *
 * A fiber runs threads one by one until one of them stops at a barrier; only then does the next
 * fiber start. So a kernel without barriers is a plain loop. The order of blocks and threads turns
 * round from one to the next, so that code which leans on it fails. */
#undef _FORTIFY_SOURCE /* it forbids a longjmp to another stack */
#define _GNU_SOURCE    /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "stand_in.h"

enum { STACK_BYTES = 1 << 20, GUARD = 1 << 16, SHARED_SPAN = 1 << 16, NO_SITE = -1 };

/* swapcontext makes a system call, so it only starts a fiber, and _longjmp does the switching. */
typedef struct {
    jmp_buf place;
    bool is_started;
    unsigned thread;
    int site; /* of the barrier that it waits at */
} fiber;

static fiber fibers[MAX_THREADS], *running;
static jmp_buf scheduler, escape;
static _Thread_local bool is_in_kernel;
static char *shared_end;

static struct {
    const stand_in_kernel *kernel;
    const char *name;
    void *const *parameters;
    stand_in_thread now;
    unsigned started; /* threads of this block */
    bool is_reversed;
    int shared_site;
    uint32_t fault;
} grid;

/* The C library's own _longjmp: AddressSanitizer puts one in front that knows only one stack. */
static void (*plain_longjmp)(jmp_buf place, int value);

__attribute__((constructor)) static void find_longjmp(void) {
    plain_longjmp = (void (*)(jmp_buf, int))dlsym(RTLD_NEXT, "_longjmp");
}

static _Noreturn void jump_to(jmp_buf place) {
    plain_longjmp(place, 1);
    abort();
}

static _Noreturn void fail(uint32_t code, const char *what) {
    complain("%s, block %u, thread %u: %s", grid.name, grid.now.block.x, grid.now.thread.x, what);
    grid.fault = code;
    jump_to(escape);
}

static char *map_between_guards(size_t bytes) {
    char *mapping =
        mmap(NULL, GUARD + bytes + GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    if (mapping == MAP_FAILED || mprotect(mapping + GUARD, bytes, PROT_READ | PROT_WRITE) != 0)
        abort();
    return mapping + GUARD;
}

static void *shared(int site, unsigned long bytes) {
    if (grid.shared_site == NO_SITE) {
        grid.shared_site = site;
        memset(shared_end - bytes, POISON, bytes);
    }
    if (grid.shared_site != site)
        fail(NOT_SUPPORTED, "the stand-in allows one __shared__ variable in a kernel");
    return shared_end - bytes;
}

static void pause_at(int site) {
    running->site = site;
    if (!_setjmp(running->place))
        jump_to(scheduler);
}

static void run_threads(void) {
    for (;;) {
        while (grid.started < grid.now.block_size.x) {
            const unsigned turn = grid.started++;
            running->thread = grid.is_reversed ? grid.now.block_size.x - 1 - turn : turn;
            grid.now.thread.x = running->thread;
            grid.kernel->run(&grid.now, grid.parameters);
        }
        pause_at(NO_SITE);
    }
}

static void start(fiber *self) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = map_between_guards(STACK_BYTES), .ss_size = STACK_BYTES};
    /* Stacks at the same place in their pages would all compete for a few lines of the cache. */
    context.uc_stack.ss_size -= (size_t)(self - fibers) % 64 * 320;
    makecontext(&context, run_threads, 0);
    self->is_started = true;
    setcontext(&context);
}

static void resume(fiber *self) {
    running = self;
    grid.now.thread.x = self->thread;
    if (_setjmp(scheduler))
        return;
    if (self->is_started)
        jump_to(self->place);
    start(self);
}

static void run_block(void) {
    unsigned count = 0;
    grid.started = 0;
    grid.shared_site = NO_SITE;
    while (grid.started < grid.now.block_size.x)
        resume(&fibers[count++]);
    for (;;) {
        bool all_meet = fibers->site == NO_SITE || count == grid.now.block_size.x;
        for (unsigned i = 1; i < count; i++)
            all_meet = all_meet && fibers[i].site == fibers->site;
        if (!all_meet)
            fail(HP_CUDA_ERROR_LAUNCH_FAILED, "the block's threads do not meet at one barrier");
        if (fibers->site == NO_SITE)
            return;
        for (unsigned i = 0; i < count; i++)
            resume(&fibers[i]);
    }
}

static void run_blocks(void) {
    static unsigned launches;
    const unsigned blocks = grid.now.grid_size.x, turn = launches++;
    for (unsigned i = 0; i < blocks; i++) {
        grid.now.block.x = turn % 2 ? blocks - 1 - i : i;
        grid.is_reversed = (turn + i) % 2;
        run_block();
    }
}

/* A failed check of alignment traps: SIGILL on x86, SIGTRAP on ARM. */
static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
enum { SIGNALS = sizeof signals / sizeof *signals };
static struct sigaction usual_actions[SIGNALS];

static void restore_signals(void) {
    for (int i = 0; i < SIGNALS; i++)
        sigaction(signals[i], &usual_actions[i], NULL);
}

static void on_signal(int number) {
    if (!is_in_kernel)
        restore_signals(); /* another thread's fault: it happens again, and is handled as usual */
    else if (number == SIGSEGV || number == SIGBUS)
        fail(HP_CUDA_ERROR_ILLEGAL_ADDRESS, "an access outside its memory");
    else
        fail(HP_CUDA_ERROR_MISALIGNED_ADDRESS, "a misaligned access");
}

static void run_guarded(void) {
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};
    for (int i = 0; i < SIGNALS; i++)
        sigaction(signals[i], &action, &usual_actions[i]);
    is_in_kernel = true;
    if (!_setjmp(escape))
        run_blocks();
    else
        memset(fibers, 0, sizeof fibers); /* they stopped anywhere, so new ones take their place */
    is_in_kernel = false;
    restore_signals();
}

static void access_memory(const void *address, unsigned long bytes, int writes) {
    note_access(grid.name, address, bytes, writes);
}

uint32_t run_grid(const stand_in_kernel *kernel, const char *name, void *const *parameters,
                  unsigned blocks, unsigned threads) {
    if (!shared_end)
        shared_end = map_between_guards(SHARED_SPAN) + SHARED_SPAN;
    grid.kernel = kernel;
    grid.name = name;
    grid.parameters = parameters;
    grid.fault = 0;
    grid.now = (stand_in_thread){.block_size = {threads, 1, 1},
                                 .grid_size = {blocks, 1, 1},
                                 .barrier = pause_at,
                                 .shared = shared,
                                 .access = access_memory};
#ifdef __SSE__
    const unsigned mode = _mm_getcsr(), flush = 0x8040; /* results, and operands */
    _mm_setcsr(kernel->flushes_subnormals ? mode | flush : mode & ~flush);
    run_guarded();
    _mm_setcsr(mode);
#else
    run_guarded();
#endif
    return grid.fault;
}
