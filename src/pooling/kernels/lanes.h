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
 * | `lanes_load`, `lanes_store` | From and to memory of any alignment |
 * | `lanes_all` | One value in every lane |
 * | `lanes_max2`, `lanes_max3` | The largest in each lane; NaN if any is |
 * | `lanes_evens`, `lanes_odds` | Every other float of two vectors laid end to end |
 * | `lanes_inside` | Lane i where 0 <= x + i < width, and a filler elsewhere |
 * | `quads_load` | Each group of four lanes from an address of its own, `step` floats apart |
 * | `quads_evens`, `quads_odds` | As `lanes_evens` and `lanes_odds`, within each group of four |
 * | `doubles` | A vector of half as many doubles, which C's operators work on |
 * | `doubles_load`, `doubles_low`, `doubles_high` | From floats in memory, or in half a vector |
 * | `doubles_sqrt`, `lanes_rounded` | The square root; two vectors of doubles back to floats |
 *
 * Each kernel works from its own copy of the `mxr_pool_plan` that describes the job. The compiler
 * must assume that a vector store may change any memory of the caller's, so it would reload the
 * caller's plan after every store.
 */
#ifndef MXREF_POOLING_KERNELS_LANES_H
#define MXREF_POOLING_KERNELS_LANES_H

#include "core/minmax.h"
#include "pooling/kernels/kernels.h"

/** Unrolls a short loop whose count is a constant, so that the arrays it indexes are registers. */
#define UNROLLED _Pragma("GCC unroll 8")

/** Calls `function` with the plan's type as a constant, so that each type gets code of its own. */
#define FOR_TYPE(type, function, ...)                                                              \
    ((type) == MXR_POOL_MAX   ? function(MXR_POOL_MAX, __VA_ARGS__)                                \
     : (type) == MXR_POOL_AVG ? function(MXR_POOL_AVG, __VA_ARGS__)                                \
                              : function(MXR_POOL_L2, __VA_ARGS__))

enum {
    FLOATS_IN_A_CACHE_LINE = 16
};

/**
 * \brief Returns where the next `count` of `total` things start, when `done` are done.
 *
 * If fewer than `count` are left, it steps back, and some are worked out twice. A vector of
 * channels thus never leaves its pixel, and there is no scalar loop for a remainder.
 */
LANES_INLINE size_t next_group(size_t done, size_t count, size_t total) {
    return done + count <= total ? done : total - count;
}

/**
 * \brief Asks for the cache line of `array[index]`, which may lie past the array.
 *
 * A prefetch is a hint, not a read, and cannot fault. The address is formed as an integer because
 * C allows no pointer past an array.
 */
LANES_INLINE void fetch(const float *array, size_t index) {
    uintptr_t address = (uintptr_t)array + index * sizeof *array;
    __builtin_prefetch((const void *)address); /* NOLINT(*-int-to-ptr) */
}

/** \brief Asks for the memory 4 KiB further on, since the hardware's own guess stops at a page. */
LANES_INLINE void fetch_ahead(const float *address) {
    fetch(address, 4096 / sizeof *address);
}

#endif
