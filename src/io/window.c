/**
 * \file
 * \brief What to read, and where to put it, when a window lacks the bytes asked for.
 *
 * Reading a cached file costs one copy, from the kernel's pages into ours. The aim is to make that
 * the only copy, and a fast one. The buffer is small, so the processor's cache still holds a record
 * when the caller touches it; and it is page-aligned and starts at a multiple of 64 in the file,
 * since some processors copy three times slower between addresses that are out of step.
 *
 * The invariant: **the buffer is only a cache.** `bytes` always equals the file's content at
 * `start`, and no reader keeps its place in it. Any byte can be dropped and read again. So the
 * buffer never grows: a reader first finds where a long record ends, letting the bytes slide by,
 * and only then asks for exactly that much memory. A line of 100 MB costs 100 MB, and a wrong
 * length field costs nothing.
 */
#include "io/window.h"

#include <string.h>

enum {
    PAGE_SIZE = 4096,
    /** Read past what is asked for, so that the next header or the rest of a line comes along. */
    OVERSHOOT = 512,
    /** From this size on, a system call for each record is cheaper than moving half of one. */
    LARGE_RECORD = 32 * 1024
};

mxr_status mxr_window_init(mxr_window *window, mxr_simd simd, const mxr_allocator *allocator,
                           mxr_error *error) {
    *window = (mxr_window){.capacity = MXR_WINDOW_CAPACITY, .spill.allocator = allocator};
    MXR_TRY(mxr_searcher_select(simd, &window->searcher, error));
    window->bytes = window->storage =
        mxr_allocate_aligned(allocator, MXR_WINDOW_CAPACITY, 1, PAGE_SIZE, error);
    return window->storage ? MXR_OK : MXR_NO_MEMORY;
}

/** With the whole file cached no request can miss, so neither a source nor storage is needed. */
mxr_status mxr_window_init_memory(mxr_window *window, mxr_blob bytes, const char *name,
                                  const mxr_allocator *allocator, mxr_error *error) {
    *window = (mxr_window){.bytes = bytes.data,
                           .length = bytes.size,
                           .file = {.path = name, .size = bytes.size},
                           .spill.allocator = allocator};
    return mxr_searcher_select(MXR_SIMD_AUTO, &window->searcher, error);
}

mxr_status mxr_window_open(mxr_window *window, const char *path, const mxr_byte_source *source,
                           const mxr_allocator *allocator, mxr_error *error) {
    mxr_file file;
    MXR_TRY(mxr_window_init(window, MXR_SIMD_AUTO, allocator, error));
    MXR_TRY(mxr_file_examine(&file, source, path, error));
    mxr_window_attach(window, file);
    return mxr_file_open(&window->file, error);
}

void mxr_window_attach(mxr_window *window, mxr_file file) {
    mxr_file_close(&window->file);
    window->file = file;
    window->horizon = file.size;
    window->length = 0;
}

void mxr_window_destroy(mxr_window *window) {
    mxr_file_close(&window->file);
    mxr_release(window->spill.allocator, window->storage);
    mxr_buffer_destroy(&window->spill);
}

/** The old block goes before the new one comes, so the two never add up. */
uint8_t *mxr_window_spill(mxr_window *window, uint64_t size, mxr_error *error) {
    size = mxr_max(size, 1);
    if (size > window->spill.capacity) mxr_buffer_destroy(&window->spill);
    return mxr_buffer_reserve(&window->spill, size, error) == MXR_OK ? window->spill.data : NULL;
}

mxr_status mxr_window_copy(mxr_window *window, uint64_t offset, size_t size, uint8_t *target,
                           mxr_error *error) {
    size_t cached = (size_t)mxr_min(mxr_window_cached(window, offset), size);
    if (cached) memcpy(target, mxr_window_at(window, offset), cached);
    size_t rest = size - cached;
    if (rest == 0) return MXR_OK;
    MXR_TRY(mxr_file_open(&window->file, error));
    return mxr_file_read(&window->file, offset + cached, target + cached, rest, rest, &rest, error);
}

/**
 * \brief Tells the source how far reading will go on from an offset.
 *
 * A window with a smaller buffer of its own fetches a single record, and has nothing to tell.
 */
static void foresee(const mxr_window *window, uint64_t from) {
    const mxr_byte_source *source = window->file.source;
    uint64_t end = mxr_min(window->horizon, window->file.size);
    if (source->foresee && window->capacity == MXR_WINDOW_CAPACITY && from < end)
        source->foresee(source->context, window->file.handle, from, end - from);
}

/**
 * \brief Slides the buffer to `offset` and caches `size` bytes, or up to `goal` if they come.
 *
 * What is cached already moves to the front, which is cheaper than reading it again.
 */
static mxr_status slide(mxr_window *window, uint64_t offset, size_t size, uint64_t goal,
                        mxr_error *error) {
    MXR_TRY(mxr_file_open(&window->file, error));
    uint64_t start = offset - offset % MXR_WINDOW_ALIGNMENT;
    size_t kept = mxr_window_cached(window, start);
    if (kept) memmove(window->storage, mxr_window_at(window, start), kept);
    window->start = start;
    window->length = kept;

    uint64_t from = start + kept;
    uint64_t to = mxr_min(mxr_min(goal + OVERSHOOT, window->file.size), start + window->capacity);
    size_t count;
    foresee(window, from);
    MXR_TRY(mxr_file_read(&window->file, from, window->storage + kept,
                          (size_t)(offset + size - from), (size_t)(to - from), &count, error));
    window->length += count;
    return MXR_OK;
}

/**
 * Bytes past the horizon belong to another range, which is read at another time; reading them now
 * would read them twice. The last record may still reach past it by any amount, so out there each
 * read is as long as the distance already covered.
 */
mxr_status mxr_window_load_ahead(mxr_window *window, uint64_t offset, size_t size,
                                 mxr_error *error) {
    uint64_t end = offset + size;
    uint64_t goal = window->horizon;
    if (end > goal) goal = end + mxr_min(end - goal, MXR_WINDOW_CAPACITY);
    return slide(window, offset, size, goal, error);
}

/**
 * For a large record, reading stops just after it. Filling the whole buffer would fetch a large
 * piece of the next record, which the next slide would have to move.
 */
mxr_status mxr_window_load_view(mxr_window *window, uint64_t offset, uint64_t size,
                                const uint8_t **bytes, mxr_error *error) {
    if (size > MXR_WINDOW_MAX_PEEK) {
        uint8_t *room = mxr_window_spill(window, size, error);
        *bytes = room;
        return room ? mxr_window_copy(window, offset, (size_t)size, room, error) : MXR_NO_MEMORY;
    }
    MXR_TRY(size >= LARGE_RECORD ? slide(window, offset, (size_t)size, offset + size, error)
                                 : mxr_window_load_ahead(window, offset, (size_t)size, error));
    *bytes = mxr_window_at(window, offset);
    return MXR_OK;
}
