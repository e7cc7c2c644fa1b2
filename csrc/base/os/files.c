/* Files and folders. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): the C library's own switch */
#include "base/os.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { STALE_SECONDS = 60 }; /* after which reading a file updates its time */

int hp_os_join(char path[HP_PATH_SIZE], const char *folder, const char *name) {
    return snprintf(path, HP_PATH_SIZE, "%s/%s", folder, name) < HP_PATH_SIZE ? 0 : ENAMETOOLONG;
}

const char *hp_os_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int hp_os_make_absolute(char path[HP_PATH_SIZE]) {
    char here[HP_PATH_SIZE], relative[HP_PATH_SIZE];
    if (*path == '/')
        return 0;
    memcpy(relative, path, strlen(path) + 1);
    return getcwd(here, sizeof here) ? hp_os_join(path, here, relative) : errno;
}

static bool is_private(const struct stat *file) {
    return file->st_uid == geteuid() && !(file->st_mode & (S_IWGRP | S_IWOTH));
}

static int read_all(int descriptor, hp_text *contents) {
    char block[16384];
    for (ssize_t length = 1; length != 0 && !contents->failed;) {
        length = read(descriptor, block, sizeof block);
        if (length >= 0)
            hp_text_append(contents, block, (size_t)length);
        else if (errno != EINTR)
            return errno;
    }
    return contents->failed ? ENOMEM : 0;
}

int hp_os_read_file(const char *path, hp_text *contents) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    const int problem = read_all(descriptor, contents);
    close(descriptor);
    return problem;
}

/* Checks the owner on the open descriptor, so that renaming the folders above cannot swap in
 * another file. The time is updated only once it is stale, which spares a network file system a
 * write for each read. */
int hp_os_use_private_file(const char *path, hp_text *contents) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    struct stat file;
    const bool is_ours =
        fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && is_private(&file);
    const int problem = is_ours ? read_all(descriptor, contents) : EPERM;
    if (is_ours && time(NULL) - file.st_mtime > STALE_SECONDS)
        futimens(descriptor, NULL);
    close(descriptor);
    return problem;
}

static int write_all(int descriptor, const char *bytes, size_t length) {
    while (length > 0) {
        const ssize_t written = write(descriptor, bytes, length);
        if (written < 0 && errno != EINTR)
            return errno;
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        }
    }
    return 0;
}

int hp_os_write_file(const char *path, const void *bytes, size_t length) {
    char draft[HP_PATH_SIZE];
    if (snprintf(draft, sizeof draft, "%s" HP_DRAFT_MARK "XXXXXX", path) >= HP_PATH_SIZE)
        return ENAMETOOLONG;
    const int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int problem = write_all(descriptor, bytes, length);
    if (close(descriptor) != 0 && !problem)
        problem = errno;
    if (!problem && rename(draft, path) != 0)
        problem = errno;
    if (problem)
        unlink(draft);
    return problem;
}

int hp_os_make_private_folder(const char *path) {
    char parent[HP_PATH_SIZE];
    if (snprintf(parent, sizeof parent, "%s", path) >= HP_PATH_SIZE)
        return ENAMETOOLONG;
    for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(parent, 0700); /* a failure that matters shows below */
        *slash = '/';
    }
    struct stat folder;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || stat(path, &folder) != 0)
        return errno == EPERM ? EACCES : errno;
    if (!S_ISDIR(folder.st_mode))
        return ENOTDIR;
    return is_private(&folder) ? 0 : EPERM;
}

int hp_os_make_executable(const char *path) {
    return chmod(path, 0700) == 0 ? 0 : errno;
}

int hp_os_describe_file(const char *path, hp_text *text) {
    struct stat file;
    if (stat(path, &file) != 0)
        return errno;
    hp_text_printf(text, "%s %lld %lld\n", path, (long long)file.st_size, (long long)file.st_mtime);
    return 0;
}

int hp_os_remove_file(const char *path) {
    return unlink(path) == 0 ? 0 : errno;
}

int hp_os_list_files(const char *folder, bool (*is_wanted)(const char *name), hp_text *files) {
    DIR *listing = opendir(folder);
    if (!listing)
        return errno;
    for (const struct dirent *each = readdir(listing); each; each = readdir(listing)) {
        hp_os_file found = {0};
        struct stat file;
        const size_t length = strlen(each->d_name);
        if (length >= sizeof found.name || !is_wanted(each->d_name) ||
            fstatat(dirfd(listing), each->d_name, &file, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(file.st_mode))
            continue;
        memcpy(found.name, each->d_name, length);
        found.bytes = file.st_size;
        found.changed = file.st_mtime;
        hp_text_append(files, &found, sizeof found);
    }
    closedir(listing);
    return files->failed ? ENOMEM : 0;
}
