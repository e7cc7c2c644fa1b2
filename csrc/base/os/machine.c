/* The clock, the processor and the C library. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#include "base/os.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double hp_os_seconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double hp_os_thread_seconds(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static void read_cpu_name(char *name, size_t size) {
    struct utsname system;
    snprintf(name, size, "%s", uname(&system) == 0 ? system.machine : "CPU");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256], model[128];
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, "model name : %127[^\n]", model) == 1) {
            snprintf(name, size, "%s", model);
            break;
        }
    }
    fclose(file);
}

static char cpu_name[128];

static void remember_cpu_name(void) {
    read_cpu_name(cpu_name, sizeof cpu_name);
}

void hp_os_cpu_name(char *name, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, remember_cpu_name);
    snprintf(name, size, "%s", cpu_name);
}

void hp_os_describe_platform(hp_text *text) {
    struct utsname system;
    if (uname(&system) == 0)
        hp_text_printf(text, "%s %s\n", system.sysname, system.machine);
#ifdef __GLIBC__
    hp_text_printf(text, "glibc %s\n", gnu_get_libc_version());
#endif
}

int hp_os_glibc_version(void) {
#ifdef __GLIBC__
    char *dot = NULL;
    const long major = strtol(gnu_get_libc_version(), &dot, 10);
    return (int)(100 * major + strtol(dot + 1, NULL, 10));
#else
    return 0;
#endif
}
