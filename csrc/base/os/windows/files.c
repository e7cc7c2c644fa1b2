/* Files and folders. */
#include "base/os/windows/system.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>

enum {
    STALE_SECONDS = 60,           /* after which reading a file updates its time */
    MILLISECONDS_TO_REPLACE = 500 /* for which a file that another program has open is awaited */
};

int hp_os_join(char path[HP_PATH_SIZE], const char *folder, const char *name) {
    const char *separator = *hp_os_file_name(folder) ? "\\" : "";
    const int length = snprintf(path, HP_PATH_SIZE, "%s%s%s", folder, separator, name);
    return length < HP_PATH_SIZE ? 0 : ENAMETOOLONG;
}

const char *hp_os_file_name(const char *path) {
    for (const char *slash = strpbrk(path, "/\\"); slash; slash = strpbrk(path, "/\\"))
        path = slash + 1;
    return path;
}

int hp_os_make_absolute(char path[HP_PATH_SIZE]) {
    wchar_t given[HP_PATH_SIZE], whole[HP_PATH_SIZE];
    if (hp_windows_widen(path, given) != 0)
        return ENAMETOOLONG;
    const DWORD length = GetFullPathNameW(given, HP_PATH_SIZE, whole, NULL);
    if (!length)
        return HP_LAST_PROBLEM();
    return length < HP_PATH_SIZE ? hp_windows_narrow(whole, path) : ENAMETOOLONG;
}

int hp_windows_open(const char *path, DWORD access, DWORD disposition, HANDLE *file) {
    wchar_t wide[HP_PATH_SIZE];
    if (hp_windows_widen(path, wide) != 0)
        return ENAMETOOLONG;
    *file = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                        disposition, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    return *file == INVALID_HANDLE_VALUE ? HP_LAST_PROBLEM() : 0;
}

static int64_t whole_of(DWORD high, DWORD low) {
    return (int64_t)((uint64_t)high << 32 | low);
}

static int64_t seconds_of(FILETIME time) {
    const int64_t ticks_per_second = 10000000, from_1601_to_1970 = 11644473600;
    return whole_of(time.dwHighDateTime, time.dwLowDateTime) / ticks_per_second - from_1601_to_1970;
}

static int read_all(HANDLE file, hp_text *contents) {
    char block[16384];
    for (DWORD length = 1; length != 0 && !contents->failed;) {
        if (!ReadFile(file, block, sizeof block, &length, NULL))
            return HP_LAST_PROBLEM();
        hp_text_append(contents, block, length);
    }
    return contents->failed ? ENOMEM : 0;
}

int hp_os_read_file(const char *path, hp_text *contents) {
    HANDLE file = NULL;
    int problem = hp_windows_open(path, GENERIC_READ, OPEN_EXISTING, &file);
    if (problem)
        return problem;
    problem = read_all(file, contents);
    CloseHandle(file);
    return problem;
}

static void renew_if_stale(const char *path, HANDLE file) {
    FILETIME changed, now;
    HANDLE writable = NULL;
    GetSystemTimeAsFileTime(&now);
    if (GetFileTime(file, NULL, NULL, &changed) &&
        seconds_of(now) - seconds_of(changed) > STALE_SECONDS &&
        hp_windows_open(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, &writable) == 0) {
        SetFileTime(writable, NULL, NULL, &now);
        CloseHandle(writable);
    }
}

int hp_os_use_private_file(const char *path, hp_text *contents) {
    HANDLE file = NULL;
    int problem = hp_windows_open(path, GENERIC_READ, OPEN_EXISTING, &file);
    if (problem)
        return problem;
    problem = hp_windows_is_private(file) ? read_all(file, contents) : EPERM;
    if (!problem)
        renew_if_stale(path, file);
    CloseHandle(file);
    return problem;
}

static int write_all(HANDLE file, const char *bytes, size_t length) {
    for (DWORD written = 0; length > 0; bytes += written, length -= written)
        if (!WriteFile(file, bytes, length < MAXINT ? (DWORD)length : MAXINT, &written, NULL))
            return HP_LAST_PROBLEM();
    return 0;
}

/* Windows does not rename over a file that is open, and a virus scanner opens each new one. */
static int replace(const char *draft, const char *path) {
    wchar_t from[HP_PATH_SIZE], to[HP_PATH_SIZE];
    if (hp_windows_widen(draft, from) != 0 || hp_windows_widen(path, to) != 0)
        return ENAMETOOLONG;
    const ULONGLONG deadline = GetTickCount64() + MILLISECONDS_TO_REPLACE;
    while (!MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING)) {
        const int problem = HP_LAST_PROBLEM();
        if ((problem != EACCES && problem != EBUSY) || GetTickCount64() > deadline)
            return problem;
        Sleep(1);
    }
    return 0;
}

int hp_os_write_file(const char *path, const void *bytes, size_t length) {
    char draft[HP_PATH_SIZE], ending[7];
    HANDLE file = NULL;
    hp_windows_random_name(ending, sizeof ending - 1);
    if (snprintf(draft, sizeof draft, "%s" HP_DRAFT_MARK "%s", path, ending) >= HP_PATH_SIZE)
        return ENAMETOOLONG;
    int problem = hp_windows_open(draft, GENERIC_WRITE, CREATE_NEW, &file);
    if (problem)
        return problem;
    problem = write_all(file, bytes, length);
    CloseHandle(file);
    if (!problem)
        problem = replace(draft, path);
    if (problem)
        hp_os_remove_file(draft);
    return problem;
}

static int check_private_folder(const char *path) {
    HANDLE folder = NULL;
    BY_HANDLE_FILE_INFORMATION facts;
    int problem =
        hp_windows_open(path, READ_CONTROL | FILE_READ_ATTRIBUTES, OPEN_EXISTING, &folder);
    if (problem)
        return problem;
    if (!GetFileInformationByHandle(folder, &facts))
        problem = HP_LAST_PROBLEM();
    else if (!(facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
        problem = ENOTDIR;
    else if (!hp_windows_is_private(folder))
        problem = EPERM;
    CloseHandle(folder);
    return problem;
}

int hp_os_make_private_folder(const char *path) {
    wchar_t wide[HP_PATH_SIZE];
    int problem = check_private_folder(path);
    if (problem != ENOENT || hp_windows_widen(path, wide) != 0)
        return problem;
    for (wchar_t *slash = wcschr(wide, L'\\'); slash; slash = wcschr(slash + 1, L'\\')) {
        *slash = L'\0';
        hp_windows_make_folder(wide); /* a failure that matters shows below */
        *slash = L'\\';
    }
    problem = hp_windows_make_folder(wide);
    return problem && problem != EEXIST ? problem : check_private_folder(path);
}

/* Any file may be run. */
int hp_os_make_executable(const char *path) {
    (void)path;
    return 0;
}

int hp_os_describe_file(const char *path, hp_text *text) {
    wchar_t wide[HP_PATH_SIZE];
    WIN32_FILE_ATTRIBUTE_DATA file;
    if (hp_windows_widen(path, wide) != 0)
        return ENAMETOOLONG;
    if (!GetFileAttributesExW(wide, GetFileExInfoStandard, &file))
        return HP_LAST_PROBLEM();
    hp_text_printf(text, "%s %lld %lld\n", path, whole_of(file.nFileSizeHigh, file.nFileSizeLow),
                   seconds_of(file.ftLastWriteTime));
    return 0;
}

int hp_os_remove_file(const char *path) {
    wchar_t wide[HP_PATH_SIZE];
    if (hp_windows_widen(path, wide) != 0)
        return ENAMETOOLONG;
    return DeleteFileW(wide) ? 0 : HP_LAST_PROBLEM();
}

int hp_windows_visit(const char *folder, const char *pattern, hp_windows_visitor visit,
                     void *context) {
    char text[HP_PATH_SIZE];
    wchar_t wide[HP_PATH_SIZE];
    WIN32_FIND_DATAW entry;
    if (hp_os_join(text, folder, pattern) != 0 || hp_windows_widen(text, wide) != 0)
        return ENAMETOOLONG;
    HANDLE listing = FindFirstFileW(wide, &entry);
    if (listing == INVALID_HANDLE_VALUE)
        return HP_LAST_PROBLEM();
    do {
        char name[HP_PATH_SIZE];
        if (hp_windows_narrow(entry.cFileName, name) == 0 && strcmp(name, ".") != 0 &&
            strcmp(name, "..") != 0 && hp_os_join(text, folder, name) == 0)
            visit(text, &entry, context);
    } while (FindNextFileW(listing, &entry));
    FindClose(listing);
    return 0;
}

typedef struct {
    bool (*is_wanted)(const char *name);
    hp_text *files;
} file_list;

static void note_file(const char *path, const WIN32_FIND_DATAW *entry, void *context) {
    const file_list *list = context;
    const char *name = hp_os_file_name(path);
    hp_os_file found = {.bytes = whole_of(entry->nFileSizeHigh, entry->nFileSizeLow),
                        .changed = seconds_of(entry->ftLastWriteTime)};
    if (strlen(name) >= sizeof found.name || !list->is_wanted(name) ||
        entry->dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT))
        return;
    memcpy(found.name, name, strlen(name) + 1);
    hp_text_append(list->files, &found, sizeof found);
}

int hp_os_list_files(const char *folder, bool (*is_wanted)(const char *name), hp_text *files) {
    const int problem = hp_windows_visit(folder, "*", note_file, &(file_list){is_wanted, files});
    return files->failed ? ENOMEM : problem;
}
