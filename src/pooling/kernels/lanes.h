/**
 * \file
 * \brief The few vector operations that the pooling kernels are written in.
 *
 * The kernels are written once. The file of each instruction set defines the names below and then
 * includes choose.h, which gives it a private copy of them all.
 *
 * | Name | Meaning |
 * |---|---|
 * | `LANES_TARGET` | Lets a function use the instructions |
 * | `lanes`, `LANES` | A vector of floats, and how many it holds |
 * | `REGISTERS` | How many vectors the processor can hold |
 * | `lanes_load`, `lanes_store` | From and to memory of any alignment |
 * | `lanes_all` | One value in every lane |
 * | `lanes_max2`, `lanes_max3` | The largest in each lane; NaN if any is |
 * | `lanes_evens`, `lanes_odds` | Every other float of two vectors laid end to end |
 * | `lanes_inside` | Lane i where 0 <= x + i < width, and a filler elsewhere |
 * | `wide` | As many doubles, in two vectors `low` and `high` that C's operators work on |
 * | `wide_load`, `wide_from`, `wide_round` | Floats to doubles, and back |
 *
 * Each kernel works from a copy of its plan. A vector store may alias anything, so the caller's
 * could not stay in registers.
 */
#ifndef MXREF_POOLING_KERNELS_LANES_H
#define MXREF_POOLING_KERNELS_LANES_H

#include "pooling/kernels/kernels.h"

/** Unrolls a short loop whose count is a constant, so that the arrays it indexes are registers. */
#define UNROLLED _Pragma("GCC unroll 8")

enum {
    /** Vectors of channels that travel together. Fewer would fetch lone cache lines, slowly. */
    ABREAST = 4,
    /** The channels in those vectors. */
    BLOCK = ABREAST * LANES
};

LANES_INLINE wide wide_add(wide a, wide b) {
    return (wide){a.low + b.low, a.high + b.high};
}

LANES_INLINE lanes wide_scaled(wide sum, double factor) {
    return wide_round((wide){sum.low * factor, sum.high * factor});
}

/**
 * \brief Returns where the next `count` channels of a pixel start, when `done` are done.
 *
 * If fewer than that are left, it steps back and some are worked out twice. No vector then leaves
 * its pixel, and so none leaves an array.
 */
LANES_INLINE size_t next_channel(size_t done, size_t count, size_t depth) {
    return done + count <= depth ? done : depth - count;
}

/**
 * \brief Asks for the memory 4 KiB past `address`, since the hardware's own guess stops at a page.
 *
 * A prefetch is a hint, not a read, and cannot fault. The sum is formed as an integer because it
 * may lie past the array, where C allows no pointer.
 */
LANES_INLINE void fetch_ahead(const float *address) {
    __builtin_prefetch((const void *)((uintptr_t)address + 4096)); /* NOLINT(*-int-to-ptr) */
}

#endif
