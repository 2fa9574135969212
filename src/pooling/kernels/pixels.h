/**
 * \file
 * \brief The general kernels for NHWC, where a vector holds neighbouring channels of one pixel.
 *
 * All lanes then share one window, so borders need no masks and strides do not matter. Windows of
 * 2x2 and 3x3 cells are inlined with their sides as constants. Every other size, and so every
 * border, runs the same code with its loops left in.
 */
#ifndef MXREF_POOLING_KERNELS_PIXELS_H
#define MXREF_POOLING_KERNELS_PIXELS_H

#include "pooling/kernels/lanes.h"

/** \brief The pixels under one window. */
typedef struct patch {
    size_t columns;  /**< Pixels in a row. */
    size_t rows;     /**< Rows. */
    size_t depth;    /**< Floats from a pixel to the one on its right. */
    size_t row_step; /**< Floats from a pixel to the one below. */
} patch;

/** \brief Cells are taken in twos where possible, since three at a time cost no more than two. */
LANES_INLINE lanes row_max(const float *cell, patch in) {
    lanes best = lanes_load(cell);
    size_t column = 1;
    for (; column + 1 < in.columns; column += 2) {
        best = lanes_max3(best, lanes_load(cell + column * in.depth),
                          lanes_load(cell + (column + 1) * in.depth));
    }
    return column < in.columns ? lanes_max2(best, lanes_load(cell + column * in.depth)) : best;
}

LANES_INLINE lanes window_max(const float *corner, patch in) {
    lanes best = row_max(corner, in);
    size_t row = 1;
    for (; row + 1 < in.rows; row += 2) {
        best = lanes_max3(best, row_max(corner + row * in.row_step, in),
                          row_max(corner + (row + 1) * in.row_step, in));
    }
    return row < in.rows ? lanes_max2(best, row_max(corner + row * in.row_step, in)) : best;
}

/** \brief Both sums keep the reference's order, but for its leading additions to 0. */
LANES_INLINE wide row_sum(const float *cell, patch in) {
    wide total = wide_load(cell);
    UNROLLED for (size_t column = 1; column < in.columns; column++) {
        total = wide_add(total, wide_load(cell + column * in.depth));
    }
    return total;
}

LANES_INLINE lanes window_mean(const float *corner, patch in, double share) {
    wide total = row_sum(corner, in);
    UNROLLED for (size_t row = 1; row < in.rows; row++) {
        total = wide_add(total, row_sum(corner + row * in.row_step, in));
    }
    return wide_scaled(total, share);
}

/** \brief Writes all channels of one output pixel. */
LANES_INLINE void pool_pixel(mxr_pool_type type, const float *corner, patch in, double share,
                             float *output) {
    for (size_t done = 0; done < in.depth; done += LANES) {
        const size_t channel = next_channel(done, LANES, in.depth);
        const float *cells = corner + channel;
        /* Such windows seldom overlap, so every cell is new and memory is the limit. */
        if (in.columns == 2 && in.rows == 2) {
            UNROLLED for (size_t cell = 0; cell < 4; cell++) {
                fetch_ahead(cells + cell / 2 * in.row_step + cell % 2 * in.depth);
            }
            fetch_ahead(output + channel);
        }
        lanes_store(output + channel,
                    type == MXR_POOL_MAX ? window_max(cells, in) : window_mean(cells, in, share));
    }
}

/** \brief Writes `count` neighbouring output pixels, whose windows have the same size. */
LANES_INLINE void pool_run(const mxr_pool_plan *plan, mxr_pool_type type, const float *corner,
                           patch in, double share, size_t count, float *output) {
    const size_t step = (size_t)plan->x.stride * in.depth;
    for (size_t i = 0; i < count; i++)
        pool_pixel(type, corner + i * step, in, share, output + i * in.depth);
}

/** \brief Writes one output row. Its uncut windows form one run, and each cut one its own. */
LANES_INLINE void pool_pixel_row(const mxr_pool_plan *plan, mxr_pool_type type, const float *image,
                                 mxr_pool_span rows, float *output) {
    const mxr_pool_axis *across = &plan->x;
    const size_t depth = plan->depth, row_step = (size_t)across->input * depth;
    const int64_t last_uncut = (across->input + across->before - across->window) / across->stride;
    for (int64_t x = 0; x < across->output;) {
        const mxr_pool_span columns = mxr_pool_span_at(across, x);
        const size_t count =
            columns.cells == (size_t)across->window ? (size_t)(last_uncut - x) + 1 : 1;
        const float *corner = image + rows.first * row_step + columns.first * depth;
        const double share = mxr_pool_share(plan, columns, rows);
        const patch in = {columns.cells, rows.cells, depth, row_step};
        if (in.columns == 2 && in.rows == 2)
            pool_run(plan, type, corner, (patch){2, 2, depth, row_step}, share, count, output);
        else if (in.columns == 3 && in.rows == 3)
            pool_run(plan, type, corner, (patch){3, 3, depth, row_step}, share, count, output);
        else
            pool_run(plan, type, corner, in, share, count, output);
        x += (int64_t)count;
        output += count * depth;
    }
}

LANES_INLINE void pool_pixels(mxr_pool_plan plan, mxr_pool_type type, const float *input,
                              float *output) {
    for (size_t image = 0; image < plan.images; image++) {
        for (int64_t y = 0; y < plan.y.output; y++) {
            pool_pixel_row(&plan, type, input, mxr_pool_span_at(&plan.y, y), output);
            output += (size_t)plan.x.output * plan.depth;
        }
        input += (size_t)(plan.x.input * plan.y.input) * plan.depth;
    }
}

LANES_TARGET static void max_of_any(const mxr_pool_plan *plan, const float *input, float *output) {
    pool_pixels(*plan, MXR_POOL_MAX, input, output);
}

LANES_TARGET static void mean_of_any(const mxr_pool_plan *plan, const float *input, float *output) {
    pool_pixels(*plan, MXR_POOL_AVG, input, output);
}

#endif
