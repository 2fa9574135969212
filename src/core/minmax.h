/**
 * \file
 * \brief The lesser and the greater of two sizes or offsets, compared in 64 bits on every host.
 */
#ifndef MXREF_CORE_MINMAX_H
#define MXREF_CORE_MINMAX_H

#include <stdint.h>

static inline uint64_t mxr_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t mxr_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

#endif
