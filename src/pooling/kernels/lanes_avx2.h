/**
 * \file
 * \brief The vocabulary of lanes.h in AVX2.
 */
#ifndef MXREF_POOLING_KERNELS_LANES_AVX2_H
#define MXREF_POOLING_KERNELS_LANES_AVX2_H

#include "core/simd.h"

#include <immintrin.h>
#include <stdint.h>

#define LANES 8
#define LANES_FUNCTION MXR_TARGET_AVX2
#define LANES_INLINE LANES_FUNCTION __attribute__((always_inline)) static inline

typedef __m256 lanes;

typedef struct wide {
    __m256d low, high;
} wide;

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

/* A NaN in c is a second operand and survives unaided, so one comparison still does. */
LANES_INLINE lanes lanes_max3(lanes a, lanes b, lanes c) {
    return _mm256_or_ps(_mm256_max_ps(_mm256_max_ps(a, b), c), _mm256_cmp_ps(a, b, _CMP_UNORD_Q));
}

/* A shuffle works within each half of a vector, and leaves pairs in the order 0, 2, 1, 3. */
LANES_INLINE lanes pairs_in_order(lanes shuffled) {
    return _mm256_castpd_ps(
        _mm256_permute4x64_pd(_mm256_castps_pd(shuffled), _MM_SHUFFLE(3, 1, 2, 0)));
}

LANES_INLINE lanes lanes_evens(lanes a, lanes b) {
    return pairs_in_order(_mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)));
}

LANES_INLINE lanes lanes_odds(lanes a, lanes b) {
    return pairs_in_order(_mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1)));
}

/* Seen as unsigned, a negative position is huge, so one comparison tests both ends. */
LANES_INLINE lanes lanes_inside(lanes values, int32_t x, int32_t width, float filler) {
    __m256i at = _mm256_add_epi32(_mm256_set1_epi32(x), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    __m256i outside = _mm256_cmpeq_epi32(_mm256_max_epu32(at, _mm256_set1_epi32(width)), at);
    return _mm256_blendv_ps(values, lanes_all(filler), _mm256_castsi256_ps(outside));
}

LANES_INLINE wide wide_from(lanes values) {
    return (wide){_mm256_cvtps_pd(_mm256_castps256_ps128(values)),
                  _mm256_cvtps_pd(_mm256_extractf128_ps(values, 1))};
}

LANES_INLINE wide wide_all(double value) {
    return (wide){_mm256_set1_pd(value), _mm256_set1_pd(value)};
}

LANES_INLINE wide wide_add(wide a, wide b) {
    return (wide){_mm256_add_pd(a.low, b.low), _mm256_add_pd(a.high, b.high)};
}

LANES_INLINE wide wide_multiply(wide a, wide b) {
    return (wide){_mm256_mul_pd(a.low, b.low), _mm256_mul_pd(a.high, b.high)};
}

LANES_INLINE lanes wide_quotient(wide a, wide b) {
    return _mm256_set_m128(_mm256_cvtpd_ps(_mm256_div_pd(a.high, b.high)),
                           _mm256_cvtpd_ps(_mm256_div_pd(a.low, b.low)));
}

#endif
