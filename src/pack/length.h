/**
 * \file
 * \brief Whether the lengths of a record that reads well can be believed.
 */
#ifndef MXREF_PACK_LENGTH_H
#define MXREF_PACK_LENGTH_H

#include "recordio/fragments.h"

/** What the inside and the surroundings of a record say about its lengths. */
typedef enum mxr_length_verdict {
    MXR_LENGTH_SOUND,       /**< Nothing speaks against them. */
    MXR_LENGTH_OPEN,        /**< Nothing does, but no magic follows. */
    MXR_LENGTH_CONTINUED,   /**< Nothing does, but a middle or last fragment follows. */
    MXR_LENGTH_STRAY_MAGIC, /**< They stand, but the writer left a magic in the data. */
    MXR_LENGTH_IN_HOLE,     /**< The record ends in a run of zeros that covers the next header. */
    MXR_LENGTH_DAMAGED      /**< One is wrong, and these bytes were never written as a record. */
} mxr_length_verdict;

/**
 * \brief Judges a located record, in the window's own memory however long it claims to be.
 *
 * `indexed_end` is where an index has the next record: 0 if it lacks this one, and `UINT64_MAX` if
 * this is its last.
 */
MXR_MUST_USE mxr_status mxr_judge_length(mxr_window *window, const mxr_record_extent *record,
                                         uint64_t indexed_end, mxr_length_verdict *verdict,
                                         mxr_error *error);

#endif
