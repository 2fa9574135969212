/**
 * \file
 * \brief Finding and counting lines.
 *
 * A line is found before it is fetched: the search gives two offsets and holds no memory, however
 * far apart they are. That is what lets a file with no line end at all be refused without first
 * being loaded.
 */
#include "io/lines.h"

#include "core/text.h"

#include <inttypes.h>

/**
 * The caller will want the bytes that were searched, so the window keeps them for as long as they
 * fit. Only a line longer than the window is read twice.
 */
mxr_status mxr_find_terminator(mxr_window *window, uint64_t from, uint64_t limit, uint64_t *found,
                               mxr_error *error) {
    uint64_t at = from;
    while (at < limit) {
        uint64_t keep = at - from < MXR_WINDOW_MAX_PEEK ? from : at;
        MXR_TRY(mxr_window_peek(window, keep, (size_t)(at - keep) + 1, error));
        size_t size = (size_t)mxr_min(mxr_window_cached(window, at), limit - at);
        size_t passed = window->searcher.find_terminator(mxr_window_at(window, at), size);
        at += passed;
        if (passed < size) break;
    }
    *found = at;
    return MXR_OK;
}

mxr_status mxr_find_line_end(mxr_window *window, uint64_t start, uint64_t *end, mxr_error *error) {
    uint64_t too_far = start + MXR_RECORD_MAX_SIZE + 1;
    MXR_TRY(mxr_find_terminator(window, start, mxr_min(too_far, window->file.size), end, error));
    if (*end < too_far) return MXR_OK;
    return mxr_fail(error, MXR_OUT_OF_RANGE,
                    "%s: the line at offset %" PRIu64 " is longer than %u bytes", window->file.path,
                    start, MXR_RECORD_MAX_SIZE);
}

/** \brief Moves past the line end at `end`, which is two bytes if they are CR and LF. */
static mxr_status pass_line_end(mxr_line_reader *lines, uint64_t end, mxr_error *error) {
    mxr_window *window = lines->window;
    bool is_crlf = false;
    if (window->file.size - end >= 2) {
        MXR_TRY(mxr_window_peek(window, end, 2, error));
        const uint8_t *bytes = mxr_window_at(window, end);
        is_crlf = bytes[0] == '\r' && bytes[1] == '\n';
    }
    lines->offset = end + 1 + is_crlf;
    lines->number++;
    return MXR_OK;
}

mxr_status mxr_line_reader_next(mxr_line_reader *lines, mxr_blob *line, mxr_error *error) {
    uint64_t start = lines->offset, end;
    if (start >= lines->window->file.size) return MXR_END;
    MXR_TRY(mxr_find_line_end(lines->window, start, &end, error));
    MXR_TRY(pass_line_end(lines, end, error));
    const uint8_t *bytes = (const uint8_t *)"";
    if (end > start) MXR_TRY(mxr_window_view(lines->window, start, end - start, &bytes, error));
    size_t size = (size_t)(end - start);
    size_t skipped = start == 0 ? mxr_byte_order_mark_size(bytes, size) : 0;
    *line = (mxr_blob){bytes + skipped, size - skipped};
    return MXR_OK;
}

mxr_status mxr_count_lines(mxr_window *window, uint64_t offset, uint64_t *number,
                           mxr_error *error) {
    mxr_line_reader lines = {.window = window};
    while (lines.offset < offset) {
        uint64_t end;
        MXR_TRY(mxr_find_terminator(window, lines.offset, offset, &end, error));
        MXR_TRY(pass_line_end(&lines, end, error));
    }
    *number = lines.number + 1;
    return MXR_OK;
}
