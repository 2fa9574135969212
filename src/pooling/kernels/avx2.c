/**
 * \file
 * \brief The pooling kernels in AVX2: the vocabulary of lanes.h, for eight floats.
 */
#include "pooling/kernels/kernels.h"

#ifdef MXR_HAVE_AVX2
#include <immintrin.h>

#define LANES_TARGET MXR_TARGET_AVX2

enum {
    LANES = 8
};
typedef __m256 lanes;
typedef __m256d doubles;

LANES_INLINE lanes lanes_load(const float *from) {
    return _mm256_loadu_ps(from);
}

LANES_INLINE void lanes_store(float *to, lanes values) {
    _mm256_storeu_ps(to, values);
}

LANES_INLINE lanes lanes_all(float value) {
    return _mm256_set1_ps(value);
}

/* The instruction gives its second operand when either is NaN, and so loses a NaN in the first.
 * The unordered comparison gives all ones in just those lanes, and all ones is itself a NaN. */
LANES_INLINE lanes lanes_max2(lanes a, lanes b) {
    return _mm256_or_ps(_mm256_max_ps(a, b), _mm256_cmp_ps(a, b, _CMP_UNORD_Q));
}

/* A NaN in c is a second operand, which the instruction keeps. Only a and b need comparing. */
LANES_INLINE lanes lanes_max3(lanes a, lanes b, lanes c) {
    return _mm256_or_ps(_mm256_max_ps(_mm256_max_ps(a, b), c), _mm256_cmp_ps(a, b, _CMP_UNORD_Q));
}

LANES_INLINE lanes quads_load(const float *from, size_t step) {
    return _mm256_loadu2_m128(from + step, from);
}

LANES_INLINE lanes quads_evens(lanes a, lanes b) {
    return _mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0));
}

LANES_INLINE lanes quads_odds(lanes a, lanes b) {
    return _mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1));
}

/* The two shuffles above work within each half of a vector, and so leave the four pairs of floats
 * in the order 0, 2, 1, 3. */
LANES_INLINE lanes pairs_in_order(lanes shuffled) {
    return _mm256_castpd_ps(
        _mm256_permute4x64_pd(_mm256_castps_pd(shuffled), _MM_SHUFFLE(3, 1, 2, 0)));
}

LANES_INLINE lanes lanes_evens(lanes a, lanes b) {
    return pairs_in_order(quads_evens(a, b));
}

LANES_INLINE lanes lanes_odds(lanes a, lanes b) {
    return pairs_in_order(quads_odds(a, b));
}

/* Seen as unsigned, a negative position is huge, so one comparison tests both ends. */
LANES_INLINE lanes lanes_inside(lanes values, int32_t x, int32_t width, float filler) {
    __m256i at = _mm256_add_epi32(_mm256_set1_epi32(x), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    __m256i outside = _mm256_cmpeq_epi32(_mm256_max_epu32(at, _mm256_set1_epi32(width)), at);
    return _mm256_blendv_ps(values, lanes_all(filler), _mm256_castsi256_ps(outside));
}

LANES_INLINE doubles doubles_load(const float *from) {
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
}

LANES_INLINE doubles doubles_low(lanes values) {
    return _mm256_cvtps_pd(_mm256_castps256_ps128(values));
}

LANES_INLINE doubles doubles_high(lanes values) {
    return _mm256_cvtps_pd(_mm256_extractf128_ps(values, 1));
}

LANES_INLINE doubles doubles_sqrt(doubles values) {
    return _mm256_sqrt_pd(values);
}

LANES_INLINE lanes lanes_rounded(doubles low, doubles high) {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

#include "pooling/kernels/choose.h"

mxr_pool_kernel *mxr_pool_avx2_kernel(const mxr_pool_plan *plan) {
    return choose_kernel(plan);
}
#endif
