/**
 * \file
 * \brief A `rename` that fails on request. Linked into a copy of the command, it replaces the C
 * library's.
 *
 * `MXREF_RENAMES` has a letter for each call: `x` makes it fail, and any other lets it pass.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int rename(const char *from, const char *to) {
    static size_t calls;
    const char *script = getenv("MXREF_RENAMES");
    if (script && calls < strlen(script) && script[calls++] == 'x') {
        errno = EIO;
        return -1;
    }
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
