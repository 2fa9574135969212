/**
 * \file
 * \ingroup core
 * \brief Where the library's memory comes from.
 */
#ifndef MXREF_ALLOCATOR_H
#define MXREF_ALLOCATOR_H

#include <stddef.h>
#include <stdint.h>

/**
 * \ingroup core
 * \brief A replacement for the C library's allocator.
 *
 * Wherever an allocator is asked for, NULL means the C library's. Objects keep the pointer and not
 * a copy, so the allocator must outlive them. It is called on the thread that calls the library;
 * if objects on several threads share it, it must do its own locking.
 */
typedef struct mxr_allocator {
    /**
     * Returns `size` bytes at a multiple of `alignment`, or NULL to make the call fail with
     * #MXR_NO_MEMORY. The size is never 0; the alignment is a power of two, and at least that of
     * `max_align_t`.
     */
    void *(*allocate)(void *context, size_t size, size_t alignment);
    /** Takes back a block that `allocate` returned. The block is never NULL. */
    void (*release)(void *context, void *block);
    /** Passed to both functions, and otherwise left alone. */
    void *context;
    uint64_t reserved[4]; /**< Zeros: \ref growth "room to grow". */
} mxr_allocator;

#endif
