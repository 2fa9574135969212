/**
 * \file
 * \brief The pooling kernels. Internal, and safe to skip: reference.c defines every result.
 */
#ifndef MXREF_POOLING_KERNELS_KERNELS_H
#define MXREF_POOLING_KERNELS_KERNELS_H

#include "core/simd.h"
#include "pooling/reference.h"

/** \brief Pools a whole tensor as mxr_pool_reference() does, up to a zero's sign and a NaN's bits.
 */
typedef void mxr_pool_kernel(const mxr_pool_plan *plan, const float *input, float *output);

/** \brief Returns a kernel for a `plan` of depth 1, or NULL if there is none for its window. */
mxr_pool_kernel *mxr_pool_plane_kernel(const mxr_pool_plan *plan);

/** \brief Returns a kernel for a deeper `plan`, or NULL if there is none for its window. */
mxr_pool_kernel *mxr_pool_pixel_kernel(const mxr_pool_plan *plan);

/** \brief Returns the fastest way to carry out `plan` at a `level` that this processor has. */
static inline mxr_pool_kernel *mxr_pool_kernel_for(const mxr_pool_plan *plan, mxr_simd level) {
    mxr_pool_kernel *kernel = NULL;
#if defined MXR_HAVE_AVX2 || defined MXR_HAVE_NEON
    if (level != MXR_SIMD_PLAIN)
        kernel = plan->depth == 1 ? mxr_pool_plane_kernel(plan) : mxr_pool_pixel_kernel(plan);
#else
    (void)plan, (void)level;
#endif
    return kernel ? kernel : mxr_pool_reference;
}

/**
 * \brief Asks for the cache line `bytes` after `address`, in the second-level cache.
 *
 * A prefetch is a hint, not a read, and cannot fault. The sum is formed as an integer because it
 * may lie past the array, where C allows no pointer.
 */
static inline void mxr_pool_prefetch(const float *address, size_t bytes) {
    __builtin_prefetch((const void *)((uintptr_t)address + bytes), 0, 2); // NOLINT(*-int-to-ptr)
}

#endif
