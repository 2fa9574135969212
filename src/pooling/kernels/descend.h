/**
 * \file
 * \brief The NHWC kernel for AVG over windows three rows tall, with a stride of 1 down.
 *
 * The cost of a wide sum lies in converting cells to double. The reference adds along each row
 * first, and a row's sum is the same in all three windows that cover it. So a few vectors of
 * channels descend a column of windows, work out one new row at each step, and keep the last two.
 */
#ifndef MXREF_POOLING_KERNELS_DESCEND_H
#define MXREF_POOLING_KERNELS_DESCEND_H

#include "pooling/kernels/pixels.h"

/** Outputs in one descent. Each row is a stream, and the prefetcher follows only so many. */
enum {
    DESCENT = 12
};

/** \brief Adds along row `y`, in the columns that start at `top`. A row of padding adds to 0. */
LANES_INLINE wide row_sum_at(const mxr_pool_plan *plan, const float *top, int64_t y, patch in) {
    return y >= 0 && y < plan->y.input ? row_sum(top + (size_t)y * in.row_step, in) : (wide){0};
}

/** \brief Writes #ABREAST vectors in each row from `y`; `top` and `output` point into row 0. */
LANES_INLINE void descend(const mxr_pool_plan *plan, const float *top, mxr_pool_span columns,
                          size_t cells, int64_t y, float *output) {
    const patch in = {cells, 3, plan->depth, (size_t)plan->x.input * plan->depth};
    wide above[ABREAST], here[ABREAST];
    UNROLLED for (size_t v = 0; v < ABREAST; v++) {
        above[v] = row_sum_at(plan, top + v * LANES, y - plan->y.before, in);
        here[v] = row_sum_at(plan, top + v * LANES, y - plan->y.before + 1, in);
    }
    for (const int64_t end = mxr_pool_least(y + DESCENT, plan->y.output); y < end; y++) {
        const double share = mxr_pool_share(plan, columns, mxr_pool_span_at(&plan->y, y));
        float *means = output + (size_t)(y * plan->x.output) * in.depth;
        UNROLLED for (size_t v = 0; v < ABREAST; v++) {
            wide below = row_sum_at(plan, top + v * LANES, y - plan->y.before + 2, in);
            wide total = wide_add(wide_add(above[v], here[v]), below);
            lanes_store(means + v * LANES, wide_scaled(total, share));
            above[v] = here[v];
            here[v] = below;
        }
    }
}

/** \brief Writes up to `DESCENT` whole rows of output, from row `y`. */
LANES_INLINE void descend_rows(const mxr_pool_plan *plan, const float *image, int64_t y,
                               float *output) {
    for (int64_t x = 0; x < plan->x.output; x++, output += plan->depth) {
        const mxr_pool_span columns = mxr_pool_span_at(&plan->x, x);
        for (size_t done = 0; done < plan->depth; done += BLOCK) {
            const size_t channel = next_channel(done, BLOCK, plan->depth);
            const float *top = image + columns.first * plan->depth + channel;
            if (columns.cells == 3)
                descend(plan, top, columns, 3, y, output + channel);
            else
                descend(plan, top, columns, columns.cells, y, output + channel);
        }
    }
}

LANES_TARGET static void mean_descending(const mxr_pool_plan *shared, const float *input,
                                         float *output) {
    const mxr_pool_plan plan = *shared;
    for (size_t image = 0; image < plan.images; image++) {
        for (int64_t y = 0; y < plan.y.output; y += DESCENT)
            descend_rows(&plan, input, y, output);
        input += (size_t)(plan.x.input * plan.y.input) * plan.depth;
        output += (size_t)(plan.x.output * plan.y.output) * plan.depth;
    }
}

#endif
