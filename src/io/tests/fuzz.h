/**
 * \file
 * \brief What the fuzz targets share.
 *
 * An input is #NUM_DIALS bytes that choose options, then the bytes to parse. A target states laws
 * that hold for every input; a broken one ends the program, and libFuzzer keeps the input.
 */
#ifndef MXREF_FUZZ_H
#define MXREF_FUZZ_H

#include "core/tests/transcript.h"
#include "io/tests/fake_tree.h"

/** run_fuzzer.py puts as many zeros before each seed. */
#define NUM_DIALS 8

/** \brief Holds the library to the laws of this target. Each target defines it. */
static void check_laws(const uint8_t *dials, mxr_blob input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size >= NUM_DIALS) check_laws(data, (mxr_blob){data + NUM_DIALS, size - NUM_DIALS});
    return 0;
}

/** \brief Views a buffer as bytes, whose address is never NULL. */
static inline mxr_blob blob_of(const mxr_buffer *buffer) {
    return (mxr_blob){buffer->size ? buffer->data : (const uint8_t *)"", buffer->size};
}

/** \brief Copies a text as Notepad would save it: with a byte order mark and CRLF. */
static inline mxr_buffer saved_on_windows(mxr_blob text) {
    static const char mark[] = "\xef\xbb\xbf";
    const char *bytes = text.data;
    mxr_buffer saved = {0};
    if (text.size < 3 || memcmp(bytes, mark, 3) != 0)
        CHECK_OK(mxr_buffer_append(&saved, mark, 3, NULL));
    for (size_t i = 0; i < text.size; i++) {
        if (bytes[i] == '\n' && (i == 0 || bytes[i - 1] != '\r'))
            CHECK_OK(mxr_buffer_append(&saved, "\r", 1, NULL));
        CHECK_OK(mxr_buffer_append(&saved, bytes + i, 1, NULL));
    }
    return saved;
}

#endif
