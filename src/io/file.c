/**
 * \file
 * \brief From the calls of a byte source to reads that either deliver or say why not.
 *
 * A source may be interrupted, may give fewer bytes than asked, and may find the file shorter than
 * it was. All three are settled here, so the code above sees a file as a fixed array of bytes that
 * can fail to load.
 */
#include "io/file.h"

#include "core/fail.h"
#include "core/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

const mxr_byte_source *mxr_source_or_default(const mxr_byte_source *source) {
    return source ? source : mxr_byte_source_posix();
}

mxr_status mxr_fail_system(mxr_error *error, int code, const char *path) {
    mxr_status status = code == ENOENT || code == ENOTDIR ? MXR_NOT_FOUND
                        : code == ENOMEM                  ? MXR_NO_MEMORY
                                                          : MXR_IO;
    char reason[256] = "unknown error";
    strerror_r(code, reason, sizeof reason);
    return mxr_fail(error, status, "%s: %s", path, reason);
}

char *mxr_copy_path(const mxr_allocator *allocator, const char *path, mxr_error *error) {
    size_t size = strlen(path) + 1;
    char *copy = mxr_allocate(allocator, size, 1, error);
    return copy ? memcpy(copy, path, size) : NULL;
}

mxr_status mxr_file_examine(mxr_file *file, const mxr_byte_source *source, const char *path,
                            mxr_error *error) {
    source = mxr_source_or_default(source);
    mxr_file_info info = {0};
    int code = source->stat(source->context, path, &info);
    if (code) return mxr_fail_system(error, code, path);
    if (info.kind != MXR_FILE_REGULAR)
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "%s: not a regular file", path);
    *file =
        (mxr_file){.source = source, .path = path, .size = info.size, .identity = info.identity};
    return MXR_OK;
}

/**
 * A split opens each file long after it took the size, and again in every epoch. Another file, cut
 * at the old size, would give records that nobody wrote.
 */
static mxr_status check_identity(const mxr_file *file, mxr_error *error) {
    mxr_file now;
    MXR_TRY(mxr_file_examine(&now, file->source, file->path, error));
    if (now.identity == file->identity) return MXR_OK;
    return mxr_fail(error, MXR_NOT_FOUND,
                    "%s: this is now another file; it was replaced, or the working directory has "
                    "changed",
                    file->path);
}

/** The identity is checked after the opening, so that a file swapped in between is noticed too. */
mxr_status mxr_file_open(mxr_file *file, mxr_error *error) {
    if (file->is_open) return MXR_OK;
    int code;
    do
        code = file->source->open(file->source->context, file->path, &file->handle);
    while (code == EINTR);
    if (code) return mxr_fail_system(error, code, file->path);
    file->is_open = true;
    mxr_status status = file->identity ? check_identity(file, error) : MXR_OK;
    if (status != MXR_OK) mxr_file_close(file);
    return status;
}

mxr_status mxr_file_read(const mxr_file *file, uint64_t offset, uint8_t *buffer, size_t needed,
                         size_t wanted, size_t *count, mxr_error *error) {
    size_t done = 0;
    while (done < needed) {
        size_t got = 0;
        int code = file->source->read(file->source->context, file->handle, offset + done,
                                      buffer + done, wanted - done, &got);
        if (code == EINTR) continue;
        if (code) return mxr_fail_system(error, code, file->path);
        if (got == 0)
            return mxr_fail(error, MXR_TRUNCATED,
                            "%s: the file has shrunk: it had %" PRIu64
                            " bytes, and now has none at offset %" PRIu64,
                            file->path, file->size, offset + done);
        done += got;
    }
    *count = done;
    return MXR_OK;
}

void mxr_file_close(mxr_file *file) {
    if (file->is_open) file->source->close(file->source->context, file->handle);
    file->is_open = false;
}
