/* Scratch folders and the programs that run in them. They are listed, so that the process can end
 * in the middle of a compile and leave neither behind. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#include "base/os.h"

#include <errno.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/statvfs.h>
#include <sys/syscall.h>
#endif

#include "base/os/programs.h"

enum { MILLISECONDS_TO_END = 2000 }; /* that an exit waits for the folders to be removed */

static hp_os_lock listing; /* over the next two, and each folder's `program` */
static hp_os_scratch *in_use;
static bool has_ended;
static _Atomic int interruptions;

static void forget_those_of_the_parent(void) {
    in_use = NULL;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_those_of_the_parent);
}

/* Makes a temporary folder, and gives its absolute path. An absolute path cannot be taken for an
 * option, and outlasts a change of the current folder. */
static int make_folder(char path[HP_PATH_SIZE]) {
    const char *root = getenv("TMPDIR");
    int problem = hp_os_join(path, root && *root ? root : "/tmp", "hpdev-XXXXXX");
    if (!problem)
        problem = hp_os_make_absolute(path);
    return problem || mkdtemp(path) ? problem : errno;
}

int hp_os_scratch_make(hp_os_scratch *scratch) {
    hp_os_lock_take(&listing);
    const int problem = has_ended ? ECANCELED : make_folder(scratch->folder);
    scratch->program = 0;
    scratch->memory = -1;
    scratch->next = in_use;
    if (!problem)
        in_use = scratch;
    hp_os_lock_release(&listing);
    return problem;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place) {
    (void)file, (void)type, (void)place;
    remove(path);
    return 0;
}

void hp_os_scratch_remove(hp_os_scratch *scratch) {
    const int open_folders = 4;
    nftw(scratch->folder, remove_entry, open_folders, FTW_DEPTH | FTW_PHYS);
    if (scratch->memory >= 0)
        close(scratch->memory);
    hp_os_lock_take(&listing);
    hp_os_scratch **link = &in_use;
    while (*link != scratch)
        link = &(*link)->next;
    *link = scratch->next;
    hp_os_lock_release(&listing);
}

#ifdef __linux__

/* Makes a file that lies on no mount. Before 2.27, glibc has no wrapper for this call, and before
 * 6.3, Linux refuses the flag that announces code. */
static int make_memory_file(void) {
    const unsigned close_on_exec = 0x1, holds_code = 0x10;
    const long file = syscall(__NR_memfd_create, "hpdev", close_on_exec | holds_code);
    return (int)(file >= 0 ? file : syscall(__NR_memfd_create, "hpdev", close_on_exec));
}

/* Replaces the file by a link to a copy in memory. The loader must get the link's name: it knows a
 * library by its path, and a descriptor's path comes round again for the next kernel. */
int hp_os_scratch_allow_code(hp_os_scratch *scratch, const char *path, const hp_text *contents) {
    struct statvfs mount;
    if (statvfs(path, &mount) != 0 || !(mount.f_flag & ST_NOEXEC))
        return 0;
    scratch->memory = make_memory_file();
    if (scratch->memory < 0)
        return errno;
    const ssize_t written = write(scratch->memory, contents->data, contents->length);
    if (written != (ssize_t)contents->length)
        return written < 0 ? errno : ENOMEM;
    char copy[32];
    snprintf(copy, sizeof copy, "/proc/self/fd/%d", scratch->memory);
    return unlink(path) == 0 && symlink(copy, path) == 0 && access(path, R_OK) == 0 ? 0 : errno;
}

#endif

/* Waits for a child to end. A process that ignores SIGCHLD gets no exit status, so the child then
 * counts as successful, and only its output can show otherwise. */
static hp_os_ending wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return (hp_os_ending){.succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0,
                          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

int hp_os_run(hp_os_scratch *scratch, const char *const arguments[], const char *const variables[],
              const char *log, hp_os_ending *ending) {
    pid_t child = 0;
    hp_os_lock_take(&listing);
    int problem = has_ended
                      ? ECANCELED
                      : hp_os_start_program(arguments, variables, scratch->folder, log, &child);
    scratch->program = problem ? 0 : child;
    hp_os_lock_release(&listing);
    if (problem)
        return problem;
    *ending = wait_for(child);
    interruptions += ending->signal == SIGINT;
    hp_os_lock_take(&listing);
    scratch->program = 0;
    problem = has_ended ? ECANCELED : 0;
    hp_os_lock_release(&listing);
    return problem;
}

int hp_os_interruptions(void) {
    return interruptions;
}

static bool is_any_in_use(void) {
    hp_os_lock_take(&listing);
    const bool is_any = in_use != NULL;
    hp_os_lock_release(&listing);
    return is_any;
}

/* Kills the programs and waits briefly, while each thread removes its own folder. The folder of a
 * thread that is stuck is left behind. */
void hp_os_scratch_end_all(void) {
    hp_os_lock_take(&listing);
    has_ended = true;
    for (const hp_os_scratch *each = in_use; each; each = each->next)
        if (each->program)
            hp_os_kill_program(each->program);
    hp_os_lock_release(&listing);
    for (int milliseconds = 0; milliseconds < MILLISECONDS_TO_END && is_any_in_use();
         milliseconds++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}
