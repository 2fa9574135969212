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
#include "pooling/kernels/kernels.h"
#include "pooling/kernels/lanes.h"

#include <math.h>

#ifdef LANES

/** How many bytes ahead of the loads to prefetch; the hardware's own guess stops at each page. */
enum {
    AHEAD = 6144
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
LANES_INLINE lanes window_max(const band *in, form is, int32_t x, bool masked) {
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

/** \brief Adds three columns from `x` in the reference's order; a masked cell adds an exact 0. */
LANES_INLINE wide add_across(const lanes cells[3], int32_t x, int32_t width, bool masked) {
    wide terms[3];
#pragma GCC unroll 3
    for (int32_t i = 0; i < 3; i++)
        terms[i] = wide_from(masked ? lanes_inside(cells[i], x + i, width, 0) : cells[i]);
    return wide_add(wide_add(terms[0], terms[1]), terms[2]);
}

/** \brief AVG of 3x3 windows with both strides 1, which cannot overhang: D is 9 or the cells. */
LANES_INLINE lanes window_mean(const band *in, bool exclude_padding, int32_t x, bool masked) {
    wide total = wide_all(0);
    for (size_t row = 0; row < in->count; row++) {
        const float *at = in->rows[row] + x;
        const lanes cells[3] = {lanes_load(at), lanes_load(at + 1), lanes_load(at + 2)};
        total = wide_add(total, add_across(cells, x, in->width, masked));
    }
    if (!exclude_padding) return wide_quotient(total, wide_all(9));
    const lanes ones[3] = {lanes_all(1), lanes_all(1), lanes_all(1)};
    wide columns = add_across(ones, x, in->width, masked);
    return wide_quotient(total, wide_multiply(columns, wide_all((double)in->count)));
}

LANES_INLINE lanes windows(const mxr_pool_plan *plan, const band *in, form is, int32_t x,
                           bool masked) {
    return is.type == MXR_POOL_MAX ? window_max(in, is, x, masked)
                                   : window_mean(in, plan->exclude_padding, x, masked);
}

/** \brief Writes one output row, rounded up to whole vectors. */
LANES_INLINE void pool_row(const mxr_pool_plan *plan, const band *in, form is, float *output) {
    const int32_t outputs = (int32_t)plan->x.output;
    const int32_t before = (int32_t)plan->x.before;
    const int32_t row_reach = ((outputs - 1) * is.stride) - before + is.window;
    /* If even the last window ends inside the row, only unwanted lanes can see beyond it. */
    const int32_t last_unmasked =
        row_reach <= in->width ? INT32_MAX : in->width - is.window - ((LANES - 1) * is.stride);
    for (int32_t done = 0; done < outputs; done += LANES) {
        int32_t x = (done * is.stride) - before;
        for (int32_t row = is.window - is.stride; row < is.window; row++)
            mxr_pool_prefetch(in->rows[row] + x, AHEAD);
        lanes_store(output + done, x < 0 || x > last_unmasked ? windows(plan, in, is, x, true)
                                                              : windows(plan, in, is, x, false));
    }
}

LANES_INLINE void pool_planes(const mxr_pool_plan *shared, form is, const float *input,
                              float *output) {
    /* A vector store may alias anything, so only a private copy of the plan stays in registers. */
    const mxr_pool_plan plan = *shared;
    const size_t width = (size_t)plan.x.input;
    const size_t plane = width * (size_t)plan.y.input;
    const float *input_end = input + (plan.images * plane);
    const float *output_end = output + (plan.images * (size_t)(plan.x.output * plan.y.output));
    const int64_t stored = (plan.x.output + LANES - 1) / LANES * LANES;
    const int64_t loaded = (stored * is.stride) - plan.x.before + is.window - 1;

    for (const float *image = input; image < input_end; image += plane) {
        for (int64_t y = 0; y < plan.y.output; y++, output += plan.x.output) {
            const mxr_pool_span rows = mxr_pool_span_at(&plan.y, y);
            const float *top = image + (rows.first * width);
            const float *bottom = top + ((rows.cells - 1) * width);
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

LANES_FUNCTION static void max_2_by_2(const mxr_pool_plan *plan, const float *input,
                                      float *output) {
    pool_planes(plan, (form){MXR_POOL_MAX, 2, 2}, input, output);
}

LANES_FUNCTION static void max_3_by_2(const mxr_pool_plan *plan, const float *input,
                                      float *output) {
    pool_planes(plan, (form){MXR_POOL_MAX, 3, 2}, input, output);
}

LANES_FUNCTION static void max_3_by_1(const mxr_pool_plan *plan, const float *input,
                                      float *output) {
    pool_planes(plan, (form){MXR_POOL_MAX, 3, 1}, input, output);
}

LANES_FUNCTION static void mean_3_by_1(const mxr_pool_plan *plan, const float *input,
                                       float *output) {
    pool_planes(plan, (form){MXR_POOL_AVG, 3, 1}, input, output);
}

mxr_pool_kernel *mxr_pool_plane_kernel(const mxr_pool_plan *plan) {
    static const struct {
        form is;
        mxr_pool_kernel *kernel;
    } kernels[] = {
        {{MXR_POOL_MAX, 2, 2}, max_2_by_2},
        {{MXR_POOL_MAX, 3, 2}, max_3_by_2},
        {{MXR_POOL_MAX, 3, 1}, max_3_by_1},
        {{MXR_POOL_AVG, 3, 1}, mean_3_by_1},
    };
    /* Positions along a row are 32-bit lanes, with room to spare for running off its end. */
    if (plan->x.input > INT32_MAX / 2 || plan->x.window != plan->y.window ||
        plan->x.stride != plan->y.stride)
        return NULL;
    for (size_t i = 0; i < sizeof kernels / sizeof kernels[0]; i++) {
        const form is = kernels[i].is;
        if (plan->type == is.type && plan->x.window == is.window && plan->x.stride == is.stride)
            return kernels[i].kernel;
    }
    return NULL;
}

#endif
