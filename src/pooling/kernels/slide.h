/**
 * \file
 * \brief The NHWC kernel for MAX over 3x3 windows, which overlap.
 *
 * Taken one at a time, such windows load each cell up to nine times, and the cache is the limit.
 * Instead a few vectors of channels slide along a row of windows. Each column of three cells is
 * reduced once and stays in a register for as long as a window needs it. With registers to spare,
 * two rows of windows slide together and share their middle rows.
 *
 * A position outside the input is moved to the nearest edge. That cell is in the window anyway,
 * and counting it twice cannot change a maximum.
 */
#ifndef MXREF_POOLING_KERNELS_SLIDE_H
#define MXREF_POOLING_KERNELS_SLIDE_H

#include "pooling/kernels/lanes.h"

/** Rows of windows that slide together. Each keeps two columns, in half of the registers. */
enum {
    STACKED = REGISTERS / 2 / (2 * ABREAST)
};

/** \brief Moves a position in the padding to the nearest cell of the input. */
LANES_INLINE size_t nearest(int64_t position, const mxr_pool_axis *axis) {
    return position < 0 ? 0 : (size_t)mxr_pool_least(position, axis->input - 1);
}

/**
 * \brief Gives the maximum of one column of three cells, for the row of windows numbered `level`.
 *
 * The cells that two stacked rows share come first, so the compiler can combine those only once.
 */
LANES_INLINE lanes down(const float *const *rows, size_t at, int level, int stride) {
    const float *const *own = rows + (ptrdiff_t)level * stride;
    return lanes_max3(lanes_load(own[1] + at), lanes_load(own[level ? 0 : 2] + at),
                      lanes_load(own[level ? 2 : 0] + at));
}

/** \brief Writes #ABREAST vectors of channels, from `channel`, in `levels` rows of output. */
LANES_INLINE void slide(const mxr_pool_plan *plan, const float *const *rows, size_t channel,
                        int levels, int stride, float *output) {
    const size_t depth = plan->depth, output_row = (size_t)plan->x.output * depth;
    const size_t second = nearest(1 - plan->x.before, &plan->x) * depth + channel;
    lanes left[STACKED][ABREAST], middle[STACKED][ABREAST];
    UNROLLED for (int level = 0; level < levels; level++) {
        UNROLLED for (size_t v = 0; v < ABREAST; v++) {
            left[level][v] = down(rows, channel + v * LANES, level, stride);
            middle[level][v] = down(rows, second + v * LANES, level, stride);
        }
    }
    for (int64_t x = 0; x < plan->x.output; x++, output += depth) {
        const int64_t start = x * stride - plan->x.before;
        const size_t at_middle = nearest(start + 1, &plan->x) * depth + channel;
        const size_t at_right = nearest(start + 2, &plan->x) * depth + channel;
        lanes best[STACKED][ABREAST];
        UNROLLED for (size_t v = 0; v < ABREAST; v++) {
            UNROLLED for (int level = 0; level < levels; level++) {
                lanes centre = stride == 1 ? middle[level][v]
                                           : down(rows, at_middle + v * LANES, level, stride);
                lanes right = down(rows, at_right + v * LANES, level, stride);
                best[level][v] = lanes_max3(left[level][v], centre, right);
                /* The next window starts one column on, or at this window's last. */
                left[level][v] = stride == 1 ? centre : right;
                middle[level][v] = right;
            }
        }
        /* Stores come last, as the compiler must reload any shared cell after one. */
        UNROLLED for (int level = 0; level < levels; level++) {
            UNROLLED for (size_t v = 0; v < ABREAST; v++) {
                lanes_store(output + (size_t)level * output_row + v * LANES, best[level][v]);
            }
        }
    }
}

/** \brief Writes `levels` whole rows of output, from row `y`. */
LANES_INLINE void slide_rows(const mxr_pool_plan *plan, const float *image, int64_t y, int levels,
                             int stride, float *output) {
    const size_t depth = plan->depth;
    const float *rows[2 * STACKED + 1];
    UNROLLED for (int row = 0; row < (levels - 1) * stride + 3; row++) {
        size_t source = nearest(y * stride - plan->y.before + row, &plan->y);
        rows[row] = image + source * (size_t)plan->x.input * depth;
    }
    output += (size_t)(y * plan->x.output) * depth;
    for (size_t done = 0; done < depth; done += BLOCK) {
        const size_t channel = next_group(done, BLOCK, depth);
        slide(plan, rows, channel, levels, stride, output + channel);
    }
}

LANES_INLINE void slide_images(mxr_pool_plan plan, int stride, const float *input, float *output) {
    for (size_t image = 0; image < plan.images; image++) {
        int64_t y = 0;
        for (; y + STACKED <= plan.y.output; y += STACKED)
            slide_rows(&plan, input, y, STACKED, stride, output);
        if (STACKED > 1 && y < plan.y.output) slide_rows(&plan, input, y, 1, stride, output);
        input += (size_t)(plan.x.input * plan.y.input) * plan.depth;
        output += (size_t)(plan.x.output * plan.y.output) * plan.depth;
    }
}

LANES_TARGET static void slide_by_1(const mxr_pool_plan *plan, const float *input, float *output) {
    slide_images(*plan, 1, input, output);
}

LANES_TARGET static void slide_by_2(const mxr_pool_plan *plan, const float *input, float *output) {
    slide_images(*plan, 2, input, output);
}

#endif
