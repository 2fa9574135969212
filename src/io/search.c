/**
 * \file
 * \brief The searches in plain C, and the choice of a faster version.
 *
 * These loops are the definition. search_avx2.c and search_neon.c give the same answers, and a
 * reader who wants to know what happens can skip them.
 */
#include "io/search.h"

#include "core/bytes.h"
#include "core/fail.h"

size_t mxr_find_terminator_plain(const uint8_t *bytes, size_t size) {
    size_t at = 0;
    while (at < size && !mxr_is_terminator(bytes[at]))
        at++;
    return at;
}

size_t mxr_list_terminators_plain(const uint8_t *bytes, size_t size, uint16_t *positions) {
    size_t count = 0;
    for (size_t at = 0; at < size; at++)
        if (mxr_is_terminator(bytes[at])) positions[count++] = (uint16_t)at;
    return count;
}

size_t mxr_find_magic_plain(const uint8_t *bytes, size_t size) {
    for (size_t at = 0; size - at >= 4; at += 4)
        if (mxr_load_u32(bytes + at) == MXR_RECORDIO_MAGIC) return at;
    return size;
}

/** Only a level that was compiled in is ever resolved to, so no gap in the table is reached. */
mxr_status mxr_searcher_select(mxr_simd simd, mxr_searcher *searcher, mxr_error *error) {
    static const mxr_searcher searchers[] = {
        [MXR_SIMD_PLAIN] = {mxr_find_terminator_plain, mxr_list_terminators_plain,
                            mxr_find_magic_plain},
#ifdef MXR_HAVE_AVX2
        [MXR_SIMD_AVX2] = {mxr_find_terminator_avx2, mxr_list_terminators_avx2,
                           mxr_find_magic_avx2},
        [MXR_SIMD_AVX512] = {mxr_find_terminator_avx2, mxr_list_terminators_avx2,
                             mxr_find_magic_avx2},
#endif
#ifdef MXR_HAVE_NEON
        [MXR_SIMD_NEON] = {mxr_find_terminator_neon, mxr_list_terminators_neon,
                           mxr_find_magic_neon},
#endif
    };
    mxr_simd level;
    MXR_TRY(mxr_simd_resolve(simd, &level, error));
    *searcher = searchers[level];
    return MXR_OK;
}
