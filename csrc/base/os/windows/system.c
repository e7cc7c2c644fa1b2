/* Converts between the core's strings and error numbers, and the system's. */
#define _CRT_RAND_S /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#include "base/os/windows/system.h"

#include <stdlib.h>
#include <wchar.h>

int hp_windows_problem(DWORD code) {
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return EBUSY;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
        return EINVAL;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_BAD_EXE_FORMAT:
        return ENOEXEC;
    default:
        return EIO;
    }
}

int hp_windows_widen(const char *path, wchar_t wide[HP_PATH_SIZE]) {
    if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, HP_PATH_SIZE))
        return ENAMETOOLONG;
    for (wchar_t *slash = wcschr(wide, L'/'); slash; slash = wcschr(slash, L'/'))
        *slash = L'\\';
    return 0;
}

int hp_windows_narrow(const wchar_t *wide, char text[HP_PATH_SIZE]) {
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, HP_PATH_SIZE, NULL, NULL) ? 0
                                                                                     : ENAMETOOLONG;
}

void hp_windows_random_name(char *name, int count) {
    for (int i = 0; i < count; i++) {
        unsigned number = 0;
        rand_s(&number);
        name[i] = (char)('a' + number % 26);
    }
    name[count] = '\0';
}
