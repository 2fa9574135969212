/**
 * \file
 * \brief Holds each search kernel to the plain C, on seeded sizes, alignments and near misses.
 */
#include "core/tests/sampling.h"

#include "core/bytes.h"
#include "io/search.h"

enum {
    ROOM = 1 << 16,
    CASES = 6000
};

/** Most bytes are any value at all, which includes those one bit away from CR and LF. */
static void fill(uint8_t *bytes, size_t size) {
    uint32_t one_in = 1u << draw(0, 10);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)draw(0, 255);
        if (mxr_is_terminator(bytes[i])) bytes[i] |= 0x80;
        if (draw(1, one_in) == 1) bytes[i] = draw(0, 1) ? '\n' : '\r';
    }
    for (uint32_t magics = draw(0, 6); magics && size >= 4; magics--)
        mxr_store_u32(bytes + draw(0, (uint32_t)size - 4),
                      MXR_RECORDIO_MAGIC ^ (draw(0, 3) ? 0 : 1u << draw(0, 31)));
}

int main(void) {
    mxr_searcher tuned, plain;
    CHECK_OK(mxr_searcher_select(MXR_SIMD_AUTO, &tuned, NULL));
    CHECK_OK(mxr_searcher_select(MXR_SIMD_PLAIN, &plain, NULL));
    if (tuned.find_magic == plain.find_magic) {
        puts("skipped: no kernels run on this processor");
        return EXIT_SKIPPED;
    }
    static uint16_t expected[ROOM];
    uint8_t *input = fenced_bytes(ROOM);
    uint16_t *output = fenced_bytes(sizeof expected);
    for (uint32_t i = 0; i < CASES; i++) {
        size_t size = i % 1000 == 999 ? ROOM : i % 600;
        uint8_t *bytes = draw(0, 1) ? input : input + ROOM - size;
        fill(bytes, size);
        CHECK(tuned.find_terminator(bytes, size) == plain.find_terminator(bytes, size));
        CHECK(tuned.find_magic(bytes, size) == plain.find_magic(bytes, size));

        uint16_t *positions = output + ROOM - size;
        size_t count = plain.list_terminators(bytes, size, expected);
        CHECK(tuned.list_terminators(bytes, size, positions) == count);
        CHECK(memcmp(positions, expected, count * sizeof *expected) == 0);
    }
}
