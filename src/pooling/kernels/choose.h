/**
 * \file
 * \brief Brings in every kernel for one instruction set, and says which suits a job.
 */
#ifndef MXREF_POOLING_KERNELS_CHOOSE_H
#define MXREF_POOLING_KERNELS_CHOOSE_H

#include "pooling/kernels/descend.h"
#include "pooling/kernels/pixels.h"
#include "pooling/kernels/planes.h"
#include "pooling/kernels/slide.h"

static bool is_square(const mxr_pool_plan *plan, int64_t window, int64_t stride) {
    return plan->x.window == window && plan->y.window == window && plan->x.stride == stride &&
           plan->y.stride == stride;
}

static mxr_pool_kernel *for_planes(const mxr_pool_plan *plan) {
    /* Positions along a row are 32-bit lanes, and need room to run off its end. */
    if (plan->x.input > INT32_MAX / 2) return NULL;
    if (plan->type == MXR_POOL_AVG) return is_square(plan, 3, 1) ? mean_3_by_1 : NULL;
    if (is_square(plan, 2, 2)) return max_2_by_2;
    if (is_square(plan, 3, 2)) return max_3_by_2;
    return is_square(plan, 3, 1) ? max_3_by_1 : NULL;
}

static mxr_pool_kernel *for_pixels(const mxr_pool_plan *plan) {
    if (plan->depth < LANES) return NULL;
    const bool deep = plan->depth >= BLOCK;
    if (plan->type == MXR_POOL_AVG)
        return deep && plan->y.window == 3 && plan->y.stride == 1 ? mean_descending : mean_of_any;
    if (deep && is_square(plan, 3, 1)) return slide_by_1;
    return deep && is_square(plan, 3, 2) ? slide_by_2 : max_of_any;
}

/** \brief Returns NULL for the reference. No built-in network uses L2, so it has no kernel. */
static mxr_pool_kernel *choose_kernel(const mxr_pool_plan *plan) {
    if (plan->type == MXR_POOL_L2) return NULL;
    return plan->depth == 1 ? for_planes(plan) : for_pixels(plan);
}

#endif
