#include "files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"

static bool fail_with_errno(const char *action, const char *path)
{
    return fail("cannot %s %s: %s", action, path, strerror(errno));
}

bool file_read(const char *path, bytes *content)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return fail_with_errno("read", path);
    if (!S_ISREG(status.st_mode))
        return fail("cannot read %s: not a regular file", path);
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail_with_errno("read", path);

    char *data = malloc((size_t)status.st_size + 1);
    size_t size = data ? fread(data, 1, (size_t)status.st_size, file) : 0;
    bool ok = data && !ferror(file);
    if (ok) {
        *content = (bytes){data, size};
    } else {
        fail_with_errno("read", path);
        free(data);
    }
    fclose(file);
    return ok;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* The path of `name` in the folder that holds `path`, or NULL. */
static char *sibling(const char *path, const char *name)
{
    char *result;

    return asprintf(&result, "%.*s%s", (int)(base_name(path) - path), path, name) < 0 ? NULL
                                                                                      : result;
}

char *file_resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    struct stat status;

    if (resolved)
        return resolved;
    /* Replacing a link to a missing file would lose the link. */
    if (errno != ENOENT || *base_name(path) == '\0' || lstat(path, &status) == 0) {
        fail_with_errno("open", path);
        return NULL;
    }
    char *folder = sibling(path, ".");
    char *real_folder = folder ? realpath(folder, NULL) : NULL;
    if (!real_folder || asprintf(&resolved, "%s/%s", real_folder, base_name(path)) < 0) {
        fail_with_errno("open", path);
        resolved = NULL;
    }
    free(real_folder);
    free(folder);
    return resolved;
}

bool file_check_writable(const char *path)
{
    char *folder = sibling(path, ".");
    bool ok = folder && access(folder, W_OK) == 0 && (access(path, W_OK) == 0 || errno == ENOENT);

    if (!ok)
        fail_with_errno("write", path);
    free(folder);
    return ok;
}

static mode_t permissions_for(const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0)
        return status.st_mode & 0777;
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool write_all(int file, bytes rest)
{
    while (rest.size > 0) {
        /* Some systems refuse 2 GiB in one call. */
        ssize_t written = write(file, rest.data, rest.size < 1U << 30 ? rest.size : 1U << 30);
        if (written < 0)
            return false;
        rest.data += written;
        rest.size -= (size_t)written;
    }
    return true;
}

char *file_stage(const char *path, const bytes *parts, size_t part_count)
{
    char *staged = sibling(path, ".tilelab-XXXXXX");
    int file = staged ? mkstemp(staged) : -1;
    bool ok = file >= 0;

    for (size_t i = 0; ok && i < part_count; i++)
        ok = write_all(file, parts[i]);
    ok = ok && fsync(file) == 0;
    if (file >= 0) {
        /* May fail on a file system without permissions, where it does not matter. */
        fchmod(file, permissions_for(path));
        ok = close(file) == 0 && ok;
    }
    if (ok)
        return staged;
    fail_with_errno("write", path);
    if (file >= 0)
        unlink(staged);
    free(staged);
    return NULL;
}
