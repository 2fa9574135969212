/**
 * \file
 * \brief Kernels for NCHW, where a vector holds neighbouring outputs of one row.
 *
 * The planes of a network shrink to 7 cells across, so a scalar loop for the ends of each row
 * would do most of the work. Instead a vector is allowed to run off its row. On the input side it
 * then picks up cells of the neighbouring row, which are masked if a wanted window would use them.
 * On the output side it spills into the next row, which is written afterwards.
 *
 * That is harmless everywhere but at the two ends of the arrays. The few rows whose vectors would
 * leave an array go to the reference, so nothing outside is ever read or written.
 *
 * Each kernel is the same loop, inlined with its window and stride as constants.
 */
#ifndef MXREF_POOLING_KERNELS_PLANES_H
#define MXREF_POOLING_KERNELS_PLANES_H

#include "pooling/kernels/lanes.h"

#include <math.h>

enum {
    FLOATS_IN_A_CACHE_LINE = 16
};

/** \brief The constants that tell one kernel from another. */
typedef struct form {
    mxr_pool_type type; /**< MAX or AVG. */
    int32_t window;     /**< Its side: 2 or 3. */
    int32_t stride;     /**< Along x: 1 or 2. */
} form;

/** \brief The input rows under one row of windows. */
typedef struct band {
    const float *rows[3]; /**< Where each starts. At a border the last is repeated. */
    size_t count;         /**< How many are distinct. */
    int32_t width;        /**< Cells in each. */
} band;

/** \brief The maximum down each column from `x`, which a repeated row cannot change. */
LANES_INLINE lanes column_max(const band *in, form is, int32_t x, bool masked) {
    lanes top = lanes_load(in->rows[0] + x);
    lanes next = lanes_load(in->rows[1] + x);
    lanes best =
        is.window == 2 ? lanes_max2(top, next) : lanes_max3(top, next, lanes_load(in->rows[2] + x));
    return masked ? lanes_inside(best, x, in->width, -INFINITY) : best;
}

/** \brief MAX of the windows that start at `x` and at each stride after it. */
LANES_INLINE lanes strip_max(const band *in, form is, int32_t x, bool masked) {
    lanes left = column_max(in, is, x, masked);
    if (is.stride == 1) {
        return lanes_max3(left, column_max(in, is, x + 1, masked),
                          column_max(in, is, x + 2, masked));
    }
    lanes right = column_max(in, is, x + LANES, masked);
    if (is.window == 2) return lanes_max2(lanes_evens(left, right), lanes_odds(left, right));
    lanes third =
        lanes_odds(column_max(in, is, x + 1, masked), column_max(in, is, x + 1 + LANES, masked));
    return lanes_max3(lanes_evens(left, right), lanes_odds(left, right), third);
}

/** \brief Adds three neighbours in the reference's order. A masked cell adds an exact 0. */
LANES_INLINE wide add_across(const float *row, int32_t x, int32_t width, bool masked) {
    wide cells[3];
    UNROLLED for (int32_t i = 0; i < 3; i++) {
        const float *at = row + x + i;
        cells[i] =
            masked ? wide_from(lanes_inside(lanes_load(at), x + i, width, 0)) : wide_load(at);
    }
    return wide_add(wide_add(cells[0], cells[1]), cells[2]);
}

/** \brief AVG of 3x3 windows with strides of 1. They cannot overhang, so D is 9 or the cells. */
LANES_INLINE lanes strip_mean(const band *in, bool exclude_padding, int32_t x, bool masked) {
    wide total = add_across(in->rows[0], x, in->width, masked);
    for (size_t row = 1; row < in->count; row++)
        total = wide_add(total, add_across(in->rows[row], x, in->width, masked));
    if (!exclude_padding) return wide_scaled(total, 1.0 / 9);

    lanes columns = lanes_all(0);
    UNROLLED for (int32_t i = 0; i < 3; i++) {
        columns += lanes_inside(lanes_all(1), x + i, in->width, 0);
    }
    wide cells = wide_from(columns * (float)in->count);
    return wide_round((wide){total.low * (1 / cells.low), total.high * (1 / cells.high)});
}

LANES_INLINE lanes strip(const mxr_pool_plan *plan, const band *in, form is, int32_t x,
                         bool masked) {
    return is.type == MXR_POOL_MAX ? strip_max(in, is, x, masked)
                                   : strip_mean(in, plan->exclude_padding, x, masked);
}

/** \brief Writes one output row, rounded up to whole vectors. */
LANES_INLINE void pool_row(const mxr_pool_plan *plan, const band *in, form is, float *output) {
    const int32_t outputs = (int32_t)plan->x.output;
    const int32_t before = (int32_t)plan->x.before;
    const int32_t row_reach = (outputs - 1) * is.stride - before + is.window;
    /* If even the last window ends inside the row, only unwanted lanes can see beyond it. */
    const int32_t last_unmasked =
        row_reach <= in->width ? INT32_MAX : in->width - is.window - (LANES - 1) * is.stride;
    for (int32_t done = 0; done < outputs; done += LANES) {
        int32_t x = done * is.stride - before;
        /* The upper rows were the last band's lower ones, and are in the cache already. */
        for (int32_t row = is.window - is.stride; row < is.window; row++)
            for (int32_t line = 0; line < LANES * is.stride; line += FLOATS_IN_A_CACHE_LINE)
                fetch_ahead(in->rows[row] + x + line);
        fetch_ahead(output + done);
        lanes_store(output + done, x < 0 || x > last_unmasked ? strip(plan, in, is, x, true)
                                                              : strip(plan, in, is, x, false));
    }
}

LANES_INLINE void pool_planes(const mxr_pool_plan *shared, form is, const float *input,
                              float *output) {
    const mxr_pool_plan plan = *shared;
    const size_t width = (size_t)plan.x.input;
    const size_t plane = width * (size_t)plan.y.input;
    const float *input_end = input + plan.images * plane;
    const float *output_end = output + plan.images * (size_t)(plan.x.output * plan.y.output);
    const int64_t stored = (plan.x.output + LANES - 1) / LANES * LANES;
    const int64_t loaded = stored * is.stride - plan.x.before + is.window - 1;

    for (const float *image = input; image < input_end; image += plane) {
        for (int64_t y = 0; y < plan.y.output; y++, output += plan.x.output) {
            const mxr_pool_span rows = mxr_pool_span_at(&plan.y, y);
            const float *top = image + rows.first * width;
            const float *bottom = top + (rows.cells - 1) * width;
            if (top - input < plan.x.before || input_end - bottom < loaded ||
                output_end - output < stored) {
                mxr_pool_reference_row(shared, image, y, output);
                continue;
            }
            const band in = {
                {top, rows.cells > 1 ? top + width : top, bottom}, rows.cells, (int32_t)width};
            pool_row(&plan, &in, is, output);
        }
    }
}

LANES_TARGET static void max_2_by_2(const mxr_pool_plan *plan, const float *input, float *output) {
    pool_planes(plan, (form){MXR_POOL_MAX, 2, 2}, input, output);
}

LANES_TARGET static void max_3_by_2(const mxr_pool_plan *plan, const float *input, float *output) {
    pool_planes(plan, (form){MXR_POOL_MAX, 3, 2}, input, output);
}

LANES_TARGET static void max_3_by_1(const mxr_pool_plan *plan, const float *input, float *output) {
    pool_planes(plan, (form){MXR_POOL_MAX, 3, 1}, input, output);
}

LANES_TARGET static void mean_3_by_1(const mxr_pool_plan *plan, const float *input, float *output) {
    pool_planes(plan, (form){MXR_POOL_AVG, 3, 1}, input, output);
}

#endif
