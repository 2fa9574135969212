/**
 * \file
 * \brief How many windows a layer has, and whether it makes sense at all.
 *
 * Frameworks agree on pooling until the stride does not divide the input. Take five cells, a window
 * of 2, a stride of 2, one cell of padding on each side, and CEIL:
 *
 *     . 1 2 3 4 5 .
 *     [ ] [ ] [ ] [ ]
 *
 * Rounding up asks for four windows, but the fourth holds padding and overhang only, and has no
 * maximum. ACL 17.09 drops it; its later releases keep it and fill it with NaN or a neighbour.
 *
 * This file drops it, and refuses any layer that would still have such a window. That gives the
 * invariant on which the operator and its kernels rest: **every window holds an input cell**.
 * Windows only move forward, so it is enough to look at the first and the last.
 */
#include "pooling/geometry.h"

#include "core/fail.h"

#include <inttypes.h>

/**
 * \brief Tells whether the last window begins at or after the end of the input.
 *
 * Both positions are counted from the start of the leading padding.
 *
 * \meets{POOL-LAST-WINDOW}
 */
static bool last_window_is_empty(const mxr_pool_axis *axis) {
    return (axis->output - 1) * axis->stride >= axis->input + axis->before;
}

/**
 * \brief Fills in the axis's output extent, or returns the reason why it has none.
 *
 * The division is in integers. Upstream's is in float32, which miscounts from about 12 million.
 *
 * \meets{POOL-SIZE}
 * \meets{POOL-VALID}
 */
static const char *count_windows(mxr_pool_axis *axis, mxr_pool_rounding round) {
    if (axis->input == 0 || axis->window == 0 || axis->stride == 0)
        return "the extent, the window and the stride must each be at least 1";
    int64_t span = axis->input + axis->before + axis->after - axis->window;
    if (span < 0) return "the window is larger than the padded input";
    if (axis->before >= axis->window) return "the first window holds only padding";
    int64_t round_up = round == MXR_POOL_CEIL ? axis->stride - 1 : 0;
    axis->output = (span + round_up) / axis->stride + 1;
    if (last_window_is_empty(axis)) axis->output--;
    return last_window_is_empty(axis) ? "the last window holds only padding" : NULL;
}

/** \brief Counts an axis's windows, and puts its numbers into the message if that fails. */
static mxr_status settle(mxr_pool_axis *axis, char name, mxr_pool_rounding round,
                         mxr_error *error) {
    const char *fault = count_windows(axis, round);
    if (fault)
        return mxr_fail(error, MXR_INVALID_ARGUMENT,
                        "cannot pool along %c with extent %" PRId64 ", window %" PRId64
                        ", stride %" PRId64 " and pads %" PRId64 " and %" PRId64 ": %s",
                        name, axis->input, axis->window, axis->stride, axis->before, axis->after,
                        fault);
    return MXR_OK;
}

/**
 * \brief Restates a global layer as the ordinary one that it stands for.
 * \meets{POOL-GLOBAL}
 */
static mxr_pooling_layer_info spell_out(mxr_pooling_layer_info info, const mxr_tensor_shape *src) {
    if (info.global) {
        info.size_x = mxr_tensor_shape_extent(src, 0);
        info.size_y = mxr_tensor_shape_extent(src, 1);
        info.pad_stride = mxr_pad_stride_info_default();
    }
    return info;
}

/**
 * Pooling treats x and y in the same way and independently, so the layer is split into two axes and
 * each is counted on its own. The other extents, channels and images, pass through to the output
 * unchanged.
 */
mxr_status mxr_pool_geometry(const mxr_tensor_shape *src, const mxr_pooling_layer_info *info,
                             mxr_pool_axis *x, mxr_pool_axis *y, mxr_tensor_shape *dst,
                             mxr_error *error) {
    mxr_tensor_shape shape;
    MXR_TRY(mxr_tensor_shape_make(src->extents, src->length, &shape, error));
    const mxr_pooling_layer_info layer = spell_out(*info, src);
    const mxr_pad_stride_info *at = &layer.pad_stride;
    if (mxr_pooling_layer_info_name(&layer) == NULL || (unsigned)at->round > MXR_POOL_CEIL)
        return mxr_fail(error, MXR_INVALID_ARGUMENT, "unknown pooling type (%d) or rounding (%d)",
                        (int)layer.type, (int)at->round);

    *x = (mxr_pool_axis){.input = mxr_tensor_shape_extent(src, 0),
                         .window = layer.size_x,
                         .stride = at->stride_x,
                         .before = at->pad_left,
                         .after = at->pad_right};
    *y = (mxr_pool_axis){.input = mxr_tensor_shape_extent(src, 1),
                         .window = layer.size_y,
                         .stride = at->stride_y,
                         .before = at->pad_top,
                         .after = at->pad_bottom};
    MXR_TRY(settle(x, 'x', at->round, error));
    MXR_TRY(settle(y, 'y', at->round, error));
    if (x->output > UINT32_MAX || y->output > UINT32_MAX)
        return mxr_fail(error, MXR_OVERFLOW,
                        "a pooled plane of %" PRId64 "x%" PRId64 " has an extent above 2^32 - 1",
                        x->output, y->output);

    *dst = shape;
    dst->length = shape.length < 2 ? 2 : shape.length;
    dst->extents[0] = (uint32_t)x->output;
    dst->extents[1] = (uint32_t)y->output;
    return MXR_OK;
}

mxr_status mxr_pool_output_shape(const mxr_tensor_shape *src, const mxr_pooling_layer_info *info,
                                 mxr_tensor_shape *dst, mxr_error *error) {
    mxr_pool_axis x;
    mxr_pool_axis y;
    return mxr_pool_geometry(src, info, &x, &y, dst, error);
}
