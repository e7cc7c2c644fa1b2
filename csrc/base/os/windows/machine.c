/* The clock and the processor. */
#include "base/os/windows/system.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

double hp_os_seconds(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

/* Times the processor's counter against the clock, once. The shortest of a few trials counts: in
 * the others the thread may have lost its core between the readings of the two. */
static double cycles_per_second(void) {
    static _Atomic double known;
    if (known != 0)
        return known;
    double shortest = INFINITY, rate = 0, none = 0;
    for (int trial = 0; trial < 5; trial++) {
        const double start = hp_os_seconds();
        const uint64_t first = __builtin_ia32_rdtsc();
        while (hp_os_seconds() - start < 1e-4)
            continue;
        const double cycles = (double)(__builtin_ia32_rdtsc() - first);
        const double taken = hp_os_seconds() - start;
        rate = taken < shortest ? cycles / taken : rate;
        shortest = fmin(shortest, taken);
    }
    atomic_compare_exchange_strong(&known, &none, rate);
    return known;
}

/* A thread's times are kept only to 16 ms, but its cycles are exact. */
double hp_os_thread_seconds(void) {
    ULONG64 cycles = 0;
    if (!QueryThreadCycleTime(GetCurrentThread(), &cycles))
        return hp_os_seconds();
    return (double)cycles / cycles_per_second();
}

void hp_os_cpu_name(char *name, size_t size) {
    static const wchar_t key[] = L"HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0";
    static char known[HP_PATH_SIZE];
    static hp_os_lock reading;
    hp_os_lock_take(&reading);
    if (!*known) {
        wchar_t wide[128];
        DWORD bytes = sizeof wide;
        const bool is_named = RegGetValueW(HKEY_LOCAL_MACHINE, key, L"ProcessorNameString",
                                           RRF_RT_REG_SZ, NULL, wide, &bytes) == ERROR_SUCCESS;
        hp_windows_narrow(is_named ? wide : L"CPU", known);
    }
    hp_os_lock_release(&reading);
    int length = (int)strlen(known);
    while (length > 0 && known[length - 1] == ' ')
        length--;
    snprintf(name, size, "%.*s", length, known);
}

void hp_os_describe_platform(hp_text *text) {
    hp_text_printf(text, "Windows x86_64\n");
}

int hp_os_glibc_version(void) {
    return 0;
}
