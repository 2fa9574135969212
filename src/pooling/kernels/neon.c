/**
 * \file
 * \brief The pooling kernels in AArch64's NEON: the vocabulary of lanes.h, for four floats.
 */
#include "pooling/kernels/kernels.h"

#ifdef MXR_HAVE_NEON
#include <arm_neon.h>

#define LANES_TARGET /* Every AArch64 processor has NEON. */

enum {
    LANES = 4
};
typedef float32x4_t lanes;
typedef float64x2_t doubles;

LANES_INLINE lanes lanes_load(const float *from) {
    return vld1q_f32(from);
}

LANES_INLINE void lanes_store(float *to, lanes values) {
    vst1q_f32(to, values);
}

LANES_INLINE lanes lanes_all(float value) {
    return vdupq_n_f32(value);
}

/* Unlike x86's, this instruction keeps a NaN in either operand. */
LANES_INLINE lanes lanes_max2(lanes a, lanes b) {
    return vmaxq_f32(a, b);
}

LANES_INLINE lanes lanes_max3(lanes a, lanes b, lanes c) {
    return vmaxq_f32(vmaxq_f32(a, b), c);
}

LANES_INLINE lanes lanes_evens(lanes a, lanes b) {
    return vuzp1q_f32(a, b);
}

LANES_INLINE lanes lanes_odds(lanes a, lanes b) {
    return vuzp2q_f32(a, b);
}

/* A vector is a single quad here. */
LANES_INLINE lanes quads_load(const float *from, size_t step) {
    (void)step;
    return lanes_load(from);
}
#define quads_evens lanes_evens
#define quads_odds lanes_odds

LANES_INLINE lanes lanes_inside(lanes values, int32_t x, int32_t width, float filler) {
    static const uint32_t steps[LANES] = {0, 1, 2, 3};
    uint32x4_t at = vaddq_u32(vdupq_n_u32((uint32_t)x), vld1q_u32(steps));
    return vbslq_f32(vcltq_u32(at, vdupq_n_u32((uint32_t)width)), values, lanes_all(filler));
}

LANES_INLINE doubles doubles_load(const float *from) {
    return vcvt_f64_f32(vld1_f32(from));
}

LANES_INLINE doubles doubles_low(lanes values) {
    return vcvt_f64_f32(vget_low_f32(values));
}

LANES_INLINE doubles doubles_high(lanes values) {
    return vcvt_high_f64_f32(values);
}

LANES_INLINE doubles doubles_sqrt(doubles values) {
    return vsqrtq_f64(values);
}

LANES_INLINE lanes lanes_rounded(doubles low, doubles high) {
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
}

#include "pooling/kernels/choose.h"

mxr_pool_kernel *mxr_pool_neon_kernel(const mxr_pool_plan *plan) {
    return choose_kernel(plan);
}
#endif
