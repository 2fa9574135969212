/**
 * \file
 * \brief The mark of a helper that a hot loop must have inlined.
 */
#ifndef MXREF_CORE_INLINE_H
#define MXREF_CORE_INLINE_H

#ifdef __OPTIMIZE__
/** Inlining turns the helper's constant arguments into straight code, and its structs into
 * registers. */
#define MXR_HOT static inline __attribute__((always_inline))
#else
/** Unoptimised, each copy would keep its dead branches, and only mislead a coverage report. */
#define MXR_HOT static inline
#endif

#endif
