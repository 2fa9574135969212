/**
 * \file
 * \brief Where the windows lie along one axis.
 */
#ifndef MXREF_POOLING_GEOMETRY_H
#define MXREF_POOLING_GEOMETRY_H

#include <mxref/pooling.h>

/**
 * \brief One axis of a layer, with the letters that the specification uses.
 *
 * Each number fits 32 bits. They are held wider, and signed, so that a sum of them cannot wrap and
 * a position in the leading padding is simply negative.
 */
typedef struct mxr_pool_axis {
    int64_t input;  /**< n, the input's extent. */
    int64_t window; /**< k. */
    int64_t stride; /**< s. */
    int64_t before; /**< a, the padding before the input. */
    int64_t after;  /**< b, the padding after it. */
    int64_t output; /**< m, the number of windows. */
} mxr_pool_axis;

/** \brief What one window covers along one axis. */
typedef struct mxr_pool_span {
    size_t first;    /**< The first input position. */
    size_t cells;    /**< How many input positions; at least 1. */
    int64_t covered; /**< How many positions, counting padding but not overhang. */
} mxr_pool_span;

/** \brief Checks a layer as mxr_pool_output_shape() does, and gives its two axes as well. */
MXR_MUST_USE mxr_status mxr_pool_geometry(const mxr_tensor_shape *src,
                                          const mxr_pooling_layer_info *info, mxr_pool_axis *x,
                                          mxr_pool_axis *y, mxr_tensor_shape *dst,
                                          mxr_error *error);

static inline int64_t mxr_pool_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/**
 * \brief Locates window `index` of a checked axis.
 *
 * The window is cut twice: at the end of the padding, which gives what it covers, and at the ends
 * of the input, which gives its cells.
 *
 * \meets{POOL-WINDOW}
 */
static inline mxr_pool_span mxr_pool_span_at(const mxr_pool_axis *axis, int64_t index) {
    int64_t start = index * axis->stride - axis->before;
    int64_t end = mxr_pool_least(start + axis->window, axis->input + axis->after);
    int64_t first = start < 0 ? 0 : start;
    return (mxr_pool_span){.first = (size_t)first,
                           .cells = (size_t)(mxr_pool_least(end, axis->input) - first),
                           .covered = end - start};
}

#endif
