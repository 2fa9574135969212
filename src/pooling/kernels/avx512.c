/**
 * \file
 * \brief The pooling kernels in AVX-512: the vocabulary of lanes.h, for sixteen floats.
 */
#include "pooling/kernels/kernels.h"

#ifdef MXR_HAVE_AVX2
#include <immintrin.h>
#include <math.h>

#define LANES_TARGET MXR_TARGET_AVX512

enum {
    LANES = 16
};
typedef __m512 lanes;
typedef __m512d doubles;

LANES_INLINE lanes lanes_load(const float *from) {
    return _mm512_loadu_ps(from);
}

LANES_INLINE void lanes_store(float *to, lanes values) {
    _mm512_storeu_ps(to, values);
}

LANES_INLINE lanes lanes_all(float value) {
    return _mm512_set1_ps(value);
}

/* As in AVX2, the instruction keeps a NaN only in its second operand. Here a mask lets the lanes
 * where it would be lost keep the first operand instead. */
LANES_INLINE lanes lanes_max2(lanes a, lanes b) {
    return _mm512_mask_max_ps(a, _mm512_cmp_ps_mask(a, a, _CMP_ORD_Q), a, b);
}

LANES_INLINE lanes lanes_max3(lanes a, lanes b, lanes c) {
    return _mm512_mask_max_ps(lanes_all(NAN), _mm512_cmp_ps_mask(a, b, _CMP_ORD_Q),
                              _mm512_max_ps(a, b), c);
}

/* Lane i holds first + i * step. */
LANES_INLINE __m512i counting(int32_t first, int32_t step) {
    typedef int32_t integers __attribute__((vector_size(sizeof(__m512i))));
    const integers index = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (__m512i)(first + index * step);
}

LANES_INLINE lanes quads_load(const float *from, size_t step) {
    lanes quads = _mm512_broadcast_f32x4(_mm_loadu_ps(from));
    quads = _mm512_insertf32x4(quads, _mm_loadu_ps(from + step), 1);
    quads = _mm512_insertf32x4(quads, _mm_loadu_ps(from + 2 * step), 2);
    return _mm512_insertf32x4(quads, _mm_loadu_ps(from + 3 * step), 3);
}

LANES_INLINE lanes quads_evens(lanes a, lanes b) {
    return _mm512_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0));
}

LANES_INLINE lanes quads_odds(lanes a, lanes b) {
    return _mm512_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1));
}

LANES_INLINE lanes lanes_evens(lanes a, lanes b) {
    return _mm512_permutex2var_ps(a, counting(0, 2), b);
}

LANES_INLINE lanes lanes_odds(lanes a, lanes b) {
    return _mm512_permutex2var_ps(a, counting(1, 2), b);
}

LANES_INLINE lanes lanes_inside(lanes values, int32_t x, int32_t width, float filler) {
    __mmask16 inside = _mm512_cmplt_epu32_mask(counting(x, 1), _mm512_set1_epi32(width));
    return _mm512_mask_blend_ps(inside, lanes_all(filler), values);
}

LANES_INLINE doubles doubles_load(const float *from) {
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
}

LANES_INLINE doubles doubles_low(lanes values) {
    return _mm512_cvtps_pd(_mm512_castps512_ps256(values));
}

LANES_INLINE doubles doubles_high(lanes values) {
    return _mm512_cvtps_pd((__m256)_mm512_extractf64x4_pd((__m512d)values, 1));
}

LANES_INLINE doubles doubles_sqrt(doubles values) {
    return _mm512_sqrt_pd(values);
}

LANES_INLINE lanes lanes_rounded(doubles low, doubles high) {
    __m512d lower_half = _mm512_castpd256_pd512((__m256d)_mm512_cvtpd_ps(low));
    return (lanes)_mm512_insertf64x4(lower_half, (__m256d)_mm512_cvtpd_ps(high), 1);
}

#include "pooling/kernels/choose.h"

mxr_pool_kernel *mxr_pool_avx512_kernel(const mxr_pool_plan *plan) {
    /* A row that fits half a vector would leave the other half idle. */
    const bool is_narrow = plan->depth == 1 && plan->x.output <= LANES / 2 && !is_global(plan);
    return is_narrow ? NULL : choose_kernel(plan);
}
#endif
