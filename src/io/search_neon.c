/**
 * \file
 * \brief The searches of search.c with NEON.
 *
 * NEON has no instruction that gathers one bit from each byte. Giving the bytes of each group of
 * eight the weights 1 to 128 and adding neighbours three times does the same for 64 bytes at once.
 */
#include "io/search_blocks.h"

#ifdef MXR_HAVE_NEON
#include <arm_neon.h>

/** \brief Gives each CR and LF among 16 bytes its weight, and every other byte 0. */
static inline uint8x16_t weighted_terminators(const uint8_t *bytes) {
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201u));
    uint8x16_t text = vld1q_u8(bytes);
    uint8x16_t hits = vorrq_u8(vceqq_u8(text, vdupq_n_u8('\n')), vceqq_u8(text, vdupq_n_u8('\r')));
    return vandq_u8(hits, weights);
}

static inline uint64_t block_terminators(const uint8_t *block) {
    uint8x16_t low = vpaddq_u8(weighted_terminators(block), weighted_terminators(block + 16));
    uint8x16_t high = vpaddq_u8(weighted_terminators(block + 32), weighted_terminators(block + 48));
    uint8x16_t fours = vpaddq_u8(low, high);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}

size_t mxr_find_terminator_neon(const uint8_t *bytes, size_t size) {
    return mxr_find_in_blocks(block_terminators, bytes, size);
}

size_t mxr_list_terminators_neon(const uint8_t *bytes, size_t size, uint16_t *positions) {
    return mxr_list_in_blocks(block_terminators, bytes, size, positions);
}

static inline uint32x4_t magics(const uint8_t *bytes) {
    return vceqq_u32(vreinterpretq_u32_u8(vld1q_u8(bytes)), vdupq_n_u32(MXR_RECORDIO_MAGIC));
}

/** The magic is rare, so the vectors only rule blocks out; the plain loop finds the place. */
size_t mxr_find_magic_neon(const uint8_t *bytes, size_t size) {
    size_t at = 0;
    for (; size - at >= 64; at += 64) {
        const uint8_t *block = bytes + at;
        if (vmaxvq_u32(vorrq_u32(vorrq_u32(magics(block), magics(block + 16)),
                                 vorrq_u32(magics(block + 32), magics(block + 48)))))
            break;
    }
    return at + mxr_find_magic_plain(bytes + at, size - at);
}
#endif
