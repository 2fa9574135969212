/**
 * \file
 * \brief Allocation through an #mxr_allocator, and a block that grows.
 *
 * Sizes arrive as 64-bit counts because most of them come from files. Whether they fit this host's
 * `size_t` is settled here, once, so no caller multiplies or narrows on its own.
 */
#ifndef MXREF_CORE_MEMORY_H
#define MXREF_CORE_MEMORY_H

#include <mxref/allocator.h>
#include <mxref/status.h>

#include <stdint.h>

/**
 * \brief Allocates `count` undefined elements of `size` bytes, at a multiple of `alignment`.
 *
 * A request for nothing still gives a block, so NULL always means #MXR_NO_MEMORY, and `error` has
 * then been filled. `size` is not 0, and `alignment` is a power of two no less than
 * `max_align_t`'s.
 */
void *mxr_allocate_aligned(const mxr_allocator *allocator, uint64_t count, size_t size,
                           size_t alignment, mxr_error *error);

/** \brief As mxr_allocate_aligned(), with the alignment that `malloc` gives. */
void *mxr_allocate(const mxr_allocator *allocator, uint64_t count, size_t size, mxr_error *error);

/** \brief Returns a block to the allocator that gave it. NULL is allowed. */
void mxr_release(const mxr_allocator *allocator, void *block);

/** Bytes that grow at the end, aligned for any type. Start from `{.allocator = ...}`. */
typedef struct mxr_buffer {
    uint8_t *data;                  /**< NULL until there is a capacity; moves as it grows. */
    size_t size;                    /**< The bytes in use. The owner may set it, up to capacity. */
    size_t capacity;                /**< The bytes allocated. */
    const mxr_allocator *allocator; /**< NULL for the C library. */
} mxr_buffer;

/** \brief Makes room for `extra` bytes after those in use. A failure changes nothing. */
MXR_MUST_USE mxr_status mxr_buffer_reserve(mxr_buffer *buffer, uint64_t extra, mxr_error *error);

/** \brief Adds bytes, which must lie outside the buffer. A failure changes nothing. */
MXR_MUST_USE mxr_status mxr_buffer_append(mxr_buffer *buffer, const void *bytes, size_t size,
                                          mxr_error *error);

/** \brief Releases the block and leaves an empty buffer with the same allocator. */
void mxr_buffer_destroy(mxr_buffer *buffer);

#endif
