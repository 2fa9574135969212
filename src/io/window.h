/**
 * \file
 * \brief A file seen through a fixed buffer: ask for any bytes, get a pointer to them.
 *
 * A pointer from a window is valid until the next call on that window. Every range asked for must
 * lie within the file's size. A failure loses nothing but cached bytes.
 */
#ifndef MXREF_IO_WINDOW_H
#define MXREF_IO_WINDOW_H

#include <mxref/blob.h>

#include "core/fail.h"
#include "core/memory.h"
#include "core/minmax.h"
#include "io/file.h"
#include "io/search.h"

#ifndef MXR_WINDOW_CAPACITY
/**
 * The buffer: large enough to make system calls rare, small enough to stay in the L2 cache. The
 * fuzzers set a tiny one, so that their short inputs cross its edges.
 */
#define MXR_WINDOW_CAPACITY (1 << 18)
#endif

enum {
    /** The buffer starts at a multiple of this in the file. */
    MXR_WINDOW_ALIGNMENT = 64,
    /** The most bytes that fit the buffer wherever they start. */
    MXR_WINDOW_MAX_PEEK = MXR_WINDOW_CAPACITY - MXR_WINDOW_ALIGNMENT
};

/** A cache of one stretch of one file. */
typedef struct mxr_window {
    const uint8_t *bytes;  /**< The cached stretch. */
    uint64_t start;        /**< Its offset in the file. */
    size_t length;         /**< Its size. */
    mxr_file file;         /**< Opened when a byte is first needed. */
    uint64_t horizon;      /**< Where the owner expects to stop; reading ahead stops there too. */
    mxr_searcher searcher; /**< The kernels for searching the bytes. */
    uint8_t *storage;      /**< The buffer; NULL if the whole "file" is the caller's memory. */
    size_t capacity;       /**< The size of `storage`. */
    mxr_buffer spill;      /**< For what outgrows the buffer, or differs from the file's bytes. */
    uint64_t examined;     /**< Bytes decoded or searched, repeats included; a scan bounds them. */
} mxr_window;

/** \brief Makes a window onto no file yet. Destroy it even if this fails. */
MXR_MUST_USE mxr_status mxr_window_init(mxr_window *window, mxr_simd simd,
                                        const mxr_allocator *allocator, mxr_error *error);

/** \brief Makes a window onto memory, which messages call `name`. Destroy it even if this fails. */
MXR_MUST_USE mxr_status mxr_window_init_memory(mxr_window *window, mxr_blob bytes, const char *name,
                                               const mxr_allocator *allocator, mxr_error *error);

/** \brief Makes a window onto the regular file `path`, and opens it. Destroy it in any case. */
MXR_MUST_USE mxr_status mxr_window_open(mxr_window *window, const char *path,
                                        const mxr_byte_source *source,
                                        const mxr_allocator *allocator, mxr_error *error);

/** \brief Closes the current file, forgets its bytes and turns to another, which is not open. */
void mxr_window_attach(mxr_window *window, mxr_file file);

/** \brief Ends a window, also a zeroed one or one whose making failed. */
void mxr_window_destroy(mxr_window *window);

/** \brief Lends `size` bytes of the spill buffer, for the caller to fill; NULL on failure. */
uint8_t *mxr_window_spill(mxr_window *window, uint64_t size, mxr_error *error);

/** \brief Copies bytes out, reading what is not cached straight into `target`. */
MXR_MUST_USE mxr_status mxr_window_copy(mxr_window *window, uint64_t offset, size_t size,
                                        uint8_t *target, mxr_error *error);

/** \brief The slow half of mxr_window_peek(). */
MXR_MUST_USE mxr_status mxr_window_load_ahead(mxr_window *window, uint64_t offset, size_t size,
                                              mxr_error *error);

/** \brief The slow half of mxr_window_view(). */
MXR_MUST_USE mxr_status mxr_window_load_view(mxr_window *window, uint64_t offset, uint64_t size,
                                             const uint8_t **bytes, mxr_error *error);

/** \brief Counts the cached bytes from `offset` on. An offset before `start` wraps, and gives 0. */
static inline size_t mxr_window_cached(const mxr_window *window, uint64_t offset) {
    uint64_t skipped = offset - window->start;
    return skipped < window->length ? window->length - (size_t)skipped : 0;
}

/** \brief Points to a cached byte. */
static inline const uint8_t *mxr_window_at(const mxr_window *window, uint64_t offset) {
    return window->bytes + (size_t)(offset - window->start);
}

/** \brief Caches at least `size` bytes at `offset`: from 1 to #MXR_WINDOW_MAX_PEEK. */
static inline MXR_MUST_USE mxr_status mxr_window_peek(mxr_window *window, uint64_t offset,
                                                      size_t size, mxr_error *error) {
    if (mxr_window_cached(window, offset) >= size) return MXR_OK;
    return mxr_window_load_ahead(window, offset, size, error);
}

/** \brief Points to `size` bytes at `offset`: at least one, and as many as memory holds. */
static inline MXR_MUST_USE mxr_status mxr_window_view(mxr_window *window, uint64_t offset,
                                                      uint64_t size, const uint8_t **bytes,
                                                      mxr_error *error) {
    if (mxr_window_cached(window, offset) < size)
        return mxr_window_load_view(window, offset, size, bytes, error);
    *bytes = mxr_window_at(window, offset);
    return MXR_OK;
}

#endif
