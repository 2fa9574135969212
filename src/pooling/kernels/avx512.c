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
    LANES = 16,
    REGISTERS = 32
};
typedef __m512 lanes;
typedef struct wide {
    __m512d low, high;
} wide;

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

LANES_INLINE wide wide_load(const float *from) {
    return (wide){_mm512_cvtps_pd(_mm256_loadu_ps(from)),
                  _mm512_cvtps_pd(_mm256_loadu_ps(from + LANES / 2))};
}

LANES_INLINE wide wide_from(lanes values) {
    return (wide){_mm512_cvtps_pd(_mm512_castps512_ps256(values)),
                  _mm512_cvtps_pd((__m256)_mm512_extractf64x4_pd((__m512d)values, 1))};
}

LANES_INLINE lanes wide_round(wide values) {
    __m512d low = _mm512_castpd256_pd512((__m256d)_mm512_cvtpd_ps(values.low));
    return (lanes)_mm512_insertf64x4(low, (__m256d)_mm512_cvtpd_ps(values.high), 1);
}

#include "pooling/kernels/choose.h"

mxr_pool_kernel *mxr_pool_avx512_kernel(const mxr_pool_plan *plan) {
    /* A row that fits half a vector would leave the other half idle. */
    return plan->depth == 1 && plan->x.output <= LANES / 2 ? NULL : choose_kernel(plan);
}
#endif
