/**
 * \file
 * \brief The definition of pooling, as plain loops.
 *
 * Each output is worked out alone, from the rectangle of input cells under its window. Padding is
 * never stored or read: the window is cut down to the input, and the padding survives only as a
 * number in the divisor. A 3x3 AVG window over the corner of `1 2 / 3 4`, padded by one, is thus
 * four cells and a divisor of 9, which gives 10/9.
 *
 * Since geometry.c has made sure that no rectangle is empty, a maximum needs no made-up starting
 * value and a divisor is never 0. The kernels in `kernels/` only get the same answers sooner.
 */
#include "pooling/reference.h"

#include <math.h>

/** \brief The cells of one channel under one window. */
typedef struct rectangle {
    const float *corner; /**< The top left cell. */
    size_t columns;      /**< Cells in a row. */
    size_t rows;         /**< Rows. */
    size_t column_step;  /**< Floats from a cell to the one on its right. */
    size_t row_step;     /**< Floats from a cell to the one below. */
} rectangle;

static float cell_at(const rectangle *cells, size_t column, size_t row) {
    return cells->corner[row * cells->row_step + column * cells->column_step];
}

/**
 * \brief Returns the largest cell, or NaN if there is one.
 *
 * Every comparison with NaN is false, so a bare `>` would keep or lose a NaN according to where it
 * lies, and `fmaxf` would always lose it.
 *
 * \meets{POOL-MAX}
 * \meets{POOL-NON-FINITE}
 */
static float largest(const rectangle *cells) {
    float best = cell_at(cells, 0, 0);
    for (size_t row = 0; row < cells->rows; row++) {
        for (size_t column = 0; column < cells->columns; column++) {
            float cell = cell_at(cells, column, row);
            if (isnan(cell)) return cell;
            best = cell > best ? cell : best;
        }
    }
    return best;
}

/**
 * \brief Adds up the cells, or their squares.
 *
 * A double holds the square of any float exactly, and 2^32 of them cannot overflow it. Summing
 * each row first makes the rounding error grow with the window's sides rather than its area, so
 * that even the largest window stays within the tolerance. Because a square is exact, a compiler
 * that fuses the multiplication with the addition changes nothing.
 *
 * \meets{POOL-WIDE-SUM}
 * \meets{POOL-TOLERANCE}
 */
static double sum(const rectangle *cells, bool squared) {
    double total = 0;
    for (size_t row = 0; row < cells->rows; row++) {
        double row_total = 0;
        for (size_t column = 0; column < cells->columns; column++) {
            double cell = (double)cell_at(cells, column, row);
            row_total += squared ? cell * cell : cell;
        }
        total += row_total;
    }
    return total;
}

/**
 * \meets{POOL-AVG}
 * \meets{POOL-L2}
 */
static float reduce(mxr_pool_type type, const rectangle *cells, double share) {
    if (type == MXR_POOL_MAX) return largest(cells);
    if (type == MXR_POOL_AVG) return (float)(sum(cells, false) * share);
    return (float)sqrt(sum(cells, true) * share);
}

/**
 * All windows of an output row cover the same input rows, and all channels of a pixel share one
 * window and one divisor. So each of those is worked out in the outermost loop that can.
 */
void mxr_pool_reference_row(const mxr_pool_plan *plan, const float *image, int64_t y,
                            float *output) {
    const size_t row_step = (size_t)plan->x.input * plan->depth;
    const mxr_pool_span rows = mxr_pool_span_at(&plan->y, y);
    for (int64_t x = 0; x < plan->x.output; x++) {
        const mxr_pool_span columns = mxr_pool_span_at(&plan->x, x);
        const float *pixel = image + rows.first * row_step + columns.first * plan->depth;
        const double share = mxr_pool_share(plan, columns, rows);
        for (size_t channel = 0; channel < plan->depth; channel++) {
            rectangle cells = {pixel + channel, columns.cells, rows.cells, plan->depth, row_step};
            *output++ = reduce(plan->type, &cells, share);
        }
    }
}

void mxr_pool_reference(const mxr_pool_plan *plan, const float *input, float *output) {
    for (size_t image = 0; image < plan->images; image++) {
        for (int64_t y = 0; y < plan->y.output; y++) {
            mxr_pool_reference_row(plan, input, y, output);
            output += (size_t)plan->x.output * plan->depth;
        }
        input += (size_t)(plan->x.input * plan->y.input) * plan->depth;
    }
}
