#include "files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fail.h"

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

char *file_sibling(const char *path, const char *name)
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
    char *folder = file_sibling(path, ".");
    char *real_folder = folder ? realpath(folder, NULL) : NULL;
    if (!real_folder || asprintf(&resolved, "%s/%s", real_folder, base_name(path)) < 0) {
        fail_with_errno("open", path);
        resolved = NULL;
    }
    free(real_folder);
    free(folder);
    return resolved;
}
