/* Multiply-adds that wait for nothing, on every thread: the most that any product can reach.
 * REAL and VECTOR_BYTES come from the command line. */
#ifndef REAL
#define REAL double
#define VECTOR_BYTES 16
#endif

typedef REAL vector __attribute__((vector_size(VECTOR_BYTES)));

/* Enough to hide the latency on two units, and few enough for 16 registers. */
enum { CHAINS = 12, LANES = VECTOR_BYTES / sizeof(REAL) };

static volatile vector seed;

static void run_chains(long steps) {
    const vector factor = seed, term = seed;
    vector sums[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        sums[i] = seed;
    for (long step = 0; step < steps; step++) {
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * factor + term;
    }
    volatile vector kept[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        kept[i] = sums[i];
    (void)kept;
}

/* Returns the number of floating-point operations. */
double run(long steps, int threads) {
#pragma omp parallel num_threads(threads)
    run_chains(steps);
    return 2.0 * CHAINS * LANES * (double)steps * threads;
}
