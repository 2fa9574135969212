/**
 * \file
 * \brief The few vector operations that the pooling kernels are written in.
 *
 * A processor has either AVX2 or NEON, never both, so each kernel is written once against this
 * vocabulary and compiled for whichever the target has. Only functions marked `LANES_FUNCTION` use
 * those instructions, which keeps the rest of the library running on any processor of the family.
 *
 * | Name | Meaning |
 * |---|---|
 * | `lanes`, `LANES` | A vector of floats, and how many it holds |
 * | `lanes_load`, `lanes_store` | To and from memory of any alignment |
 * | `lanes_max2`, `lanes_max3` | The largest in each lane; NaN if any is |
 * | `lanes_evens`, `lanes_odds` | Every other float of two vectors laid end to end |
 * | `lanes_inside` | Lane i if 0 <= x + i < width, and a filler otherwise |
 * | `lanes_all` | One value in every lane |
 * | `wide`, `wide_from` | The same lanes as doubles |
 * | `wide_all`, `wide_add`, `wide_multiply` | As their names say |
 * | `wide_quotient` | Divides, and rounds back to floats |
 */
#ifndef MXREF_POOLING_KERNELS_LANES_H
#define MXREF_POOLING_KERNELS_LANES_H

#include "core/simd.h"

#if defined MXR_HAVE_AVX2
#include "pooling/kernels/lanes_avx2.h"
#elif defined MXR_HAVE_NEON
#include "pooling/kernels/lanes_neon.h"
#endif

#endif
