/* DLLs. */
#include "base/os/windows/system.h"

#include <fenv.h>
#include <stdio.h>
#include <string.h>

/* There are no forks to prepare for. */
void hp_os_loader_pause(void) {}
void hp_os_loader_resume(void) {}

/* A library's own dependencies are sought beside it, and never in the current folder. */
static HMODULE load_file(const char *path) {
    char absolute[HP_PATH_SIZE];
    wchar_t wide[HP_PATH_SIZE];
    snprintf(absolute, sizeof absolute, "%s", path);
    if (hp_os_make_absolute(absolute) != 0 || hp_windows_widen(absolute, wide) != 0)
        return NULL;
    return LoadLibraryExW(wide, NULL,
                          LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

/* Seeks a bare name among the loaded libraries, in the system's folder and those of
 * os.add_dll_directory, and then on PATH, where the CUDA toolkit is. */
static HMODULE load_by_name(const char *name) {
    char path[HP_PATH_SIZE];
    wchar_t wide[HP_PATH_SIZE];
    if (hp_windows_widen(name, wide) != 0)
        return NULL;
    HMODULE library = LoadLibraryExW(wide, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    const DWORD code = GetLastError();
    if (!library && hp_windows_search(name, path))
        return load_file(path);
    SetLastError(code);
    return library;
}

static const char *explain(const char *path, DWORD code) {
    static _Thread_local char message[2 * HP_PATH_SIZE];
    char reason[HP_PATH_SIZE] = "";
    wchar_t wide[512] = L"";
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                       FORMAT_MESSAGE_MAX_WIDTH_MASK,
                   NULL, code, 0, wide, ARRAYSIZE(wide), NULL);
    hp_windows_narrow(wide, reason);
    snprintf(message, sizeof message, "%s: %s[error %lu]", path, reason, code);
    return message;
}

/* Opens a library without a dialog box for a failure, and restores the floating-point mode, which
 * it may set as it loads. */
void *hp_os_library_open(const char *path, const char **reason) {
    fenv_t mode;
    DWORD dialogs = 0;
    fegetenv(&mode);
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &dialogs);
    HMODULE library = hp_os_file_name(path) == path ? load_by_name(path) : load_file(path);
    *reason = library ? NULL : explain(path, GetLastError());
    SetThreadErrorMode(dialogs, NULL);
    fesetenv(&mode);
    return library;
}

void hp_os_library_close(void *library) {
    if (library)
        FreeLibrary(library);
}

void *hp_os_library_symbol(void *library, const char *name) {
    return (void *)GetProcAddress(library, name);
}

const char *hp_os_library_import(void *library, const hp_os_import *imports, size_t count,
                                 void *table) {
    for (const hp_os_import *each = imports; each < imports + count; each++) {
        const FARPROC function = GetProcAddress(library, each->name);
        if (!function)
            return each->name;
        memcpy((char *)table + each->offset, &function, sizeof function);
    }
    return NULL;
}

bool hp_os_find_library(const char *name, char path[HP_PATH_SIZE]) {
    wchar_t wide[HP_PATH_SIZE];
    const char *reason = NULL;
    void *library = hp_os_library_open(name, &reason);
    const bool found = library && GetModuleFileNameW(library, wide, HP_PATH_SIZE) &&
                       hp_windows_narrow(wide, path) == 0;
    hp_os_library_close(library);
    return found;
}

/* The order of loading matters only after a fork. */
bool hp_os_was_loaded_before_us(const void *address) {
    (void)address;
    return false;
}

/* Each import names its DLL, so no library can stand in for another. */
bool hp_os_find_rival(const char *own, const char *name, char path[HP_PATH_SIZE]) {
    (void)own, (void)name, (void)path;
    return false;
}
