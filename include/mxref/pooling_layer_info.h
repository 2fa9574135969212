/**
 * \file
 * \ingroup pooling
 * \brief Arm Compute Library's PadStrideInfo and PoolingLayerInfo: what a pooling layer does.
 *
 * Both are plain values that hold any numbers; mxr_pool_output_shape() judges them against an
 * input. Every function here is thread-safe, and no pointer given to one may be NULL.
 */
#ifndef MXREF_POOLING_LAYER_INFO_H
#define MXREF_POOLING_LAYER_INFO_H

#include <mxref/api.h>

#include <stdbool.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup pooling
 * @{ */

/** Room for any printed #mxr_pad_stride_info: six numbers, five separators and a NUL. */
#define MXR_PAD_STRIDE_INFO_TEXT_SIZE 66

/** What becomes of the last cells of a row or column when the stride leaves some over. */
typedef enum mxr_pool_rounding {
    MXR_POOL_FLOOR = 0, /**< They are left out. */
    MXR_POOL_CEIL       /**< One more window covers them and overhangs the edge. */
} mxr_pool_rounding;

/** How the cells under a window become one number. */
typedef enum mxr_pool_type {
    MXR_POOL_MAX = 0, /**< The largest. */
    MXR_POOL_AVG,     /**< The mean. */
    MXR_POOL_L2       /**< The root mean square, not the Euclidean norm. */
} mxr_pool_type;

/** Where the windows lie. A stride has no default: 0 is refused when the value is used. */
typedef struct mxr_pad_stride_info {
    uint32_t stride_x;       /**< Columns from one window to the next. */
    uint32_t stride_y;       /**< Rows from one window to the next. */
    uint32_t pad_left;       /**< Columns of padding before the input. */
    uint32_t pad_right;      /**< Columns of padding after it. */
    uint32_t pad_top;        /**< Rows of padding above it. */
    uint32_t pad_bottom;     /**< Rows of padding below it. */
    mxr_pool_rounding round; /**< How the number of windows is rounded. */
} mxr_pad_stride_info;

/** A pooling layer, apart from the tensor that it is applied to. */
typedef struct mxr_pooling_layer_info {
    mxr_pool_type type;             /**< The reduction. */
    uint32_t size_x;                /**< The window's width. */
    uint32_t size_y;                /**< The window's height. */
    mxr_pad_stride_info pad_stride; /**< Where the windows lie. */
    bool exclude_padding;           /**< AVG and L2 divide by the number of input cells alone. */
    bool global; /**< One window covers each plane; the sizes and #pad_stride are ignored. */
    uint64_t reserved[4]; /**< Zeros: \ref growth "room to grow". */
} mxr_pooling_layer_info;

/** \brief Returns upstream's default: strides of 1, no padding, #MXR_POOL_FLOOR. */
MXR_API mxr_pad_stride_info mxr_pad_stride_info_default(void);

/** \brief Upstream's constructor: `pad_x` goes left and right, `pad_y` above and below. */
MXR_API mxr_pad_stride_info mxr_pad_stride_info_make(uint32_t stride_x, uint32_t stride_y,
                                                     uint32_t pad_x, uint32_t pad_y,
                                                     mxr_pool_rounding round);

/**
 * \brief Prints strides and pads as `2,2;1,1`, or with all four pads if opposite ones differ.
 * \param[out] text Receives a NUL-terminated string.
 * \return `text`.
 */
MXR_API char *mxr_pad_stride_info_format(const mxr_pad_stride_info *info,
                                         char text[MXR_PAD_STRIDE_INFO_TEXT_SIZE]);

/** \brief Returns upstream's default: MAX over 2x2 windows, with a stride of 1 rather than 2. */
MXR_API mxr_pooling_layer_info mxr_pooling_layer_info_default(void);

/** \brief Upstream's constructor: a square window of side `size`, with padding counted. */
MXR_API mxr_pooling_layer_info mxr_pooling_layer_info_make(mxr_pool_type type, uint32_t size,
                                                           mxr_pad_stride_info pad_stride);

/**
 * \brief Returns how `info` prints: the static string `MAX`, `AVG` or `L2`.
 *
 * The result is NULL if the type is no #mxr_pool_type.
 */
MXR_API const char *mxr_pooling_layer_info_name(const mxr_pooling_layer_info *info);

/** @} */

MXR_END_DECLS

#endif
