/* Finding other programs, and starting them. */
#include "base/os/windows/system.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>

static bool is_file(const char *path) {
    wchar_t wide[HP_PATH_SIZE];
    return hp_windows_widen(path, wide) == 0 &&
           !(GetFileAttributesW(wide) & FILE_ATTRIBUTE_DIRECTORY); /* a failure sets every bit */
}

bool hp_windows_search(const char *name, char path[HP_PATH_SIZE]) {
    for (const char *rest = hp_os_variable("PATH"); rest && *rest;) {
        char folder[HP_PATH_SIZE];
        rest += strspn(rest, ";\"");
        const int length = (int)strcspn(rest, ";\"");
        snprintf(folder, sizeof folder, "%.*s", length, rest);
        if (length > 0 && hp_os_join(path, folder, name) == 0 && is_file(path))
            return true;
        rest += length;
    }
    return false;
}

/* Takes only .exe files, since a batch file would be run by a shell. */
bool hp_os_find_program(const char *name, char path[HP_PATH_SIZE]) {
    char file[HP_PATH_SIZE];
    const char *dot = strrchr(name, '.');
    const char *suffix = dot && hp_is_spelt(dot, ".exe") ? "" : ".exe";
    if (snprintf(file, sizeof file, "%s%s", name, suffix) >= HP_PATH_SIZE)
        return false;
    const bool found = hp_os_file_name(file) == file ? hp_windows_search(file, path)
                                                     : is_file(memcpy(path, file, sizeof file));
    return found && hp_os_make_absolute(path) == 0;
}

/* Appends a word so that the C library reads it back: backslashes are doubled before a quote. */
static void quote(const char *word, hp_text *line) {
    hp_text_printf(line, "%s\"", line->length ? " " : "");
    for (; *word; word++) {
        const char next = word[strspn(word, "\\")];
        if (next == '"' || next == '\0')
            hp_text_append(line, "\\", 1);
        hp_text_append(line, word, 1);
    }
    hp_text_append(line, "\"", 1);
}

/* Appends a text as UTF-16, with its NUL. */
static void append_wide(hp_text *wide, const char *text) {
    const size_t start = wide->length;
    const int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    for (int i = 0; i < count; i++)
        hp_text_append(wide, L"", sizeof L"");
    if (!wide->failed)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, (wchar_t *)(wide->data + start), count);
}

/* Names a file of the folder in which the program runs without that folder. LLVM's linker cannot
 * write to a path that has a percent sign. */
static const char *within(const char *folder, const char *word) {
    const size_t length = strlen(folder);
    return strncmp(word, folder, length) == 0 && word[length] == '\\' ? word + length + 1 : word;
}

static hp_text command_line(const char *const arguments[], const char *folder) {
    hp_text line = {0}, wide = {0};
    for (; *arguments; arguments++)
        quote(within(folder, *arguments), &line);
    wide.failed = line.failed;
    append_wide(&wide, line.length ? line.data : "");
    hp_text_free(&line);
    return wide;
}

static bool is_set_by(const wchar_t *entries, size_t length, const wchar_t *entry) {
    for (size_t at = 0; at < length; at += wcslen(entries + at) + 1)
        if (_wcsnicmp(entries + at, entry, wcscspn(entries + at, L"=") + 1) == 0)
            return true;
    return false;
}

/* A child's environment: the given variables, its temporary folder, and the rest of ours. */
static hp_text environment_with(const char *const variables[], const char *folder) {
    hp_text block = {0};
    char temporary[sizeof "TEMP=" + HP_PATH_SIZE];
    for (; variables && *variables; variables++)
        append_wide(&block, *variables);
    for (int i = 0; i < 2; i++) {
        snprintf(temporary, sizeof temporary, "%s=%s", i ? "TMP" : "TEMP", folder);
        append_wide(&block, temporary);
    }
    const size_t own = block.length / sizeof(wchar_t);
    wchar_t *inherited = GetEnvironmentStringsW();
    for (const wchar_t *each = inherited; each && *each; each += wcslen(each) + 1)
        if (!is_set_by((const wchar_t *)block.data, own, each))
            hp_text_append(&block, each, (wcslen(each) + 1) * sizeof *each);
    FreeEnvironmentStringsW(inherited);
    append_wide(&block, "");
    return block;
}

/* The child gets the two streams and no other handle. It has no window, which would flash up
 * beside a notebook. */
static int create(const char *program, hp_text *line, const hp_text *environment,
                  const char *folder, HANDLE streams[2], PROCESS_INFORMATION *child) {
    wchar_t wide_program[HP_PATH_SIZE], wide_folder[HP_PATH_SIZE];
    if (hp_windows_widen(program, wide_program) != 0 || hp_windows_widen(folder, wide_folder) != 0)
        return ENAMETOOLONG;
    int64_t list[32];
    SIZE_T bytes = sizeof list;
    STARTUPINFOEXW start = {.StartupInfo = {.cb = sizeof start,
                                            .dwFlags = STARTF_USESTDHANDLES,
                                            .hStdInput = streams[0],
                                            .hStdOutput = streams[1],
                                            .hStdError = streams[1]},
                            .lpAttributeList = (void *)list};
    if (!InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &bytes))
        return HP_LAST_PROBLEM();
    const bool is_started =
        SetHandleInformation(streams[0], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) &&
        SetHandleInformation(streams[1], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) &&
        UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                  streams, 2 * sizeof *streams, NULL, NULL) &&
        CreateProcessW(wide_program, (wchar_t *)line->data, NULL, NULL, TRUE,
                       CREATE_SUSPENDED | CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT |
                           EXTENDED_STARTUPINFO_PRESENT,
                       environment->data, wide_folder, &start.StartupInfo, child);
    const int problem = is_started ? 0 : HP_LAST_PROBLEM();
    DeleteProcThreadAttributeList(start.lpAttributeList);
    return problem;
}

int hp_windows_start(const char *const arguments[], const char *const variables[],
                     const char *folder, const char *log, PROCESS_INFORMATION *child) {
    HANDLE streams[2] = {INVALID_HANDLE_VALUE, INVALID_HANDLE_VALUE};
    hp_text line = command_line(arguments, folder),
            environment = environment_with(variables, folder);
    int problem = line.failed || environment.failed
                      ? ENOMEM
                      : hp_windows_open("NUL", GENERIC_READ, OPEN_EXISTING, &streams[0]);
    if (!problem)
        problem = hp_windows_open(log, GENERIC_WRITE, CREATE_ALWAYS, &streams[1]);
    if (!problem)
        problem = create(arguments[0], &line, &environment, folder, streams, child);
    for (int i = 0; i < 2; i++)
        if (streams[i] != INVALID_HANDLE_VALUE)
            CloseHandle(streams[i]);
    hp_text_free(&line);
    hp_text_free(&environment);
    return problem;
}
