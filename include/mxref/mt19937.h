/**
 * \file
 * \ingroup shuffle
 * \brief `std::mt19937`, and `std::shuffle` as four C++ libraries do it.
 */
#ifndef MXREF_MT19937_H
#define MXREF_MT19937_H

#include <mxref/api.h>
#include <mxref/status.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup shuffle
 * @{ */

/** The number of words in the generator's state. */
#define MXR_MT19937_WORDS 624

/** The C++ library whose `std::shuffle` to follow; the standard leaves the order open. */
typedef enum mxr_stdlib {
    MXR_STDLIB_LIBSTDCXX_11 = 0, /**< GCC 11 and later. */
    MXR_STDLIB_LIBSTDCXX_7,      /**< GCC 7 to 10. */
    MXR_STDLIB_LIBCXX,           /**< LLVM's libc++, as on macOS. */
    MXR_STDLIB_LIBSTDCXX_4       /**< GCC 4.8, which built the MXNet 1.9.1 on PyPI for Linux. */
} mxr_stdlib;

/**
 * \brief The 32-bit Mersenne Twister.
 *
 * It is a plain value: it owns nothing, and a copy goes on with the same outputs. Seed it before
 * use. One thread at a time may use it.
 */
typedef struct mxr_mt19937 {
    uint32_t state[MXR_MT19937_WORDS]; /**< Private: the last 624 words of the recurrence. */
    uint32_t next;                     /**< Private: the word to renew next. */
} mxr_mt19937;

/**
 * \brief Starts the sequence that `std::mt19937(seed)` gives.
 * \param[out] generator Need not be initialised.
 * \param seed Any value.
 */
MXR_API void mxr_mt19937_seed(mxr_mt19937 *generator, uint32_t seed);

/**
 * \brief Advances the generator.
 * \param generator A seeded generator.
 * \return Its next output.
 */
MXR_API uint32_t mxr_mt19937_next(mxr_mt19937 *generator);

/**
 * \brief Permutes an array exactly as a C++ library would, using as many outputs as it would.
 * \param generator A seeded generator.
 * \param stdlib The library to follow.
 * \param[in,out] values The array; may be NULL if `count` is 0.
 * \param count Its length.
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_OK The array is shuffled.
 * \retval MXR_INVALID_ARGUMENT `stdlib` is unknown.
 */
MXR_API MXR_MUST_USE mxr_status mxr_mt19937_shuffle(mxr_mt19937 *generator, mxr_stdlib stdlib,
                                                    uint32_t *values, uint32_t count,
                                                    mxr_error *error);

/** @} */

MXR_END_DECLS

#endif
