/* What the files of this folder share. The core's strings are UTF-8, and the system's are UTF-16.
 */
#ifndef HP_BASE_OS_WINDOWS_SYSTEM_H
#define HP_BASE_OS_WINDOWS_SYSTEM_H

#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00 /* NOLINT(bugprone-reserved-identifier): asks for Windows 10 */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <errno.h>

#include "base/os.h"

/* system.c */

int hp_windows_problem(DWORD code); /* the nearest errno value */
#define HP_LAST_PROBLEM() hp_windows_problem(GetLastError())

/* Converts a path, and turns its slashes into backslashes, which the loader insists on. */
int hp_windows_widen(const char *path, wchar_t wide[HP_PATH_SIZE]);
int hp_windows_narrow(const wchar_t *wide, char text[HP_PATH_SIZE]);
/* Writes `count` random letters, and a NUL after them. */
void hp_windows_random_name(char *name, int count);

/* privacy.c */

int hp_windows_make_folder(const wchar_t *path); /* which only this user can open */
/* Whether nobody owns the file or can change it, but this user and the system's administrators. */
bool hp_windows_is_private(HANDLE file);

/* files.c */

/* Opens a file or a folder, and lets others read, replace or delete it meanwhile. */
int hp_windows_open(const char *path, DWORD access, DWORD disposition, HANDLE *file);
/* Calls `visit` with the path of each entry of a folder whose name fits the pattern. */
typedef void (*hp_windows_visitor)(const char *path, const WIN32_FIND_DATAW *entry, void *context);
int hp_windows_visit(const char *folder, const char *pattern, hp_windows_visitor visit,
                     void *context);

/* programs.c */

/* Finds the first folder of PATH that has a file of this name. */
bool hp_windows_search(const char *name, char path[HP_PATH_SIZE]);
/* As hp_os_run, but it leaves the program suspended. It runs in `folder`, and keeps its temporary
 * files there. */
int hp_windows_start(const char *const arguments[], const char *const variables[],
                     const char *folder, const char *log, PROCESS_INFORMATION *child);

#endif
