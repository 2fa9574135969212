/**
 * \file
 * \ingroup shuffle
 * \brief A split that visits pieces of its part in random order: `dmlc::InputSplitShuffle`.
 */
#ifndef MXREF_INPUT_SPLIT_SHUFFLE_H
#define MXREF_INPUT_SPLIT_SHUFFLE_H

#include <mxref/api.h>
#include <mxref/input_split.h>
#include <mxref/mt19937.h>
#include <mxref/status.h>
#include <stdint.h>

MXR_BEGIN_DECLS

/** \addtogroup shuffle
 * @{ */

/** The most shuffle parts. Each takes four bytes of memory. */
#define MXR_SHUFFLE_MAX_PARTS 0x1000000u

/** How to shuffle. */
typedef struct mxr_shuffle_config {
    /**
     * How many pieces the part is cut into; at least 1. It moves the borders between parts, so all
     * workers must use the same number.
     */
    uint32_t num_shuffle_parts;
    int64_t seed;         /**< Only its value modulo 2^32 matters. */
    mxr_stdlib stdlib;    /**< The C++ library whose order to reproduce. */
    uint64_t reserved[8]; /**< Zeros: \ref growth "room to grow". */
} mxr_shuffle_config;

/**
 * \brief Creates a split that reads its part piece by piece, in a new order in each epoch.
 *
 * The result is an ordinary #mxr_input_split, and every call on those applies. Records keep their
 * order within a piece.
 *
 * \snippet input_split_shuffle.c read
 *
 * \param config What to read: text or RecordIO without an index.
 * \param shuffle How to shuffle; copied.
 * \param[out] split Receives a split for mxr_input_split_destroy().
 * \param[out] error The cause of a failure; may be NULL.
 * \retval MXR_INVALID_ARGUMENT There are no shuffle parts, `stdlib` is unknown, or the type is
 *                              #MXR_SPLIT_INDEXED_RECORDIO, which has a shuffle of its own.
 * \retval MXR_OUT_OF_RANGE There are over #MXR_SHUFFLE_MAX_PARTS shuffle parts.
 * \return Otherwise as mxr_input_split_create().
 */
MXR_API MXR_MUST_USE mxr_status mxr_input_split_shuffle_create(const mxr_split_config *config,
                                                               const mxr_shuffle_config *shuffle,
                                                               mxr_input_split **split,
                                                               mxr_error *error);

/**
 * \brief Shows the order of the pieces in this epoch.
 * \param split Any split.
 * \return A permutation of 0 to `num_shuffle_parts` - 1, which lives as long as the split and
 *         changes at mxr_input_split_before_first(); NULL for a split from another constructor.
 */
MXR_API const uint32_t *mxr_input_split_shuffle_order(const mxr_input_split *split);

/** @} */

MXR_END_DECLS

#endif
