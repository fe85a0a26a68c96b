#include "outputs.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"

#define STAGED_NAME ".tilelab-XXXXXX"

struct output {
    const char *path;
    char *staged; /* NULL once it is in place. */
    char *former; /* Another name for what `path` held, or NULL. */
    bool is_new;
    output *next;
};

/* In a folder such as /tmp, only its owner may replace a file, even one that all may write. */
static bool is_protected(const char *folder, const struct stat *file)
{
    struct stat status;
    uid_t user = geteuid();

    return stat(folder, &status) == 0 && (status.st_mode & S_ISVTX) && user != 0 &&
           user != status.st_uid && user != file->st_uid;
}

bool output_check(const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    char *folder = file_sibling(path, ".");
    bool ok = folder && access(folder, W_OK) == 0 && (!exists || access(path, W_OK) == 0);

    if (exists && !S_ISREG(status.st_mode))
        ok = fail("cannot write %s: it is no regular file", path);
    else if (!ok)
        fail_with_errno("write", path);
    else if (exists && is_protected(folder, &status))
        ok = fail("cannot replace %s: it is another user's, in a folder with the sticky bit", path);
    free(folder);
    return ok;
}

/* Once saving has begun it runs to its end, so that it leaves no temporary file. The process then
 * exits anyway. The engine's threads take no signals, and a fault cannot be blocked. */
static void block_signals(void)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

/* Either may fail on a file system without owners, or for a user who may not give files away. */
static void take_attributes(int file, const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0) {
        fchmod(file, status.st_mode & 0777);
        if (fchown(file, status.st_uid, status.st_gid) != 0)
            errno = 0;
    } else {
        mode_t mask = umask(0);
        umask(mask);
        fchmod(file, 0666 & ~mask);
    }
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

bool output_stage(output **list, const char *path, const bytes *parts, size_t part_count)
{
    block_signals();
    output *added = malloc(sizeof *added);
    char *staged = file_sibling(path, STAGED_NAME);
    int file = added && staged ? mkstemp(staged) : -1;
    if (file < 0) {
        fail_with_errno("write", path);
        free(staged);
        free(added);
        return false;
    }
    *added = (output){.path = path, .staged = staged};
    while (*list)
        list = &(*list)->next;
    *list = added;

    take_attributes(file, path);
    bool ok = true;
    for (size_t i = 0; ok && i < part_count; i++)
        ok = write_all(file, parts[i]);
    ok = ok && fsync(file) == 0;
    return (close(file) == 0 && ok) || fail_with_errno("write", path);
}

/* Keeps the old file under a hard link, if the file system has those. */
static void keep_former(output *file)
{
    char *former = NULL;

    file->is_new = access(file->path, F_OK) != 0;
    if (file->is_new || asprintf(&former, "%s.old", file->staged) < 0)
        return;
    if (link(file->path, former) == 0)
        file->former = former;
    else
        free(former);
}

static bool put_in_place(output *file)
{
    if (file->next) /* A later file may fail, and this one must then be restored. */
        keep_former(file);
    if (rename(file->staged, file->path) != 0)
        return fail_with_errno("replace", file->path);
    free(file->staged);
    file->staged = NULL;
    return true;
}

static void take_back(const output *file)
{
    if (file->is_new ? unlink(file->path) != 0
                     : !file->former || rename(file->former, file->path) != 0)
        fail("%s has been replaced all the same", file->path);
}

bool outputs_finish(output *list, bool keep)
{
    for (output *file = list; keep && file; file = file->next)
        keep = put_in_place(file);
    while (list) {
        output *file = list;
        list = file->next;
        if (file->staged)
            unlink(file->staged);
        else if (!keep)
            take_back(file);
        if (file->former)
            unlink(file->former);
        free(file->staged);
        free(file->former);
        free(file);
    }
    return keep;
}
