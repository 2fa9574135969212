/**
 * \file
 * \brief The calls that publish an output, watched and failing on request. Linked into a copy of
 * the command, they replace the C library's.
 *
 * `MXREF_RENAMES` has a letter for each `rename`, and `MXREF_SYNCS` one for each `fsync`: `x` makes
 * it fail, and any other lets it pass. Each call names itself on standard error.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fails(const char *name, const char *variable, size_t *calls) {
    fprintf(stderr, "<%s>", name);
    const char *script = getenv(variable);
    errno = EIO;
    return script && *calls < strlen(script) && script[(*calls)++] == 'x';
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */

int rename(const char *from, const char *to) {
    static size_t calls;
    return fails("rename", "MXREF_RENAMES", &calls) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int fsync(int descriptor) {
    static size_t calls;
    struct stat found;
    bool is_folder = fstat(descriptor, &found) == 0 && S_ISDIR(found.st_mode);
    return fails(is_folder ? "sync folder" : "sync file", "MXREF_SYNCS", &calls) ? -1 : 0;
}

int remove(const char *path) {
    fputs("<remove>", stderr);
    return rmdir(path) == 0 ? 0 : unlink(path);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
