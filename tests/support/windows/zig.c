/* Stands in for zig.exe, which does not run under Wine. It hands its arguments and Zig's variables
 * to the Zig for Linux that HPDEV_TEST_ZIG names, and changes only the spelling of paths. */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdio.h>
#include <stdlib.h>

enum { MOST_WORDS = 128, MOST_BYTES = 4096 };

static void *wine_function(const char *library, const char *name) {
    return (void *)GetProcAddress(GetModuleHandleA(library), name);
}

/* Writes the prefix and the word, in which an absolute path becomes that of Linux. */
static char *translate(const char *prefix, const wchar_t *word) {
    static char words[MOST_WORDS][MOST_BYTES];
    static int count;
    char *(*const to_unix)(const wchar_t *) = wine_function("kernel32", "wine_get_unix_file_name");
    char plain[MOST_BYTES] = "";
    WideCharToMultiByte(CP_UTF8, 0, word, -1, plain, sizeof plain, NULL, NULL);
    const char *text = plain[0] && plain[1] == ':' ? to_unix(word) : plain;
    snprintf(words[count], MOST_BYTES, "%s%s", prefix, text);
    return words[count++];
}

static void print_file(const wchar_t *path) {
    FILE *file = _wfopen(path, L"rb");
    if (!file)
        return;
    for (int byte = getc(file); byte != EOF; byte = getc(file))
        putchar(byte);
    fclose(file);
}

int wmain(int count, wchar_t **arguments) {
    int (*const run)(char *const words[], int waits) =
        wine_function("ntdll", "__wine_unix_spawnvp");
    /* A child of Linux does not get our streams, so what it prints comes by way of a file. */
    wchar_t log[MOST_BYTES];
    _wfullpath(log, L"zig.log", MOST_BYTES);
    char *words[MOST_WORDS] = {"/bin/sh", "-c", "exec env \"$@\" >\"$0\" 2>&1", translate("", log)};
    int next = 4;
    words[next++] = translate("ZIG_GLOBAL_CACHE_DIR=", _wgetenv(L"ZIG_GLOBAL_CACHE_DIR"));
    words[next++] = translate("ZIG_LOCAL_CACHE_DIR=", _wgetenv(L"ZIG_LOCAL_CACHE_DIR"));
    words[next++] = translate("", _wgetenv(L"HPDEV_TEST_ZIG"));
    for (int i = 1; i < count && next < MOST_WORDS - 1; i++)
        words[next++] = translate("", arguments[i]);
    const int status = run(words, TRUE);
    print_file(log);
    return status;
}
