/**
 * \file
 * \brief Where a scan goes on after damage, and what its index is still worth there.
 */
#ifndef MXREF_PACK_RESUME_H
#define MXREF_PACK_RESUME_H

#include "pack/entries.h"
#include "recordio/fragments.h"

/** A file and its index, as far as a scan has come. */
typedef struct mxr_trail {
    mxr_window window;   /**< The file. */
    mxr_entries entries; /**< The index. */
    uint64_t followed;   /**< The last header of any chain so far. */
} mxr_trail;

/** The end of a lost range. */
typedef struct mxr_resumption {
    uint64_t offset; /**< A head, or the end of the file. */
    size_t rank;     /**< The entries before this one are lost with the range. */
    uint64_t drift;  /**< That of the others. */
} mxr_resumption;

/**
 * \brief Searches on from damage at `start`.
 *
 * `claimed_end` is where the lengths of the record there say that it ends: `UINT64_MAX` if that is
 * past the end of the file, and 0 if they say nothing.
 */
MXR_MUST_USE mxr_status mxr_find_resumption(mxr_trail *trail, uint64_t start, uint64_t claimed_end,
                                            mxr_resumption *found, mxr_error *error);

/** \brief Tells whether the bytes from `start` up to `end` are a record but for its last piece. */
MXR_MUST_USE mxr_status mxr_is_unfinished(mxr_window *window, uint64_t start, uint64_t end,
                                          bool *is_unfinished, mxr_error *error);

#endif
