/* Scratch folders and the programs that run in them.
 *
 * A loaded DLL cannot be deleted, so a folder may outlast its use, and even its process. While it
 * is in use, a claim lies beside it: a file that the system deletes when it is closed. Any process
 * removes what it can of the folders that have no claim. */
#include "base/os/windows/system.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define STEM "hpdev-scratch-"

enum { LETTERS = 10, MILLISECONDS_TO_END = 2000 };

static hp_os_lock starting; /* over the next two */
static HANDLE programs;     /* a job, whose members end with this process however that ends */
static bool has_ended;
static atomic_int in_use;
static atomic_bool has_made_any;

static int find_root(char root[HP_PATH_SIZE]) {
    wchar_t wide[HP_PATH_SIZE];
    return GetTempPathW(HP_PATH_SIZE, wide) ? hp_windows_narrow(wide, root) : HP_LAST_PROBLEM();
}

static int name_claim(const char *folder, wchar_t claim[HP_PATH_SIZE]) {
    char path[HP_PATH_SIZE];
    return snprintf(path, sizeof path, "%s.claim", folder) < HP_PATH_SIZE
               ? hp_windows_widen(path, claim)
               : ENAMETOOLONG;
}

static int make_folder(hp_os_scratch *scratch) {
    char root[HP_PATH_SIZE], name[sizeof STEM + LETTERS] = STEM;
    wchar_t wide[HP_PATH_SIZE];
    hp_windows_random_name(name + strlen(STEM), LETTERS);
    int problem = find_root(root);
    if (problem || (problem = hp_os_join(scratch->folder, root, name)) ||
        (problem = name_claim(scratch->folder, wide)))
        return problem;
    scratch->claim =
        CreateFileW(wide, GENERIC_WRITE, 0, NULL, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE, NULL);
    if (scratch->claim == INVALID_HANDLE_VALUE)
        return HP_LAST_PROBLEM();
    hp_windows_widen(scratch->folder, wide);
    if ((problem = hp_windows_make_folder(wide)))
        CloseHandle(scratch->claim);
    return problem;
}

int hp_os_scratch_make(hp_os_scratch *scratch) {
    hp_os_lock_take(&starting);
    const int problem = has_ended ? ECANCELED : make_folder(scratch);
    in_use += !problem;
    has_made_any = true;
    hp_os_lock_release(&starting);
    return problem;
}

/* Removes a link, and not what it leads to. */
static void remove_entry(const char *path, const WIN32_FIND_DATAW *entry, void *unused) {
    wchar_t wide[HP_PATH_SIZE];
    const bool is_folder = entry->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    if (is_folder && !(entry->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT))
        hp_windows_visit(path, "*", remove_entry, unused);
    if (hp_windows_widen(path, wide) == 0)
        (is_folder ? RemoveDirectoryW : DeleteFileW)(wide);
}

/* It asks the entry itself: another user's link could lead to any private folder. */
static bool is_ours(const char *path) {
    wchar_t wide[HP_PATH_SIZE];
    if (strlen(hp_os_file_name(path)) != strlen(STEM) + LETTERS ||
        hp_windows_widen(path, wide) != 0)
        return false;
    HANDLE folder = CreateFileW(
        wide, READ_CONTROL, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
        OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (folder == INVALID_HANDLE_VALUE)
        return false;
    const bool is_private = hp_windows_is_private(folder);
    CloseHandle(folder);
    return is_private;
}

static void remove_if_unclaimed(const char *path, const WIN32_FIND_DATAW *entry, void *unused) {
    wchar_t claim[HP_PATH_SIZE];
    if (name_claim(path, claim) == 0 && GetFileAttributesW(claim) == INVALID_FILE_ATTRIBUTES &&
        GetLastError() == ERROR_FILE_NOT_FOUND && is_ours(path))
        remove_entry(path, entry, unused);
}

static void remove_unclaimed(void) {
    char root[HP_PATH_SIZE];
    if (find_root(root) == 0)
        hp_windows_visit(root, STEM "*", remove_if_unclaimed, NULL);
}

void hp_os_scratch_remove(hp_os_scratch *scratch) {
    CloseHandle(scratch->claim);
    remove_unclaimed();
    in_use--;
}

static void enlist(HANDLE program) {
    if (!programs && (programs = CreateJobObjectW(NULL, NULL))) {
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                           JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
        SetInformationJobObject(programs, JobObjectExtendedLimitInformation, &limits,
                                sizeof limits);
    }
    AssignProcessToJobObject(programs, program);
}

int hp_os_run(hp_os_scratch *scratch, const char *const arguments[], const char *const variables[],
              const char *log, hp_os_ending *ending) {
    PROCESS_INFORMATION child = {0};
    hp_os_lock_take(&starting);
    int problem = has_ended ? ECANCELED
                            : hp_windows_start(arguments, variables, scratch->folder, log, &child);
    if (!problem)
        enlist(child.hProcess);
    hp_os_lock_release(&starting);
    if (problem)
        return problem;
    DWORD code = 1;
    ResumeThread(child.hThread);
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    *ending = (hp_os_ending){.succeeded = code == 0};
    hp_os_lock_take(&starting);
    problem = has_ended ? ECANCELED : 0;
    hp_os_lock_release(&starting);
    return problem;
}

/* A program has a console of its own, which Ctrl-C does not reach. */
int hp_os_interruptions(void) {
    return 0;
}

void hp_os_scratch_end_all(void) {
    hp_os_lock_take(&starting);
    has_ended = true;
    if (programs)
        TerminateJobObject(programs, 1);
    hp_os_lock_release(&starting);
    for (const ULONGLONG end = GetTickCount64() + MILLISECONDS_TO_END;
         in_use && GetTickCount64() < end;)
        Sleep(1);
    if (has_made_any)
        remove_unclaimed();
}
